//! The consumer of one engine's records.

use wavelens_core::Cycles;

use crate::{Error, Program, Record, Wave};

/// For each SIMD, the time before which no wave that is still to come begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settled(pub [Cycles; 4]);

impl Settled {
    /// The time before which no wave that is still to come begins, on any SIMD.
    pub fn everywhere(&self) -> Cycles {
        self.0.into_iter().fold(Cycles(i64::MAX), Cycles::min)
    }
}

/// Receives one shader engine's records as they are decoded. An error ends the decoding.
pub trait Sink {
    /// Whether waves must come with their timelines. Decoding is faster without.
    fn wants_timelines(&self) -> bool {
        false
    }

    /// Takes a finished wave. Its instructions' lines are those of `program`, which only grows.
    /// The waves of one slot come in the order in which they ran.
    fn wave(&mut self, wave: &Wave, program: &Program<'_>, settled: Settled) -> Result<(), Error>;

    /// Takes any other record. Those of one kind come in the trace's order.
    fn record(&mut self, _record: Record) -> Result<(), Error> {
        Ok(())
    }
}

/// Both sinks get everything.
impl<A: Sink, B: Sink> Sink for (A, B) {
    fn wants_timelines(&self) -> bool {
        self.0.wants_timelines() || self.1.wants_timelines()
    }

    fn wave(&mut self, wave: &Wave, program: &Program<'_>, settled: Settled) -> Result<(), Error> {
        self.0.wave(wave, program, settled)?;
        self.1.wave(wave, program, settled)
    }

    fn record(&mut self, record: Record) -> Result<(), Error> {
        self.0.record(record)?;
        self.1.record(record)
    }
}

/// A sink that keeps everything, for traces that are known to be small.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Collected {
    /// The waves, in the order in which they finished.
    pub waves: Vec<Wave>,
    /// The other records.
    pub records: Vec<Record>,
    /// The lines that the waves' instructions refer to, by [`LineId::index`](crate::LineId::index).
    pub lines: Vec<wavelens_code::Line>,
}

impl Sink for Collected {
    fn wants_timelines(&self) -> bool {
        true
    }

    fn wave(&mut self, wave: &Wave, program: &Program<'_>, _: Settled) -> Result<(), Error> {
        self.lines.extend(program.lines_from(self.lines.len()).cloned());
        self.waves.push(wave.clone());
        Ok(())
    }

    fn record(&mut self, record: Record) -> Result<(), Error> {
        self.records.push(record);
        Ok(())
    }
}
