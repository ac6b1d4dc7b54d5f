//! Finds and opens the files that AMD's GPU profilers write. Nothing here changes an input.
//!
//! An [`Inventory`] says what some paths hold. Each reader takes its [`Kind`]s of [`InputFile`]
//! from that, and never asks whether one is compressed, or came from an archive or a pipe.
//!
//! ```
//! use wavelens_inputs::{Inventory, Kind};
//!
//! let folder = tempfile::tempdir()?;
//! std::fs::write(folder.path().join("rank3.json"), r#"{"traceEvents": []}"#)?;
//! std::fs::write(folder.path().join("notes.txt"), "")?;
//!
//! let inventory = Inventory::take(&[folder.path()])?;
//! let trace = &inventory.files()[0];
//! assert_eq!((trace.kind(), trace.rank()), (Kind::ChromeTrace, Some(3)));
//! assert_eq!(inventory.untaken(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod archive;
mod compression;
mod confinement;
pub mod csv;
mod digits;
mod file;
mod folder;
mod identify;
mod inventory;
pub mod json;
mod kind;
pub mod names;
mod notes;
mod paths;
mod pipe;
mod read_error;
pub mod rocprofv3;
mod salvage;
pub mod sqlite;
mod stamp;
pub mod stream;
mod text;
mod walk;

pub use confinement::confine_to;
pub use file::InputFile;
pub use folder::Folder;
pub use identify::identify;
pub use inventory::{Inventory, take_file};
pub use kind::{CounterLayout, Kind};
pub use notes::{same_capture, some_of};
pub use paths::{has_extension, uncompressed_name};
pub use read_error::ReadError;
pub use salvage::salvage;
pub use stamp::Stamp;
pub use text::{read_text, read_text_up_to};
