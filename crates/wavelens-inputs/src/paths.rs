//! What a path says by itself.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

const COMPRESSED: [&str; 3] = [".gz", ".zst", ".zstd"];

/// Whether the name of `file` ends in one of `known`, in any letter case.
pub fn has_extension(file: &Path, known: &[&str]) -> bool {
    file.extension().is_some_and(|own| known.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// `name` without `.gz` or `.zst`.
pub fn uncompressed_name(name: &str) -> &str {
    let without = |ending: &&str| {
        let (rest, own) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
        own.eq_ignore_ascii_case(ending).then_some(rest)
    };
    COMPRESSED.iter().find_map(without).unwrap_or(name)
}

/// A file's name in the form that is compared: in lower case, and without `.gz` or `.zst`.
pub(crate) fn plain_name(name: &OsStr) -> Cow<'_, str> {
    match name.to_str() {
        Some(text) if is_plain(name) => text.into(),
        _ => uncompressed_name(&name.to_string_lossy()).to_ascii_lowercase().into(),
    }
}

/// Whether `name` is in that form already.
pub(crate) fn is_plain(name: &OsStr) -> bool {
    !name.as_encoded_bytes().iter().any(u8::is_ascii_uppercase) && !is_compressed(name)
}

/// Whether `name` ends in `.gz` or `.zst`, in any letter case.
pub(crate) fn is_compressed(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    let last = |count: usize| &name[name.len().saturating_sub(count)..];
    COMPRESSED.iter().any(|ending| last(ending.len()).eq_ignore_ascii_case(ending.as_bytes()))
}

/// As [`Path::join`], which allocates twice.
pub(crate) fn joined(folder: &Path, name: &OsStr) -> PathBuf {
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + name.len());
    path.extend([folder, name.as_ref()]);
    path
}
