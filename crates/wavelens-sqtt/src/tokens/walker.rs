//! Finds where tokens begin.
//!
//! A token's first bits give its length, so each step waits for the one before, and a processor
//! that could do eight at once does one. The walker therefore starts at eight places, seven of them
//! guesses. A walk from a wrong place soon lands on a real token, and is right from there on. It
//! is used only from where the true walk has been seen to meet it.

use std::ops::Range;

use crate::accelerated;
use crate::boxed::boxed;

/// The places at which a token may begin, in one stretch of the trace.
pub(super) const STRETCH: usize = MARKS - 2 * LANES;

const LANES: usize = 8;
const COUNT_AT: u32 = 17;
const TICKS_AT: u32 = u32::BITS;
const MARKS: usize = 1 << (TICKS_AT - COUNT_AT);

/// After each lane's keys come this many at which it stops. No step may be longer.
pub(super) const GAP: usize = 96;

/// The steps that all lanes take before any of them is looked at.
const BURST: usize = 48;

/// The state of a walk, or a step of it, in one word: a step is then one addition. From the low
/// bits up it has the place, the count of kept tokens, and the ticks of the clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Mark(u64);

impl Mark {
    /// The step of a key that does not tell how long its token is.
    pub const STAY: Self = Self(0);

    pub const fn new(place: usize, ticks: u32, count: usize) -> Self {
        Self(place as u64 | (ticks as u64) << TICKS_AT | (count as u64) << COUNT_AT)
    }

    #[inline(always)]
    pub fn place(self) -> usize {
        usize::from(self.0 as u16)
    }

    #[inline(always)]
    pub fn ticks(self) -> i64 {
        (self.0 >> TICKS_AT) as i64
    }

    #[inline(always)]
    fn count(self) -> usize {
        (self.0 as u32 >> COUNT_AT) as usize
    }
}

/// How one generation steps over the tokens of a stretch.
pub(super) trait Steps: Copy {
    /// What tells the step over a token.
    type Key: Copy + Default;

    /// A key whose step is [`Mark::STAY`].
    const STOP: Self::Key;

    /// Sets the key of each place from `first` on, which is even. There is room for a key more.
    fn fill(&self, keys: &mut [Self::Key], first: usize);

    fn step(&self, key: Self::Key) -> Mark;

    /// The step over a token whose key does not tell it.
    fn measure(&self, place: usize) -> Mark;
}

/// Its arrays are as long as a [`Mark`] can count, which spares the walk all bounds checks. They
/// hold nothing between walks, so one walker serves all the traces of a thread.
pub(super) struct Walker<K> {
    /// A lane's keys are further on by the gaps of the lanes before it.
    keys: Box<[K; (1 << u16::BITS) + LANES * GAP]>,
    marks: Box<[Mark; MARKS]>,
}

impl<K: Copy + Default> Walker<K> {
    pub fn new() -> Self {
        Self { keys: boxed(), marks: boxed() }
    }

    /// Walks from the token at the start of `places`, which is 0 or 1, to the first beyond them.
    /// Returns that one's place and the ticks up to it.
    ///
    /// `take` gets the mark ahead of each kept token, in runs, each with what to add to its ticks.
    #[inline]
    pub fn walk(
        &mut self,
        places: Range<usize>,
        steps: impl Steps<Key = K>,
        mut take: impl FnMut(&[Mark], i64),
    ) -> (usize, i64) {
        let length = places.end.div_ceil(LANES).next_multiple_of(2);
        let lanes: [_; LANES] = std::array::from_fn(|lane| {
            places.end.min(lane * length)..places.end.min((lane + 1) * length)
        });
        // A lane keeps its marks from the index of its first place on, so lanes never collide.
        let mut starts: [_; LANES] =
            std::array::from_fn(|lane| Mark::new(lanes[lane].start, 0, lanes[lane].start + lane));
        starts[0] = Mark::new(places.start, 0, 0);
        let finishes = accelerated(
            #[inline(always)]
            || self.walk_lanes(starts, &lanes, steps),
        );
        let (mut place, mut ticks) = (places.start, 0);
        for (lane, (mut guess, finish)) in starts.into_iter().zip(finishes).enumerate() {
            let (mut truth, end) = (Mark::new(place, 0, 0), lanes[lane].end);
            while truth.place() < end && truth.place() != guess.place() {
                if guess.place() < truth.place() {
                    guess = self.after(lane, guess, steps);
                } else {
                    self.marks[truth.count()] = truth;
                    truth = self.after(lane, truth, steps);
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

    #[inline(always)]
    fn walk_lanes<S: Steps<Key = K>>(
        &mut self,
        mut walks: [Mark; LANES],
        lanes: &[Range<usize>; LANES],
        steps: S,
    ) -> [Mark; LANES] {
        for (lane, places) in lanes.iter().enumerate() {
            let keys = &mut self.keys[lane * GAP + places.start..][..places.len() + GAP];
            if !places.is_empty() {
                steps.fill(&mut keys[..=places.len()], places.start);
            }
            keys[places.len()..].fill(S::STOP);
        }
        loop {
            let (keys, marks, mut burst) = (&*self.keys, &mut *self.marks, walks);
            for _ in 0..BURST {
                for (lane, mark) in burst.iter_mut().enumerate() {
                    // Every mark is stored, and the next overwrites it unless its token is kept.
                    marks[mark.count()] = *mark;
                    mark.0 += steps.step(keys[lane * GAP + mark.place()]).0;
                }
            }
            let mut is_done = true;
            walks = burst;
            // A lane may stand at a token that has to be measured.
            for lane in 0..LANES {
                let mark = walks[lane];
                if mark.place() < lanes[lane].end {
                    self.marks[mark.count()] = mark;
                    (walks[lane], is_done) = (self.after(lane, mark, steps), false);
                }
            }
            if is_done {
                return walks;
            }
        }
    }

    #[inline(always)]
    fn after(&self, lane: usize, mark: Mark, steps: impl Steps<Key = K>) -> Mark {
        let step = steps.step(self.keys[lane * GAP + mark.place()]);
        Mark(mark.0 + if step == Mark::STAY { steps.measure(mark.place()) } else { step }.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Keys below 20 do not tell their steps.
    struct Drawn {
        lengths: Vec<usize>,
        keys: Vec<u8>,
    }

    impl Drawn {
        fn true_step(&self, key: u8) -> Mark {
            let length = self.lengths[usize::from(key) % self.lengths.len()];
            Mark::new(if key < 20 { 3 * length } else { length }, key.into(), (key & 3 > 0).into())
        }
    }

    impl Steps for &Drawn {
        type Key = u8;
        const STOP: u8 = 0;

        fn fill(&self, keys: &mut [u8], first: usize) {
            keys.iter_mut().zip(&self.keys[first..]).for_each(|(key, own)| *key = *own);
        }

        fn step(&self, key: u8) -> Mark {
            if key < 20 { Mark::STAY } else { self.true_step(key) }
        }

        fn measure(&self, place: usize) -> Mark {
            self.true_step(self.keys[place])
        }
    }

    proptest! {
        /// With few different lengths, the guessed walks meet the true one late or never.
        #[test]
        fn eight_walks_find_what_one_finds(
            lengths in prop::collection::vec(1..20_usize, 1..4),
            keys in prop::collection::vec(any::<u8>(), 0..1200),
            first in 0..2_usize,
        ) {
            let steps = Drawn { lengths, keys };
            let (mut place, mut ticks, mut expected) = (first, 0, Vec::new());
            while let Some(step) = steps.keys.get(place).map(|&key| steps.true_step(key)) {
                expected.extend((step.count() == 1).then_some((place, ticks)));
                (place, ticks) = (place + step.place(), ticks + step.ticks());
            }
            let mut found = Vec::new();
            let end = Walker::new().walk(first..steps.keys.len(), &steps, |marks, more| {
                found.extend(marks.iter().map(|mark| (mark.place(), mark.ticks() + more)));
            });
            prop_assert_eq!((found, end), (expected, (place, ticks)));
        }
    }
}
