//! gfx12's `s_barrier_wait`, which the hardware may be told to leave out of the trace.

use wavelens_core::Cycles;

use super::linker::Step;
use crate::{Category, Execution, InstructionId};

/// How many records are compared with the code to tell whether a wait sent a token.
pub(super) const LOOKAHEAD: usize = 64;

/// Whether `records` fit the code from `next` on better with no token for the wait than with one.
pub(super) fn was_silent(records: &[Execution], steps: &[Step], next: InstructionId) -> bool {
    let [first, rest @ ..] = records else { return true };
    first.category != Category::Immediate || fit(records, steps, next) > fit(rest, steps, next)
}

/// How many of `records` match the code from `id` on, up to the next barrier wait.
fn fit(records: &[Execution], steps: &[Step], mut id: InstructionId) -> usize {
    let matches = |record: &&Execution| {
        let next = steps.get(id.index()).and_then(|step| step.next(record.category));
        next.map(|next| id = next).is_some()
    };
    records.iter().take(LOOKAHEAD).take_while(matches).count()
}

/// The record of a silent wait: the gap before `records[index]`, made one cycle if there is none.
pub(super) fn make_record(records: &mut [Execution], index: usize) -> Option<Execution> {
    let begin = records[index.checked_sub(1)?].end();
    let after = &mut records[index];
    if after.time == begin && after.duration_cycles > 1 {
        after.time += Cycles(1);
        after.duration_cycles -= 1;
    }
    Some(Execution::new(begin.0, Category::Immediate, 0, after.time.0 - begin.0))
}
