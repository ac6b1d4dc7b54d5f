//! MI400: gfx12's tokens, rounded to whole bytes. No real trace has been seen.

use super::operations::{Action, Operations};
use super::{Field, Kind, Layout, SHARED_SHAPES, Shape, field, gfx12, shape, slot_fields};
use crate::Category::{Flat, Lds, Message, Valu, Vmem};

const OWN_SHAPES: &[Shape] = &[
    shape(Kind::Instruction, 0b0010, 4, 24, field(4, 2)),
    Shape { bias: 1, ..shape(Kind::RecentValu, 0b011, 3, 8, field(4, 2)) },
    // The last four codes name two older waves, and leave one bit for the time.
    Shape {
        pattern: 0b1100_0011,
        mask: 0b1100_0111,
        bias: 1,
        ..shape(Kind::RecentValu, 0, 3, 8, field(4, 1))
    },
    shape(Kind::Immediate, 0b1101, 4, 16, field(7, 3)),
    shape(Kind::WaveEnd, 0b100_0001, 7, 24, field(7, 3)),
    shape(Kind::Misc, 0b101_0001, 7, 24, field(7, 3)),
    shape(Kind::Filler, 0b0000, 4, 8, Field::NONE),
    Shape { bias: 1, ..shape(Kind::Filler, 0b1110, 4, 8, field(4, 4)) },
    shape(Kind::Filler, 0b1010_0110, 8, 16, field(8, 8)),
    // How LDS and cache share their memory.
    shape(Kind::Filler, 0b0010_0110, 8, 24, field(8, 2)),
];

pub(super) const LAYOUT: Layout = Layout {
    shapes: &[SHARED_SHAPES, gfx12::LASTING_SHAPES, OWN_SHAPES],
    traced_wgp: field(15, 4),
    end: slot_fields(10, 4, 17),
    instruction_wave64: Field::NONE,
    operation: field(12, 9),
    immediate_slot: field(10, 5),
    misc_flags: field(12, 3),
    operations,
    ..gfx12::LAYOUT
};

fn operations(header: u64) -> Operations {
    let has_fast_transcendentals = field(60, 1).is_set(header);
    let mut table = gfx12::lasting_operations();
    table.set(10, Action::RecentValu, [1, if has_fast_transcendentals { 2 } else { 4 }, 1, 2, 4]);
    table.set(16, Action::Issue(Valu), [32, 8]);
    table.set(26, Action::Issue(Flat), [1, 2]);
    table.set(79, Action::Replay, [0]);
    table.set(157, Action::Issue(Vmem), [1, 1, 1, 2, 2, 3, 5]);
    table.set(169, Action::Issue(Valu), [1]);
    table.set(170, Action::Issue(Vmem), [1, 1]);
    table.set(173, Action::Issue(Lds), [1]);
    table.set(174, Action::Issue(Message), [1]);
    table.set(175, Action::Issue(Valu), [16, 32, 16, 8, 16, 1, 4, 2]);
    table.set(183, Action::LoadScale, [1]);
    table
}
