//! gfx9's tokens: two to eight bytes each, their kind in the low four bits.

use super::window::word;
use super::{Field, Window, field};

/// Time advances in steps of this many cycles.
pub(crate) const CYCLES_PER_STEP: i64 = 4;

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
}

impl Kind {
    #[inline]
    fn of(token: u64) -> Self {
        match KIND.get(token) {
            0 => Self::Misc,
            1 => Self::Timestamp,
            2 => Self::Register,
            3 => Self::WaveStart,
            4 => Self::WaveAllocation,
            5 => Self::ComputeRegister,
            6 => Self::WaveEnd,
            7 => Self::Event,
            8 => Self::ComputeEvent,
            9 => Self::GraphicsEvent,
            10 => Self::Instruction,
            11 => Self::NewPc,
            12 => Self::ShaderData,
            13 => Self::Issue,
            14 => Self::Counters,
            _ => Self::PrivateComputeRegister,
        }
    }

    #[inline]
    pub fn bytes(self) -> usize {
        /// A hexadecimal digit for each kind, the first kind's last.
        const LENGTHS: u64 = 0x6846_8222_2262_4882;
        (LENGTHS >> (4 * self as u8) & 15) as usize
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

/// How far past a time reset its timestamp is looked for. Hardware sends it within a few tokens.
const LOOKAHEAD_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    /// The token, with whatever follows it in the high bits.
    pub bits: u64,
    pub time: i64,
    /// Its position in the window.
    pub at: usize,
}

/// Keeps the clock from one window to the next.
pub(crate) struct Scanner {
    at: usize,
    time: i64,
    /// The timestamp that stands for time 0, once there has been one.
    origin: Option<i64>,
    /// The file offset of the token that the last reset has already read.
    spent: u64,
}

impl Scanner {
    pub fn new() -> Self {
        Self { at: header::BYTES, time: 0, origin: None, spent: 0 }
    }

    /// Hands every token of `window` that can be timed yet to `take`. Returns the bytes used up.
    #[inline]
    pub fn scan<E>(
        &mut self,
        window: &Window<'_>,
        mut take: impl FnMut(Token) -> Result<(), E>,
    ) -> Result<usize, E> {
        let (bytes, len) = (window.bytes(), window.len());
        let end = if window.is_last() { len } else { len - LOOKAHEAD_BYTES };
        let (mut at, mut time) = (std::mem::take(&mut self.at), self.time);
        while at < end {
            let bits = word(bytes, at);
            let kind = Kind::of(bits);
            let next = at + kind.bytes();
            if next > len {
                break;
            }
            if !matches!(kind, Kind::Misc | Kind::Timestamp) {
                time += CYCLES_PER_STEP * STEP.get(bits) as i64;
                take(Token { kind, bits, time, at })?;
            } else if window.offset_of(at) != self.spent {
                let steps = if kind == Kind::Misc { misc::STEPS } else { STEP };
                time += CYCLES_PER_STEP * steps.get(bits) as i64;
                match misc::WHAT.byte(bits) {
                    _ if kind == Kind::Timestamp => {}
                    0 => {}
                    misc::TIME_RESET => time = self.reset(window, next, time),
                    _ => take(Token { kind, bits, time, at })?,
                }
            }
            at = next;
        }
        self.time = time;
        Ok(at)
    }

    /// The time after a reset, which the next timestamp holds.
    #[cold]
    fn reset(&mut self, window: &Window<'_>, mut at: usize, time: i64) -> i64 {
        let end = window.len().min(at + LOOKAHEAD_BYTES - 16);
        loop {
            let bits = word(window.bytes(), at);
            let kind = Kind::of(bits);
            if at + kind.bytes() > end {
                return time;
            }
            let is_reset = kind == Kind::Misc && misc::WHAT.byte(bits) == misc::TIME_RESET;
            if is_reset || kind == Kind::Timestamp {
                self.spent = window.offset_of(at);
                return if is_reset { time } else { self.time_of(bits, time) };
            }
            at += kind.bytes();
        }
    }

    fn time_of(&mut self, timestamp: u64, time: i64) -> i64 {
        let stamp = TIMESTAMP_CYCLES.get(timestamp) as i64;
        let origin = *self.origin.get_or_insert(stamp - time + CYCLES_PER_STEP);
        if stamp > origin { (stamp - origin) & !(CYCLES_PER_STEP - 1) } else { time }
    }
}
