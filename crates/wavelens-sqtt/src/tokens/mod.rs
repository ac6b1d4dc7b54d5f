//! The first stage: bytes to timed tokens. Each generation's bit layout is data, which the
//! [`write`](crate::write) module encodes from as well.

pub(crate) mod gfx9;
mod marks;
pub(crate) mod rdna;
mod token;
mod walker;
mod window;

use wavelens_core::Generation;

pub(crate) use self::token::{Token, Tokens};
pub(crate) use self::window::Window;

/// Cuts one generation's bytes into timed tokens, and leaves out those that hold only time.
pub(crate) trait Scanner: Send {
    /// Adds every token of `window` that can be timed yet. Returns the bytes used up.
    fn scan(&mut self, window: &Window<'_>, tokens: &mut Tokens) -> usize;
}

/// A run of bits in a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub first: u8,
    pub width: u8,
    /// Its largest value, which is also its mask.
    pub largest: u64,
}

/// The `width` bits from bit `first` on.
pub(crate) const fn field(first: u8, width: u8) -> Field {
    Field { first, width, largest: (1 << width) - 1 }
}

impl Field {
    /// A field that a generation lacks. It reads as 0.
    pub const NONE: Self = field(0, 0);

    #[inline]
    pub const fn get(self, token: u64) -> u64 {
        token >> self.first & self.largest
    }

    #[inline]
    pub const fn byte(self, token: u64) -> u8 {
        self.get(token) as u8
    }

    #[inline]
    pub const fn is_set(self, token: u64) -> bool {
        self.get(token) != 0
    }

    /// The bits of a token in which this field is `value`.
    pub fn put(self, value: impl Into<u64>) -> u64 {
        (value.into() & self.largest) << self.first
    }
}

/// The generation that a file's first eight bytes announce.
pub(crate) fn generation_of(header: u64) -> Option<Generation> {
    if gfx9::header::is_valid(header) {
        return Some(Generation::Gfx9);
    }
    rdna::generation_of(header)
}
