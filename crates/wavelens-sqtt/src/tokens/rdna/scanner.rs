//! Cuts the bit stream into batches of timed tokens.
//!
//! Token kinds follow one another unpredictably, so the common path has no branch on the kind.

use std::ops::Range;

use wavelens_core::Generation;

use super::{Field, Kind, Layout, Shape, Stamp, generation_of, shape};
use crate::records::LATEST_TIME;
use crate::tokens::Window;
use crate::tokens::window::word;

const RESERVED: Shape = shape(Kind::Reserved, 0, 8, 8, Field::NONE);

/// Small enough to stay in the first-level cache.
const BATCH: usize = 1024;

/// A load at a four-bit boundary gives 60 good bits, which must hold the next token's first byte.
const LONGEST_COMMON_BITS: u8 = 52;

/// Hardware writes whole blocks of this size, so only a file of another length has been cut.
const BLOCK_BYTES: u64 = 32;

/// The end of a file, in which AMD's decoder treats real-time readings differently.
const TAIL_BITS: usize = 128;

/// The most tokens that a ready token is moved ahead of. A cycle holds only a few.
const LONGEST_CYCLE: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    /// The token, with whatever follows it in the high bits. For [`Kind::Lost`] and
    /// [`Kind::Reserved`] the byte offset, for [`Kind::Realtime`] the clock's value.
    pub bits: u64,
    pub time: i64,
    pub kind: Kind,
}

/// How to read the tokens that begin with one byte.
#[derive(Clone, Copy, Debug)]
struct Entry {
    bits: u8,
    delta_at: u8,
    delta_mask: u16,
    bias: u8,
    /// The cycles by which the token arrives late.
    lag: u8,
    kind: Kind,
    is_rare: bool,
}

pub(crate) struct Scanner {
    generation: Generation,
    layout: &'static Layout,
    entries: [Entry; 256],
    batch: Vec<Token>,
    /// The tokens of the last cycle, kept for the next batch since a ready token may overtake them.
    held: Range<usize>,
    /// In bits from the start of the window.
    at: usize,
    /// The length of the token before.
    last_bits: u8,
    time: i64,
}

impl Scanner {
    pub fn new(generation: Generation) -> Self {
        let layout = Layout::of(generation);
        let entries = std::array::from_fn(|byte| {
            let matching =
                layout.all_shapes().rfind(|shape| byte as u8 & shape.mask == shape.pattern);
            let Shape { kind, bits, delta, bias, .. } = *matching.unwrap_or(&RESERVED);
            let needs_scanner = [Kind::LongWaveStart, Kind::Misc, Kind::Timestamp, Kind::Reserved];
            Entry {
                bits,
                delta_at: delta.first,
                delta_mask: delta.largest() as u16,
                bias,
                lag: u8::from(kind == Kind::Ready && generation < Generation::Gfx12),
                kind,
                is_rare: byte == 0 || bits > LONGEST_COMMON_BITS || needs_scanner.contains(&kind),
            }
        });
        let batch = vec![Token { bits: 0, time: 0, kind: Kind::Filler }; BATCH];
        Self { generation, layout, entries, batch, held: 0..0, at: 0, last_bits: 0, time: 0 }
    }

    /// Hands the tokens of `window` to `take`, in batches. Returns the bytes used up.
    ///
    /// Hardware stops at the end of a block, often inside a token. As in AMD's decoder, the missing
    /// bits of that token count as zeros.
    pub fn scan<E>(
        &mut self,
        window: &Window<'_>,
        mut take: impl FnMut(&[Token]) -> Result<(), E>,
    ) -> Result<usize, E> {
        /// Holds the longest token, and keeps the file's tail in one window.
        const MARGIN: usize = 2 * TAIL_BITS / 8;
        let end = 8 * if window.is_last() { window.len() } else { window.len() - MARGIN };
        loop {
            self.batch.copy_within(self.held.clone(), 0);
            let count = self.fill(window, self.held.len(), end);
            let is_drained = count < BATCH;
            let recent = self.batch[..count].iter().rev().take(LONGEST_CYCLE);
            let held = recent.take_while(|token| token.time == self.time).count();
            self.held = if is_drained && window.is_last() { count } else { count - held }..count;
            take(&self.batch[..self.held.start])?;
            if is_drained {
                let is_padding = window.bytes()[(self.at - usize::from(self.last_bits)) / 8..]
                    .iter()
                    .all(|&byte| byte == 0);
                let is_cut = self.at > 8 * window.len()
                    && !is_padding
                    && !window.offset_of(window.len()).is_multiple_of(BLOCK_BYTES);
                let used = if is_cut { self.at - usize::from(self.last_bits) } else { self.at } / 8;
                let used = used.min(window.len());
                self.at %= 8;
                return Ok(used);
            }
        }
    }

    /// Appends the tokens that begin before bit `end` to the `count` in the batch, until it is full.
    fn fill(&mut self, window: &Window<'_>, mut count: usize, end: usize) -> usize {
        let bytes = window.bytes();
        let load = |at: usize| word(bytes, at / 8) >> (at % 8);
        loop {
            let batch = &mut self.batch[..BATCH];
            let (mut at, mut time, mut last_bits) = (self.at, self.time, self.last_bits);
            // Shifting the next first byte out of this token keeps its load off the critical path.
            let mut first_byte = load(at) as u8;
            let rare = loop {
                let entry = self.entries[usize::from(first_byte)];
                if at >= end || count >= BATCH {
                    break None;
                }
                let bits = load(at);
                time += (bits >> entry.delta_at & u64::from(entry.delta_mask)) as i64;
                time += i64::from(entry.bias);
                if entry.is_rare {
                    break Some(entry);
                }
                let token = Token { bits, time: time - i64::from(entry.lag), kind: entry.kind };
                batch[count] = token;
                if count > 0 && batch[count - 1].time > token.time {
                    move_last_back(&mut batch[..=count]);
                }
                count += usize::from(entry.kind != Kind::Filler);
                (at, last_bits) = (at + usize::from(entry.bits), entry.bits);
                first_byte = (bits >> entry.bits) as u8;
            };
            (self.at, self.time, self.last_bits) = (at, time, last_bits);
            let Some(entry) = rare else { return count };
            let (kind, bits) = self.read_rare(window, entry);
            self.batch[count] = Token { bits, time: self.time, kind };
            count += usize::from(kind != Kind::Filler);
        }
    }

    fn read_rare(&mut self, window: &Window<'_>, entry: Entry) -> (Kind, u64) {
        let whole = |at: usize| {
            let (low, high) = (word(window.bytes(), at / 8), word(window.bytes(), at / 8 + 8));
            ((u128::from(high) << 64 | u128::from(low)) >> (at % 8)) as u64
        };
        let (start, layout) = (self.at, self.layout);
        let (bits, offset) = (whole(start), window.offset_of(start / 8));
        let is_in_tail =
            window.is_last() && start + TAIL_BITS >= 8 * window.len() + usize::from(self.last_bits);
        (self.at, self.last_bits) = (start + usize::from(entry.bits), entry.bits);
        match entry.kind {
            Kind::LongWaveStart => {
                let data_end = 8 * window.len();
                while layout.has_start_extensions
                    && whole(self.at) & 1 == 1
                    && self.at + 8 <= data_end
                {
                    self.at += 8;
                }
                (Kind::WaveStart, bits)
            }
            // Padding comes in long runs of zeros.
            Kind::Filler if bits as u8 == 0 => {
                self.at = start
                    + (bits.trailing_zeros() / u32::from(entry.bits) * u32::from(entry.bits))
                        as usize;
                (Kind::Filler, 0)
            }
            Kind::NewPc => (Kind::NewPc, whole(start + 8)),
            Kind::Misc if layout.misc_lost.is_set(bits) => (Kind::Lost, offset),
            Kind::Header if generation_of(bits) != Some(self.generation) => {
                (Kind::Reserved, offset)
            }
            Kind::Reserved => (Kind::Reserved, offset),
            Kind::Timestamp => self.read_stamp(bits, offset, is_in_tail),
            kind => (kind, bits),
        }
    }

    fn read_stamp(&mut self, bits: u64, offset: u64, is_in_tail: bool) -> (Kind, u64) {
        let value = self.layout.stamp_value.get(bits);
        let kind = match self.layout.stamps[self.layout.stamp_selector.get(bits) as usize] {
            // realtime.json must equal rocprofv3's, whose decoder draws this line between the two.
            Stamp::Realtime if value != 0 => {
                let may_repeat = is_in_tail == (self.generation < Generation::Gfx12);
                return (if may_repeat { Kind::RealtimeOrRepeat } else { Kind::Realtime }, value);
            }
            Stamp::Realtime | Stamp::Nothing => return (Kind::Filler, 0),
            // Half of the range is left for the small steps of the other tokens.
            _ if self.time + value as i64 > LATEST_TIME / 2 => return (Kind::Reserved, offset),
            Stamp::Delay => Kind::Filler,
            Stamp::DelayAfterLoss => Kind::Lost,
        };
        self.time += value as i64;
        (kind, offset)
    }
}

/// Before gfx12, a ready token describes the cycle before the one that it arrives in.
#[inline(never)]
fn move_last_back(tokens: &mut [Token]) {
    let last = tokens.len() - 1;
    let earlier = tokens[..last].iter().rev().take(LONGEST_CYCLE);
    let overtaken = earlier.take_while(|token| token.time > tokens[last].time).count();
    for at in (last - overtaken..last).rev() {
        tokens.swap(at, at + 1);
    }
}
