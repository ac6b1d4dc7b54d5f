//! The checks that read PC samples.

use wavelens_isa::{Counter, Unit};
use wavelens_samples::StallReason::{
    self, AluDependency, ArbiterNotWin, ArbiterWinExStall, BarrierWait, InternalInstruction,
    NoInstructionAvailable, Waitcnt,
};

use super::diagnosis::code::Diagnosis::IdleLanes;
use super::diagnosis::sampled::Diagnosis::{self, *};
use super::gain;
use super::observation::{Input, Outcome, SeenIn, found, need};
use super::phrases::Share;
use super::subject::Subject;
use crate::thresholds::*;
use crate::{Instruction, Profile, Samples};

/// The finding for the samples that `count` counts at each index, placed where it counts most.
fn stall(
    samples: &Samples,
    measure: Measure,
    diagnosis: fn(Share) -> Diagnosis,
    count: impl Fn(usize, &Instruction) -> f64,
) -> Outcome {
    let (profile, stalled) = (&samples.profile, samples.counts.stalled());
    let counts =
        Vec::from_iter(profile.instructions.iter().enumerate().map(|(at, it)| count(at, it)));
    let worst = found(profile.worst(0..counts.len(), |at| counts[at]))?;
    let whole = stalled.map_or(profile.whole, |stalled| stalled as f64);
    let share = Share { count: counts.iter().sum(), whole, is_of_stalled: stalled.is_some() };
    let found = diagnosis(share).seen_in(Input::Samples).at(profile, worst);
    found.gaining(gain::sampled(samples, counts)).given(measure, share.pct())
}

fn stalled(instruction: &Instruction, reasons: &[StallReason]) -> f64 {
    reasons.iter().filter_map(|it| instruction.sampled.stall_reasons.get(it)).sum::<u64>() as f64
}

/// The samples of `instruction` that stalled for `reason`. Host-trap samples tell only by their
/// place, so they count if `is_there`.
fn held(instruction: &Instruction, reason: StallReason, is_there: bool) -> f64 {
    match instruction.sampled.stochastic() {
        0 => f64::from(is_there) * instruction.cost,
        _ => stalled(instruction, &[reason]),
    }
}

/// What the wait at `index` is for. One counter serves both LDS and scalar loads before gfx12, so
/// there the nearer of the two before the wait decides.
fn awaited(profile: &Profile, index: usize) -> Option<Unit> {
    let wait = Some(&profile.instructions[index]).filter(|it| it.unit() == Unit::Wait)?;
    let mut before =
        profile.instructions[..index].iter().rev().take(AWAITED_WITHIN).map(|it| it.unit());
    Some(match wait.isa.wait_counts() {
        counts if counts.has_vector_memory() => Unit::VectorMemory,
        counts if counts.get(Counter::Scalar).is_some() => Unit::ScalarMemory,
        // Samples in CSV files have no address, and so no order.
        _ if wait.pc.is_none() => Unit::Lds,
        _ => before.find(|it| matches!(it, Unit::Lds | Unit::ScalarMemory)).unwrap_or(Unit::Lds),
    })
}

fn waits(subject: &Subject<'_>, unit: Unit, diagnosis: fn(Share) -> Diagnosis) -> Outcome {
    let samples = subject.samples()?;
    stall(samples, SAMPLED_WAIT, diagnosis, |at, it| {
        f64::from(awaited(&samples.profile, at) == Some(unit)) * held(it, Waitcnt, true)
    })
}

pub(super) fn memory_waits(subject: &Subject<'_>) -> Outcome {
    waits(subject, Unit::VectorMemory, |share| SampledMemoryWaits { share })
}

pub(super) fn lds_waits(subject: &Subject<'_>) -> Outcome {
    waits(subject, Unit::Lds, |share| SampledLdsWaits { share })
}

pub(super) fn scalar_waits(subject: &Subject<'_>) -> Outcome {
    waits(subject, Unit::ScalarMemory, |share| SampledScalarWaits { share })
}

pub(super) fn barriers(subject: &Subject<'_>) -> Outcome {
    let count = |_, it: &Instruction| held(it, BarrierWait, it.unit() == Unit::Barrier);
    stall(subject.samples()?, SAMPLED_STALL, |share| SampledBarriers { share }, count)
}

pub(super) fn issue_stalls(subject: &Subject<'_>) -> Outcome {
    let count = |_, it: &Instruction| {
        f64::from(it.unit() == Unit::VectorMemory) * stalled(it, &[ArbiterWinExStall])
    };
    stall(subject.stochastic()?, SAMPLED_STALL, |share| SampledIssueStalls { share }, count)
}

pub(super) fn hazards(subject: &Subject<'_>) -> Outcome {
    let count = |_, it: &Instruction| stalled(it, &[AluDependency, InternalInstruction]);
    stall(subject.stochastic()?, SAMPLED_STALL, |share| SampledHazards { share }, count)
}

pub(super) fn contention(subject: &Subject<'_>) -> Outcome {
    let count = |_, it: &Instruction| stalled(it, &[ArbiterNotWin]);
    let found =
        stall(subject.stochastic()?, SAMPLED_STALL, |share| SampledContention { share }, count);
    // These samples are hidden by definition, since another wave has the pipe.
    Ok(found?.gaining(None))
}

pub(super) fn fetches(subject: &Subject<'_>) -> Outcome {
    let count = |_, it: &Instruction| stalled(it, &[NoInstructionAvailable]);
    stall(subject.stochastic()?, SAMPLED_FETCH, |share| SampledFetches { share }, count)
}

pub(super) fn idle_lanes(subject: &Subject<'_>) -> Outcome {
    let samples = subject.samples()?;
    let (profile, wave_size) = (&samples.profile, f64::from(need(samples.wave_size)?));
    let is_vector = |it: &Instruction| it.unit() == Unit::Valu;
    let count = profile.sum(is_vector, |it| it.sampled.active_lanes.count as f64);
    let lanes = profile.sum(is_vector, |it| it.sampled.active_lanes.sum as f64) / count;
    let unused = |it: &Instruction| wave_size - it.sampled.active_lanes.get().unwrap_or(wave_size);
    let worst = found(profile.costliest(is_vector, |it| it.cost * unused(it)))?;
    IdleLanes { lanes, wave_size }
        .seen_in(Input::Samples)
        .at(profile, worst)
        .gaining(gain::less_work(profile.percent(count) * (1.0 - lanes / wave_size)))
        .given(ACTIVE_LANES, 100.0 * lanes / wave_size)
}
