//! The rules about a whole run. They report the losses that its verdict has found.

use wavelens_core::Nanos;
use wavelens_timeline::{GpuTotals, Limit, Loss, RunVerdict, percent_of};

use super::diagnosis::run::Diagnosis::{self, *};
use super::observation::{Input, Outcome, SeenIn, found};
use crate::Timeline;
use crate::thresholds::*;

/// What the rules read of a timeline.
pub(super) struct Run<'a> {
    verdict: &'a RunVerdict,
    gpu: &'a GpuTotals,
    /// Unknown without the host's calls.
    idle_for_host: Option<Nanos>,
}

impl<'a> Run<'a> {
    pub fn of(timeline: &'a Timeline) -> Option<Self> {
        let digest = &timeline.digest;
        let idle_for_host = digest.idle_for_host();
        let verdict = digest.verdict().filter(|verdict| verdict.limit != Limit::Unknown)?;
        Some(Self { verdict, gpu: digest.gpu()?, idle_for_host })
    }
}

pub(super) fn launch_bound(run: &Run<'_>) -> Outcome {
    idle(run).or_else(|_| copies(run))
}

fn idle(&Run { verdict, gpu, idle_for_host }: &Run<'_>) -> Outcome {
    // Fewer launches close the gaps between tiny kernels, even if the trace cannot show the host.
    let between_tiny_kernels =
        verdict.loss(Limit::Idle).filter(|_| verdict.has_tiny_kernels && idle_for_host.is_none());
    let loss = found(verdict.loss(Limit::HostBound).or(between_tiny_kernels))?;
    let host_pct = idle_for_host.map(|time| percent_of(time, verdict.time.span));
    let (calls, mean_ns) = (gpu.kernel_calls, gpu.mean_kernel().0 as f64);
    let mut found =
        losing(GpuStarved { pct: loss.span_pct, host_pct, calls, mean_ns }, IDLE, loss)?;
    if let Some(pct) = host_pct {
        found = found.given(IDLE_FOR_HOST, pct)?;
    }
    found.given(MEAN_KERNEL, mean_ns / 1e3)
}

fn copies(run: &Run<'_>) -> Outcome {
    let loss = found(run.verdict.loss(Limit::CopyBound))?;
    losing(ExposedCopies { pct: loss.span_pct }, EXPOSED_COPIES, loss)
}

pub(super) fn exposed_communication(run: &Run<'_>) -> Outcome {
    let loss = found(run.verdict.loss(Limit::CommunicationExposed))?;
    let diagnosis = match run.verdict.late_rank {
        Some(rank) => LateRank { pct: loss.span_pct, rank },
        None => ExposedCollectives { pct: loss.span_pct },
    };
    losing(diagnosis, EXPOSED_COMMUNICATION, loss)
}

fn losing(diagnosis: Diagnosis, measure: Measure, loss: Loss) -> Outcome {
    diagnosis
        .seen_in(Input::Timeline)
        .gaining(Some((100.0 / (100.0 - loss.span_pct), "span without it")))
        .given(measure.at(loss.threshold_pct), loss.span_pct)
}
