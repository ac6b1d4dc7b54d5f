//! A wave while it runs.

use std::hint::{cold_path, select_unpredictable};

use wavelens_core::{Cycles, Pc};

use crate::records::narrow;
use crate::stitch::{self, Anchor, Clues};
use crate::{Execution, Slot, Span, State, Wave};

/// The latest records of a wave, which the next token may still change.
const OPEN_RECORDS: usize = 2;

/// A token that is this many records overdue is no longer waited for.
const LONGEST_DELAY: usize = 256;

/// The records of a live wave, and what stitching will need.
#[derive(Default)]
pub(crate) struct Recording {
    pub wave: Wave,
    pub clues: Clues,
    /// So many of the last anchors still wait for their address.
    unanswered: usize,
    /// Few commands need one, so the hot loops mark that path as cold.
    pub(super) keeps_timeline: bool,
    pub(super) state: State,
    /// The timeline is complete up to here.
    pub(super) since: i64,
    /// Its part in the watermark: the sinks have all that it did before this time.
    pub(super) delivered_until: Cycles,
}

/// [`Vec::push`] for a hot loop. Once the compiler knows that growing is rare, it no longer keeps
/// the loop's state out of the registers that a call would overwrite.
#[inline(always)]
fn push<T>(list: &mut Vec<T>, item: T) {
    if list.len() == list.capacity() {
        cold_path();
        list.reserve(1);
    }
    list.push(item);
}

impl Recording {
    pub(super) fn begin(&mut self, slot: Slot, time: i64, entry: Pc, keeps_timeline: bool) {
        let (begin, wave) = (Cycles(time), &mut self.wave);
        (wave.slot, wave.begin, wave.end, wave.piece) =
            (slot, begin, Cycles(0), Default::default());
        wave.instructions.clear();
        wave.timeline.clear();
        wave.barriers.clear();
        self.clues = Clues { anchors: vec![Anchor { index: 0, pc: entry }], ..Clues::default() };
        (self.unanswered, self.delivered_until) = (0, begin);
        (self.keeps_timeline, self.state, self.since) = (keeps_timeline, State::Idle, time);
    }

    #[inline(always)]
    pub(super) fn push(&mut self, record: Execution) {
        push(&mut self.wave.instructions, record);
    }

    /// A new-PC token will say where the record at `index` is.
    pub(super) fn await_pc(&mut self, index: usize) {
        self.clues.anchors.push(Anchor { index, pc: Pc::default() });
        self.unanswered += 1;
    }

    /// Places the record that awaits it, or else the one that will have the index `next`.
    pub(super) fn new_pc(&mut self, pc: Pc, next: usize) {
        if self.unanswered == 0 {
            self.await_pc(next);
        }
        let oldest = self.clues.anchors.len() - self.unanswered;
        self.clues.anchors[oldest].pc = pc;
        self.unanswered -= 1;
    }

    #[cold]
    pub(super) fn hide_message(&mut self, message: Execution) {
        self.clues.hidden_messages.push((self.wave.instructions.len(), message));
    }

    /// How many of its records no token will change.
    pub(super) fn settled_records(&self) -> usize {
        let (anchors, count) = (&self.clues.anchors, self.wave.instructions.len());
        let unplaced = anchors[anchors.len() - self.unanswered..].iter().map(|anchor| anchor.index);
        let open = unplaced.fold(count, usize::min).saturating_sub(OPEN_RECORDS);
        open.max(count.saturating_sub(LONGEST_DELAY))
    }

    /// Takes out its first so many `records`, and all of its timeline. Stitching, which moves the
    /// cut, gives each piece its cycles.
    pub(super) fn take_piece(&mut self, records: usize) -> (Wave, Clues) {
        if let Some(delivered) = records.checked_sub(stitch::KEPT_BACK + 1) {
            self.delivered_until = self.delivered_until.max(self.wave.instructions[delivered].time);
        }
        let mut wave = self.wave.cut_off(records, self.wave.timeline.len());
        wave.instructions.reserve(records + records / 8);
        let clues = self.clues.split_off(records);
        self.unanswered = self.unanswered.min(clues.anchors.len());
        (std::mem::replace(&mut self.wave, wave), std::mem::replace(&mut self.clues, clues))
    }

    /// Removes the record at `index`, which is one of the last few.
    pub(super) fn remove(&mut self, index: usize) {
        self.wave.instructions.remove(index);
        let anchors = self.clues.anchors.iter_mut().rev().map(|anchor| &mut anchor.index);
        let messages = self.clues.hidden_messages.iter_mut().rev().map(|(index, _)| index);
        let is_later = |later: &&mut usize| **later > index;
        anchors
            .take_while(is_later)
            .chain(messages.take_while(is_later))
            .for_each(|later| *later -= 1);
    }

    /// Ends the present state at `time`, unless the timeline is already past that, and enters `state`.
    #[inline(always)]
    pub(super) fn enter(&mut self, state: State, time: i64) {
        if self.keeps_timeline {
            cold_path();
            self.extend_timeline(time - self.since);
        }
        (self.state, self.since) = (state, self.since.max(time));
    }

    /// Whether this adds a span, lengthens the last one or does nothing is too random to branch on.
    #[inline(always)]
    fn extend_timeline(&mut self, cycles: i64) {
        let (timeline, state, cycles) = (&mut self.wave.timeline, self.state, cycles.max(0));
        let (count, last) = (timeline.len(), timeline.last());
        let is_same = last.is_some_and(|last| last.state == state);
        let earlier = select_unpredictable(is_same, last.map_or(0, |last| last.cycles), 0);
        timeline.truncate(count - usize::from(is_same));
        push(timeline, Span { state, cycles: narrow(i64::from(earlier) + cycles) });
        timeline.truncate(count + usize::from(cycles > 0));
    }

    /// Cuts the timeline back to `time`.
    pub(super) fn rewind(&mut self, time: i64) {
        let mut excess = self.since - time;
        while let Some(last) = self.wave.timeline.pop_if(|last| i64::from(last.cycles) < excess) {
            excess -= i64::from(last.cycles);
        }
        if let Some(last) = self.wave.timeline.last_mut() {
            last.cycles = narrow(i64::from(last.cycles) - excess);
        }
        self.since = time;
    }

    /// Adds a span of its own, even after one of the same state.
    #[inline]
    pub(super) fn push_span(&mut self, state: State, cycles: i64) {
        if self.keeps_timeline {
            push(&mut self.wave.timeline, Span { state, cycles: narrow(cycles) });
        }
    }
}
