//! AMD thread traces (ATT, also called SQTT): the decoder, and the viewer's folder format.
//!
//! [`find_dispatches`] groups an inventory's files into [`Dispatch`]es. Each streams its engines' waves and other
//! records into a [`Sink`], whether it is a raw trace or a folder that was decoded before.
//!
//! ```
//! use wavelens_code::{CodeLibrary, Listing};
//! use wavelens_core::{Generation, Pc};
//! use wavelens_sqtt::{Collected, decode, write::Simulation};
//!
//! let listing = Listing::from_assembly(Pc::new(1, 0x100), "k:\n v_mov_b32 v0, 0\n s_endpgm");
//! let trace = Simulation::new(Generation::Gfx9).run(&listing.functions()[0]);
//! let mut library = CodeLibrary::default();
//! library.add_listing(listing);
//!
//! let mut decoded = Collected::default();
//! decode("k.att".as_ref(), &mut &trace[..], &library, &mut decoded, &|_| ())?;
//! let first = decoded.waves[0].instructions[0];
//! assert_eq!(decoded.listing[first.id.index()].text(), "v_mov_b32 v0, 0");
//! # Ok::<(), wavelens_sqtt::Error>(())
//! ```

mod accelerated;
mod batch;
mod boxed;
mod capture;
mod convert;
mod decode;
mod diagnosis;
mod engine_file;
mod error;
mod health;
pub mod markers;
mod notes;
mod parallel;
mod pipeline;
mod program;
mod progress;
mod records;
mod retime;
mod sink;
mod stitch;
mod token_class;
mod tokens;
mod totals;
mod viewer;
pub mod waitcnt;
mod waves;
pub mod write;

pub use accelerated::accelerated;
pub use capture::{Dispatch, TracedKernel, find_dispatches, find_numbered_dispatches};
pub use convert::{Conversion, Converted, convert};
pub use decode::decode;
pub use engine_file::EngineFile;
pub use error::Error;
pub use health::{Faults, Health};
pub use parallel::collect_in_order;
pub use program::Program;
pub use progress::Progress;
pub use records::{
    Category, CounterSample, Event, EventKind, Execution, InstructionId, Launch, Occupancy,
    OtherSimd, Piece, Queue, Realtime, Record, ShaderData, Slot, Span, State, Wave,
};
pub use sink::{Collected, Sink, Unfinished, Watermark};
pub use totals::{EngineTotals, FunctionTotals, InstructionTotals, KernelTotals, Tally, Totals};
pub use viewer::source_snapshots;
pub use waves::LoadMap;
