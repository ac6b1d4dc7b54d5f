//! The issues of one gfx9 wave whose instruction tokens have not come yet.

use std::collections::VecDeque;
use std::hint::cold_path;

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

    /// Takes out the oldest issue. With it comes the end of the last but one of all that was
    /// pending, if there was more than one. An issue ends at once.
    #[inline(always)]
    pub fn take(&mut self) -> Option<(Issue, Option<i64>)> {
        if self.is_empty() {
            return None;
        }
        let issue_back = |count: usize| self.ring[self.next.wrapping_sub(count) % RING].time;
        let mut before_last = (self.next - self.oldest > 1).then_some(issue_back(2));
        if !self.behind.is_empty() {
            cold_path();
            let back = |count: usize| self.behind.iter().nth_back(count - 1);
            before_last = Some(match (back(1), back(2)) {
                (_, Some((next, record))) if *next == self.next => record.end().0,
                (Some((next, _)), _) if *next == self.next => issue_back(1),
                (Some((next, record)), _) if *next + 1 == self.next => record.end().0,
                _ => issue_back(2),
            });
        }
        self.oldest += 1;
        Some((self.ring[(self.oldest - 1) % RING], before_last))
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
