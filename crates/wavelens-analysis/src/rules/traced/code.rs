//! The checks of a kernel's arithmetic, and of the shape of its code.

use foldhash::HashMap;
use wavelens_code::Source;
use wavelens_isa::{Class, Unit};

use crate::rules::chain::Root;
use crate::rules::diagnosis::code::Diagnosis::{self, *};
use crate::rules::finding::Verdict;
use crate::rules::gain;
use crate::rules::observation::{Input, Outcome, SeenIn, first, found, need, require};
use crate::rules::phrases::Portion;
use crate::rules::subject::Subject;
use crate::thresholds::*;
use crate::{Cause, EditKind, Instruction, Loop, Profile};

fn busy(instruction: &Instruction) -> f64 {
    instruction.traced.busy_cycles
}

/// This check also serves samples, which show scratch accesses as well as a trace does.
pub(in crate::rules) fn spills_in_loop(subject: &Subject<'_>) -> Outcome {
    let profile = need(subject.kernel.profile())?;
    let is_scratch = |it: &Instruction| it.has_run() && it.isa.class() == Class::Scratch;
    let mut looped = profile.loops.iter().flat_map(|found| &found.instructions);
    let at = *found(looped.find(|&&at| is_scratch(&profile.instructions[at])))?;
    let stalls = Root::Spill.chain(profile).cycles();
    let pct = profile.percent(stalls + profile.sum(is_scratch, busy)).min(100.0);
    let is_traced = subject.trace().is_ok();
    SpillsInLoop { pct, vgprs: subject.spilled_vgprs().filter(|&count| count > 0) }
        .seen_in(if is_traced { Input::Trace } else { Input::Samples })
        .at(profile, at)
        .gaining(gain::less_work(pct).filter(|_| is_traced))
        .given(SCRATCH_TIME, pct)
}

/// In `found`, the first of the instructions that `counts` accepts on the source line where they
/// keep their pipe busy for longest.
fn busiest_line(
    profile: &Profile,
    found: &Loop,
    counts: impl Fn(&Instruction) -> bool,
) -> Option<usize> {
    let code = &profile.instructions;
    let chosen = found.instructions.iter().copied().filter(|&at| counts(&code[at]));
    let mut by_line = HashMap::<&Source, f64>::default();
    chosen.clone().for_each(|at| *by_line.entry(&code[at].source).or_default() += busy(&code[at]));
    profile.worst(chosen, |at| by_line[&code[at].source])
}

pub(in crate::rules) fn matrix_rests(subject: &Subject<'_>) -> Outcome {
    let trace = subject.trace()?;
    let (profile, main) = (&trace.profile, found(trace.profile.main_loop())?);
    let (pct, exposed_pct) = (main.matrix_pct.unwrap_or(0.0), 100.0 * main.cost / main.time);
    require(pct > MATRIX_KERNEL_PCT && subject.verdict != Verdict::BandwidthBound)?;
    // The exposed part of the gap belongs to the rules about waits.
    let other_pct = 100.0 - pct - exposed_pct;
    let of_kernel = trace.percent(main.time) * other_pct / 100.0;
    let overhead = overhead(subject).ok().and_then(|it| it.ceiling);
    require(
        overhead < gain::less_work(of_kernel / 2.0) && !subject.proposes(&[EditKind::PingPong]),
    )?;
    let cycles = |unit: &Unit| profile.sum_in(main, |it| it.unit() == *unit, busy);
    let units = [Unit::Scalar, Unit::VectorMemory, Unit::Lds, Unit::Valu].into_iter();
    let unit = found(units.max_by(|a, b| cycles(a).total_cmp(&cycles(b))))?;
    let per_iteration =
        |unit| main.per_iteration(profile.sum_in(main, |it| it.unit() == unit, Instruction::hits));
    let (others, matrices) = (per_iteration(unit), per_iteration(Unit::Matrix));
    MatrixRests { pct, other_pct, unit, others, matrices }
        .seen_in(Input::Trace)
        .at(profile, found(busiest_line(profile, main, |it| it.unit() == unit))?)
        .gaining(gain::less_work(of_kernel))
        .given(LOOP_MATRIX, pct)?
        .given(OTHER_WORK, other_pct)
}

pub(in crate::rules) fn hazards(subject: &Subject<'_>) -> Outcome {
    subject.chained(Root::Stall(Cause::Hazard), STALL_CHAIN, |exposure, _| {
        Ok(Hazards { pct: exposure.pct })
    })
}

pub(in crate::rules) fn no_matrix(subject: &Subject<'_>) -> Outcome {
    let trace = subject.trace()?;
    require(trace.busy_cycles(Unit::Matrix) == 0.0 && subject.verdict == Verdict::ComputeBound)?;
    let fmas = trace.profile.sum(|it| it.isa.class() == Class::MultiplyAdd, Instruction::hits);
    let fma_pct = 100.0 * fmas / trace.profile.sum(|it| it.unit() == Unit::Valu, Instruction::hits);
    NoMatrix { fma_pct }.seen_in(Input::Trace).given(FMAS, fma_pct)
}

pub(in crate::rules) fn matrix_shape(subject: &Subject<'_>) -> Outcome {
    let (trace, target) = (subject.trace()?, subject.target());
    let prefers_small = target.gpu.is_some_and(|gpu| gpu.prefers_small_matrix_shape());
    let is_poor = |it: &Instruction| {
        it.isa.matrix().is_some_and(|it| it.is_half_rate(target) || prefers_small && it.m == 32)
    };
    let at = found(trace.profile.costliest(is_poor, busy))?;
    let pct = trace.percent(trace.profile.sum(is_poor, busy));
    let (diagnosis, ceiling) = match prefers_small {
        true => (LargeMatrixShape { pct }, None),
        false => (HalfRateMatrix { pct }, gain::less_work(pct / 2.0)),
    };
    diagnosis
        .seen_in(Input::Trace)
        .at(&trace.profile, at)
        .gaining(ceiling)
        .given(MATRIX_IN_USE, pct)
}

pub(in crate::rules) fn overhead(subject: &Subject<'_>) -> Outcome {
    type Filter<'a> = &'a dyn Fn(&Instruction) -> bool;
    let trace = subject.trace()?;
    let (profile, main) = (&trace.profile, found(trace.profile.main_loop())?);
    let hits = |counts: Filter<'_>| profile.sum_in(main, counts, Instruction::hits);
    // While the matrix pipe runs, other instructions cost nothing.
    let unhidden_pct =
        100.0 - trace.percent(trace.exposed_cycles + trace.busy_cycles(Unit::Matrix));
    require(subject.verdict != Verdict::BandwidthBound)?;
    let check = |counts: Filter<'_>, diagnosis: fn(Portion) -> Diagnosis| {
        let pct = trace.percent(profile.sum_in(main, counts, busy));
        let (count, all) = (main.per_iteration(hits(counts)), main.per_iteration(hits(&|_| true)));
        diagnosis(Portion { count, all, pct })
            .seen_in(Input::Trace)
            .at(profile, found(busiest_line(profile, main, counts))?)
            .gaining(gain::less_work(pct.min(unhidden_pct)))
            .given(OVERHEAD, pct)
    };
    let is_widened = hits(&|it| it.isa.widens_to_fp64()) > 0.0;
    let matrix_pct = 100.0 * hits(&|it| it.unit() == Unit::Matrix) / hits(&|_| true);
    let has_little_matrix = matrix_pct > 0.0 && matrix_pct < MATRIX_INSTRUCTION_PCT;
    first([
        check(&|it| is_widened && it.isa.is_fp64(), |portion| AccidentalFp64 { portion }),
        check(&|it| it.isa.class() == Class::AccumulatorMove, |portion| AccumulatorMoves {
            portion,
        }),
        check(&|it| has_little_matrix && it.isa.is_integer(), |portion| AddressArithmetic {
            portion,
        }),
    ])
}

pub(in crate::rules) fn short_loop(subject: &Subject<'_>) -> Outcome {
    let trace = subject.trace()?;
    let (profile, code) = (&trace.profile, &trace.profile.instructions);
    let outermost = profile.loops.iter().filter(|found| found.depth == 1);
    let inside_pct = trace.percent(outermost.clone().map(|found| found.time).sum());
    let exposed = profile.sum(|_| true, |it| it.cost) - outermost.map(|it| it.cost).sum::<f64>();
    // Where the loops are the lesser part, there is no main loop to have a prologue.
    require(inside_pct > MAIN_LOOP_PCT && subject.verdict != Verdict::BandwidthBound)?;
    // A small grid has no further tiles to give.
    require(subject.few_launched().is_none())?;
    let iterations =
        found(profile.main_loop())?.iterations.unwrap_or(0) as f64 / trace.waves() as f64;
    let outside = (0..code.len()).filter(|&at| profile.loop_of(at).is_none());
    ShortLoop {
        iterations: iterations.round().max(1.0),
        pct: 100.0 - inside_pct,
        exposed_pct: trace.percent(exposed),
    }
    .seen_in(Input::Trace)
    .at(profile, found(profile.worst(outside, |at| code[at].cost))?)
    .gaining(gain::exposed(trace, exposed))
    .given(OUTSIDE_LOOPS, 100.0 - inside_pct)
}

pub(in crate::rules) fn large_loop(subject: &Subject<'_>) -> Outcome {
    const LONGEST_INSTRUCTION: u64 = 16;
    let trace = subject.trace()?;
    let (profile, main) = (&trace.profile, found(trace.profile.main_loop())?);
    let address = |at: usize| Some(profile.instructions.get(at)?.pc?.address);
    let size =
        |&at: &usize| Some(address(at + 1)?.saturating_sub(address(at)?).min(LONGEST_INSTRUCTION));
    let kib = main.instructions.iter().filter_map(size).sum::<u64>() as f64 / 1024.0;
    // Of a GPU that is not known, only a loop that outgrows every cache is sure to.
    let gpus =
        wavelens_core::GPUS.iter().filter(|&it| subject.kernel.gpu.is_none_or(|own| own == it));
    let cache_kib =
        f64::from(found(gpus.map(|it| it.paths().instruction_cache_bytes).max())? >> 10);
    LargeLoop { kib, cache_kib }
        .seen_in(Input::Code)
        .at(profile, main.bounds().0)
        .gaining(gain::chain(trace, Root::Stall(Cause::Other)))
        .given(LOOP_SIZE.at(cache_kib), kib)
}
