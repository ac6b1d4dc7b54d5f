//! Streams one engine of a viewer folder as the decoder would have.

use foldhash::HashSet;
use wavelens_code::{CodeLibrary, Listing};
use wavelens_core::Cycles;

use super::folder::{EngineParts, WaveFile};
use super::json::{Row, Time};
use super::occupancy::{Change, each_change};
use super::{Folder, OCCUPANCY, releases, wave_file};
use crate::stitch::Linker;
use crate::{
    EngineFile, Error, EventKind, Health, InstructionId, Occupancy, Progress, Realtime, Record,
    Sink, Slot, Watermark, Wave,
};

/// Each thread reads about this much while the sink takes the waves that were read before.
const AHEAD_BYTES: u64 = 2 << 20;
/// Opening a file costs as much as reading this many bytes.
const OPENING_BYTES: u64 = 16 << 10;
/// Listings number their rows from 0. The ids of rows beyond this many are not remembered.
const MOST_ROWS: usize = 1 << 22;

/// The waves of some files that follow each other, read or being read.
type Batch = Vec<(Wave, Result<(), Error>)>;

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

    /// Also returns when each wave retired, and where.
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
        let retires_at = |slot: Slot, time: Cycles| {
            let later = &retirements[retirements.partition_point(|it| it.0 < time)..];
            later.iter().take_while(|it| it.0 == time).any(|it| it.1 == slot)
        };
        let parts = &self.engines[&engine.number];
        let mut linker = Linker::new(library, engine.generation);
        let (mut ids, mut stored) = (Vec::new(), parts.waves.iter().zip(watermarks(parts)));
        self.each_wave(&parts.waves, sink.wants_timelines(), |wave| {
            let Some((file, watermark)) = stored.next() else { return Ok(()) };
            give_ids(wave, self.listing(), &mut linker, &mut ids);
            let slot = wave.slot;
            releases::unify(wave, &linker.program, |time| retires_at(slot, time));
            sink.wave(wave, &linker.program, watermark)?;
            progress(file.part.bytes);
            Ok(())
        })?;
        Ok(health)
    }

    /// Hands `take` the waves of `files` in order, while other threads read the next ones.
    fn each_wave(
        &self,
        mut files: &[WaveFile],
        with_timelines: bool,
        mut take: impl FnMut(&mut Wave) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut ready, mut next) = (Batch::new(), Batch::new());
        while !(files.is_empty() && ready.is_empty()) {
            let batch;
            (batch, files) = files.split_at(batch_length(files));
            next.resize_with(batch.len(), || (Wave::default(), Ok(())));
            rayon::in_place_scope(|scope| {
                for (WaveFile { part, .. }, (wave, outcome)) in batch.iter().zip(&mut next) {
                    // A long wave must not leave its memory to the short ones after it.
                    wave.instructions.clear();
                    wave.instructions.shrink_to((part.bytes + OPENING_BYTES) as usize / 4);
                    scope.spawn(move |_| {
                        *outcome = wave_file::read(&self.file(part), with_timelines, wave);
                    });
                }
                ready.iter_mut().try_for_each(|(wave, outcome)| {
                    std::mem::replace(outcome, Ok(())).and_then(|()| take(wave))
                })
            })?;
            std::mem::swap(&mut ready, &mut next);
        }
        Ok(())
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
            each_change(&file, offset, |Change { time, slot, is_launch, kernel }| {
                _ = if is_launch { running.insert(slot) } else { running.remove(&slot) };
                retirements.extend((!is_launch).then_some((time, slot)));
                let entry = entry_of(kernel);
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

/// How many of `files` are read at a time: at least one, if there is any.
fn batch_length(files: &[WaveFile]) -> usize {
    let mut room = AHEAD_BYTES * rayon::current_num_threads() as u64;
    let fits = |file: &&WaveFile| {
        let had_room = room > 0;
        room = room.saturating_sub(file.part.bytes + OPENING_BYTES);
        had_room
    };
    files.iter().take_while(fits).count()
}

/// Replaces the rows of `listing` that `wave` names by ids of the program. `ids` remembers them.
fn give_ids(
    wave: &mut Wave,
    listing: &Listing,
    linker: &mut Linker<'_>,
    ids: &mut Vec<Option<InstructionId>>,
) {
    for record in &mut wave.instructions {
        let row = record.id.index();
        record.id = ids.get(row).copied().flatten().unwrap_or_else(|| {
            let place = listing.numbered(row as u32);
            let id = place.map_or(InstructionId::UNKNOWN, |pc| linker.id_at(pc));
            if row < MOST_ROWS {
                ids.resize(ids.len().max(row + 1), None);
                ids[row] = Some(id);
            }
            id
        });
    }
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
