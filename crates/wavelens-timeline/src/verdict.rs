//! What limits a run, in a word.

use wavelens_core::Nanos;

use crate::{Gpu, GpuTime, RanksDigest, TraceDigest, percent_of};

/// A loss must take this share of the GPU's span to be the verdict.
const LOSS_PCT: f64 = 25.0;
/// A late rank must cost the others this share of their spans.
const LATE_PCT: f64 = 5.0;

/// What to look at first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Compute kernels fill the GPU's time.
    ComputeBound,
    /// The GPU idles, mostly until the host has finished launching its next operation.
    HostBound,
    /// Most of the steps' time lies before the GPU's first operation or after its last.
    Unused,
    /// The GPU idles, and the launches do not explain it or were not recorded.
    Idle,
    /// Communication runs with no compute beside it.
    CommunicationExposed,
    /// Copies run with nothing beside them.
    CopyBound,
    /// This rank keeps the others waiting in collectives.
    LateRank(u64),
}

impl Verdict {
    /// The largest loss if it takes a quarter of the span, or if compute has less than half.
    fn of(time: &GpuTime, starved: Option<Nanos>) -> Self {
        let starved = starved.unwrap_or_default();
        let idle =
            if percent_of(starved, time.idle) >= 50.0 { Self::HostBound } else { Self::Idle };
        let losses = [
            (time.exposed_copy, Self::CopyBound),
            (time.exposed_comm, Self::CommunicationExposed),
            (time.idle, idle),
        ];
        let matters = |loss: Nanos| {
            loss.0 > 0
                && (percent_of(loss, time.span) >= LOSS_PCT
                    || percent_of(time.compute, time.span) < 50.0)
        };
        let largest = losses.into_iter().filter(|it| matters(it.0)).max_by_key(|it| it.0);
        largest.map_or(Self::ComputeBound, |(_, verdict)| verdict)
    }
}

impl Gpu {
    /// The idle time that passed before or during the launch of the operation that ended it.
    pub fn starved(&self) -> Option<Nanos> {
        Some(self.idle_host? + self.idle_in_launch?)
    }
}

impl TraceDigest {
    /// `None` without GPU operations.
    pub fn verdict(&self) -> Option<Verdict> {
        let gpu = self.gpu.as_ref()?;
        let verdict = Verdict::of(&gpu.totals.time, gpu.starved());
        // Idle time is measured only inside the span, so a short burst would look compute-bound.
        let longest_span = gpu.devices.iter().map(|device| device.busy + device.idle).max()?;
        let is_burst = self.frames > 0 && longest_span + longest_span < self.window;
        Some(if is_burst && verdict != Verdict::HostBound { Verdict::Unused } else { verdict })
    }
}

impl RanksDigest {
    /// `None` without GPU operations.
    pub fn verdict(&self) -> Option<Verdict> {
        let time = &self.gpu.as_ref()?.time;
        Some(self.late_rank(time).unwrap_or(Verdict::of(time, self.starved())))
    }

    /// [`Gpu::starved`], over the ranks that know it.
    pub fn starved(&self) -> Option<Nanos> {
        self.ranks.iter().filter_map(|it| it.digest.gpu.as_ref()?.starved()).reduce(|a, b| a + b)
    }

    /// Some rank always comes last. It is late only if it costs much, and twice what any other does.
    fn late_rank(&self, time: &GpuTime) -> Option<Verdict> {
        let mut by_cost: Vec<_> = self.ranks.iter().collect();
        by_cost.sort_by_key(|rank| rank.comm_caused);
        let [.., next, worst] = by_cost[..] else { return None };
        let others_span = time.span - worst.digest.gpu.as_ref()?.totals.time.span;
        let stands_out = worst.comm_caused >= next.comm_caused + next.comm_caused;
        (stands_out && percent_of(worst.comm_caused, others_span) >= LATE_PCT)
            .then_some(Verdict::LateRank(worst.rank))
    }
}
