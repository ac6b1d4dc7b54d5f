//! The issues of one gfx9 wave whose instruction tokens have not come yet.

use std::collections::VecDeque;

use crate::Execution;

/// Hardware has a few issues in flight. A full ring means that tokens were lost.
const RING: usize = 32;

/// So do this many records that wait behind one issue.
const MOST_BEHIND: usize = 256;

#[derive(Clone, Copy, Default)]
pub(super) struct Issue {
    pub time: i64,
    /// When it began to stall. If it did not, that is no earlier than `time`.
    pub stalled_since: i64,
}

#[derive(Default)]
pub(super) struct Pending {
    ring: [Issue; RING],
    /// The numbers of the oldest issue and of the next to come.
    oldest: usize,
    next: usize,
    /// Records that need no token but must keep their place, each with the number of the issue after it.
    behind: VecDeque<(usize, Execution)>,
}

impl Pending {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.oldest == self.next
    }

    /// The issues and the records behind them.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.next - self.oldest + self.behind.len()
    }

    /// Adds `issue` if it `is_one`, without a branch. Returns whether the oldest must now be given up.
    #[inline(always)]
    pub fn add(&mut self, issue: Issue, is_one: bool) -> bool {
        self.ring[self.next % RING] = issue;
        self.next += usize::from(is_one);
        self.next - self.oldest == RING
    }

    /// Puts `record` behind the issues, of which there must be one. Returns as [`Self::add`] does.
    pub fn add_behind(&mut self, record: Execution) -> bool {
        self.behind.push_back((self.next, record));
        self.behind.len() > MOST_BEHIND
    }

    /// The last of all, unless that is an issue.
    pub fn last_record(&mut self) -> Option<&mut Execution> {
        self.behind.back_mut().filter(|(next, _)| *next == self.next).map(|(_, record)| record)
    }

    #[inline(always)]
    pub fn oldest(&self) -> Option<Issue> {
        (!self.is_empty()).then(|| self.ring[self.oldest % RING])
    }

    #[inline(always)]
    pub fn remove_oldest(&mut self) {
        self.oldest += 1;
    }

    /// Whether there is more than the two issues that a wave in full swing has.
    #[inline(always)]
    pub fn is_crowded(&self) -> bool {
        self.len() > 2
    }

    /// When the last but one of all ends, if there is more than one. An issue ends at once.
    pub fn end_before_last(&self) -> Option<i64> {
        let issue_back = |count: usize| self.ring[self.next.wrapping_sub(count) % RING].time;
        let mut records = self.behind.iter().rev();
        (self.len() > 1).then(|| match (records.next(), records.next()) {
            (_, Some((next, record))) if *next == self.next => record.end().0,
            (Some((next, _)), _) if *next == self.next => issue_back(1),
            (Some((next, record)), _) if *next + 1 == self.next => record.end().0,
            _ => issue_back(2),
        })
    }

    #[inline(always)]
    pub fn has_records(&self) -> bool {
        !self.behind.is_empty()
    }

    /// Takes out a record that no issue is ahead of any more.
    pub fn take_record(&mut self) -> Option<Execution> {
        self.behind.pop_front_if(|(next, _)| *next == self.oldest).map(|(_, record)| record)
    }
}
