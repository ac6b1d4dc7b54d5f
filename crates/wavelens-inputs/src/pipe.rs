//! Saves what comes through a pipe, since a file must be identified before it is read.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use wavelens_core::cancel::Checked;
use wavelens_core::{AtPath, FileError};

use crate::confinement::{self, is_confined};
use crate::file::InputFile;
use crate::folder::Folder;

/// A writer that never stops must not fill the disk.
const MAX_BYTES: u64 = 16 << 30;

/// The file that stands for `path`, if that is `-` or a pipe.
pub(crate) fn save(path: &Path) -> Result<Option<InputFile>, FileError> {
    let refused = || Err(io::Error::other("this server reads only files and folders")).at(path);
    if path == Path::new("-") {
        if is_confined() {
            return refused();
        }
        let path = Path::new("stdin");
        if io::stdin().is_terminal() {
            return Err(io::Error::other("it is a terminal; pipe a file in, or name one")).at(path);
        }
        return copy(path, io::stdin().lock()).at(path).map(Some);
    }
    confinement::check(path).at(path)?;
    let kind = fs::metadata(path).at(path)?.file_type();
    if kind.is_file() || kind.is_dir() {
        return Ok(None);
    }
    if is_confined() {
        return refused();
    }
    #[cfg(unix)]
    if !std::os::unix::fs::FileTypeExt::is_fifo(&kind) {
        return Err(io::Error::other("it is no file, folder or pipe")).at(path);
    }
    File::open(path).and_then(|pipe| copy(path, pipe)).at(path).map(Some)
}

fn copy(path: &Path, pipe: impl Read) -> io::Result<InputFile> {
    let folder = Folder::temporary(path.parent().unwrap_or(path))?;
    let location = folder.location().join("pipe");
    match io::copy(&mut Checked(pipe).take(MAX_BYTES + 1), &mut File::create_new(&location)?)? {
        0 => Err(io::Error::other("nothing came through the pipe")),
        1..=MAX_BYTES => Ok(InputFile::stored_at(path.to_owned(), location, folder)),
        _ => Err(io::Error::other(format!(
            "more than {} GiB came through the pipe, which is the limit; save it as a file",
            MAX_BYTES >> 30
        ))),
    }
}
