//! Reads thread traces, and gives each kernel the sum of its dispatches.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use wavelens_core::{Generation, KernelSelector, Note, Progress};
use wavelens_counters::Launch;
use wavelens_inputs::{Inventory, salvage};
use wavelens_isa::Target;
use wavelens_sqtt::{Dispatch, TracedKernel, find_numbered_dispatches};

use super::device::Devices;
use super::dispatches::{DispatchedKernel, TracedDispatch, map_ahead};
use super::index::KernelId;
use super::join::{Join, Record};
use super::sums::Sums;
use super::variant::Variant;
use super::{Options, code};
use crate::replay::Samples;
use crate::thresholds::ENGINE_SPREAD_WAVES;
use crate::trace::Settings;
use crate::trace::dispatch::Analysed;
use crate::trace::kept::analyse_once;
use crate::{Error, Trace};

/// The first dispatches keep their sums for this many instructions in all, about 30 MB.
const KEPT_INSTRUCTIONS: usize = 128 << 10;
/// The sums that belong to no instruction take about as much as this many do.
const KERNEL_INSTRUCTIONS: usize = 32;

pub(super) fn settings(options: &Options) -> Settings {
    Settings {
        hidden_latency: options.hidden_latency,
        counter_names: options.selection.trace_counters.clone(),
        counter_period: options.selection.trace_counter_period,
    }
}

pub(super) fn read(
    inventory: &Inventory,
    options: &Options,
    join: &mut Join,
    notes: &mut Vec<Note>,
) -> Result<Vec<TracedDispatch>, Error> {
    let (selection, settings) = (&options.selection, settings(options));
    let dispatches = find_numbered_dispatches(inventory, selection.dispatch.as_slice(), notes);
    let dispatches = with_chosen_kernels(dispatches, &selection.kernels);
    options.progress.announce(dispatches.iter().map(Dispatch::bytes).sum());
    let advance = |bytes| options.progress.advance(bytes);
    let samples = Samples::new(options.predict || options.keep_samples, &selection.kernels);
    let analysed = map_ahead(&dispatches, |it| {
        analyse_once(&options.memory, it, &settings, &samples, &|engine, sink| match &options
            .onlooker
        {
            Some(onlooker) => onlooker.replay(dispatches.len(), it, engine, sink, &advance),
            None => it.replay(engine, sink, &advance),
        })
    });

    let (mut sums, mut named, mut kept) = (Sums::default(), Vec::new(), 0);
    let mut take = |dispatch: &Dispatch, Analysed { mut totals, kernels, notes }| {
        let functions = std::mem::take(&mut totals.functions);
        kept += functions.iter().map(|it| it.instructions.len()).sum::<usize>();
        kept += KERNEL_INSTRUCTIONS * kernels.len();
        let kernel = |(name, trace): (TracedKernel, Trace)| {
            let (demangled, variant) =
                named.push_mut((name.demangled(), variant(dispatch, &name, &trace)));
            sums.add(demangled, variant, &trace);
            let (cycles, has_room) = (trace.cycles(), kept <= KEPT_INSTRUCTIONS);
            DispatchedKernel { id: KernelId(0), name, cycles, kept: has_room.then(|| trace.into()) }
        };
        let mut kernels: Vec<_> = kernels.into_iter().map(kernel).collect();
        kernels.shrink_to_fit();
        (totals, kernels, notes)
    };
    let taken = dispatches.iter().zip(analysed).map(|(it, done)| done.map(|done| take(it, done)));
    let taken = Vec::from_iter(taken);
    let outcomes = dispatches.into_iter().zip(taken);
    let outcomes = outcomes.map(|(it, taken)| (it.is_named(), taken.map(|taken| (it, taken))));
    let (mut all, mut dispatch_notes) = (Vec::new(), Vec::new());
    for (dispatch, (totals, kernels, notes)) in salvage(outcomes, notes)? {
        dispatch_notes.extend(notes.into_iter().chain(dispatch.library.notes()));
        all.push(TracedDispatch { dispatch, totals, kernels });
    }
    notes.extend(Note::merge(dispatch_notes));
    join_by_kernel(&mut all, named, join);
    add_traces(&all, sums.by_kernel(&all, &settings)?, &settings, &samples, join);
    Ok(all)
}

/// Drops the dispatches that cannot hold a kernel that `selector` chooses. If that is all of them,
/// one stays, so that the capture does not pass for one without traces.
fn with_chosen_kernels(mut dispatches: Vec<Dispatch>, selector: &KernelSelector) -> Vec<Dispatch> {
    if !selector.is_all() && dispatches.len() > 1 {
        let mut stays: Vec<_> = dispatches.par_iter().map(|it| it.may_run(selector)).collect();
        stays[0] |= !stays.contains(&true);
        let mut stays = stays.into_iter();
        dispatches.retain(|_| stays.next() == Some(true));
    }
    dispatches
}

fn variant(dispatch: &Dispatch, name: &TracedKernel, trace: &Trace) -> Variant {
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

/// `named` has the demangled name and the variant of each kernel of each dispatch.
fn join_by_kernel(
    dispatches: &mut [TracedDispatch],
    named: Vec<(String, Variant)>,
    join: &mut Join,
) {
    let all = dispatches.iter().flat_map(|it| it.kernels.iter().map(|own| (&it.dispatch, own)));
    let (names, variants): (Vec<_>, Vec<_>) = named.into_iter().unzip();
    let records = all.clone().zip(&names).zip(variants).map(|(((_, kernel), name), variant)| {
        Record { name, symbol: kernel.name.symbol.as_deref(), variant }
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
    let mut devices = Devices::default();
    for (&id, (dispatch, kernel)) in ids.iter().zip(all) {
        code::add_traced(&mut join.kernels[id.0], &kernel.name, &dispatch.library);
        devices.add_to(&mut join.kernels[id.0], dispatch);
    }
    dispatches.iter_mut().flat_map(|it| &mut it.kernels).zip(ids).for_each(|(it, id)| it.id = id);
}

fn add_traces(
    dispatches: &[TracedDispatch],
    traces: BTreeMap<KernelId, Trace>,
    settings: &Settings,
    samples: &Samples,
    join: &mut Join,
) {
    let mut places = BTreeMap::<KernelId, Vec<_>>::new();
    for TracedDispatch { dispatch, kernels, .. } in dispatches {
        kernels.iter().for_each(|it| places.entry(it.id).or_default().push((dispatch, &it.name)));
    }
    let finished = traces.into_par_iter().map(|(id, mut trace)| {
        trace.sample = samples.best(&places[&id]);
        (id, trace.finished(settings))
    });
    for (id, trace) in finished.collect::<Vec<_>>() {
        join.kernels[id.0].trace = Some(trace.into());
    }
}
