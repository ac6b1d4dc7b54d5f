//! Gives records their instructions.
//!
//! Tokens carry an instruction's kind, not its address. So the code is walked from each place that
//! the trace does name (a wave's entry, the target of a jump), one instruction for each record.

mod barrier_wait;
mod clues;
mod linker;
mod walk;

use foldhash::HashMap;
use wavelens_code::CodeLibrary;
use wavelens_core::{Cycles, Generation, Pc};

pub(crate) use self::clues::{Anchor, Clues};
pub(crate) use self::linker::Linker;
use self::walk::{Start, Walk};
use crate::retime::{extend_barriers, mark_waits};
use crate::{Category, Execution, InstructionId, Program, Slot, Wave};

/// The most records at the end of a piece that stitching keeps back for the next.
pub(crate) const KEPT_BACK: usize = barrier_wait::LOOKAHEAD + 2;

/// How long a wave that the trace did not see retire lasts after its last record.
const UNSEEN_END: Cycles = Cycles(4);

/// The end of a piece, which waits for the next. Its first record is done, and is there to be
/// looked back at.
struct Rest {
    wave: Wave,
    clues: Clues,
    /// The instruction of its second record, unless the walk has lost the wave.
    next: Option<InstructionId>,
    skipped: u32,
}

pub(crate) struct Stitcher<'a> {
    linker: Linker<'a>,
    rests: HashMap<Slot, Rest>,
    /// The instructions that had to be passed over because their tokens were missing.
    pub missing_tokens: u64,
}

impl<'a> Stitcher<'a> {
    pub fn new(library: &'a CodeLibrary, generation: Generation) -> Self {
        Self {
            linker: Linker::new(library, generation),
            rests: HashMap::default(),
            missing_tokens: 0,
        }
    }

    /// Sets the instruction of every record that the code accounts for. The end of a piece moves
    /// to the start of the next. Returns the program, unless that leaves nothing of `wave`.
    pub fn stitch(&mut self, wave: &mut Wave, clues: &mut Clues) -> Option<Program> {
        let (mut starts, mut skipped) = (Vec::new(), 0);
        if let Some(rest) = self.rests.remove(&wave.slot) {
            clues.prepend(rest.clues, rest.wave.instructions.len());
            wave.prepend(rest.wave);
            skipped = rest.skipped;
            starts.extend(rest.next.map(|id| Start { index: 1, id }));
        }
        extend_barriers(wave);
        let total = wave.instructions.len();
        // A wave that ran nothing is no reason to disassemble its kernel.
        for anchor in clues.anchors.iter().filter(|it| it.index < total && it.pc != Pc::default()) {
            starts.push(Start { index: anchor.index, id: self.linker.locate(anchor.pc) });
        }
        starts.sort_by_key(|start| start.index);

        let has_more = wave.piece.has_more;
        let horizon = if has_more { (total + 1).saturating_sub(KEPT_BACK).max(1) } else { total };
        let (linker, inserted) = (&mut self.linker, Vec::new());
        let mut walk = Walk { wave, clues, linker, horizon, inserted, skipped, passed_over: 0 };
        let mut reached = None;
        for (at, &start) in starts.iter().enumerate() {
            let end = starts.get(at + 1).map_or(total, |next| next.index);
            reached = walk.follow(start, end);
            if reached.is_some_and(|reached| reached.index < end) {
                break;
            }
        }
        let Walk { inserted, skipped, passed_over, .. } = walk;
        self.missing_tokens += passed_over;
        insert(wave, &inserted);

        if has_more {
            let last_done = reached.map_or(total, |reached| reached.index) - 1;
            let mut clues = clues.split_off(last_done);
            clues.anchors.retain(|anchor| anchor.index > 0);
            let rest = wave.split_at(last_done + inserted.len());
            let next = reached.map(|reached| reached.id);
            self.rests.insert(wave.slot, Rest { wave: rest, clues, next, skipped });
        } else if clues.is_cut_short {
            let has_run = total > 0;
            let unseen = if has_run { wave.done() + UNSEEN_END } else { wave.begin };
            wave.end = wave.end.max(unseen);
        }
        (!has_more || !wave.instructions.is_empty()).then(|| self.linker.program.clone())
    }
}

/// Puts each record ahead of the one at its index.
fn insert(wave: &mut Wave, inserted: &[(usize, Execution)]) {
    let records = &mut wave.instructions;
    let mut end = records.len();
    records.extend(inserted.iter().map(|(_, record)| record));
    for (earlier, &(index, record)) in inserted.iter().enumerate().rev() {
        records.copy_within(index..end, index + earlier + 1);
        records[index + earlier] = record;
        end = index;
    }
    if !wave.timeline.is_empty() {
        let waits = inserted.iter().map(|(_, record)| record);
        mark_waits(wave, waits.filter(|wait| wait.category == Category::Immediate));
    }
}
