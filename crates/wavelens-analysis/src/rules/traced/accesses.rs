//! The checks of how accesses to memory and LDS issue.

use std::ops::Range;

use wavelens_isa::{Space, Unit};

use crate::rules::chain::Root;
use crate::rules::diagnosis::stalls::Diagnosis::{self, *};
use crate::rules::finding::Verdict;
use crate::rules::gain;
use crate::rules::observation::{Input, Miss, Outcome, SeenIn, found, need, require};
use crate::rules::phrases::Exposure;
use crate::rules::subject::Subject;
use crate::thresholds::*;
use crate::{Cause, EditKind, Instruction, Profile};

/// The finding for the accesses that stall at issue, if there are enough of them to fill a queue.
fn at_issue(subject: &Subject<'_>, diagnosis: impl Fn(Exposure, f64) -> Diagnosis) -> Outcome {
    let trace = subject.trace()?;
    let accesses = trace.profile.sum(|it| it.unit() == Unit::VectorMemory, Instruction::hits);
    require(accesses >= FEWEST_QUEUED_ACCESSES * trace.waves() as f64)?;
    require(subject.verdict != Verdict::BandwidthBound)?;
    subject.chained(Root::Stall(Cause::MemoryIssue), ISSUE_CHAIN, |exposure, at| {
        let worst = &trace.profile.instructions[at];
        Ok(diagnosis(exposure, worst.traced.totals.stall.0 as f64 / worst.hits()))
    })
}

/// A trace has no addresses. But a queue that is full of few bytes holds mostly unused cache lines.
pub(in crate::rules) fn scattered(subject: &Subject<'_>) -> Outcome {
    let (trace, traffic) = (subject.trace()?, need(subject.kernel.traffic)?);
    let capacity = f64::from(need(subject.target().paths().in_flight_bytes)?);
    let bytes = need(traffic.in_flight_bytes)?;
    require(SCATTERED_CHAIN.fires(trace.exposed_pct(Cause::MemoryIssue)))?;
    at_issue(subject, |exposure, stall_cycles| ScatteredAccesses {
        exposure,
        stall_cycles,
        bytes,
        capacity,
    })?
    .given(IN_FLIGHT, 100.0 * bytes / capacity)?
    .given(SCATTERED_RATE, traffic.bytes_per_cycle_per_cu)
}

pub(in crate::rules) fn issue_stalls(subject: &Subject<'_>) -> Outcome {
    use EditKind::{PingPong, SpreadLoads, Widen};
    let rate = subject.kernel.traffic.map(|it| it.bytes_per_cycle_per_cu);
    let found =
        at_issue(subject, |exposure, stall_cycles| IssueStalls { exposure, stall_cycles, rate })?;
    // With so little traffic it is not the bytes that fill the path.
    require(
        rate.is_none_or(|rate| !SCATTERED_RATE.fires(rate))
            || subject.target().paths().in_flight_bytes.is_none(),
    )?;
    require(!subject.proposes(&[SpreadLoads, PingPong, Widen])).and(Ok(found))
}

/// The runs of more than `least` neighbouring instructions that ran and that `belongs` accepts.
fn runs(
    profile: &Profile,
    least: usize,
    belongs: impl Fn(&Instruction) -> bool,
) -> Vec<Range<usize>> {
    let is_member = |it: &Instruction| it.has_run() && belongs(it);
    let (mut runs, mut first) = (Vec::new(), 0);
    for run in profile.instructions.chunk_by(|a, b| is_member(a) == is_member(b)) {
        runs.extend((is_member(&run[0]) && run.len() > least).then_some(first..first + run.len()));
        first += run.len();
    }
    runs
}

/// The costliest of `runs`, and the exposed cycles of all. The first `skipped` of each are free.
fn costliest(
    profile: &Profile,
    runs: &[Range<usize>],
    skipped: usize,
) -> Result<(Range<usize>, f64), Miss> {
    let cost = |run: &Range<usize>| {
        run.clone().skip(skipped).map(|at| profile.instructions[at].cost).sum::<f64>()
    };
    let worst = found(runs.iter().max_by(|a, b| cost(a).total_cmp(&cost(b))))?;
    Ok((worst.clone(), runs.iter().map(cost).sum()))
}

pub(in crate::rules) fn slow_lds_reads(subject: &Subject<'_>) -> Outcome {
    let trace = subject.trace()?;
    need(subject.kernel.gpu.and_then(|gpu| gpu.paths().lds_queue))?;
    let spacing =
        |it: &Instruction| (it.traced.totals.latency + it.traced.totals.idle).0 as f64 / it.hits();
    // More waves on a SIMD share the same LDS, and each sees a wider spacing.
    let limit =
        READ_SPACING.at(CONFLICT_SPACING_CYCLES * trace.waves_per_simd().unwrap_or(1.0).max(1.0));
    let slow = runs(&trace.profile, FEWEST_STEADY_READS - 1, |it| {
        let read =
            it.isa.access().filter(|it| it.space == Space::Lds && it.is_load() && !it.is_pair);
        read.is_some_and(|it| it.bytes_per_lane == Some(16)) && limit.fires(spacing(it))
    });
    let (run, cycles) = costliest(&trace.profile, &slow, 0)?;
    let spacing =
        trace.profile.instructions[run.clone()].iter().map(spacing).sum::<f64>() / run.len() as f64;
    SlowLdsReads { count: run.len(), spacing }
        .seen_in(Input::Trace)
        .at(&trace.profile, run.start)
        .gaining(gain::exposed(trace, cycles))
        .given(limit, spacing)
}

pub(in crate::rules) fn lds_burst(subject: &Subject<'_>) -> Outcome {
    let trace = subject.trace()?;
    let queue = found(subject.kernel.gpu.and_then(|gpu| gpu.paths().lds_queue))? as usize;
    require(!subject.proposes(&[EditKind::PrefetchLds]))?;
    let bursts = runs(&trace.profile, queue, |it| it.unit() == Unit::Lds);
    let (run, cycles) = costliest(&trace.profile, &bursts, queue)?;
    LdsBurst { count: run.len(), queue, pct: trace.percent(cycles) }
        .seen_in(Input::Trace)
        .at(&trace.profile, run.start + queue)
        .gaining(gain::exposed(trace, cycles))
        .given(LDS_RUN.at(queue as f64), run.len() as f64)
}
