//! Lists the files under a folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use foldhash::HashSet;
use wavelens_core::{AtPath, FileError};

use crate::file::InputFile;
use crate::folder::Folder;
use crate::identify::is_worth_a_look;
use crate::kind::Kind;
use crate::names;
use crate::paths::plain_name;

/// Follows links, and gives a file that it reaches twice only once. A file whose name rules it out
/// costs no call to the system.
#[derive(Default)]
pub(crate) struct Walk {
    /// The real paths of the folders and files that have been listed.
    seen: HashSet<PathBuf>,
    /// What could not be listed.
    pub faults: Vec<FileError>,
    /// The files that their names rule out.
    pub passed_over: usize,
}

impl Walk {
    /// Whether the file or folder at the real path `real` is met for the first time.
    pub fn is_new(&mut self, real: PathBuf) -> bool {
        self.seen.insert(real)
    }

    /// The files at any depth under `folder`, in name order. Hidden folders are not entered.
    pub fn files(&mut self, folder: &Folder) -> Result<Vec<InputFile>, FileError> {
        let mut files = Vec::new();
        let real = folder.location().canonicalize().at(folder.path())?;
        self.enter(folder, real, &mut files)?;
        Ok(files)
    }

    fn enter(
        &mut self,
        folder: &Folder,
        real: PathBuf,
        files: &mut Vec<InputFile>,
    ) -> Result<(), FileError> {
        if !self.is_new(real.clone()) {
            return Ok(());
        }
        wavelens_core::cancel::check();
        let entries = folder.entries().map_err(|it| io::Error::new(it.kind(), it.to_string()));
        let entries = entries.at(folder.path())?;
        // An archive of `~/.cache/profile` keeps that path, and its maker did name the folder.
        let enters_hidden = folder.is_temporary() && entries.len() == 1;
        for (name, kind) in entries {
            let follow = |link: &Path| Ok((fs::metadata(link)?.file_type(), link.canonicalize()?));
            let followed: io::Result<_> = match kind.is_symlink() {
                true => follow(&real.join(name)).map(|(kind, real)| (kind, Some(real))),
                false => Ok((*kind, None)),
            };
            let skip = |cause| self.faults.push(FileError { path: folder.join(name), cause });
            let Ok((kind, target)) = followed.map_err(skip) else { continue };
            let real = || target.unwrap_or_else(|| real.join(name));
            let text = name.to_string_lossy();
            if kind.is_dir() && (enters_hidden || !text.starts_with('.')) {
                let outcome = self.enter(&folder.child(name), real(), files);
                self.faults.extend(outcome.err());
            } else if kind.is_file() {
                let is_likely = names::parse(&plain_name(name)).0 != Kind::Other;
                // macOS keeps the attributes of each file in another, named `._<file>`.
                if !(is_likely || is_worth_a_look(&text)) || text.starts_with("._") {
                    self.passed_over += 1;
                } else if self.is_new(real()) {
                    files.push(InputFile::new(folder, name));
                }
            }
        }
        Ok(())
    }
}
