//! Notes where two sources measure the same thing and differ.

use wavelens_core::Note;

use crate::thresholds::{SMALLEST_TIME_PCT, TOLERATED_RATIO};
use crate::{Kernel, notes};

pub(super) fn disagreements(kernel: &Kernel) -> Vec<Note> {
    let Some(counters) = kernel
        .counters
        .as_ref()
        .filter(|_| kernel.trace.is_some() || kernel.time_pct >= Some(SMALLEST_TIME_PCT))
    else {
        return Vec::new();
    };
    let trace = kernel.trace.as_deref().filter(|trace| trace.is_whole && trace.waves() > 0);
    let traced = |value: fn(&crate::Trace) -> Option<f64>| {
        trace.and_then(value).map(|value| ("thread trace", value))
    };
    let pairs = [
        (
            "ns a dispatch",
            kernel.timing.and(kernel.mean_ns()).map(|ns| ("timeline", ns)),
            counters.durations.map(|d| d.mean_ns),
        ),
        (
            "cycles a dispatch",
            traced(|trace| Some(trace.cycles().0 as f64)),
            counters.get("kernel.cycles"),
        ),
        (
            "instructions a wave",
            traced(|trace| Some(trace.instructions as f64 / trace.waves() as f64)),
            counters.get("wave.instructions"),
        ),
        ("waves per SIMD", traced(crate::Trace::waves_per_simd), kernel.counted_waves_per_simd()),
    ];
    let notes = pairs.into_iter().filter_map(|(unit, other, counted)| {
        let ((source, other), counted) = (other?, counted?);
        (other.max(counted) > TOLERATED_RATIO * other.min(counted))
            .then(|| notes::sources_disagree(&kernel.name, source, unit, other, counted))
    });
    notes.collect()
}
