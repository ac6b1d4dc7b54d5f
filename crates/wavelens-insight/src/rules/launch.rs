//! Rules about how a kernel is launched, and how many of its waves fit.

use wavelens_code::Limiter;
use wavelens_core::{Generation, counted};

use super::subject::{Subject, when};
use super::{Finding, Outcome, SHORT_DISPATCH_NS, Verdict, either, gain, need};

const WASTED_ROUND: f64 = 1.15;
const SCRATCH_PCT: f64 = 2.0;
const SLOW_ENGINE: f64 = 1.3;
/// Below this share of the limit, the limit is not what holds occupancy down.
const AT_THE_LIMIT: f64 = 0.7;
/// To give up more of a resource takes other tiles, and so a kernel that was not measured.
const NEAR_STEP: f64 = 0.125;
/// An engine that launched fewer waves had too few to go round its compute units.
const FEW_LAUNCHED: u64 = 64;
const FAR_BELOW_THE_LIMIT: f64 = 0.5;

/// The workgroups of the grid, and the compute units.
fn grid(subject: &Subject<'_>) -> Result<(f64, f64), super::Lacking> {
    let counters = subject.counters()?;
    let size = need(counters.launch.workgroup_size.filter(|&size| size > 0))?;
    Ok((
        need(counters.launch.grid_size)?.div_ceil(size.into()) as f64,
        need(counters.compute_units)?,
    ))
}

fn is_small_grid(subject: &Subject<'_>) -> bool {
    grid(subject).is_ok_and(|(workgroups, units)| workgroups < units)
}

/// Whether the measured occupancy comes near `waves_per_simd`, or is not known.
fn is_at(subject: &Subject<'_>, waves_per_simd: f64) -> bool {
    subject.kernel.waves_per_simd().is_none_or(|it| it >= AT_THE_LIMIT * waves_per_simd)
}

/// The waves that a traced engine launched on average, if they were few.
fn few_launched(subject: &Subject<'_>) -> Option<u64> {
    let trace = subject.kernel.trace.as_ref().filter(|trace| trace.is_whole)?;
    let each = trace.launched_waves.div_ceil(trace.engine_cycles.len().max(1) as u64);
    (1..FEW_LAUNCHED).contains(&each).then_some(each)
}

pub(super) fn small_grid(subject: &Subject<'_>) -> Outcome {
    let (workgroups, units) = grid(subject)?;
    Ok((workgroups < units && subject.verdict != Verdict::BandwidthBound).then(|| {
        let message = format!("The grid has {} for {units} CUs.", counted(workgroups, "workgroup"));
        Finding::new(
            message,
            "Make more workgroups: smaller tiles, split-K, or several problems in one launch.",
        )
        .seen("counters", "workgroups", (workgroups, "workgroups"), units)
        .gaining(gain::parallelism(subject, units / workgroups))
    }))
}

pub(super) fn tail(subject: &Subject<'_>) -> Outcome {
    let last_round = || {
        let ((workgroups, units), (_, occupancy)) = (grid(subject)?, subject.launch()?);
        // A compute-bound kernel gains nothing from sharing a CU, so a round is one for each.
        let at_once = if subject.verdict == Verdict::ComputeBound {
            units
        } else {
            units * f64::from(occupancy.workgroups)
        };
        let rounds = workgroups / at_once;
        let waste = rounds.ceil() / rounds;
        let is_filled = subject.verdict == Verdict::ComputeBound
            || is_at(subject, occupancy.waves_per_simd / waste);
        let message = format!(
            "{workgroups} workgroups take {rounds:.2} rounds of {at_once}, so the last round \
             leaves CUs idle."
        );
        let advice = format!("Make the grid a multiple of {at_once}, or use a persistent kernel.");
        let finding = Finding::new(message, advice)
            .seen("counters", "rounds, rounded up over exact", (waste, "ratio"), WASTED_ROUND)
            .gaining(Some((waste, "whole rounds")));
        let applies = rounds > 1.0 && waste > WASTED_ROUND && is_filled;
        Ok((applies && subject.verdict != Verdict::BandwidthBound).then_some(finding))
    };
    let slow_engine = || {
        let trace = need(
            subject
                .kernel
                .trace
                .as_ref()
                .filter(|trace| trace.is_whole && trace.engine_cycles.len() > 1),
        )?;
        let cycles = trace.engine_cycles.iter().map(|cycles| cycles.0 as f64);
        let ratio = cycles.clone().fold(0.0, f64::max)
            / (cycles.sum::<f64>() / trace.engine_cycles.len() as f64);
        // With only a few waves for each engine, an uneven split is rounding and not a flaw.
        Ok((ratio > SLOW_ENGINE && few_launched(subject).is_none()).then(|| {
            let message =
                format!("The slowest shader engine runs {ratio:.1} times as long as the mean one.");
            Finding::new(
                message,
                "Even out the work of the workgroups, or start the longest ones first.",
            )
            .seen("trace", "slowest engine over the mean", (ratio, "ratio"), SLOW_ENGINE)
            .gaining(Some((ratio, "even engines")))
        }))
    };
    either([last_round(), slow_engine()])
}

pub(super) fn workgroup_shape(subject: &Subject<'_>) -> Outcome {
    let (demand, occupancy) = subject.launch()?;
    let (size, lanes) =
        (demand.workgroup_size, f64::from(demand.waves()) * f64::from(demand.wave_size));
    let evidence = |finding: Finding| {
        finding.seen("code", "workgroup size", (size.into(), "work-items"), None)
    };
    if lanes > size.into() {
        let message = format!(
            "A workgroup of {} leaves {} of its {lanes} lanes unused.",
            counted(size, "work-item"),
            lanes - f64::from(size)
        );
        let finding = Finding::new(
            message,
            format!("Make the workgroup a multiple of {}.", demand.wave_size),
        );
        // Fuller waves gain only where there are more waves than the GPU runs at once.
        let is_small = few_launched(subject).is_some() || is_small_grid(subject);
        let gain = gain::parallelism(subject, lanes / f64::from(size)).filter(|_| !is_small);
        return Ok(Some(evidence(finding).gaining(gain)));
    }
    let is_gfx9 = subject.kernel.gpu.is_some_and(|gpu| gpu.generation == Generation::Gfx9);
    let waves = occupancy.waves_per_simd;
    Ok((is_gfx9 && waves.fract() > 0.0 && subject.verdict == Verdict::LatencyBound).then(|| {
        let message = format!(
            "Workgroups of {} load the four SIMDs unevenly, with {waves} waves each.",
            counted(demand.waves(), "wave")
        );
        evidence(Finding::new(message, "Make the workgroup a multiple of 256."))
            .gaining(gain::parallelism(subject, waves.ceil() / waves))
    }))
}

fn resource_limit(subject: &Subject<'_>, limiter: Limiter, advice: &str) -> Outcome {
    let (demand, occupancy) = subject.launch()?;
    let (limit, Some(step)) = (occupancy.waves_per_simd, occupancy.next_step) else {
        return Ok(None);
    };
    let share = |fewer: u32, used: u32| f64::from(fewer) / f64::from(used.max(1));
    let vgprs = (share(step.fewer_vgprs, demand.vgprs), Limiter::Vgprs, demand.vgprs, "VGPRs");
    let lds_bytes = demand.lds_bytes;
    let lds = (share(step.fewer_lds_bytes, lds_bytes), Limiter::Lds, lds_bytes, "LDS bytes");
    // Where both must shrink there is one finding, about the one that must shrink more.
    let (distance, harder, used, unit) = if vgprs.0 >= lds.0 { vgprs } else { lds };
    let has_more_waves = grid(subject)
        .map_or(true, |(workgroups, units)| workgroups > units * f64::from(occupancy.workgroups));
    let applies = subject.verdict == Verdict::LatencyBound
        && harder == limiter
        && distance > 0.0
        && is_at(subject, limit)
        && has_more_waves;
    let message = format!(
        "{used} {unit} allow {} per SIMD, too few to hide the waits; \
         {:.0}% fewer would allow {}{}.",
        counted(limit, "wave"),
        (100.0 * distance).ceil(),
        step.waves_per_simd,
        if occupancy.limiters.len() > 1 { ", if the other limit gave way too" } else { "" },
    );
    let gain = gain::parallelism(subject, step.waves_per_simd / limit);
    let finding = Finding::new(message, advice)
        .seen("code", "use of the limiting resource", (used.into(), unit), None)
        .seen("code", "to give up for the next step", (100.0 * distance, "%"), None)
        .gaining(gain.filter(|_| distance <= NEAR_STEP));
    Ok(applies.then_some(finding))
}

pub(super) fn vgpr_limit(subject: &Subject<'_>) -> Outcome {
    resource_limit(
        subject,
        Limiter::Vgprs,
        "Set waves_per_eu or launch bounds, or load straight to LDS. Check that nothing spills.",
    )
}

pub(super) fn lds_limit(subject: &Subject<'_>) -> Outcome {
    resource_limit(subject, Limiter::Lds, "Use smaller tiles, or swizzle instead of padding.")
}

pub(super) fn occupancy_gap(subject: &Subject<'_>) -> Outcome {
    let (limit, measured) =
        (subject.launch()?.1.waves_per_simd, need(subject.kernel.waves_per_simd())?);
    let threshold = FAR_BELOW_THE_LIMIT * limit;
    let input = match (subject.waves(), subject.counters()) {
        (Ok(_), _) => "trace",
        (_, Ok(_)) => "counters",
        _ => "samples",
    };
    let is_diluted =
        input == "counters" && subject.kernel.mean_ns().is_some_and(|it| it < SHORT_DISPATCH_NS);
    let held = format!("A SIMD holds {measured:.1} waves on average, where {limit} would fit");
    let finding = match few_launched(subject) {
        Some(waves) => Finding::new(
            format!("{held}: a shader engine launched only {}.", counted(waves, "wave")),
            "Launch more workgroups: smaller tiles, split-K, or several problems at once.",
        ),
        None => Finding::new(
            held + ".",
            "Launch more waves, or make each live longer so that launching keeps up.",
        ),
    };
    // A trace sees one CU of each engine, and cannot tell whether there is work for more waves.
    let gain = subject.counters().ok().and_then(|_| gain::parallelism(subject, limit / measured));
    let finding = finding
        .seen(input, "measured occupancy", (measured, "waves per SIMD"), threshold)
        .gaining(gain);
    let applies = measured < threshold && subject.verdict == Verdict::LatencyBound;
    Ok((applies && !is_small_grid(subject) && !is_diluted).then_some(finding))
}

pub(super) fn spill(subject: &Subject<'_>) -> Outcome {
    const ADVICE: &str =
        "Shorten live ranges, declare the workgroup size, and index local arrays with constants.";
    let spills = subject.kernel.code.as_ref().and_then(|code| code.resources.as_ref()?.vgpr_spills);
    let in_loops = || {
        let profile = need(subject.kernel.profile())?;
        let is_scratch = |line: &crate::Line| line.has_run() && line.text.starts_with("scratch_");
        let looped = profile
            .loops
            .iter()
            .flat_map(|found| &found.lines)
            .copied()
            .find(|&at| is_scratch(&profile.lines[at]));
        let cost = profile.sum(|line| {
            when(is_scratch(line), line.cost + line.traced.blamed_cycles + line.traced.busy_cycles)
        });
        Ok(looped.filter(|_| profile.percent(cost) > SCRATCH_PCT).map(|at| {
            let spilled = spills
                .filter(|&spills| spills > 0)
                .map(|spills| format!(" The compiler spilled {}.", counted(spills, "VGPR")));
            let message = format!(
                "Scratch accesses in a loop take {:.0}% of the time.{}",
                profile.percent(cost),
                spilled.unwrap_or_default()
            );
            let input = if subject.trace().is_ok() { "trace" } else { "samples" };
            Finding::new(message, ADVICE)
                .at(profile, at)
                .seen(input, "time in scratch accesses", (profile.percent(cost), "%"), None)
                .gaining(subject.trace().ok().and_then(|_| gain::less_work(profile.percent(cost))))
        }))
    };
    let declared = need(spills).map(|spills| {
        let finding = Finding::new(
            format!("The compiler spilled {} to scratch memory.", counted(spills, "VGPR")),
            ADVICE,
        );
        (spills > 0)
            .then(|| finding.seen("code", "spilled VGPRs", (spills.into(), "registers"), 0.0))
    });
    either([in_loops(), declared])
}
