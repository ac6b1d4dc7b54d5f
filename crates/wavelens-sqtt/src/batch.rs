//! What one block of a trace decodes to.

use crate::stitch::Clues;
use crate::{Error, Program, Record, Sink, Watermark, Wave};

/// A wave, or a piece of one, on its way to the sinks.
pub(crate) struct Delivery {
    pub wave: Wave,
    pub watermark: Watermark,
    /// How many of the batch's records come before it.
    pub records_before: usize,
    pub clues: Clues,
    /// Stitching sets this, unless it keeps all of a piece back for the next.
    pub program: Option<Program>,
}

#[derive(Default)]
pub(crate) struct Batch {
    pub waves: Vec<Delivery>,
    pub records: Vec<Record>,
}

impl Batch {
    pub fn deliver(&self, sink: &mut dyn Sink) -> Result<(), Error> {
        let mut delivered = 0;
        for Delivery { wave, watermark, records_before, program, .. } in &self.waves {
            sink.records(&self.records[delivered..*records_before])?;
            delivered = *records_before;
            program.iter().try_for_each(|program| sink.wave(wave, program, *watermark))?;
        }
        sink.records(&self.records[delivered..])
    }
}
