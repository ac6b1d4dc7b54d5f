//! Reads an engine's counter samples, shader data and records of the other SIMD.

use wavelens_inputs::InputFile;

use super::table::{category, cell, each_row, number, read_field, time};
use crate::{CounterSample, Error, OtherSimd, Record, ShaderData, Sink, Slot};

/// What a side file holds.
#[derive(Clone, Copy)]
pub(super) enum Content {
    Counters,
    ShaderData,
    OtherSimd,
}

impl Content {
    pub fn replay(self, file: &InputFile, sink: &mut dyn Sink) -> Result<(), Error> {
        match self {
            Self::Counters => replay_rows(file, "data", counters, sink),
            Self::ShaderData => replay_rows(file, "records", shader_data, sink),
            Self::OtherSimd => {
                // It may come after the rows.
                let mut wgp = 0;
                read_field(
                    file,
                    ("wgp", false),
                    |json| Ok(number(json, cell).map(|it| wgp = it)?),
                )?;
                replay_rows(file, "instructions", |row| other_simd(row, wgp), sink)
            }
        }
    }
}

fn replay_rows<const N: usize>(
    file: &InputFile,
    key: &str,
    convert: impl Fn([i64; N]) -> Result<Record, String>,
    sink: &mut dyn Sink,
) -> Result<(), Error> {
    read_field(file, (key, true), |json| each_row(json, &convert, |record| sink.record(record)))
}

fn counters([at, a, b, c, d, cu, bank]: [i64; 7]) -> Result<Record, String> {
    let values = [cell(a)?, cell(b)?, cell(c)?, cell(d)?];
    Ok(Record::Counters(CounterSample {
        time: time(at)?,
        values,
        cu: cell(cu)?,
        bank: cell(bank)?,
    }))
}

fn shader_data([at, value, cu, simd, index, flags]: [i64; 6]) -> Result<Record, String> {
    let slot = Slot { cu: cell(cu)?, simd: cell(simd)?, index: cell(index)? };
    let value = cell::<u64>(value)? as u32;
    Ok(Record::ShaderData(ShaderData { time: time(at)?, value, slot, flags: cell(flags)? }))
}

fn other_simd([at, cycles, kind]: [i64; 3], wgp: u8) -> Result<Record, String> {
    let (cycles, category) = (cell(cycles)?, category(kind)?);
    Ok(Record::OtherSimd(OtherSimd { time: time(at)?, cycles, wgp, category }))
}
