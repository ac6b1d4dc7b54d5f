//! The result of a query of counters.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_core::{LeftOut, Note, Progress};
use wavelens_counters::{
    Change, CountedKernel, Explanation, Layout, Normalization, Roofline, System, Values, Workload,
};

use super::{Parts, View};
use crate::Error;

/// The metrics of some workloads.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Counters {
    /// In the order of their paths. In a comparison, the first is the baseline.
    pub workloads: Vec<CountedWorkload>,
    /// What was skipped while looking for them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// The rows that a limit took away.
    pub left_out: LeftOut,
}

/// What was asked of one profiled program on one kind of GPU.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CountedWorkload {
    /// Where it was read from.
    pub path: String,
    /// The kind of its files.
    pub layout: Layout,
    /// Its GPU and host, after corrections and repairs.
    pub system: System,
    /// What counts were divided by.
    pub normalization: Normalization,
    /// How many dispatches were chosen.
    pub dispatches: usize,
    /// Their kernels, the longest in total first.
    pub kernels: Vec<CountedKernel>,
    /// The metrics over those dispatches, or over those of the focus if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metrics: Option<Values>,
    /// The path of the workload that it is compared with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<String>,
    /// Its metrics beside the baseline's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<Change>>,
    /// The metrics of each kernel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_kernel: Option<Parts>,
    /// The metrics of each dispatch, in the order of the files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_dispatch: Option<Parts>,
    /// The kernels, or the focus, under the GPU's ceilings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roofline: Option<Roofline>,
    /// Metrics taken apart.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub explanations: Vec<Explanation>,
    /// The state of the data.
    pub notes: Vec<Note>,
    /// How it is meant to be read.
    #[serde(skip)]
    pub view: View,
    /// The id of the one kernel that an overview is of.
    #[serde(skip)]
    pub focus: Option<usize>,
    #[serde(skip)]
    pub(super) workload: Workload,
}

impl Counters {
    /// Whether the first workload is the baseline of the others.
    pub fn is_comparison(&self) -> bool {
        self.workloads.iter().any(|workload| workload.changes.is_some())
    }

    /// The notes of its workloads. If there are several, each note says which it is about.
    pub fn workload_notes(&self) -> impl Iterator<Item = Note> {
        let are_several = self.workloads.len() > 1;
        self.workloads.iter().flat_map(move |workload| {
            let own = workload.notes.iter().cloned();
            own.map(move |it| if are_several { it.within(&workload.path) } else { it })
        })
    }

    /// Tells `progress` of each kernel and dispatch that is evaluated from now on.
    pub fn watch(&mut self, progress: Arc<dyn Progress>) {
        let all =
            self.workloads.iter_mut().flat_map(|it| [&mut it.per_kernel, &mut it.per_dispatch]);
        all.flatten().for_each(|parts| parts.analysis.progress = Some(progress.clone()));
    }
}

impl CountedWorkload {
    /// How many dispatches there are, chosen or not.
    pub fn recorded_dispatches(&self) -> usize {
        self.workload.dispatches().len()
    }

    /// The kernel with this `id`, which must be of this answer.
    pub fn kernel(&self, id: usize) -> &CountedKernel {
        &self.kernels[self.kernels.partition_point(|kernel| kernel.id < id)]
    }

    /// Its kernels' parts and its dispatches', as far as they were asked for.
    pub fn parts(&self) -> impl Iterator<Item = &Parts> {
        self.per_kernel.iter().chain(&self.per_dispatch)
    }

    /// All its kernels on the roofline, for a picture. It is an error if no FLOPs were counted.
    pub fn plot(&self) -> Result<Roofline, Error> {
        let roofline = Roofline::new(&self.workload, &self.kernels);
        match roofline.kernels.iter().any(|kernel| kernel.gflops.is_some()) {
            true => Ok(roofline),
            false => Err(Error::NoFlops(self.workload.path.clone())),
        }
    }
}
