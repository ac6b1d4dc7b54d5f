//! One engine's launches and words, set aside until the whole trace can say what they mean.

use std::io;

use foldhash::HashMap;
use wavelens_core::{Cycles, Pc};

use super::sorter::{Item, Sorted, Sorter, spool_error};
use crate::{Error, Program, Realtime, Record, ShaderData, Sink, Slot, Watermark, Wave};

/// A launch or a word.
#[derive(Clone, Copy)]
pub(super) enum Entry {
    Launch {
        slot: Slot,
        /// A position in [`Log::entry_points`].
        entry_point: usize,
    },
    Word {
        data: ShaderData,
        /// Its position among the engine's words.
        number: i64,
    },
}

/// Everything but the time of `data`, as one number.
pub(super) fn pack(data: ShaderData) -> i64 {
    let ([a, b, c, d], Slot { cu, simd, index }) = (data.value.to_le_bytes(), data.slot);
    i64::from_le_bytes([a, b, c, d, cu, simd, index, data.flags])
}

pub(super) fn unpack(time: i64, packed: i64) -> ShaderData {
    let [.., cu, simd, index, flags] = packed.to_le_bytes();
    ShaderData { time: Cycles(time), value: packed as u32, slot: Slot { cu, simd, index }, flags }
}

/// The sink that makes a [`Log`].
#[derive(Default)]
pub(crate) struct Recorder {
    /// `[time, order, the rest]`. Launches have negative orders, to come before words of their time.
    sorter: Sorter,
    launches: i64,
    words: i64,
    entry_points: HashMap<Pc, u32>,
    first_launches: HashMap<Slot, (Cycles, usize)>,
    /// If words must keep their order, the latest time of each slot.
    latest: Option<HashMap<Slot, Cycles>>,
    clock_readings: Option<(Realtime, Realtime)>,
}

impl Recorder {
    /// Keeps each slot's words in the order in which they come, whatever their times say.
    pub(super) fn in_arrival_order() -> Self {
        Self { latest: Some(HashMap::default()), ..Self::default() }
    }

    fn launch(&mut self, time: Cycles, slot: Slot, entry: Pc) -> io::Result<()> {
        let unused = self.entry_points.len() as u32;
        let value = *self.entry_points.entry(entry).or_insert(unused);
        let first = self.first_launches.entry(slot).or_insert((time, value as usize));
        if time < first.0 {
            *first = (time, value as usize);
        }
        self.launches += 1;
        let packed = pack(ShaderData { time, value, slot, flags: 0 });
        self.sorter.push([time.0, i64::MIN + self.launches, packed])
    }

    fn word(&mut self, data: ShaderData) -> io::Result<()> {
        let mut time = data.time;
        if let Some(latest) = &mut self.latest {
            time = *latest.entry(data.slot).and_modify(|at| *at = time.max(*at)).or_insert(time);
        }
        self.words += 1;
        self.sorter.push([time.0, self.words, pack(data)])
    }

    pub(super) fn finish(self) -> io::Result<Log> {
        let mut entry_points = vec![Pc::default(); self.entry_points.len()];
        for (entry, number) in self.entry_points {
            entry_points[number as usize] = entry;
        }
        // A trace without words is the usual one, and its launches are of no use.
        let sorter = if self.words == 0 { Sorter::default() } else { self.sorter };
        Ok(Log {
            sorted: sorter.finish()?,
            words: self.words as u64,
            entry_points,
            first_launches: self.first_launches,
            clock_readings: self.clock_readings,
        })
    }
}

impl Sink for Recorder {
    fn wave(&mut self, _: &Wave, _: &Program, _: Watermark) -> Result<(), Error> {
        Ok(())
    }

    fn record(&mut self, record: Record) -> Result<(), Error> {
        let kept = match record {
            Record::ShaderData(data) => self.word(data),
            Record::Occupancy(at) if at.is_launch => self.launch(at.time, at.slot, at.entry),
            Record::EarlierLaunch(slot) => self.launch(Cycles(0), slot, Pc::default()),
            Record::Realtime(reading) => {
                self.clock_readings.get_or_insert((reading, reading)).1 = reading;
                Ok(())
            }
            _ => Ok(()),
        };
        kept.map_err(spool_error)
    }
}

pub(super) struct Log {
    sorted: Sorted,
    pub words: u64,
    pub entry_points: Vec<Pc>,
    /// The time and entry point of each slot's first launch.
    pub first_launches: HashMap<Slot, (Cycles, usize)>,
    /// The first and the last.
    pub clock_readings: Option<(Realtime, Realtime)>,
}

impl Log {
    /// Goes through it in order of time.
    pub fn for_each(&mut self, mut take: impl FnMut(Entry) -> io::Result<()>) -> io::Result<()> {
        self.sorted.for_each(|[time, number, packed]: Item| {
            let data = unpack(time, packed);
            take(match number {
                ..0 => Entry::Launch { slot: data.slot, entry_point: data.value as usize },
                _ => Entry::Word { data, number },
            })
        })
    }
}
