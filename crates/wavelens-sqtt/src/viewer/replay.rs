//! Streams one engine of a viewer folder as the decoder would have.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::Deserialize;
use wavelens_code::CodeLibrary;
use wavelens_core::Cycles;

use super::folder::EngineParts;
use super::{Folder, OCCUPANCY, counters_file, read_json};
use crate::records::LATEST_TIME;
use crate::{
    Category, CounterSample, EngineFile, Error, EventKind, Health, Instruction, LineId, Occupancy,
    OtherSimd, Program, Progress, Realtime, Record, Settled, ShaderData, Sink, Slot, Span, State,
    Wave,
};

/// A time that is safe to compute with.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "i64")]
struct Time(Cycles);

impl TryFrom<i64> for Time {
    type Error = &'static str;

    fn try_from(time: i64) -> Result<Self, Self::Error> {
        (-LATEST_TIME..=LATEST_TIME)
            .contains(&time)
            .then_some(Self(Cycles(time)))
            .ok_or("a time beyond 2^53 cycles")
    }
}

/// `[time, category, stall, duration, row of the listing]`
type InstructionRow = (Time, u8, i32, i32, u32);
/// `[time, four counts, cu, bank]`
type CountersRow = (Time, u16, u16, u16, u16, u8, u8);
/// `[time, value, cu, simd, slot, flags]`
type ShaderDataRow = (Time, u64, u8, u8, u8, u8);

#[derive(Deserialize)]
struct WaveFile {
    wave: StoredWave,
}

#[derive(Deserialize)]
struct StoredWave {
    cu: u8,
    simd: u8,
    slot: u8,
    begin: Time,
    end: Time,
    instructions: Option<Vec<InstructionRow>>,
    timeline: Option<Vec<(u8, i32)>>,
}

#[derive(Deserialize)]
struct CountersFile {
    data: Option<Vec<CountersRow>>,
}

#[derive(Deserialize)]
struct ShaderDataFile {
    records: Option<Vec<ShaderDataRow>>,
}

#[derive(Deserialize)]
struct OtherSimdFile {
    #[serde(default)]
    wgp: u8,
    instructions: Option<Vec<(Time, u16, u8)>>,
}

fn category(number: u8) -> Category {
    Category::ALL.get(usize::from(number)).copied().unwrap_or(Category::Unknown)
}

impl Folder {
    /// Streams everything but the waves.
    pub fn replay_records(
        &self,
        engine: &EngineFile,
        sink: &mut dyn Sink,
    ) -> Result<Health, Error> {
        let parts = &self.engines[&engine.number];
        let mut health = Health {
            bytes: engine.bytes,
            realtime_hz: self.realtime_hz,
            ..Health::new(engine.generation)
        };
        self.replay_occupancy(parts, sink, &mut health)?;
        replay_side_files(parts, &self.path().join(counters_file(engine.number)), sink)?;
        Ok(health)
    }

    pub fn replay(
        &self,
        engine: &EngineFile,
        library: &CodeLibrary,
        sink: &mut dyn Sink,
        progress: Progress<'_>,
    ) -> Result<Health, Error> {
        // These come first because a raw trace has them ahead of the waves that they overlap.
        let health = self.replay_records(engine, sink)?;
        let parts = &self.engines[&engine.number];
        let mut program = Program::new(library, engine.generation);
        let mut lines = HashMap::new();
        for (file, settled) in parts.waves.iter().zip(settled_after_each(parts)) {
            let wave = self.read_wave(&file.path, &mut program, &mut lines)?;
            sink.wave(&wave, &program, settled)?;
            progress(file.path.metadata().map_or(0, |file| file.len()));
        }
        Ok(health)
    }

    fn read_wave(
        &self,
        path: &Path,
        program: &mut Program<'_>,
        lines: &mut HashMap<u32, LineId>,
    ) -> Result<Wave, Error> {
        let stored = read_json::<WaveFile>(path)?.wave;
        let mut instructions = Vec::new();
        for (Time(time), number, stall_cycles, duration_cycles, row) in
            stored.instructions.into_iter().flatten()
        {
            let line = match (lines.get(&row), self.listing().numbered(row)) {
                (Some(&line), _) => line,
                (None, Some(pc)) => *lines.entry(row).or_insert(program.line_at(pc)?),
                (None, None) => LineId::UNKNOWN,
            };
            instructions.push(Instruction {
                time,
                stall_cycles,
                duration_cycles,
                line,
                category: category(number),
            });
        }
        let span = |(state, cycles): (u8, i32)| Span {
            state: State::ALL.get(usize::from(state)).copied().unwrap_or(State::Empty),
            cycles,
        };
        Ok(Wave {
            slot: Slot { cu: stored.cu, simd: stored.simd & 3, index: stored.slot },
            begin: stored.begin.0,
            end: stored.end.0,
            instructions,
            timeline: stored.timeline.into_iter().flatten().map(span).collect(),
        })
    }

    fn replay_occupancy(
        &self,
        parts: &EngineParts,
        sink: &mut dyn Sink,
        health: &mut Health,
    ) -> Result<(), Error> {
        let entry_of = |number: u32| self.kernels().entry(number);
        for record in parts.events.iter().filter_map(|event| event.record(entry_of)) {
            if matches!(record, Record::Event(event) if event.kind == EventKind::PacketLoss) {
                health.losses.count += 1;
            }
            sink.record(record)?;
        }
        let mut running = HashSet::new();
        for row in &parts.occupancy {
            let &[time, cu, simd, index, is_launch, kernel, ..] = &row[..] else {
                let cause =
                    serde::de::Error::custom(format!("the row {row:?} has fewer than 6 cells"));
                return Err(Error::Json { path: self.path().join(OCCUPANCY), cause });
            };
            let (slot, is_launch) =
                (Slot { cu: cu as u8, simd: simd as u8, index: index as u8 }, is_launch != 0);
            _ = if is_launch { running.insert(slot) } else { running.remove(&slot) };
            let (time, entry) =
                (Cycles(time.clamp(-LATEST_TIME, LATEST_TIME)), entry_of(kernel as u32));
            sink.record(Record::Occupancy(Occupancy { time, slot, is_launch, entry }))?;
        }
        health.unretired_waves = running.len() as u64;
        parts
            .realtime
            .iter()
            .try_for_each(|&(time, ticks)| sink.record(Record::Realtime(Realtime { time, ticks })))
    }
}

fn replay_side_files(
    parts: &EngineParts,
    counters: &Path,
    sink: &mut dyn Sink,
) -> Result<(), Error> {
    if counters.exists() {
        for (Time(time), a, b, c, d, cu, bank) in
            read_json::<CountersFile>(counters)?.data.into_iter().flatten()
        {
            sink.record(Record::Counters(CounterSample { time, values: [a, b, c, d], cu, bank }))?;
        }
    }
    for path in &parts.shader_data {
        for (Time(time), value, cu, simd, index, flags) in
            read_json::<ShaderDataFile>(path)?.records.into_iter().flatten()
        {
            let slot = Slot { cu, simd, index };
            sink.record(Record::ShaderData(ShaderData { time, value: value as u32, slot, flags }))?;
        }
    }
    for path in &parts.other_simd {
        let OtherSimdFile { wgp, instructions } = read_json(path)?;
        for (Time(time), cycles, number) in instructions.into_iter().flatten() {
            sink.record(Record::OtherSimd(OtherSimd {
                time,
                cycles,
                wgp,
                category: category(number),
            }))?;
        }
    }
    Ok(())
}

fn settled_after_each(parts: &EngineParts) -> impl Iterator<Item = Settled> {
    let mut next_begins = Settled([Cycles(i64::MAX); 4]);
    let backwards = parts.waves.iter().rev().map(|wave| {
        let after = next_begins;
        next_begins.0[usize::from(wave.simd & 3)] = wave.begin;
        after
    });
    backwards.collect::<Vec<_>>().into_iter().rev()
}
