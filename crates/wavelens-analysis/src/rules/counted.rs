//! The checks that read hardware counters.

use super::diagnosis::code::Diagnosis::{IdleLanes, NoMatrix};
use super::diagnosis::counted::Diagnosis::{self, *};
use super::finding::Verdict;
use super::gain;
use super::observation::{Input, Miss, Observation, Outcome, SeenIn, first, need, require};
use super::subject::Subject;
use crate::thresholds::*;

fn counted(diagnosis: impl SeenIn) -> Observation {
    diagnosis.seen_in(Input::Counters)
}

/// The cache lookups of a mean memory instruction.
fn lookups(subject: &Subject<'_>) -> Result<f64, Miss> {
    Ok(subject.metric("l1.accesses")? / subject.metric("ta.instructions")?)
}

/// The address unit is full while all else rests, so it is stalled, and for no known time.
pub(super) fn held_accesses(subject: &Subject<'_>) -> Outcome {
    let (pct, units) =
        (subject.metric("ta.utilization")?, need(subject.counters()?.compute_units)?);
    let busy_cycles = pct / 100.0 * subject.metric("kernel.cycles")? * units;
    let cycles = busy_cycles / subject.metric("ta.instructions")?;
    require(subject.verdict == Verdict::LatencyBound)?;
    require(gain::busiest_pct(subject) < Some(AT_REST_PCT))?;
    counted(HeldAccesses { cycles }).given(ADDRESS_UNIT, pct)?.given(HELD_CYCLES, cycles)
}

pub(super) fn address_unit(subject: &Subject<'_>) -> Outcome {
    let pct = subject.metric("ta.utilization")?;
    require(subject.verdict == Verdict::LatencyBound)?;
    // Scattered lanes are the cause then, and have a finding of their own.
    require(scattered_lanes(subject).is_err())?;
    let next = gain::busiest_pct(subject).filter(|&next| next > AT_REST_PCT);
    let diagnosis = match lookups(subject) {
        Ok(lookups) if lookups < NARROW_LOOKUPS => ManyNarrowAccesses { pct, lookups },
        _ => AddressUnitFull { pct },
    };
    counted(diagnosis).gaining(next.and_then(gain::roof)).given(ADDRESS_UNIT, pct)
}

pub(super) fn scattered_lanes(subject: &Subject<'_>) -> Outcome {
    let (coalescing, lookups) = (subject.metric("l1.coalescing")?, lookups(subject)?);
    require(subject.verdict != Verdict::ComputeBound)?;
    // Where neither the address unit nor memory is busy, the cost is latency, which has no counter.
    let levels = subject.counters()?.bandwidth_pct.values().map(|&(pct, _)| pct);
    let busy = levels.chain(subject.metric("ta.utilization")).fold(0.0, f64::max);
    let ceiling = gain::less_work(busy.min(100.0) * (1.0 - 16.0 / lookups));
    counted(ScatteredLanes { lookups })
        .gaining(ceiling.filter(|_| busy > IN_USE_PCT))
        .given(COALESCING, coalescing)?
        .given(LOOKUPS, lookups)
}

pub(super) fn small_reads(subject: &Subject<'_>) -> Outcome {
    let pct = 100.0 * subject.metric("fabric.reads_32b")? / subject.metric("fabric.reads")?;
    require(subject.verdict != Verdict::ComputeBound)?;
    counted(SmallReads { pct }).given(SMALL_READS, pct)
}

/// Counters do not give a kernel's shape. But its FLOPs say how large a square product is, whose
/// operands are the least that any product with those FLOPs has.
pub(super) fn operands_reread(subject: &Subject<'_>) -> Outcome {
    const TYPES: [(&str, f64); 6] = [
        ("mfma.flops_f6f4", 0.5),
        ("mfma.flops_f8", 1.0),
        ("mfma.flops_f16", 2.0),
        ("mfma.flops_bf16", 2.0),
        ("mfma.flops_f32", 4.0),
        ("mfma.flops_f64", 8.0),
    ];
    let counters = subject.counters()?;
    let types = TYPES.into_iter().filter_map(|(key, size)| Some((counters.total(key)?, size)));
    let (flops, size) = need(types.max_by(|a, b| a.0.total_cmp(&b.0)))?;
    let bytes = need(counters.total("fabric.read_bandwidth"))?;
    let (pct, _) = *need(counters.bandwidth_pct.get("HBM"))?;
    require(subject.verdict != Verdict::ComputeBound && pct > IN_USE_PCT)?;
    require(counters.rival.is_some() || flops > SKINNY_INTENSITY * bytes)?;
    let times = bytes / (2.0 * (flops / 2.0).powf(2.0 / 3.0) * size);
    counted(OperandsReread { bytes, times, rival: counters.rival.clone() })
        .gaining(subject.metric("mfma.utilization").ok().and_then(gain::roof))
        .given(TIMES_READ, times)
}

pub(super) fn cache_misses(subject: &Subject<'_>) -> Outcome {
    let levels = [("l2.hit_rate", "L2", "HBM", L2_HITS), ("l1.hit_rate", "L1", "L2", L1_HITS)];
    // The hit rate counts writes too, and half of a stream's writes hit the line of the other half.
    let read_hits =
        || Ok(100.0 - 100.0 * subject.metric("fabric.reads")? / subject.metric("l2.reads")?);
    first(levels.map(|(key, cache, level, measure)| {
        let hit_pct = subject.metric(key)?;
        let (next_pct, _) = *need(subject.counters()?.bandwidth_pct.get(level))?;
        let reuse = read_hits().or_else(|_: Miss| subject.metric("l2.hit_rate"))?;
        require(reuse >= STREAMING_HIT_PCT && scattered_lanes(subject).is_err())?;
        require(next_pct > MISS_TRAFFIC_PCT && subject.verdict != Verdict::ComputeBound)?;
        let bytes = subject.counters()?.total("fabric.read_bandwidth").filter(|_| level == "HBM");
        let next = subject.level_name(level);
        counted(CacheMisses { cache, hit_pct, next, next_pct, bytes }).given(measure, hit_pct)
    }))
}

pub(super) fn hot_channel(subject: &Subject<'_>) -> Outcome {
    let ratio = need(subject.counters()?.channel_imbalance)?;
    let found = counted(HotChannel { ratio }).given(CHANNEL_RATIO, ratio)?;
    require(subject.metric("l2.requests")? > FEWEST_L2_REQUESTS)?;
    require(subject.verdict != Verdict::ComputeBound)?;
    Ok(found.gaining(gain::parallelism(subject, ratio)))
}

pub(super) fn memory_stall(subject: &Subject<'_>) -> Outcome {
    type Sign = (&'static str, fn(f64) -> Diagnosis);
    const DEEPEST_FIRST: [Sign; 6] = [
        ("fabric.remote_read_share", |pct| RemoteReads { pct }),
        ("fabric.atomic_share", |pct| Atomics { pct }),
        ("fabric.write_starvation", |pct| WritesStall { pct }),
        ("l1.stall_on_l2_request", |pct| RequestsStall { pct }),
        ("l1.read_tag_stall", |pct| TagConflicts { pct, are_writes: false }),
        ("l1.write_tag_stall", |pct| TagConflicts { pct, are_writes: true }),
    ];
    let is_relevant = subject.verdict != Verdict::ComputeBound
        && subject.metric("l2.requests")? > FEWEST_L2_REQUESTS;
    let is_memory_busy = subject.verdict == Verdict::BandwidthBound
        || subject.counters()?.bandwidth_pct.get("HBM").is_some_and(|it| it.0 > IN_USE_PCT);
    let are_few = |key| subject.metric(key).is_ok_and(|requests| requests < FEWEST_L2_REQUESTS);
    first(DEEPEST_FIRST.map(|(key, diagnosis)| {
        let pct = subject.metric(key)?;
        let is_harmless = match diagnosis(pct) {
            // Full queues are how a busy memory looks.
            WritesStall { .. } | RequestsStall { .. } => is_memory_busy,
            // A reduction writes a few words, and half of them by atomics.
            Atomics { .. } => are_few("fabric.writes"),
            RemoteReads { .. } => are_few("fabric.reads"),
            _ => false,
        };
        require(is_relevant && !is_harmless)?;
        counted(diagnosis(pct)).given(MEMORY_STALL.of(key), pct)
    }))
}

pub(super) fn bank_conflicts(subject: &Subject<'_>) -> Outcome {
    let pct = 100.0 * subject.metric("lds.conflict_cycles")? / subject.metric("lds.busy_cycles")?;
    let busy_pct = subject.metric("lds.utilization")?;
    let ceiling = gain::less_work(pct * busy_pct.min(100.0) / 100.0);
    counted(BankConflicts { pct, busy_pct }).gaining(ceiling).given(CONFLICTS, pct)
}

pub(super) fn no_matrix(subject: &Subject<'_>) -> Outcome {
    let fmas = ["valu.fma_f16", "valu.fma_f32", "valu.fma_f64"].map(|key| subject.metric(key));
    let fmas: f64 = fmas.into_iter().sum::<Result<_, _>>()?;
    let fma_pct = 100.0 * fmas / subject.metric("instructions.valu")?;
    require(subject.metric("instructions.mfma")? == 0.0)?;
    require(subject.verdict == Verdict::ComputeBound)?;
    counted(NoMatrix { fma_pct }).given(FMAS, fma_pct)
}

pub(super) fn idle_lanes(subject: &Subject<'_>) -> Outcome {
    let (lanes, wave_size) =
        (subject.metric("valu.active_threads")?, subject.target().wave_size.into());
    let (pct, busy) = (100.0 * lanes / wave_size, subject.metric("valu.utilization")?);
    let ceiling = gain::less_work(busy.min(100.0) * (1.0 - pct / 100.0));
    counted(IdleLanes { lanes, wave_size }).gaining(ceiling).given(ACTIVE_LANES, pct)
}

pub(super) fn fetch_misses(subject: &Subject<'_>) -> Outcome {
    let hit_pct = subject.metric("icache.hit_rate")?;
    let found = counted(FetchMisses { hit_pct }).given(ICACHE_HITS, hit_pct)?;
    require(subject.metric("icache.requests")? > FEWEST_FETCHES).and(Ok(found))
}
