//! Sums each engine as it is read, and joins the engines.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use wavelens_code::Function;
use wavelens_core::{Cycles, Pc};

use super::{EngineTotals, FunctionTotals, InstructionTotals, KernelTotals, Totals};
use crate::{
    Category, Dispatch, Error, Health, Launch, Program, Record, Sink, Slot, TracedKernel,
    Watermark, Wave,
};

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
    by_instruction: Vec<InstructionTotals>,
    functions: Vec<(Range<usize>, Arc<Function>)>,
    waves: u64,
    instructions: u64,
    unplaced: u64,
    context_switches: u64,
    earlier_launches: Vec<Slot>,
    by_entry: Vec<(Pc, Activity)>,
    /// Positions in `by_entry`: that of each entry point, and the one that was last used.
    entries: BTreeMap<Pc, usize>,
    latest_entry: usize,
    /// The latest time of a wave or an occupancy record.
    latest: Cycles,
}

impl Tally {
    /// The sums of each instruction, by [`InstructionId::index`](crate::InstructionId::index).
    pub fn by_instruction(&self) -> &[InstructionTotals] {
        &self.by_instruction
    }

    /// A trace names few entry points, and mostly the same one again and again.
    #[inline]
    fn activity(&mut self, entry: Pc) -> &mut Activity {
        if self.by_entry.get(self.latest_entry).is_none_or(|(latest, _)| *latest != entry) {
            self.latest_entry = *self.entries.entry(entry).or_insert_with(|| {
                self.by_entry.push((entry, Activity::default()));
                self.by_entry.len() - 1
            });
        }
        &mut self.by_entry[self.latest_entry].1
    }
}

impl Sink for Tally {
    fn wave(&mut self, wave: &Wave, program: &Program, _: Watermark) -> Result<(), Error> {
        if self.by_instruction.len() < program.instruction_count() {
            self.by_instruction.resize(program.instruction_count(), InstructionTotals::default());
            let new = program.functions().skip(self.functions.len());
            self.functions.extend(new.map(|(ids, function)| (ids, Arc::clone(function))));
        }
        self.waves += u64::from(wave.is_first_piece() && !wave.instructions.is_empty());
        self.instructions += wave.instructions.len() as u64;
        self.latest = self.latest.max(wave.end);
        let mut done = wave.done_before();
        for record in &wave.instructions {
            if let Some(totals) = self.by_instruction.get_mut(record.id.index()) {
                totals.hits += 1;
                totals.latency.0 += i64::from(record.duration_cycles);
                totals.stall.0 += i64::from(record.stall_cycles);
                totals.idle += Cycles((record.time.0 - done.0).max(0));
            } else if record.category == Category::ContextSwitch {
                self.context_switches += 1;
            } else {
                self.unplaced += 1;
            }
            done = done.max(record.end());
        }
        Ok(())
    }

    #[inline(always)]
    fn record(&mut self, record: Record) -> Result<(), Error> {
        match record {
            Record::Occupancy(change) => {
                self.latest = self.latest.max(change.time);
                let activity = self.activity(change.entry);
                activity.launched_waves += u64::from(change.is_launch);
                activity.retired_waves += u64::from(!change.is_launch);
                activity.include((change.time, change.time));
            }
            Record::Launch(launch) => _ = self.activity(launch.entry).launch.get_or_insert(launch),
            Record::EarlierLaunch(slot) => self.earlier_launches.push(slot),
            _ => {}
        }
        Ok(())
    }
}

impl Totals {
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
            entries: tally.entries.into_keys().collect(),
        });
        Self { engines: engines.collect(), kernels, functions }
    }
}

fn join_functions(engines: &[(Tally, Health)]) -> Vec<FunctionTotals> {
    let mut functions = BTreeMap::new();
    for (tally, _) in engines {
        for (range, function) in &tally.functions {
            let unrun = || FunctionTotals {
                function: Arc::clone(function),
                instructions: vec![InstructionTotals::default(); range.len()],
            };
            let joined = functions.entry(function.start).or_insert_with(unrun);
            joined
                .instructions
                .iter_mut()
                .zip(&tally.by_instruction[range.clone()])
                .for_each(|(sum, part)| *sum += *part);
        }
    }
    functions.into_values().filter(|ran| ran.instructions.iter().any(|it| it.hits > 0)).collect()
}

fn join_kernels(dispatch: &Dispatch, engines: &[(Tally, Health)]) -> Vec<KernelTotals> {
    let mut kernels: BTreeMap<TracedKernel, KernelTotals> = BTreeMap::new();
    for (tally, health) in engines {
        let mut on_engine: HashMap<TracedKernel, Activity> = HashMap::new();
        for &(entry, part) in tally.entries.values().map(|&at| &tally.by_entry[at]) {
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
