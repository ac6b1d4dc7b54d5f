//! Reads the file of a long wave a piece at a time.

use wavelens_core::Cycles;
use wavelens_inputs::InputFile;
use wavelens_inputs::json::JsonReader;

use super::table::{enter, missing, open_object};
use super::wave_file::{self, Lists, execution, span};
use crate::{Error, Execution, Wave};

/// A file of this size has about four pieces.
pub(super) const LONG_BYTES: u64 = 2 << 20;
const PIECE_RECORDS: usize = 1 << 14;
/// The end of a piece waits for the next, since a record's times can depend on its neighbours.
const KEPT_BACK: usize = 4;

/// A reader inside a list that has more rows.
type List = Option<JsonReader<'static>>;

pub(super) struct LongWave {
    /// What has been read and not handed on.
    pub rest: Wave,
    instructions: List,
    timeline: List,
    /// The end of the last span that has been read.
    spanned: Cycles,
}

fn open_list(file: &InputFile, key: &str) -> Result<List, Error> {
    let mut json = open_object(file)?;
    for (key, opener) in [("wave", b'{'), (key, b'[')] {
        while json.next_key()?.ok_or_else(|| missing(&json, key))? != key {
            json.skip_table()?;
        }
        if !enter(&mut json, opener)? {
            return Ok(None);
        }
    }
    Ok(Some(json))
}

impl LongWave {
    /// The keys of a file come in any order, so a first pass finds the wave's place and times.
    pub fn open(file: &InputFile, with_timeline: bool) -> Result<Self, Error> {
        let mut rest = Wave::default();
        wave_file::read(file, Lists::Neither, &mut rest)?;
        let timeline = if with_timeline { open_list(file, "timeline")? } else { None };
        Ok(Self {
            spanned: rest.begin,
            rest,
            instructions: open_list(file, "instructions")?,
            timeline,
        })
    }

    /// No later piece starts before this.
    pub fn delivered_until(&self) -> Cycles {
        self.rest.instructions.first().map_or(self.rest.begin, |next| next.time)
    }

    /// Adds to [`Self::rest`], and returns the new records.
    pub fn read_on(&mut self) -> Result<&mut [Execution], Error> {
        let (known, wave) = (self.rest.instructions.len(), &mut self.rest);
        if let Some(json) = &mut self.instructions
            && !json.integer_rows(&mut wave.instructions, PIECE_RECORDS, execution)?
        {
            self.instructions = None;
        }
        wave.piece.has_more = self.instructions.is_some();
        let last = wave.instructions.last().filter(|_| wave.piece.has_more);
        let needed = last.map_or(Cycles(i64::MAX), Execution::end);
        while let Some(json) = self.timeline.as_mut().filter(|_| self.spanned < needed) {
            let spans = wave.timeline.len();
            if !json.integer_rows(&mut wave.timeline, spans + PIECE_RECORDS / 4, span)? {
                self.timeline = None;
            }
            self.spanned +=
                Cycles(wave.timeline[spans..].iter().map(|it| i64::from(it.cycles)).sum());
        }
        Ok(&mut wave.instructions[known..])
    }

    /// Takes the next piece out of [`Self::rest`].
    pub fn take_piece(&mut self) -> Wave {
        let rest = match self.rest.piece.has_more {
            true => self.rest.split_at(self.rest.instructions.len().saturating_sub(KEPT_BACK)),
            false => Wave::default(),
        };
        std::mem::replace(&mut self.rest, rest)
    }
}
