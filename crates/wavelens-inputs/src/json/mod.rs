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
mod error;
mod reader;
mod rows;
mod scalar;
#[cfg(test)]
mod tests;

pub use cursor::{Cursor, Stop};
pub use error::{JsonError, JsonFault};
pub use reader::JsonReader;
pub use scalar::Scalar;
