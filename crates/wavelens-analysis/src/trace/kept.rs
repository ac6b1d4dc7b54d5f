//! Keeps the analysis of a dispatch, so that other questions need not decode it again.

use std::sync::Arc;

use wavelens_core::{Memory, Note};
use wavelens_sqtt::Dispatch;

use super::Settings;
use super::dispatch::{Analysed, Replay, analyse};
use crate::Error;
use crate::replay::Samples;

/// About what an instruction takes, with its text, its source and its sums.
const INSTRUCTION_BYTES: usize = 1 << 10;
/// About what a kernel's trace takes besides.
const KERNEL_BYTES: usize = 16 << 10;

struct Kept {
    analysed: Analysed,
    /// Those of all its kernels.
    samples: Samples,
    has_hidden_latency: bool,
    /// The notes of its code library, once it had been decoded.
    code_notes: Vec<Note>,
}

impl Kept {
    fn bytes(&self) -> usize {
        let Analysed { totals, kernels, .. } = &self.analysed;
        let listed = totals.functions.iter().map(|it| it.instructions.len());
        let profiled = kernels.iter().map(|(_, trace)| trace.profile.instructions.len());
        listed.chain(profiled).sum::<usize>() * INSTRUCTION_BYTES
            + kernels.len() * KERNEL_BYTES
            + self.samples.bytes()
    }

    /// A library has notes only on the objects that it has opened, so this opens those that
    /// decoding did, and says whether that brings the same notes.
    fn restores_code_notes(&self, dispatch: &Dispatch) -> bool {
        if self.code_notes.is_empty() {
            return true;
        }
        let functions = self.analysed.totals.functions.iter().map(|it| it.function.start);
        let kernels = self.analysed.kernels.iter().map(|(name, _)| name.start);
        functions.chain(kernels).for_each(|start| _ = dispatch.library.gpu_at(start));
        let notes = dispatch.library.notes();
        self.code_notes.iter().all(|note| notes.contains(note))
    }
}

/// As [`analyse`], but from `memory` if that has all that is asked for.
pub(crate) fn analyse_once(
    memory: &Memory,
    dispatch: &Dispatch,
    settings: &Settings,
    samples: &Samples,
    replay: Replay<'_>,
) -> Result<Analysed, Error> {
    if !memory.is_on() {
        return analyse(dispatch, settings, samples, replay);
    }
    let engines = Vec::from_iter(dispatch.engines.iter().map(|it| (it.number, &it.path)));
    let counters = (&settings.counter_names, settings.counter_period);
    let key = (&dispatch.capture, dispatch.agent, dispatch.number, engines, counters);
    let is_enough = |kept: &Arc<Kept>| {
        (kept.has_hidden_latency || !settings.hidden_latency) && kept.restores_code_notes(dispatch)
    };
    let kept = match memory.get(&key).filter(is_enough) {
        Some(kept) => kept,
        None => {
            let own = Samples::new(true, &Default::default());
            let kept = Arc::new(Kept {
                analysed: analyse(dispatch, settings, &own, replay)?,
                samples: own,
                has_hidden_latency: settings.hidden_latency,
                code_notes: dispatch.library.notes(),
            });
            memory.put(&key, kept.clone(), kept.bytes());
            kept
        }
    };
    match samples.take_from(&kept.samples, kept.analysed.kernels.len()) {
        true => Ok(kept.analysed.clone()),
        false => analyse(dispatch, settings, samples, replay),
    }
}
