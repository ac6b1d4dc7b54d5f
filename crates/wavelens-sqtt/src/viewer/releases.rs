//! The releases of AMD's decoder time a few records differently. This brings the waves of any
//! release's folder to what decoding the raw trace gives, so that all give the same answers.

use wavelens_core::{Cycles, Generation};
use wavelens_isa::{Instruction, Unit};

use crate::retime::{extend_barriers, prolong};
use crate::{Category, Execution, Program, Wave};

/// A step of gfx9's clock.
const STEP: Cycles = Cycles(4);
/// What release 0.1.6 gives FP64 on gfx11, and what the header of every such GPU's trace says.
const FP64_CYCLES: (i64, i64) = (16, 32);

/// It may see the end of a piece again, at the start of the next.
///
/// `retires_at` tells whether the folder's occupancy has the wave's retirement at a time.
pub(super) fn unify(wave: &mut Wave, program: &Program, retires_at: impl Fn(Cycles) -> bool) {
    let is = |record: &Execution, test: fn(&Instruction) -> bool| {
        program.instruction(record.id).map(|(_, listed)| test(&listed.instruction))
    };
    let is_barrier = |record: &Execution| is(record, |it| it.unit() == Unit::Barrier);
    let records = &mut wave.instructions;
    match program.generation() {
        Generation::Gfx9 => {
            // From 0.1.7 on, a barrier is a message on arrival and an immediate on release.
            records.dedup_by(|release, arrival| {
                let is_pair = (arrival.category, release.category)
                    == (Category::Message, Category::Immediate)
                    && arrival.id == release.id
                    && is_barrier(arrival) != Some(false);
                if is_pair {
                    let (begin, cycles) = (arrival.issue(), (release.end() - arrival.issue()).0);
                    *arrival = Execution {
                        id: arrival.id,
                        ..Execution::new(begin.0, release.category, cycles, cycles)
                    };
                }
                is_pair
            });
            // It also leaves out the wait before `s_endpgm`, and ends the wave a step later.
            if let [.., before, last] = &mut records[..]
                && !wave.piece.has_more
                && (last.category, last.stall_cycles) == (Category::Message, 0)
                && before.end() < last.time
            {
                let whole =
                    Execution::new(before.end().0, last.category, 0, (last.end() - before.end()).0);
                *last = Execution { id: last.id, ..whole };
            }
            if !wave.piece.has_more && !retires_at(wave.end) && retires_at(wave.end - STEP) {
                wave.end -= STEP;
            }
        }
        Generation::Gfx10 | Generation::Gfx11 => {
            wave.barriers.clear();
            for at in 0..records.len() {
                let record = records[at];
                match record.category {
                    Category::Immediate | Category::Message
                        if is_barrier(&record) == Some(true) =>
                    {
                        records[at].category = Category::Immediate;
                        wave.barriers.push(at);
                    }
                    Category::Valu
                        if program.generation() == Generation::Gfx11
                            && (record.end() - record.issue()).0 == FP64_CYCLES.0
                            && is(&record, Instruction::is_fp64) != Some(false) =>
                    {
                        prolong(&mut records[at..], record.issue() + Cycles(FP64_CYCLES.1));
                    }
                    _ => {}
                }
            }
            extend_barriers(wave);
        }
        Generation::Gfx12 | Generation::Gfx1250 => {}
    }
}
