//! Says why a kernel is slow.
//!
//! A [`Study`] reads whatever some paths hold and joins it by [`Kernel`]. Thread traces and PC
//! samples both become a [`Profile`]: the cost of each instruction and loop. [`Assessment`] applies
//! the rules to a kernel.
//!
//! ```
//! use wavelens_analysis::{Assessment, Options, Study, Verdict};
//!
//! let folder = tempfile::tempdir()?;
//! std::fs::write(
//!     folder.path().join("pc_sampling_host_trap.csv"),
//!     "Dispatch_Id,Instruction,Instruction_Comment\n".to_owned()
//!         + &"1,s_waitcnt vmcnt(0),copy.hip:7\n".repeat(200),
//! )?;
//! let study = Study::read(&wavelens_inputs::Inventory::take(&[folder.path()])?, &Options::default())?;
//! let assessment = Assessment::of(&study.kernels[0]);
//! assert_eq!(assessment.verdict, Verdict::LatencyBound);
//! assert_eq!(assessment.findings[0].rule, "global-wait");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compiled;
pub mod diff;
mod distribution;
mod error;
mod kernel;
mod metrics;
mod notes;
pub mod operators;
mod phases;
mod profile;
mod replay;
mod rules;
mod study;
mod thresholds;
mod trace;
mod traffic;

pub use compiled::{Compiled, CompiledLoop, LoopLimiter};
pub use distribution::Distribution;
pub use error::Error;
pub use kernel::{Code, Counters, Kernel, Launched, Rival, Samples, Timing};
pub use metrics::Metrics;
pub use phases::{Activity, FlightChange, Phase};
pub use profile::groups::{Group, Grouping};
pub use profile::{Basis, Blame, Instruction, Loop, MemoryLatency, Profile, Traced};
pub use replay::{
    Breakdown, Combination, Edit, EditKind, EditSyntax, Extent, Facts, Forecast, Lanes, Limit,
    Obstacle, Picture, Prediction, Replay, Segment, Speedup, Withheld,
};
pub use rules::{Assessment, Capturing, Evidence, Finding, NotEvaluated, Place, Verdict, rule_ids};
pub use study::{
    Counted, DispatchedKernel, KernelId, KernelIndex, Onlooker, Options, Selection, Study,
    Timeline, TracedDispatch, counted_kernels,
};
pub use trace::{Cause, Trace};
pub use traffic::{Device, Finish, Roof, Traffic};
pub use wavelens_isa::Unit;
