//! The one CSV reader: plain or gzipped files, as profilers write them or spreadsheets save them.
//!
//! ```
//! use wavelens_inputs::csv::CsvFile;
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("kernel_trace.csv");
//! std::fs::write(&path, "kernel_name;start_timestamp\r\n\r\nvcopy;13386742234691895\r\n")?;
//!
//! let mut file = CsvFile::open(&path, &["Kernel_Name"])?;
//! let name = file.require(&["Kernel_Name"])?;
//! let start = file.require(&["Start_Timestamp", "BeginNs"])?;
//! let row = file.next_row()?.unwrap();
//! assert_eq!((&*row.text(name), row.integer(start)?), ("vcopy", 13386742234691895));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod file;
mod header;
mod number;
mod record;
mod row;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

pub use file::CsvFile;
pub use number::Decimal;
pub use row::Row;

/// The position of a column in one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column(usize);

/// A CSV file cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{}: {}{cause}", path.display(), line.map_or(String::new(), |n| format!("line {n}: ")))]
pub struct CsvError {
    /// The file.
    pub path: PathBuf,
    /// The line, counted from 1, unless the fault is with the whole file.
    pub line: Option<u64>,
    /// What is wrong, and the remedy where there is one.
    pub cause: String,
}
