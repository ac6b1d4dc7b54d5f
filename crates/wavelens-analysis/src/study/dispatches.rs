//! What a study keeps of each traced dispatch. A capture may have thousands, so the sums by
//! instruction are kept only for the first ones, and are worked out again for the others.

use std::borrow::Cow;

use rayon::prelude::*;
use wavelens_core::{Cycles, KernelSelector};
use wavelens_sqtt::{Dispatch, Totals, TracedKernel};

use super::index::KernelId;
use crate::replay::Samples;
use crate::trace::Settings;
use crate::trace::dispatch::{Replay, analyse};
use crate::{Error, Trace};

/// A thread analyses this many dispatches before their results are taken and freed.
const DISPATCHES_AHEAD: usize = 8;

/// One dispatch of a thread trace.
pub struct TracedDispatch {
    /// Where it is. It can be replayed for its single waves.
    pub dispatch: Dispatch,
    /// Its sums by engine and by kernel, and its health. The sums by instruction are left out.
    pub totals: Totals,
    /// Its kernels, longest first.
    pub kernels: Vec<DispatchedKernel>,
}

/// One kernel in the trace of one dispatch.
pub struct DispatchedKernel {
    /// The study's kernel that it is a dispatch of.
    pub id: KernelId,
    /// Its place and its symbol.
    pub name: TracedKernel,
    /// The longest stretch on one engine from its first launch to its last retirement.
    pub cycles: Cycles,
    /// What the trace says of it, unfinished, if there was room for that.
    pub(super) kept: Option<Box<Trace>>,
}

impl TracedDispatch {
    /// The unfinished trace of each of its kernels.
    pub(super) fn traces(&self, settings: &Settings) -> Result<Vec<Cow<'_, Trace>>, Error> {
        let kept = self.kernels.iter().map(|kernel| kernel.kept.as_deref().map(Cow::Borrowed));
        if let Some(kept) = kept.collect() {
            return Ok(kept);
        }
        let no_samples = Samples::new(false, &KernelSelector::default());
        let replay: Replay<'_> = &|engine, sink| self.dispatch.replay(engine, sink, &|_| ());
        let mut all = analyse(&self.dispatch, settings, &no_samples, replay)?.kernels;
        let trace = |kernel: &DispatchedKernel| {
            let found = all.iter_mut().find(|(name, _)| *name == kernel.name);
            Cow::Owned(found.map(|(_, trace)| std::mem::take(trace)).unwrap_or_default())
        };
        Ok(self.kernels.iter().map(trace).collect())
    }
}

/// What `work` makes of each of `items`, in order. It runs in parallel, but only a little ahead.
pub(super) fn map_ahead<'a, T: Sync, R: Send>(
    items: &'a [T],
    work: impl Fn(&'a T) -> R + Sync,
) -> impl Iterator<Item = R> {
    let chunks = items.chunks(DISPATCHES_AHEAD * rayon::current_num_threads());
    chunks.flat_map(move |chunk| chunk.par_iter().map(&work).collect::<Vec<_>>())
}
