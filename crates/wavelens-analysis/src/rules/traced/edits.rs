//! Turns each edit that the replay proposes into a finding.

use wavelens_core::Cycles;

use super::accesses::scattered;
use crate::rules::chain::Root;
use crate::rules::diagnosis::AnyDiagnosis::Edits;
use crate::rules::diagnosis::edits::Diagnosis::{self, *};
use crate::rules::finding::Verdict;
use crate::rules::gain;
use crate::rules::language::Language;
use crate::rules::observation::{Input, Miss, Outcome, SeenIn, found, need, require};
use crate::rules::phrases::{Cost, Drain, Room};
use crate::rules::subject::Subject;
use crate::thresholds::*;
use crate::{EditKind, Facts, Kernel, Prediction, Trace};

/// The finding for the best edit of `kind`.
pub(in crate::rules) fn edit(subject: &Subject<'_>, kind: EditKind) -> Outcome {
    let trace = subject.trace()?;
    need(subject.forecast())?;
    let prediction = found(subject.proposal(kind))?;
    let (diagnosis, root) = (diagnose(subject, trace, prediction)?, Root::cured_by(kind));
    let ceiling = match root {
        Some(root) => gain::chain(trace, root),
        None if kind == EditKind::Balance => None,
        None => gain::exposed(trace, trace.exposed_cycles),
    };
    let mut seen = diagnosis.seen_in(Input::Trace).gaining(ceiling).predicted(prediction);
    if let Some(&first) = prediction.instructions.first() {
        seen = seen.at(&trace.profile, first);
    }
    if let Some(root) = root {
        seen = seen.given(CHAIN, trace.percent(root.chain(&trace.profile).cycles()))?;
    }
    seen.given(PREDICTED_GAIN, prediction.speedup.expected)
}

impl Prediction {
    /// Why the edit applies to `kernel`, and how to make it, in the words of a finding.
    pub fn explained(&self, kernel: &Kernel) -> Option<(String, String)> {
        let subject = Subject { kernel, verdict: Verdict::Unknown };
        let words =
            diagnose(&subject, subject.trace().ok()?, self).ok()?.words(Language::of(kernel));
        Some((words.message, words.advice))
    }
}

pub(in crate::rules) fn fewer_vgprs(subject: &Subject<'_>) -> Outcome {
    let seen = edit(subject, EditKind::Waves)?;
    require(matches!(seen.diagnosis, Edits(SpareVgprs { .. }))).and(Ok(seen))
}

pub(in crate::rules) fn less_lds(subject: &Subject<'_>) -> Outcome {
    let seen = edit(subject, EditKind::Waves)?;
    require(matches!(seen.diagnosis, Edits(SpareLds { .. }))).and(Ok(seen))
}

pub(in crate::rules) fn widen(subject: &Subject<'_>) -> Outcome {
    let seen = edit(subject, EditKind::Widen)?;
    // Lanes whose data lie far apart have nothing to merge.
    require(
        matches!(seen.diagnosis, Edits(NarrowLdsAccesses { .. })) || scattered(subject).is_err(),
    )
    .and(Ok(seen))
}

/// The cause behind `prediction`.
fn diagnose(
    subject: &Subject<'_>,
    trace: &Trace,
    prediction: &Prediction,
) -> Result<Diagnosis, Miss> {
    let (profile, changed) = (&trace.profile, &prediction.instructions);
    let iterations = prediction.in_loop.and_then(|at| profile.loops[at].iterations);
    let runs = iterations.unwrap_or(trace.waves()).max(1) as f64;
    let cost = |cycles| Cost { cycles, is_per_iteration: iterations.is_some() };
    let traffic = subject.kernel.traffic;
    let count = changed.len();
    Ok(match prediction.facts {
        Facts::RelaxWait { drained_loads: loads, are_to_lds, kept_by, kept_loads, wait_cycles } => {
            let held_by = profile.instructions.iter().flat_map(|it| &it.traced.held_by);
            let passed_on = held_by.filter(|it| it.0.is_some_and(|at| changed.contains(&at)));
            let at_barriers = passed_on.map(|it| it.1).sum::<f64>() / runs;
            let drain = Drain { waits: count, cost: cost(wait_cycles), at_barriers };
            let kept =
                kept_loads.zip(kept_by.and_then(|at| Some(profile.instructions[at].pc?.address)));
            if are_to_lds {
                DrainedPipeline { loads, kept, drain }
            } else {
                EarlyWait { loads, drain }
            }
        }
        Facts::HoistLoads { idle_cycles, earlier_cycles } => {
            LateLoads { count, idle: cost(idle_cycles), earlier_cycles }
        }
        Facts::AddStage {
            wait_cycles,
            stage_lds_bytes,
            free_lds_bytes,
            stage_vgprs,
            free_vgprs,
        } => {
            let room =
                Room { lds_bytes: stage_lds_bytes, free_lds_bytes, vgprs: stage_vgprs, free_vgprs };
            let flight = traffic.and_then(|it| it.in_flight_bytes.zip(it.round_trip_cycles));
            TooFewStages { cost: cost(wait_cycles), flight, room }
        }
        Facts::SpreadLoads { issue_stall_cycles } => {
            LoadBurst { count, cost: cost(issue_stall_cycles) }
        }
        Facts::PrefetchLds { wait_cycles } => LateLdsReads { count, cost: cost(wait_cycles) },
        Facts::PingPong { waves_in_step: waves, barriers } => {
            let matrix_pct = prediction.in_loop.and_then(|at| profile.loops[at].matrix_pct);
            WavesInStep { waves, barriers, matrix_pct: matrix_pct.filter(|&it| it > 0.0) }
        }
        Facts::Widen { are_to_lds, bytes_per_lane: bytes, wider_bytes_per_lane: wider } => {
            match are_to_lds {
                true => NarrowLdsAccesses { count, bytes, wider },
                false => NarrowAccesses { count, bytes, wider },
            }
        }
        Facts::RemoveSpills { scratch_loads: loads, scratch_stores: stores } => {
            let (vgprs, exposure) = (subject.spilled_vgprs(), subject.exposure(Root::Spill)?.1);
            SpilledRegisters { vgprs: vgprs.filter(|&it| it > 0), loads, stores, exposure }
        }
        Facts::Waves { traced_waves: now, waves, fewer_vgprs, fewer_lds_bytes } => {
            match (fewer_vgprs.unwrap_or(0), fewer_lds_bytes.unwrap_or(0)) {
                (0, 0) => return Err(Miss::Quiet),
                (0, bytes) => SpareLds { now, waves, bytes },
                (vgprs, bytes) => SpareVgprs { now, waves, vgprs, bytes },
            }
        }
        Facts::Balance { first_finish_cycles: Cycles(first), last_finish_cycles: Cycles(last) } => {
            let lives = trace.lives.percentile(90).zip(trace.lives.percentile(10));
            let is_uneven = |long: f64, short: f64| long > UNEVEN_WORK * short;
            match is_uneven(last as f64, first as f64)
                || lives.is_some_and(|(long, short)| is_uneven(long as f64, short as f64))
            {
                true => UnevenWorkgroups { first, last },
                false => IdleCus { first, last },
            }
        }
        Facts::Asked {} => return Err(Miss::Quiet),
    })
}
