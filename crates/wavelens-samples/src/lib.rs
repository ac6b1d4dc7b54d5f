//! PC samples: where waves were when the GPU was probed, and why they did not issue.
//!
//! [`Inputs`] says which files hold samples. [`read`] totals them into a [`Profile`], and
//! [`stream`] also hands every single sample to a [`Sink`].
//!
//! ```
//! use wavelens_samples::{Inputs, Options, StallReason};
//!
//! let folder = tempfile::tempdir()?;
//! std::fs::write(
//!     folder.path().join("pc_sampling_stochastic.csv"),
//!     "Dispatch_Id,Instruction,Instruction_Comment,Wave_Issued_Instruction,Stall_Reason\n\
//!      1,s_waitcnt vmcnt(0),copy.hip:7,0,WAITCNT\n\
//!      1,s_endpgm,copy.hip:9,1,OTHER_WAIT\n",
//! )?;
//! let inputs = Inputs::search(&wavelens_inputs::Inventory::take(&[folder.path()])?)?;
//! let profile = wavelens_samples::read(&inputs, &Options::default())?;
//! let counts = profile.counts();
//! assert_eq!((counts.samples, counts.stalled()), (2, Some(1)));
//! assert_eq!(counts.ranked_stalls(), [(&StallReason::Waitcnt, 1)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod counts;
mod error;
mod inputs;
mod listing;
mod notes;
mod profile;
mod read;
mod sample;
mod select;
mod tally;
mod vocabulary;

pub use counts::{Counts, Mean};
pub use error::Error;
pub use inputs::Inputs;
pub use listing::{ListedInstruction, ListedObject, read_info_file};
pub use profile::{
    Agent, Form, Instruction, LoadedObject, Process, Profile, SampledKernel, SourceLine,
};
pub use read::{Options, read, read_once, stream};
pub use sample::{HardwareId, Issue, Pid, Pipe, Pipes, Sample, Sink, Site};
pub use vocabulary::{InstructionType, StallReason};
