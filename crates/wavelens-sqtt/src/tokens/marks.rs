//! Reads the tokens that a walk has found.

use super::walker::Mark;
use super::{Token, Tokens};

/// How one generation reads the token at a place of a stretch, given the time `before` it.
pub(super) trait Stretch {
    /// The token, unless it needs more than a table.
    fn common(&self, place: usize, before: i64) -> Option<Token>;

    /// Any token, unless it is of no use, and the time that it takes beyond what the walk has counted.
    fn rare(&mut self, place: usize, before: i64) -> (Option<Token>, i64);

    /// Puts the last of `tokens`, which is a rare one, where it belongs.
    #[inline(always)]
    fn order(_tokens: &mut [Token]) {}

    /// Reads the tokens at `marks`, which count from the time `base`. Returns that time as the rare
    /// tokens among them have moved it.
    #[inline(always)]
    fn read(&mut self, mut marks: &[Mark], mut base: i64, tokens: &mut Tokens) -> i64 {
        let (mut count, room) = (tokens.count, tokens.with_room(marks.len()));
        loop {
            // With no call in this loop, all that it needs stays in registers.
            let (mut read, rest) = (0, &mut room[count..][..marks.len()]);
            while read < marks.len()
                && let Some(token) = self.common(marks[read].place(), base + marks[read].ticks())
            {
                (rest[read], read) = (token, read + 1);
            }
            count += read;
            let Some((rare, later)) = marks[read..].split_first() else { break };
            let (token, more) = self.rare(rare.place(), base + rare.ticks());
            if let Some(token) = token {
                (room[count], count) = (token, count + 1);
                Self::order(&mut room[..count]);
            }
            (marks, base) = (later, base + more);
        }
        tokens.count = count;
        base
    }
}
