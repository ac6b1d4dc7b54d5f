//! Finds where tokens begin.
//!
//! A token's first bits give its length, so each step waits for the one before, and a processor
//! that could do four at once does one. The walker therefore starts at four places, three of them
//! guesses. A walk from a wrong place soon lands on a real token, and is right from there on. It
//! is used only from where the true walk has been seen to meet it.

use std::ops::Range;

use crate::boxed::boxed;

/// The places at which a token may begin, in one stretch of the trace.
pub(super) const STRETCH: usize = ROOM - 2;

const LANES: usize = 4;
const TICKS_AT: u32 = u16::BITS;
const COUNT_AT: u32 = 50;
const ROOM: usize = 1 << (u64::BITS - COUNT_AT);

/// The state of a walk, or a step of it, in one word: a step is then one addition. From the low
/// bits up it has the place, the ticks of the clock, and the count of kept tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Mark(u64);

impl Mark {
    pub const fn new(place: usize, ticks: u32, count: usize) -> Self {
        Self(place as u64 | (ticks as u64) << TICKS_AT | (count as u64) << COUNT_AT)
    }

    #[inline(always)]
    pub fn place(self) -> usize {
        usize::from(self.0 as u16)
    }

    #[inline(always)]
    pub fn ticks(self) -> i64 {
        i64::from((self.0 >> TICKS_AT) as u32)
    }

    #[inline(always)]
    fn count(self) -> usize {
        (self.0 >> COUNT_AT) as usize
    }
}

/// Its arrays are as long as a [`Mark`] can count, which spares the walk all bounds checks.
pub(super) struct Walker<K> {
    keys: Box<[K; ROOM]>,
    marks: Box<[Mark; ROOM]>,
}

impl<K: Copy + Default> Walker<K> {
    pub fn new() -> Self {
        Self { keys: boxed(), marks: boxed() }
    }

    /// For each place of the stretch, what tells the step over a token that begins there.
    pub fn keys(&mut self) -> &mut [K] {
        &mut self.keys[..STRETCH]
    }

    /// Walks from the token at the start of `places`, which is 0 or 1, to the first beyond them.
    /// Returns that one's place and the ticks up to it.
    ///
    /// `take` gets the mark ahead of each kept token, in runs, each with what to add to its ticks.
    #[inline]
    pub fn walk(
        &mut self,
        places: Range<usize>,
        step_at: impl Fn(K, usize) -> Mark + Copy,
        mut take: impl FnMut(&[Mark], i64),
    ) -> (usize, i64) {
        let length = places.end.div_ceil(LANES);
        let ends: [_; LANES] = std::array::from_fn(|lane| places.end.min((lane + 1) * length));
        // A lane keeps its marks from the index of its first place on, so lanes never collide.
        let starts = std::array::from_fn(|lane| match lane.checked_sub(1) {
            Some(before) => Mark::new(ends[before], 0, ends[before]),
            None => Mark::new(places.start, 0, 0),
        });
        let finishes = self.walk_lanes(starts, ends, step_at);
        let (mut place, mut ticks) = (places.start, 0);
        for ((mut guess, finish), end) in starts.into_iter().zip(finishes).zip(ends) {
            let mut truth = Mark::new(place, 0, 0);
            while truth.place() < end && truth.place() != guess.place() {
                if guess.place() < truth.place() {
                    guess = after(&self.keys, guess, step_at);
                } else {
                    self.marks[truth.count()] = truth;
                    truth = after(&self.keys, truth, step_at);
                }
            }
            take(&self.marks[..truth.count()], ticks);
            (place, ticks) = (truth.place(), ticks + truth.ticks());
            if place < end {
                take(&self.marks[guess.count()..finish.count()], ticks - guess.ticks());
                (place, ticks) = (finish.place(), ticks + finish.ticks() - guess.ticks());
            }
        }
        (place, ticks)
    }

    #[inline(never)]
    fn walk_lanes(
        &mut self,
        mut lanes: [Mark; LANES],
        ends: [usize; LANES],
        step_at: impl Fn(K, usize) -> Mark + Copy,
    ) -> [Mark; LANES] {
        let (keys, marks) = (&*self.keys, &mut *self.marks);
        // Every mark is stored, and the next overwrites it unless its token is kept.
        let mut step = |mark: Mark| {
            marks[mark.count()] = mark;
            after(keys, mark, step_at)
        };
        let [mut a, mut b, mut c, mut d] = lanes;
        while a.place() < ends[0]
            && b.place() < ends[1]
            && c.place() < ends[2]
            && d.place() < ends[3]
        {
            (a, b, c, d) = (step(a), step(b), step(c), step(d));
        }
        lanes = [a, b, c, d];
        // Tokens are denser in some lanes than in others. The rest still goes two at a time.
        for (one, other) in [(0, 1), (2, 3), (0, 2), (1, 3), (0, 3), (1, 2)] {
            (a, b) = (lanes[one], lanes[other]);
            while a.place() < ends[one] && b.place() < ends[other] {
                (a, b) = (step(a), step(b));
            }
            (lanes[one], lanes[other]) = (a, b);
        }
        for (lane, end) in lanes.iter_mut().zip(ends) {
            while lane.place() < end {
                *lane = step(*lane);
            }
        }
        lanes
    }
}

#[inline(always)]
fn after<K: Copy>(keys: &[K; ROOM], mark: Mark, step_at: impl Fn(K, usize) -> Mark) -> Mark {
    Mark(mark.0 + step_at(keys[mark.place() % ROOM], mark.place()).0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        /// With few different lengths, the guessed walks meet the true one late or never.
        #[test]
        fn four_walks_find_what_one_finds(
            lengths in prop::collection::vec(1..20_usize, 1..4),
            keys in prop::collection::vec(any::<u8>(), 0..600),
            first in 0..2_usize,
        ) {
            let step_at = |key: u8, _| {
                Mark::new(lengths[usize::from(key) % lengths.len()], key.into(), usize::from(key > 99))
            };
            let (mut place, mut ticks, mut expected) = (first, 0, Vec::new());
            while let Some(step) = keys.get(place).map(|&key| step_at(key, place)) {
                expected.extend((step.count() == 1).then_some((place, ticks)));
                (place, ticks) = (place + step.place(), ticks + step.ticks());
            }
            let (mut walker, mut found) = (Walker::new(), Vec::new());
            walker.keys()[..keys.len()].copy_from_slice(&keys);
            let end = walker.walk(first..keys.len(), step_at, |marks, more| {
                found.extend(marks.iter().map(|mark| (mark.place(), mark.ticks() + more)));
            });
            prop_assert_eq!((found, end), (expected, (place, ticks)));
        }
    }
}
