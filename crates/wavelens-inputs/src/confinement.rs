//! Keeps a process that serves others to some folders.
//!
//! Every input is reached in one of three ways, and each asks [`check`]: a path is given, a
//! [`Folder`](crate::Folder) is listed, or an [`InputFile`](crate::InputFile) is opened.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use wavelens_core::{AtPath, FileError};

static FOLDERS: OnceLock<Vec<PathBuf>> = OnceLock::new();

/// From now on, the whole process reads inputs only under `folders`, and none from a pipe. It gives
/// their real paths, and fails if it has been called before.
pub fn confine_to(folders: &[PathBuf]) -> Result<Vec<PathBuf>, FileError> {
    let resolve = |path: &PathBuf| fs::read_dir(path).and_then(|_| path.canonicalize()).at(path);
    let real = folders.iter().map(resolve).collect::<Result<Vec<_>, _>>()?;
    let again = |_| io::Error::other("the folders to read have been set before");
    FOLDERS.set(real.clone()).map_err(again).at(Path::new("."))?;
    Ok(real)
}

pub(crate) fn is_confined() -> bool {
    FOLDERS.get().is_some()
}

/// Fails if `path`, with its links and `..` resolved, is outside the folders.
pub(crate) fn check(path: &Path) -> io::Result<()> {
    let Some(folders) = FOLDERS.get() else { return Ok(()) };
    // A missing file is judged by the nearest folder above it, so the error is the same for all that
    // is outside.
    let real = Path::new(".").join(path).ancestors().find_map(|it| it.canonicalize().ok());
    if real.is_some_and(|real| folders.iter().any(|folder| real.starts_with(folder))) {
        return Ok(());
    }
    let folders = Vec::from_iter(folders.iter().map(|it| it.to_string_lossy())).join(", ");
    let cause = format!(
        "it leads outside the folders that this server reads ({folders}); copy it there, or start \
         the server with its folder too"
    );
    Err(io::Error::new(io::ErrorKind::PermissionDenied, cause))
}
