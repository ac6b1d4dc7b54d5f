//! The sink that keeps what the page shows of one engine.

use foldhash::HashSet;
use schemars::JsonSchema;
use serde::Serialize;
use wavelens_core::{Cycles, Pc, counted};
use wavelens_sqtt::{
    Error, Execution, InstructionId, Occupancy, Program, Record, Sink, Slot, Unfinished, Watermark,
    Wave,
};

use super::choice::{WAVE_WEIGHT, Window};
use super::series::{Bins, Series};

const COUNTERS_IN_A_BANK: usize = 4;

#[derive(Serialize, JsonSchema)]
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

pub struct Recorder {
    window: Window,
    pub waves: Vec<WaveEntry>,
    /// The instructions of all waves, as zigzag LEB128 numbers that `wave-data.js` reads: the gap
    /// after the one before, the stall, the rest of the duration, the category, the step in lines.
    pub columns: [Vec<u8>; 5],
    unfinished: Unfinished<Option<Kept>>,
    pub lines: Vec<Pc>,
    pub has_shader_data: bool,
    occupied: HashSet<Slot>,
    compute_units: HashSet<u8>,
    /// Waves that retired without having been seen to launch.
    earlier_waves: u32,
    occupancy: Bins,
    counters: [Bins; 2 * COUNTERS_IN_A_BANK],
}

fn push_number(column: &mut Vec<u8>, number: i64) {
    let mut rest = (number << 1 ^ number >> 63) as u64;
    while rest >= 0x80 {
        column.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    column.push(rest as u8);
}

/// The instructions of one wave that go into the page.
#[derive(Default)]
struct Kept {
    columns: [Vec<u8>; 5],
    count: u64,
    /// The end and the line of the last of them.
    latest: (i64, i64),
}

impl Kept {
    fn add(&mut self, instructions: &[Execution]) {
        for it in instructions {
            let (time, line) = self.latest;
            let own_line = if it.id == InstructionId::UNKNOWN { -1 } else { it.id.index() as i64 };
            let (stall, duration) = (i64::from(it.stall_cycles), i64::from(it.duration_cycles));
            let numbers =
                [it.time.0 - time, stall, duration - stall, it.category as i64, own_line - line];
            self.columns.iter_mut().zip(numbers).for_each(|(column, it)| push_number(column, it));
            self.latest = (it.end().0, own_line);
        }
        self.count += instructions.len() as u64;
    }
}

impl Recorder {
    pub fn new(window: Window) -> Self {
        let (waves, columns, unfinished, lines, occupied, compute_units, occupancy, counters) =
            Default::default();
        Self {
            window,
            waves,
            columns,
            unfinished,
            lines,
            has_shader_data: false,
            occupied,
            compute_units,
            earlier_waves: 0,
            occupancy,
            counters,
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
    pub fn series(&self, unit: &str, counter_names: &[String]) -> Vec<Series> {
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
        let (window, length) = (&mut self.window, wave.instructions.len() as u64);
        let weight = length + if wave.is_first_piece() { WAVE_WEIGHT } else { 0 };
        // The wave in which the window starts belongs to it, so that it is never empty.
        let is_in_window = length > 0 && window.room > 0 && window.skip < weight;
        let new = || is_in_window.then(|| Kept { latest: (wave.begin.0, 0), ..Kept::default() });
        let mut kept = self.unfinished.resume(wave).unwrap_or_else(new);
        window.skip = window.skip.saturating_sub(if length > 0 { weight } else { 0 });
        if let Some(kept) = &mut kept {
            let more = length.min(window.longest_wave - kept.count);
            window.room = window.room.saturating_sub(weight - length + more);
            self.lines.extend(program.instructions_from(self.lines.len()).map(|line| line.pc));
            kept.add(&wave.instructions[..more as usize]);
        }
        let Some(kept) = self.unfinished.suspend(wave, kept).flatten() else { return Ok(()) };
        self.columns.iter_mut().zip(kept.columns).for_each(|(all, own)| all.extend(own));
        self.waves.push(WaveEntry {
            cu: wave.slot.cu,
            simd: wave.slot.simd,
            slot: wave.slot.index,
            begin: wave.begin,
            end: wave.end,
            instructions: kept.count as usize,
            is_cut: kept.count < wave.piece.earlier + length,
        });
        Ok(())
    }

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
