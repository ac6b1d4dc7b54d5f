//! Streams one engine of a viewer folder as the decoder would have.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use wavelens_code::CodeLibrary;
use wavelens_core::Cycles;
use wavelens_inputs::InputFile;

use super::folder::EngineParts;
use super::json::{Row, Time, read_json, rows};
use super::{Folder, releases};
use crate::stitch::Linker;
use crate::{
    Category, CounterSample, EngineFile, Error, EventKind, Execution, Health, InstructionId,
    Occupancy, OtherSimd, Progress, Realtime, Record, ShaderData, Sink, Slot, Span, State,
    Watermark, Wave,
};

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
    #[serde(deserialize_with = "rows")]
    instructions: Vec<Row<InstructionRow>>,
    #[serde(deserialize_with = "rows")]
    timeline: Vec<Row<(u8, i32)>>,
}

#[derive(Deserialize)]
struct CountersFile {
    #[serde(deserialize_with = "rows")]
    data: Vec<Row<CountersRow>>,
}

#[derive(Deserialize)]
struct ShaderDataFile {
    #[serde(deserialize_with = "rows")]
    records: Vec<Row<ShaderDataRow>>,
}

#[derive(Deserialize)]
struct OtherSimdFile {
    #[serde(default)]
    wgp: u8,
    #[serde(deserialize_with = "rows")]
    instructions: Vec<Row<(Time, u16, u8)>>,
}

fn category(number: u8) -> Category {
    Category::ALL.get(usize::from(number)).copied().unwrap_or(Category::Unknown)
}

impl Folder {
    /// Streams everything but the waves, which count as read.
    pub fn replay_without_waves(
        &self,
        engine: &EngineFile,
        sink: &mut dyn Sink,
        progress: Progress<'_>,
    ) -> Result<Health, Error> {
        progress(self.engines[&engine.number].wave_bytes());
        self.replay_records(engine, sink, progress)
    }

    fn replay_records(
        &self,
        engine: &EngineFile,
        sink: &mut dyn Sink,
        progress: Progress<'_>,
    ) -> Result<Health, Error> {
        let parts = &self.engines[&engine.number];
        let mut health = Health {
            bytes: engine.bytes,
            realtime_hz: self.realtime_hz,
            ..Health::new(engine.generation)
        };
        self.replay_occupancy(parts, sink, &mut health)?;
        replay_side_files(parts, sink, progress)?;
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
        let health = self.replay_records(engine, sink, progress)?;
        let parts = &self.engines[&engine.number];
        let mut linker = Linker::new(library, engine.generation);
        let mut ids = HashMap::new();
        for (stored, watermark) in parts.waves.iter().zip(watermarks(parts)) {
            let mut wave = self.read_wave(&stored.file, &mut linker, &mut ids)?;
            let slot = wave.slot;
            releases::unify(&mut wave, &linker.program, |time| parts.retires_at(slot, time));
            sink.wave(&wave, &linker.program, watermark)?;
            progress(stored.file.bytes());
        }
        Ok(health)
    }

    fn read_wave(
        &self,
        file: &InputFile,
        linker: &mut Linker<'_>,
        ids: &mut HashMap<u32, InstructionId>,
    ) -> Result<Wave, Error> {
        let stored = read_json::<WaveFile>(file)?.wave;
        let mut instructions = Vec::new();
        for Row((Time(time), number, stall_cycles, duration_cycles, row)) in stored.instructions {
            let id = match (ids.get(&row), self.listing().numbered(row)) {
                (Some(&id), _) => id,
                (None, Some(pc)) => *ids.entry(row).or_insert(linker.id_at(pc)),
                (None, None) => InstructionId::UNKNOWN,
            };
            instructions.push(Execution {
                time,
                stall_cycles,
                duration_cycles,
                id,
                category: category(number),
            });
        }
        let span = |Row((state, cycles)): Row<(u8, i32)>| Span {
            state: State::ALL.get(usize::from(state)).copied().unwrap_or(State::Empty),
            cycles,
        };
        Ok(Wave {
            slot: Slot { cu: stored.cu, simd: stored.simd & 3, index: stored.slot },
            begin: stored.begin.0,
            end: stored.end.0,
            instructions,
            timeline: stored.timeline.into_iter().map(span).collect(),
            ..Wave::default()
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
        for &Row((Time(time), cu, simd, index, is_launch, kernel)) in &parts.occupancy {
            let (slot, is_launch, entry) =
                (Slot { cu, simd, index }, is_launch != 0, entry_of(kernel));
            _ = if is_launch { running.insert(slot) } else { running.remove(&slot) };
            sink.record(Record::Occupancy(Occupancy { time, slot, is_launch, entry }))?;
        }
        health.unretired_waves = running.len() as u64;
        parts.realtime.iter().try_for_each(|&Row((Time(time), ticks))| {
            sink.record(Record::Realtime(Realtime { time, ticks }))
        })
    }
}

fn replay_side_files(
    parts: &EngineParts,
    sink: &mut dyn Sink,
    progress: Progress<'_>,
) -> Result<(), Error> {
    if let Some(file) = &parts.counters {
        for Row((Time(time), a, b, c, d, cu, bank)) in read_json::<CountersFile>(file)?.data {
            sink.record(Record::Counters(CounterSample { time, values: [a, b, c, d], cu, bank }))?;
        }
        progress(file.bytes());
    }
    for file in &parts.shader_data {
        for Row(row) in read_json::<ShaderDataFile>(file)?.records {
            let (Time(time), value, cu, simd, index, flags) = row;
            let slot = Slot { cu, simd, index };
            sink.record(Record::ShaderData(ShaderData { time, value: value as u32, slot, flags }))?;
        }
        progress(file.bytes());
    }
    for file in &parts.other_simd {
        let OtherSimdFile { wgp, instructions } = read_json(file)?;
        for Row((Time(time), cycles, number)) in instructions {
            let category = category(number);
            sink.record(Record::OtherSimd(OtherSimd { time, cycles, wgp, category }))?;
        }
        progress(file.bytes());
    }
    Ok(())
}

fn watermarks(parts: &EngineParts) -> impl Iterator<Item = Watermark> {
    let mut next_begins = Watermark([Cycles(i64::MAX); 4]);
    let backwards = parts.waves.iter().rev().map(|wave| {
        let after = next_begins;
        next_begins.0[usize::from(wave.simd & 3)] = wave.begin;
        after
    });
    backwards.collect::<Vec<_>>().into_iter().rev()
}
