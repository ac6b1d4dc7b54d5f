//! The checks of a kernel's grid, its registers and LDS, and how many of its waves they let in.

use wavelens_code::Limiter;
use wavelens_core::Generation;

use super::diagnosis::launch::Diagnosis::*;
use super::finding::Verdict::{BandwidthBound, ComputeBound, LatencyBound};
use super::gain;
use super::observation::{Input, Miss, Outcome, SeenIn, found, need, require};
use super::phrases::Step;
use super::subject::Subject;
use crate::Launched;
use crate::thresholds::*;
use crate::{Cause, EditKind};

/// The workgroups of the grid, and the compute units.
fn grid(subject: &Subject<'_>) -> Result<(f64, f64), Miss> {
    let Launched { launch, compute_units } = need(subject.kernel.launched())?;
    let size = need(launch.workgroup_size.filter(|&size| size > 0))?;
    let workgroups = need(launch.grid_size)?.div_ceil(size.into());
    Ok((workgroups as f64, need(compute_units)?))
}

/// Where the grid was recorded.
fn grid_input(subject: &Subject<'_>) -> Input {
    subject.counters().map_or(Input::Timeline, |_| Input::Counters)
}

fn is_small_grid(subject: &Subject<'_>) -> bool {
    grid(subject).is_ok_and(|(workgroups, units)| workgroups < units)
}

/// The workgroups that fit a compute unit; a fraction where two units share them.
fn workgroups_per_cu(subject: &Subject<'_>) -> Result<f64, Miss> {
    let (demand, occupancy) = subject.launch()?;
    Ok(occupancy.waves_per_simd * subject.kernel.simds_per_cu() / f64::from(demand.waves()))
}

/// Whether the measured occupancy comes near `waves_per_simd`, or is not known.
fn is_at(subject: &Subject<'_>, waves_per_simd: f64) -> bool {
    subject.kernel.waves_per_simd().is_none_or(|it| it >= AT_THE_LIMIT * waves_per_simd)
}

pub(super) fn small_grid(subject: &Subject<'_>) -> Outcome {
    let (workgroups, units) = grid(subject)?;
    require(subject.verdict != BandwidthBound)?;
    // So short a kernel is mostly its launch, on however many CUs.
    require(subject.kernel.mean_ns().is_none_or(|it| it >= SHORT_DISPATCH_NS))?;
    SmallGrid { workgroups, units }
        .seen_in(grid_input(subject))
        .gaining(gain::parallelism(subject, units / workgroups))
        .given(WORKGROUPS.at(units), workgroups)
}

pub(super) fn partial_round(subject: &Subject<'_>) -> Outcome {
    let ((workgroups, units), (_, occupancy)) = (grid(subject)?, subject.launch()?);
    // A compute-bound kernel gains nothing from sharing a CU, so a round is one for each.
    let is_compute_bound = subject.verdict == ComputeBound;
    let at_once = if is_compute_bound { units } else { units * workgroups_per_cu(subject)? };
    let rounds = workgroups / at_once;
    let waste = rounds.ceil() / rounds;
    require(rounds > 1.0 && subject.verdict != BandwidthBound)?;
    require(is_compute_bound || is_at(subject, occupancy.waves_per_simd / waste))?;
    // Where memory is busy, the last few workgroups get more of it and finish sooner.
    require(
        is_compute_bound || subject.counters()?.bandwidth_pct.values().all(|it| it.0 <= IN_USE_PCT),
    )?;
    let found = PartialRound { workgroups, at_once }.seen_in(grid_input(subject));
    found.gaining(Some((waste, "whole rounds"))).given(WASTED_ROUND, waste)
}

pub(super) fn slow_engine(subject: &Subject<'_>) -> Outcome {
    let trace = subject.kernel.trace.as_ref();
    let trace = need(trace.filter(|trace| trace.is_whole && trace.engine_cycles.len() > 1))?;
    let cycles = trace.engine_cycles.iter().map(|cycles| cycles.0 as f64);
    let mean = cycles.clone().sum::<f64>() / trace.engine_cycles.len() as f64;
    let ratio = cycles.fold(0.0, f64::max) / mean;
    // With only a few waves for each engine, an uneven split is rounding and not a flaw.
    require(subject.few_launched().is_none() && !subject.proposes(&[EditKind::Balance]))?;
    let found = SlowEngine { ratio }.seen_in(Input::Trace);
    found.gaining(Some((ratio, "even engines"))).given(SLOW_ENGINE, ratio)
}

pub(super) fn unused_lanes(subject: &Subject<'_>) -> Outcome {
    // A dispatch's record gives the workgroup even where it leaves out part of its LDS.
    let counted = subject.kernel.launched().and_then(|it| it.launch.workgroup_size);
    let code = subject.kernel.code.as_ref().filter(|it| it.is_launch_known || counted.is_some());
    let demand = need(code.and_then(|code| code.demand))?;
    let (size, wave_size) = (counted.unwrap_or(demand.workgroup_size), demand.wave_size);
    let lanes = f64::from(size.div_ceil(wave_size)) * f64::from(wave_size);
    require(lanes > size.into())?;
    // Fuller waves gain only where there are more waves than the GPU runs at once.
    require(subject.few_launched().is_none())?;
    let is_small = is_small_grid(subject);
    require(!(is_small && subject.kernel.mean_ns().is_some_and(|it| it < SHORT_DISPATCH_NS)))?;
    UnusedLanes { size, lanes, wave_size }
        .seen_in(Input::Code)
        .gaining(gain::parallelism(subject, lanes / f64::from(size)).filter(|_| !is_small))
        .given(WORKGROUP_SIZE, size.into())
}

pub(super) fn uneven_simds(subject: &Subject<'_>) -> Outcome {
    let (demand, occupancy) = subject.launch()?;
    let (each, is_gfx9) =
        (occupancy.waves_per_simd, subject.target().generation == Generation::Gfx9);
    require(is_gfx9 && each.fract() > 0.0 && subject.verdict == LatencyBound)?;
    UnevenSimds { waves: demand.waves(), each }
        .seen_in(Input::Code)
        .gaining(gain::parallelism(subject, each.ceil() / each))
        .given(WORKGROUP_SIZE, demand.workgroup_size.into())
}

fn resource_limit(subject: &Subject<'_>, limiter: Limiter) -> Outcome {
    let (demand, occupancy) = subject.launch()?;
    let (waves, next) = (occupancy.waves_per_simd, found(occupancy.next_step)?);
    let pct = |fewer: u32, used: u32| 100.0 * f64::from(fewer) / f64::from(used.max(1));
    let (vgprs, bytes) = (demand.vgprs, demand.lds_bytes);
    let (vgpr_pct, lds_pct) = (pct(next.fewer_vgprs, vgprs), pct(next.fewer_lds_bytes, bytes));
    let fitting = workgroups_per_cu(subject)?;
    // A replay of the whole CU has tried more waves, and said what they gain.
    require(subject.forecast().is_none_or(|it| it.is_partial))?;
    require(subject.verdict == LatencyBound && is_at(subject, waves))?;
    // More waves would only queue for a full address unit.
    require(!subject.metric("ta.utilization").is_ok_and(|pct| ADDRESS_UNIT.fires(pct)))?;
    require(!grid(subject).is_ok_and(|(workgroups, units)| workgroups <= units * fitting))?;
    let step = Step {
        waves,
        next_waves: next.waves_per_simd,
        fewer_pct: vgpr_pct.max(lds_pct),
        has_other_limit: occupancy.limiters.len() > 1,
    };
    // Where both must shrink there is one finding, about the one that must shrink more.
    let (diagnosis, measure, used) = match (limiter, vgpr_pct >= lds_pct) {
        (Limiter::Vgprs, true) => (TooManyVgprs { vgprs, step }, VGPRS_USED, vgprs),
        (Limiter::Lds, false) => (TooMuchLds { bytes, step }, LDS_USED, bytes),
        _ => return Err(Miss::Quiet),
    };
    let ceiling = gain::parallelism(subject, step.next_waves / waves);
    diagnosis
        .seen_in(Input::Code)
        .gaining(ceiling.filter(|_| step.fewer_pct <= NEAR_STEP_PCT))
        .given(measure, used.into())?
        .given(TO_NEXT_STEP, step.fewer_pct)
}

pub(super) fn vgpr_limit(subject: &Subject<'_>) -> Outcome {
    resource_limit(subject, Limiter::Vgprs)
}

pub(super) fn lds_limit(subject: &Subject<'_>) -> Outcome {
    resource_limit(subject, Limiter::Lds)
}

pub(super) fn occupancy_gap(subject: &Subject<'_>) -> Outcome {
    let limit = subject.launch()?.1.waves_per_simd;
    let measured = need(subject.kernel.waves_per_simd())?;
    let input = match (subject.waves(), subject.counters()) {
        (Ok(_), _) => Input::Trace,
        (_, Ok(_)) => Input::Counters,
        _ => Input::Samples,
    };
    let is_short = subject.kernel.mean_ns().is_some_and(|it| it < SHORT_DISPATCH_NS);
    require(subject.verdict == LatencyBound && !is_small_grid(subject))?;
    require(!(is_short && input == Input::Counters))?;
    // More waves would only lengthen a queue that accesses stall at already.
    require(
        !subject.waves().is_ok_and(|it| SCATTERED_CHAIN.fires(it.exposed_pct(Cause::MemoryIssue))),
    )?;
    let diagnosis = match subject.few_launched() {
        Some(launched) => FewWaves { measured, limit, launched },
        None => EmptySlots { measured, limit },
    };
    // A trace sees one CU of each engine, and cannot tell whether there is work for more waves.
    let ceiling =
        subject.counters().ok().and_then(|_| gain::parallelism(subject, limit / measured));
    diagnosis
        .seen_in(input)
        .gaining(ceiling)
        .given(OCCUPANCY.at(FAR_BELOW_THE_LIMIT * limit), measured)
}

pub(super) fn spills(subject: &Subject<'_>) -> Outcome {
    let vgprs = need(subject.spilled_vgprs())?;
    // Where the instructions were measured, they have shown what the spills cost.
    require(subject.trace().is_err())?;
    Spills { vgprs }.seen_in(Input::Code).given(SPILLED_VGPRS, vgprs.into())
}
