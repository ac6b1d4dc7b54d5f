//! What the operation code of an instruction token stands for.

use crate::Category::{
    self, BranchNotTaken, BranchTaken, Bvh, ContextSwitch, Lds, Message, Salu, Smem, Valu, Vmem,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// An export, or a code that this generation does not use.
    Ignore,
    Issue(Category),
    /// A VALU instruction that later one-byte tokens can refer to (gfx1250).
    RecentValu,
    /// Not the traced SIMD's, but the one that shares its memory pipes.
    OtherSimd(Category),
    Barrier,
    /// A scalar instruction whose target a new-PC token will give.
    Jump,
    EnterTrap,
    LeaveTrap,
    /// The first half of the scaled matrix instruction that follows (gfx1250).
    LoadScale,
    /// The last memory instruction faulted and will issue again (gfx1250).
    Replay,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Operation {
    pub action: Action,
    /// How long it takes to issue for 32 lanes.
    pub cycles: u16,
}

/// By operation code.
pub(crate) struct Operations(pub [Operation; 512]);

/// The cycles of a double-precision instruction, from the header's logarithm of them.
pub(super) fn double_rate(code: u64) -> u16 {
    1 << code.saturating_sub(1)
}

impl Operations {
    /// The codes that mean the same in every generation.
    pub(super) fn shared() -> Self {
        let mut table = Self([Operation { action: Action::Ignore, cycles: 0 }; 512]);
        table.set(0, Action::Issue(Salu), [1]);
        table.set(1, Action::Issue(Smem), [1, 1]);
        table.set(3, Action::Issue(BranchTaken), [1]);
        table.set(4, Action::Issue(BranchNotTaken), [1]);
        table.set(5, Action::Jump, [1]);
        table.set(6, Action::EnterTrap, [1]);
        table.set(7, Action::Issue(Salu), [1]);
        table.set(8, Action::Issue(ContextSwitch), [1]);
        table.set(9, Action::Issue(Message), [1]);
        table.set(10, Action::Issue(Valu), [1, 4]);
        table.set(18, Action::Issue(Valu), [1]);
        table.set(19, Action::Barrier, [1]);
        table.set(41, Action::Issue(Lds), [1, 1, 2, 3, 4, 5]);
        // Buffer reads and writes, image samples, image reads and writes.
        table.set(47, Action::Issue(Vmem), (1..=2).chain(1..=6).chain(1..=12));
        table.set(68, Action::Issue(Vmem), (1..=4).chain(2..=8));
        table.set(103, Action::Issue(Bvh), [8, 9, 11, 12]);
        table.set(110, Action::Issue(Lds), [1, 1]);
        table.set(117, Action::LeaveTrap, [1]);
        table
    }

    /// Gives the codes from `first` on this action, one for each of `cycles`.
    pub(super) fn set(
        &mut self,
        first: usize,
        action: Action,
        cycles: impl IntoIterator<Item = u16>,
    ) {
        for (entry, cycles) in self.0[first..].iter_mut().zip(cycles) {
            *entry = Operation { action, cycles };
        }
    }
}
