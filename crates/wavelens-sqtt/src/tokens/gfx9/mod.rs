//! gfx9's tokens: two to eight bytes each, their kind in the low four bits.

mod scanner;

pub(crate) use self::scanner::Scanner;
use super::{Field, Token, field};

/// Time advances in steps of this many cycles.
pub(crate) const CYCLES_PER_STEP: i64 = 4;

pub(crate) const SLOTS_PER_SIMD: u8 = 10;

pub(crate) const KIND: Field = field(0, 4);
/// The steps since the token before. A [`Kind::Misc`] has [`misc::STEPS`] instead.
pub(crate) const STEP: Field = field(4, 1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Kind {
    Misc = 0,
    Timestamp = 1,
    Register = 2,
    WaveStart = 3,
    WaveAllocation = 4,
    ComputeRegister = 5,
    WaveEnd = 6,
    Event = 7,
    ComputeEvent = 8,
    GraphicsEvent = 9,
    Instruction = 10,
    NewPc = 11,
    ShaderData = 12,
    Issue = 13,
    Counters = 14,
    PrivateComputeRegister = 15,
    /// Not on the wire: the scanner's word that tokens were dropped, with the byte offset.
    Lost,
    /// The same for a token that names a slot which no SIMD has.
    Corrupt,
}

/// By kind.
const BYTES: [u8; 16] = [2, 8, 8, 4, 2, 6, 2, 2, 2, 2, 2, 8, 6, 4, 8, 6];

impl Kind {
    /// Each at the position of its number.
    const ALL: [Self; 18] = [
        Self::Misc,
        Self::Timestamp,
        Self::Register,
        Self::WaveStart,
        Self::WaveAllocation,
        Self::ComputeRegister,
        Self::WaveEnd,
        Self::Event,
        Self::ComputeEvent,
        Self::GraphicsEvent,
        Self::Instruction,
        Self::NewPc,
        Self::ShaderData,
        Self::Issue,
        Self::Counters,
        Self::PrivateComputeRegister,
        Self::Lost,
        Self::Corrupt,
    ];

    #[inline]
    pub fn of(token: Token) -> Self {
        Self::ALL[usize::from(token.kind())]
    }

    #[inline]
    fn in_bits(bits: u64) -> Self {
        Self::ALL[KIND.get(bits) as usize]
    }

    /// Its length on the wire.
    #[inline]
    pub fn bytes(self) -> usize {
        BYTES[self as usize].into()
    }
}

/// The eight bytes that software puts ahead of the tokens.
pub(crate) mod header {
    use super::{Field, field};

    pub const BYTES: usize = 8;
    pub const LEGACY_VERSION: Field = field(0, 13);
    pub const VERSION: Field = field(13, 3);
    pub const SIMD_MASK: Field = field(16, 4);
    pub const TRACED_CU: Field = field(20, 5);

    pub fn is_valid(word: u64) -> bool {
        matches!(LEGACY_VERSION.get(word), 0 | 0x11) && (4..=6).contains(&VERSION.get(word))
    }
}

pub(crate) mod misc {
    use super::{Field, field};

    pub const STEPS: Field = field(4, 8);
    pub const WHAT: Field = field(13, 3);
    pub const TIME_RESET: u8 = 1;
    pub const PACKET_LOST: u8 = 2;
    pub const STALL_BEGIN: u8 = 4;
    pub const STALL_END: u8 = 5;
    pub const SAVE_CONTEXT: u8 = 6;
}

pub(crate) const TIMESTAMP_CYCLES: Field = field(16, 46);

/// Wave starts and ends, and shader data: tokens from any compute unit.
pub(crate) mod anywhere {
    use super::{Field, field};

    pub const SHADER_ARRAY: Field = field(5, 1);
    pub const CU: Field = field(6, 4);
    pub const SLOT: Field = field(10, 4);
    pub const SIMD: Field = field(14, 2);
    pub const PIPE: Field = field(16, 2);
    pub const ME: Field = field(18, 1);
    /// Above 64, the start token marks a context switch and not a launch.
    pub const LANES: Field = field(22, 7);
    pub const DATA: Field = field(16, 32);
}

/// Instruction and new-PC tokens, which only the traced compute unit sends.
pub(crate) mod traced {
    use super::{Field, field};

    pub const SLOT: Field = field(5, 4);
    pub const SIMD: Field = field(9, 2);
    pub const SIMD_AND_SLOT: Field = field(SLOT.first, SLOT.width + SIMD.width);
    pub const OPERATION: Field = field(11, 5);
    pub const PC_WORDS: Field = field(16, 48);
}

pub(crate) mod issue {
    use super::{Field, field};

    pub const SIMD: Field = field(5, 2);
    /// Two bits for each of the SIMD's ten slots.
    pub const STATUSES: Field = field(8, 20);
    pub const STALLED: u8 = 1;
    pub const ISSUED: u8 = 2;
    pub const IMMEDIATE: u8 = 3;
}

pub(crate) mod register {
    use super::{Field, field};

    pub const PIPE: Field = field(5, 2);
    /// Set for micro engine 0.
    pub const NOT_ME: Field = field(7, 1);
    pub const ADDRESS: Field = field(16, 16);
    pub const DATA: Field = field(32, 32);
    pub const COMPUTE_ADDRESS: Field = field(9, 7);
    pub const COMPUTE_DATA: Field = field(16, 32);
}

pub(crate) mod counters {
    use super::{Field, field};

    pub const BANK: Field = field(10, 2);
    pub const VALUES: [Field; 4] = [field(12, 13), field(25, 13), field(38, 13), field(51, 13)];
}
