//! Reads thread traces, and gives each kernel the sum of its dispatches.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use wavelens_core::{Generation, Note, Progress};
use wavelens_counters::Launch;
use wavelens_inputs::{Inventory, salvage};
use wavelens_isa::Target;
use wavelens_sqtt::{Dispatch, Totals, TracedKernel, find_dispatches};

use super::device::Devices;
use super::index::KernelId;
use super::join::{Join, Record};
use super::variant::Variant;
use super::{Options, code};
use crate::replay::Samples;
use crate::thresholds::ENGINE_SPREAD_WAVES;
use crate::trace::Settings;
use crate::trace::dispatch::Analysed;
use crate::trace::kept::analyse_once;
use crate::{Error, Trace};

/// One dispatch of a thread trace.
pub struct TracedDispatch {
    /// Where it is. It can be replayed for its single waves.
    pub dispatch: Dispatch,
    /// Its sums as AMD's tools count them, and its health.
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
    /// What the trace says of it.
    pub trace: Trace,
}

pub(super) fn read(
    inventory: &Inventory,
    options: &Options,
    join: &mut Join,
    notes: &mut Vec<Note>,
) -> Result<Vec<TracedDispatch>, Error> {
    let mut dispatches = find_dispatches(inventory, notes);
    dispatches.retain(|dispatch| {
        options.selection.dispatch.is_none_or(|wanted| dispatch.number == wanted)
    });
    options.progress.announce(dispatches.iter().map(Dispatch::bytes).sum());
    let advance = |bytes| options.progress.advance(bytes);
    let settings = Settings {
        hidden_latency: options.hidden_latency,
        counter_names: options.selection.trace_counters.clone(),
        counter_period: options.selection.trace_counter_period,
    };
    let samples = Samples::new(options.predict || options.keep_samples, &options.selection.kernels);
    let analysed: Vec<_> = dispatches
        .par_iter()
        .map(|dispatch| analyse_once(&options.memory, dispatch, &settings, &samples, &advance))
        .collect();
    let (mut all, mut dispatch_notes) = (Vec::new(), Vec::new());
    let outcomes = dispatches.into_iter().zip(analysed);
    let outcomes = outcomes.map(|(it, analysed)| (it.is_named(), analysed.map(|done| (it, done))));
    for (dispatch, Analysed { totals, kernels, notes }) in salvage(outcomes, notes)? {
        dispatch_notes.extend(notes.into_iter().chain(dispatch.library.notes()));
        let unjoined = |(name, trace)| DispatchedKernel { id: KernelId(0), name, trace };
        all.push(TracedDispatch {
            dispatch,
            totals,
            kernels: kernels.into_iter().map(unjoined).collect(),
        });
    }
    notes.extend(Note::merge(dispatch_notes));
    join_by_kernel(&mut all, &settings, &samples, join);
    Ok(all)
}

fn variant(
    dispatch: &Dispatch,
    DispatchedKernel { name, trace, .. }: &DispatchedKernel,
) -> Variant {
    let (gpu, launch) = (trace.gpu, trace.launch.filter(|launch| launch.workgroup_size() > 0));
    // The traced engines stand for all. Without the GPU, only traces can be compared.
    let engines = gpu.and_then(|gpu| gpu.products().next()).map_or(1, |it| it.shader_engines);
    let usual_lanes = Target::new(trace.generation.unwrap_or(Generation::Gfx9), gpu).wave_size;
    let lanes = u64::from(engines * launch.map_or(usual_lanes, |it| it.wave_size.into()));
    let waves = trace.launched_waves / trace.engine_cycles.len().max(1) as u64;
    let most = if trace.is_whole { (waves + ENGINE_SPREAD_WAVES) * lanes } else { u64::MAX };
    Variant {
        capture: dispatch.capture.clone(),
        gpu,
        code: trace.function.clone(),
        traced: Some((name.start, dispatch.number)),
        launch: Launch {
            workgroup_size: launch.map(|it| it.workgroup_size()),
            lds_bytes: launch.zip(gpu).map(|(launch, gpu)| launch.lds_bytes(gpu)),
            vgprs: launch.zip(gpu).map(|(launch, gpu)| launch.vgprs(gpu)),
            ..Launch::default()
        },
        grid: Some((waves.saturating_sub(ENGINE_SPREAD_WAVES) * lanes, most)),
    }
}

fn join_by_kernel(
    dispatches: &mut [TracedDispatch],
    settings: &Settings,
    samples: &Samples,
    join: &mut Join,
) {
    let all = dispatches.iter().flat_map(|it| it.kernels.iter().map(|own| (&it.dispatch, own)));
    let names = Vec::from_iter(all.clone().map(|(_, kernel)| kernel.name.demangled()));
    let records = all.clone().zip(&names).map(|((dispatch, kernel), name)| Record {
        name,
        symbol: kernel.name.symbol.as_deref(),
        variant: variant(dispatch, kernel),
    });
    let mut records = Vec::from_iter(records);
    // Only code that ran on a traced CU has been read. The rest matters where a name has two places.
    let mut places = BTreeMap::<&str, BTreeSet<_>>::new();
    for (record, (dispatch, kernel)) in records.iter().zip(all.clone()) {
        places.entry(record.name).or_default().insert((&dispatch.capture, kernel.name.start));
    }
    for (record, (dispatch, kernel)) in records.iter_mut().zip(all.clone()) {
        if record.variant.code.is_none() && places[record.name].len() > 1 {
            record.variant.code = dispatch.library.function_at(kernel.name.start);
        }
    }
    let ids = join.add(&records, |_| true);
    let mut by_kernel = BTreeMap::<KernelId, (Vec<_>, Vec<&Trace>)>::new();
    let mut devices = Devices::default();
    for (&id, (dispatch, kernel)) in ids.iter().zip(all) {
        code::add_traced(&mut join.kernels[id.0], &kernel.name, &dispatch.library);
        devices.add_to(&mut join.kernels[id.0], dispatch);
        by_kernel.entry(id).or_default().extend([((dispatch, &kernel.name), &kernel.trace)]);
    }
    for (id, (places, traces)) in by_kernel {
        let mut trace = Trace::joined(&traces, settings);
        trace.iter_mut().for_each(|trace| trace.sample = samples.best(&places));
        join.kernels[id.0].trace = trace;
    }
    dispatches.iter_mut().flat_map(|it| &mut it.kernels).zip(ids).for_each(|(it, id)| it.id = id);
}
