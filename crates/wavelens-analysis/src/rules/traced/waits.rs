//! The checks of waits and barriers that no edit of the replay cures.

use wavelens_isa::{Counter, Unit};

use crate::rules::chain::{Root, is_work};
use crate::rules::diagnosis::AnyDiagnosis::Stalls;
use crate::rules::diagnosis::stalls::Diagnosis::{self, *};
use crate::rules::finding::Verdict;
use crate::rules::gain;
use crate::rules::observation::{Input, Miss, Outcome, SeenIn, found, require};
use crate::rules::phrases::{Exposure, Wait};
use crate::rules::subject::Subject;
use crate::thresholds::*;
use crate::{Cause, EditKind, Instruction, Trace};

/// The finding for the waits of one `cause`. `diagnosis` is also told if the worst is in a loop.
fn waits_for(
    subject: &Subject<'_>,
    cause: Cause,
    diagnosis: impl Fn(Wait, bool) -> Diagnosis,
) -> Outcome {
    let (profile, root) = (&subject.trace()?.profile, Root::Stall(cause));
    subject.chained(root, WAIT_CHAIN, |exposure, at| {
        let worst = &profile.instructions[at];
        let mut blames = worst.traced.waited_for.iter();
        let blame =
            found(blames.find(|it| Root::of(&profile.instructions[it.access], true) == root))?;
        let (cycles, access) = (worst.mean_cycles().unwrap_or(0.0), profile.mention(blame.access));
        let wait = Wait { exposure, cycles, access, lead_cycles: blame.lead_cycles / blame.waits };
        Ok(diagnosis(wait, profile.loop_of(at).is_some()))
    })
}

/// Waits for memory are worth a finding only if nothing else explains them.
fn require_unexplained(subject: &Subject<'_>) -> Result<(), Miss> {
    use EditKind::*;
    subject.trace()?;
    require(subject.verdict != Verdict::BandwidthBound)?;
    require(!subject.proposes(&[RelaxWait, HoistLoads, AddStage, SpreadLoads, Waves]))
}

pub(in crate::rules) fn global(subject: &Subject<'_>) -> Outcome {
    require_unexplained(subject)?;
    // Behind a full queue, the last wait only sees that queue drain.
    let cycles = |cause| Ok(subject.exposure(Root::Stall(cause))?.0.cycles());
    require(cycles(Cause::GlobalWait)? > cycles(Cause::MemoryIssue)?)?;
    require(serial_loads(subject).is_err())?;
    let (is_replayed, profile) = (subject.forecast().is_some(), &subject.trace()?.profile);
    // A kernel with too few waves and no loop has no further work to overlap.
    require(subject.few_launched().is_none() || profile.main_loop().is_some())?;
    waits_for(subject, Cause::GlobalWait, |wait, is_in_loop| match is_in_loop {
        _ if wait.lead_cycles > LONG_LEAD_CYCLES => SlowMemory { wait },
        true if is_replayed => UnhiddenLatency { wait },
        true => LoopWaitsForLoads { wait },
        false => FewLoadsInFlight { wait },
    })
}

pub(in crate::rules) fn lds(subject: &Subject<'_>) -> Outcome {
    let found = waits_for(subject, Cause::LdsWait, |wait, _| LdsWaits { wait })?;
    // A replay has tried reading ahead, and said what it gains.
    require(subject.forecast().is_none()).and(Ok(found))
}

pub(in crate::rules) fn scalar(subject: &Subject<'_>) -> Outcome {
    let trace = subject.trace()?;
    let is_awaiting = |it: &Instruction| {
        let mut awaited =
            it.traced.waited_for.iter().map(|it| &trace.profile.instructions[it.access]);
        awaited.any(|it| it.unit() == Unit::ScalarMemory)
    };
    let rounds = (trace.profile.sum(is_awaiting, Instruction::hits) / trace.waves() as f64).round();
    let seen = waits_for(subject, Cause::ScalarWait, |wait, is_in_loop| match is_in_loop {
        true => ScalarLoadsInLoop { wait },
        false => LateArguments { wait, rounds },
    })?;
    // Every kernel fetches its arguments once.
    require(rounds > 1.0).and(Ok(seen))
}

pub(in crate::rules) fn barrier(subject: &Subject<'_>) -> Outcome {
    let profile = &subject.trace()?.profile;
    require(!subject.proposes(&[EditKind::PingPong]))?;
    let seen =
        subject.chained(Root::Stall(Cause::Barrier), STALL_CHAIN, |Exposure { pct, .. }, at| {
            let mut holders = profile.instructions[at].traced.held_by.iter().map(|it| it.0);
            Ok(
                match holders
                    .find(|by| by.is_none_or(|by| is_work(&profile.instructions[by])))
                    .flatten()
                {
                    Some(by) => UnevenWaves { pct, slowest: profile.mention(by) },
                    None => UntracedLastWave { pct },
                },
            )
        })?;
    // The untraced wave's work bounds the gain, and that work is not known.
    Ok(if matches!(seen.diagnosis, Stalls(UntracedLastWave { .. })) {
        seen.gaining(None)
    } else {
        seen
    })
}

/// Whether the wait `at` sees a single load to its end, with no other in flight.
fn awaits_lone_load(trace: &Trace, at: usize) -> bool {
    let code = &trace.profile.instructions;
    let Some(blame) = code[at].traced.waited_for.first() else { return false };
    let (load, since_load) = (&code[blame.access], &code[blame.access.min(at)..at]);
    // After `vmcnt(1)`, a `vmcnt(0)` also sees only one load to its end, but the two overlapped.
    code[at].isa.wait_counts().get(Counter::Load) == Some(0)
        && Root::of(load, true) == Root::Stall(Cause::GlobalWait)
        && load.isa.access().is_some_and(|it| it.is_load())
        && blame.operations / blame.waits < LONE_LOAD
        && !since_load.iter().any(|it| it.isa.wait_counts().has_vector_memory())
}

pub(in crate::rules) fn serial_loads(subject: &Subject<'_>) -> Outcome {
    require_unexplained(subject)?;
    let trace = subject.trace()?;
    let (profile, code) = (&trace.profile, &trace.profile.instructions);
    let waits = Vec::from_iter((0..code.len()).filter(|&at| awaits_lone_load(trace, at)));
    require(waits.len() >= FEWEST_SERIAL_LOADS)?;
    let cycles = waits.iter().map(|&at| code[at].cost).sum();
    SerialLoads { count: waits.len(), pct: trace.percent(cycles) }
        .seen_in(Input::Trace)
        .at(profile, found(profile.worst(waits, |at| code[at].cost))?)
        .gaining(gain::exposed(trace, cycles))
        .given(STALL_CHAIN, trace.percent(cycles))
}
