//! Streams JSON of any size through a small buffer.
//!
//! A [`JsonReader`] walks the large objects and arrays on the outside. Each small value inside is
//! handed whole to a [`Cursor`], which borrows from the buffer and allocates nothing.
//!
//! ```
//! use wavelens_inputs::json::JsonReader;
//!
//! let text = r#"{"notes": [null], "rows": [{"id": {"handle": 7}}, {"id": {"handle": 8}}, {"i"#;
//! let mut handles = Vec::new();
//! let outcome = JsonReader::new("results.json".as_ref(), text.as_bytes()).object(|json, key| {
//!     if key != "rows" {
//!         return Ok(());
//!     }
//!     json.records(|row| {
//!         handles.extend(row.find(&["id", "handle"])?.integer());
//!         Ok(())
//!     })
//! });
//! assert_eq!(handles, [7, 8]);
//! assert!(outcome.unwrap_err().is_cut_short());
//! ```
//!
//! Profilers print their JSON by hand, so this accepts what has only one reading: `NaN` and other
//! bare words, a comma before a closing bracket, and strings with control characters, unknown
//! escapes or bytes that are not UTF-8.

mod cursor;
mod reader;
mod scalar;
#[cfg(test)]
mod tests;

use std::io;
use std::path::PathBuf;

pub use cursor::{Cursor, Stop};
pub use reader::JsonReader;
pub use scalar::Scalar;

/// Objects and arrays may be nested this deep.
const MAX_DEPTH: u32 = 128;

/// The most that one string, or one value given to a [`Cursor`], may take.
const MAX_RECORD_BYTES: usize = 64 << 20;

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
    /// The text, or the gzip stream around it, ends inside a value.
    #[error("the file ends early; it was cut short or is still being written")]
    CutShort,
    /// Something else stands where this must.
    #[error("expected {0}; the file is damaged or is not JSON")]
    Expected(&'static str),
    /// Nesting passes its limit.
    #[error("values are nested more than {MAX_DEPTH} deep, which is the limit")]
    TooDeep,
    /// One value passes the limit of size.
    #[error("one value takes more than {} MiB, which is the limit", MAX_RECORD_BYTES >> 20)]
    TooLong,
    /// See [`JsonReader::halt`].
    #[error("reading was stopped here")]
    Halted,
    /// Reading or unzipping failed.
    #[error("{0}")]
    Unreadable(io::Error),
}
