//! The checks of code that was only read.

use super::diagnosis::AnyDiagnosis;
use super::diagnosis::compiled::Diagnosis::*;
use super::diagnosis::edits::Diagnosis::NarrowAccesses;
use super::finding::Place;
use super::observation::{Input, Miss, Outcome, SeenIn};
use super::subject::Subject;
use crate::compiled::{FlawKind, FlawKind::*};
use crate::thresholds::*;

/// Code alone cannot clear a kernel, so without a flaw the rule still lacks its input.
fn check(subject: &Subject<'_>, is_own: fn(&FlawKind) -> bool) -> Outcome {
    let mut flaws = subject.kernel.compiled.iter().flat_map(|it| &it.flaws);
    let flaw = flaws.find(|it| is_own(&it.kind)).ok_or(Miss::Lacking)?;
    let vgprs = subject.spilled_vgprs().filter(|&count| count > 0);
    let (diagnosis, measure, count): (AnyDiagnosis, _, _) = match flaw.kind {
        DrainingWait { loads, kept_at } => {
            (WaitDrainsLoads { loads, kept_at }.into(), DRAINED, loads)
        }
        Serial { count } => (LoadsAwaitedSingly { count }.into(), SERIAL_IN_CODE, count),
        Scratch { count } => (ScratchInLoop { count, vgprs }.into(), INSTRUCTIONS_IN_CODE, count),
        Narrow { count, bytes, wider } => {
            (NarrowAccesses { count, bytes, wider }.into(), NARROW_IN_CODE, count)
        }
        Fp64 { count } => (Fp64InCode { count }.into(), INSTRUCTIONS_IN_CODE, count),
        HalfRate { count } => (HalfRateInCode { count }.into(), INSTRUCTIONS_IN_CODE, count),
    };
    let place = Place {
        pc: Some(flaw.at.pc),
        instruction: Some(flaw.at.instruction.to_string()),
        source: Some(flaw.at.source.clone()).filter(|source| !source.frames().is_empty()),
        within_loop: flaw.within_loop,
    };
    diagnosis.seen_in(Input::Code).placed(place).given(measure, count as f64)
}

pub(super) fn draining_wait(subject: &Subject<'_>) -> Outcome {
    check(subject, |it| matches!(it, DrainingWait { .. }))
}

pub(super) fn serial_loads(subject: &Subject<'_>) -> Outcome {
    check(subject, |it| matches!(it, Serial { .. }))
}

pub(super) fn spills(subject: &Subject<'_>) -> Outcome {
    check(subject, |it| matches!(it, Scratch { .. }))
}

pub(super) fn narrow(subject: &Subject<'_>) -> Outcome {
    check(subject, |it| matches!(it, Narrow { .. }))
}

pub(super) fn fp64(subject: &Subject<'_>) -> Outcome {
    check(subject, |it| matches!(it, Fp64 { .. }))
}

pub(super) fn half_rate(subject: &Subject<'_>) -> Outcome {
    check(subject, |it| matches!(it, HalfRate { .. }))
}
