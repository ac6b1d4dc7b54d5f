//! RDNA 4.

use super::operations::{Action, Operations, double_rate};
use super::{
    Field, Kind, Layout, SHARED_SHAPES, Shape, Stamp, field, gfx10, gfx11, shape, slot_fields,
};
use crate::Category::{Bvh, Lds, Message, Salu, Smem, Valu, Vmem};

/// The shapes that gfx1250 keeps.
pub(super) const LASTING_SHAPES: &[Shape] = &[
    shape(Kind::NewPc, 0b010_0001, 7, 72, field(8, 3)),
    shape(Kind::LongWaveStart, 0b11100, 5, 40, field(5, 2)),
    shape(Kind::ShaderData, 0b000_0110, 7, 56, field(7, 3)),
    shape(Kind::ShortShaderData, 0b100_0110, 7, 32, field(7, 3)),
    shape(Kind::Timestamp, 0b000_0001, 7, 64, Field::NONE),
    // A wave's registers were allocated.
    shape(Kind::Filler, 0b00101, 5, 24, field(5, 3)),
    // Active lanes, of one instruction and of three.
    shape(Kind::Filler, 0b110_0110, 7, 24, field(7, 3)),
    shape(Kind::Filler, 0b01_0110, 6, 48, field(6, 3)),
    gfx11::UTILISATION_COUNTERS,
];

const OWN_SHAPES: &[Shape] = &[shape(Kind::Instruction, 0b010, 3, 20, field(3, 3))];

pub(super) const LAYOUT: Layout = Layout {
    shapes: &[SHARED_SHAPES, gfx10::BEFORE_GFX1250, LASTING_SHAPES, OWN_SHAPES],
    silent_barrier_wait: field(59, 1),
    has_start_extensions: true,
    stamp_selector: field(7, 2),
    stamps: [Stamp::Delay, Stamp::Realtime, Stamp::DelayAfterLoss, Stamp::Nothing],
    stamp_value: field(12, 52),
    start: slot_fields(7, 4, 15),
    start_pipe: field(20, 2),
    start_me: field(22, 1),
    end: slot_fields(8, 4, 15),
    instruction_slot: field(7, 5),
    instruction_wave64: field(6, 1),
    operation: field(12, 8),
    pc_words: field(8, 55),
    data_slot: slot_fields(10, 4, 17),
    data_at: 22,
    data_is_mask: Field::NONE,
    data_privilege_bits: 2,
    operations,
    ..gfx11::LAYOUT
};

/// The operations that gfx1250 keeps.
pub(super) fn lasting_operations() -> Operations {
    let mut table = gfx11::lasting_operations();
    table.set(120, Action::OtherSimd(Lds), [10]);
    table.set(122, Action::Issue(Message), [1]);
    table.set(135, Action::Issue(Salu), [1, 1, 1]);
    table.set(138, Action::Issue(Message), [1]);
    table.set(150, Action::Issue(Smem), [1, 1]);
    table.set(152, Action::Issue(Salu), [3]);
    table.set(153, Action::Issue(Valu), [1]);
    table.set(155, Action::Issue(Salu), [2, 5]);
    table.set(188, Action::OtherSimd(Vmem), 1..=34);
    table.set(222, Action::Issue(Vmem), 1..=34);
    table
}

fn operations(header: u64) -> Operations {
    let rate = double_rate(field(28, 3).get(header));
    let mut table = lasting_operations();
    // Flat accesses, which AMD's decoder 0.1.6 reports as LDS on this generation alone.
    table.set(85, Action::OtherSimd(Lds), 2..=6);
    table.set(118, Action::Issue(Bvh), [6]);
    table.set(121, Action::Issue(Bvh), [10]);
    table.set(140, Action::Issue(Valu), [8, 16, 32, 64]);
    table.set(146, Action::Issue(Valu), [rate, rate << field(33, 3).get(header)]);
    table
}
