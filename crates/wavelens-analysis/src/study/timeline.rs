//! Reads a run's timeline, and gives each kernel its time.

use wavelens_core::{Concern, KernelSelector, Note};
use wavelens_inputs::{InputFile, Inventory};
use wavelens_timeline::{Digest, GpuTotals, digest_files, select_traces};

use super::Options;
use super::join::Join;
use super::timings;
use crate::Error;

/// The timeline of a run: one trace, or one for each rank.
#[derive(Clone, Debug)]
pub struct Timeline {
    /// Its files.
    pub files: Vec<InputFile>,
    /// The further kernels that were counted as communication.
    pub communication: KernelSelector,
    /// Its digest.
    pub digest: Digest,
}

impl Timeline {
    /// What its GPUs did.
    pub fn gpu(&self) -> Option<&GpuTotals> {
        self.digest.gpu()
    }
}

pub(super) fn read(
    inventory: &Inventory,
    options: &Options,
    join: &mut Join,
    notes: &mut Vec<Note>,
) -> Result<Option<Timeline>, Error> {
    let files = select_traces(inventory, notes);
    if files.is_empty() {
        return Ok(None);
    }
    let communication = options.selection.communication.clone();
    let reading = wavelens_timeline::Options {
        attribute: true,
        communication: communication.clone(),
        launches: true,
        progress: options.progress.clone(),
        memory: options.memory.clone(),
        ..Default::default()
    };
    let digest = digest_files(&files, Vec::new(), &reading)?;
    if matches!(&digest, Digest::Trace(trace) if trace.is_empty()) {
        notes.extend(digest.notes().into_iter().filter(|note| note.concern == Concern::Loss));
        return Ok(None);
    }
    let files = digest.traces().iter().map(|trace| trace.input.clone()).collect();
    // A study reads only the GPU's side of a timeline.
    notes.extend(digest.notes().into_iter().filter(|note| note.concern != Concern::Host));
    let timeline = Timeline { files, communication, digest };
    timings::add(&timeline.digest, options.by_launch, join, notes);
    Ok(Some(timeline))
}
