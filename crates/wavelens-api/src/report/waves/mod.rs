//! The waves of the page's timeline, with occupancy, counters and markers.

mod choice;
mod columns;
mod early;
mod excerpt;
mod recorder;
mod series;

use foldhash::HashMap;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use wavelens_analysis::{Study, TracedDispatch};
use wavelens_core::{Note, Pc, Progress, counted};
use wavelens_sqtt::collect_in_order;
use wavelens_sqtt::markers::{Filter, Point, Scope};

use self::choice::Choice;
pub use self::early::EarlyRecordings;
use self::recorder::{Recorder, Recording, WaveEntry};
use self::series::Series;
use super::kernels::KernelEntry;
use crate::{Capture, Error};

/// One shader engine in one dispatch.
#[derive(Serialize, JsonSchema)]
pub struct Engine {
    title: String,
    /// What its wave slots belong to: a compute unit, or a workgroup processor.
    unit: &'static str,
    /// The kernels of its dispatch, as indices into the page's.
    kernels: Vec<usize>,
    /// The waves that it traced, in the page or not.
    traced_waves: u64,
    waves: Vec<WaveEntry>,
    /// Each instruction that the waves refer to.
    lines: Vec<Option<Listed>>,
    series: Vec<Series>,
    #[serde(skip)]
    pub instructions: Vec<u8>,
    #[serde(skip)]
    dispatch: usize,
    #[serde(skip)]
    has_shader_data: bool,
}

/// An instruction in the listing of a kernel.
#[derive(Clone, Copy, Serialize, JsonSchema)]
struct Listed {
    kernel: usize,
    line: usize,
}

/// The marked scopes of one kernel in one dispatch.
#[derive(Serialize, JsonSchema)]
pub struct Marked {
    title: String,
    kernel: Option<usize>,
    waves: u64,
    scopes: Vec<Scope>,
    points: Vec<Point>,
}

/// Where each instruction is listed. A function that kernels share goes to the longest of them.
fn places(study: &Study, entries: &[KernelEntry], kernels: &[usize]) -> HashMap<Pc, Listed> {
    let mut places = HashMap::default();
    for &kernel in kernels.iter().rev().filter(|kernel| entries[**kernel].listing.is_some()) {
        let lines =
            study.kernels[kernel].profile().into_iter().flat_map(|profile| &profile.instructions);
        places.extend(
            lines
                .enumerate()
                .filter_map(|(at, line)| Some((line.pc?, Listed { kernel, line: at }))),
        );
    }
    places
}

/// Takes the recording of a chosen engine from the `early` ones, or else decodes it again.
fn record(
    capture: &Capture,
    study: &Study,
    early: &EarlyRecordings,
    choice: &Choice,
) -> Result<Recording, Error> {
    let TracedDispatch { dispatch, totals, .. } = &study.dispatches[choice.dispatch];
    let (file, weight) =
        (&dispatch.engines[choice.engine], choice::weight(&totals.engines[choice.engine]));
    if let Some(recording) = early.take(file, |room| room.min(weight) == choice.room.min(weight)) {
        return Ok(recording);
    }
    let mut recorder = Recorder::new(choice.room);
    capture.progress.announce(file.bytes);
    dispatch.replay(file, &mut recorder, &|bytes| capture.progress.advance(bytes))?;
    Ok(recorder.finish(dispatch, file))
}

fn engine(study: &Study, entries: &[KernelEntry], choice: &Choice, recording: Recording) -> Engine {
    let TracedDispatch { dispatch, totals, kernels } = &study.dispatches[choice.dispatch];
    let Recording { unit, waves, instructions, lines, series, has_shader_data } = recording;
    let kernels: Vec<_> = kernels.iter().map(|it| it.id.0).collect();
    let places = places(study, entries, &kernels);
    Engine {
        unit,
        title: format!("{}, engine {}", dispatch.title(), dispatch.engines[choice.engine].number),
        kernels,
        traced_waves: totals.engines[choice.engine].waves,
        lines: lines.iter().map(|pc| places.get(pc).copied()).collect(),
        series,
        instructions,
        dispatch: choice.dispatch,
        has_shader_data,
        waves,
    }
}

/// As many engines as there is room for.
pub fn engines(
    capture: &Capture,
    study: &Study,
    entries: &[KernelEntry],
    early: &EarlyRecordings,
    contents: &mut Vec<String>,
) -> Result<Vec<Engine>, Error> {
    let choices = choice::choose(&study.dispatches, early.room);
    let engines = choices.par_iter().map(|choice| {
        record(capture, study, early, choice).map(|it| engine(study, entries, choice, it))
    });
    let engines: Vec<_> = collect_in_order(engines)?;
    contents.extend(summary(study, &engines));
    Ok(engines)
}

fn summary(study: &Study, engines: &[Engine]) -> Option<String> {
    let traced: u64 = study.dispatches.iter().map(|it| it.totals.sum(|engine| engine.waves)).sum();
    let all_engines: usize = study.dispatches.iter().map(|it| it.dispatch.engines.len()).sum();
    let waves = || engines.iter().flat_map(|engine| &engine.waves);
    let (kept, cut) = (waves().count() as u64, waves().filter(|wave| wave.is_cut).count());
    let mut text = match traced {
        0 => "Wave timeline: occupancy only".to_owned(),
        _ => format!("Wave timeline: {kept} of {}", counted(traced, "traced wave")),
    };
    if cut > 0 {
        text += &format!(", {cut} of them cut short");
    }
    text += &format!(", from {} of {}.", engines.len(), counted(all_engines, "engine trace"));
    if engines.iter().any(|engine| (engine.waves.len() as u64) < engine.traced_waves) {
        text += " A trace that does not fit gives waves from about its middle.";
    }
    if kept < traced || cut > 0 {
        text +=
            " Totals and findings cover them all; --dispatch and --wave-instructions show others.";
    }
    (all_engines > 0).then_some(text)
}

/// Sums the markers of the dispatches in which one of `engines` met any.
pub fn markers(
    capture: &Capture,
    study: &Study,
    engines: &[Engine],
    notes: &mut Vec<Note>,
) -> Result<Vec<Marked>, Error> {
    let mut marked: Vec<_> =
        engines.iter().filter(|it| it.has_shader_data).map(|it| it.dispatch).collect();
    marked.dedup();
    capture.progress.announce(marked.iter().map(|&at| study.dispatches[at].dispatch.bytes()).sum());
    let mut all = Vec::new();
    for TracedDispatch { dispatch, kernels, .. } in
        marked.into_iter().map(|at| &study.dispatches[at])
    {
        let mut profile = capture.markers_of(dispatch)?.profile(&Filter::default())?;
        profile.kernels.retain(|kernel| !kernel.scopes.is_empty());
        profile.notes.retain(|note| !profile.kernels.is_empty() && !notes.contains(note));
        notes.extend(profile.notes);
        all.extend(profile.kernels.into_iter().map(|it| Marked {
            title: dispatch.title(),
            kernel: kernels.iter().find(|own| own.name == it.kernel.id).map(|own| own.id.0),
            waves: it.waves,
            scopes: it.scopes,
            points: it.points,
        }));
    }
    Ok(all)
}
