//! What every reader asks of a file before it opens it.

use std::path::Path;

/// Whether the name of `file` ends in one of `known`, in any letter case.
pub fn has_extension(file: &Path, known: &[&str]) -> bool {
    file.extension().is_some_and(|own| known.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// The length of `file`, or 0 if that cannot be told; reading it will then say why.
pub fn bytes_of(file: &Path) -> u64 {
    file.metadata().map_or(0, |metadata| metadata.len())
}
