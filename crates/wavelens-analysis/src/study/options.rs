//! What a study reads.

use std::sync::Arc;

use wavelens_core::{Cycles, KernelSelector, Memory, Progress};
use wavelens_counters::Specs;

use super::Onlooker;

/// What a user chooses of a capture, and tells of it.
#[derive(Clone, Debug)]
pub struct Selection {
    /// Only the traced or counted dispatch with this number.
    pub dispatch: Option<u64>,
    /// Only these kernels.
    pub kernels: KernelSelector,
    /// The names of the counters in the traces, if no viewer folder records them.
    pub trace_counters: Vec<String>,
    /// The period at which they were sampled.
    pub trace_counter_period: Cycles,
    /// Corrections to what counter workloads record of their GPU.
    pub specs: Specs,
    /// Further kernels that count as communication in a timeline. Without patterns there are none.
    pub communication: KernelSelector,
}

impl Default for Selection {
    fn default() -> Self {
        let (dispatch, kernels, trace_counters, specs, communication) = Default::default();
        Self {
            dispatch,
            kernels,
            trace_counters,
            trace_counter_period: Cycles(40),
            specs,
            communication,
        }
    }
}

/// What to read, and what to work out.
#[derive(Clone, Debug)]
pub struct Options {
    /// What the user chose.
    pub selection: Selection,
    /// Only thread traces and PC samples.
    pub profiles_only: bool,
    /// Also give each traced kernel its traffic and the edits that would help it.
    pub predict: bool,
    /// Keep the sample of waves that a [`Replay`](crate::Replay) needs, also without `predict`.
    pub keep_samples: bool,
    /// Also compute AMD's hidden latency, which takes several times as long as the rest.
    pub hidden_latency: bool,
    /// Tell the kernels of timelines and samples apart by their launches, and not only by name.
    pub by_launch: bool,
    /// Take the counters of each rank as a workload of its own.
    pub keeps_ranks_apart: bool,
    /// Who is told how far the reading has come.
    pub progress: Option<Arc<dyn Progress>>,
    /// Who sees the thread traces too.
    pub onlooker: Option<Arc<dyn Onlooker>>,
    /// What earlier studies of the same inventory have read.
    pub memory: Memory,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            selection: Selection::default(),
            profiles_only: false,
            predict: true,
            keep_samples: false,
            hidden_latency: false,
            by_launch: true,
            keeps_ranks_apart: false,
            progress: None,
            onlooker: None,
            memory: Memory::default(),
        }
    }
}
