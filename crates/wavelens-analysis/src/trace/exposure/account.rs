//! Where an engine's cycles are charged: to kernels, instructions and the accesses waited for.

use foldhash::HashMap;

use crate::Blame;
use crate::trace::CAUSES;

/// A cycle is split among the waves of a SIMD, in this many parts. Every count of waves up to 20
/// but the two largest primes divides it, so sums are whole numbers and their order does not matter.
pub(super) const PARTS: f64 = 720_720.0;

/// In [`PARTS`] of a cycle, but for `hidden`.
#[derive(Clone, Copy, Default)]
pub(super) struct Charge {
    pub exposed: f64,
    pub resident: f64,
    pub hidden: i64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct KernelCharge {
    /// In [`PARTS`] of a cycle, as is the next.
    pub resident: f64,
    pub exposed_by_cause: [f64; CAUSES],
    pub held_by_cause: [f64; CAUSES],
    pub stalled_by_cause: [f64; CAUSES],
}

#[derive(Default)]
pub(super) struct CycleAccount {
    pub kernels: Vec<KernelCharge>,
    /// The first entry takes the instructions whose place is not known.
    pub instructions: Vec<Charge>,
    /// Each with its wait. Their exposed cycles are in [`PARTS`].
    pub blames: Vec<(u32, Blame)>,
    blame_numbers: HashMap<(u32, usize), u32>,
}

impl CycleAccount {
    /// Adds to the blames of the instruction `wait`. Returns the number of that sum.
    pub fn blame(&mut self, wait: u32, blame: Blame) -> u32 {
        let number = *self.blame_numbers.entry((wait, blame.access)).or_insert_with(|| {
            self.blames.push((wait, Blame { access: blame.access, ..Blame::default() }));
            self.blames.len() as u32 - 1
        });
        self.blames[number as usize].1 += blame;
        number
    }
}
