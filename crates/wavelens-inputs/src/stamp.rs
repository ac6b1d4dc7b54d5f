//! Tells whether the files under some paths have changed, without opening any.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use wavelens_core::cancel;

use crate::folder::Folder;
use crate::identify::is_worth_a_look;
use crate::kind::Kind;
use crate::names::{self, LISTING, VIEWER_INDEX};
use crate::paths::plain_name;

/// How the names end of files that a reader opens although the inventory passes over them.
const SIDE_FILES: [&str; 6] = [".jsonl", ".txt", ".yaml", "-wal", "-journal", "index.html"];
/// The folders that a reader opens beside a named file.
const SIDE_FOLDERS: [&str; 2] = ["perfmon", "capture_traces"];

/// A digest of the names, sizes and times of all files that a reader may open for some paths.
/// Other files, such as a notebook or a report that is saved among them, do not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(u64);

impl Stamp {
    /// Looks at `paths` now. A pipe cannot be read again, so paths that include one never change.
    pub fn of(paths: &[PathBuf]) -> Self {
        let is_pipe = |path: &PathBuf| {
            path == Path::new("-") || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
        };
        let mut stamper = Stamper::default();
        if !paths.iter().any(is_pipe) {
            paths.iter().for_each(|path| stamper.add_path(path));
        }
        Self(stamper.hasher.finish())
    }
}

#[derive(Default)]
struct Stamper {
    hasher: DefaultHasher,
    /// The real paths of the folders that have been listed, each with whether to any depth.
    seen: BTreeSet<(PathBuf, bool)>,
}

impl Stamper {
    fn add_path(&mut self, path: &Path) {
        let is_folder = path.is_dir();
        let folder = Folder::at(if is_folder { path } else { path.parent().unwrap_or(path) });
        is_folder.hash(&mut self.hasher);
        if !is_folder {
            self.add_file(path);
        }
        // A viewer folder's code objects and its list of GPUs lie beside it.
        if self.add_folder(&folder, is_folder)
            && [VIEWER_INDEX, LISTING].iter().any(|name| folder.file(name).is_some())
            && let Some(above) = folder.parent()
        {
            self.add_folder(&above, false);
        }
    }

    /// Returns whether the folder is new.
    fn add_folder(&mut self, folder: &Folder, is_deep: bool) -> bool {
        let Ok(real) = folder.location().canonicalize() else { return false };
        if !self.seen.insert((real, is_deep)) {
            return false;
        }
        cancel::check();
        for (name, kind) in folder.entries().unwrap_or_default() {
            let (text, location) = (name.to_string_lossy(), || folder.location().join(name));
            if kind.is_dir() || kind.is_symlink() && location().is_dir() {
                if is_deep && !text.starts_with('.') || SIDE_FOLDERS.contains(&&*text) {
                    self.add_folder(&folder.child(name), true);
                }
            } else if may_be_read(&text) {
                self.add_file(&location());
            }
        }
        true
    }

    fn add_file(&mut self, path: &Path) {
        let state = |it: Metadata| (it.len(), it.modified().ok(), identity(&it));
        (path, fs::metadata(path).ok().map(state)).hash(&mut self.hasher);
    }
}

fn may_be_read(name: &str) -> bool {
    let plain = plain_name(name.as_ref());
    names::parse(&plain).0 != Kind::Other
        || is_worth_a_look(name.as_ref())
        || SIDE_FILES.iter().any(|ending| plain.ends_with(ending))
}

/// What tells a file from its replacement, even after `cp -p` or `rsync -t` has set the time back.
fn identity(metadata: &Metadata) -> impl Hash + use<> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    }
    #[cfg(not(unix))]
    metadata.created().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the stamp of `given` changes as `file` appears, as it grows, and as it goes.
    fn notices(given: &str, file: &str) -> [bool; 3] {
        let root = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        write("run/1_results.db", "");
        write("run/ui_output_1/filenames.json", "");
        let paths = [root.path().join(given)];
        let mut last = Stamp::of(&paths);
        let mut has_changed = || std::mem::replace(&mut last, Stamp::of(&paths)) != last;
        write(file, "a");
        let appeared = has_changed();
        write(file, "ab");
        let grew = has_changed();
        fs::remove_file(root.path().join(file)).unwrap();
        [appeared, grew, has_changed()]
    }

    #[test]
    fn every_file_that_a_reader_may_open_counts() {
        for (given, file) in [
            ("run", "run/deep/er/x.att"),
            ("run", "run/TRACE.JSON.GZ"),
            ("run/named", "run/named"),
            ("run/1_results.db", "run/1_results.db-wal"),
            ("run/1_results.db", "run/1_agent_info.csv"),
            ("run/1_results.db", "run/perfmon/pmc_perf_0.txt"),
            ("run/ui_output_1", "run/1_code_object_id_2.out"),
        ] {
            assert_eq!(notices(given, file), [true; 3], "{file}");
        }
    }

    #[test]
    fn other_files_do_not() {
        for file in ["run/report.html", "run/notes.ipynb", "run/.hidden/x.att", "other.att"] {
            assert_eq!(notices("run", file), [false; 3], "{file}");
        }
    }
}
