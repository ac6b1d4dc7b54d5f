//! The rule about a whole run.

use wavelens_core::Nanos;
use wavelens_timeline::{Digest, GpuTotals};

use super::Finding;
use crate::Timeline;

const SHORT_KERNEL_US: f64 = 10.0;
const MANY_CALLS: u64 = 1000;
const STARVED_PCT: f64 = 15.0;
/// A GPU that idles this long for the host is launch-bound whatever its kernels' length.
const MOSTLY_STARVED_PCT: f64 = 50.0;
const COPY_PCT: f64 = 20.0;

/// What the rule reads of a timeline. Shares are of the GPUs' span.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub calls: u64,
    pub mean_us: f64,
    pub idle_pct: f64,
    /// Idle until the host had launched the next operation; unknown without the host's calls.
    pub starved_pct: Option<f64>,
    pub copy_pct: f64,
}

pub(super) fn starved(timeline: &Timeline) -> Option<Nanos> {
    match &timeline.digest {
        Digest::Trace(trace) => trace.gpu.as_ref()?.starved(),
        Digest::Ranks(ranks) => ranks.starved(),
        Digest::Intervals(_) => None,
    }
}

impl Run {
    pub fn new(gpu: &GpuTotals, starved: Option<Nanos>) -> Self {
        let pct = |time: Nanos| 100.0 * time.0 as f64 / gpu.time.span.0.max(1) as f64;
        Self {
            calls: gpu.kernel_calls,
            mean_us: gpu.kernel_time.0 as f64 / 1e3 / gpu.kernel_calls.max(1) as f64,
            idle_pct: pct(gpu.time.idle),
            starved_pct: starved.map(pct),
            copy_pct: pct(gpu.time.exposed_copy),
        }
    }
}

pub(super) fn launch_bound(
    &Run { calls, mean_us, idle_pct, starved_pct, copy_pct }: &Run,
) -> Option<Finding> {
    let has_tiny_kernels = mean_us < SHORT_KERNEL_US && calls > MANY_CALLS;
    let threshold = if has_tiny_kernels { STARVED_PCT } else { MOSTLY_STARVED_PCT };
    let lost_pct = starved_pct.or(has_tiny_kernels.then_some(idle_pct)).unwrap_or(0.0);
    let finding = if lost_pct > threshold {
        let why = if starved_pct.is_some() { "waits for the host" } else { "idles" };
        let message = format!(
            "The GPU {why} {lost_pct:.0}% of the time, between {calls} kernels of {mean_us:.1} us on average."
        );
        Finding::new(message, "Fuse kernels, capture the launches in a graph, or take work and synchronisation off the host.")
            .seen("timeline", "GPU idle for the host", (lost_pct, "% of the span"), threshold)
            .seen("timeline", "mean kernel", (mean_us, "us"), None)
    } else if copy_pct > COPY_PCT {
        let message = format!("Copies with no kernel beside them take {copy_pct:.0}% of the time.");
        Finding::new(message, "Overlap copies with kernels on another stream, from pinned memory, or keep the data on the GPU.")
            .seen("timeline", "exposed copies", (copy_pct, "% of the span"), COPY_PCT)
    } else {
        return None;
    };
    Some(finding.gaining(Some((100.0 / (100.0 - idle_pct - copy_pct), "span over kernel time"))))
}
