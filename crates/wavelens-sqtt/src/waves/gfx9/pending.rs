//! A wave's issues whose instruction token has not come yet.

/// Hardware has a few in flight. More means that tokens were lost, and the oldest is given up.
const CAPACITY: usize = 32;

#[derive(Clone, Copy, Default)]
pub(super) struct Issue {
    /// Its record.
    pub index: usize,
    pub first_attempt: i64,
}

/// A ring with free-running ends: cheaper than a `VecDeque` in the hottest loop.
#[derive(Default)]
pub(super) struct Pending {
    ring: [Issue; CAPACITY],
    popped: usize,
    pushed: usize,
}

impl Pending {
    #[inline]
    pub fn push(&mut self, issue: Issue) {
        self.ring[self.pushed % CAPACITY] = issue;
        self.pushed += 1;
        self.popped += usize::from(self.pushed - self.popped > CAPACITY);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Issue> {
        (self.popped != self.pushed).then(|| {
            self.popped += 1;
            self.ring[(self.popped - 1) % CAPACITY]
        })
    }

    /// The record of the issue that was just popped has been removed.
    pub fn close_gap(&mut self) {
        (self.popped..self.pushed).for_each(|at| self.ring[at % CAPACITY].index -= 1);
    }
}
