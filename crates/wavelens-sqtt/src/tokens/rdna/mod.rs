//! The tokens of gfx10 and later: packed in units of four bits, their kind in a prefix code.

mod gfx10;
mod gfx11;
mod gfx12;
mod gfx1250;
mod operations;
mod scanner;

use wavelens_core::Generation;

pub(crate) use self::operations::{Action, Operation, Operations};
pub(crate) use self::scanner::Scanner;
use super::{Field, Token, field};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Kind {
    /// A short form of the commonest instruction token, which the scanner writes out.
    Valu,
    /// gfx1250's one-byte form, which names its wave by how recently it sent one.
    RecentValu,
    /// The scanner hands it on with the fields of [`instruction`], whatever the generation.
    Instruction,
    Immediate,
    /// An immediate for each wave in a mask.
    Immediates,
    /// The waves in a mask have an instruction ready.
    Ready,
    WaveEnd,
    WaveStart,
    ShaderData,
    ShortShaderData,
    Event,
    /// Holds only time, or nothing that a decoder needs.
    Filler,
    LongWaveStart,
    NewPc,
    Misc,
    Register,
    RegisterInit,
    Timestamp,
    Header,
    /// A prefix that no hardware sends. The scanner hands on its byte offset.
    Reserved,
    /// Not on the wire: the scanner's word that tokens were dropped, with the byte offset.
    Lost,
    /// Not on the wire: the scanner's reading of the real-time clock.
    Realtime,
    /// The same, but to be averaged with the reading before it unless it is later on both clocks.
    RealtimeOrRepeat,
    /// The same, but the file ends inside it.
    CutRealtime,
}

impl Kind {
    /// Each at the position of its number.
    const ALL: [Self; 24] = [
        Self::Valu,
        Self::RecentValu,
        Self::Instruction,
        Self::Immediate,
        Self::Immediates,
        Self::Ready,
        Self::WaveEnd,
        Self::WaveStart,
        Self::ShaderData,
        Self::ShortShaderData,
        Self::Event,
        Self::Filler,
        Self::LongWaveStart,
        Self::NewPc,
        Self::Misc,
        Self::Register,
        Self::RegisterInit,
        Self::Timestamp,
        Self::Header,
        Self::Reserved,
        Self::Lost,
        Self::Realtime,
        Self::RealtimeOrRepeat,
        Self::CutRealtime,
    ];

    #[inline]
    pub fn of(token: Token) -> Self {
        Self::ALL[usize::from(token.kind())]
    }
}

/// One form of token.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub kind: Kind,
    /// A first byte has this shape if it equals `pattern` under `mask`.
    pub pattern: u8,
    pub mask: u8,
    pub bits: u8,
    /// The cycles since the token before are this field plus `bias`.
    pub delta: Field,
    pub bias: u8,
}

/// The shape whose low `prefix_bits` are `prefix`.
const fn shape(kind: Kind, prefix: u8, prefix_bits: u8, bits: u8, delta: Field) -> Shape {
    Shape { kind, pattern: prefix, mask: u8::MAX >> (8 - prefix_bits), bits, delta, bias: 0 }
}

/// The shapes that no generation has changed.
const SHARED_SHAPES: &[Shape] = &[
    shape(Kind::Immediates, 0b00100, 5, 24, field(5, 3)),
    shape(Kind::Ready, 0b10100, 5, 24, field(5, 3)),
    shape(Kind::WaveStart, 0b01100, 5, 32, field(5, 2)),
    shape(Kind::Event, 0b0110_0001, 8, 24, field(8, 3)),
    shape(Kind::Filler, 0b1110_0001, 8, 32, field(8, 3)),
    shape(Kind::Register, 0b1001, 4, 64, field(4, 3)),
    shape(Kind::RegisterInit, 0b111_0001, 7, 64, field(7, 3)),
    shape(Kind::Header, header::PREFIX, 7, 64, Field::NONE),
];

/// Where a token says which wave of the engine it is about.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SlotFields {
    pub shader_array: Field,
    pub simd: Field,
    pub wgp: Field,
    pub index: Field,
}

const fn slot_fields(first: u8, wgp_bits: u8, index_at: u8) -> SlotFields {
    SlotFields {
        shader_array: field(first, 1),
        simd: field(first + 1, 2),
        wgp: field(first + 3, wgp_bits),
        index: field(index_at, 5),
    }
}

/// What a timestamp token holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stamp {
    Delay,
    DelayAfterLoss,
    Realtime,
    Nothing,
}

/// One generation's bit layout.
#[derive(Debug)]
pub(crate) struct Layout {
    /// Of the shapes that match a byte, the last counts.
    pub shapes: &'static [&'static [Shape]],
    pub traced_wgp: Field,
    /// In the header: `s_barrier_wait` may send no token.
    pub silent_barrier_wait: Field,
    /// A long wave start is followed by extra bytes, each with its low bit set.
    pub has_start_extensions: bool,
    pub stamp_selector: Field,
    /// By the value of `stamp_selector`.
    pub stamps: [Stamp; 4],
    pub stamp_value: Field,
    pub start: SlotFields,
    pub start_pipe: Field,
    pub start_me: Field,
    /// The active lanes, or from 66 on a step of a context switch.
    pub start_lanes: Field,
    pub end: SlotFields,
    pub instruction_slot: Field,
    /// The instruction covers both halves of a wave64.
    pub instruction_wave64: Field,
    pub operation: Field,
    pub immediate_slot: Field,
    /// The new-PC fields count from the token's second byte, since it can outgrow a word.
    pub pc_words: Field,
    pub data_slot: SlotFields,
    pub data_at: u8,
    /// The token holds an execution mask, not a word of the kernel's.
    pub data_is_mask: Field,
    pub data_privilege_bits: u8,
    pub misc_lost: Field,
    /// From the low bit up: waves are told to save their state, a trace stall begins, one ends.
    pub misc_flags: Field,
    /// Code-object markers arrive as writes to compute registers.
    pub markers_are_compute_writes: bool,
    pub operations: fn(header: u64) -> Operations,
}

impl Layout {
    pub fn of(generation: Generation) -> &'static Self {
        match generation {
            Generation::Gfx9 | Generation::Gfx10 => &gfx10::LAYOUT,
            Generation::Gfx11 => &gfx11::LAYOUT,
            Generation::Gfx12 => &gfx12::LAYOUT,
            Generation::Gfx1250 => &gfx1250::LAYOUT,
        }
    }

    pub fn all_shapes(&self) -> impl DoubleEndedIterator<Item = &'static Shape> {
        self.shapes.iter().copied().flatten()
    }
}

pub(crate) mod header {
    use super::{Field, field};

    pub const PREFIX: u8 = 0b001_0001;
    pub const VERSION: Field = field(7, 6);
    pub const TRACED_SIMD: Field = field(13, 2);
    pub const TRACED_SHADER_ARRAY: Field = field(19, 1);
}

/// An instruction token as the scanner hands it on. A [`Kind::Valu`] token has the first two fields.
pub(crate) mod instruction {
    use super::{Field, field};

    pub const WAVE64: Field = field(6, 1);
    pub const SLOT: Field = field(7, 5);
    pub const OPERATION: Field = field(12, 9);
    /// The operation that a [`Kind::Valu`](super::Kind::Valu) token stands for.
    pub const PLAIN_VALU: u8 = 10;
}

/// In [`Kind::Ready`] and [`Kind::Immediates`].
pub(crate) const SLOT_MASK: Field = field(8, 16);
pub(crate) const PC_SLOT: Field = field(3, 5);

pub(crate) mod register {
    use super::{Field, field};

    pub const PIPE: Field = field(7, 2);
    pub const ME: Field = field(9, 1);
    pub const IS_COMPUTE: Field = field(15, 1);
    pub const ADDRESS: Field = field(16, 16);
    pub const DATA: Field = field(32, 32);
}

/// Event and register-init tokens.
pub(crate) mod queued {
    use super::{Field, field};

    pub const PIPE: Field = field(14, 2);
    pub const ME: Field = field(16, 1);
    pub const EVENT: Field = field(18, 6);
    pub const INIT_KIND: Field = field(18, 2);
    pub const INIT_KIND_DISPATCH: u8 = 2;
    pub const INIT_DATA: Field = field(20, 32);
}

/// The header's version for each generation.
pub(crate) const VERSIONS: [(u8, Generation); 5] = [
    (1, Generation::Gfx10),
    (2, Generation::Gfx10),
    (3, Generation::Gfx11),
    (4, Generation::Gfx12),
    (5, Generation::Gfx1250),
];

pub(super) fn generation_of(first_word: u64) -> Option<Generation> {
    let is_header = SHARED_SHAPES
        .iter()
        .any(|shape| shape.kind == Kind::Header && first_word as u8 & shape.mask == shape.pattern);
    let version = header::VERSION.byte(first_word);
    VERSIONS
        .iter()
        .find(|(known, _)| is_header && *known == version)
        .map(|&(_, generation)| generation)
}
