//! Holds compiled code that was given beside raw traces against them, and lets what fits stand in
//! for the code that they lack.
//!
//! A raw trace names no instruction. It has a kernel's entry point, the registers of its launch, and
//! the kind of each instruction that ran. A build fits if it agrees with all of these.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;

use rayon::prelude::*;
use wavelens_code::{
    Builds, Candidate, CodeLibrary, Listing, Module, Resources, Verified, compiled_files,
};
use wavelens_core::{Gpu, Note, Pc};
use wavelens_inputs::rocprofv3::Agent;
use wavelens_inputs::stream::{Reading, open_bytes};
use wavelens_inputs::{InputFile, Inventory, Kind};
use wavelens_isa::Flow;

use super::Dispatch;
use crate::{
    Category, EngineFile, Error, KernelTotals, Program, Record, Sink, Tally, Totals, Watermark,
    Wave, decode, notes,
};

/// This much of a trace shows which kernels it has, and refutes nearly every wrong build.
const HEAD_BYTES: u64 = 1 << 20;

/// Offers the builds in `inventory` to the library of each of `dispatches`.
pub(super) fn offer(inventory: &Inventory, dispatches: &[Dispatch], notes: &mut Vec<Note>) {
    let mut groups: Vec<Vec<&Dispatch>> = Vec::new();
    let mut places = BTreeMap::new();
    for dispatch in dispatches {
        let at = *places.entry(Arc::as_ptr(&dispatch.library)).or_insert(groups.len());
        groups.resize_with(groups.len().max(at + 1), Vec::new);
        groups[at].push(dispatch);
    }
    let is_build = |it: &InputFile| match it.kind() {
        Kind::CodeObject => it.code_object_id().is_none(),
        kind => kind != Kind::Listing,
    };
    let given = dispatches.first().map(|_| compiled_files(inventory)).unwrap_or_default();
    let mut files = Vec::from_iter(given.into_iter().filter(|it| is_build(it)).cloned());
    // A trace that is given alone still finds the objects beside it.
    let raw = groups.iter().filter_map(|group| group[0].engines[0].raw.as_ref());
    let named = raw.filter(|trace| trace.is_named());
    for file in named.flat_map(|it| it.folder().files(|kind| kind == Kind::CodeObject)) {
        if is_build(&file) && files.iter().all(|known| known.path() != file.path()) {
            files.push(file);
        }
    }
    let builds = Arc::new(Builds::new(files));
    for group in groups {
        let library = &group[0].library;
        if group[0].is_raw() && (!builds.files().is_empty() || library.unnumbered_file().is_some())
        {
            library.settle(verify(&group, &builds, notes));
        }
        if !builds.files().is_empty() {
            library.offer_builds(Arc::clone(&builds));
        }
    }
}

/// `dispatches` are raw, and share a library.
fn verify(dispatches: &[&Dispatch], builds: &Builds, notes: &mut Vec<Note>) -> Verified {
    let library = &dispatches[0].library;
    let mut verified = Verified::default();
    if let Some(file) = library.unnumbered_file() {
        let contradicts = |dispatch: &&Dispatch| {
            let mut trials =
                dispatch.engines.iter().filter_map(|it| trial(dispatch, it, library, HEAD_BYTES));
            let ran = trials.find(|it| it.engines[0].instructions > 0);
            ran.is_some_and(|it| is_intact(&it) && !it.functions.is_empty() && has_misfit(&it))
        };
        if !dispatches.par_iter().any(contradicts) {
            return verified;
        }
        verified.refuses_unnumbered = true;
        if builds.files().is_empty() {
            notes.push(notes::no_build_fits(file, "its kernel"));
            return verified;
        }
    }
    let (nothing, mut kernels) = (CodeLibrary::default(), BTreeMap::new());
    let bytes =
        if verified.refuses_unnumbered || library.is_empty() { u64::MAX } else { HEAD_BYTES };
    let engines =
        dispatches.iter().flat_map(|&it| it.engines.iter().map(move |engine| (it, engine)));
    let engines = Vec::from_iter(engines);
    let seen =
        engines.par_iter().map(|&(dispatch, engine)| trial(dispatch, engine, &nothing, bytes));
    for (&place, totals) in engines.iter().zip(seen.collect::<Vec<_>>()) {
        let ran = totals.into_iter().filter(|it| it.engines[0].instructions > 0);
        for kernel in ran.flat_map(|it| it.kernels) {
            let start = kernel.name.start;
            if start != Pc::default()
                && (verified.refuses_unnumbered || library.symbol_at(start).is_none())
            {
                kernels.entry(start).or_insert((kernel, Vec::new())).1.push(place);
            }
        }
    }
    let mut functions = Vec::new();
    for (kernel, places) in kernels.values() {
        match choose(kernel, places, builds) {
            Ok(build) => {
                notes.push(notes::build_fits(&build.functions[0].name(), build.file));
                verified.gpu = verified.gpu.or(build.gpu);
                functions.extend(build.functions);
            }
            Err(refusal) => notes.push(refusal),
        }
    }
    Verified { code: Listing::of_functions(functions), ..verified }
}

/// The one build that fits `kernel`, which ran on the engines in `places`.
fn choose<'a>(
    kernel: &KernelTotals,
    places: &[(&Dispatch, &EngineFile)],
    builds: &'a Builds,
) -> Result<Candidate<'a>, Note> {
    let (dispatch, start) = (places[0].0, kernel.name.start);
    let agent = dispatch.agent_info().and_then(|file| Agent::only(&file).ok()?);
    let gpu = agent.and_then(|agent| Gpu::named(agent.text("name")?));
    let is_possible = |module: &Module, resources: Option<&Resources>| {
        let has_registers = |((own, launch), gpu): ((&Resources, crate::Launch), &Gpu)| {
            own.wave_size == u32::from(launch.wave_size)
                && own.vgprs.max(1).next_multiple_of(gpu.vgprs_per_block(own.wave_size))
                    == launch.vgprs(gpu)
        };
        let launch = kernel.launch.filter(|launch| launch.workgroup_size() > 0);
        module.target.generation == dispatch.generation()
            && gpu.zip(module.target.gpu).is_none_or(|(ran_on, built_for)| ran_on == built_for)
            && resources.zip(launch).zip(module.target.gpu).is_none_or(has_registers)
    };
    let mut fitting = builds.entered_at(start, is_possible).filter(|it| fits(it, start, places));
    let what = format!("the kernel at {start}");
    let Some(first) = fitting.next() else {
        return Err(match builds.files() {
            [only] => notes::no_build_fits(only, &what),
            all => {
                notes::no_build_fits(&format!("the {} files of compiled code", all.len()), &what)
            }
        });
    };
    match fitting.find(|other| !other.is_same_build(&first)) {
        Some(other) => Err(notes::several_builds_fit(&what, first.file, other.file)),
        None => Ok(first),
    }
}

/// Whether `build` accounts for every instruction of its waves, on the first engine that has some.
fn fits(build: &Candidate<'_>, entry: Pc, places: &[(&Dispatch, &EngineFile)]) -> bool {
    let mut library = CodeLibrary::default();
    library.add_listing(Listing::of_functions(build.functions.clone()));
    let verdict = |&(dispatch, engine): &(&Dispatch, &EngineFile)| {
        let mut totals = trial(dispatch, engine, &library, HEAD_BYTES)?;
        if totals.engines[0].health.bytes >= HEAD_BYTES && !has_misfit(&totals) {
            totals = trial(dispatch, engine, &library, u64::MAX)?;
        }
        if has_misfit(&totals) {
            return is_intact(&totals).then_some(false);
        }
        // Beside other kernels, whose instructions have no place, each wave must reach its end.
        let hits = totals.instructions().filter(|(it, sums)| it.pc >= entry && sums.hits > 0);
        let entered = hits.map(|(_, sums)| sums.hits).next()?;
        let ends = totals.instructions().filter(|(it, _)| it.instruction.flow() == Flow::End);
        Some(
            totals.engines[0].unplaced == 0
                || entered == ends.map(|(_, sums)| sums.hits).sum::<u64>(),
        )
    };
    places.iter().find_map(verdict).unwrap_or(false)
}

/// Tallies a wave only as far as the trace tells its instructions. Where a trace is cut, the last
/// few have no kind, and would fit no code.
struct Told(Tally);

impl Sink for Told {
    fn wave(&mut self, wave: &Wave, program: &Program, watermark: Watermark) -> Result<(), Error> {
        let mut told = Cow::Borrowed(wave);
        if let Some(at) = wave.instructions.iter().position(|it| it.category == Category::Unknown) {
            told.to_mut().instructions.truncate(at);
        }
        self.0.wave(&told, program, watermark)
    }

    fn record(&mut self, record: Record) -> Result<(), Error> {
        self.0.record(record)
    }
}

/// The totals of the first `bytes` of `engine`, with the code in `library`.
fn trial(
    dispatch: &Dispatch,
    engine: &EngineFile,
    library: &CodeLibrary,
    bytes: u64,
) -> Option<Totals> {
    let mut head = open_bytes(engine.raw.as_ref()?, &Reading::default()).ok()?.take(bytes);
    let mut told = Told(Tally::default());
    let health = decode(&engine.path, &mut head, library, &mut told, &|_| ()).ok()?;
    Some(Totals::new(dispatch, vec![(told.0, health)]))
}

/// Whether the code has an instruction that did not run, or lacks one that did.
fn has_misfit(totals: &Totals) -> bool {
    let engine = &totals.engines[0];
    let is_alone = totals.kernels.len() == 1 && engine.earlier_launches.is_empty();
    engine.health.missing_tokens > 0 || is_alone && engine.unplaced > 0
}

/// A trace that lost tokens fits no code, and so refutes none.
fn is_intact(totals: &Totals) -> bool {
    let health = &totals.engines[0].health;
    health.losses.count == 0 && health.corrupt_tokens.count == 0
}
