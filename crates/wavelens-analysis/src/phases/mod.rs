//! One iteration of the main loop as a few phases, each with its cycles and the bytes in flight.

mod activity;
mod flight;
mod split;

use std::collections::{BTreeMap, VecDeque};

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_code::Source;

pub use self::activity::Activity;
pub use self::flight::FlightChange;
use self::flight::MOST_OUTSTANDING;
use self::split::split;
use crate::thresholds::{LEAST_PHASE_SHARE, MOST_PHASES, SECOND_ACTIVITY_SHARE};
use crate::{Instruction, Trace};

/// A stretch of one wave's mean iteration.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Phase {
    /// What it mostly does.
    pub activity: Activity,
    /// What else takes much of it.
    pub also: Option<Activity>,
    /// The address of its first instruction.
    pub begin: Option<u64>,
    /// That of its last.
    pub end: Option<u64>,
    /// The source of its longest instruction.
    pub source: Source,
    /// The instructions that a wave executes in it.
    pub instructions: f64,
    /// How long a wave takes for them.
    pub cycles: f64,
    /// The share of its SIMD time in which no wave worked.
    pub exposed_pct: f64,
    /// What a wave loads from device memory and stores to it here, counting every lane.
    pub requested_bytes: f64,
    /// What the wave has loaded and not yet waited for, when the phase ends.
    pub in_flight_bytes: u64,
}

/// One instruction in the mean iteration.
struct Step<'a> {
    instruction: &'a Instruction,
    activity: Option<Activity>,
    executions: f64,
    cycles: f64,
    bytes: u32,
    change: Option<FlightChange>,
    in_flight_bytes: u64,
}

impl Trace {
    /// The phases of the main loop; without one, those of a whole wave.
    pub fn phases(&self) -> Vec<Phase> {
        let profile = &self.profile;
        let main_loop = profile.main_loop();
        let (members, iterations) = match main_loop {
            Some(found) => (found.instructions.clone(), found.iterations.unwrap_or(1)),
            None => ((0..profile.instructions.len()).collect(), self.waves()),
        };
        let ran = members.iter().map(|&at| &profile.instructions[at]).filter(|it| it.has_run());
        let mut steps = Vec::from_iter(ran.map(|instruction| {
            let totals = instruction.traced.totals;
            Step {
                instruction,
                activity: Activity::of(instruction, profile),
                executions: totals.hits as f64 / iterations as f64,
                cycles: (totals.latency + totals.idle).0 as f64 / iterations as f64,
                bytes: self.requested_bytes(instruction),
                change: self.flight_change(instruction),
                in_flight_bytes: 0,
            }
        }));
        follow_loads(&mut steps, if main_loop.is_some() { MOST_OUTSTANDING } else { 1 });
        let (weights, mut penalty) = weights(&steps);
        loop {
            let runs = split(&weights, penalty);
            if runs.len() <= MOST_PHASES {
                return runs
                    .into_iter()
                    .map(|(activity, run)| Phase::of(activity, &steps[run]))
                    .collect();
            }
            penalty *= 1.25;
        }
    }
}

/// Goes through the steps until the loads that are outstanding repeat, at most `rounds` times.
fn follow_loads(steps: &mut [Step<'_>], rounds: usize) {
    let mut outstanding = VecDeque::<u64>::new();
    for _ in 0..rounds {
        let before = outstanding.clone();
        for step in steps.iter_mut() {
            // What most iterations skip is no part of a typical one.
            if let Some(change) = step.change.filter(|_| step.executions >= 0.5) {
                change.apply(&mut outstanding);
            }
            step.in_flight_bytes = outstanding.iter().sum();
        }
        if outstanding == before {
            break;
        }
    }
}

/// Each step's claim to a phase of its kind, and what a phase must be worth. Loads, stores and
/// barriers give a loop its shape, so they get theirs however short they are.
fn weights(steps: &[Step<'_>]) -> (Vec<(Option<Activity>, f64)>, f64) {
    let least = LEAST_PHASE_SHARE * steps.iter().map(|step| step.cycles).sum::<f64>().max(1.0);
    let weight = |step: &Step<'_>| match step.activity {
        Some(Activity::Loads | Activity::Stores | Activity::Barrier) => {
            step.cycles.max(1.5 * least * step.executions.min(1.0))
        }
        _ => step.cycles,
    };
    // A phase in the middle of another costs two changes.
    (steps.iter().map(|step| (step.activity, weight(step))).collect(), least / 2.0)
}

impl Phase {
    fn of(activity: Activity, steps: &[Step<'_>]) -> Self {
        let sum = |value: fn(&Step<'_>) -> f64| steps.iter().map(value).sum::<f64>();
        let cycles = sum(|it| it.cycles);
        let mut others = BTreeMap::<Activity, f64>::new();
        for step in steps {
            if let Some(other) = step.activity.filter(|&it| it != activity) {
                *others.entry(other).or_default() += step.cycles;
            }
        }
        let also = others.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
        let has_line = |it: &&Step<'_>| it.instruction.source.frames().iter().any(|it| it.line > 0);
        let longest = steps.iter().filter(has_line).min_by(|a, b| b.cycles.total_cmp(&a.cycles));
        let address = |step: Option<&Step<'_>>| Some(step?.instruction.pc?.address);
        let resident = sum(|it| it.instruction.traced.resident_cycles).max(f64::MIN_POSITIVE);
        Self {
            activity,
            also: also.filter(|it| it.1 >= SECOND_ACTIVITY_SHARE * cycles).map(|it| it.0),
            begin: address(steps.first()),
            end: address(steps.last()),
            source: longest.map(|it| it.instruction.source.clone()).unwrap_or_default(),
            instructions: sum(|it| it.executions),
            cycles,
            exposed_pct: 100.0 * sum(|it| it.instruction.cost) / resident,
            requested_bytes: sum(|it| it.executions * f64::from(it.bytes)),
            in_flight_bytes: steps.last().map_or(0, |it| it.in_flight_bytes),
        }
    }
}
