//! One file for each wave.

use std::collections::BTreeMap;
use std::io::{self, Write};

use wavelens_core::{AtPath, Cycles};

use super::items::Items;
use super::numbering::Rows;
use super::output::{Destination, Out};
use crate::waitcnt::Tracker;
use crate::{Category, Error, Execution, Program, Sink, Unfinished, Watermark, Wave};

/// The begin and end of the written waves of one engine, by SIMD and slot.
pub(super) type WaveIndex = BTreeMap<(u8, u8), Vec<(Cycles, Cycles)>>;

/// The writers that share the slots of an engine, so that they can work side by side.
const WRITERS: u8 = 4;

/// The lists of a wave's file that follow its instructions.
const LATER_LISTS: [&str; 2] = ["timeline", "waitcnt"];

pub(super) fn wave_file(engine: u32, simd: u8, slot: u8, number: usize) -> String {
    format!("se{engine}_sm{simd}_sl{slot}_wv{number}.json")
}

/// rocprofv3 leaves these out, and the waves of a slot must be numbered as it does.
pub(super) fn is_left_out(wave: &Wave) -> bool {
    wave.is_first_piece() && wave.instructions.is_empty() && wave.timeline.len() < 3
}

/// Writes the waves of one engine.
///
/// A wave's file names instructions by their rows, which depend on all code that the dispatch ran.
/// Unless the rows are known, they are guessed from the code that this engine has reached so far.
/// That is right for one kernel, and for several if they run in the order of their addresses.
pub(super) struct WaveFiles<'a>(Pair<Pair<WaveWriter<'a>>>);

type Pair<S> = (S, S);

impl<'a> WaveFiles<'a> {
    pub fn new(folder: &'a Destination, engine: u32, known: Option<&'a Rows>) -> Self {
        let [a, b, c, d]: [_; WRITERS as usize] = std::array::from_fn(|number| {
            let (index, rows, waits, unfinished, buffer) = Default::default();
            let source = known.map_or(Source::Guessed(Rows::default()), Source::Known);
            let (number, functions) = (number as u8, 0);
            WaveWriter {
                folder,
                source,
                functions,
                engine,
                number,
                index,
                rows,
                waits,
                unfinished,
                buffer,
            }
        });
        Self(((a, b), (c, d)))
    }

    pub fn sink(&mut self) -> &mut dyn Sink {
        &mut self.0
    }

    /// Whether it guessed these `rows`. All its writers see the same code, and guess alike.
    pub fn has_guessed(&self, rows: &Rows) -> bool {
        let ((first, _), _) = &self.0;
        matches!(&first.source, Source::Guessed(own) if own.agree_with(rows))
    }

    pub fn into_index(self) -> WaveIndex {
        let ((a, b), (c, d)) = self.0;
        [a, b, c, d].into_iter().flat_map(|writer| writer.index).collect()
    }
}

/// Where a writer has its rows from.
enum Source<'a> {
    Known(&'a Rows),
    Guessed(Rows),
    /// Later code belongs ahead of rows that have been written, so writing on would be in vain.
    Refuted,
}

/// The sink that writes the waves of some of an engine's slots.
struct WaveWriter<'a> {
    folder: &'a Destination,
    source: Source<'a>,
    engine: u32,
    /// Which of the [`WRITERS`] it is.
    number: u8,
    index: WaveIndex,
    /// The row of `code.json` for each instruction of the first so many `functions` of the program.
    rows: Vec<u32>,
    functions: usize,
    waits: Tracker,
    /// The items so far in each of the [`LATER_LISTS`].
    unfinished: Unfinished<[usize; 2]>,
    buffer: Vec<u8>,
}

impl WaveWriter<'_> {
    /// Gives rows to the functions that are new in `program`.
    fn add_rows(&mut self, program: &Program) {
        let new = || program.functions().skip(self.functions).map(|(_, function)| &**function);
        if let Source::Guessed(rows) = &mut self.source
            && !rows.extend(new())
        {
            self.source = Source::Refuted;
        }
        let rows = match &self.source {
            Source::Known(rows) => *rows,
            Source::Guessed(rows) => rows,
            Source::Refuted => return,
        };
        self.rows.extend(new().flat_map(|function| rows.of_instructions(function)));
        self.functions += new().count();
    }

    /// The later lists of a wave in pieces wait in files of their own until its last piece.
    fn write(
        &mut self,
        name: &str,
        number: usize,
        wave: &Wave,
        program: &Program,
    ) -> io::Result<()> {
        let (&Wave { slot, begin, end, .. }, engine) = (wave, self.engine);
        let folder = self.folder;
        let open = |name: &str| {
            if wave.is_first_piece() { folder.create(name) } else { folder.append(name) }
        };
        let mut out = open(name)?;
        out.swap_buffer(&mut self.buffer);
        if wave.is_first_piece() {
            write!(out, r#"{{"name":"SE{engine}","wave":{{"begin":{begin},"id":{number},"#)?;
            write!(out, r#""cu":{},"simd":{},"slot":{},"#, slot.cu, slot.simd, slot.index)?;
            out.write_all(br#""instructions":["#)?;
        }
        self.write_instructions(
            &mut Items { out: &mut out, count: wave.piece.earlier as usize },
            wave,
        )?;
        let mut counts = self.unfinished.resume(wave).unwrap_or_default();
        for (key, count) in LATER_LISTS.into_iter().zip(&mut counts) {
            let aside = || format!("{name}.{key}");
            let mut list = wave.piece.has_more.then(|| open(&aside())).transpose()?;
            if list.is_none() {
                write!(out, r#"],"{key}":["#)?;
                if !wave.is_first_piece() {
                    self.folder.move_into(&aside(), &mut out)?;
                }
            }
            let mut items = Items { out: list.as_mut().unwrap_or(&mut out), count: *count };
            if key == LATER_LISTS[0] {
                let mut spans = wave.timeline.iter();
                spans.try_for_each(|span| items.row([span.state as i64, span.cycles.into()]))?;
            } else {
                self.write_waits(&mut items, wave, program)?;
            }
            *count = items.count;
            list.iter_mut().try_for_each(Out::flush)?;
        }
        if self.unfinished.suspend(wave, counts).is_some() {
            let (duration, count) =
                (end - begin, wave.piece.earlier + wave.instructions.len() as u64);
            write!(out, r#"],"end":{end}}},"duration":{duration},"#)?;
            write!(out, r#""num_insts":{count},"num_stitched":{count}}}"#)?;
        }
        out.flush()?;
        out.swap_buffer(&mut self.buffer);
        Ok(())
    }

    fn write_instructions(&self, items: &mut Items<&mut Out>, wave: &Wave) -> io::Result<()> {
        let mut barriers = wave.barriers.iter().peekable();
        for (at, record) in wave.instructions.iter().enumerate() {
            // The viewer knows these barriers as messages.
            let category = barriers.next_if_eq(&&at).map_or(record.category, |_| Category::Message);
            let (stall, duration) = (record.stall_cycles.into(), record.duration_cycles.into());
            items.row([
                record.time.0,
                category as i64,
                stall,
                duration,
                row_of(&self.rows, record),
            ])?;
        }
        Ok(())
    }

    fn write_waits(
        &mut self,
        items: &mut Items<&mut Out>,
        wave: &Wave,
        program: &Program,
    ) -> io::Result<()> {
        let (rows, mut written) = (&self.rows, Ok(()));
        self.waits.walk(wave, program, |release| {
            let mut write_release = || {
                let out = items.next()?;
                out.put(b"[")?;
                Items::new(&mut *out).number(row_of(rows, &wave.instructions[release.wait]))?;
                out.put(b",[")?;
                let mut operations = Items::new(&mut *out);
                for (_, operation) in release.operations {
                    operations.row([row_of(rows, operation), 0])?;
                }
                out.put(b"]]")
            };
            if written.is_ok() {
                written = write_release();
            }
        });
        written
    }
}

#[inline]
fn row_of(rows: &[u32], record: &Execution) -> i64 {
    rows.get(record.id.index()).copied().unwrap_or(0).into()
}

impl Sink for WaveWriter<'_> {
    fn wants_timelines(&self) -> bool {
        true
    }

    fn wave(&mut self, wave: &Wave, program: &Program, _: Watermark) -> Result<(), Error> {
        if self.rows.len() < program.instruction_count() {
            self.add_rows(program);
        }
        let (slot, is_in_vain) = (wave.slot, matches!(self.source, Source::Refuted));
        if slot.simd.wrapping_add(slot.index) % WRITERS != self.number
            || is_left_out(wave)
            || is_in_vain
        {
            return Ok(());
        }
        let in_slot = self.index.entry((slot.simd, slot.index)).or_default();
        let number = in_slot.len();
        in_slot.extend((!wave.piece.has_more).then_some((wave.begin, wave.end)));
        let name = wave_file(self.engine, slot.simd, slot.index, number);
        let written = self.write(&name, number, wave, program);
        written.at(&self.folder.shown.join(name)).map_err(Error::Output)
    }
}
