//! One executed instruction, as the sweep over time needs it.

use wavelens_isa::Unit;
use wavelens_sqtt::{Category, Execution};

use super::hidden::Pipe;
use crate::trace::Cause;
use crate::trace::code::Facts;

/// What an execution of one category by one instruction is.
#[derive(Clone, Copy)]
#[repr(align(4))]
pub(super) struct Role {
    pub cause: Cause,
    pub pipe: Pipe,
    /// Whether the SIMD works while it issues.
    works: bool,
    /// It then works for at least this long.
    matrix_cycles: u8,
}

/// The role of one instruction for each category. Its size is a power of two, so that finding one
/// takes a shift.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Roles([Role; Category::ALL.len()]);

impl Roles {
    /// There are no `facts` without code.
    pub fn of(facts: Option<Facts>) -> Self {
        let unit = facts.map(|facts| facts.unit);
        Self(Category::ALL.map(|category| Role {
            cause: Cause::of(unit, category),
            pipe: Pipe::of(category, unit == Some(Unit::Matrix)),
            works: !matches!(
                category,
                Category::Immediate | Category::ContextSwitch | Category::Message
            ),
            matrix_cycles: facts.map_or(0, |facts| facts.matrix_cycles),
        }))
    }
}

/// The cycles of a window at which a step begins, issues, ends, and stops keeping the SIMD at work.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Moments {
    pub begin: usize,
    pub issue: usize,
    pub end: usize,
    pub work_end: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    /// Its first attempt to issue.
    pub time: i64,
    /// The cycles from then to each of its [`Moments`].
    offsets: [u32; 4],
    /// Its instruction's place in the account.
    pub entry: u32,
    /// See [`Covers::hidden`](super::hidden::Covers::hidden).
    pub lead: i64,
    pub role: Role,
}

impl Step {
    #[inline(always)]
    pub fn new(record: &Execution, entry: u32, roles: &Roles) -> Self {
        let (role, stall) = (roles.0[record.category as usize], record.stall_cycles.max(0));
        let (stall, duration) = (stall as u32, record.duration_cycles.max(stall) as u32);
        let working = (duration - stall).max(role.matrix_cycles.into()) * u32::from(role.works);
        let offsets = [0, stall, duration, stall + working];
        Self { time: record.time.0, offsets, entry, lead: 0, role }
    }

    /// The cycles from its first attempt to its issue.
    #[inline(always)]
    pub fn stall(&self) -> i64 {
        self.offsets[1].into()
    }

    /// The cycles from its issue to its end.
    #[inline(always)]
    pub fn issuing(&self) -> usize {
        (self.offsets[2] - self.offsets[1]) as usize
    }

    #[inline(always)]
    pub fn issue(&self) -> i64 {
        self.time + self.stall()
    }

    #[inline(always)]
    pub fn end(&self) -> i64 {
        self.time + i64::from(self.offsets[2])
    }

    #[inline(always)]
    pub fn work_end(&self) -> i64 {
        self.time + i64::from(self.offsets[3])
    }

    /// In a window of so many `cycles` from the time `begin` on. All four are one vector to the processor.
    #[inline(always)]
    pub fn moments(&self, begin: i64, cycles: usize) -> Moments {
        let cycle =
            |offset| (self.time - begin + i64::from(offset)).max(0).min(cycles as i64) as usize;
        let [begin, issue, end, work_end] = self.offsets.map(cycle);
        Moments { begin, issue, end, work_end }
    }
}
