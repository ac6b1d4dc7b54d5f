//! `wstates<s>.json`: how many waves of all engines are in each state, over time.
//!
//! A gigabyte of trace has a hundred million changes of state. Each engine sorts its own as they
//! settle and spools them, and the spools are merged at the end.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, Read, Seek, Write};

use tempfile::SpooledTempFile;
use wavelens_core::Cycles;

use super::items::Items;
use super::output::{Destination, Out};
use super::waves::is_left_out;
use crate::{Error, Program, Sink, State, Watermark, Wave};

const STATES: usize = State::ALL.len();
const STATE_BITS: u32 = 3;

/// Sorting waits for at least this many transitions.
const SMALLEST_SORT: usize = 1 << 14;

/// The numbers that are read from a spool at a time.
const READ_AHEAD: u64 = 1 << 12;

/// In a spool, a number that only moves the time on, by a multiple of `1 << LEAP_BITS` that the
/// next four numbers give.
const LEAP: u16 = u16::MAX;
const LEAP_BITS: u32 = 14;

/// The time, the state that a wave leaves and the one that it enters, as one number that sorts by
/// time. [`STATES`] stands for no state.
fn transition(time: Cycles, from: usize, to: usize) -> i64 {
    (time.0 << STATE_BITS | from as i64) << STATE_BITS | to as i64
}

/// The changes of one state in order of time. Each is the time, and below it a bit that says
/// whether a wave enters or leaves.
pub(super) struct Changes {
    /// Numbers of 16 bits, whose times count from the change before.
    spool: Out,
    numbers: u64,
    time: i64,
    /// Those that came after their time had been spooled.
    late: Vec<i64>,
}

impl Changes {
    #[inline(always)]
    fn push(&mut self, time: i64, enters: i64) -> io::Result<()> {
        let step = time - std::mem::replace(&mut self.time, time);
        if step >> LEAP_BITS != 0 {
            self.numbers += 5;
            self.spool.put(&LEAP.to_le_bytes())?;
            self.spool.put(&(step >> LEAP_BITS).to_le_bytes())?;
        }
        self.numbers += 1;
        self.spool.put(&(((step & ((1 << LEAP_BITS) - 1)) << 1 | enters) as u16).to_le_bytes())
    }
}

/// The sink that sorts one engine's changes of state.
pub(super) struct States<'a> {
    folder: &'a Destination,
    unsettled: Vec<i64>,
    next_sort: usize,
    /// The transitions before this have been spooled.
    settled: i64,
    changes: [Changes; STATES],
}

impl<'a> States<'a> {
    pub fn new(folder: &'a Destination) -> Self {
        let changes = State::ALL.map(|_| Changes {
            spool: folder.spool(),
            numbers: 0,
            time: 0,
            late: Vec::new(),
        });
        Self { folder, unsettled: Vec::new(), next_sort: SMALLEST_SORT, settled: i64::MIN, changes }
    }

    fn settle(&mut self, before: Cycles) -> io::Result<()> {
        let time_of = |transition: i64| transition >> (2 * STATE_BITS);
        // A stable sort finds the runs that single waves are.
        self.unsettled.sort_by_key(|&transition| time_of(transition));
        let settled = self.unsettled.partition_point(|&it| time_of(it) < before.0);
        for transition in self.unsettled.drain(..settled) {
            let time = time_of(transition);
            for (state, enters) in [(transition >> STATE_BITS, 0), (transition, 1)] {
                let Some(changes) = self.changes.get_mut(state as usize % (1 << STATE_BITS)) else {
                    continue;
                };
                if time < self.settled {
                    changes.late.push(time << 1 | enters);
                } else {
                    changes.push(time, enters)?;
                }
            }
        }
        (self.settled, self.next_sort) =
            (self.settled.max(before.0), SMALLEST_SORT.max(2 * self.unsettled.len()));
        Ok(())
    }

    /// The changes of each state.
    pub fn close(mut self) -> Result<[Changes; STATES], Error> {
        self.settle(Cycles(i64::MAX)).map_err(|cause| self.folder.failure(cause))?;
        Ok(self.changes)
    }
}

impl Sink for States<'_> {
    fn wants_timelines(&self) -> bool {
        true
    }

    fn wave(&mut self, wave: &Wave, _: &Program, watermark: Watermark) -> Result<(), Error> {
        if is_left_out(wave) {
            return Ok(());
        }
        let (mut time, mut state) = (wave.timeline_begin(), STATES);
        self.unsettled.extend(wave.timeline.iter().map(|span| {
            let entry = transition(time, state, span.state as usize);
            (time, state) = (time + Cycles(span.cycles.into()), span.state as usize);
            entry
        }));
        self.unsettled.push(transition(time, state, STATES));
        if self.unsettled.len() >= self.next_sort {
            self.settle(watermark.everywhere()).map_err(|cause| self.folder.failure(cause))?;
        }
        Ok(())
    }
}

/// Changes in order of time.
struct Source {
    ahead: std::vec::IntoIter<i64>,
    /// The rest, and how many numbers they are.
    spool: Option<(SpooledTempFile, u64)>,
    time: i64,
}

impl Source {
    #[inline(always)]
    fn next(&mut self) -> io::Result<Option<i64>> {
        if self.ahead.len() == 0 {
            self.read_on()?;
        }
        Ok(self.ahead.next())
    }

    #[cold]
    fn read_on(&mut self) -> io::Result<()> {
        let Some((spool, left)) = &mut self.spool else { return Ok(()) };
        let mut bytes = vec![0; 2 * READ_AHEAD.min(*left) as usize];
        spool.read_exact(&mut bytes)?;
        let (mut rest, mut changes) = (&bytes[..], Vec::with_capacity(bytes.len() / 2));
        while let Some((&number, after)) = rest.split_first_chunk() {
            let number = u16::from_le_bytes(number);
            if number != LEAP {
                (rest, self.time) = (after, self.time + i64::from(number >> 1));
                changes.push(self.time << 1 | i64::from(number & 1));
            } else if let Some((&leap, after)) = after.split_first_chunk() {
                (rest, self.time) = (after, self.time + (i64::from_le_bytes(leap) << LEAP_BITS));
            } else {
                spool.seek_relative(-(rest.len() as i64))?;
                break;
            }
        }
        *left -= (bytes.len() - rest.len()) as u64 / 2;
        self.ahead = changes.into_iter();
        Ok(())
    }
}

impl Changes {
    fn into_sources(mut self) -> io::Result<[Source; 2]> {
        self.late.sort_unstable();
        let source = |ahead: Vec<_>, spool| Source { ahead: ahead.into_iter(), spool, time: 0 };
        let spool = Some((self.spool.read_back()?, self.numbers));
        Ok([source(Vec::new(), spool), source(self.late, None)])
    }
}

/// Writes the file of `state` from each engine's changes of it, unless no wave was ever in it.
pub(super) fn write_state(
    folder: &Destination,
    state: State,
    engines: Vec<Changes>,
) -> Result<(), Error> {
    if engines.iter().all(|changes| changes.numbers == 0 && changes.late.is_empty()) {
        return Ok(());
    }
    let name = format!("wstates{}.json", state as u8);
    folder.write(&name, |out| {
        let (mut sources, mut heads) = (Vec::new(), BinaryHeap::new());
        for changes in engines {
            sources.extend(changes.into_sources()?);
        }
        for (at, source) in sources.iter_mut().enumerate() {
            heads.extend(source.next()?.map(|change| Reverse((change, at))));
        }
        write!(out, r#"{{"name":"{name}","time":["#)?;
        let (mut times, mut counts, mut waves) =
            (Items::new(&mut *out), Items::new(folder.spool()), 0);
        // A source is read for as long as it is the earliest, which one engine's always is.
        let mut latest = None;
        while let Some(Reverse((first, at))) = heads.pop() {
            let limit = heads.peek().map_or(i64::MAX, |&Reverse((next, _))| next);
            let mut head = Some(first);
            while let Some(change) = head.filter(|&change| change <= limit) {
                if let Some(time) = latest.replace(change >> 1).filter(|&time| time != change >> 1)
                {
                    times.number(time)?;
                    counts.number(waves)?;
                }
                waves += 2 * (change & 1) - 1;
                head = sources[at].next()?;
            }
            heads.extend(head.map(|change| Reverse((change, at))));
        }
        latest.map_or(Ok(()), |time| times.number(time).and_then(|()| counts.number(waves)))?;
        out.write_all(br#"],"state":["#)?;
        io::copy(&mut counts.out.read_back()?, out)?;
        out.write_all(b"]}")
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(16))]

        /// Some leaps lie across the end of what is read at a time.
        #[test]
        fn changes_come_back_from_their_spool(
            steps in prop::collection::vec((0..1_i64 << 36, 0..36_u32, 0..2_i64), 0..9000),
        ) {
            let spool = Destination { staged: None, shown: "".into() }.spool();
            let mut changes = Changes { spool, numbers: 0, time: 0, late: Vec::new() };
            let (mut time, mut expected) = (-70_000, Vec::new());
            for (step, shift, enters) in steps {
                time += step >> shift;
                changes.push(time, enters).unwrap();
                expected.push(time << 1 | enters);
            }
            let [mut spooled, _] = changes.into_sources().unwrap();
            prop_assert!(std::iter::from_fn(|| spooled.next().unwrap()).eq(expected));
        }
    }
}
