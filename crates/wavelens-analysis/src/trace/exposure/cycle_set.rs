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
    /// The members ahead of each word, once [`Self::count`] has been called.
    before: [u16; WORDS],
}

impl Default for CycleSet {
    fn default() -> Self {
        Self { words: [0; WORDS], before: [0; WORDS] }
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
            self.words[first + 1..last].fill(u64::MAX);
            self.words[last] |= below(end);
        }
    }

    /// Adds the first `count` cycles from `begin` on that it lacks, as work that queues up would
    /// take them. Returns how many of them lie beyond the window's `end`.
    #[inline(always)]
    pub fn enqueue(&mut self, mut begin: usize, mut count: usize, end: usize) -> usize {
        let (word, until) = (word_of(begin), begin + count);
        let wanted = below(until) ^ below(begin);
        if until / WORD == word && until <= end && self.words[word] & wanted == 0 {
            self.words[word] |= wanted;
            return 0;
        }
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

    /// Prepares [`Self::before`] for a window of so many `cycles`.
    #[inline(always)]
    pub fn count(&mut self, cycles: usize) {
        let mut members = 0;
        for (before, word) in self.before.iter_mut().zip(&self.words[..=word_of(cycles)]) {
            (*before, members) = (members, members + word.count_ones() as u16);
        }
    }

    /// Its members that lie before `cycle`.
    #[inline(always)]
    pub fn before(&self, cycle: usize) -> usize {
        let word = word_of(cycle);
        usize::from(self.before[word]) + (self.words[word] & below(cycle)).count_ones() as usize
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
        assert_eq!([58, 59, 135, 143, 190, 200].map(|it| set.before(it)), [0, 1, 77, 85, 85, 95]);
    }
}
