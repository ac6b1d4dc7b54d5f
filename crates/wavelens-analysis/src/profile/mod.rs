//! The cost of each instruction of a kernel, from a thread trace or from PC samples.

pub(crate) mod groups;
mod instruction;
mod loops;
mod sampled;

pub use self::instruction::{Basis, Blame, Instruction, MemoryLatency, Traced};
pub use self::loops::Loop;
use crate::thresholds::MAIN_LOOP_PCT;

/// A kernel's instructions and loops with their costs.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// What the costs count.
    pub basis: Basis,
    /// What a cost is a share of: all resident cycles, or all samples.
    pub whole: f64,
    /// Every instruction of the functions that ran, in address order within each.
    pub instructions: Vec<Instruction>,
    /// Outer loops come before those inside them.
    pub loops: Vec<Loop>,
}

impl Profile {
    /// `cost` in percent of the whole.
    pub fn percent(&self, cost: f64) -> f64 {
        if self.whole > 0.0 { 100.0 * cost / self.whole } else { 0.0 }
    }

    /// The loop that the kernel spends most time in: the innermost one that still has at least half
    /// of the time of the costliest outer loop.
    pub fn main_loop(&self) -> Option<&Loop> {
        let most = self.loops.iter().map(|found| found.time).fold(0.0, f64::max);
        let candidates = self
            .loops
            .iter()
            .filter(|found| 2.0 * found.time >= most && self.percent(most) >= MAIN_LOOP_PCT);
        candidates.max_by(|a, b| a.depth.cmp(&b.depth).then(a.time.total_cmp(&b.time)))
    }

    /// The `count` loops with most time, each before those inside it.
    pub fn longest_loops(&self, count: usize) -> Vec<&Loop> {
        let mut indices = Vec::from_iter(0..self.loops.len());
        indices.sort_by(|&a, &b| self.loops[b].time.total_cmp(&self.loops[a].time));
        indices.truncate(count);
        indices.sort_unstable();
        indices.into_iter().map(|at| &self.loops[at]).collect()
    }

    /// The innermost loop that holds the instruction at `index`.
    pub fn loop_of(&self, index: usize) -> Option<&Loop> {
        self.loops.iter().rfind(|found| found.instructions.binary_search(&index).is_ok())
    }
}
