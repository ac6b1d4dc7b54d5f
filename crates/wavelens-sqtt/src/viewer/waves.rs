//! Streams the waves of one engine of a viewer folder, in the order of their launch.

use wavelens_code::Listing;
use wavelens_core::Cycles;

use super::folder::WaveFile;
use super::long_wave::{LONG_BYTES, LongWave};
use super::wave_file::{self, Lists};
use super::{Folder, releases};
use crate::stitch::Linker;
use crate::{Error, Execution, InstructionId, Progress, Sink, Slot, Watermark, Wave};

/// Each thread reads about this much while the sink takes the waves that were read before.
const AHEAD_BYTES: u64 = 2 << 20;
/// Opening a file costs as much as reading this many bytes.
const OPENING_BYTES: u64 = 16 << 10;
/// Listings number their rows from 0. The ids of rows beyond this many are not remembered.
const MOST_ROWS: usize = 1 << 22;

/// The waves of some files that follow each other, read or being read.
type Batch = Vec<(Wave, Result<(), Error>)>;

pub(super) struct Waves<'a> {
    folder: &'a Folder,
    sink: &'a mut dyn Sink,
    linker: Linker<'a>,
    /// The id of each row of the listing that has been met.
    ids: Vec<Option<InstructionId>>,
    /// When each wave of a gfx9 engine retired, and where, in order of time.
    retirements: Vec<(Cycles, Slot)>,
    /// Those that have begun and have pieces left, each with the size of its file.
    long: Vec<(LongWave, u64)>,
    progress: Progress<'a>,
}

impl<'a> Waves<'a> {
    pub fn new(
        folder: &'a Folder,
        sink: &'a mut dyn Sink,
        linker: Linker<'a>,
        retirements: Vec<(Cycles, Slot)>,
        progress: Progress<'a>,
    ) -> Self {
        Self { folder, sink, linker, ids: Vec::new(), retirements, long: Vec::new(), progress }
    }

    /// The pieces of long waves go between the short ones, as their time comes.
    pub fn replay(mut self, files: &[WaveFile]) -> Result<(), Error> {
        let mut unread = files.iter().zip(watermarks(files));
        let (folder, with_timelines) = (self.folder, self.sink.wants_timelines());
        let lists = if with_timelines { Lists::Both } else { Lists::Instructions };
        each_wave(folder, files, lists, |wave| {
            let Some((WaveFile { begin, simd, part }, later)) = unread.next() else {
                return Ok(());
            };
            let long = (part.bytes >= LONG_BYTES)
                .then(|| LongWave::open(&folder.file(part), with_timelines))
                .transpose()?;
            let (slot, mut with_own) = (long.as_ref().map_or(wave.slot, |it| it.rest.slot), later);
            with_own.0[usize::from(simd & 3)] = *begin;
            self.catch_up(with_own, |it| it.delivered_until() < *begin || it.rest.slot == slot)?;
            if let Some(long) = long {
                self.long.push((long, part.bytes));
                return Ok(());
            }
            give_ids(&mut wave.instructions, folder.listing(), &mut self.linker, &mut self.ids);
            self.unify(wave);
            (self.progress)(part.bytes);
            self.deliver(wave, later)
        })?;
        self.catch_up(Watermark([Cycles(i64::MAX); 4]), |_| true)
    }

    /// Hands on the earliest piece for as long as one `is_due`.
    fn catch_up(
        &mut self,
        unread: Watermark,
        is_due: impl Fn(&LongWave) -> bool,
    ) -> Result<(), Error> {
        loop {
            let due = self.long.iter().enumerate().filter(|(_, (wave, _))| is_due(wave));
            let Some((at, _)) = due.min_by_key(|(_, (wave, _))| wave.delivered_until()) else {
                return Ok(());
            };
            let (mut long, bytes) = self.long.remove(at);
            give_ids(long.read_on()?, self.folder.listing(), &mut self.linker, &mut self.ids);
            self.unify(&mut long.rest);
            let piece = long.take_piece();
            (self.progress)(if piece.piece.has_more { 0 } else { bytes });
            self.long.extend(piece.piece.has_more.then_some((long, bytes)));
            self.deliver(&piece, unread)?;
        }
    }

    fn unify(&self, wave: &mut Wave) {
        let slot = wave.slot;
        releases::unify(wave, &self.linker.program, |time| {
            let later = &self.retirements[self.retirements.partition_point(|it| it.0 < time)..];
            later.iter().take_while(|it| it.0 == time).any(|it| it.1 == slot)
        });
    }

    fn deliver(&mut self, wave: &Wave, mut watermark: Watermark) -> Result<(), Error> {
        for (long, _) in &self.long {
            let own = &mut watermark.0[usize::from(long.rest.slot.simd)];
            *own = long.delivered_until().min(*own);
        }
        self.sink.wave(wave, &self.linker.program, watermark)
    }
}

/// Hands `take` the waves of `files` in order, while other threads read the next ones. Long
/// ones are not read.
fn each_wave(
    folder: &Folder,
    mut files: &[WaveFile],
    lists: Lists,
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
                if part.bytes < LONG_BYTES {
                    scope.spawn(move |_| {
                        *outcome = wave_file::read(&folder.file(part), lists, wave)
                    });
                }
            }
            ready.iter_mut().try_for_each(|(wave, outcome)| {
                std::mem::replace(outcome, Ok(())).and_then(|()| take(wave))
            })
        })?;
        std::mem::swap(&mut ready, &mut next);
    }
    Ok(())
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

/// Replaces the rows of `listing` that `records` name by ids of the program. `ids` remembers them.
fn give_ids(
    records: &mut [Execution],
    listing: &Listing,
    linker: &mut Linker<'_>,
    ids: &mut Vec<Option<InstructionId>>,
) {
    for record in records {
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

/// For each of `files`, when the next wave after it begins on each SIMD.
fn watermarks(files: &[WaveFile]) -> impl Iterator<Item = Watermark> {
    let mut next_begins = Watermark([Cycles(i64::MAX); 4]);
    let backwards = files.iter().rev().map(|wave| {
        let after = next_begins;
        next_begins.0[usize::from(wave.simd & 3)] = wave.begin;
        after
    });
    backwards.collect::<Vec<_>>().into_iter().rev()
}
