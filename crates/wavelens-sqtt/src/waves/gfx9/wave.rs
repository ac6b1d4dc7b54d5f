//! The timing of one gfx9 wave.
//!
//! An issue token says *that* a wave issued. A later instruction token says *what* it issued, and
//! its delay gives the duration.

use std::hint::select_unpredictable;

use wavelens_core::{Cycles, Pc};

use crate::records::narrow;
use crate::tokens::gfx9::CYCLES_PER_STEP as STEP;
use crate::waves::Recording;
use crate::{Category, Execution, Slot, State};

/// Hardware has a few issues in flight. More mean that tokens were lost.
const MOST_PENDING: usize = 32;

const NOT_STALLED: i64 = i64::MAX / 2;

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

/// Its size is a power of two, so that finding one takes a shift.
#[derive(Default)]
#[repr(align(512))]
pub(super) struct LiveWave {
    pub status: Status,
    pub recording: Recording,
    /// An issue is pending until its instruction token comes. Its record then has no category, and
    /// its stall lies before its time. No record ahead of this index is pending.
    first_pending: usize,
    /// When the next instruction last began to stall, or [`NOT_STALLED`].
    stalled_since: i64,
    /// By operation code, one more than the index of the latest such record.
    latest: [usize; 32],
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
        record.duration_cycles = narrow((time - record.time.0).max(STEP));
        record.stall_cycles = record.stall_cycles.min(record.duration_cycles);
    }
}

impl LiveWave {
    pub fn begin(&mut self, slot: Slot, time: i64, entry: Pc, keeps_timeline: bool) {
        self.recording.begin(slot, time, entry, keeps_timeline);
        (self.first_pending, self.stalled_since) = (0, NOT_STALLED);
        (self.status, self.latest) = (Status::Running, [0; 32]);
    }

    /// The next instruction issues or stalls. Which of the two is too random to branch on.
    #[inline(always)]
    pub fn attempt(&mut self, time: i64, issues: bool) {
        let records = &mut self.recording.wave.instructions;
        let (count, stall) =
            (records.len() + usize::from(issues), narrow(time - self.stalled_since));
        records.push(Execution {
            stall_cycles: stall,
            ..Execution::new(time, Category::Unknown, 0, 0)
        });
        records.truncate(count);
        self.stalled_since = select_unpredictable(issues, NOT_STALLED, time);
        if count - self.first_pending > MOST_PENDING {
            self.limit_pending();
        }
        if self.recording.keeps_timeline {
            self.recording.enter(if issues { State::Executing } else { State::Stalled }, time);
        }
    }

    #[cold]
    fn limit_pending(&mut self) {
        let records = self.recording.wave.instructions.iter().enumerate().skip(self.first_pending);
        let mut pending = records.filter(|(_, record)| record.category == Category::Unknown);
        let (oldest, is_full) = (pending.next(), pending.nth(MOST_PENDING - 1).is_some());
        let count = self.recording.wave.instructions.len();
        self.give_up_before(oldest.map_or(count, |(index, _)| index + usize::from(is_full)));
    }

    /// No instruction token will come for the records ahead of `index`.
    fn give_up_before(&mut self, index: usize) {
        let records =
            self.recording.wave.instructions.iter_mut().take(index).skip(self.first_pending);
        records.filter(|it| it.category == Category::Unknown).for_each(|it| it.stall_cycles = 0);
        self.first_pending = self.first_pending.max(index);
    }

    /// See [`Machine::release_records`](crate::waves::Machine::release_records).
    pub fn release_records(&mut self) -> usize {
        let released = self.recording.settled_records(self.first_pending);
        self.give_up_before(released);
        self.first_pending -= released;
        self.latest = self.latest.map(|latest| latest.saturating_sub(released));
        released
    }

    pub fn vacate(&mut self, has_retired: bool) {
        self.status = Status::Vacant;
        self.give_up_before(self.recording.wave.instructions.len());
        // A message at the end is the first half of a barrier.
        let records = &mut self.recording.wave.instructions;
        records.pop_if(|last| !has_retired && last.category == Category::Message);
    }

    /// An immediate reports only its end. It began when the instruction before it ended.
    #[inline(always)]
    pub fn immediate(&mut self, time: i64) {
        let recording = &mut self.recording;
        let is_settled = self.first_pending == recording.wave.instructions.len();
        let begin = match recording.wave.instructions.last_mut() {
            // A barrier sends a message on arrival and an immediate on release.
            Some(&mut message) if message.category == Category::Message => {
                recording.wave.instructions.pop();
                recording.hide_message(message);
                message.issue().0
            }
            Some(last) if last.category != Category::Unknown => {
                end_by(last, time);
                last.end().0.min(time)
            }
            _ => time,
        };
        let cycles = STEP + (time - begin).max(0);
        recording.wave.instructions.push(Execution::new(
            begin,
            Category::Immediate,
            cycles,
            cycles,
        ));
        if is_settled {
            self.first_pending = recording.wave.instructions.len();
        }
        if recording.keeps_timeline {
            recording.enter(State::Executing, begin);
            recording.push_span(State::Waiting, cycles);
            recording.since = begin + cycles;
        }
    }

    /// Completes the oldest pending issue. `phase` is the engine's guess at which SIMD's turn it is.
    #[inline(always)]
    pub fn instruction(&mut self, time: i64, code: u8, phase: &mut u8) {
        let simd = self.recording.wave.slot.simd;
        let records = &mut self.recording.wave.instructions[..];
        let (index, issue, stall) = loop {
            let Some(record) = records.get(self.first_pending) else { return };
            self.first_pending += 1;
            if record.category == Category::Unknown {
                break (self.first_pending - 1, record.time.0, i64::from(record.stall_cycles));
            }
        };
        // An overlap shows that the guess was wrong.
        let overlaps = matches!(records, [.., before_last, _] if issue < before_last.end().0);
        *phase = phase.wrapping_add(overlaps.into());
        let free_from = index.checked_sub(1).map_or(0, |before| {
            end_by(&mut records[before], issue);
            records[before].end().0
        });
        self.latest[usize::from(code & 31)] = index + 1;
        let (category, lateness) = match OPERATIONS[usize::from(code & 31)] {
            Operation::Plain(category, lateness) => (category, lateness),
            operation => match self.uncommon(time, index, operation) {
                Some(category) => (category, 0),
                None => return,
            },
        };
        let end = issue + STEP + (time - issue - report_delay(*phase, simd, lateness)).max(0);
        let begin = select_unpredictable(stall > 0, (issue - stall).max(free_from), issue);
        self.recording.wave.instructions[index] =
            Execution::new(begin, category, (issue - begin).max(0), (end - begin).max(STEP));
    }

    /// The category of the record at `index`, unless it turns out to be no instruction.
    #[cold]
    fn uncommon(&mut self, time: i64, index: usize, operation: Operation) -> Option<Category> {
        match operation {
            Operation::Plain(category, _) => return Some(category),
            Operation::Jump => {
                self.recording.await_pc(index + 1);
                return Some(Category::Salu);
            }
            Operation::EnterTrap => {
                self.status = Status::AwaitingPc;
                return Some(Category::ContextSwitch);
            }
            Operation::Replay(code) => {
                let faulted = std::mem::take(&mut self.latest[usize::from(code)]);
                if (1..index).contains(&faulted) {
                    let record = &mut self.recording.wave.instructions[faulted - 1];
                    let extra = (time + STEP - record.end().0).max(0);
                    record.duration_cycles = narrow(i64::from(record.duration_cycles) + extra);
                    record.stall_cycles = narrow(i64::from(record.stall_cycles) + extra);
                }
            }
            Operation::Unrecorded => {}
        }
        self.recording.remove(index);
        self.first_pending = index;
        None
    }

    pub fn switch_out(&mut self, time: i64) {
        self.status = Status::Saved;
        self.recording.wave.instructions.push(Execution::new(
            time,
            Category::ContextSwitch,
            0,
            STEP,
        ));
    }

    /// The wave returns from the trap handler.
    pub fn resume(&mut self, time: i64) {
        self.status = Status::Running;
        let records = &mut self.recording.wave.instructions;
        if let Some(last) =
            records.last_mut().filter(|last| last.category == Category::ContextSwitch)
        {
            last.duration_cycles = narrow(time + STEP - last.time.0);
        }
        let next = records.len();
        self.recording.await_pc(next);
    }

    pub fn retire(&mut self, time: i64) {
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
