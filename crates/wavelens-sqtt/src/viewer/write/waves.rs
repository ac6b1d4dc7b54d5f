//! One file for each wave.

use std::collections::BTreeMap;
use std::io::{self, Write};

use wavelens_core::{AtPath, Cycles};

use super::items::Items;
use super::numbering::Numbering;
use super::output::{Destination, Out};
use crate::waitcnt::Tracker;
use crate::{Category, Error, Execution, Program, Sink, Unfinished, Watermark, Wave};

/// The begin and end of the written waves of one engine, by SIMD and slot.
pub(super) type WaveIndex = BTreeMap<(u8, u8), Vec<(Cycles, Cycles)>>;

/// The writers that share the slots of an engine, so that they can work side by side.
pub(super) const WRITERS: u8 = 4;

/// The lists of a wave's file that follow its instructions.
const LATER_LISTS: [&str; 2] = ["timeline", "waitcnt"];

pub(super) fn wave_file(engine: u32, simd: u8, slot: u8, number: usize) -> String {
    format!("se{engine}_sm{simd}_sl{slot}_wv{number}.json")
}

/// rocprofv3 leaves these out, and the waves of a slot must be numbered as it does.
pub(super) fn is_left_out(wave: &Wave) -> bool {
    wave.is_first_piece() && wave.instructions.is_empty() && wave.timeline.len() < 3
}

/// The sink that writes the waves of some of an engine's slots.
pub(super) struct WaveWriter<'a> {
    folder: &'a Destination,
    numbering: &'a Numbering,
    engine: u32,
    /// Which of the [`WRITERS`] it is.
    number: u8,
    pub index: WaveIndex,
    /// The row of `code.json` for each instruction of the engine's program.
    rows: Vec<u32>,
    waits: Tracker,
    /// The items so far in each of the [`LATER_LISTS`].
    unfinished: Unfinished<[usize; 2]>,
    buffer: Vec<u8>,
}

impl<'a> WaveWriter<'a> {
    pub fn new(folder: &'a Destination, numbering: &'a Numbering, engine: u32, number: u8) -> Self {
        let (index, rows, waits, unfinished, buffer) = Default::default();
        Self { folder, numbering, engine, number, index, rows, waits, unfinished, buffer }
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
        let mut out = if wave.is_first_piece() {
            self.folder.create(name)
        } else {
            self.folder.append(name)
        }?;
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
            let mut list = wave.piece.has_more.then(|| self.folder.append(&aside())).transpose()?;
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
        let slot = wave.slot;
        if slot.simd.wrapping_add(slot.index) % WRITERS != self.number || is_left_out(wave) {
            return Ok(());
        }
        let (added, rows) = (program.instructions_from(self.rows.len()), &self.numbering.rows);
        self.rows.extend(added.map(|listed| rows.get(&listed.pc).copied().unwrap_or(0)));
        let in_slot = self.index.entry((slot.simd, slot.index)).or_default();
        let number = in_slot.len();
        in_slot.extend((!wave.piece.has_more).then_some((wave.begin, wave.end)));
        let name = wave_file(self.engine, slot.simd, slot.index, number);
        let written = self.write(&name, number, wave, program);
        Ok(written.at(&self.folder.shown.join(name))?)
    }
}
