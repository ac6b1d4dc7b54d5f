//! The checks that say what bounds a kernel.

use wavelens_isa::Unit;

use super::diagnosis::bound::Diagnosis::*;
use super::gain;
use super::observation::{Input, Miss, Outcome, SeenIn, first, found, need, require};
use super::subject::Subject;
use crate::thresholds::*;
use crate::{Cause, Roof};

/// Without its traffic and peak, nobody can say that memory is not full.
fn need_dram(subject: &Subject<'_>) -> Result<(), Miss> {
    need(subject.counters()?.bandwidth_pct.contains_key("HBM").then_some(()))
}

/// The same for the pipes. A kernel that has no instruction for one does not need its counter.
fn need_pipes(subject: &Subject<'_>) -> Result<(), Miss> {
    let is_known = |pipe, instructions| {
        subject.metric(pipe).is_ok() || subject.metric(instructions) == Ok(0.0)
    };
    let are_known = is_known("mfma.utilization", "instructions.mfma")
        && is_known("lds.utilization", "instructions.lds");
    subject.metric("valu.utilization")?;
    need((are_known || !subject.counters()?.has_unknown_pipe).then_some(()))
}

pub(super) fn counted_bandwidth(subject: &Subject<'_>) -> Outcome {
    let counters = subject.counters()?;
    let levels = counters.bandwidth_pct.iter().map(|(level, &(pct, is_measured))| {
        let measure = if level == "HBM" && !is_measured { STREAMING } else { BANDWIDTH };
        (pct / measure.threshold.unwrap_or(100.0), level.clone(), pct, is_measured, measure)
    });
    let (_, level, pct, is_measured, measure) = need(levels.max_by(|a, b| a.0.total_cmp(&b.0)))?;
    if !measure.fires(pct) {
        need_dram(subject)?;
    }
    let outdoes =
        |key, busy: Measure| subject.metric(key).is_ok_and(|it| busy.fires(it) && it > pct);
    require(!outdoes("valu.utilization", VALU_BUSY) && !outdoes("mfma.utilization", MATRIX_BUSY))?;
    let is_roof = pct <= 100.0 && !counters.outrun_peaks.contains(&level);
    let level = subject.level_name(&level).to_owned();
    let diagnosis = match pct >= NEAR_THE_ROOF_PCT && is_roof {
        true => MemoryAtRoof { level, pct, is_measured },
        false => MemoryFull { level, pct, is_measured },
    };
    let ceiling = gain::roof(pct).filter(|_| pct <= 100.0);
    diagnosis.seen_in(Input::Counters).gaining(ceiling).given(measure, pct)
}

/// Conflicts keep the LDS busy too, without moving bytes.
pub(super) fn counted_lds(subject: &Subject<'_>) -> Outcome {
    let pct = need(subject.metric("lds.utilization").ok().filter(|&pct| LDS_BUSY.fires(pct)))?;
    let is_above = |key| subject.metric(key).is_ok_and(|other| other > pct);
    require(!is_above("valu.utilization") && !is_above("mfma.utilization"))?;
    LdsFull { pct }.seen_in(Input::Counters).gaining(gain::roof(pct)).given(LDS_BUSY, pct)
}

pub(super) fn traced_bandwidth(subject: &Subject<'_>) -> Outcome {
    let (trace, traffic) = (subject.waves()?, need(subject.kernel.traffic)?);
    // Counters see cache hits and a trace does not, so they settle it.
    require(need_dram(subject).is_err())?;
    let pipe_pct = trace.percent(trace.busy_cycles(Unit::Matrix).max(trace.valu_cycles));
    let (diagnosis, measure, pct) = match found(traffic.roof)? {
        Roof::Dram => {
            let (pct, peak_gbps) = need(traffic.dram_pct.zip(traffic.peak_gbps))?;
            (DramAtRoof { pct, peak_gbps }, TRACED_DRAM, pct)
        }
        Roof::InFlight => {
            let capacity = f64::from(need(subject.target().paths().in_flight_bytes)?);
            let (bytes, round_trip) = need(traffic.in_flight_bytes.zip(traffic.round_trip_cycles))?;
            (
                FlightFull { bytes, round_trip },
                IN_FLIGHT_AT_ROOF,
                (100.0 * bytes / capacity).min(100.0),
            )
        }
    };
    require(pipe_pct < pct)?;
    diagnosis.seen_in(Input::Trace).gaining(gain::roof(pct)).given(measure, pct)
}

fn busy_pipe(input: Input, valu_pct: f64, matrix_pct: f64) -> Outcome {
    let mut pipes = [(Unit::Matrix, MATRIX_BUSY, matrix_pct), (Unit::Valu, VALU_BUSY, valu_pct)];
    pipes.sort_by(|a, b| b.2.total_cmp(&a.2));
    first(pipes.map(|(pipe, measure, pct)| {
        PipeFull { pipe, pct }.seen_in(input).gaining(gain::roof(pct)).given(measure, pct)
    }))
}

fn always_working(input: Input, pct: f64) -> Outcome {
    AlwaysWorking { pct }.seen_in(input).given(WORKING, pct)
}

pub(super) fn counted_compute(subject: &Subject<'_>) -> Outcome {
    let [valu, matrix] = ["valu.utilization", "mfma.utilization"].map(|key| subject.metric(key));
    let outcome = busy_pipe(Input::Counters, valu.unwrap_or(0.0), matrix.unwrap_or(0.0));
    outcome.or_else(|quiet| need_pipes(subject).and(Err(quiet)))
}

pub(super) fn traced_compute(subject: &Subject<'_>) -> Outcome {
    let trace = subject.waves()?;
    let matrix_pct = trace.percent(trace.busy_cycles(Unit::Matrix));
    busy_pipe(Input::Trace, trace.percent(trace.valu_cycles), matrix_pct)
        .or_else(|_| always_working(Input::Trace, 100.0 - trace.percent(trace.exposed_cycles)))
}

pub(super) fn sampled_compute(subject: &Subject<'_>) -> Outcome {
    let idle = need(subject.samples()?.counts.simd_idle.get())?;
    always_working(Input::Samples, 100.0 - 100.0 * idle)
}

pub(super) fn traced_latency(subject: &Subject<'_>) -> Outcome {
    let trace = subject.waves()?;
    let pct = trace.percent(trace.exposed_cycles);
    let mut causes = Vec::from(Cause::ALL.map(|cause| (cause, trace.exposed_pct(cause))));
    causes.retain(|&(_, pct)| pct >= NAMED_CAUSE_PCT);
    causes.sort_by(|a, b| b.1.total_cmp(&a.1));
    causes.truncate(3);
    let ceiling = gain::exposed(trace, trace.exposed_cycles);
    PipesIdle { pct, causes }.seen_in(Input::Trace).gaining(ceiling).given(EXPOSED, pct)
}

pub(super) fn counted_latency(subject: &Subject<'_>) -> Outcome {
    need_dram(subject)?;
    need_pipes(subject)?;
    let waiting = subject.metric("wave.dependency_wait_cycles")?
        + subject.metric("wave.issue_wait_cycles")?;
    let pct = 100.0 * waiting / subject.metric("wave.cycles")?;
    let (busiest, busiest_pct) = need(gain::busiest(subject))?;
    WavesWaiting { pct: pct.min(100.0), busiest: busiest.into(), busiest_pct }
        .seen_in(Input::Counters)
        .gaining(gain::parallelism(subject, f64::INFINITY))
        .given(WAVES_WAITING, pct)
}

pub(super) fn sampled_latency(subject: &Subject<'_>) -> Outcome {
    let samples = subject.samples()?;
    let (profile, idle) = (&samples.profile, samples.counts.simd_idle.get());
    let at_waits = profile.sum(|it| matches!(it.unit(), Unit::Wait | Unit::Barrier), |it| it.cost);
    let pct = idle.map_or(profile.percent(at_waits), |idle| 100.0 * idle);
    let diagnosis = if idle.is_some() { SimdsIdle { pct } } else { SamplesWaiting { pct } };
    let ceiling = gain::sampled(samples, profile.instructions.iter().map(|it| it.cost));
    diagnosis.seen_in(Input::Samples).gaining(ceiling).given(SAMPLES_WAITING, pct)
}
