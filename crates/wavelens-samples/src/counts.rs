//! Totals over any set of samples.

use std::collections::BTreeMap;
use std::iter::Sum;

use crate::{InstructionType, Issue, Sample, StallReason};

/// An exact average over the samples that carry some value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mean {
    /// The sum of the values.
    pub sum: u64,
    /// How many samples had one.
    pub count: u64,
}

impl Mean {
    /// The average, unless no sample had a value.
    pub fn get(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum as f64 / self.count as f64)
    }

    fn take(&mut self, value: Option<u32>) {
        self.merge(Self { sum: value.unwrap_or(0).into(), count: value.is_some().into() });
    }

    fn merge(&mut self, other: Self) {
        self.sum += other.sum;
        self.count += other.count;
    }
}

/// The samples of an instruction, a source line, a kernel or a whole profile.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// All samples.
    pub samples: u64,
    /// Over the stochastic samples: 1 if the wave issued, else 0.
    pub issue_rate: Mean,
    /// The stalled samples by reason.
    pub stall_reasons: BTreeMap<StallReason, u64>,
    /// The samples by what they issued. Stalled ones are under [`InstructionType::NoInst`].
    pub instruction_types: BTreeMap<InstructionType, u64>,
    /// The lanes that were switched on.
    pub active_lanes: Mean,
    /// The waves on the compute unit.
    pub waves: Mean,
    /// The instructions that the whole SIMD advanced in the sampled cycle.
    pub instructions_per_cycle: Mean,
    /// 1 if no pipe of the SIMD advanced, so that no other wave hid the stall; else 0.
    pub simd_idle: Mean,
}

impl Counts {
    /// The samples that say whether the wave issued. The others are host-trap samples.
    pub fn stochastic(&self) -> u64 {
        self.issue_rate.count
    }

    /// The samples in which the wave issued, if any sample says.
    pub fn issued(&self) -> Option<u64> {
        (self.stochastic() > 0).then_some(self.issue_rate.sum)
    }

    /// The samples in which it did not.
    pub fn stalled(&self) -> Option<u64> {
        self.issued().map(|issued| self.stochastic() - issued)
    }

    /// The stall reasons, commonest first.
    pub fn ranked_stalls(&self) -> Vec<(&StallReason, u64)> {
        let mut ranked: Vec<_> = self.stall_reasons.iter().map(|(it, &n)| (it, n)).collect();
        ranked.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        ranked
    }

    /// Counts one more sample.
    pub fn add(&mut self, sample: &Sample) {
        self.samples += 1;
        self.issue_rate.take(sample.issue.as_ref().map(|it| (*it == Issue::Issued).into()));
        if let Some(Issue::Stalled(Some(reason))) = &sample.issue {
            *self.stall_reasons.entry(reason.clone()).or_default() += 1;
        }
        if let Some(kind) = &sample.instruction_type {
            *self.instruction_types.entry(kind.clone()).or_default() += 1;
        }
        self.active_lanes.take(sample.exec_mask.map(u64::count_ones));
        self.waves.take(sample.waves);
        let advanced = sample.pipes.map(|pipes| pipes.advanced());
        self.instructions_per_cycle.take(advanced);
        self.simd_idle.take(advanced.map(|count| (count == 0).into()));
    }

    /// Counts the samples of `other` too.
    pub fn merge(&mut self, other: &Self) {
        self.samples += other.samples;
        self.issue_rate.merge(other.issue_rate);
        for (reason, count) in &other.stall_reasons {
            *self.stall_reasons.entry(reason.clone()).or_default() += count;
        }
        for (kind, count) in &other.instruction_types {
            *self.instruction_types.entry(kind.clone()).or_default() += count;
        }
        self.active_lanes.merge(other.active_lanes);
        self.waves.merge(other.waves);
        self.instructions_per_cycle.merge(other.instructions_per_cycle);
        self.simd_idle.merge(other.simd_idle);
    }
}

impl<'a> Sum<&'a Counts> for Counts {
    fn sum<I: Iterator<Item = &'a Counts>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total.merge(part));
        total
    }
}
