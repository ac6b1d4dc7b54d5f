//! One iteration of one wave, as the trace timed it and as a replay times it after an edit.

use std::ops::Range;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_isa::Unit;

use super::code::Code;
use super::edits::Change;
use super::run::step_ends;
use super::runner::Slowdown;
use super::scene::{Route, Scene, Step, Track};
use crate::{Activity, Loop};

/// The same work of one wave, before an edit and after it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Picture {
    /// What it shows of the wave.
    pub extent: Extent,
    /// How many such were replayed. This one spends its cycles most like their mean, on both sides.
    pub chosen_from: usize,
    /// With the trace's own times.
    pub ran: Lanes,
    /// With those of the edited replay.
    pub replayed: Lanes,
}

/// How much of a wave a picture shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    /// One iteration of the loop that the edit changes, or else of the main loop.
    Iteration,
    /// All of it.
    Life,
    /// As much of it as was sampled.
    Part,
}

/// What the wave slots of one SIMD did for a while.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Lanes {
    /// For how long.
    pub cycles: i64,
    /// The slot of the pictured wave comes first.
    pub slots: Vec<Vec<Segment>>,
}

/// Neighbouring instructions of one activity, with their stalls.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Segment {
    /// In cycles from the start of the picture.
    pub begin: i64,
    /// Likewise.
    pub end: i64,
    /// What they do.
    pub activity: Activity,
    /// The longest of them, as an index into the profile's instructions.
    pub line: u32,
    /// Whether the edit changes them.
    pub is_changed: bool,
}

/// A track with the times at which its steps ended.
struct Timed<'a> {
    simd: u8,
    slot: usize,
    track: &'a Track,
    begin: i64,
    ends: &'a [i64],
}

impl<'a> Timed<'a> {
    fn measured(scene: &'a Scene) -> Vec<Self> {
        let tracks = scene.slots.iter().enumerate().flat_map(|(at, slot)| {
            slot.tracks.iter().filter_map(move |track| {
                let ends = &*track.measured_ends;
                let begin = ends.last()? - track.cycles;
                Some(Self { simd: slot.simd, slot: at, track, begin, ends })
            })
        });
        tracks.collect()
    }

    /// `ends` are those that [`step_ends`] gives for `scene`.
    fn replayed(scene: &'a Scene, ends: &'a [Vec<i64>]) -> Vec<Self> {
        let mut all = Vec::new();
        for (at, (slot, ends)) in scene.slots.iter().zip(ends).enumerate() {
            let (mut rest, mut free) = (&ends[..], 0);
            for track in &slot.tracks {
                let begin = free + track.delay;
                let ends = rest.split_off(..track.steps.len()).unwrap_or_default();
                all.push(Self { simd: slot.simd, slot: at, track, begin, ends });
                free = ends.last().copied().unwrap_or(begin);
            }
        }
        all
    }

    fn time_before(&self, step: usize) -> i64 {
        step.checked_sub(1).map_or(self.begin, |before| self.ends[before])
    }

    fn span(&self, steps: Range<usize>) -> Range<i64> {
        self.time_before(steps.start)..self.time_before(steps.end)
    }
}

/// Cycles by activity, and then all of them.
type Mix = [f64; Activity::ALL.len() + 1];

/// A stretch of one wave that could be shown, as positions in its scene's two lists of tracks.
struct Candidate {
    extent: Extent,
    scene: usize,
    tracks: [usize; 2],
    spans: [Range<i64>; 2],
    mixes: [Mix; 2],
}

struct Painter<'a> {
    code: &'a Code<'a>,
    is_changed: Vec<bool>,
    /// The loop to show, with the instruction at which its iterations are cut.
    looped: Option<(&'a Loop, u32)>,
}

/// `edited` are the `scenes` after `change`. There is no picture if they never ran it.
pub(super) fn picture(
    code: &Code<'_>,
    change: &Change,
    (scenes, edited): (&[Scene], &[Scene]),
    slowdown: Slowdown,
) -> Option<Picture> {
    let painter = Painter::new(code, change);
    let ends = Vec::from_iter(edited.iter().map(|scene| step_ends(code, scene, slowdown)));
    let sides = scenes.iter().zip(edited).zip(&ends);
    let sides = Vec::from_iter(
        sides.map(|((ran, edited), ends)| [Timed::measured(ran), Timed::replayed(edited, ends)]),
    );
    let candidates = sides.iter().enumerate().flat_map(|(at, it)| painter.candidates(at, it));
    let mut candidates = Vec::from_iter(candidates);
    let extent = candidates.iter().map(|it| it.extent).min()?;
    candidates.retain(|it| it.extent == extent);
    let chosen = nearest_to_the_mean(&candidates)?;
    let [ran, replayed] = [0, 1].map(|side| {
        painter.lanes(&sides[chosen.scene][side], chosen.tracks[side], &chosen.spans[side])
    });
    Some(Picture { extent, chosen_from: candidates.len(), ran, replayed })
}

/// Lengths alone would not do: of two equal iterations, one may wait for memory and the other for
/// that wave at a barrier.
fn nearest_to_the_mean(candidates: &[Candidate]) -> Option<&Candidate> {
    let mut means = [Mix::default(); 2];
    for candidate in candidates {
        let pairs = means.as_flattened_mut().iter_mut().zip(candidate.mixes.as_flattened());
        pairs.for_each(|(mean, own)| *mean += own / candidates.len() as f64);
    }
    let distance = |it: &Candidate| {
        let pairs = it.mixes.as_flattened().iter().zip(means.as_flattened());
        pairs.map(|(own, mean)| (own - mean).powi(2)).sum::<f64>()
    };
    candidates.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

impl<'a> Painter<'a> {
    fn new(code: &'a Code<'a>, change: &Change) -> Self {
        let profile = code.profile;
        let found = match change.instructions.is_empty() {
            true => profile.main_loop(),
            false => change.region.checked_sub(1).map(|at| &profile.loops[at]),
        };
        // Edits move accesses and add waits and barriers. Any other instruction keeps its place.
        let anchor = |found: &Loop| {
            let iterations = found.iterations? as f64;
            found.instructions.iter().copied().find(|&at| {
                let instruction = &profile.instructions[at];
                let hits = instruction.traced.totals.hits as f64;
                !matches!(
                    instruction.unit(),
                    Unit::VectorMemory | Unit::Lds | Unit::Wait | Unit::Barrier
                ) && (hits / iterations).round() == 1.0
            })
        };
        let looped = found.and_then(|found| Some((found, anchor(found)? as u32)));
        Self { code, is_changed: change.marks(code), looped }
    }

    fn candidates(&self, scene: usize, [ran, replayed]: &[Vec<Timed<'_>>; 2]) -> Vec<Candidate> {
        let mut found = Vec::new();
        for (at, before) in ran.iter().enumerate() {
            let ends = &before.track.measured_ends;
            let twin = replayed.iter().position(|it| Arc::ptr_eq(&it.track.measured_ends, ends));
            let Some((twin, after)) = twin.map(|twin| (twin, &replayed[twin])) else { continue };
            let mut add = |extent, steps, edited_steps| {
                let sides = [(before, steps), (after, edited_steps)];
                let mixes = sides.each_ref().map(|(timed, steps)| self.mix(timed, steps));
                let spans = sides.map(|(timed, steps)| timed.span(steps));
                found.push(Candidate { extent, scene, tracks: [at, twin], spans, mixes });
            };
            let positions = after.track.positions();
            for steps in self.iterations(before.track) {
                add(Extent::Iteration, steps.clone(), positions[steps.start]..positions[steps.end]);
            }
            if let Some(extent) = self.extent_of(before) {
                add(extent, 0..before.ends.len(), 0..after.ends.len());
            }
        }
        found
    }

    fn mix(&self, timed: &Timed<'_>, steps: &Range<usize>) -> Mix {
        let mut mix = Mix::default();
        for at in steps.clone() {
            let cycles = (timed.ends[at] - timed.time_before(at)) as f64;
            let activity = self.activity(timed.track, &timed.track.steps[at]);
            activity.iter().for_each(|&activity| mix[activity as usize] += cycles);
            mix[Activity::ALL.len()] += cycles;
        }
        mix
    }

    /// The steps of each iteration that an unedited `track` has whole, and that another follows.
    fn iterations(&self, track: &Track) -> Vec<Range<usize>> {
        let Some((found, anchor)) = self.looped else { return Vec::new() };
        let is_inside =
            |it: &Step| found.instructions.binary_search(&(it.instruction as _)).is_ok();
        let cuts = (0..track.steps.len()).filter(|&at| track.steps[at].instruction == anchor);
        let iterations = cuts.clone().zip(cuts.skip(1)).map(|(first, next)| first..next);
        iterations.filter(|steps| track.steps[steps.clone()].iter().all(is_inside)).collect()
    }

    /// How much of its wave a measured track is, if it runs anything that the edit changes.
    fn extent_of(&self, timed: &Timed<'_>) -> Option<Extent> {
        let steps = &timed.track.steps;
        let is_concerned = steps.iter().any(|it| self.is_changed[it.instruction as usize])
            || !self.is_changed.contains(&true);
        let is_whole = timed.begin == timed.track.launch
            && self.code.instruction(steps.last()?.instruction).unit() == Unit::End;
        is_concerned.then_some(if is_whole { Extent::Life } else { Extent::Part })
    }

    /// What the SIMD of the track at `chosen` did during `span`.
    fn lanes(&self, tracks: &[Timed<'_>], chosen: usize, span: &Range<i64>) -> Lanes {
        let Timed { simd, slot, .. } = tracks[chosen];
        let mut mates = Vec::from_iter(tracks.iter().filter(|it| it.simd == simd));
        mates.sort_by_key(|it| it.slot != slot);
        let slots = mates.chunk_by(|a, b| a.slot == b.slot).map(|tracks| {
            Vec::from_iter(tracks.iter().flat_map(|timed| self.segments(timed, span)))
        });
        Lanes { cycles: span.end - span.start, slots: slots.filter(|it| !it.is_empty()).collect() }
    }

    fn segments(&self, timed: &Timed<'_>, span: &Range<i64>) -> Vec<Segment> {
        let (mut segments, mut longest) = (Vec::<Segment>::new(), 0);
        for (at, step) in timed.track.steps.iter().enumerate().take(timed.ends.len()) {
            let [begin, end] = [at, at + 1]
                .map(|step| timed.time_before(step).clamp(span.start, span.end) - span.start);
            if begin == end {
                continue;
            }
            let (line, last) = (step.instruction, segments.last_mut());
            let activity = self.activity(timed.track, step).or(last.as_ref().map(|it| it.activity));
            let activity = activity.unwrap_or(Activity::AddressArithmetic);
            let is_changed = self.is_changed[line as usize];
            match last.filter(|it| (it.activity, it.is_changed) == (activity, is_changed)) {
                Some(last) if end - begin <= longest => last.end = end,
                Some(last) => (last.end, last.line, longest) = (end, line, end - begin),
                None => {
                    segments.push(Segment { begin, end, activity, line, is_changed });
                    longest = end - begin;
                }
            }
        }
        segments
    }

    /// A wait goes by what it now waits for, since an edit may have changed that.
    fn activity(&self, track: &Track, step: &Step) -> Option<Activity> {
        let profile = self.code.profile;
        match track.awaited_by(step).map(|request| request.route) {
            Some(Route::Global) => Some(Activity::MemoryWait),
            Some(Route::Lds) => Some(Activity::LdsWait),
            Some(Route::Scalar) => Some(Activity::ScalarWait),
            None => Activity::of(&profile.instructions[step.instruction as usize], profile),
        }
    }
}
