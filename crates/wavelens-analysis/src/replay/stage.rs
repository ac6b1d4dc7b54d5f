//! Builds a scene from one window of a sample: fits it, and finds its workgroups and slots.

use foldhash::HashMap;
use wavelens_sqtt::InstructionId;

use super::code::Code;
use super::dataflow::Dataflow;
use super::edits::mark_draining;
use super::fit::{fit_pipes, fit_route};
use super::forecast::Withheld;
use super::sample::{Sample, Window};
use super::scene::{Action, Capacity, Route, Scene, Slot};
use super::script::{Script, cycles};
use crate::thresholds::{KNOWN_SHARE, RELEASE_SPREAD};

/// A wave's workgroup is among this many that were launched last.
const RECENT_WORKGROUPS: usize = 64;

/// What the sampled waves did, as measured.
#[derive(Default)]
pub(super) struct Measured {
    /// By region, their cycles.
    pub wave_cycles: Vec<f64>,
    /// The cycles for which slots stood empty between two waves.
    pub vacant_cycles: f64,
    /// The waits for a load from global memory, and those of them that stalled.
    pub load_waits: usize,
    pub stalled_load_waits: usize,
}

/// The scenes of `sample`, unless too many of its instructions are not known.
pub(super) fn stage(code: &Code<'_>, sample: &Sample) -> Result<(Vec<Scene>, Measured), Withheld> {
    let wave_cycles = vec![0.0; code.region_count()];
    let (mut measured, mut indices) = (Measured { wave_cycles, ..Measured::default() }, Vec::new());
    let mut firsts = HashMap::default();
    let mut index_of = |id: InstructionId| {
        if let Some(&Some(index)) = indices.get(id.index()) {
            return Some(index);
        }
        let at = sample.functions.partition_point(|(ids, _)| ids.end <= id.index());
        let (ids, function) = sample.functions.get(at)?;
        let first = (*firsts.entry(at).or_insert_with(|| code.first_index(function)))?;
        indices.resize(indices.len().max(id.index() + 1), None);
        indices[id.index()] = Some((first + id.index().checked_sub(ids.start)?) as u32);
        indices[id.index()]
    };
    let executions = sample.windows.iter().flat_map(|it| &it.pieces).flat_map(|it| &it.executions);
    let known = executions.clone().filter(|execution| index_of(execution.id).is_some()).count();
    match executions.count() {
        0 => return Err(Withheld::NoWaves),
        all if (known as f64) < KNOWN_SHARE * all as f64 => return Err(Withheld::NoCode),
        _ => {}
    }
    let windows = sample.windows.iter().filter(|window| !window.pieces.is_empty());
    let scenes = windows.map(|window| {
        let scripts = scripts(code, window, &mut index_of, &mut measured);
        scene(code, scripts, &mut measured)
    });
    Ok((scenes.collect(), measured))
}

fn scripts(
    code: &Code<'_>,
    window: &Window,
    index_of: &mut impl FnMut(InstructionId) -> Option<u32>,
    measured: &mut Measured,
) -> Vec<Script> {
    let (mut scripts, mut dataflow) = (Vec::new(), Dataflow::new());
    for piece in &window.pieces {
        let mut script = Script::new(piece.simd, piece.begin);
        script.track.launch = piece.launch;
        for execution in &piece.executions {
            // The time of an unknown instruction goes to the next.
            let (Some(index), begin) = (index_of(execution.id), script.end) else { continue };
            script.add(code, index, execution);
            measured.wave_cycles[code.region(index)] += (script.end - begin) as f64;
        }
        dataflow.follow(code, &mut script.track);
        mark_draining(code, &mut script.track);
        for (request, sighting) in script.track.requests.iter().zip(&script.sightings) {
            let is_load = request.route == Route::Global && request.is_load;
            measured.load_waits += usize::from(is_load && sighting.is_awaited);
            measured.stalled_load_waits += usize::from(is_load && sighting.is_exact);
        }
        scripts.push(script);
    }
    scripts.sort_by_key(|script| (script.begin, script.simd));
    scripts
}

fn scene(code: &Code<'_>, mut scripts: Vec<Script>, measured: &mut Measured) -> Scene {
    let (paths, noise) = (code.target.paths(), 4 * code.turn());
    let queued_loads = Some(paths.queued_loads as usize).filter(|&entries| entries > 0);
    // Each pair of SIMDs has a queue to LDS.
    let queued_lds = paths.lds_queue.map(|entries| 2 * entries as usize);
    let limits = [
        (Capacity { queue: queued_loads, bytes: paths.in_flight_bytes }, paths.round_trip_cycles),
        (Capacity { queue: queued_lds, bytes: None }, paths.lds_round_trip_cycles),
        (Capacity::default(), paths.lds_round_trip_cycles),
    ];
    fit_pipes(&mut scripts);
    let capacities = Route::ALL.map(|route| {
        let (capacity, usual) = limits[route as usize];
        fit_route(&mut scripts, route, capacity, (usual, noise))
    });
    join_workgroups(&mut scripts);
    Scene { slots: slots(scripts, measured), capacities }
}

/// The trace does not name workgroups. Waves that leave barriers together are taken to be one.
fn join_workgroups(scripts: &mut [Script]) {
    let barriers = Vec::from_iter(scripts.iter().map(|script| {
        let steps = script.track.steps.iter().enumerate();
        Vec::from_iter(steps.filter(|(_, step)| step.action == Action::Barrier).map(|(at, _)| at))
    }));
    let release = |wave: usize, barrier: usize| {
        barriers[wave].get(barrier).map(|&at| scripts[wave].timings[at].issue)
    };
    // A window may begin between the releases of two waves, which puts one a barrier ahead.
    let is_ahead_by = |wave: usize, leader: usize, ahead: i32| {
        let pairs = (0..barriers[wave].len()).filter_map(|own| {
            release(wave, own).zip(release(leader, own.checked_add_signed(ahead as isize)?))
        });
        let mut pairs = pairs.peekable();
        pairs.peek().is_some() && pairs.all(|(own, other)| (own - other).abs() <= RELEASE_SPREAD)
    };
    let (mut leaders, mut places) = (Vec::<usize>::new(), Vec::new());
    for (wave, own) in barriers.iter().enumerate() {
        let recent = leaders.iter().rev().take(RECENT_WORKGROUPS);
        let mut options = recent.flat_map(|&leader| [0, 1, -1].map(|ahead| (leader, ahead)));
        let place = options.find(|&(leader, ahead)| is_ahead_by(wave, leader, ahead));
        leaders.extend((place.is_none() && !own.is_empty()).then_some(wave));
        places.push(place.unwrap_or((wave, 0)));
    }
    let mut last_arrivals = HashMap::<(usize, i32), i64>::default();
    for (wave, &(leader, ahead)) in places.iter().enumerate() {
        for (number, &at) in (ahead..).zip(&barriers[wave]) {
            let last = last_arrivals.entry((leader, number)).or_insert(i64::MIN);
            *last = scripts[wave].timings[at].ready.max(*last);
        }
    }
    for ((script, barriers), (leader, ahead)) in scripts.iter_mut().zip(barriers).zip(places) {
        (script.track.workgroup, script.track.barriers_ahead) = (leader as u32, ahead);
        for (number, at) in (ahead..).zip(barriers) {
            // What follows the last traced arrival is the barrier's own, or an untraced wave's.
            let (timing, step) = (script.timings[at], &mut script.track.steps[at]);
            step.lead = step.lead.saturating_sub(cycles(timing.issue - timing.ready));
            step.busy = cycles(timing.issue - last_arrivals[&(leader, number)]);
        }
    }
}

/// A wave follows the one that last made room for it on its SIMD.
fn slots(scripts: Vec<Script>, measured: &mut Measured) -> Vec<Slot> {
    let begin = scripts.first().map_or(0, |first| first.begin);
    let mut slots = Vec::<(Slot, i64)>::new();
    for Script { simd, begin: start, end, ends, mut track, .. } in scripts {
        (track.cycles, track.measured_ends) = (end - start, ends.into());
        let free = slots.iter_mut().filter(|(slot, free)| slot.simd == simd && *free <= start);
        if let Some((slot, free)) = free.max_by_key(|(_, free)| *free) {
            track.delay = start - std::mem::replace(free, end);
            measured.vacant_cycles += track.delay as f64;
            slot.tracks.push(track);
        } else {
            track.delay = start - begin;
            slots.push((Slot { simd, tracks: vec![track] }, end));
        }
    }
    slots.into_iter().map(|(slot, _)| slot).collect()
}
