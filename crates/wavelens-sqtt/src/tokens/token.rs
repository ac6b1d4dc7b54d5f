//! A timed token, and a run of them.

/// One token of any generation.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Token {
    /// The token, with whatever follows it in the high bits, unless its kind says otherwise.
    pub bits: u64,
    /// The time above the low byte, and the kind in it: one addition and one store for both.
    pub(super) stamp: i64,
}

impl Token {
    #[inline(always)]
    pub(super) const fn new(kind: u8, time: i64, bits: u64) -> Self {
        Self { bits, stamp: time << 8 | kind as i64 }
    }

    #[inline(always)]
    pub fn time(&self) -> i64 {
        self.stamp >> 8
    }

    /// The number of its generation's `Kind`.
    #[inline(always)]
    pub fn kind(&self) -> u8 {
        self.stamp as u8
    }
}

/// A list whose room stays filled, so that a scanner can write into it with a count of its own.
#[derive(Default)]
pub(crate) struct Tokens {
    room: Vec<Token>,
    pub(super) count: usize,
}

impl Tokens {
    pub fn as_slice(&self) -> &[Token] {
        &self.room[..self.count]
    }

    pub(super) fn as_mut_slice(&mut self) -> &mut [Token] {
        &mut self.room[..self.count]
    }

    pub fn clear(&mut self) {
        self.count = 0;
    }

    /// The tokens so far, and room for at least so many `more`.
    #[inline(always)]
    pub(super) fn with_room(&mut self, more: usize) -> &mut [Token] {
        if self.room.len() < self.count + more {
            self.room.resize(self.count + more, Token::default());
        }
        &mut self.room
    }

    #[inline]
    pub(super) fn push(&mut self, token: Token) {
        let at = self.count;
        self.with_room(1)[at] = token;
        self.count += 1;
    }
}
