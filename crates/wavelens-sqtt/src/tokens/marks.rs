//! Reads the tokens that a walk has found.

use super::walker::Mark;
use super::{Token, Tokens};

/// How one generation reads the token at a place of a stretch, given the time `before` it.
pub(super) trait Stretch {
    /// The token, unless it needs more than a table.
    fn common(&self, place: usize, before: i64) -> Option<Token>;

    /// Adds any token to `tokens`, unless it is of no use. Returns the time that it takes beyond
    /// what the walk has counted.
    fn rare(&mut self, place: usize, before: i64, tokens: &mut Tokens) -> i64;

    /// Reads the tokens at `marks`, which count from the time `base`. Returns that time as the rare
    /// tokens among them have moved it.
    #[inline(always)]
    fn read(&mut self, mut marks: &[Mark], mut base: i64, tokens: &mut Tokens) -> i64 {
        loop {
            let (count, mut read) = (tokens.count, 0);
            // With no call in this loop, all that it needs stays in registers.
            let room = &mut tokens.with_room(marks.len())[count..][..marks.len()];
            while let Some(mark) = marks.get(read)
                && let Some(token) = self.common(mark.place(), base + mark.ticks())
            {
                (room[read], read) = (token, read + 1);
            }
            tokens.count += read;
            let Some((rare, rest)) = marks[read..].split_first() else { return base };
            base += self.rare(rare.place(), base + rare.ticks(), tokens);
            marks = rest;
        }
    }
}
