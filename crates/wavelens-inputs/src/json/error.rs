//! What can be wrong with a JSON file.

use std::io;
use std::path::PathBuf;

/// Objects and arrays may be nested this deep.
pub(super) const MAX_DEPTH: u32 = 128;

/// The most that one string, or one value given to a cursor, may take.
pub(super) const MAX_RECORD_BYTES: usize = 64 << 20;

/// A JSON file cannot be read past some place.
#[derive(Debug, thiserror::Error)]
#[error("{}: at byte {offset}: {cause}", path.display())]
pub struct JsonError {
    /// The file.
    pub path: PathBuf,
    /// The place, counted from 0 in the unzipped text.
    pub offset: u64,
    /// What is wrong there.
    pub cause: JsonFault,
}

impl JsonError {
    /// Whether the file merely ends early. All that came before was sound.
    pub fn is_cut_short(&self) -> bool {
        matches!(self.cause, JsonFault::CutShort)
    }
}

/// What can be wrong with a JSON file.
#[derive(Debug, thiserror::Error)]
pub enum JsonFault {
    /// The text, or the compressed stream around it, ends inside a value.
    #[error("the file ends early; it was cut short or is still being written")]
    CutShort,
    /// Something else stands where this must.
    #[error("expected {0}; the file is damaged or is not JSON")]
    Expected(&'static str),
    /// A value is not what the format has there, or is missing.
    #[error("{0}")]
    Invalid(String),
    /// Nesting passes its limit.
    #[error("values are nested more than {MAX_DEPTH} deep, which is the limit")]
    TooDeep,
    /// One value passes the limit of size.
    #[error("one value takes more than {} MiB, which is the limit", MAX_RECORD_BYTES >> 20)]
    TooLong,
    /// See [`JsonReader::halt`](super::JsonReader::halt).
    #[error("reading was stopped here")]
    Halted,
    /// Reading or unzipping failed.
    #[error("{0}")]
    Unreadable(io::Error),
}
