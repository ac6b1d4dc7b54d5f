//! A model's GPU time by operator, shape, module, line, step, phase or collective.

use schemars::JsonSchema;
use serde::Serialize;
pub use wavelens_analysis::operators::*;
use wavelens_core::{Concern, KernelSelector, LeftOut, Note};

use crate::{Capture, Error};

/// How to group the GPU time of a timeline.
#[derive(Clone, Debug, Default)]
pub struct OpsQuery {
    /// What one row stands for.
    pub by: By,
    /// At most so many rows; all if there is no limit. The tree of modules and the steps stay whole.
    pub top: Option<usize>,
    /// The GPU whose peaks are the roofs, such as `MI300X` or `gfx950`, if not the trace's own.
    pub gpu: Option<String>,
    /// The start of the names of the slices that mark steps, if not `ProfilerStep#`.
    pub step: Option<String>,
    /// Further kernels that count as communication. Without patterns there are none.
    pub communication: KernelSelector,
}

/// The GPU time of a run, in rows.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Ops {
    /// What was lost or repaired, and what the trace lacks for this grouping.
    pub notes: Vec<Note>,
    /// The rows, and what is in none of them.
    #[serde(flatten)]
    pub table: OperatorTable,
    /// The rows that a limit took away.
    pub left_out: LeftOut,
}

/// The roofs of the GPU that a user names.
pub(crate) fn peaks_of(name: &str) -> Result<Peaks, Error> {
    Peaks::named(name)
        .ok_or_else(|| Error::UnknownGpu { name: name.into(), known: known_gpus().join(", ") })
}

impl Capture {
    /// Attributes the GPU time of a trace, or of one for each rank, to the code that launched it.
    pub fn ops(&self, query: &OpsQuery) -> Result<Ops, Error> {
        self.answer_once(query, || self.group_gpu_time(query))
    }

    fn group_gpu_time(&self, query: &OpsQuery) -> Result<Ops, Error> {
        let roof = query.gpu.as_deref().map(peaks_of).transpose()?;
        let options = wavelens_timeline::Options {
            attribute: true,
            step: query.step.clone(),
            communication: query.communication.clone(),
            progress: self.progress.clone(),
            memory: self.memory.clone(),
            ..Default::default()
        };
        let digest = wavelens_timeline::digest(&self.inventory, &options)?;
        let mut notes =
            Vec::from_iter(digest.notes().into_iter().filter(|it| it.concern != Concern::Host));
        if digest.gpu().is_none() {
            return Err(Error::NoGpuWork(self.place()).with_notes(notes));
        }
        let mut table = OperatorTable::of(&digest, query.by, roof);
        notes.extend(table.notes(&digest));
        let (mut left_out, top) = (LeftOut::default(), query.top.unwrap_or(usize::MAX));
        if query.by.is_ranked() {
            left_out.cut("rows", &mut table.rows, top);
        }
        left_out.cut("unlaunched_kernels", &mut table.unlaunched_kernels, top);
        Ok(Ops { notes, table, left_out })
    }
}
