//! Reads the file of one wave.

use wavelens_inputs::InputFile;
use wavelens_inputs::json::{JsonError, JsonReader};

use super::table::{category, cell, enter, missing, number, read_field, time};
use crate::{Error, Execution, InstructionId, Span, State, Wave};

const KEYS: [&str; 7] = ["cu", "simd", "slot", "begin", "end", "instructions", "timeline"];

/// Which of a file's two long lists to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lists {
    Neither,
    Instructions,
    Both,
}

/// Reads `file` into `wave`, whose memory is used again. In place of its id, each instruction gets
/// the number of its row in the folder's listing.
pub(super) fn read(file: &InputFile, lists: Lists, wave: &mut Wave) -> Result<(), Error> {
    read_field(file, ("wave", true), |json| Ok(read_object(json, lists, wave)?))
}

fn read_object(json: &mut JsonReader<'_>, lists: Lists, wave: &mut Wave) -> Result<(), JsonError> {
    wave.instructions.clear();
    wave.barriers.clear();
    wave.timeline.clear();
    let mut lacking = Vec::from(KEYS);
    json.object(|json, key| {
        lacking.retain(|&lacking| lacking != key);
        match key {
            "cu" => wave.slot.cu = number(json, cell)?,
            "simd" => wave.slot.simd = number(json, cell::<u8>)? & 3,
            "slot" => wave.slot.index = number(json, cell)?,
            "begin" => wave.begin = number(json, time)?,
            "end" => wave.end = number(json, time)?,
            "instructions" if lists != Lists::Neither => {
                read_rows(json, &mut wave.instructions, execution)?
            }
            "timeline" if lists == Lists::Both => read_rows(json, &mut wave.timeline, span)?,
            _ => json.skip_table()?,
        }
        Ok(())
    })?;
    lacking.first().map_or(Ok(()), |key| Err(missing(json, key)))
}

fn read_rows<const N: usize, T>(
    json: &mut JsonReader<'_>,
    rows: &mut Vec<T>,
    convert: impl Fn([i64; N]) -> Result<T, String>,
) -> Result<(), JsonError> {
    if enter(json, b'[')? {
        json.integer_rows(rows, usize::MAX, convert)?;
    }
    Ok(())
}

#[inline(always)]
pub(super) fn execution([at, kind, stall, duration, row]: [i64; 5]) -> Result<Execution, String> {
    Ok(Execution {
        time: time(at)?,
        stall_cycles: cell(stall)?,
        duration_cycles: cell(duration)?,
        id: InstructionId(cell(row)?),
        category: category(kind)?,
    })
}

#[inline(always)]
pub(super) fn span([state, cycles]: [i64; 2]) -> Result<Span, String> {
    let known = State::ALL.get(usize::from(cell::<u8>(state)?));
    Ok(Span { state: known.copied().unwrap_or(State::Empty), cycles: cell(cycles)? })
}
