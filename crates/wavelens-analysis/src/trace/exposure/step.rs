//! One executed instruction, as the sweep over time needs it.

use wavelens_isa::Unit;
use wavelens_sqtt::{Category, Execution};

use super::hidden::Pipe;
use crate::trace::Cause;
use crate::trace::code::Facts;

/// What an execution of one category by an instruction of one unit is.
#[derive(Clone, Copy)]
#[repr(align(4))]
pub(super) struct Role {
    pub cause: Cause,
    pub pipe: Pipe,
    /// Whether the SIMD works while it issues.
    works: bool,
}

impl Role {
    /// For each category. The unit is not known without code.
    pub fn of_each_category(unit: Option<Unit>) -> [Self; Category::ALL.len()] {
        Category::ALL.map(|category| Self {
            cause: Cause::of(unit, category),
            pipe: Pipe::of(category, unit == Some(Unit::Matrix)),
            works: !matches!(
                category,
                Category::Immediate | Category::ContextSwitch | Category::Message
            ),
        })
    }
}

/// What all executions of one instruction share.
#[derive(Clone, Copy)]
pub(super) struct Roles {
    by_category: [Role; Category::ALL.len()],
    matrix_cycles: u8,
}

impl Roles {
    pub fn of(facts: Option<Facts>) -> Self {
        Self {
            by_category: Role::of_each_category(facts.map(|facts| facts.unit)),
            matrix_cycles: facts.map_or(0, |facts| facts.matrix_cycles),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    /// Its first attempt to issue.
    pub time: i64,
    /// The cycles from then to its issue.
    pub stall: u32,
    /// The cycles from its issue to its end.
    pub issuing: u32,
    /// The cycles from its issue for which it keeps the SIMD at work.
    pub working: u32,
    /// Its instruction's place in the account.
    pub entry: u32,
    /// See [`Covers::hidden`](super::hidden::Covers::hidden).
    pub lead: i32,
    pub role: Role,
}

impl Step {
    #[inline(always)]
    pub fn new(record: &Execution, entry: u32, roles: &Roles) -> Self {
        let (role, stall) =
            (roles.by_category[record.category as usize], record.stall_cycles.max(0));
        let issuing = (record.duration_cycles.max(stall) - stall) as u32;
        let working = issuing.max(roles.matrix_cycles.into()) * u32::from(role.works);
        Self { time: record.time.0, stall: stall as u32, issuing, working, entry, lead: 0, role }
    }

    #[inline(always)]
    pub fn issue(&self) -> i64 {
        self.time + i64::from(self.stall)
    }

    #[inline(always)]
    pub fn end(&self) -> i64 {
        self.issue() + i64::from(self.issuing)
    }

    #[inline(always)]
    pub fn work_end(&self) -> i64 {
        self.issue() + i64::from(self.working)
    }
}
