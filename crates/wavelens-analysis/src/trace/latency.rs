//! Memory latency from counters that the trace sampled: how many requests are outstanding.

use foldhash::HashMap;
use wavelens_sqtt::{Category, CounterSample, Wave};

use crate::MemoryLatency;

const LEVEL_COUNTERS: [(&str, &[Category]); 3] = [
    ("SQ_INST_LEVEL_VMEM", &[Category::Vmem, Category::Flat]),
    ("SQ_INST_LEVEL_LDS", &[Category::Lds]),
    ("SQ_INST_LEVEL_SMEM", &[Category::Smem]),
];

/// Measuring waits for at least this many samples.
const SMALLEST_FOLD: usize = 1 << 14;

/// The sums that a mean and a deviation follow from.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moments {
    count: u64,
    sum: f64,
    squares: f64,
}

impl Moments {
    pub fn merge(&mut self, other: Self) {
        *self = Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            squares: self.squares + other.squares,
        };
    }

    pub fn latency(self, period: f64) -> Option<MemoryLatency> {
        let count = self.count as f64;
        let mean_cycles = self.sum / count;
        let (variance, root) = match self.count {
            0 => return None,
            1 => (0.0, 0.1),
            _ => (
                (self.squares - self.sum * mean_cycles).max(0.0) / (count - 1.0),
                (count - 1.5).sqrt(),
            ),
        };
        let error_cycles = (variance + period * period / 3.0).sqrt() / root;
        Some(MemoryLatency { measured: self.count, mean_cycles, error_cycles })
    }
}

struct Level {
    /// Which of a sample's four values it is.
    position: usize,
    categories: &'static [Category],
    /// The time and instruction of each request that has not been seen to finish.
    issues: Vec<(i64, u32)>,
}

/// One engine's requests and samples. It stays empty unless a level counter was sampled.
pub(super) struct Levels {
    levels: Vec<Level>,
    period: i64,
    samples: Vec<CounterSample>,
    next_fold: usize,
    traced_cu: Option<u8>,
    by_index: HashMap<u32, Moments>,
}

impl Levels {
    pub fn new(counter_names: &[String], period: i64) -> Self {
        let levels = LEVEL_COUNTERS.into_iter().filter_map(|(name, categories)| {
            let position =
                counter_names.iter().take(4).position(|given| given.eq_ignore_ascii_case(name))?;
            Some(Level { position, categories, issues: Vec::new() })
        });
        let (levels, (samples, traced_cu, by_index)) = (levels.collect(), Default::default());
        Self { levels, period, samples, next_fold: SMALLEST_FOLD, traced_cu, by_index }
    }

    pub fn add_sample(&mut self, sample: CounterSample) {
        if !self.levels.is_empty()
            && sample.bank == 0
            && self.traced_cu.is_none_or(|cu| cu == sample.cu)
        {
            self.samples.push(sample);
        }
    }

    /// No later request comes before `settled`.
    pub fn add_wave(&mut self, wave: &Wave, settled: i64) {
        self.traced_cu = Some(wave.slot.cu);
        for level in &mut self.levels {
            let requests = wave
                .instructions
                .iter()
                .filter(|record| level.categories.contains(&record.category));
            // SIMDs take turns within a step, which orders requests of the same time.
            level.issues.extend(requests.map(|record| {
                (record.issue().0 + i64::from(wave.slot.simd), record.id.index() as u32)
            }));
        }
        if self.samples.len() >= self.next_fold {
            // A sample is read with the one after it.
            self.fold(|samples| {
                samples.partition_point(|it| it.time.0 < settled).saturating_sub(1)
            });
            self.next_fold = SMALLEST_FOLD.max(2 * self.samples.len());
        }
    }

    /// Uses up as many of the earliest samples as `count` says.
    fn fold(&mut self, count: impl FnOnce(&[CounterSample]) -> usize) {
        self.samples.retain(|sample| Some(sample.cu) == self.traced_cu);
        self.samples.sort_by_key(|sample| sample.time);
        let count = count(&self.samples);
        for Level { position, issues, .. } in &mut self.levels {
            issues.sort_by_key(|&(time, _)| time);
            let samples = self.samples.iter().take(count + 1);
            let readings =
                Vec::from_iter(samples.map(|it| (it.time.0, it.values[*position].into())));
            let latencies = latencies(issues, &readings, count, self.period);
            for ((_, index), cycles) in issues.drain(..latencies.len()).zip(latencies) {
                let one = Moments { count: 1, sum: cycles, squares: cycles * cycles };
                self.by_index.entry(index).or_default().merge(one);
            }
        }
        self.samples.drain(..count);
    }

    /// The latencies by instruction, and how many requests were not seen to finish.
    pub fn finish(&mut self) -> (HashMap<u32, Moments>, u64) {
        self.fold(<[_]>::len);
        let unmeasured = self.levels.iter().map(|level| level.issues.len() as u64).sum();
        (std::mem::take(&mut self.by_index), unmeasured)
    }
}

/// The latency of each of the first `issues`, by the first `count` of the `readings`. Requests are
/// taken to finish in order.
fn latencies(
    issues: &[(i64, u32)],
    readings: &[(i64, usize)],
    count: usize,
    period: i64,
) -> Vec<f64> {
    let mut found = Vec::new();
    for (at, &(time, outstanding)) in readings[..count].iter().enumerate() {
        // Hardware sends no sample for a period in which the counters were 0.
        let is_zero_next = readings.get(at + 1).is_none_or(|next| next.0 > time + period);
        for (time, outstanding) in
            [(time, outstanding)].into_iter().chain(is_zero_next.then_some((time + period, 0)))
        {
            let finished =
                issues.partition_point(|issue| issue.0 <= time).saturating_sub(outstanding);
            for &(issue, _) in issues.get(found.len()..finished).unwrap_or_default() {
                let (elapsed, period) = ((time - issue) as f64, period as f64);
                found.push(if elapsed > period { elapsed - period / 2.0 } else { elapsed / 2.0 });
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_finish_between_two_samples() {
        let readings = [(40, 2), (80, 2), (120, 1), (160, 0), (200, 1)];
        assert_eq!(latencies(&[(10, 0), (30, 0), (190, 0)], &readings, 5, 40), [90.0, 110.0, 30.0]);
        let latency = Moments { count: 2, sum: 200.0, squares: 20_200.0 }.latency(40.0).unwrap();
        assert_eq!((latency.mean_cycles, (latency.error_cycles * 1e4).round()), (100.0, 382_971.0));
    }
}
