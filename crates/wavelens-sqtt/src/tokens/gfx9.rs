//! gfx9's tokens: two to eight bytes each, their kind in the low four bits.

use super::{BATCH, Field, Window, field};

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

/// By kind.
const BYTES: [u8; 16] = [2, 8, 8, 4, 2, 6, 2, 2, 2, 2, 2, 8, 6, 4, 8, 6];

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
const LOOKAHEAD_BYTES: usize = 8 << 10;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Token {
    /// The token, with whatever follows it in the high bits.
    pub bits: u64,
    pub time: i64,
    /// Where it begins in the file.
    pub offset: u64,
}

impl Token {
    #[inline]
    pub fn kind(&self) -> Kind {
        Kind::of(self.bits)
    }
}

/// How the scanner reads the tokens of one kind.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Reading {
    bytes: u8,
    steps_mask: u8,
    is_kept: bool,
    /// A token with any of these bits set needs a closer look.
    rare_mask: u16,
}

const READINGS: [Reading; 16] = {
    let mut table =
        [Reading { bytes: 0, steps_mask: STEP.largest as u8, is_kept: true, rare_mask: 0 }; 16];
    let mut kind = 0;
    while kind < table.len() {
        table[kind].bytes = BYTES[kind];
        kind += 1;
    }
    let misc = &mut table[Kind::Misc as usize];
    (misc.steps_mask, misc.is_kept) = (misc::STEPS.largest as u8, false);
    misc.rare_mask = (misc::WHAT.largest << misc::WHAT.first) as u16;
    table[Kind::Timestamp as usize].rare_mask = u16::MAX;
    table
};

/// Cuts the bytes into batches of timed tokens, and leaves out those that hold only time.
pub(crate) struct Scanner {
    batch: Box<[Token; BATCH]>,
    at: usize,
    time: i64,
    /// The timestamp that stands for time 0, once there has been one.
    origin: Option<i64>,
    /// The file offset of the token that the last reset has already read.
    spent: u64,
}

impl Scanner {
    pub fn new() -> Self {
        Self {
            batch: Box::new([Token::default(); BATCH]),
            at: header::BYTES,
            time: 0,
            origin: None,
            spent: 0,
        }
    }

    /// Hands every token of `window` that can be timed yet to `take`. Returns the bytes used up.
    pub fn scan<E>(
        &mut self,
        window: &Window<'_>,
        mut take: impl FnMut(&[Token]) -> Result<(), E>,
    ) -> Result<usize, E> {
        let end = if window.is_last() { window.len() } else { window.len() - LOOKAHEAD_BYTES };
        loop {
            let count = self.fill(window, end);
            take(&self.batch[..count])?;
            if count < BATCH {
                return Ok(std::mem::take(&mut self.at));
            }
        }
    }

    /// Fills the batch with the tokens that end by byte `end`, and returns their number.
    ///
    /// Kinds follow one another unpredictably, so only the rare ones get a branch.
    fn fill(&mut self, window: &Window<'_>, end: usize) -> usize {
        let (words, start) = (window.words(), window.offset_of(0));
        let (mut at, mut time, mut count) = (self.at, self.time, 0);
        while count < BATCH {
            let (bits, offset) = (words(at), start + at as u64);
            let reading = &READINGS[KIND.get(bits) as usize];
            if at + usize::from(reading.bytes) > end {
                break;
            }
            at += usize::from(reading.bytes);
            let delta =
                CYCLES_PER_STEP * (bits >> STEP.first & u64::from(reading.steps_mask)) as i64;
            let (token_time, is_kept) = if bits & u64::from(reading.rare_mask) == 0 {
                (time + delta, reading.is_kept)
            } else {
                self.read_rare(window, Token { bits, time, offset }, delta, at)
            };
            (self.batch[count], time) = (Token { bits, time: token_time, offset }, token_time);
            count += usize::from(is_kept);
        }
        (self.at, self.time) = (at, time);
        count
    }

    /// The time after a timestamp or a misc token that ends at byte `next`, and whether it is news.
    #[cold]
    fn read_rare(
        &mut self,
        window: &Window<'_>,
        token: Token,
        delta: i64,
        next: usize,
    ) -> (i64, bool) {
        match (token.kind(), misc::WHAT.byte(token.bits)) {
            _ if token.offset == self.spent => (token.time, false),
            (Kind::Misc, misc::TIME_RESET) => (self.reset(window, next, token.time + delta), false),
            (kind, _) => (token.time + delta, kind == Kind::Misc),
        }
    }

    /// The time after a reset, which the next timestamp holds.
    fn reset(&mut self, window: &Window<'_>, mut at: usize, time: i64) -> i64 {
        let end = window.len().min(at + LOOKAHEAD_BYTES - 16);
        loop {
            let bits = window.words()(at);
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
