//! The timing of one wave on gfx10 and later, where a token reports an instruction as it issues.

use std::hint::select_unpredictable;

use wavelens_core::{Cycles, Pc};

use crate::records::narrow;
use crate::waves::Recording;
use crate::{Category, Execution, Slot, State};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Status {
    #[default]
    Vacant,
    Running,
    /// In the trap handler or switched out. Its tokens are not the kernel's.
    Trapped,
}

/// Its size is a power of two, so that finding one takes a shift.
#[derive(Default)]
#[repr(align(256))]
pub(super) struct LiveWave {
    pub status: Status,
    /// It is kept a while longer, since its last new-PC token can come after its end.
    pub has_retired: bool,
    pub recording: Recording,
    /// The next instruction token ends a scaled matrix instruction (gfx1250).
    pub has_loaded_scale: bool,
    /// A replay has begun the present stall, and ready tokens must not shorten it (gfx1250).
    is_replaying: bool,
}

impl LiveWave {
    pub fn begin(&mut self, slot: Slot, time: i64, entry: Pc, keeps_timeline: bool) {
        self.recording.begin(slot, time, entry, keeps_timeline);
        self.status = Status::Running;
        (self.has_retired, self.has_loaded_scale, self.is_replaying) = (false, false, false);
    }

    #[inline(always)]
    pub fn ready(&mut self, time: i64) {
        if self.status != Status::Vacant && !self.is_replaying {
            self.recording.enter(State::Stalled, time);
        }
    }

    #[inline(always)]
    pub fn issue(&mut self, time: i64, category: Category, cycles: i64) {
        let recording = &mut self.recording;
        let has_stalled = recording.state == State::Stalled;
        let begin = select_unpredictable(has_stalled, recording.since.min(time), time);
        recording.push(Execution::new(begin, category, time - begin, time - begin + cycles));
        recording.enter(State::Executing, time);
        self.is_replaying = false;
    }

    /// An immediate reports only its end. It began when the instruction before it ended.
    #[inline(always)]
    pub fn immediate(&mut self, time: i64) {
        let recording = &mut self.recording;
        let begin = recording.wave.instructions.last().map_or(time, |last| last.end().0.min(time));
        recording.push(Execution::new(begin, Category::Immediate, time - begin, time - begin + 1));
        recording.enter(State::Waiting, begin);
        recording.enter(State::Executing, time + 1);
    }

    pub fn enter_trap(&mut self, time: i64) {
        self.status = Status::Trapped;
        self.recording.push(Execution::new(time, Category::ContextSwitch, 0, 1));
    }

    /// Makes the record of a trap or a context switch last through `time`.
    pub fn prolong_trap(&mut self, time: i64) {
        let last = self.recording.wave.instructions.last_mut();
        if let Some(trap) = last.filter(|last| last.category == Category::ContextSwitch) {
            trap.duration_cycles = trap.duration_cycles.max(narrow(time + 1 - trap.time.0));
        }
    }

    pub fn leave_trap(&mut self, time: i64) {
        self.status = Status::Running;
        self.prolong_trap(time);
        self.await_pc();
    }

    pub fn await_pc(&mut self) {
        self.recording.await_pc(self.recording.wave.instructions.len());
    }

    /// Takes back the memory instruction that faulted and the waits after it: all will come again.
    pub fn replay(&mut self) {
        let recording = &mut self.recording;
        while recording
            .wave
            .instructions
            .last()
            .is_some_and(|last| last.category == Category::Immediate)
        {
            recording.remove(recording.wave.instructions.len() - 1);
        }
        if let Some(&last) = recording.wave.instructions.last() {
            recording.rewind((last.time.0 - 1).max(recording.wave.begin.0));
            if matches!(last.category, Category::Vmem | Category::Lds | Category::Smem) {
                recording.remove(recording.wave.instructions.len() - 1);
            }
        }
        (recording.state, self.is_replaying) = (State::Stalled, true);
    }

    pub fn retire(&mut self, time: i64) {
        self.has_retired = true;
        self.recording.enter(State::Empty, time);
        let wave = &mut self.recording.wave;
        wave.end = Cycles(time);
        // `s_endpgm` may send no token, and then takes up the rest of the wave.
        let done = wave.instructions.last().map_or(time, |last| last.end().0);
        if done < time && self.status == Status::Running {
            wave.instructions.push(Execution::new(done, Category::Message, 0, time - done));
        }
    }
}
