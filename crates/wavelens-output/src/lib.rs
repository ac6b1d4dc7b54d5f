//! Renders wavelens's results. Queries return typed values; each module here only formats them.
//!
//! ```
//! use wavelens_output::table::Table;
//!
//! let kernels = [("a|b", 12_u64)];
//! let table = Table::of(kernels).text("kernel", |it| it.0).number("calls", |it| it.1).build();
//! assert_eq!(table.to_markdown(), "| kernel | calls |\n|---|--:|\n| a\\|b | 12 |\n");
//! ```

pub mod att;
pub mod counters;
pub mod diff;
pub mod digest;
pub mod escape;
pub mod flame;
pub mod hotspots;
mod idle;
pub mod isa;
pub mod json;
pub mod markers;
pub mod names;
mod notes;
pub mod ops;
pub mod page;
pub mod samples;
pub mod summary;
pub mod table;
pub mod traffic;
pub mod whatif;
