//! The sink that writes one engine's records, and spools its part of the shared files.

use std::io::{self, Write};

use foldhash::HashMap;
use wavelens_core::{AtPath, Pc};

use super::items::Items;
use super::numbering::Numbering;
use super::output::{Destination, Out};
use super::side_files::SideFiles;
use crate::markers::Recorder;
use crate::viewer::counters_file;
use crate::viewer::events::Entry;
use crate::{
    CounterSample, Dispatch, EngineTotals, Error, Launch, Occupancy, OtherSimd, Program, Record,
    ShaderData, Sink, Watermark, Wave,
};

pub(super) struct EngineWriter<'a> {
    pub number: u32,
    folder: &'a Destination,
    dispatch: &'a Dispatch,
    numbering: &'a Numbering,
    /// From an entry point as a record gives it to the one that has a number.
    entries: HashMap<Pc, Pc>,
    counters: Option<Items<Out>>,
    pub occupancy: Items<Out>,
    pub events: Items<Out>,
    pub realtime: Items<Out>,
    pub shader_data: SideFiles<ShaderData>,
    /// If set, it takes the shader data in place of its files, to be normalised at the end.
    pub held_markers: Option<Recorder>,
    pub other_simd: SideFiles<OtherSimd>,
}

impl<'a> EngineWriter<'a> {
    /// `totals` are those of a first pass over the same engine.
    pub fn new(
        number: u32,
        folder: &'a Destination,
        dispatch: &'a Dispatch,
        numbering: &'a Numbering,
        totals: &EngineTotals,
        held_markers: Option<Recorder>,
    ) -> Result<Self, Error> {
        let mut writer = Self {
            number,
            folder,
            dispatch,
            numbering,
            entries: totals
                .entries
                .iter()
                .map(|&entry| (entry, dispatch.final_entry(entry, &totals.health)))
                .collect(),
            counters: None,
            occupancy: Items::new(folder.spool()),
            events: Items::new(folder.spool()),
            realtime: Items::new(folder.spool()),
            shader_data: SideFiles::new(number),
            held_markers,
            other_simd: SideFiles::new(number),
        };
        for &slot in totals.earlier_launches.iter().rev() {
            let time = wavelens_core::Cycles(0);
            writer.record(Record::Occupancy(Occupancy {
                time,
                slot,
                is_launch: true,
                entry: Pc::default(),
            }))?;
        }
        Ok(writer)
    }

    pub fn close(&mut self) -> Result<(), Error> {
        self.shader_data.flush(self.folder)?;
        self.other_simd.flush(self.folder)?;
        if let Some(Items { mut out, .. }) = self.counters.take() {
            out.write_all(b"]}").and_then(|()| out.flush()).at(&self.folder.shown)?;
        }
        Ok(())
    }

    /// The place, number and label of the kernel that begins at `entry`.
    fn kernel(&self, entry: Pc) -> (Pc, u32, &'a str) {
        let place = self.entries.get(&entry).copied().unwrap_or_default();
        let (number, label) = &self.numbering.kernels[&place];
        (place, *number, label)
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

    fn write_event(&mut self, entry: &Entry) -> io::Result<()> {
        Ok(serde_json::to_writer(self.events.next()?, entry)?)
    }
}

impl Sink for EngineWriter<'_> {
    fn wave(&mut self, _: &Wave, _: &Program, _: Watermark) -> Result<(), Error> {
        Ok(())
    }

    fn record(&mut self, record: Record) -> Result<(), Error> {
        if let Some(held) = &mut self.held_markers {
            // Those that were earlier than the trace have been entered as launches already.
            if !matches!(record, Record::EarlierLaunch(_)) {
                held.record(record)?;
            }
        }
        let written = match record {
            Record::ShaderData(_) if self.held_markers.is_some() => Ok(()),
            Record::ShaderData(data) => return self.shader_data.push(self.folder, data),
            Record::OtherSimd(instruction) => {
                return self.other_simd.push(self.folder, instruction);
            }
            Record::EarlierLaunch(_) => Ok(()),
            Record::Occupancy(Occupancy { time, slot, is_launch, entry }) => {
                let [cu, simd, index] = [slot.cu, slot.simd, slot.index].map(i64::from);
                let kernel = self.kernel(entry).1.into();
                self.occupancy.row([time.0, cu, simd, index, is_launch.into(), kernel])
            }
            Record::Counters(sample) => self.write_counters(sample),
            Record::Realtime(reading) => self
                .realtime
                .next()
                .and_then(|out| Ok(serde_json::to_writer(out, &(reading.time, reading.ticks))?)),
            Record::Event(event) => self.write_event(&Entry::event(event)),
            Record::Launch(launch) => {
                let (entry, number, label) = self.kernel(launch.entry);
                let gpu = self.dispatch.library.gpu_at(entry);
                let (launch, generation) = (Launch { entry, ..launch }, self.dispatch.generation());
                self.write_event(&Entry::launch(launch, (number, label), generation, gpu))
            }
        };
        Ok(written.at(&self.folder.shown)?)
    }
}
