//! Cuts gfx9's bytes into timed tokens.
//!
//! Issue and instruction tokens follow one another unpredictably, so they are read with no branch
//! on their kind.

use std::cell::RefCell;

use super::{
    BYTES, CYCLES_PER_STEP, KIND, Kind, SLOTS_PER_SIMD, STEP, TIMESTAMP_CYCLES, anywhere, header,
    misc, traced,
};
use crate::accelerated;
use crate::tokens::marks::Stretch;
use crate::tokens::walker::{Mark, STRETCH, Steps, Walker};
use crate::tokens::{self, Token, Tokens, Window};

/// Tokens begin at multiples of this.
const PLACE_BYTES: usize = 2;
const LONGEST_BYTES: usize = 8;

/// How far past a time reset its timestamp is looked for. Hardware sends it within a few tokens.
const LOOKAHEAD_BYTES: usize = 8 << 10;

/// The kind of a token, and above it the steps since the token before.
const KEY_BITS: u8 = misc::STEPS.first + misc::STEPS.width;

/// A misc token is kept only if it holds more than time. It then has the key of another kind of
/// its length.
#[inline(always)]
fn key_of(start: u16) -> u16 {
    let is_news = start >> misc::WHAT.first != 0;
    let misc = (start % (1 << KEY_BITS)) | if is_news { Kind::Event as u16 } else { 0 };
    if start & KIND.largest as u16 == 0 { misc } else { start % (1 << (STEP.first + STEP.width)) }
}

static STEP_BY_KEY: [Mark; 1 << KEY_BITS] = {
    let (mut table, mut key) = ([Mark::new(0, 0, 0); 1 << KEY_BITS], 0);
    while key < table.len() {
        let (kind, steps) = (KIND.get(key as u64) as usize, misc::STEPS.get(key as u64));
        let (places, cycles) = (BYTES[kind] as usize / PLACE_BYTES, CYCLES_PER_STEP * steps as i64);
        table[key] = Mark::new(places, cycles as u32, (kind != Kind::Misc as usize) as usize);
        key += 1;
    }
    table[Starts::STOP as usize] = Mark::STAY;
    table
};

/// The first two bytes of each place in a stretch.
#[derive(Clone, Copy)]
struct Starts<'a>(&'a [[u8; PLACE_BYTES]]);

impl Steps for Starts<'_> {
    type Key = u16;

    /// Only a misc token has so many steps, and this is of another kind.
    const STOP: u16 = (1 << KEY_BITS) - 1;

    #[inline(always)]
    fn fill(&self, keys: &mut [u16], first: usize) {
        for (key, &start) in keys.iter_mut().zip(&self.0[first..]) {
            *key = key_of(u16::from_le_bytes(start));
        }
    }

    #[inline(always)]
    fn step(&self, key: u16) -> Mark {
        STEP_BY_KEY[usize::from(key) % STEP_BY_KEY.len()]
    }

    fn measure(&self, _: usize) -> Mark {
        unreachable!("each token's key tells its length")
    }
}

/// The bits that tell an issue or a sound instruction token from all others.
const COMMON_BITS: u8 = traced::SLOT.first + traced::SLOT.width;

/// What such a token adds to the stamp of the time before it. It is 0 for the others.
static COMMON: [u16; 1 << COMMON_BITS] = {
    let (mut table, mut bits) = ([0; 1 << COMMON_BITS], 0);
    while bits < table.len() as u64 {
        let (kind, is_sound) = (KIND.byte(bits), traced::SLOT.byte(bits) < SLOTS_PER_SIMD);
        if kind == Kind::Issue as u8 || kind == Kind::Instruction as u8 && is_sound {
            let cycles = CYCLES_PER_STEP * STEP.get(bits) as i64;
            table[bits as usize] = Token::new(kind, cycles, 0).stamp as u16;
        }
        bits += 1;
    }
    table
};

thread_local! {
    static WALKER: RefCell<Walker<u16>> = RefCell::new(Walker::new());
}

pub(crate) struct Scanner {
    clock: Clock,
    at: usize,
}

#[derive(Default)]
struct Clock {
    time: i64,
    /// The timestamp that stands for time 0, once there has been one.
    origin: Option<i64>,
    /// The file offset of the token that the last reset has already read.
    spent: u64,
}

impl Scanner {
    pub fn new() -> Self {
        Self { clock: Clock::default(), at: header::BYTES }
    }

    /// Reads a stretch of the tokens that begin before byte `end`.
    fn read_stretch(
        &mut self,
        walker: &mut Walker<u16>,
        window: &Window<'_>,
        end: usize,
        tokens: &mut Tokens,
    ) {
        let (clock, first) = (&mut self.clock, self.at);
        let places = (end - first).div_ceil(PLACE_BYTES).min(STRETCH);
        let (starts, mut began) = (Starts(window.data()[first..].as_chunks().0), clock.time);
        let (place, cycles) = walker.walk(0..places, starts, |marks, cycles| {
            let mut stretch = Gfx9Stretch { clock, window, words: window.words_from(first), first };
            let (base, tokens) = (began + cycles, &mut *tokens);
            began = accelerated(
                #[inline(always)]
                move || stretch.read(marks, base, tokens),
            ) - cycles;
        });
        (clock.time, self.at) = (began + cycles, first + PLACE_BYTES * place);
    }
}

impl tokens::Scanner for Scanner {
    fn scan(&mut self, window: &Window<'_>, tokens: &mut Tokens) -> usize {
        let kept_back = if window.is_last() { LONGEST_BYTES } else { LOOKAHEAD_BYTES };
        let end = window.len().saturating_sub(kept_back);
        while self.at < end {
            WALKER.with_borrow_mut(|walker| self.read_stretch(walker, window, end, tokens));
        }
        // The file may end inside a token.
        while window.is_last()
            && let next = self.at + Kind::in_bits(window.word(self.at)).bytes()
            && next <= window.len()
        {
            self.clock.read_any(window, self.at).into_iter().for_each(|token| tokens.push(token));
            self.at = next;
        }
        std::mem::take(&mut self.at)
    }
}

fn cycles_in(bits: u64) -> i64 {
    STEP_BY_KEY[usize::from(key_of(bits as u16))].ticks()
}

/// The stretch that begins at byte `first`.
struct Gfx9Stretch<'a, 'w, W> {
    clock: &'a mut Clock,
    window: &'a Window<'w>,
    words: W,
    first: usize,
}

impl<W: Fn(usize) -> u64> Stretch for Gfx9Stretch<'_, '_, W> {
    #[inline(always)]
    fn common(&self, place: usize, before: i64) -> Option<Token> {
        let bits = (self.words)(PLACE_BYTES * place);
        let common = COMMON[bits as usize % COMMON.len()];
        (common != 0).then_some(Token { bits, stamp: (before << 8) + i64::from(common) })
    }

    #[inline(always)]
    fn rare(&mut self, place: usize, before: i64) -> (Option<Token>, i64) {
        let at = self.first + PLACE_BYTES * place;
        self.clock.time = before;
        let token = self.clock.read_any(self.window, at);
        (token, self.clock.time - before - cycles_in(self.window.word(at)))
    }
}

impl Clock {
    /// Reads the token at byte `at`, of any kind.
    #[cold]
    fn read_any(&mut self, window: &Window<'_>, at: usize) -> Option<Token> {
        let (bits, offset) = (window.word(at), window.offset_of(at));
        if offset == self.spent {
            return None;
        }
        self.time += cycles_in(bits);
        let kind = Kind::in_bits(bits);
        let slot = match kind {
            Kind::Instruction | Kind::NewPc => traced::SLOT.byte(bits),
            Kind::WaveStart | Kind::WaveAllocation | Kind::WaveEnd | Kind::ShaderData => {
                anywhere::SLOT.byte(bits)
            }
            _ => 0,
        };
        let (kind, bits) = match (kind, misc::WHAT.byte(bits)) {
            _ if slot >= SLOTS_PER_SIMD => (Kind::Corrupt, offset),
            (Kind::Misc, misc::PACKET_LOST) => (Kind::Lost, offset),
            (Kind::Misc, misc::TIME_RESET) => {
                self.reset(window, at + kind.bytes());
                return None;
            }
            (Kind::Misc, 0) | (Kind::Timestamp, _) => return None,
            _ => (kind, bits),
        };
        Some(Token::new(kind as u8, self.time, bits))
    }

    /// Takes the time after a reset from the next timestamp.
    fn reset(&mut self, window: &Window<'_>, mut at: usize) {
        let end = window.len().min(at + LOOKAHEAD_BYTES - 2 * LONGEST_BYTES);
        loop {
            let bits = window.word(at);
            let kind = Kind::in_bits(bits);
            if at + kind.bytes() > end {
                return;
            }
            if kind == Kind::Timestamp {
                let stamp = TIMESTAMP_CYCLES.get(bits) as i64;
                let origin = *self.origin.get_or_insert(stamp - self.time + CYCLES_PER_STEP);
                if stamp > origin {
                    self.time = (stamp - origin) & !(CYCLES_PER_STEP - 1);
                }
                break;
            }
            if kind == Kind::Misc && misc::WHAT.byte(bits) == misc::TIME_RESET {
                break;
            }
            at += kind.bytes();
        }
        self.spent = window.offset_of(at);
    }
}
