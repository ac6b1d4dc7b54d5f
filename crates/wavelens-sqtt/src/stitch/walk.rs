//! Walks the code beside a wave's records, and settles the places where they disagree.

use wavelens_core::{Cycles, Generation};
use wavelens_isa::Space;

use super::barrier_wait;
use super::clues::Clues;
use super::linker::{Linker, Step};
use crate::records::narrow;
use crate::token_class::TokenClass;
use crate::{Category, Execution, InstructionId, Wave};

/// After this many instructions without a match, the walk has lost the wave.
const LONGEST_SEARCH: u32 = 1000;

/// Where a wave's code is, from its record `index` on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Start {
    pub index: usize,
    pub id: InstructionId,
}

/// What became of a record that did not plainly match its instruction.
enum Outcome {
    /// It is this instruction after all.
    Matched,
    /// It has no instruction, and the walk stays where it is.
    RecordDone,
    /// The instruction is accounted for, and the record is tried on the next one.
    InstructionDone,
    /// The instruction's token is missing, and the record is tried on the next one.
    TokenMissing,
    /// The records have changed, and the same instruction is tried again.
    Retry,
    Lost,
}

pub(super) struct Walk<'w, 'l> {
    pub wave: &'w mut Wave,
    pub clues: &'w Clues,
    pub linker: &'w mut Linker<'l>,
    /// From this record on, too few follow to settle a disagreement.
    pub horizon: usize,
    /// Records that sent no token, each with the index of the one that it goes ahead of.
    pub inserted: Vec<(usize, Execution)>,
    /// Instructions that were taken for skipped and that no `s_waitcnt` has made up for.
    pub skipped: u32,
    /// Instructions whose tokens were missing.
    pub passed_over: u64,
}

impl Walk<'_, '_> {
    /// Walks up to the record `end` or a disagreement beyond the horizon. Returns where it then
    /// is, unless it has lost the wave.
    pub fn follow(&mut self, start: Start, end: usize) -> Option<Start> {
        let (mut index, mut id, mut misses) = (start.index, start.id, 0);
        while index < end && misses < LONGEST_SEARCH {
            let records = &mut self.wave.instructions[index..end];
            let (matched, reached) = self.linker.match_plainly(records, id);
            (index, id) = (index + matched, reached);
            if matched > 0 {
                misses = 0;
            }
            if index == end {
                break;
            }
            id = self.linker.resolve(reached);
            let &step = self.linker.steps().get(id.index())?;
            if id != reached {
                continue;
            }
            if index >= self.horizon {
                break;
            }
            match self.settle(index, id, step) {
                Outcome::Matched => {
                    self.wave.instructions[index].id = id;
                    (index, id, misses) = (index + 1, step.successors[0], 0);
                }
                Outcome::RecordDone => index += 1,
                Outcome::InstructionDone => (id, misses) = (step.successors[0], misses + 1),
                Outcome::TokenMissing => {
                    (id, misses) = (step.successors[0], misses + 1);
                    self.passed_over += 1;
                }
                Outcome::Retry => misses += 1,
                Outcome::Lost => return None,
            }
        }
        (misses < LONGEST_SEARCH).then_some(Start { index, id })
    }

    fn settle(&mut self, index: usize, id: InstructionId, step: Step) -> Outcome {
        let is_gfx9 = self.linker.program.generation() == Generation::Gfx9;
        match (step.class, self.wave.instructions[index].category) {
            (_, Category::ContextSwitch) => Outcome::RecordDone,
            (_, Category::Unknown) | (TokenClass::Branch, _) => Outcome::Lost,
            (TokenClass::ScaledMatrix, Category::Valu) => {
                widen_scaled_matrix(self.wave, index);
                Outcome::Matched
            }
            (TokenClass::Message, Category::Immediate) => self.uncover_message(index, id),
            (TokenClass::BarrierWait, _) if self.barrier_wait_was_silent(index, step) => {
                let records = &mut self.wave.instructions;
                if let Some(wait) = barrier_wait::make_record(records, index) {
                    self.inserted.push((index, Execution { id, ..wait }));
                }
                Outcome::InstructionDone
            }
            (TokenClass::BarrierWait, Category::Immediate | Category::Message) => Outcome::Matched,
            _ if is_gfx9 && self.swap_if_reversed(index, step) => Outcome::Retry,
            (class, Category::Immediate) if !is_gfx9 && class.can_be_skipped() => {
                self.skipped += 1;
                Outcome::Matched
            }
            // The immediate of this wait went to a skipped instruction before it.
            (TokenClass::Wait, _) if self.skipped > 0 => {
                self.skipped -= 1;
                Outcome::Matched
            }
            (class, _) if class == TokenClass::Wait || self.is_load(id) => Outcome::Lost,
            _ => Outcome::TokenMissing,
        }
    }

    fn barrier_wait_was_silent(&self, index: usize, step: Step) -> bool {
        let records = &self.wave.instructions[index..];
        self.clues.barrier_wait_may_be_silent
            && barrier_wait::was_silent(records, self.linker.steps(), step.successors[0])
    }

    /// Loads always send their token, so passing over one would only pile up wrong guesses.
    fn is_load(&self, id: InstructionId) -> bool {
        let access =
            self.linker.program.instruction(id).and_then(|(_, it)| it.instruction.access());
        access.is_some_and(|access| access.is_load() && access.space != Space::Scratch)
    }

    /// On gfx9, the tokens that name two instructions can arrive in the wrong order.
    fn swap_if_reversed(&mut self, index: usize, step: Step) -> bool {
        let next = self.linker.resolve(step.successors[0]);
        let records = &mut self.wave.instructions[index..];
        let ([first, second, ..], Some(next)) = (records, self.linker.steps().get(next.index()))
        else {
            return false;
        };
        let is_reversed =
            second.category == step.class.category() && first.category == next.class.category();
        if is_reversed {
            std::mem::swap(first, second);
        }
        is_reversed
    }

    /// A message with an immediate after it was read as one barrier. The code says otherwise.
    fn uncover_message(&mut self, index: usize, id: InstructionId) -> Outcome {
        let (messages, record) = (&self.clues.hidden_messages, &mut self.wave.instructions[index]);
        let message =
            messages.binary_search_by_key(&index, |it| it.0).ok().map(|at| messages[at].1);
        // Once it has been uncovered, the immediate begins after it.
        let Some(message) = message.filter(|message| record.time == message.issue()) else {
            return Outcome::Matched;
        };
        let end = record.end();
        record.time = message.end().min(end);
        record.duration_cycles = narrow((end - record.time).0);
        record.stall_cycles = record.duration_cycles;
        self.inserted.push((index, Execution { id, ..message }));
        Outcome::InstructionDone
    }
}

/// The scale is loaded by an instruction of its own, which takes the four cycles before the token.
fn widen_scaled_matrix(wave: &mut Wave, index: usize) {
    const STEP: Cycles = Cycles(4);
    let records = &mut wave.instructions;
    let room_from = index.checked_sub(1).map_or(wave.begin, |before| records[before].end());
    let room_until = records.get(index + 1).map_or(wave.end, |after| after.time);
    let record = &mut records[index];
    let mut end = record.end();
    if record.time > room_from {
        record.time -= STEP;
        if end < room_until {
            end += STEP;
        }
    } else if end + STEP <= room_until {
        end += STEP;
    }
    record.duration_cycles = narrow((end - record.time).0);
}
