//! A dispatch in sums: by instruction, by kernel and by engine.

use std::collections::{BTreeMap, HashMap};
use std::ops::{AddAssign, Range};
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;
use wavelens_code::{Function, Line, NameTables};
use wavelens_core::{Cycles, Pc};

use crate::{
    Category, Dispatch, Error, Health, KernelName, Launch, Program, Progress, Record, Settled,
    Sink, Slot, Wave,
};

/// The sums over all executions of one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct LineTotals {
    /// The executions.
    pub hits: u64,
    /// Their durations, stalls included.
    #[serde(rename = "latency_cycles")]
    pub latency: Cycles,
    /// Their stalls.
    #[serde(rename = "stall_cycles")]
    pub stall: Cycles,
    /// The gaps between them and what their wave did before.
    #[serde(rename = "idle_cycles")]
    pub idle: Cycles,
}

impl AddAssign for LineTotals {
    fn add_assign(&mut self, other: Self) {
        self.hits += other.hits;
        self.latency += other.latency;
        self.stall += other.stall;
        self.idle += other.idle;
    }
}

/// A function that ran, with the totals of each of its lines.
#[derive(Clone, Debug)]
pub struct FunctionTotals {
    /// The function.
    pub function: Arc<Function>,
    /// One for each of its lines.
    pub lines: Vec<LineTotals>,
}

/// What the launches and retirements of all compute units say of one kernel.
#[derive(Clone, Debug)]
pub struct KernelTotals {
    /// Which kernel.
    pub name: KernelName,
    /// The waves that were launched, traced or not.
    pub launched_waves: u64,
    /// The longest stretch on one engine from its first launch to its last retirement.
    pub cycles: Cycles,
    /// That stretch on each engine that ran it.
    pub engine_cycles: Vec<Cycles>,
    /// Whether all its waves retired within the trace. If not, it ran for longer than `cycles`.
    pub is_whole: bool,
    /// The registers of its first launch, if the trace has them.
    pub launch: Option<Launch>,
}

impl KernelTotals {
    /// A kernel of which no launch has been seen.
    pub fn unseen(name: KernelName) -> Self {
        let (launched_waves, cycles, engine_cycles, launch) = Default::default();
        Self { name, launched_waves, cycles, engine_cycles, is_whole: true, launch }
    }
}

/// One engine's share of a dispatch.
#[derive(Clone, Debug)]
pub struct EngineTotals {
    /// The state of its trace.
    pub health: Health,
    /// Its waves with instruction records.
    pub waves: u64,
    /// Those records.
    pub instructions: u64,
    /// The records whose line is not known.
    pub unplaced: u64,
    /// The times that a traced wave was switched out or entered the trap handler.
    pub context_switches: u64,
    /// The slots of the waves that were running when the trace began.
    pub earlier_launches: Vec<Slot>,
    /// The entry points that its records name, as they name them.
    pub entries: Vec<Pc>,
}

/// The sums of one dispatch.
#[derive(Clone, Debug)]
pub struct Totals {
    /// In the order of [`Dispatch::engines`].
    pub engines: Vec<EngineTotals>,
    /// The kernels that launched waves, longest first.
    pub kernels: Vec<KernelTotals>,
    /// The functions that ran, in address order.
    pub functions: Vec<FunctionTotals>,
}

#[derive(Clone, Copy, Default)]
struct Activity {
    launched_waves: u64,
    retired_waves: u64,
    span: Option<(Cycles, Cycles)>,
    launch: Option<Launch>,
}

impl Activity {
    fn include(&mut self, (from, until): (Cycles, Cycles)) {
        let (first, last) = self.span.unwrap_or((from, until));
        self.span = Some((first.min(from), last.max(until)));
    }
}

/// The sink that sums one engine. [`Totals::new`] joins the engines.
#[derive(Default)]
pub struct Tally {
    lines: Vec<LineTotals>,
    functions: Vec<(Range<usize>, Arc<Function>)>,
    waves: u64,
    instructions: u64,
    unplaced: u64,
    context_switches: u64,
    earlier_launches: Vec<Slot>,
    by_entry: BTreeMap<Pc, Activity>,
    /// The latest time of a wave or an occupancy record.
    latest: Cycles,
}

impl Sink for Tally {
    fn wave(&mut self, wave: &Wave, program: &Program<'_>, _: Settled) -> Result<(), Error> {
        if self.lines.len() < program.line_count() {
            self.lines.resize(program.line_count(), LineTotals::default());
            let new = program.functions().skip(self.functions.len());
            self.functions.extend(new.map(|(lines, function)| (lines, Arc::clone(function))));
        }
        self.waves += u64::from(!wave.instructions.is_empty());
        self.instructions += wave.instructions.len() as u64;
        self.latest = self.latest.max(wave.end);
        let mut done = wave.begin;
        for record in &wave.instructions {
            if let Some(line) = self.lines.get_mut(record.line.index()) {
                line.hits += 1;
                line.latency.0 += i64::from(record.duration_cycles);
                line.stall.0 += i64::from(record.stall_cycles);
                line.idle += Cycles((record.time.0 - done.0).max(0));
            } else if record.category == Category::ContextSwitch {
                self.context_switches += 1;
            } else {
                self.unplaced += 1;
            }
            done = done.max(record.end());
        }
        Ok(())
    }

    fn record(&mut self, record: Record) -> Result<(), Error> {
        match record {
            Record::Occupancy(change) => {
                self.latest = self.latest.max(change.time);
                let activity = self.by_entry.entry(change.entry).or_default();
                activity.launched_waves += u64::from(change.is_launch);
                activity.retired_waves += u64::from(!change.is_launch);
                activity.include((change.time, change.time));
            }
            Record::Launch(launch) => {
                _ = self.by_entry.entry(launch.entry).or_default().launch.get_or_insert(launch)
            }
            Record::EarlierLaunch(slot) => self.earlier_launches.push(slot),
            _ => {}
        }
        Ok(())
    }
}

impl Totals {
    /// Reads all of `dispatch`, its engines in parallel.
    pub fn of(dispatch: &Dispatch, progress: Progress<'_>) -> Result<Self, Error> {
        let engines = dispatch.engines.par_iter().map(|engine| {
            let mut tally = Tally::default();
            dispatch.replay(engine, &mut tally, progress).map(|health| (tally, health))
        });
        let engines: Vec<_> = engines.collect();
        Ok(Self::new(dispatch, engines.into_iter().collect::<Result<_, _>>()?))
    }

    /// Joins the tallies of the engines of `dispatch`, given in its order.
    pub fn new(dispatch: &Dispatch, engines: Vec<(Tally, Health)>) -> Self {
        let (kernels, functions) = (join_kernels(dispatch, &engines), join_functions(&engines));
        let engines = engines.into_iter().map(|(tally, health)| EngineTotals {
            health,
            waves: tally.waves,
            instructions: tally.instructions,
            unplaced: tally.unplaced,
            context_switches: tally.context_switches,
            earlier_launches: tally.earlier_launches,
            entries: tally.by_entry.into_keys().collect(),
        });
        Self { engines: engines.collect(), kernels, functions }
    }

    /// The sum of `count` over the engines.
    pub fn sum(&self, count: impl Fn(&EngineTotals) -> u64) -> u64 {
        self.engines.iter().map(count).sum()
    }

    /// The names of the markers in the code of `dispatch`.
    pub(crate) fn name_tables(&self, dispatch: &Dispatch) -> NameTables {
        dispatch.library.name_tables(self.kernels.iter().map(|kernel| kernel.name.start.object))
    }

    /// Every line of the functions that ran, in address order.
    pub fn lines(&self) -> impl Iterator<Item = (&Line, &LineTotals)> {
        self.functions.iter().flat_map(|ran| ran.function.lines.iter().zip(&ran.lines))
    }
}

fn join_functions(engines: &[(Tally, Health)]) -> Vec<FunctionTotals> {
    let mut functions = BTreeMap::new();
    for (tally, _) in engines {
        for (range, function) in &tally.functions {
            let unrun = || FunctionTotals {
                function: Arc::clone(function),
                lines: vec![LineTotals::default(); range.len()],
            };
            let joined = functions.entry(function.start).or_insert_with(unrun);
            joined
                .lines
                .iter_mut()
                .zip(&tally.lines[range.clone()])
                .for_each(|(sum, part)| *sum += *part);
        }
    }
    functions.into_values().filter(|ran| ran.lines.iter().any(|line| line.hits > 0)).collect()
}

fn join_kernels(dispatch: &Dispatch, engines: &[(Tally, Health)]) -> Vec<KernelTotals> {
    let mut kernels: BTreeMap<KernelName, KernelTotals> = BTreeMap::new();
    for (tally, health) in engines {
        let mut on_engine: HashMap<KernelName, Activity> = HashMap::new();
        for (&entry, part) in &tally.by_entry {
            let whole = on_engine.entry(dispatch.kernel_at(entry, health)).or_default();
            whole.launched_waves += part.launched_waves;
            whole.retired_waves += part.retired_waves;
            whole.launch = whole.launch.or(part.launch);
            part.span.into_iter().for_each(|span| whole.include(span));
        }
        for (name, mut activity) in on_engine {
            let is_whole = activity.retired_waves >= activity.launched_waves;
            if !is_whole && health.losses.count == 0 {
                activity.include((tally.latest, tally.latest));
            }
            let kernel = kernels.entry(name.clone()).or_insert(KernelTotals::unseen(name));
            kernel.launched_waves += activity.launched_waves;
            kernel.is_whole &= is_whole;
            kernel.engine_cycles.extend(activity.span.map(|(first, last)| last - first));
            kernel.launch = kernel.launch.or(activity.launch);
            kernel.cycles = activity
                .span
                .map_or(kernel.cycles, |(first, last)| kernel.cycles.max(last - first));
        }
    }
    let mut kernels: Vec<_> =
        kernels.into_values().filter(|kernel| kernel.launched_waves > 0).collect();
    kernels.sort_by_key(|kernel| std::cmp::Reverse(kernel.cycles));
    kernels
}
