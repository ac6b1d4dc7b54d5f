//! The consumer of one engine's records.

use foldhash::HashMap;
use wavelens_core::Cycles;

use crate::{Error, Program, Record, Slot, Wave};

/// For each SIMD, a time before which no later wave or piece starts. A consumer can total
/// everything up to it and free it.
///
/// One wave must not hold all others back, so there is an exception. If a wave has stood still
/// while the others ran for half a million instructions, its next piece starts earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watermark(pub [Cycles; 4]);

impl Watermark {
    /// The earliest of the four.
    pub fn everywhere(&self) -> Cycles {
        self.0.into_iter().fold(Cycles(i64::MAX), Cycles::min)
    }
}

/// Receives one shader engine's records as they are decoded. An error ends the decoding.
pub trait Sink: Send {
    /// Whether waves must come with their timelines. Decoding is faster without.
    fn wants_timelines(&self) -> bool {
        false
    }

    /// Takes a finished wave, or the next piece of a long one. Its instruction ids are those of
    /// `program`, which only grows. The waves of one slot come in the order in which they ran.
    fn wave(&mut self, wave: &Wave, program: &Program, watermark: Watermark) -> Result<(), Error>;

    /// Takes any other record. Those of one kind come in the trace's order.
    fn record(&mut self, _record: Record) -> Result<(), Error> {
        Ok(())
    }

    /// Takes several records, at the cost of one call.
    fn records(&mut self, records: &[Record]) -> Result<(), Error> {
        records.iter().try_for_each(|&record| self.record(record))
    }

    /// The two sinks that it consists of, if it does. They may run on different threads.
    fn halves(&mut self) -> Option<[&mut dyn Sink; 2]> {
        None
    }
}

/// The sinks that `sink` consists of.
pub(crate) fn parts(sink: &mut dyn Sink) -> Vec<&mut dyn Sink> {
    if sink.halves().is_none() {
        return vec![sink];
    }
    sink.halves().into_iter().flatten().flat_map(parts).collect()
}

/// What a sink remembers of each wave from one of its pieces to the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unfinished<T>(HashMap<Slot, T>);

impl<T> Default for Unfinished<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T> Unfinished<T> {
    /// What was kept of the pieces before `wave`, if it had any.
    pub fn resume(&mut self, wave: &Wave) -> Option<T> {
        if wave.is_first_piece() { None } else { self.0.remove(&wave.slot) }
    }

    /// Keeps `state` for the next piece of `wave`. If there is none, it is given back.
    pub fn suspend(&mut self, wave: &Wave, state: T) -> Option<T> {
        if !wave.piece.has_more {
            return Some(state);
        }
        self.0.insert(wave.slot, state);
        None
    }
}

/// Lets a sink be paired with another and still be its owner's.
impl<S: Sink + ?Sized> Sink for &mut S {
    fn halves(&mut self) -> Option<[&mut dyn Sink; 2]> {
        (**self).halves()
    }

    fn wants_timelines(&self) -> bool {
        (**self).wants_timelines()
    }

    fn wave(&mut self, wave: &Wave, program: &Program, watermark: Watermark) -> Result<(), Error> {
        (**self).wave(wave, program, watermark)
    }

    fn record(&mut self, record: Record) -> Result<(), Error> {
        (**self).record(record)
    }

    fn records(&mut self, records: &[Record]) -> Result<(), Error> {
        (**self).records(records)
    }
}

/// Both sinks get everything.
impl<A: Sink, B: Sink> Sink for (A, B) {
    fn halves(&mut self) -> Option<[&mut dyn Sink; 2]> {
        Some([&mut self.0, &mut self.1])
    }

    fn wants_timelines(&self) -> bool {
        self.0.wants_timelines() || self.1.wants_timelines()
    }

    fn wave(&mut self, wave: &Wave, program: &Program, watermark: Watermark) -> Result<(), Error> {
        self.0.wave(wave, program, watermark)?;
        self.1.wave(wave, program, watermark)
    }

    fn record(&mut self, record: Record) -> Result<(), Error> {
        self.0.record(record)?;
        self.1.record(record)
    }
}

/// A sink that keeps everything, for traces that are known to be small.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Collected {
    /// The whole waves, in the order in which they finished.
    pub waves: Vec<Wave>,
    /// The other records.
    pub records: Vec<Record>,
    /// The instructions that the waves executed, by [`InstructionId::index`](crate::InstructionId::index).
    pub listing: Vec<wavelens_code::ListedInstruction>,
    unfinished: Unfinished<Wave>,
}

impl Sink for Collected {
    fn wants_timelines(&self) -> bool {
        true
    }

    fn wave(&mut self, wave: &Wave, program: &Program, _: Watermark) -> Result<(), Error> {
        self.listing.extend(program.instructions_from(self.listing.len()).cloned());
        let mut whole = self.unfinished.resume(wave);
        whole.iter_mut().for_each(|earlier| earlier.append(wave));
        self.waves.extend(self.unfinished.suspend(wave, whole.unwrap_or_else(|| wave.clone())));
        Ok(())
    }

    fn record(&mut self, record: Record) -> Result<(), Error> {
        self.records.push(record);
        Ok(())
    }
}
