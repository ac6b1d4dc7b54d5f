//! What an edit to a kernel would gain.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
pub use wavelens_analysis::{
    Breakdown, EditKind, Facts, Limit, Obstacle, Place, Roof, Speedup, Traffic, Withheld,
};
use wavelens_analysis::{Combination, Edit, Forecast, Kernel, Options, Prediction, Replay, Trace};
use wavelens_core::{Cycles, LeftOut, Note};

use crate::{Capture, Error, Selection, notes};

/// Which edits to replay.
#[derive(Clone, Debug, Default)]
pub struct WhatIfQuery {
    /// What to read.
    pub selection: Selection,
    /// Edits such as `add-stage` or `remove@gemm.py:97`. Without any, all that can help are ranked.
    pub edits: Vec<String>,
}

/// The replay of each traced kernel.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct WhatIf {
    /// What was lost, skipped or repaired, and what a replay could not tell.
    pub notes: Vec<Note>,
    /// Those that take most time come first. If edits were named, only those that they apply to.
    pub kernels: Vec<KernelReplay>,
    /// The rows that a limit took away.
    pub left_out: LeftOut,
}

/// One kernel. If its replay is withheld, it has only what was measured.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct KernelReplay {
    /// Its demangled name, or its place if it has none.
    pub name: String,
    /// What tells it from the other kernels of that name, if there are any.
    pub variant: Option<String>,
    /// Its measured time.
    pub cycles: Cycles,
    /// Its time in the unedited replay, on the same scale.
    pub replay_cycles: Option<Cycles>,
    /// Why it has no replay.
    pub withheld: Option<Withheld>,
    /// The bytes that its traced waves ask for.
    pub traffic: Option<Traffic>,
    /// Where its time goes now.
    pub before: Option<Breakdown>,
    /// The edits that would help, best first; or else those that were named, in their order.
    pub edits: Vec<EditRow>,
    /// The best few edits, or all that were named.
    pub together: Vec<String>,
    /// What those would gain together.
    pub speedup: Option<Speedup>,
    /// Where its time would go after them.
    pub after: Option<Breakdown>,
}

/// One edit, and what it alone would gain.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct EditRow {
    /// Its text, as `--edit` takes it.
    pub edit: String,
    /// Its kind.
    pub kind: EditKind,
    /// Its gain.
    pub speedup: Speedup,
    /// The chief instruction that it changes.
    pub place: Option<Place>,
    /// The addresses of all that it changes.
    pub addresses: Vec<u64>,
    /// What made it apply. Cycles are those of one iteration, or outside loops of one wave.
    pub facts: Facts,
    /// That in words.
    pub why: Option<String>,
    /// How to make the edit.
    pub advice: Option<String>,
    /// Why it would not have been proposed.
    pub obstacle: Option<Obstacle>,
    /// Where the time would go after it.
    pub after: Breakdown,
}

impl Capture {
    /// Replays each traced kernel under some edits.
    pub fn whatif(&self, query: &WhatIfQuery) -> Result<WhatIf, Error> {
        self.answer_once(query, || self.replay_kernels(query))
    }

    fn replay_kernels(&self, query: &WhatIfQuery) -> Result<WhatIf, Error> {
        let options = Options {
            profiles_only: true,
            predict: false,
            keep_samples: true,
            ..Options::default()
        };
        let study = self.study(&query.selection, options)?;
        let traced = study.kernels.iter().filter_map(|it| Some((it, it.trace.as_ref()?)));
        let traced = Vec::from_iter(traced);
        let Some(&(first, _)) = traced.first() else {
            return Err(Error::NoTracedKernel.with_notes(study.notes));
        };
        let refusal = |edit: &str, why: String| {
            let replay = traced.iter().find_map(|&(it, _)| Some((it, Replay::of(it).ok()?)));
            let choices = match replay {
                Some((kernel, replay)) => notes::choices(&kernel.name, &replay.applicable()),
                None => notes::why_withheld(Replay::of(first).err().unwrap_or_default()).into(),
            };
            Error::BadEdit { edit: edit.into(), why, choices }.with_notes(study.notes.clone())
        };
        let parse = |text: &String| text.parse().map_err(|why| refusal(text, format!("{why}")));
        let edits = query.edits.iter().map(parse).collect::<Result<Vec<Edit>, _>>()?;

        let replays = traced.par_iter().map(|&(kernel, trace)| replay(kernel, trace, &edits));
        let (mut answer, mut unfit) =
            (WhatIf { notes: study.notes.clone(), ..WhatIf::default() }, vec![]);
        for replay in replays.collect::<Vec<_>>() {
            match replay {
                Ok((kernel, notes)) => {
                    answer.kernels.push(kernel);
                    answer.notes.extend(notes);
                }
                Err(edit) => unfit.push(edit),
            }
        }
        if !edits.is_empty() && answer.kernels.iter().all(|kernel| kernel.withheld.is_some()) {
            let edit = unfit.first().copied().unwrap_or(&edits[0]);
            let why = if unfit.is_empty() { "nothing can be replayed" } else { edit.needs() };
            return Err(refusal(&edit.to_string(), why.into()));
        }
        answer.notes.extend((!unfit.is_empty()).then(|| notes::edit_skipped(unfit.len())));
        let count = |why| answer.kernels.iter().filter(|it| it.withheld == Some(why)).count();
        let withheld = answer.kernels.iter().filter_map(|it| it.withheld);
        answer.notes.extend(withheld.map(|why| notes::no_replay(count(why), why)));
        answer.notes = Note::merge(answer.notes);
        Ok(answer)
    }
}

/// The error is the first of `edits` that does not apply.
fn replay<'e>(
    kernel: &Kernel,
    trace: &Trace,
    edits: &'e [Edit],
) -> Result<(KernelReplay, Vec<Note>), &'e Edit> {
    wavelens_core::cancel::check();
    let (name, variant) = (kernel.name.clone(), kernel.variant.clone());
    let measured =
        KernelReplay { name, variant, cycles: trace.cycles(), ..KernelReplay::default() };
    let replay = match Replay::of(kernel) {
        Ok(replay) => replay,
        Err(why) => return Ok((KernelReplay { withheld: Some(why), ..measured }, Vec::new())),
    };
    let forecast = if edits.is_empty() { replay.propose() } else { replay.predict(edits)? };
    let notes = [
        forecast.miss_pct().map(|pct| notes::replay_missed(&kernel.name, pct)),
        forecast.is_partial.then(notes::replay_partial),
        forecast.has_few_waves.then(notes::replay_thin),
        (!trace.is_whole).then(|| notes::replay_cut(&kernel.name)),
    ];
    let Forecast { replay_cycles, before, predictions, together, .. } = forecast;
    let alone = |best: &Prediction| Combination {
        edits: vec![best.edit.clone()],
        speedup: best.speedup,
        after: best.after,
    };
    let together = together.or_else(|| predictions.first().map(alone));
    let kernel = KernelReplay {
        replay_cycles: Some(replay_cycles),
        traffic: replay.traffic(),
        before: Some(before),
        edits: predictions
            .into_iter()
            .map(|prediction| EditRow::of(kernel, trace, prediction))
            .collect(),
        speedup: together.as_ref().map(|it| it.speedup),
        after: together.as_ref().map(|it| it.after),
        together: together.map(|it| it.edits).unwrap_or_default(),
        ..measured
    };
    Ok((kernel, notes.into_iter().flatten().collect()))
}

impl EditRow {
    fn of(kernel: &Kernel, trace: &Trace, prediction: Prediction) -> Self {
        let (why, advice) = prediction.explained(kernel).unzip();
        let Prediction { edit, kind, speedup, instructions, facts, obstacle, after, .. } =
            prediction;
        let address = |&at: &usize| Some(trace.profile.instructions[at].pc?.address);
        let place = instructions.first().map(|&at| Place::of(&trace.profile, at));
        let mut addresses = Vec::from_iter(instructions.iter().filter_map(address));
        addresses.sort_unstable();
        Self { edit, kind, speedup, place, addresses, facts, why, advice, obstacle, after }
    }
}
