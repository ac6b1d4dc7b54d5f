//! Analyses a dispatch's engines in parallel, and adds them up by kernel.

use rayon::prelude::*;
use wavelens_core::Note;
use wavelens_sqtt::{
    Dispatch, EngineFile, Health, KernelTotals, Sink, Tally, Totals, TracedKernel, collect_in_order,
};

use super::engine::gather;
use super::exposure::Exposure;
use super::flow::Flow;
use super::gathered::Gathered;
use super::latency::Levels;
use super::{Settings, Trace};
use crate::replay::{Sampler, Samples};
use crate::traffic::Activity;
use crate::{Error, notes};

/// Streams an engine of a dispatch into a sink.
pub(crate) type Replay<'a> =
    &'a (dyn Fn(&EngineFile, &mut dyn Sink) -> Result<Health, wavelens_sqtt::Error> + Sync);

/// What one dispatch holds.
#[derive(Clone)]
pub(crate) struct Analysed {
    pub totals: Totals,
    /// The traces are not [finished](Trace::finished).
    pub kernels: Vec<(TracedKernel, Trace)>,
    pub notes: Vec<Note>,
}

/// Reads `dispatch` once, and offers `samples` its own.
pub(crate) fn analyse(
    dispatch: &Dispatch,
    settings: &Settings,
    samples: &Samples,
    replay: Replay<'_>,
) -> Result<Analysed, Error> {
    let names = if settings.counter_names.is_empty() {
        dispatch.counter_names()
    } else {
        &settings.counter_names
    };
    let engines = dispatch.engines.par_iter().map(|engine| {
        let flow = Flow::new(&dispatch.library, Levels::new(names, settings.counter_period.0));
        let exposure = Exposure::new(&dispatch.library, settings.hidden_latency);
        let mut sinks = ((Tally::default(), Sampler::new(samples)), (flow, exposure));
        let health = replay(engine, &mut sinks)?;
        let ((tally, sampler), (flow, exposure)) = sinks;
        let activities = sampler.finish(dispatch, &health, engine.number);
        let gathered = gather(&tally, flow, exposure);
        Ok(((tally, health), (gathered, activities)))
    });
    let (tallies, (analysed, activities)): (Vec<_>, (Vec<_>, Vec<_>)) =
        collect_in_order::<_, Error, _>(engines)?;
    let totals = Totals::new(dispatch, tallies);

    let mut kernels: Vec<(KernelTotals, Gathered)> =
        totals.kernels.iter().map(|kernel| (kernel.clone(), Gathered::default())).collect();
    for (start, gathered) in analysed.iter().flat_map(|(kernels, _)| kernels) {
        // Waves without code go to the longest kernel: nothing else tells them apart.
        let known = kernels
            .iter()
            .position(|(kernel, _)| start.is_none_or(|start| kernel.name.start == start));
        let at = known.unwrap_or_else(|| {
            let symbol = gathered.entry_function().and_then(|function| function.symbol.clone());
            kernels.push((
                KernelTotals::unseen(TracedKernel { start: start.unwrap_or_default(), symbol }),
                Gathered::default(),
            ));
            kernels.len() - 1
        });
        kernels[at].1.merge(gathered);
    }
    let traces = kernels.into_iter().map(|(kernel, mut gathered)| {
        gathered.dispatch_cycles = vec![kernel.cycles];
        let KernelTotals { name, launched_waves, engine_cycles, is_whole, launch, .. } = kernel;
        let (generation, gpu) = (Some(dispatch.generation()), dispatch.library.gpu_at(name.start));
        let trace = Trace {
            engine_cycles,
            is_whole,
            launched_waves,
            generation,
            gpu,
            launch,
            activity: Activity::of_engines(activities.iter().map(|it| it.get(&name.start))),
            ..Trace::default()
        };
        (name, trace.with(gathered))
    });
    let (traces, mut notes) = (traces.collect(), totals.notes(dispatch));
    let unmeasured: u64 = analysed.iter().map(|(_, unmeasured)| unmeasured).sum();
    if unmeasured > 0 {
        notes.push(notes::latency_unmeasured(unmeasured).of_dispatch(dispatch.number));
    }
    Ok(Analysed { totals, kernels: traces, notes })
}
