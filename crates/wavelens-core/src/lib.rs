//! The vocabulary that every wavelens crate shares: units, ids, notes and the GPU table.
//!
//! ```
//! use wavelens_core::{Cycles, Note};
//!
//! let lifetime = Cycles(1_400) - Cycles(200);
//! let note = Note::new("short_wave", format!("the wave lived for only {lifetime} cycles"));
//! assert_eq!(note.message, "the wave lived for only 1200 cycles");
//! ```

pub mod cancel;
mod file_error;
mod gpu;
mod ids;
mod kernel_name;
mod left_out;
mod memory;
mod note;
pub mod number;
mod peaks;
mod progress;
pub mod scratch;
mod spreadsheet;
mod units;
pub mod whole_file;

pub use file_error::{AtPath, FileError};
pub use gpu::{DataPaths, GPUS, Generation, Gpu, Limits, Product};
pub use ids::{CodeObjectId, Pc};
pub use kernel_name::{KernelSelector, demangle, name_key};
pub use left_out::LeftOut;
pub use memory::Memory;
pub use note::{Concern, Note};
pub use number::counted;
pub use peaks::Precision;
pub use progress::Progress;
pub use spreadsheet::spreadsheet_text;
pub use units::{Cycles, Nanos};
