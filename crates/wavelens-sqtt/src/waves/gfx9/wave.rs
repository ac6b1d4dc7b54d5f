//! The timing of one gfx9 wave.
//!
//! An issue token says *that* a wave issued. A later instruction token says *what* it issued, and
//! its delay gives the duration.

use std::hint::{cold_path, select_unpredictable};

use wavelens_core::{Cycles, Pc};

use super::pending::{Issue, Pending};
use crate::records::narrow;
use crate::tokens::gfx9::CYCLES_PER_STEP as STEP;
use crate::waves::Recording;
use crate::{Category, Execution, Slot, State};

const NOT_STALLED: i64 = i64::MAX;

/// What an instruction token names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    /// With the quarter steps by which its unit reports late.
    Plain(Category, u8),
    Jump,
    EnterTrap,
    /// The latest instruction with this operation code faulted and was issued again.
    Replay(u8),
    /// An export, or a code that is not in use.
    Unrecorded,
}

pub(crate) const OPERATIONS: [Operation; 32] = {
    use Category::{BranchNotTaken, BranchTaken, Flat, Lds, Message, Salu, Smem, Valu, Vmem};
    use Operation::{EnterTrap, Jump, Plain, Replay, Unrecorded};
    let mut table = [Unrecorded; 32];
    (table[0], table[16]) = (Plain(Smem, 5), Plain(Smem, 5));
    (table[1], table[17]) = (Plain(Salu, 5), Plain(Salu, 5));
    (table[2], table[3]) = (Plain(Vmem, 0), Plain(Vmem, 0));
    (table[4], table[14]) = (Plain(Flat, 0), Plain(Flat, 0));
    (table[5], table[18], table[28]) = (Plain(Valu, 2), Plain(Valu, 2), Plain(Valu, 2));
    table[6] = Plain(Lds, 1);
    table[7] = Jump;
    (table[12], table[13]) = (Plain(BranchTaken, 1), Plain(BranchNotTaken, 1));
    table[15] = Plain(Message, 1);
    (table[19], table[20]) = (Replay(0), Replay(16));
    (table[21], table[22]) = (Replay(2), Replay(3));
    (table[23], table[24]) = (Replay(4), Replay(14));
    table[29] = EnterTrap;
    table
};

/// The category and lateness of each plain operation. The others have no category yet.
const UNITS: [(Category, u8); 32] = {
    let (mut table, mut code) = ([(Category::Unknown, 0); 32], 0);
    while code < table.len() {
        if let Operation::Plain(category, lateness) = OPERATIONS[code] {
            table[code] = (category, lateness);
        }
        code += 1;
    }
    table
};

/// A context switch takes a wave through these in order. A trap goes straight to the last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Status {
    #[default]
    Vacant,
    Running,
    ToldToSave,
    Saved,
    AwaitingPc,
}

/// Its size is no power of two, or the waves of the four SIMDs would compete for a cache set.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct LiveWave {
    pub status: Status,
    pub recording: Recording,
    pending: Pending,
    /// When the next instruction last began to stall, or [`NOT_STALLED`].
    stalled_since: i64,
    /// By operation code, one more than the index of the latest such record.
    latest: [u32; 32],
}

/// How long after its issue the token of a one-step instruction arrives. SIMDs take turns.
#[inline]
pub(crate) fn report_delay(phase: u8, simd: u8, lateness: u8) -> i64 {
    i64::from((phase.wrapping_add(simd) % 4 + lateness) / 4) * STEP
}

/// Makes `record` end by `time`, as far as a step's length allows.
#[inline]
fn end_by(record: &mut Execution, time: i64) {
    if time < record.end().0 {
        cold_path();
        record.duration_cycles = narrow((time - record.time.0).max(STEP));
        record.stall_cycles = record.stall_cycles.min(record.duration_cycles);
    }
}

impl LiveWave {
    pub fn begin(&mut self, slot: Slot, time: i64, entry: Pc, keeps_timeline: bool) {
        self.recording.begin(slot, time, entry, keeps_timeline);
        (self.status, self.stalled_since, self.latest) = (Status::Running, NOT_STALLED, [0; 32]);
    }

    /// The next instruction issues or stalls. Which of the two is too random to branch on.
    #[inline(always)]
    pub fn attempt(&mut self, time: i64, issues: bool) {
        let issue = Issue { time, stalled_since: self.stalled_since };
        self.stalled_since = select_unpredictable(issues, NOT_STALLED, time);
        if self.pending.add(issue, issues) {
            self.give_up();
        }
        if self.recording.keeps_timeline {
            cold_path();
            let state = select_unpredictable(issues, State::Executing, State::Stalled);
            self.recording.enter(state, time);
        }
    }

    /// No instruction token will come for the oldest pending issue.
    #[cold]
    fn give_up(&mut self) {
        if let Some(issue) = self.pending.oldest() {
            self.pending.remove_oldest();
            self.recording.push(Execution::new(issue.time, Category::Unknown, 0, 0));
            self.record_behind();
        }
    }

    fn give_up_all(&mut self) {
        while !self.pending.is_empty() {
            self.give_up();
        }
    }

    /// Records what waited only for the issue that has just been taken.
    #[cold]
    fn record_behind(&mut self) {
        while let Some(record) = self.pending.take_record() {
            self.recording.push(record);
        }
    }

    /// Adds a record that needs no instruction token.
    #[inline(always)]
    fn push(&mut self, record: Execution) {
        if self.pending.is_empty() {
            return self.recording.push(record);
        }
        cold_path();
        if self.pending.add_behind(record) {
            self.give_up();
        }
    }

    /// What it did last, unless that is a pending issue.
    #[inline(always)]
    fn last_record(&mut self) -> Option<&mut Execution> {
        if self.pending.is_empty() {
            return self.recording.wave.instructions.last_mut();
        }
        cold_path();
        self.pending.last_record()
    }

    /// The index that its next record will have.
    pub fn next_index(&self) -> usize {
        self.recording.wave.instructions.len() + self.pending.len()
    }

    /// See [`Machine::release_records`](crate::waves::Machine::release_records).
    pub fn release_records(&mut self) -> usize {
        let released = self.recording.settled_records();
        self.latest = self.latest.map(|latest| latest.saturating_sub(released as u32));
        released
    }

    pub fn vacate(&mut self, has_retired: bool) {
        self.status = Status::Vacant;
        self.give_up_all();
        // A message at the end is the first half of a barrier.
        let records = &mut self.recording.wave.instructions;
        records.pop_if(|last| !has_retired && last.category == Category::Message);
    }

    /// An immediate reports only its end. It began when the instruction before it ended.
    #[inline(always)]
    pub fn immediate(&mut self, time: i64) {
        let begin = match self.last_record() {
            // A barrier sends a message on arrival and an immediate on release.
            Some(&mut message) if message.category == Category::Message => {
                self.recording.wave.instructions.pop();
                self.recording.hide_message(message);
                message.issue().0
            }
            Some(last) if last.category != Category::Unknown => {
                end_by(last, time);
                last.end().0.min(time)
            }
            _ => time,
        };
        let cycles = STEP + (time - begin).max(0);
        self.push(Execution::new(begin, Category::Immediate, cycles, cycles));
        let recording = &mut self.recording;
        if recording.keeps_timeline {
            cold_path();
            recording.enter(State::Executing, begin);
            recording.push_span(State::Waiting, cycles);
            recording.since = begin + cycles;
        }
    }

    /// Completes the oldest pending issue. `phase` is the engine's guess at which SIMD's turn it is.
    #[inline(always)]
    pub fn instruction(&mut self, time: i64, code: u8, phase: &mut u8) {
        let Some(oldest @ Issue { time: issue, stalled_since }) = self.pending.oldest() else {
            return;
        };
        let free_from = self.free_from();
        let begin = if issue < free_from || self.pending.is_crowded() {
            self.settle_overlap(oldest, phase)
        } else {
            stalled_since.max(free_from).min(issue)
        };
        self.pending.remove_oldest();
        let (category, lateness) = UNITS[usize::from(code & 31)];
        let delay = report_delay(*phase, self.recording.wave.slot.simd, lateness);
        let end = (time - delay).max(issue) + STEP;
        let (stall, duration) = ((issue - begin).max(0), (end - begin).max(STEP));
        self.recording.push(Execution::new(begin, category, stall, duration));
        self.latest[usize::from(code & 31)] = self.recording.wave.instructions.len() as u32;
        if category == Category::Unknown {
            self.amend(time, OPERATIONS[usize::from(code & 31)]);
        }
        if self.pending.has_records() {
            self.record_behind();
        }
    }

    /// When its last record ends.
    #[inline(always)]
    fn free_from(&self) -> i64 {
        let records = &self.recording.wave.instructions;
        records.get(records.len().wrapping_sub(1)).map_or(0, |last| last.end().0)
    }

    /// Makes way for the `oldest` pending issue, and returns when its record begins.
    #[cold]
    fn settle_overlap(&mut self, oldest: Issue, phase: &mut u8) -> i64 {
        let Issue { time: issue, stalled_since } = oldest;
        // An overlap shows that the guess was wrong.
        let overlaps = issue < self.pending.end_before_last().unwrap_or(self.free_from());
        *phase = phase.wrapping_add(overlaps.into());
        self.recording
            .wave
            .instructions
            .last_mut()
            .into_iter()
            .for_each(|last| end_by(last, issue));
        if stalled_since < issue { stalled_since.max(self.free_from()) } else { issue }
    }

    /// Gives the last record the category of its `operation`, or removes it if that is no instruction.
    #[cold]
    fn amend(&mut self, time: i64, operation: Operation) {
        let records = &mut self.recording.wave.instructions;
        let index = records.len() - 1;
        match operation {
            Operation::Plain(..) => {}
            Operation::Jump => {
                records[index].category = Category::Salu;
                self.recording.await_pc(index + 1);
            }
            Operation::EnterTrap => {
                (records[index].category, self.status) =
                    (Category::ContextSwitch, Status::AwaitingPc);
            }
            Operation::Replay(code) => {
                let faulted = std::mem::take(&mut self.latest[usize::from(code)]) as usize;
                if (1..index).contains(&faulted) {
                    let record = &mut records[faulted - 1];
                    let extra = (time + STEP - record.end().0).max(0);
                    record.duration_cycles = narrow(i64::from(record.duration_cycles) + extra);
                    record.stall_cycles = narrow(i64::from(record.stall_cycles) + extra);
                }
                self.recording.remove(index);
            }
            Operation::Unrecorded => self.recording.remove(index),
        }
    }

    pub fn switch_out(&mut self, time: i64) {
        self.status = Status::Saved;
        self.push(Execution::new(time, Category::ContextSwitch, 0, STEP));
    }

    /// The wave returns from the trap handler.
    pub fn resume(&mut self, time: i64) {
        self.status = Status::Running;
        if let Some(last) =
            self.last_record().filter(|last| last.category == Category::ContextSwitch)
        {
            last.duration_cycles = narrow(time + STEP - last.time.0);
        }
        self.recording.await_pc(self.next_index());
    }

    pub fn retire(&mut self, time: i64) {
        self.give_up_all();
        let recording = &mut self.recording;
        if let [Execution { category: Category::Message, .. }] = recording.wave.instructions[..] {
            // A kernel that is only `s_endpgm` has done nothing.
            recording.wave.instructions.clear();
        } else if let [.., before, last] = &mut recording.wave.instructions[..]
            && last.category == Category::Message
        {
            // `s_endpgm` waits for the wave's memory operations, and that wait counts as its own.
            let (issue, has_stalled) = (last.issue().0, last.stall_cycles > 0);
            let begin = if has_stalled { last.time.0 } else { before.end().0 };
            *last = Execution::new(
                begin,
                Category::Message,
                last.stall_cycles.into(),
                issue + STEP - begin,
            );
            if let Some(span) = recording.wave.timeline.last_mut() {
                span.cycles = narrow((i64::from(span.cycles) - (issue - begin)).max(0));
            }
            recording.push_span(
                if has_stalled { State::Stalled } else { State::Waiting },
                issue + STEP - begin,
            );
            (recording.state, recording.since) = (State::Idle, issue + STEP);
        }
        let wave = &recording.wave;
        let has_run =
            !wave.instructions.is_empty() && (!wave.timeline.is_empty() || !wave.is_first_piece());
        if has_run && time > recording.since {
            recording.push_span(recording.state, time - recording.since);
        }
        recording.wave.end = Cycles(time);
    }
}
