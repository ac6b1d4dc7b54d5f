//! The sink that writes one engine's records, and spools its part of the shared files.

use std::io::{self, Write};

use wavelens_core::Generation;

use super::items::Items;
use super::occupancy::Spooled;
use super::output::{Destination, Out};
use super::side_files::SideFiles;
use crate::viewer::counters_file;
use crate::{
    CounterSample, EngineFile, Error, OtherSimd, Program, Realtime, Record, ShaderData, Sink,
    Watermark, Wave,
};

pub(super) struct EngineWriter<'a> {
    pub number: u32,
    generation: Generation,
    folder: &'a Destination,
    counters: Option<Items<Out>>,
    pub occupancy: Spooled,
    pub realtime: Items<Out>,
    pub shader_data: SideFiles<ShaderData>,
    pub other_simd: SideFiles<OtherSimd>,
}

impl<'a> EngineWriter<'a> {
    pub fn new(folder: &'a Destination, engine: &EngineFile) -> Self {
        Self {
            number: engine.number,
            generation: engine.generation,
            folder,
            counters: None,
            occupancy: Spooled::new(folder),
            realtime: Items::new(folder.spool()),
            shader_data: SideFiles::new(engine.number),
            other_simd: SideFiles::new(engine.number),
        }
    }

    pub fn close(&mut self) -> Result<(), Error> {
        self.shader_data.flush(self.folder)?;
        self.other_simd.flush(self.folder)?;
        let Some(Items { mut out, .. }) = self.counters.take() else { return Ok(()) };
        out.write_all(b"]}").and_then(|()| out.flush()).map_err(|cause| self.folder.failure(cause))
    }

    fn write_counters(
        &mut self,
        CounterSample { time, values, cu, bank }: CounterSample,
    ) -> io::Result<()> {
        let rows = match &mut self.counters {
            Some(rows) => rows,
            unopened => {
                let mut out = self.folder.create(&counters_file(self.number))?;
                out.write_all(br#"{"data":["#)?;
                unopened.insert(Items::new(out))
            }
        };
        let [a, b, c, d] = values.map(i64::from);
        rows.row([time.0, a, b, c, d, cu.into(), bank.into()])
    }

    fn write_reading(&mut self, Realtime { time, ticks }: Realtime) -> io::Result<()> {
        Ok(serde_json::to_writer(self.realtime.next()?, &(time, ticks))?)
    }
}

impl Sink for EngineWriter<'_> {
    fn wave(&mut self, _: &Wave, _: &Program, _: Watermark) -> Result<(), Error> {
        Ok(())
    }

    #[inline]
    fn record(&mut self, record: Record) -> Result<(), Error> {
        let written = match record {
            Record::ShaderData(data) => return self.shader_data.push(self.folder, data),
            Record::OtherSimd(instruction) => {
                return self.other_simd.push(self.folder, instruction);
            }
            Record::EarlierLaunch(_) => Ok(()),
            Record::Occupancy(change) => self.occupancy.add_change(change),
            Record::Counters(sample) => self.write_counters(sample),
            Record::Realtime(reading) => self.write_reading(reading),
            Record::Event(event) => self.occupancy.add_event(event),
            Record::Launch(launch) => self.occupancy.add_launch(launch, self.generation),
        };
        written.map_err(|cause| self.folder.failure(cause))
    }
}
