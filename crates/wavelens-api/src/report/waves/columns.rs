//! One wave's instructions in the form that `wave-data.js` reads.

use wavelens_core::Cycles;
use wavelens_sqtt::{Execution, InstructionId};

pub const COLUMNS: usize = 5;

/// The bit of a byte that says that its number goes on.
const MORE: u8 = 0x80;

pub struct Columns {
    /// Zigzag LEB128 numbers: the gap after the instruction before, the stall, the rest of the
    /// duration, the category, and the step in lines.
    pub bytes: [Vec<u8>; COLUMNS],
    pub count: u64,
    /// The end and the line of the last instruction.
    latest: (i64, i64),
}

#[inline(always)]
fn append(column: &mut Vec<u8>, numbers: impl ExactSizeIterator<Item = i64>) {
    // A local list keeps its length in a register.
    let mut bytes = std::mem::take(column);
    bytes.reserve(numbers.len());
    for number in numbers {
        let mut rest = (number << 1 ^ number >> 63) as u64;
        while rest >= MORE.into() {
            bytes.push(rest as u8 | MORE);
            rest >>= 7;
        }
        bytes.push(rest as u8);
    }
    *column = bytes;
}

impl Columns {
    pub fn new(launch: Cycles) -> Self {
        Self { bytes: Default::default(), count: 0, latest: (launch.0, 0) }
    }

    pub fn add(&mut self, instructions: &[Execution]) {
        let ([gaps, stalls, rests, categories, steps], all) =
            (&mut self.bytes, || instructions.iter());
        let (mut end, mut line) = self.latest;
        append(gaps, all().map(|it| it.time.0 - std::mem::replace(&mut end, it.end().0)));
        append(stalls, all().map(|it| it.stall_cycles.into()));
        append(rests, all().map(|it| it.end().0 - it.issue().0));
        append(categories, all().map(|it| it.category as i64));
        let line_of =
            |id: InstructionId| if id == InstructionId::UNKNOWN { -1 } else { id.index() as i64 };
        append(
            steps,
            all().map(|it| line_of(it.id)).map(|own| own - std::mem::replace(&mut line, own)),
        );
        (self.latest, self.count) = ((end, line), self.count + instructions.len() as u64);
    }

    /// Keeps at most the first `count` instructions. No more can be added then.
    pub fn truncate(&mut self, count: u64) {
        if count >= self.count {
            return;
        }
        for column in &mut self.bytes {
            let ends = (1..).zip(&*column).filter(|(_, byte)| *byte & MORE == 0);
            column.truncate(ends.take(count as usize).last().map_or(0, |(end, _)| end));
        }
        self.count = count;
    }
}
