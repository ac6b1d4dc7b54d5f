//! When each compute unit held a kernel's waves, from the launches and retirements in a trace.

use std::collections::BTreeMap;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;
use wavelens_core::{Cycles, Pc};
use wavelens_sqtt::{Health, Occupancy, Realtime, Record, Wave};

const PHASES: usize = 8;

/// One kernel on one compute unit.
#[derive(Clone, Copy, Debug, Default)]
struct Residency {
    live: u32,
    first: i64,
    /// The latest launch or retirement.
    last: i64,
    held_cycles: i64,
    waves: u64,
}

impl Residency {
    fn add(&mut self, change: &Occupancy) {
        if self.live > 0 {
            self.held_cycles += (change.time.0 - self.last).max(0);
        }
        self.last = self.last.max(change.time.0);
        self.live = if change.is_launch { self.live + 1 } else { self.live.saturating_sub(1) };
        self.waves += u64::from(change.is_launch);
    }
}

/// The end of a kernel on one compute unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Finish {
    /// From its engine's first launch to its own last retirement.
    pub cycles: Cycles,
    /// The waves that it ran.
    pub waves: u64,
}

/// How a kernel used the compute units of the traced engines.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Activity {
    /// For each CU that ran it.
    pub finishes: Vec<Finish>,
    /// The cycles in which those CUs held its waves.
    pub held_cycles: f64,
    /// The traced engines, whether they ran it or not.
    pub engines: u32,
    /// The cycles in which a CU with instruction records held its waves, in all dispatches.
    pub traced_cycles: f64,
    /// The waves that such CUs launched, traced or not.
    pub launched_waves: u64,
    /// The shader clock.
    pub clock_mhz: Option<f64>,
    /// Whether an engine dropped or garbled tokens.
    pub has_losses: bool,
}

impl Activity {
    /// One dispatch's, from that of each engine that ran the kernel.
    pub fn of_engines<'a>(engines: impl ExactSizeIterator<Item = Option<&'a Self>>) -> Self {
        let mut all = Self { engines: engines.len() as u32, ..Self::default() };
        for engine in engines.flatten() {
            all.finishes.extend(&engine.finishes);
            all.held_cycles += engine.held_cycles;
            all.add_dispatch(engine);
        }
        all
    }

    /// Adds another dispatch. The first one's shape stands for all.
    pub fn add_dispatch(&mut self, other: &Self) {
        self.traced_cycles += other.traced_cycles;
        self.launched_waves += other.launched_waves;
        self.clock_mhz = self.clock_mhz.or(other.clock_mhz);
        self.has_losses |= other.has_losses;
    }

    /// The most waves that one CU ran.
    pub fn most_waves(&self) -> u64 {
        self.finishes.iter().map(|it| it.waves).max().unwrap_or(0)
    }

    /// The share of the time before a CU finished in which it held no wave.
    pub fn vacant_share(&self) -> f64 {
        let all = self.finishes.iter().map(|it| it.cycles.0 as f64).sum::<f64>();
        (1.0 - self.held_cycles / all.max(1.0)).clamp(0.0, 1.0)
    }

    /// The kernel's time, cut into a few parts as CUs finish: each part's share of that time, and
    /// the mean share of the CUs that still ran.
    pub fn phases(&self) -> Vec<(f64, f64)> {
        let mut finishes = Vec::from_iter(self.finishes.iter().map(|it| it.cycles.0 as f64));
        finishes.sort_by(f64::total_cmp);
        let Some(&span) = finishes.last().filter(|&&span| span > 0.0) else {
            return vec![(1.0, 1.0)];
        };
        let (mut sums, mut begin) = ([(0.0, 0.0); PHASES], 0.0);
        for (finished, &end) in finishes.iter().enumerate() {
            let share = (end - std::mem::replace(&mut begin, end)) / span;
            let (time, work) = &mut sums[finished * PHASES / finishes.len()];
            *time += share;
            *work += share * (1.0 - finished as f64 / finishes.len() as f64);
        }
        sums.into_iter().filter(|it| it.0 > 0.0).map(|(time, work)| (time, work / time)).collect()
    }
}

/// One compute unit.
#[derive(Clone, Copy, Default)]
struct Unit {
    live: u32,
    most_live: u32,
    /// The position of the residency that it last changed, which mostly changes next too.
    latest: usize,
}

/// Follows the launches and retirements of one engine.
#[derive(Default)]
pub(crate) struct ActivitySink {
    /// Each with its entry point and its CU.
    residencies: Vec<((Pc, u8), Residency)>,
    positions: HashMap<(Pc, u8), usize>,
    units: Vec<Unit>,
    traced_cu: Option<u8>,
    /// When the last traced wave ended.
    latest: i64,
    readings: Option<(Realtime, Realtime)>,
}

impl ActivitySink {
    #[inline]
    fn add_change(&mut self, change: &Occupancy) {
        let (key @ (_, cu), time) = ((change.entry, change.slot.cu), change.time.0);
        if self.units.len() <= cu.into() {
            self.units.resize(usize::from(cu) + 1, Unit::default());
        }
        let unit = &mut self.units[usize::from(cu)];
        if self.residencies.get(unit.latest).is_none_or(|(latest, _)| *latest != key) {
            unit.latest = *self.positions.entry(key).or_insert_with(|| {
                self.residencies
                    .push((key, Residency { first: time, last: time, ..Residency::default() }));
                self.residencies.len() - 1
            });
        }
        self.residencies[unit.latest].1.add(change);
        unit.live = if change.is_launch { unit.live + 1 } else { unit.live.saturating_sub(1) };
        unit.most_live = unit.most_live.max(unit.live);
    }

    #[inline]
    pub fn add_record(&mut self, record: &Record) {
        match record {
            Record::Occupancy(change) => self.add_change(change),
            Record::Realtime(reading) => {
                self.readings = Some((self.readings.map_or(*reading, |(first, _)| first), *reading))
            }
            _ => {}
        }
    }

    pub fn add_wave(&mut self, wave: &Wave) {
        self.traced_cu = Some(wave.slot.cu);
        self.latest = self.latest.max(wave.end.0);
    }

    /// The most waves that `cu` has held at once so far.
    pub fn most_live(&self, cu: u8) -> u32 {
        self.units.get(usize::from(cu)).map_or(0, |unit| unit.most_live)
    }

    fn clock_mhz(&self, health: &Health) -> Option<f64> {
        let ((first, last), hertz) = (self.readings?, health.realtime_hz?);
        let seconds = last.ticks.checked_sub(first.ticks)? as f64 / hertz as f64;
        Some((last.time - first.time).0 as f64 / seconds / 1e6).filter(|mhz| mhz.is_normal())
    }

    /// Each kernel's activity. `start_of` gives the start of the kernel with an entry point.
    pub fn finish(&self, health: &Health, start_of: impl Fn(Pc) -> Pc) -> BTreeMap<Pc, Activity> {
        let mut kernels = BTreeMap::<Pc, BTreeMap<u8, Residency>>::new();
        for &((entry, cu), mut part) in &self.residencies {
            // Waves that the trace does not see retire are there until it ends.
            if part.live > 0 && self.latest > part.last {
                (part.held_cycles, part.last) =
                    (part.held_cycles + self.latest - part.last, self.latest);
            }
            let merge = |whole: &mut Residency| {
                (whole.first, whole.last) =
                    (whole.first.min(part.first), whole.last.max(part.last));
                whole.held_cycles += part.held_cycles;
                whole.waves += part.waves;
            };
            kernels.entry(start_of(entry)).or_default().entry(cu).and_modify(merge).or_insert(part);
        }
        let activity = |units: BTreeMap<u8, Residency>| {
            let begin = units.values().map(|unit| unit.first).min().unwrap_or(0);
            let traced = self.traced_cu.and_then(|cu| units.get(&cu)).copied().unwrap_or_default();
            let finish =
                |it: &Residency| Finish { cycles: Cycles(it.last - begin), waves: it.waves };
            Activity {
                finishes: units.values().map(finish).collect(),
                held_cycles: units.values().map(|unit| unit.held_cycles as f64).sum(),
                engines: 1,
                traced_cycles: traced.held_cycles as f64,
                launched_waves: traced.waves,
                clock_mhz: self.clock_mhz(health),
                has_losses: health.losses.count + health.corrupt_tokens.count > 0,
            }
        };
        kernels.into_iter().map(|(start, units)| (start, activity(units))).collect()
    }
}
