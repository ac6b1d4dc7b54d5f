//! Rules about arithmetic and the shape of the code.

use wavelens_samples::StallReason;

use super::subject::{Subject, when};
use super::waits::sampled_stall;
use super::{Finding, Outcome, Verdict, either, gain, need};
use crate::{Cause, Kind, Line, Loop, Profile, Trace};

const MATRIX_EFFICIENCY_PCT: f64 = 50.0;
const OTHER_WORK_PCT: f64 = 20.0;
const HAZARD_STALL_PCT: f64 = 5.0;
const SAMPLE_PCT: f64 = 20.0;
const FMA_PCT: f64 = 50.0;
const MATRIX_IN_USE_PCT: f64 = 30.0;
const MATRIX_INSTRUCTION_PCT: f64 = 40.0;
const OVERHEAD_PCT: f64 = 10.0;
const ACTIVE_LANES_PCT: f64 = 50.0;
const OUTSIDE_PCT: f64 = 20.0;
const FETCH_PCT: f64 = 10.0;
const ICACHE_HIT_PCT: f64 = 90.0;
/// A kernel that makes fewer requests misses only because its cache starts cold.
const FEWEST_FETCHES: f64 = 1e6;

fn sum_over(found: &Loop, profile: &Profile, value: impl Fn(&Line) -> f64) -> f64 {
    found.lines.iter().map(|&at| value(&profile.lines[at])).sum()
}

fn busy_in(found: &Loop, profile: &Profile, kind: Kind) -> f64 {
    sum_over(found, profile, |line| when(line.kind == kind, line.traced.busy_cycles))
}

pub(super) fn mfma_starved(subject: &Subject<'_>) -> Outcome {
    let trace = subject.trace()?;
    let (profile, Some(main)) = (&trace.profile, trace.profile.main_loop()) else {
        return Ok(None);
    };
    let (pct, exposed_pct) = (main.matrix_pct.unwrap_or(0.0), 100.0 * main.cost / main.time);
    // The exposed part of the gap belongs to the rules about waits.
    let other_pct = 100.0 - pct - exposed_pct;
    let kinds = [
        (Kind::Valu, "vector arithmetic"),
        (Kind::Lds, "LDS access"),
        (Kind::VectorMemory, "memory access"),
        (Kind::Scalar, "scalar code"),
    ];
    let busy = kinds.map(|(kind, words)| (busy_in(main, profile, kind), words));
    let (_, words) = busy.into_iter().fold(busy[0], |a, b| if b.0 > a.0 { b } else { a });
    let message = format!(
        "The matrix pipe runs {pct:.0}% of the main loop. For {other_pct:.0}% it rests during \
         other work, mostly {words}; {exposed_pct:.0}% is exposed."
    );
    let advice = "Cut that work, or interleave it with the matrix instructions so that both run.";
    let first = main.lines.iter().find(|&&at| profile.lines[at].kind == Kind::Matrix);
    let finding = Finding::new(message, advice)
        .at(profile, *first.unwrap_or(&main.bounds().0))
        .seen("trace", "matrix pipe in the main loop", (pct, "%"), MATRIX_EFFICIENCY_PCT)
        .seen("trace", "other work alone", (other_pct, "% of the loop"), OTHER_WORK_PCT)
        .gaining(gain::less_work(trace.percent(main.time) * other_pct / 100.0));
    let applies = pct > 0.0 && pct < MATRIX_EFFICIENCY_PCT && other_pct > OTHER_WORK_PCT;
    Ok(applies.then_some(finding))
}

pub(super) fn hazard(subject: &Subject<'_>) -> Outcome {
    const ADVICE: &str =
        "Use independent accumulators, and put other work between a result and its use.";
    let traced = subject.trace().map(|trace| {
        let (stall_pct, pct) =
            (trace.stall_pct(&[Cause::Hazard]), trace.exposed_pct(&[Cause::Hazard]));
        let worst = trace
            .profile
            .worst(|line| when(matches!(line.kind, Kind::Nop | Kind::Matrix), line.cost))?;
        (stall_pct > HAZARD_STALL_PCT).then(|| {
            let message =
                format!("s_nop and dependent matrix instructions expose {pct:.0}% of the time.");
            Finding::new(message, ADVICE)
                .at(&trace.profile, worst)
                .seen(
                    "trace",
                    "stalls in hazards",
                    (stall_pct, "% of stall cycles"),
                    HAZARD_STALL_PCT,
                )
                .gaining(gain::held(trace, &[Cause::Hazard]))
        })
    });
    let count = |line: &Line| {
        line.stalled_for(&[StallReason::AluDependency, StallReason::InternalInstruction])
    };
    either([
        traced,
        subject.stochastic().map(|samples| {
            sampled_stall(samples, count, SAMPLE_PCT, "wait for an earlier result", ADVICE)
        }),
    ])
}

fn no_matrix(input: &'static str, fma_pct: f64) -> Option<Finding> {
    let message = format!(
        "{fma_pct:.0}% of the vector instructions are FMAs, and none is a matrix instruction."
    );
    let finding = Finding::new(
        message,
        "If this is a matrix product, use MFMA or WMMA, or a library that does.",
    );
    (fma_pct > FMA_PCT)
        .then(|| finding.seen(input, "FMA instructions", (fma_pct, "% of VALU"), FMA_PCT))
}

fn traced_matrix_choice(subject: &Subject<'_>, trace: &Trace) -> Option<Finding> {
    const HALF_RATE_ON_GFX950: [&str; 6] = [
        "16x16x16_f16",
        "16x16x16_bf16",
        "32x32x8_f16",
        "32x32x8_bf16",
        "16x16x32_i8",
        "32x32x16_i8",
    ];
    let profile = &trace.profile;
    let busy = |shapes: &[&str], line: &Line| {
        when(
            shapes
                .iter()
                .any(|shape| line.text.starts_with("v_mfma") && line.mnemonic().contains(shape)),
            line.traced.busy_cycles,
        )
    };
    let shaped = |shapes: &[&str], message: &str, advice: &str| {
        let pct = trace.percent(profile.sum(|line| busy(shapes, line)));
        let finding =
            Finding::new(format!("{message} keep the matrix pipe {pct:.0}% busy."), advice)
                .at(profile, profile.worst(|line| busy(shapes, line))?);
        (pct > MATRIX_IN_USE_PCT)
            .then(|| (finding.seen("trace", "matrix pipe", (pct, "%"), MATRIX_IN_USE_PCT), pct))
    };
    if trace.busy_cycles(Kind::Matrix) == 0.0 {
        let is_fma = |line: &Line| {
            ["v_fma", "v_pk_fma", "v_mac", "v_dual_fma"]
                .iter()
                .any(|name| line.text.starts_with(name))
        };
        let fma_pct = 100.0 * profile.sum(|line| when(is_fma(line), line.hits()))
            / profile.sum(|line| when(line.kind == Kind::Valu, line.hits()));
        no_matrix("trace", fma_pct).filter(|_| subject.verdict == Verdict::ComputeBound)
    } else if subject.is_on("gfx950") {
        let (finding, pct) = shaped(
            &HALF_RATE_ON_GFX950,
            "Instructions of half the possible depth",
            "Use the shape with twice the K, which takes the same cycles.",
        )?;
        Some(finding.gaining(gain::less_work(pct / 2.0)))
    } else {
        let advice = "Try the 16x16 shape, which tends to win on MI300X.";
        shaped(&["32x32"], "32x32 instructions", advice)
            .filter(|_| subject.is_on("gfx942"))
            .map(|(finding, _)| finding)
    }
}

pub(super) fn matrix_choice(subject: &Subject<'_>) -> Outcome {
    let counted = || {
        let fmas: f64 = ["valu.fma_f16", "valu.fma_f32", "valu.fma_f64"]
            .into_iter()
            .map(|key| subject.metric(key))
            .sum::<Result<_, _>>()?;
        let applies =
            subject.metric("instructions.mfma")? == 0.0 && subject.verdict == Verdict::ComputeBound;
        Ok(no_matrix("counters", 100.0 * fmas / subject.metric("instructions.valu")?)
            .filter(|_| applies))
    };
    either([subject.trace().map(|trace| traced_matrix_choice(subject, trace)), counted()])
}

fn traced_overhead(trace: &Trace) -> Option<Finding> {
    let (profile, main) = (&trace.profile, trace.profile.main_loop()?);
    let hits = |counts: &dyn Fn(&Line) -> bool| {
        sum_over(main, profile, |line| when(counts(line), line.hits()))
    };
    let report = |counts: &dyn Fn(&Line) -> bool, what: &str, advice: &str| {
        let cycles = sum_over(main, profile, |line| when(counts(line), line.traced.busy_cycles));
        let (pct, first) =
            (trace.percent(cycles), *main.lines.iter().find(|&&at| counts(&profile.lines[at]))?);
        let finding =
            Finding::new(format!("{what} in the main loop take {pct:.0}% of the time."), advice)
                .at(profile, first);
        // While the matrix pipe runs, other instructions cost nothing.
        let avoidable =
            pct.min(100.0 - trace.percent(trace.exposed_cycles + trace.busy_cycles(Kind::Matrix)));
        (pct > OVERHEAD_PCT).then(|| {
            finding
                .seen("trace", "their issue cycles", (pct, "% of resident cycles"), OVERHEAD_PCT)
                .gaining(gain::less_work(avoidable))
        })
    };
    let is_widened = hits(&|line| line.text.starts_with("v_cvt_f64_f32")) > 0.0;
    let is_integer = |line: &Line| {
        line.kind == Kind::Valu
            && ["_u32", "_i32", "_u64", "_b64", "_u24", "lshl", "v_mov_b32"]
                .iter()
                .any(|part| line.mnemonic().contains(part))
    };
    let matrix_pct = 100.0 * hits(&|line| line.kind == Kind::Matrix) / hits(&|_| true);
    let has_little_matrix = matrix_pct > 0.0 && matrix_pct < MATRIX_INSTRUCTION_PCT;
    report(
        &|line| is_widened && line.mnemonic().contains("f64"),
        "FP64 instructions on FP32 values",
        "Write float literals with f, and call the float versions of functions.",
    )
    .or_else(|| {
        report(
            &|line| line.text.starts_with("v_accvgpr"),
            "Moves to and from AGPRs",
            "Keep accumulators in one register file throughout the loop.",
        )
    })
    .or_else(|| {
        report(
            &|line| has_little_matrix && is_integer(line),
            "Moves and integer arithmetic",
            "Hoist address arithmetic out of the loop, or unroll it.",
        )
    })
}

pub(super) fn loop_overhead(subject: &Subject<'_>) -> Outcome {
    let count = |line: &Line| line.stalled_for(&[StallReason::ArbiterNotWin]);
    let advice = "Execute fewer instructions on that pipe. More waves will not help.";
    // These samples are hidden by definition, since another wave has the pipe.
    let sampled = |samples| {
        sampled_stall(samples, count, SAMPLE_PCT, "lose their pipe to another wave", advice)
            .map(|found| found.gaining(None))
    };
    either([subject.trace().map(traced_overhead), subject.stochastic().map(sampled)])
}

pub(super) fn divergence(subject: &Subject<'_>) -> Outcome {
    let finding = |input, lanes: f64, wave_size: f64| {
        let message = format!(
            "Vector instructions run with {lanes:.0} of {wave_size} lanes active on average."
        );
        let finding = Finding::new(
            message,
            "Give the lanes of a wave like work, or select instead of branching.",
        );
        let pct = 100.0 * lanes / wave_size;
        (pct < ACTIVE_LANES_PCT).then(|| {
            (finding.seen(input, "active lanes", (pct, "%"), ACTIVE_LANES_PCT), 1.0 - pct / 100.0)
        })
    };
    let counted = || {
        let wave_size = subject.launch().map_or(64.0, |(demand, _)| demand.wave_size.into());
        let (found, busy) = (
            finding("counters", subject.metric("valu.active_threads")?, wave_size),
            subject.metric("valu.utilization")?,
        );
        Ok(found
            .map(|(finding, wasted)| finding.gaining(gain::less_work(busy.min(100.0) * wasted))))
    };
    let sampled = || {
        let samples = subject.samples()?;
        let (profile, wave_size) = (&samples.profile, f64::from(need(samples.wave_size)?));
        let vector = |value: fn(&Line) -> u64| {
            profile.sum(|line| when(line.kind == Kind::Valu, value(line) as f64))
        };
        let (lanes, count) = (
            vector(|line| line.sampled.active_lanes.sum),
            vector(|line| line.sampled.active_lanes.count),
        );
        let unused = |line: &Line| {
            when(
                line.kind == Kind::Valu,
                line.cost * (wave_size - line.sampled.active_lanes.get().unwrap_or(wave_size)),
            )
        };
        let found = finding("samples", lanes / count, wave_size).zip(profile.worst(unused));
        Ok(found.map(|((finding, wasted), at)| {
            finding.at(profile, at).gaining(gain::less_work(profile.percent(count) * wasted))
        }))
    };
    either([sampled(), counted()])
}

pub(super) fn prologue_epilogue(subject: &Subject<'_>) -> Outcome {
    let trace = subject.trace()?;
    let (profile, outermost) =
        (&trace.profile, trace.profile.loops.iter().filter(|found| found.depth == 1));
    let (inside, exposed_inside) =
        outermost.fold((0.0, 0.0), |(time, cost), found| (time + found.time, cost + found.cost));
    let (pct, exposed) =
        (100.0 - trace.percent(inside), profile.sum(|line| line.cost) - exposed_inside);
    let outside = (0..profile.lines.len()).filter(|&at| profile.loop_of(at).is_none());
    let worst = outside.max_by(|&a, &b| profile.lines[a].cost.total_cmp(&profile.lines[b].cost));
    // Where the loops are the lesser part, there is no main loop to have a prologue.
    Ok(worst.filter(|_| pct > OUTSIDE_PCT && pct < 100.0 - OUTSIDE_PCT).map(|at| {
        let message = format!(
            "Code outside the loops takes {pct:.0}% of the time; {:.0}% is exposed there.",
            trace.percent(exposed)
        );
        Finding::new(
            message,
            "Give each wave more passes, or several tiles as a persistent kernel does.",
        )
        .at(profile, at)
        .seen("trace", "time outside loops", (pct, "% of resident cycles"), OUTSIDE_PCT)
        .gaining(gain::exposed(trace, exposed))
    }))
}

pub(super) fn instruction_fetch(subject: &Subject<'_>) -> Outcome {
    const ADVICE: &str = "Unroll and inline less, so that the hot code fits the instruction cache.";
    let count = |line: &Line| line.stalled_for(&[StallReason::NoInstructionAvailable]);
    let sampled = subject.stochastic().map(|samples| {
        sampled_stall(samples, count, FETCH_PCT, "wait for their next instruction", ADVICE)
    });
    let sized = subject.trace().map(|trace| {
        let (profile, main) = (&trace.profile, trace.profile.main_loop()?);
        let size = |&at: &usize| {
            Some(
                profile
                    .lines
                    .get(at + 1)?
                    .pc?
                    .address
                    .saturating_sub(profile.lines[at].pc?.address)
                    .min(16),
            )
        };
        let kib = main.lines.iter().filter_map(size).sum::<u64>() as f64 / 1024.0;
        let cache_kib =
            if subject.is_on("gfx942") || subject.is_on("gfx950") || subject.kernel.gpu.is_none() {
                64.0
            } else {
                32.0
            };
        let message =
            format!("The main loop runs {kib:.0} KiB of code; the cache holds {cache_kib}.");
        let finding = Finding::new(message, ADVICE);
        let finding = finding.at(profile, main.bounds().0).seen(
            "code",
            "size of the main loop",
            (kib, "KiB"),
            cache_kib,
        );
        (kib > cache_kib).then(|| finding.gaining(gain::held(trace, &[Cause::Other])))
    });
    let counted = || {
        let hits = subject.metric("icache.hit_rate")?;
        let finding = Finding::new(
            format!("The instruction cache hits only {hits:.0}% of its requests."),
            ADVICE,
        );
        let applies = hits < ICACHE_HIT_PCT && subject.metric("icache.requests")? > FEWEST_FETCHES;
        Ok(applies.then(|| {
            finding.seen("counters", "instruction cache hits", (hits, "%"), ICACHE_HIT_PCT)
        }))
    };
    either([sampled, sized, counted()])
}
