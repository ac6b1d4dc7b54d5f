//! Streams one engine of a viewer folder as the decoder would have.

use foldhash::HashSet;
use wavelens_code::CodeLibrary;
use wavelens_core::{Cycles, Generation};

use super::folder::EngineParts;
use super::json::{Row, Time};
use super::occupancy::{Change, each_change};
use super::waves::Waves;
use super::{Folder, OCCUPANCY};
use crate::stitch::Linker;
use crate::{
    EngineFile, Error, EventKind, Health, Occupancy, Progress, Realtime, Record, Sink, Slot,
};

impl Folder {
    /// Streams everything but the waves, which count as read.
    pub fn replay_without_waves(
        &self,
        engine: &EngineFile,
        sink: &mut dyn Sink,
        progress: Progress<'_>,
    ) -> Result<Health, Error> {
        progress(self.engines[&engine.number].wave_bytes());
        Ok(self.replay_records(engine, sink, progress)?.0)
    }

    /// On gfx9, also returns when each wave retired, and where.
    fn replay_records(
        &self,
        engine: &EngineFile,
        sink: &mut dyn Sink,
        progress: Progress<'_>,
    ) -> Result<(Health, Vec<(Cycles, Slot)>), Error> {
        let parts = &self.engines[&engine.number];
        let mut health = Health {
            bytes: engine.bytes,
            realtime_hz: self.realtime_hz,
            ..Health::new(engine.generation)
        };
        let retirements = self.replay_occupancy(parts, sink, &mut health)?;
        for (content, part) in &parts.side_files {
            content.replay(&self.file(part), sink)?;
            progress(part.bytes);
        }
        Ok((health, retirements))
    }

    pub fn replay(
        &self,
        engine: &EngineFile,
        library: &CodeLibrary,
        sink: &mut dyn Sink,
        progress: Progress<'_>,
    ) -> Result<Health, Error> {
        // These come first because a raw trace has them ahead of the waves that they overlap.
        let (health, retirements) = self.replay_records(engine, sink, progress)?;
        let (linker, parts) =
            (Linker::new(library, engine.generation), &self.engines[&engine.number]);
        Waves::new(self, sink, linker, retirements, progress).replay(&parts.waves)?;
        Ok(health)
    }

    fn replay_occupancy(
        &self,
        parts: &EngineParts,
        sink: &mut dyn Sink,
        health: &mut Health,
    ) -> Result<Vec<(Cycles, Slot)>, Error> {
        let entry_of = |number: u32| self.kernels().entry(number);
        for record in parts.events.iter().filter_map(|event| event.record(entry_of)) {
            if matches!(record, Record::Event(event) if event.kind == EventKind::PacketLoss) {
                health.losses.count += 1;
            }
            sink.record(record)?;
        }
        let (mut running, mut retirements) = (HashSet::default(), Vec::new());
        if let Some((offset, file)) = parts.occupancy.zip(self.files.file(OCCUPANCY)) {
            let mut latest = (0, entry_of(0));
            each_change(&file, offset, |Change { time, slot, is_launch, kernel }| {
                _ = if is_launch { running.insert(slot) } else { running.remove(&slot) };
                if !is_launch && health.generation == Generation::Gfx9 {
                    retirements.push((time, slot));
                }
                if latest.0 != kernel {
                    latest = (kernel, entry_of(kernel));
                }
                let entry = latest.1;
                sink.record(Record::Occupancy(Occupancy { time, slot, is_launch, entry }))
            })?;
        }
        health.unretired_waves = running.len() as u64;
        for &Row((Time(time), ticks)) in &parts.realtime {
            sink.record(Record::Realtime(Realtime { time, ticks }))?;
        }
        Ok(retirements)
    }
}
