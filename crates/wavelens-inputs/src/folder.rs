//! A folder on disk or in an unpacked archive, listed at most once.

use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use wavelens_core::scratch;

use crate::confinement;
use crate::paths::{joined, plain_name};

/// A folder that holds inputs. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Folder(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    path: PathBuf,
    location: PathBuf,
    real_location: OnceLock<PathBuf>,
    /// What an archive or a pipe was written to. It is removed with the last file that needs it.
    scratch: Option<Arc<scratch::Folder>>,
    entries: OnceLock<io::Result<Vec<(OsString, FileType)>>>,
    by_plain_name: OnceLock<HashMap<String, usize>>,
}

impl Folder {
    /// The folder at `path` on disk.
    pub fn at(path: &Path) -> Self {
        Self::new(path.to_owned(), Path::new(".").join(path), None)
    }

    /// An empty temporary folder that only this user can read. Messages call it `path`.
    pub(crate) fn temporary(path: &Path) -> io::Result<Self> {
        let scratch = scratch::Folder::new_in(&std::env::temp_dir())?;
        // A viewer folder's name holds its dispatch, so an archive of its contents lends its own.
        let location = scratch.path().join(path.file_name().unwrap_or("input".as_ref()));
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.create(&location)?;
        Ok(Self::new(path.to_owned(), location, Some(scratch.into())))
    }

    fn new(path: PathBuf, location: PathBuf, scratch: Option<Arc<scratch::Folder>>) -> Self {
        let (real_location, entries, by_plain_name) = Default::default();
        Self(Arc::new(Shared { path, location, real_location, scratch, entries, by_plain_name }))
    }

    /// What messages call it. Inside an archive, this goes on from the archive's own path.
    pub fn path(&self) -> &Path {
        if self.0.path.as_os_str().is_empty() { Path::new(".") } else { &self.0.path }
    }

    /// The path of its entry `name`, as messages give it.
    pub(crate) fn join(&self, name: &OsStr) -> PathBuf {
        joined(&self.0.path, name)
    }

    /// Where it is on disk. For a folder of an archive, that is a temporary place.
    pub fn location(&self) -> &Path {
        &self.0.location
    }

    /// That place as an absolute path without links.
    pub fn real_location(&self) -> io::Result<&Path> {
        match self.0.real_location.get() {
            Some(known) => Ok(known),
            None => self
                .0
                .location
                .canonicalize()
                .map(|real| &**self.0.real_location.get_or_init(|| real)),
        }
    }

    /// The same folder, whose real location is known.
    pub(crate) fn really_at(self, real: PathBuf) -> Self {
        self.0.real_location.get_or_init(|| real);
        self
    }

    pub(crate) fn is_temporary(&self) -> bool {
        self.0.scratch.is_some()
    }

    /// Fails if `location`, which is this folder or in it, must not be read. A temporary folder
    /// holds no links, and only what came from a file that could be read.
    pub(crate) fn permits(&self, location: &Path) -> io::Result<()> {
        if self.is_temporary() { Ok(()) } else { confinement::check(location) }
    }

    /// The folder `name` inside it, which need not exist.
    pub fn child(&self, name: impl AsRef<OsStr>) -> Self {
        let name = name.as_ref();
        Self::new(self.join(name), self.0.location.join(name), self.0.scratch.clone())
    }

    /// The folder that holds it. The top of an archive has none.
    pub fn parent(&self) -> Option<Self> {
        let Shared { path, location, scratch, .. } = &*self.0;
        let Some(scratch) = scratch else {
            return Some(Self::at(self.real_location().ok()?.parent()?));
        };
        let above = location.parent().filter(|above| *above != scratch.path())?;
        Some(Self::new(path.parent()?.to_owned(), above.to_owned(), Some(scratch.clone())))
    }

    /// What it holds, in name order.
    pub(crate) fn entries(&self) -> Result<&[(OsString, FileType)], &io::Error> {
        let list = || {
            self.permits(self.location())?;
            let entry = |entry: fs::DirEntry| Ok((entry.file_name(), entry.file_type()?));
            let entries = fs::read_dir(&self.0.location)?.map(|it| it.and_then(entry));
            let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
            entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            Ok(entries)
        };
        self.0.entries.get_or_init(list).as_deref()
    }

    /// The names of its regular files and of the links to such, in order.
    pub(crate) fn file_names(&self) -> impl Iterator<Item = &OsStr> {
        let entries = self.entries().unwrap_or_default().iter();
        entries.filter(|entry| self.is_file(entry)).map(|(name, _)| &**name)
    }

    /// The name of the file that is `wanted`, or else is that in other letter case or compressed.
    pub(crate) fn find(&self, wanted: &OsStr) -> Option<&OsStr> {
        let entries = self.entries().ok()?;
        let index = || {
            let files = entries.iter().enumerate().rev().filter(|(_, entry)| self.is_file(entry));
            files.map(|(at, (name, _))| (plain_name(name).into_owned(), at)).collect()
        };
        let exact = entries.binary_search_by(|(name, _)| (**name).cmp(wanted)).ok();
        let alike = || self.0.by_plain_name.get_or_init(index).get(&*plain_name(wanted)).copied();
        Some(&entries[exact.filter(|&at| self.is_file(&entries[at])).or_else(alike)?].0)
    }

    fn is_file(&self, (name, kind): &(OsString, FileType)) -> bool {
        kind.is_file() || kind.is_symlink() && self.0.location.join(name).is_file()
    }
}
