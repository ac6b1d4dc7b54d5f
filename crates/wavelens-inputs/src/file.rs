//! The one type through which every reader gets its bytes.

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fmt, io};

use wavelens_core::{AtPath, CodeObjectId, FileError};

use crate::compression::unpack;
use crate::folder::Folder;
use crate::kind::Kind;
use crate::names;
use crate::paths::{joined, plain_name};

/// A file to read: plain or compressed, and on disk, from an archive or from a pipe. It is cheap
/// to clone, and files compare by their paths.
///
/// Open it with [`crate::stream`], [`crate::read_text`] or the CSV, JSON and SQLite readers.
/// Its [`path`](Self::path) is only for messages, as a member of an archive is not there on disk.
#[derive(Clone, Debug)]
pub struct InputFile {
    shared: Arc<Shared>,
    pub(crate) kind: Kind,
    pub(crate) is_named: bool,
}

#[derive(Debug)]
struct Shared {
    path: PathBuf,
    location: PathBuf,
    name: String,
    folder: Folder,
    /// The plain bytes of a compressed file, once a reader has needed them on disk.
    unpacked: OnceLock<Box<(Folder, PathBuf)>>,
}

impl InputFile {
    pub(crate) fn new(folder: &Folder, name: &OsStr) -> Self {
        Self::stored_at(folder.join(name), joined(folder.location(), name), folder.clone())
    }

    pub(crate) fn stored_at(path: PathBuf, location: PathBuf, folder: Folder) -> Self {
        let name = plain_name(path.file_name().unwrap_or_default()).into_owned();
        let kind = names::parse(&name).0;
        let shared = Arc::new(Shared { path, location, name, folder, unpacked: OnceLock::new() });
        Self { shared, kind, is_named: false }
    }

    /// What messages call it, such as `capture.tar.gz/out/1_results.db`.
    pub fn path(&self) -> &Path {
        &self.shared.path
    }

    /// Its name in lower case, without `.gz` or `.zst`.
    pub fn name(&self) -> &str {
        &self.shared.name
    }

    /// The same without its extension.
    pub fn stem(&self) -> &str {
        self.name().rsplit_once('.').map_or(self.name(), |(stem, _)| stem)
    }

    /// What it is. For a file that does not come from an inventory, only its name has been asked.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Whether the user gave this very file, and not a folder or an archive that holds it.
    pub fn is_named(&self) -> bool {
        self.is_named
    }

    /// The folder that holds it.
    pub fn folder(&self) -> &Folder {
        &self.shared.folder
    }

    /// Its run: its folder, and the start of its name that the run's other files share, as `77_`
    /// in `77_kernel_trace.csv` and `77_results.json`.
    pub fn run(&self) -> (&Path, &str) {
        (self.folder().path(), names::parse(self.name()).1)
    }

    /// The id of its process, if its name starts with one.
    pub fn process(&self) -> Option<u64> {
        self.name().split_once('_')?.0.parse().ok()
    }

    /// Its rank in a job, if its name has one.
    pub fn rank(&self) -> Option<u64> {
        names::rank(self.name())
    }

    /// The id in a name such as `382_gfx950_code_object_id_7.out`.
    pub fn code_object_id(&self) -> Option<CodeObjectId> {
        names::object_id(self.name())
    }

    /// The file `name` in its folder, whether or not the user gave that too.
    pub fn beside(&self, name: &str) -> Option<Self> {
        self.folder().file(name)
    }

    /// The file of its run that ends in `ending`, such as `agent_info.csv`.
    pub fn in_run(&self, ending: &str) -> Option<Self> {
        self.beside(&format!("{}{ending}", self.run().1))
    }

    /// Its size as it is stored, or 0 if that cannot be told; reading it will then say why.
    pub fn bytes(&self) -> u64 {
        self.location().metadata().map_or(0, |metadata| metadata.len())
    }

    /// Where its bytes are on disk, compressed or not.
    pub fn location(&self) -> &Path {
        &self.shared.location
    }

    /// Its bytes as they are stored. Every way of reading it starts here.
    pub(crate) fn open(&self) -> io::Result<File> {
        self.folder().permits(self.location())?;
        File::open(self.location())
    }

    /// Where its plain bytes are on disk, for a reader that must seek. A compressed file is
    /// unpacked once, into the temporary folder.
    pub fn seekable(&self) -> Result<&Path, FileError> {
        let unpacked = &self.shared.unpacked;
        let write = || -> io::Result<&Path> {
            let (mut bytes, Some(_)) = unpack(self.open()?)? else {
                return Ok(self.location());
            };
            let folder = Folder::temporary(self.path())?;
            let copy = folder.location().join("unpacked");
            io::copy(&mut bytes, &mut File::create_new(&copy)?)?;
            Ok(&unpacked.get_or_init(|| (folder, copy).into()).1)
        };
        unpacked.get().map_or_else(|| write().at(self.path()), |known| Ok(&known.1))
    }
}

impl Folder {
    /// Its file `name`, in any letter case and compressed or not. A name that leads out of the
    /// folder has none.
    pub fn file(&self, name: &str) -> Option<InputFile> {
        self.find(name.as_ref()).map(|name| InputFile::new(self, name))
    }

    /// Its files whose names say that they are of a `wanted` kind, in name order. Of a file and
    /// its compressed copy, only the first is given.
    pub fn files(&self, wanted: impl Fn(Kind) -> bool) -> Vec<InputFile> {
        let mut seen = foldhash::HashSet::default();
        let names = self.file_names().filter(|name| {
            let name = plain_name(name);
            wanted(names::parse(&name).0) && seen.insert(name)
        });
        names.map(|name| InputFile::new(self, name)).collect()
    }
}

/// The file at a path on disk. [`crate::take_file`] also takes a pipe, and looks into the file.
impl<P: AsRef<Path> + ?Sized> From<&P> for InputFile {
    fn from(path: &P) -> Self {
        let path = path.as_ref();
        let folder = Folder::at(path.parent().unwrap_or(path));
        Self { is_named: true, ..Self::stored_at(path.to_owned(), path.to_owned(), folder) }
    }
}

impl From<&Self> for InputFile {
    fn from(file: &Self) -> Self {
        file.clone()
    }
}

/// A file without a path, which cannot be opened.
impl Default for InputFile {
    fn default() -> Self {
        Self::from("")
    }
}

impl fmt::Display for InputFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().display().fmt(f)
    }
}

impl PartialEq for InputFile {
    fn eq(&self, other: &Self) -> bool {
        self.path() == other.path()
    }
}

impl Eq for InputFile {}

impl PartialOrd for InputFile {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for InputFile {
    fn cmp(&self, other: &Self) -> Ordering {
        self.path().cmp(other.path())
    }
}
