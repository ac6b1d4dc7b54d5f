//! The vocabulary that every wavelens crate shares: units, ids, notes and the GPU table.
//!
//! ```
//! use wavelens_core::{Cycles, Note};
//!
//! let lifetime = Cycles(1_400) - Cycles(200);
//! let note = Note::new("short_wave", format!("the wave lived for only {lifetime} cycles"));
//! assert_eq!(note.message, "the wave lived for only 1200 cycles");
//! ```

mod gpu;
mod ids;
mod note;
mod pattern;
mod spreadsheet;
mod units;

pub use gpu::{GPUS, Generation, Gpu, Limits};
pub use ids::{CodeObjectId, Pc};
pub use note::{Note, counted};
pub use pattern::name_matches;
pub use spreadsheet::spreadsheet_text;
pub use units::{Cycles, Nanos};
