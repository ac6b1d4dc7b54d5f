//! A set of the cycles of one window of time, as bits.

const WORDS: usize = 64;
const WORD: usize = u64::BITS as usize;

/// The most cycles in a window. Its end must have a bit too.
pub(super) const WINDOW: usize = WORDS * WORD - 1;

/// The bits of a cycle's word that lie before it.
#[inline(always)]
fn below(cycle: usize) -> u64 {
    (1 << (cycle % WORD)) - 1
}

#[inline(always)]
fn word_of(cycle: usize) -> usize {
    cycle / WORD % WORDS
}

#[derive(Clone)]
pub(super) struct CycleSet {
    words: [u64; WORDS],
    /// The members after each word, once [`Self::count`] has been called.
    after: [usize; WORDS],
}

impl Default for CycleSet {
    fn default() -> Self {
        Self { words: [0; WORDS], after: [0; WORDS] }
    }
}

impl CycleSet {
    /// Empties a window of so many `cycles`.
    #[inline(always)]
    pub fn clear(&mut self, cycles: usize) {
        self.words[..=word_of(cycles)].fill(0);
    }

    /// Adds the cycles from `begin` up to `end`, which is not before it.
    #[inline(always)]
    pub fn insert(&mut self, begin: usize, end: usize) {
        let (first, last) = (word_of(begin), word_of(end));
        if first == last {
            self.words[first] |= below(end) ^ below(begin);
        } else {
            self.words[first] |= !below(begin);
            if last > first + 1 {
                std::hint::cold_path();
                self.words[first + 1..last].fill(u64::MAX);
            }
            self.words[last] |= below(end);
        }
    }

    /// Adds the rest of the word in which a window has its `end`, so that no work goes there.
    #[inline(always)]
    pub fn close_at(&mut self, end: usize) {
        self.words[word_of(end)] |= !below(end);
    }

    /// Adds the first `count` cycles from `begin` on that it lacks, if they are next to each other
    /// in the word of `begin`. Returns whether they were. The set must have been closed.
    #[inline(always)]
    pub fn enqueue_near(&mut self, begin: usize, count: usize) -> bool {
        let word = &mut self.words[word_of(begin)];
        let free = !*word & !below(begin);
        let first = free & free.wrapping_neg();
        let after = first << (count % WORD);
        let wanted = after.wrapping_sub(first);
        let fits = count < WORD && after != 0 && *word & wanted == 0;
        if fits {
            *word |= wanted;
        }
        fits
    }

    /// Adds the first `count` cycles from `begin` on that it lacks, as work that queues up would
    /// take them. Returns how many of them lie beyond the window's `end`.
    #[inline(always)]
    pub fn enqueue(&mut self, mut begin: usize, mut count: usize, end: usize) -> usize {
        while count > 0 && begin < end {
            let (word, shift) = (&mut self.words[word_of(begin)], begin % WORD);
            let taken = (*word >> shift).trailing_ones() as usize;
            if taken == 0 {
                let free = ((*word >> shift).trailing_zeros() as usize).min(WORD - shift);
                let added = free.min(count).min(end - begin);
                *word |= u64::MAX >> (WORD - added) << shift;
                (begin, count) = (begin + added, count - added);
            }
            begin += taken;
        }
        count
    }

    /// Becomes the union of two sets over so many `cycles`.
    #[inline(always)]
    pub fn unite(&mut self, first: &Self, second: &Self, cycles: usize) {
        (0..=word_of(cycles)).for_each(|at| self.words[at] = first.words[at] | second.words[at]);
    }

    /// Prepares [`Self::onward`] for a window of so many `cycles`.
    #[inline(always)]
    pub fn count(&mut self, cycles: usize) {
        let mut members = 0;
        for at in (0..=word_of(cycles)).rev() {
            (self.after[at], members) = (members, members + self.words[at].count_ones() as usize);
        }
    }

    /// Its members from `cycle` on.
    #[inline(always)]
    pub fn onward(&self, cycle: usize) -> usize {
        let word = word_of(cycle);
        self.after[word] + (self.words[word] >> (cycle % WORD)).count_ones() as usize
    }

    /// Its members in a window of so many `cycles` that `other` lacks.
    #[inline(always)]
    pub fn count_without(&self, other: &Self, cycles: usize) -> u32 {
        (0..=word_of(cycles)).map(|at| (self.words[at] & !other.words[at]).count_ones()).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_takes_the_next_free_cycles_and_the_rest_is_left_over() {
        let mut set = CycleSet::default();
        set.insert(60, 130);
        set.insert(135, 140);
        assert_eq!((set.enqueue(58, 10, 200), set.enqueue(190, 25, 200)), (0, 15));
        set.count(200);
        assert_eq!([58, 59, 135, 143, 190, 200].map(|it| set.onward(it)), [95, 94, 18, 10, 10, 0]);
    }

    #[test]
    fn the_short_way_to_queue_work_takes_the_same_cycles() {
        let mut set = CycleSet::default();
        set.insert(3, 9);
        set.insert(12, 70);
        set.close_at(100);
        let mut taken = 0;
        for (begin, count) in (0..100).flat_map(|begin| (0..70).map(move |count| (begin, count))) {
            let (mut near, mut far) = (set.clone(), set.clone());
            if near.enqueue_near(begin, count) {
                assert_eq!(far.enqueue(begin, count, 100), 0);
                taken += 1;
            }
            assert_eq!(near.words, far.words);
        }
        assert!(taken > 500);
    }
}
