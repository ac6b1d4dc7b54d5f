//! Where written bytes go.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::SpooledTempFile;
use wavelens_core::{AtPath, FileError, scratch};

use crate::Error;

const BUFFER_BYTES: usize = 64 << 10;

/// A folder to write into, or nowhere.
#[derive(Clone, Debug)]
pub(crate) struct Destination {
    /// Where the files really go until all are whole.
    pub staged: Option<PathBuf>,
    /// What messages call it.
    pub shown: PathBuf,
}

impl Destination {
    pub fn subfolder(&self, name: impl AsRef<Path>) -> Result<Self, Error> {
        let inner = Self {
            staged: self.staged.as_ref().map(|at| at.join(&name)),
            shown: self.shown.join(&name),
        };
        scratch::uninterrupted(|| inner.staged.iter().try_for_each(fs::create_dir_all))
            .map_err(|cause| inner.failure(cause))?;
        Ok(inner)
    }

    /// The error for something that could not be written into it.
    pub(super) fn failure(&self, cause: io::Error) -> Error {
        Error::Output(FileError { path: self.shown.clone(), cause })
    }

    fn open(&self, name: &str, options: &fs::OpenOptions) -> io::Result<Out> {
        let file =
            self.staged.as_ref().map(|folder| options.open(folder.join(name))).transpose()?;
        Ok(Out::new(file.map_or(Target::Nowhere, Target::File)))
    }

    pub(super) fn create(&self, name: &str) -> io::Result<Out> {
        self.open(name, File::options().write(true).create(true).truncate(true))
    }

    /// Opens a file to add to it. It need not be there yet.
    pub(super) fn append(&self, name: &str) -> io::Result<Out> {
        self.open(name, File::options().append(true).create(true))
    }

    /// Copies a file into `out`, and removes it.
    pub(super) fn move_into(&self, name: &str, out: &mut Out) -> io::Result<()> {
        let Some(path) = self.staged.as_ref().map(|folder| folder.join(name)) else {
            return Ok(());
        };
        io::copy(&mut File::open(&path)?, out)?;
        fs::remove_file(path)
    }

    pub(super) fn write(
        &self,
        name: &str,
        fill: impl FnOnce(&mut Out) -> io::Result<()>,
    ) -> Result<(), Error> {
        let written =
            self.create(name).and_then(|mut out| fill(&mut out).and_then(|()| out.flush()));
        written.at(&self.shown.join(name)).map_err(Error::Output)
    }

    /// Room for what must wait until other engines are done. It moves to disk when it grows.
    pub(super) fn spool(&self) -> Out {
        let folder = self.staged.clone().unwrap_or_else(std::env::temp_dir);
        Out::new(Target::Spool(SpooledTempFile::new_in(BUFFER_BYTES, folder)))
    }
}

enum Target {
    File(File),
    Spool(SpooledTempFile),
    Nowhere,
}

/// A buffered writer that also lends out its buffer, so that numbers need no copy. What has not
/// been flushed is lost.
pub(super) struct Out {
    buffer: Vec<u8>,
    filled: usize,
    target: Target,
}

impl Out {
    fn new(target: Target) -> Self {
        Self { buffer: Vec::new(), filled: 0, target }
    }

    /// Exchanges its buffer, which must have been flushed, for `buffer`.
    pub fn swap_buffer(&mut self, buffer: &mut Vec<u8>) {
        std::mem::swap(&mut self.buffer, buffer);
    }

    /// Lets `fill` write into the next `N` bytes, and keeps as many as it returns.
    #[inline(always)]
    pub fn fill<const N: usize>(
        &mut self,
        fill: impl FnOnce(&mut [u8; N]) -> usize,
    ) -> io::Result<()> {
        if self.filled + N > self.buffer.len() {
            self.make_room(N)?;
        }
        if let Some(room) = self.buffer[self.filled..].first_chunk_mut() {
            self.filled += fill(room);
        }
        Ok(())
    }

    /// Writes a few bytes, with no call.
    #[inline(always)]
    pub fn put<const N: usize>(&mut self, bytes: &[u8; N]) -> io::Result<()> {
        self.fill(|room| {
            *room = *bytes;
            N
        })
    }

    #[cold]
    fn make_room(&mut self, bytes: usize) -> io::Result<()> {
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush()?;
        }
        let length = (2 * (self.filled + bytes)).min(BUFFER_BYTES).max(self.filled + bytes);
        self.buffer.resize(self.buffer.len().max(length), 0);
        Ok(())
    }

    /// What has been written, if it is a spool.
    pub fn read_back(mut self) -> io::Result<SpooledTempFile> {
        self.flush()?;
        let Target::Spool(mut file) = self.target else {
            return Err(io::ErrorKind::Unsupported.into());
        };
        file.rewind()?;
        Ok(file)
    }
}

impl Write for Out {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(BUFFER_BYTES)];
        if self.filled + bytes.len() > self.buffer.len() {
            self.make_room(bytes.len())?;
        }
        self.buffer[self.filled..][..bytes.len()].copy_from_slice(bytes);
        self.filled += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let bytes = &self.buffer[..std::mem::take(&mut self.filled)];
        match &mut self.target {
            Target::File(file) => file.write_all(bytes),
            Target::Spool(file) => file.write_all(bytes),
            Target::Nowhere => Ok(()),
        }
    }
}
