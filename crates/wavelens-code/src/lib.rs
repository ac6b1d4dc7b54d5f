//! The code that a profile points into: AMDGPU code objects, and listings that stand in for them.
//!
//! A [`CodeLibrary`] answers "which function holds this address?" and disassembles only the
//! functions that it is asked for.
//!
//! ```
//! use wavelens_code::{CodeLibrary, Listing};
//! use wavelens_core::Pc;
//!
//! let mut library = CodeLibrary::default();
//! library.add_listing(Listing::from_assembly(Pc::new(1, 0x100), "copy:\n s_nop 0\n s_endpgm"));
//! let function = library.function_at(Pc::new(1, 0x104)).expect("the listing has it");
//! assert_eq!(function.name(), "copy");
//! assert_eq!(function.instructions[1].instruction.opcode(), "s_endpgm");
//! ```

mod builds;
mod compiled;
mod disassembler;
mod elf;
mod error;
mod function;
mod inspection;
mod library;
mod listing;
mod metadata;
mod name_table;
mod notes;
mod occupancy;
mod resources;
mod source;
mod source_files;

pub use builds::{Builds, Candidate};
pub use compiled::{Entry, Module, compiled_files, read_modules, unbundle};
pub use disassembler::{FoundDisassembler, find_disassemblers};
pub use elf::{CodeObject, Symbol};
pub use error::Error;
pub use function::{Function, ListedInstruction};
pub use inspection::{Depth, Inspection, LaunchHints, Unread};
pub use library::{CodeLibrary, Verified};
pub use listing::{Listing, ListingCache, ListingRow};
pub use name_table::{ClockLayout, MarkerKind, MarkerName, NameTable, NameTables};
pub use occupancy::{Demand, Limiter, NextStep, Occupancy};
pub use resources::Resources;
pub use source::{Frame, Source};
pub use source_files::{SourceRoots, read_source};
