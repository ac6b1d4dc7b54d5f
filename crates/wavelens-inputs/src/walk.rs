//! Lists the files under a folder.

use std::ffi::{OsStr, OsString};
use std::fs::FileType;
use std::path::PathBuf;
use std::{fs, io};

use foldhash::HashSet;
use rayon::prelude::*;
use wavelens_core::{AtPath, FileError};

use crate::file::InputFile;
use crate::folder::Folder;
use crate::identify::is_worth_a_look;
use crate::kind::Kind;
use crate::names;
use crate::paths::{is_plain, plain_name};

/// Follows links, and gives a file that it reaches twice only once. A file whose name rules it out
/// costs no call to the system.
#[derive(Default)]
pub(crate) struct Walk {
    /// The real paths of the folders that have been entered.
    folders: HashSet<OsString>,
    /// Those of the files that have been listed, but for the ones in `unchecked`.
    files: HashSet<OsString>,
    /// Until a file is named or linked to, none can be met twice.
    unchecked: Vec<InputFile>,
    /// What could not be listed.
    pub faults: Vec<FileError>,
    /// The files that their names rule out.
    pub passed_over: usize,
}

/// A folder with all below it, as far as no link leads there. Surveys are made in parallel.
struct Survey {
    folder: Folder,
    /// In name order.
    entries: io::Result<Vec<Entry>>,
}

enum Entry {
    File(InputFile),
    /// A link to a file, with that file's real path.
    LinkedFile(Box<(InputFile, PathBuf)>),
    Folder(Box<Survey>),
    LinkedFolder(Folder),
    Unreadable(Box<FileError>),
    PassedOver,
}

impl Survey {
    fn of(folder: Folder) -> Self {
        wavelens_core::cancel::check();
        let entries = folder.entries().map_err(|it| io::Error::new(it.kind(), it.to_string()));
        let entries = entries.map(|entries| {
            // An archive of `~/.cache/profile` keeps that path, and its maker did name the folder.
            let enters_hidden = folder.is_temporary() && entries.len() == 1;
            let may_have_copies = !entries.iter().all(|(name, _)| is_plain(name));
            let entry = |(name, kind): &(OsString, FileType)| {
                let found = Entry::of(&folder, name, *kind, enters_hidden, may_have_copies);
                let unreadable = |cause| FileError { path: folder.join(name), cause };
                found.unwrap_or_else(|cause| Some(Entry::Unreadable(unreadable(cause).into())))
            };
            entries.par_iter().filter_map(entry).collect()
        });
        Self { folder, entries }
    }
}

impl Entry {
    /// None for what is neither listed nor counted.
    fn of(
        folder: &Folder,
        name: &OsStr,
        mut kind: FileType,
        enters_hidden: bool,
        may_have_copies: bool,
    ) -> io::Result<Option<Self>> {
        let mut target = None;
        if kind.is_symlink() {
            let link = folder.location().join(name);
            (kind, target) = (fs::metadata(&link)?.file_type(), Some(link.canonicalize()?));
        }
        let is_hidden = name.as_encoded_bytes().starts_with(b".");
        if kind.is_dir() && (enters_hidden || !is_hidden) {
            let child = folder.child(name);
            return Ok(Some(match target {
                Some(real) => Self::LinkedFolder(child.really_at(real)),
                None => Self::Folder(
                    Survey::of(child.really_at(folder.real_location()?.join(name))).into(),
                ),
            }));
        } else if !kind.is_file() {
            return Ok(None);
        }
        // macOS keeps the attributes of each file in another, named `._<file>`.
        let is_attributes = name.as_encoded_bytes().starts_with(b"._");
        Ok(match (names::parse(&plain_name(name)).0, target) {
            _ if is_attributes => Some(Self::PassedOver),
            (Kind::Other, _) if !is_worth_a_look(name) => Some(Self::PassedOver),
            // Readers find these through their folder, and a capture may have millions.
            (Kind::Companion, _) if !may_have_copies => None,
            (_, Some(real)) => Some(Self::LinkedFile((InputFile::new(folder, name), real).into())),
            (_, None) => Some(Self::File(InputFile::new(folder, name))),
        })
    }
}

impl Walk {
    /// Whether the file at the real path `real` is met for the first time.
    pub fn is_new(&mut self, real: PathBuf) -> bool {
        self.files.extend(self.unchecked.drain(..).map(|file| real_path(&file).into()));
        self.files.insert(real.into())
    }

    /// The files at any depth under `folder`, in name order. Hidden folders are not entered.
    pub fn files(&mut self, folder: &Folder) -> Result<Vec<InputFile>, FileError> {
        let mut files = Vec::new();
        self.follow(folder.clone(), &mut files)?;
        Ok(files)
    }

    fn follow(&mut self, folder: Folder, files: &mut Vec<InputFile>) -> Result<(), FileError> {
        if self.folders.contains(folder.real_location().at(folder.path())?.as_os_str()) {
            return Ok(());
        }
        self.enter(Survey::of(folder), files)
    }

    fn enter(&mut self, survey: Survey, files: &mut Vec<InputFile>) -> Result<(), FileError> {
        let Survey { folder, entries } = survey;
        if !self.folders.insert(folder.real_location().at(folder.path())?.into()) {
            return Ok(());
        }
        for entry in entries.at(folder.path())? {
            let mut outcome = Ok(());
            match entry {
                Entry::File(file) if self.files.is_empty() => {
                    self.unchecked.push(file.clone());
                    files.push(file);
                }
                Entry::File(file) => files.extend(self.is_new(real_path(&file)).then_some(file)),
                Entry::LinkedFile(link) => files.extend(self.is_new(link.1).then_some(link.0)),
                Entry::Folder(survey) => outcome = self.enter(*survey, files),
                Entry::LinkedFolder(folder) => outcome = self.follow(folder, files),
                Entry::Unreadable(fault) => outcome = Err(*fault),
                Entry::PassedOver => self.passed_over += 1,
            }
            self.faults.extend(outcome.err());
        }
        Ok(())
    }
}

/// For a file of a folder that has been entered.
fn real_path(file: &InputFile) -> PathBuf {
    let folder = file.folder().real_location().unwrap_or(file.folder().location());
    folder.join(file.path().file_name().unwrap_or_default())
}
