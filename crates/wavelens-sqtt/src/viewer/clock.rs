//! Reads `realtime.json`, which holds all engines' readings of the real-time clock.

use serde::Deserialize;
use wavelens_inputs::InputFile;

use super::json::{Fields, Row, Time};
use crate::Error;

/// The shader clock and the real-time clock.
pub(super) type Reading = Row<(Time, u64)>;

pub(super) struct Clock {
    pub hz: Option<u64>,
    /// Each engine's.
    pub readings: Vec<(u32, Vec<Reading>)>,
}

impl Clock {
    pub fn read(file: Option<InputFile>) -> Result<Self, Error> {
        #[derive(Default, Deserialize)]
        struct Metadata {
            frequency: Option<u64>,
        }
        let fields = Fields::read(file)?;
        let hz = fields.get::<Metadata>("metadata")?.frequency.filter(|&hz| hz > 0);
        let readings = fields.engines("SE").map(|(engine, key)| {
            let mut readings: Vec<Reading> = fields.get(key)?;
            // AMD's decoder keeps a last reading that the trace holds only the low bits of.
            if matches!(&readings[..], [.., Row((_, before)), Row((_, last))] if last < before) {
                readings.pop();
            }
            Ok((engine, readings))
        });
        Ok(Self { hz, readings: readings.collect::<Result<_, Error>>()? })
    }
}
