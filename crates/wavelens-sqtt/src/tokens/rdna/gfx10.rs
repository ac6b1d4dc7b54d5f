//! RDNA 1 and 2.

use super::operations::{Action, Operations, double_rate};
use super::{Field, Kind, Layout, SHARED_SHAPES, Shape, Stamp, field, shape, slot_fields};
use crate::Category::{Flat, Salu, Valu, Vmem};

/// The shapes that last until gfx12.
pub(super) const BEFORE_GFX1250: &[Shape] = &[
    shape(Kind::Valu, 0b011, 3, 12, field(3, 3)),
    shape(Kind::Immediate, 0b1101, 4, 12, field(4, 3)),
    shape(Kind::WaveEnd, 0b10101, 5, 20, field(5, 3)),
    shape(Kind::Misc, 0b101_0001, 7, 24, field(7, 9)),
    Shape { bias: 4, ..shape(Kind::Filler, 0b1000, 4, 8, field(4, 4)) },
    shape(Kind::Filler, 0b0000, 4, 4, Field::NONE),
    // An execution unit has finished.
    shape(Kind::Filler, 0b1110, 4, 8, field(4, 2)),
    shape(Kind::Filler, 0b1111, 4, 8, field(4, 2)),
];

pub(super) const OWN_SHAPES: &[Shape] = &[
    shape(Kind::Instruction, 0b010, 3, 20, field(4, 3)),
    shape(Kind::NewPc, 0b010_0001, 7, 64, field(8, 3)),
    shape(Kind::LongWaveStart, 0b11100, 5, 48, field(5, 2)),
    shape(Kind::ShaderData, 0b00110, 5, 52, field(5, 3)),
    shape(Kind::ShortShaderData, 0b10110, 5, 28, field(5, 3)),
    shape(Kind::Timestamp, 0b000_0001, 7, 64, Field::NONE),
    // A wave's registers were allocated.
    shape(Kind::Filler, 0b00101, 5, 20, field(5, 3)),
    // Utilisation counters.
    shape(Kind::Filler, 0b011_0001, 7, 64, field(7, 2)),
];

pub(super) const LAYOUT: Layout = Layout {
    shapes: &[SHARED_SHAPES, BEFORE_GFX1250, OWN_SHAPES],
    traced_wgp: field(15, 3),
    silent_barrier_wait: Field::NONE,
    has_start_extensions: false,
    stamp_selector: field(14, 2),
    stamps: [Stamp::Nothing, Stamp::Delay, Stamp::Realtime, Stamp::Nothing],
    stamp_value: field(16, 48),
    start: slot_fields(7, 3, 13),
    start_pipe: field(21, 2),
    start_me: field(23, 1),
    start_lanes: field(25, 7),
    end: slot_fields(8, 3, 15),
    instruction_slot: field(8, 5),
    instruction_wave64: field(7, 1),
    operation: field(13, 7),
    immediate_slot: field(7, 5),
    pc_words: field(8, 46),
    data_slot: slot_fields(8, 3, 15),
    data_at: 20,
    data_is_mask: Field::NONE,
    data_privilege_bits: 0,
    misc_lost: field(16, 1),
    misc_flags: field(19, 3),
    markers_are_compute_writes: true,
    operations,
};

fn operations(header: u64) -> Operations {
    let rate = double_rate(field(28, 4).get(header));
    let mut table = Operations::shared();
    table.set(
        12,
        Action::Issue(Valu),
        [1, 2, 4, 16, 1, 1].map(|cycles: u16| cycles.saturating_mul(rate)),
    );
    table.set(30, Action::Issue(Flat), 1..=5);
    table.set(35, Action::Issue(Vmem), [1, 1, 2, 3, 4, 5]);
    table.set(112, Action::Issue(Salu), [1, 1]);
    table
}
