//! A wave whose time has not all been charged yet.

use std::collections::VecDeque;
use std::ops::Range;

use super::account::{Charge, CycleAccount};
use super::step::Step;

/// So many later instructions may overlap one. Only damage gives more, and each would be looked at
/// in every window.
const LONGEST_OVERLAP: usize = 64;

/// A part of one wait's exposed cycles.
pub(super) struct Share {
    /// The wait's number among the wave's instructions.
    pub wait: u64,
    /// The number of the blame in the account.
    pub blame: u32,
    pub part: f64,
}

/// The time for which a wave stood still before the instruction that it was in became known.
#[derive(Default)]
pub(super) struct Debt {
    pub charge: Charge,
    /// The whole exposed cycles among them.
    pub held: f64,
}

#[derive(Default)]
pub(super) struct PendingWave {
    /// Tells it from the other waves of its SIMD.
    pub serial: u64,
    pub kernel: usize,
    /// It is not known until the last piece.
    pub end: Option<i64>,
    pub steps: Vec<Step>,
    /// The number of the first of those among the wave's instructions.
    pub first: u64,
    /// The steps ahead of this index are over.
    pub next: usize,
    pub shares: VecDeque<Share>,
    pub debt: Option<Debt>,
}

impl PendingWave {
    /// Frees the steps that are over. The last one stays, as it takes what time is left.
    pub fn forget_past(&mut self) {
        let over = self.next.min(self.steps.len().saturating_sub(1));
        self.steps.drain(..over);
        (self.first, self.next) = (self.first + over as u64, self.next - over);
    }

    /// The steps that may have a part before `time`. Two neighbours can be in the wrong order.
    pub fn steps_before(&self, time: i64) -> Range<usize> {
        self.visit_steps_before(time, |_| ())
    }

    /// The same, after showing each of them to `visit`.
    #[inline(always)]
    pub fn visit_steps_before(&self, time: i64, mut visit: impl FnMut(&Step)) -> Range<usize> {
        let first = self.next.min(self.steps.len() - 1);
        let mut end = first;
        for step in self.steps[first..].iter().take_while(|step| step.time < time) {
            visit(step);
            end += 1;
        }
        let later = &self.steps[end..self.steps.len().min(end + 2)];
        later.iter().for_each(visit);
        first..end + later.len()
    }

    /// The first time from `now` on at which one of its steps begins, issues or ends, or a time
    /// before `soon` if there is one.
    pub fn next_change(&self, now: i64, soon: i64) -> i64 {
        let steps = self.steps[self.steps_before(now)].iter();
        let times = steps.flat_map(|it| [it.time, it.issue(), it.end(), it.work_end()]);
        let mut first = i64::MAX;
        for time in times.filter(|&time| time >= now) {
            first = first.min(time);
            if first < soon {
                break;
            }
        }
        first
    }

    /// Passes the steps that are over by `time`, all of which are among those `seen`.
    pub fn advance(&mut self, seen: Range<usize>, time: i64) {
        let is_over = |step: &&Step| step.end().max(step.work_end()) <= time && step.issue() < time;
        let from = self.next.max(seen.end.saturating_sub(LONGEST_OVERLAP));
        self.next = from + self.steps[from..seen.end].iter().take_while(is_over).count();
        let current = self.first + self.next.min(self.steps.len() - 1) as u64;
        while self.shares.pop_front_if(|share| share.wait < current).is_some() {}
    }

    /// Gives the time for which it stood still to the first of its steps that lasts up to `now`.
    pub fn pay_debt(&mut self, now: i64, account: &mut CycleAccount) {
        let reaching = self.steps.iter().position(|step| step.end() >= now);
        let at = reaching.or(self.end.map(|_| self.steps.len() - 1));
        let Some((at, Debt { charge, held })) = at.and_then(|at| Some((at, self.debt.take()?)))
        else {
            return;
        };
        let (step, kernel) = (&self.steps[at], &mut account.kernels[self.kernel]);
        kernel.exposed_by_cause[step.role.cause as usize] += charge.exposed;
        kernel.held_by_cause[step.role.cause as usize] += held;
        let Charge { exposed, resident, hidden } = &mut account.instructions[step.entry as usize];
        *exposed += charge.exposed;
        *resident += charge.resident;
        *hidden += charge.hidden;
        for share in self.shares.iter().filter(|share| share.wait == self.first + at as u64) {
            account.blames[share.blame as usize].1.exposed_cycles += share.part * charge.exposed;
        }
    }

    pub fn is_resident(&self, time: i64) -> bool {
        self.end.is_none_or(|end| time < end)
    }

    pub fn is_over(&self, time: i64) -> bool {
        !self.is_resident(time) && self.next == self.steps.len()
    }
}
