//! Cuts the bit stream into timed tokens.
//!
//! Kinds follow one another unpredictably, so the common ones are read with no branch: tables on
//! the first byte give their length and their time.

use std::cell::RefCell;
use std::sync::OnceLock;

use wavelens_core::Generation;

use super::{Field, Kind, Layout, Shape, Stamp, generation_of, header, instruction, shape};
use crate::accelerated;
use crate::records::LATEST_TIME;
use crate::tokens::marks::Stretch;
use crate::tokens::walker::{GAP, Mark, STRETCH, Steps, Walker};
use crate::tokens::{self, Token, Tokens, Window};

const RESERVED: Shape = shape(Kind::Reserved, 0, 8, 8, Field::NONE);

/// Tokens begin at multiples of this.
const PLACE_BITS: usize = 4;

/// What a load at any place gives.
const LONGEST_COMMON_BITS: u8 = 60;

/// Hardware writes whole blocks of this size, so only a file of another length has been cut.
const BLOCK_BYTES: u64 = 32;

/// The end of a file, in which AMD's decoder treats real-time readings differently.
const TAIL_BITS: usize = 128;

/// Holds the tail and the token before it.
const MARGIN_BITS: usize = 2 * TAIL_BITS;

/// The most tokens that a ready token is moved ahead of. A cycle holds only a few.
const LONGEST_CYCLE: usize = 32;

/// How the tokens that begin with one byte are handed on.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
struct Reading {
    /// What such a token adds to the stamp of the time before it.
    stamp: i64,
    /// Its bits are shifted, masked and added to.
    shift: u8,
    mask: u64,
    added: u64,
    /// It needs more than this table, and the walk counts no time for it.
    is_rare: bool,
}

/// Before gfx12, a ready token describes the cycle before the one that it arrives in.
fn lag(kind: Kind, generation: Generation) -> i64 {
    (kind == Kind::Ready && generation < Generation::Gfx12).into()
}

impl Reading {
    /// The reading of the tokens that begin with `byte`, and the walk's step over one.
    fn new(byte: u8, shape: Shape, generation: Generation) -> (Self, Mark) {
        let (Shape { kind, bits, delta, bias, .. }, layout) = (shape, Layout::of(generation));
        let (cycles, lag) = (i64::from(delta.byte(byte.into()) + bias), lag(kind, generation));
        let is_rare =
            matches!(kind, Kind::LongWaveStart | Kind::Misc | Kind::Timestamp | Kind::Reserved)
                || bits > LONGEST_COMMON_BITS
                || delta.first + delta.width > 8
                || lag > cycles;
        let all = |fields: &[Field]| fields.iter().map(|it| it.put(u64::MAX)).sum::<u64>();
        let (kind, shift, mask, added) = match kind {
            Kind::Valu => {
                let operation = instruction::OPERATION.put(instruction::PLAIN_VALU);
                (Kind::Instruction, 0, all(&[instruction::WAVE64, instruction::SLOT]), operation)
            }
            Kind::Instruction => {
                let shift = layout.instruction_slot.first - instruction::SLOT.first;
                let fields = [layout.instruction_wave64, layout.instruction_slot, layout.operation];
                (kind, shift, all(&fields) >> shift, 0)
            }
            _ => (kind, 0, u64::MAX, 0),
        };
        let places = match kind {
            // Padding comes in long runs of zeros.
            _ if byte == 0 => 8 / PLACE_BITS,
            _ => usize::from(bits) / PLACE_BITS,
        };
        let is_kept = is_rare || kind != Kind::Filler;
        let step = match kind {
            Kind::LongWaveStart if layout.has_start_extensions => Mark::STAY,
            _ if byte == Bits::STOP => Mark::STAY,
            _ => Mark::new(places, if is_rare { 0 } else { cycles as u32 }, is_kept.into()),
        };
        let stamp = Token::new(kind as u8, cycles - lag, 0).stamp;
        (Self { stamp, shift, mask, added, is_rare }, step)
    }

    #[inline(always)]
    fn token(&self, bits: u64, before: i64) -> Token {
        Token {
            bits: bits >> self.shift & self.mask | self.added,
            stamp: (before << 8) + self.stamp,
        }
    }
}

/// What the first byte of a token tells in one generation.
struct Tables {
    shapes: [Shape; 256],
    readings: [Reading; 256],
    steps: [Mark; 256],
}

impl Tables {
    fn of(generation: Generation) -> &'static Self {
        static ALL: [OnceLock<Box<Tables>>; Generation::Gfx1250 as usize + 1] =
            [const { OnceLock::new() }; _];
        ALL[generation as usize].get_or_init(|| {
            let shapes: [Shape; 256] = std::array::from_fn(|byte| {
                let mut all = Layout::of(generation).all_shapes();
                *all.rfind(|shape| byte as u8 & shape.mask == shape.pattern).unwrap_or(&RESERVED)
            });
            let both =
                std::array::from_fn(|byte| Reading::new(byte as u8, shapes[byte], generation));
            Box::new(Self { shapes, readings: both.map(|it| it.0), steps: both.map(|it| it.1) })
        })
    }
}

thread_local! {
    static WALKER: RefCell<Walker<u8>> = RefCell::new(Walker::new());
}

pub(crate) struct Scanner {
    reader: Reader,
    /// The tokens of the last cycle, kept for the next view since a ready token may overtake them.
    held: Vec<Token>,
}

struct Reader {
    generation: Generation,
    layout: &'static Layout,
    tables: &'static Tables,
    /// In bits from the start of the window.
    at: usize,
    /// Where the token before began. Kept up only within [`MARGIN_BITS`] of the end.
    previous: usize,
    time: i64,
}

/// The 64 bits from bit `at` on.
#[inline(always)]
fn load(window: &Window<'_>, at: usize) -> u64 {
    let [low, high] = [at / 8, at / 8 + 8].map(|at| u128::from(window.word(at)));
    ((high << 64 | low) >> (at % 8)) as u64
}

/// The end of the extra bytes that begin at bit `at`.
#[cold]
fn end_of_extensions(window: &Window<'_>, mut at: usize) -> usize {
    const { assert!(u8::MAX as usize + TAIL_BITS <= GAP * PLACE_BITS) };
    let most = (8 * window.len()).min(at + TAIL_BITS);
    while load(window, at) & 1 == 1 && at + 8 <= most {
        at += 8;
    }
    at
}

/// The stretch that begins at bit `first`, to be walked.
#[derive(Clone, Copy)]
struct Bits<'a, 'w> {
    tables: &'static Tables,
    window: &'a Window<'w>,
    first: usize,
}

impl Steps for Bits<'_, '_> {
    type Key = u8;

    const STOP: u8 = header::PREFIX;

    #[inline(always)]
    fn fill(&self, keys: &mut [u8], first: usize) {
        let bytes = &self.window.data()[(self.first + PLACE_BITS * first) / 8..];
        for (keys, (&byte, &next)) in
            keys.as_chunks_mut().0.iter_mut().zip(bytes.iter().zip(&bytes[1..]))
        {
            *keys = [byte, byte >> PLACE_BITS | next << PLACE_BITS];
        }
    }

    #[inline(always)]
    fn step(&self, key: u8) -> Mark {
        self.tables.steps[usize::from(key)]
    }

    #[cold]
    fn measure(&self, place: usize) -> Mark {
        let start = self.first + PLACE_BITS * place;
        let shape = self.tables.shapes[usize::from(load(self.window, start) as u8)];
        let mut end = start + usize::from(shape.bits);
        if shape.kind == Kind::LongWaveStart {
            end = end_of_extensions(self.window, end);
        }
        Mark::new((end - start) / PLACE_BITS, 0, 1)
    }
}

impl Scanner {
    pub fn new(generation: Generation) -> Self {
        let (layout, tables) = (Layout::of(generation), Tables::of(generation));
        let reader = Reader { generation, layout, tables, at: 0, previous: 0, time: 0 };
        Self { reader, held: Vec::new() }
    }

    /// Reads a stretch of the tokens that begin before bit `end`, which is a byte's first.
    fn read_stretch(
        &mut self,
        walker: &mut Walker<u8>,
        window: &Window<'_>,
        end: usize,
        tokens: &mut Tokens,
    ) {
        let reader = &mut self.reader;
        let (first, tables, mut began) = (reader.at / 8 * 8, reader.tables, reader.time);
        let places = reader.at % 8 / PLACE_BITS..((end - first) / PLACE_BITS).min(STRETCH);
        let (place, cycles) =
            walker.walk(places, Bits { tables, window, first }, |marks, cycles| {
                let (base, words) = (began + cycles, window.words_from(first / 8));
                began = accelerated(
                    #[inline(always)]
                    || {
                        let readings = &tables.readings;
                        RdnaStretch { reader, readings, window, words, first }
                            .read(marks, base, tokens)
                    },
                ) - cycles;
            });
        (reader.time, reader.at) = (began + cycles, first + PLACE_BITS * place);
    }
}

impl tokens::Scanner for Scanner {
    /// Hardware stops at the end of a block, often inside a token. That token is dropped.
    fn scan(&mut self, window: &Window<'_>, tokens: &mut Tokens) -> usize {
        self.held.drain(..).for_each(|token| tokens.push(token));
        let (margin, end) = ((8 * window.len()).saturating_sub(MARGIN_BITS), 8 * window.len());
        while self.reader.at < margin {
            WALKER.with_borrow_mut(|walker| self.read_stretch(walker, window, margin, tokens));
        }
        let reader = &mut self.reader;
        if !window.is_last() {
            let (all, used) = (tokens.as_slice(), reader.at / 8);
            let recent = all.iter().rev().take(LONGEST_CYCLE);
            let kept = all.len() - recent.take_while(|token| token.time() == reader.time).count();
            self.held.extend(&all[kept..]);
            (tokens.count, reader.at, reader.previous) = (kept, reader.at % 8, 0);
            return used;
        }
        while reader.at < end {
            if let Some(token) = reader.read_any(window) {
                tokens.push(token);
                move_ahead(tokens.as_mut_slice());
            }
        }
        let is_cut = reader.at > end && !window.offset_of(window.len()).is_multiple_of(BLOCK_BYTES);
        if is_cut { reader.previous / 8 } else { window.len() }
    }
}

/// Moves the last of `tokens` ahead of those that it lags behind.
#[inline(always)]
fn move_ahead(tokens: &mut [Token]) {
    let (mut at, token) = (tokens.len() - 1, tokens[tokens.len() - 1]);
    while at + LONGEST_CYCLE >= tokens.len() && at > 0 && tokens[at - 1].time() > token.time() {
        tokens[at] = tokens[at - 1];
        at -= 1;
    }
    tokens[at] = token;
}

/// The stretch that begins at bit `first`, to be read.
struct RdnaStretch<'a, 'w, W> {
    reader: &'a mut Reader,
    readings: &'static [Reading; 256],
    window: &'a Window<'w>,
    words: W,
    first: usize,
}

impl<W: Fn(usize) -> u64> Stretch for RdnaStretch<'_, '_, W> {
    #[inline(always)]
    fn common(&self, place: usize, before: i64) -> Option<Token> {
        let bits = (self.words)(PLACE_BITS * place / 8) >> (PLACE_BITS * place % 8);
        let reading = &self.readings[usize::from(bits as u8)];
        if reading.is_rare { None } else { Some(reading.token(bits, before)) }
    }

    #[inline(always)]
    fn rare(&mut self, place: usize, before: i64) -> (Option<Token>, i64) {
        (self.reader.at, self.reader.time) = (self.first + PLACE_BITS * place, before);
        (self.reader.read_any(self.window), self.reader.time - before)
    }

    #[inline(always)]
    fn order(tokens: &mut [Token]) {
        move_ahead(tokens);
    }
}

impl Reader {
    /// Reads one token of any kind.
    #[inline(always)]
    fn read_any(&mut self, window: &Window<'_>) -> Option<Token> {
        let (start, layout, data_end) = (self.at, self.layout, 8 * window.len());
        let (bits, offset, before) = (load(window, start), window.offset_of(start / 8), self.time);
        let shape = &self.tables.shapes[usize::from(bits as u8)];
        let is_in_tail = window.is_last() && self.previous + TAIL_BITS >= data_end;
        (self.at, self.previous) = (start + usize::from(shape.bits), start);
        self.time += shape.delta.get(bits) as i64 + i64::from(shape.bias);
        let (kind, bits) = match shape.kind {
            Kind::Timestamp if self.at > data_end => {
                match self.read_stamp(bits, offset, is_in_tail) {
                    (Kind::RealtimeOrRepeat, ticks) => (Kind::CutRealtime, ticks),
                    _ => return None,
                }
            }
            _ if self.at > data_end => return None,
            Kind::Valu | Kind::Instruction => {
                return Some(self.tables.readings[usize::from(bits as u8)].token(bits, before));
            }
            Kind::LongWaveStart => {
                if layout.has_start_extensions {
                    self.at = end_of_extensions(window, self.at);
                }
                (Kind::WaveStart, bits)
            }
            Kind::NewPc => (Kind::NewPc, load(window, start + 8)),
            Kind::Misc if layout.misc_lost.is_set(bits) => (Kind::Lost, offset),
            // Most of them only carry a long step of time.
            Kind::Misc if layout.misc_flags.get(bits) == 0 => return None,
            Kind::Header if generation_of(bits) != Some(self.generation) => {
                (Kind::Reserved, offset)
            }
            Kind::Reserved => (Kind::Reserved, offset),
            Kind::Timestamp => self.read_stamp(bits, offset, is_in_tail),
            kind => (kind, bits),
        };
        let time = self.time - lag(kind, self.generation);
        (kind != Kind::Filler).then_some(Token::new(kind as u8, time, bits))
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
