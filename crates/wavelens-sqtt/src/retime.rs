//! Times that a record's own token does not give.

use wavelens_core::Cycles;

use crate::records::narrow;
use crate::{Category, Execution, Span, State, Wave};

/// Before gfx12, the token of an RDNA barrier marks the wave's arrival, and none marks its release.
/// So each barrier is made to last until the wave's next token.
pub(crate) fn extend_barriers(wave: &mut Wave) {
    let mut waits = Vec::new();
    for &at in &wave.barriers {
        let Some([barrier, next, ..]) = wave.instructions.get(at..) else { continue };
        // An immediate's token marks its end, and any other's marks its beginning.
        let release = if next.category == Category::Immediate { next.issue() } else { next.time };
        let arrival = barrier.end();
        if release > arrival {
            waits.push(Execution::new(arrival.0, Category::Immediate, 0, (release - arrival).0));
            prolong(&mut wave.instructions[at..], release);
        }
        let barrier = &mut wave.instructions[at];
        barrier.stall_cycles = barrier.duration_cycles.max(1) - 1;
    }
    mark_waits(wave, waits.iter());
}

/// Makes the first of `records` last until `end`. An immediate after it then begins later.
pub(crate) fn prolong(records: &mut [Execution], end: Cycles) {
    let [record, rest @ ..] = records else { return };
    record.duration_cycles = narrow((end - record.time).0);
    if let Some(next) = rest.first_mut().filter(|next| next.category == Category::Immediate) {
        let (begin, issue, end) = (end.min(next.issue()).max(next.time), next.issue(), next.end());
        let moved = Execution::new(begin.0, next.category, (issue - begin).0, (end - begin).0);
        *next = Execution { id: next.id, ..moved };
    }
}

/// Cuts each of `waits`, which are in order, out of the span that holds all of it.
pub(crate) fn mark_waits<'a>(wave: &mut Wave, waits: impl Iterator<Item = &'a Execution>) {
    let mut waits = waits.peekable();
    if waits.peek().is_none() {
        return;
    }
    let mut begin = wave.timeline_begin();
    for Span { state, cycles } in std::mem::take(&mut wave.timeline) {
        let end = begin + Cycles(cycles.into());
        while let Some(wait) = waits.next_if(|wait| wait.time < end) {
            if begin <= wait.time && wait.end() <= end {
                wave.timeline.push(Span { state, cycles: narrow((wait.time - begin).0) });
                wave.timeline.push(Span { state: State::Waiting, cycles: wait.duration_cycles });
                begin = wait.end();
            }
        }
        wave.timeline.push(Span { state, cycles: narrow((end - begin).0) });
        begin = end;
    }
}
