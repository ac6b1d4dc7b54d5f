//! The sink that keeps what the page shows of one engine.

use foldhash::HashSet;
use schemars::JsonSchema;
use serde::Serialize;
use wavelens_core::{Cycles, Generation, Pc, counted};
use wavelens_sqtt::{
    Dispatch, EngineFile, Error, Occupancy, Program, Record, Sink, Slot, Watermark, Wave,
};

use super::columns::COLUMNS;
use super::excerpt::{Excerpt, KeptWave};
use super::series::{Bins, Series};

const COUNTERS_IN_A_BANK: usize = 4;

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Wave")]
pub struct WaveEntry {
    cu: u8,
    simd: u8,
    slot: u8,
    begin: Cycles,
    end: Cycles,
    /// How many of its instructions are in the page.
    instructions: usize,
    pub is_cut: bool,
}

/// What the page shows of one engine.
#[derive(Debug)]
pub struct Recording {
    /// What its wave slots belong to.
    pub unit: &'static str,
    pub waves: Vec<WaveEntry>,
    /// One column after the other, each for all the waves.
    pub instructions: Vec<u8>,
    pub lines: Vec<Pc>,
    pub series: Vec<Series>,
    pub has_shader_data: bool,
}

pub struct Recorder {
    excerpt: Excerpt,
    lines: Vec<Pc>,
    has_shader_data: bool,
    occupied: HashSet<Slot>,
    compute_units: HashSet<u8>,
    /// Waves that retired without having been seen to launch.
    earlier_waves: u32,
    occupancy: Bins,
    counters: [Bins; 2 * COUNTERS_IN_A_BANK],
}

impl Recorder {
    /// It keeps about as many instructions as there is `room` for.
    pub fn new(room: u64) -> Self {
        let (lines, has_shader_data, occupied, compute_units, earlier_waves, occupancy, counters) =
            Default::default();
        let excerpt = Excerpt::new(room);
        Self {
            excerpt,
            lines,
            has_shader_data,
            occupied,
            compute_units,
            earlier_waves,
            occupancy,
            counters,
        }
    }

    pub fn finish(self, dispatch: &Dispatch, engine: &EngineFile) -> Recording {
        let unit = if engine.generation == Generation::Gfx9 { "CU" } else { "WGP" };
        let series = self.series(unit, dispatch.counter_names());
        let kept = Vec::from_iter(self.excerpt.finish());
        let columns = (0..COLUMNS).flat_map(|at| kept.iter().map(move |it| &*it.columns.bytes[at]));
        let entry = |&KeptWave { slot, begin, end, length, ref columns, .. }| WaveEntry {
            cu: slot.cu,
            simd: slot.simd,
            slot: slot.index,
            begin,
            end,
            instructions: columns.count as usize,
            is_cut: columns.count < length,
        };
        Recording {
            unit,
            waves: kept.iter().map(entry).collect(),
            instructions: Vec::from_iter(columns).concat(),
            lines: self.lines,
            series,
            has_shader_data: self.has_shader_data,
        }
    }

    fn count(&mut self, Occupancy { time, slot, is_launch, .. }: Occupancy) {
        self.compute_units.insert(slot.cu);
        if !is_launch {
            self.earlier_waves += u32::from(!self.occupied.remove(&slot));
            self.occupancy.add(time, -1.0);
        } else if self.occupied.insert(slot) {
            self.occupancy.add(time, 1.0);
        }
    }

    /// Occupancy, then the counters that were sampled.
    fn series(&self, unit: &str, counter_names: &[String]) -> Vec<Series> {
        let name = format!("Waves on {}", counted(self.compute_units.len(), unit));
        let occupancy = self.occupancy.levels(name, self.earlier_waves.into());
        let counters = self.counters.iter().enumerate().filter_map(|(at, bins)| {
            let unnamed =
                || (counter_names.is_empty() && !bins.is_zero()).then(|| format!("Counter {at}"));
            bins.means(counter_names.get(at).cloned().or_else(unnamed)?)
        });
        occupancy.into_iter().chain(counters).collect()
    }
}

impl Sink for Recorder {
    fn wave(&mut self, wave: &Wave, program: &Program, _: Watermark) -> Result<(), Error> {
        // In a cut trace no wave may retire, and the occupancy must still reach their ends.
        if !self.occupied.is_empty() && !wave.piece.has_more {
            self.occupancy.add(wave.end, 0.0);
        }
        self.lines.extend(program.instructions_from(self.lines.len()).map(|line| line.pc));
        self.excerpt.add(wave);
        Ok(())
    }

    #[inline]
    fn record(&mut self, record: Record) -> Result<(), Error> {
        match record {
            Record::Occupancy(occupancy) => self.count(occupancy),
            Record::Counters(sample) => {
                let bank =
                    self.counters.iter_mut().skip(usize::from(sample.bank) * COUNTERS_IN_A_BANK);
                bank.zip(sample.values)
                    .for_each(|(bins, value)| bins.add(sample.time, value.into()));
            }
            Record::ShaderData(_) => self.has_shader_data = true,
            _ => {}
        }
        Ok(())
    }
}
