//! Shader data and other-SIMD instructions, which are written in files of a fixed number of rows.

use std::io::Write;

use wavelens_core::Cycles;

use super::items::Items;
use super::output::{Destination, Out};
use crate::{Error, OtherSimd, ShaderData};

const ROWS_PER_FILE: usize = 1 << 16;

/// A record with a file format of its own.
pub(super) trait SideRecord: Copy {
    /// The key of the rows.
    const KEY: &str;
    fn file_name(engine: u32, number: usize) -> String;
    /// The fields ahead of the rows, as far as they depend on the kind.
    fn preamble(self) -> String;
    fn span(self) -> (Cycles, Cycles);
    fn write(self, rows: &mut Items<&mut Out>) -> std::io::Result<()>;
}

impl SideRecord for ShaderData {
    const KEY: &str = "records";

    fn file_name(engine: u32, number: usize) -> String {
        format!("shaderdata_{engine}_{number}.json")
    }

    fn preamble(self) -> String {
        r#""type":"shaderdata","records_schema":["time","value","cu","simd","wave_id","flags"]"#
            .into()
    }

    fn span(self) -> (Cycles, Cycles) {
        (self.time, self.time)
    }

    fn write(self, rows: &mut Items<&mut Out>) -> std::io::Result<()> {
        let Self { time, value, slot, flags } = self;
        rows.row([
            time.0,
            value.into(),
            slot.cu.into(),
            slot.simd.into(),
            slot.index.into(),
            flags.into(),
        ])
    }
}

impl SideRecord for OtherSimd {
    const KEY: &str = "instructions";

    fn file_name(engine: u32, number: usize) -> String {
        format!("other_simd_se{engine}_{number}.json")
    }

    fn preamble(self) -> String {
        let schema = r#""instructions_schema":["time","duration","category"]"#;
        format!(r#""type":"OTHER_SIMD_INSTRUCTIONS","wgp":{},{schema}"#, self.wgp)
    }

    fn span(self) -> (Cycles, Cycles) {
        (self.time, self.time + Cycles(self.cycles.into()))
    }

    fn write(self, rows: &mut Items<&mut Out>) -> std::io::Result<()> {
        rows.row([self.time.0, self.cycles.into(), self.category as i64])
    }
}

/// The name, begin and end of each written file.
pub(super) type SideIndex = Vec<(String, Cycles, Cycles)>;

pub(super) struct SideFiles<R> {
    engine: u32,
    pending: Vec<R>,
    pub index: SideIndex,
}

impl<R: SideRecord> SideFiles<R> {
    pub fn new(engine: u32) -> Self {
        Self { engine, pending: Vec::new(), index: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, folder: &Destination, record: R) -> Result<(), Error> {
        self.pending.push(record);
        if self.pending.len() == ROWS_PER_FILE { self.flush(folder) } else { Ok(()) }
    }

    pub fn flush(&mut self, folder: &Destination) -> Result<(), Error> {
        let records = std::mem::take(&mut self.pending);
        let (Some(first), Some(last)) = (records.first(), records.last()) else { return Ok(()) };
        let (name, begin, end) =
            (R::file_name(self.engine, self.index.len()), first.span().0, last.span().1);
        folder.write(&name, |out| {
            write!(out, r#"{{{},"begin_time":{begin},"end_time":{end},"#, first.preamble())?;
            write!(out, r#""{key}_count":{},"{key}":["#, records.len(), key = R::KEY)?;
            let mut rows = Items::new(&mut *out);
            records.iter().try_for_each(|record| record.write(&mut rows))?;
            out.write_all(b"]}")
        })?;
        self.index.push((name, begin, end));
        Ok(())
    }
}
