//! `wstates<s>.json`: how many waves of all engines are in each state, over time.
//!
//! A gigabyte of trace has a hundred million changes of state. Each engine sorts its own as they
//! settle and spools them, and the spools are merged at the end.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io::{self, BufReader, Read, Write};

use wavelens_core::Cycles;

use super::output::{Destination, Items, Spool};
use crate::{Error, State, Wave};

/// `(time, waves that enter the state then, less those that leave)`
type Change = (i64, i32);

/// Sorting waits for at least this many changes.
const SMALLEST_SORT: usize = 1 << 16;

/// One engine's changes of one state.
pub(super) struct Changes {
    unsettled: Vec<Change>,
    next_sort: usize,
    spool: Spool,
    spooled: u64,
}

impl Changes {
    fn settle(&mut self, before: i64) -> io::Result<()> {
        // A stable sort finds the runs that single waves are.
        self.unsettled.sort_by_key(|&(time, _)| time);
        let settled = self.unsettled.partition_point(|&(time, _)| time < before);
        for at_once in self.unsettled[..settled].chunk_by(|a, b| a.0 == b.0) {
            let change: i32 = at_once.iter().map(|&(_, change)| change).sum();
            self.spool.0.write_all(&at_once[0].0.to_le_bytes())?;
            self.spool.0.write_all(&change.to_le_bytes())?;
            self.spooled += 1;
        }
        self.unsettled.drain(..settled);
        self.next_sort = SMALLEST_SORT.max(2 * self.unsettled.len());
        Ok(())
    }

    fn read_back(mut self) -> io::Result<impl Iterator<Item = io::Result<Change>>> {
        self.settle(i64::MAX)?;
        let mut spool = BufReader::new(self.spool.read_back()?);
        Ok((0..self.spooled).map(move |_| {
            let (mut time, mut change) = ([0; 8], [0; 4]);
            spool.read_exact(&mut time).and_then(|()| spool.read_exact(&mut change))?;
            Ok((i64::from_le_bytes(time), i32::from_le_bytes(change)))
        }))
    }
}

/// One engine's changes, by state.
pub(super) struct States(pub [Changes; State::ALL.len()]);

impl States {
    pub fn new(folder: &Destination) -> Self {
        Self(State::ALL.map(|_| Changes {
            unsettled: Vec::new(),
            next_sort: SMALLEST_SORT,
            spool: folder.spool(),
            spooled: 0,
        }))
    }

    pub fn add(&mut self, wave: &Wave, settled: Cycles) -> io::Result<()> {
        let mut time = wave.begin;
        for span in &wave.timeline {
            let end = time + Cycles(span.cycles.into());
            self.0[span.state as usize].unsettled.extend([(time.0, 1), (end.0, -1)]);
            time = end;
        }
        let mut due =
            self.0.iter_mut().filter(|changes| changes.unsettled.len() >= changes.next_sort);
        due.try_for_each(|changes| changes.settle(settled.0))
    }

    /// Spools the rest, so that a finished engine holds no memory while others run.
    pub fn close(&mut self) -> io::Result<()> {
        self.0.iter_mut().try_for_each(|changes| {
            changes.settle(i64::MAX)?;
            changes.unsettled = Vec::new();
            Ok(())
        })
    }
}

/// Writes the file of `state` from each engine's changes of it, unless no wave was ever in it.
pub(super) fn write_state(
    folder: &Destination,
    state: State,
    engines: Vec<Changes>,
) -> Result<(), Error> {
    if engines.iter().all(|changes| changes.spooled == 0) {
        return Ok(());
    }
    let name = format!("wstates{}.json", state as u8);
    folder.write(&name, |out| {
        let mut engines =
            engines.into_iter().map(Changes::read_back).collect::<io::Result<Vec<_>>>()?;
        let mut heads = BinaryHeap::new();
        for (engine, changes) in engines.iter_mut().enumerate() {
            heads.extend(changes.next().transpose()?.map(|change| Reverse((change, engine))));
        }
        write!(out, r#"{{"name":"{name}","time":["#)?;
        let (mut times, mut counts, mut waves) =
            (Items::new(&mut *out), Items::new(folder.spool().0), 0_i64);
        while let Some(&Reverse(((now, _), _))) = heads.peek() {
            while let Some(mut head) = heads.peek_mut().filter(|head| head.0.0.0 == now) {
                let Reverse(((_, change), engine)) = *head;
                waves += i64::from(change);
                match engines[engine].next().transpose()? {
                    Some(next) => *head = Reverse((next, engine)),
                    None => _ = PeekMut::pop(head),
                }
            }
            times.number(now)?;
            counts.number(waves)?;
        }
        out.write_all(br#"],"state":["#)?;
        io::copy(&mut Spool(counts.out).read_back()?, out)?;
        out.write_all(b"]}")
    })
}
