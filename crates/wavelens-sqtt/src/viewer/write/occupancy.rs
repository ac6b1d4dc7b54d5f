//! `occupancy.json`: the launches and retirements of waves, and the events.
//!
//! Its rows name kernels by numbers that only the whole dispatch settles, so they wait in spools.

use std::io::{self, BufRead, BufReader, Read, Write};

use foldhash::HashMap;
use serde_json::json;
use wavelens_core::{Generation, Pc};

use super::items::Items;
use super::numbering::{Kernels, Numbered};
use super::output::{Destination, Out};
use crate::viewer::events::Entry;
use crate::viewer::{OCCUPANCY, VERSION};
use crate::{Dispatch, EngineTotals, Error, Event, Launch, Occupancy, Record, Totals};

/// What begins the line of a launch among the spooled events.
const LAUNCH: u8 = b'!';

/// One engine's part of the file.
pub(super) struct Spooled {
    /// The entry points that its records name, with the numbers that they have in the spools.
    entries: HashMap<Pc, u32>,
    /// Each is the time, the slot, whether it is a launch, and the entry point, in 16 bytes.
    changes: Out,
    change_count: u64,
    /// One on each line.
    events: Out,
}

impl Spooled {
    pub fn new(folder: &Destination) -> Self {
        let (changes, events) = (folder.spool(), folder.spool());
        Self { entries: HashMap::default(), changes, change_count: 0, events }
    }

    fn number(&mut self, entry: Pc) -> u32 {
        let unused = self.entries.len() as u32;
        *self.entries.entry(entry).or_insert(unused)
    }

    pub fn add_change(&mut self, change: Occupancy) -> io::Result<()> {
        let Occupancy { time, slot, is_launch, entry } = change;
        let entry = self.number(entry);
        self.change_count += 1;
        self.changes.put(&time.0.to_le_bytes())?;
        self.changes.put(&[slot.cu, slot.simd, slot.index, is_launch.into()])?;
        self.changes.put(&entry.to_le_bytes())
    }

    pub fn add_event(&mut self, event: Event) -> io::Result<()> {
        serde_json::to_writer(&mut self.events, &Entry::event(event))?;
        self.events.put(b"\n")
    }

    pub fn add_launch(&mut self, launch: Launch, generation: Generation) -> io::Result<()> {
        let entry = Entry::launch(launch, (self.number(launch.entry), ""), generation, None);
        self.events.put(&[LAUNCH])?;
        serde_json::to_writer(&mut self.events, &entry)?;
        self.events.put(b"\n")
    }

    /// The kernel of each number in the spools.
    fn kernels<'a>(&self, kernels: &'a Kernels<'_>, totals: &EngineTotals) -> Vec<Numbered<'a>> {
        let mut entries = Vec::from_iter(&self.entries);
        entries.sort_by_key(|&(_, number)| number);
        entries.into_iter().map(|(&entry, _)| kernels.at(entry, &totals.health)).collect()
    }
}

fn write_events(
    out: &mut Out,
    spool: Out,
    kernels: &[Numbered<'_>],
    dispatch: &Dispatch,
) -> io::Result<()> {
    let mut items = Items::new(out);
    for line in BufReader::new(spool.read_back()?).split(b'\n') {
        let line = line?;
        let Some(launch) = line.strip_prefix(&[LAUNCH]) else {
            items.next()?.write_all(&line)?;
            continue;
        };
        let spooled: Entry = serde_json::from_slice(launch)?;
        let kernel = spooled.kernel().and_then(|(number, _)| kernels.get(number as usize));
        let Numbered { entry, number, label } = *kernel.ok_or(io::ErrorKind::InvalidData)?;
        if let Some(Record::Launch(launch)) = spooled.record(|_| entry) {
            let (generation, gpu) = (dispatch.generation(), dispatch.library.gpu_at(entry));
            let whole = Entry::launch(launch, (number, label), generation, gpu);
            serde_json::to_writer(items.next()?, &whole)?;
        }
    }
    Ok(())
}

fn write_changes(
    out: &mut Out,
    (spool, count): (Out, u64),
    kernels: &[Numbered<'_>],
    totals: &EngineTotals,
) -> io::Result<()> {
    let (mut rows, mut spool) = (Items::new(out), BufReader::new(spool.read_back()?));
    for slot in totals.earlier_launches.iter().rev() {
        rows.row([0, slot.cu, slot.simd, slot.index, 1, 0].map(i64::from))?;
    }
    for _ in 0..count {
        let mut change = [0; 16];
        spool.read_exact(&mut change)?;
        let [time @ .., cu, simd, index, is_launch, a, b, c, d] = change;
        let kernel = kernels[u32::from_le_bytes([a, b, c, d]) as usize].number.into();
        let [cu, simd, index, is_launch] = [cu, simd, index, is_launch].map(i64::from);
        rows.row([i64::from_le_bytes(time), cu, simd, index, is_launch, kernel])?;
    }
    Ok(())
}

/// Writes the file from the part of each engine of `dispatch`.
pub(super) fn write_occupancy(
    folder: &Destination,
    dispatch: &Dispatch,
    totals: &Totals,
    parts: Vec<Spooled>,
) -> Result<(), Error> {
    let (all, mut later) = (Kernels::new(dispatch, totals), Vec::new());
    folder.write(OCCUPANCY, |out| {
        write!(out, r#"{{"version":"{VERSION}","dispatches":{},"events":{{"#, json!(all.labels()))?;
        let mut fields = Items::new(&mut *out);
        for ((part, engine), totals) in
            parts.into_iter().zip(&dispatch.engines).zip(&totals.engines)
        {
            let kernels = part.kernels(&all, totals);
            fields.list(engine.number, |out| write_events(out, part.events, &kernels, dispatch))?;
            later.push((engine.number, (part.changes, part.change_count), kernels, totals));
        }
        out.write_all(b"},")?;
        let mut fields = Items::new(&mut *out);
        for (engine, changes, kernels, totals) in later {
            fields.list(engine, |out| write_changes(out, changes, &kernels, totals))?;
        }
        out.write_all(b"}")
    })
}
