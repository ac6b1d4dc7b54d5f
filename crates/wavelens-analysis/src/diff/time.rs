//! The change in time, and whether it is more than noise.

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_core::Note;

use super::Both;
use super::profile::{sample_scales, wave_scales};
use crate::thresholds::LEAST_NOISE_PCT;
use crate::{Kernel, notes};

/// What a time counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Clock {
    /// The cycles of a dispatch in a thread trace.
    Cycles,
    /// Nanoseconds in a timeline or beside counters.
    Ns,
    /// The SIMD cycles for each traced wave, where a trace ends before its kernel does.
    CyclesPerWave,
    /// PC samples.
    Samples,
}

/// Which way a time went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It fell by more than the noise.
    Faster,
    /// It rose by more than the noise.
    Slower,
    /// It did neither.
    Noise,
}

/// One time on both sides. All is `None` if they have no measure of time in common.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct TimeChange {
    /// What the times count.
    pub clock: Option<Clock>,
    /// The times.
    pub time: Option<Both<f64>>,
    /// The time before over the time after.
    pub speedup: Option<f64>,
    /// Two standard errors of the change, and at least 1. A single measurement tells none.
    pub noise_pct: Option<f64>,
    /// Which way it went.
    pub outcome: Option<Outcome>,
}

/// A mean, and its standard error as a part of it.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub mean: f64,
    pub error: Option<f64>,
}

impl Estimate {
    fn of_values(values: impl ExactSizeIterator<Item = f64> + Clone) -> Self {
        let count = values.len() as f64;
        let mean = values.clone().sum::<f64>() / count;
        let variance = values.map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
        Self { mean, error: (count > 1.0).then(|| (variance / count).sqrt() / mean) }
    }
}

fn dispatch_cycles(kernel: &Kernel) -> Option<Estimate> {
    let trace = kernel.trace.as_deref().filter(|trace| trace.is_whole)?;
    let between = Estimate::of_values(trace.dispatch_cycles.iter().map(|cycles| cycles.0 as f64));
    let error = between.error.or(trace.life_error);
    Some(Estimate { mean: trace.cycles().0 as f64, error })
}

fn timed(kernel: &Kernel) -> Option<Estimate> {
    let timing = kernel.timing?;
    let total = timing.total.0 as f64;
    let error = (timing.calls > 1).then(|| timing.total_variance.sqrt() / total);
    Some(Estimate { mean: total / timing.calls as f64, error })
}

fn counted(kernel: &Kernel) -> Option<Estimate> {
    let counters = kernel.counters.as_deref()?;
    let (durations, count) = (counters.durations?, counters.dispatches as f64);
    let error = (count > 1.0).then(|| durations.deviation_ns / count.sqrt() / durations.mean_ns);
    Some(Estimate { mean: durations.mean_ns, error })
}

fn cycles_per_wave(kernels: Both<&Kernel>) -> Option<Both<Estimate>> {
    let traces = kernels.try_map(|kernel| kernel.trace.as_deref())?;
    Some(traces.zip(wave_scales(traces)?).map(|(trace, scale)| Estimate {
        mean: trace.resident_cycles * scale,
        error: trace.life_error,
    }))
}

fn sampled(kernels: Both<&Kernel>) -> Option<Both<Estimate>> {
    let samples = kernels.try_map(|kernel| kernel.samples.as_deref())?;
    let is_stochastic = samples.map(|samples| samples.counts.stochastic() > 0);
    let estimates = samples.zip(sample_scales(samples)).map(|(samples, scale)| {
        let count = samples.counts.samples as f64;
        Estimate { mean: count * scale, error: Some(count.sqrt().recip()) }
    });
    (is_stochastic.before == is_stochastic.after).then_some(estimates)
}

impl TimeChange {
    pub(super) fn new(clock: Clock, times: Both<Estimate>) -> Option<Self> {
        let time = times.try_map(|time| Some(time.mean).filter(|&mean| mean > 0.0))?;
        // A side that was measured once is taken to vary as the other does.
        let Both { before, after } = times.map(|time| time.error);
        let errors = before.or(after).zip(after.or(before));
        let noise_pct = errors.map(|(a, b)| (200.0 * a.hypot(b)).max(LEAST_NOISE_PCT));
        let speedup = time.before / time.after;
        let outcome = match 100.0 * speedup.ln() {
            change if change.abs() <= noise_pct.unwrap_or(LEAST_NOISE_PCT) => Outcome::Noise,
            0.0.. => Outcome::Faster,
            _ => Outcome::Slower,
        };
        let (clock, time) = (Some(clock), Some(time));
        Some(Self { clock, time, speedup: Some(speedup), noise_pct, outcome: Some(outcome) })
    }

    /// By the best clock that both sides have.
    pub(super) fn of_kernel(kernels: Both<&Kernel>, notes: &mut Vec<Note>) -> Self {
        let clocks = [
            (Clock::Cycles, kernels.try_map(dispatch_cycles), None),
            (Clock::Ns, kernels.try_map(timed), None),
            (Clock::Ns, kernels.try_map(counted), None),
            (
                Clock::Ns,
                kernels.try_map(|kernel| timed(kernel).or_else(|| counted(kernel))),
                Some(notes::clocks_differ()),
            ),
            (Clock::CyclesPerWave, cycles_per_wave(kernels), Some(notes::timed_by_waves())),
            (Clock::Samples, sampled(kernels), Some(notes::timed_by_samples())),
        ];
        let found = clocks
            .into_iter()
            .find_map(|(clock, times, caveat)| Some((Self::new(clock, times?)?, caveat)));
        let (change, caveat) = found.unwrap_or((Self::default(), Some(notes::no_common_time())));
        notes.extend(caveat);
        change
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(before: &[f64], after: &[f64]) -> Option<Outcome> {
        let times = Both::new(before, after).map(|it| Estimate::of_values(it.iter().copied()));
        TimeChange::new(Clock::Ns, times)?.outcome
    }

    #[test]
    fn the_same_change_is_noise_only_where_dispatches_scatter() {
        assert_eq!(outcome(&[99.0, 101.0], &[89.0, 91.0]), Some(Outcome::Faster));
        assert_eq!(outcome(&[89.0, 91.0], &[99.0, 101.0]), Some(Outcome::Slower));
        assert_eq!(outcome(&[80.0, 120.0], &[70.0, 110.0]), Some(Outcome::Noise));
        assert_eq!(outcome(&[80.0, 120.0], &[90.0]), Some(Outcome::Noise));
    }

    #[test]
    fn a_time_of_nothing_gives_no_ratio() {
        assert_eq!([outcome(&[0.0], &[1.0]), outcome(&[1.0], &[])], [None, None]);
    }
}
