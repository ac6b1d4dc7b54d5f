//! Opens what AMD's GPU profilers leave on disk, and answers questions about it.
//!
//! ```
//! use wavelens_api::hotspots::{By, HotspotsQuery};
//! use wavelens_api::{Capture, Selection};
//!
//! // Any folder that a profiler wrote will do. This one holds a simulated trace.
//! let folder = tempfile::tempdir()?;
//! wavelens_api::write_example(folder.path())?;
//! let capture = Capture::open([folder.path()])?;
//!
//! let summary = capture.summary(&Selection::default())?;
//! let gemm = &summary.kernels[0];
//! assert_eq!(gemm.assessment.findings[0].rule, "global-wait");
//!
//! let query = HotspotsQuery { by: By::Instruction, top: Some(1), ..Default::default() };
//! let hotspots = capture.hotspots(&query)?;
//! assert!(hotspots.profiles[0].rows.instructions()[0].exposed > Some(0.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each command of the program has a module here, with its query, its result and a method of
//! [`Capture`]. A result owns its data, and serialises to the command's JSON; [`schema`] describes
//! that. [`Top`] cuts one down to its first rows. Tables that may not fit in memory leave as streams.
//!
//! A process that asks many questions opens its captures through a [`Cache`], and runs each question
//! in [`cancellable`].

pub mod att;
mod cache;
mod cancellable;
mod capture;
pub mod counters;
pub mod diff;
pub mod digest;
mod error;
mod example;
pub mod hotspots;
pub mod isa;
pub mod markers;
mod notes;
pub mod ops;
pub mod report;
pub mod samples;
pub mod schema;
pub mod summary;
pub mod tables;
mod top;
pub mod whatif;

pub use cache::Cache;
pub use cancellable::cancellable;
pub use capture::{Capture, Selection};
pub use error::Error;
pub use example::{write_edited_example, write_example, write_example_timeline};
pub use top::Top;
pub use wavelens_code::{FoundDisassembler, Frame, Source, find_disassemblers};
pub use wavelens_core::cancel::Cancellation;
pub use wavelens_counters::{Correction, Specs};
pub use wavelens_inputs::confine_to;
