//! Takes samples while a trace is read, and keeps the best one of the kernels that ran most.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use wavelens_code::Function;
use wavelens_core::{Generation, KernelSelector, Pc};
use wavelens_sqtt::{
    Dispatch, Error, Health, Program, Record, Sink, TracedKernel, Unfinished, Watermark, Wave,
};

use super::sample::Sample;
use crate::thresholds::WIDE_GRID_RATIO;
use crate::traffic::{Activity, ActivitySink};

/// The kernels that keep a sample, each of about a megabyte.
pub(super) const MOST_KERNELS: usize = 32;

/// Most executions first, then by agent and dispatch, then by engine.
type Rank = (Reverse<u64>, (u64, u64), u32);

/// A kernel with what may tell it from others of its name: its capture, the length of its code,
/// and the size class of its grid.
type Key = (TracedKernel, PathBuf, usize, u32);

/// The best samples of all engines and dispatches. The order in which they come does not matter.
pub(crate) struct Samples {
    best: Mutex<BTreeMap<Key, (Rank, Arc<Sample>)>>,
    is_wanted: bool,
    selector: KernelSelector,
}

impl Samples {
    /// Only the kernels that `selector` chooses are sampled, if any `is_wanted`.
    pub fn new(is_wanted: bool, selector: &KernelSelector) -> Self {
        Self { best: Mutex::default(), is_wanted, selector: selector.clone() }
    }

    fn wants(&self, function: &Function) -> bool {
        self.is_wanted
            && self
                .selector
                .matches(function.symbol.as_deref().into_iter().chain([&*function.name()]))
    }

    fn offer(&self, kernel: Key, rank: Rank, sample: Arc<Sample>) {
        let mut best = self.best.lock().unwrap_or_else(PoisonError::into_inner);
        if best.get(&kernel).is_none_or(|(known, _)| rank < *known) {
            best.insert(kernel, (rank, sample));
        }
        if best.len() > MOST_KERNELS {
            let worst = best.iter().max_by_key(|(_, (rank, _))| *rank).map(|(it, _)| it.clone());
            worst.and_then(|worst| best.remove(&worst));
        }
    }

    /// Takes what it wants of `all`, which sampled each of the `kernels` of one dispatch. Returns
    /// false if the others may have crowded out one that it wants.
    pub fn take_from(&self, all: &Self, kernels: usize) -> bool {
        if self.is_wanted && !self.selector.is_all() && kernels >= MOST_KERNELS {
            return false;
        }
        let offered = all.best.lock().unwrap_or_else(PoisonError::into_inner).clone();
        for (key, (rank, sample)) in offered {
            if sample.functions.iter().any(|(_, it)| it.start == key.0.start && self.wants(it)) {
                self.offer(key, rank, sample);
            }
        }
        true
    }

    /// About how much memory they take.
    pub fn bytes(&self) -> usize {
        let best = self.best.lock().unwrap_or_else(PoisonError::into_inner);
        best.values().map(|(_, sample)| sample.bytes()).sum()
    }

    /// The best sample of a kernel, given each of its dispatches with its name there.
    pub fn best(&self, dispatches: &[(&Dispatch, &TracedKernel)]) -> Option<Arc<Sample>> {
        let best = self.best.lock().unwrap_or_else(PoisonError::into_inner);
        let own = best.iter().filter(|((kernel, capture, ..), (rank, _))| {
            dispatches.iter().any(|&(it, name)| {
                rank.1 == (it.agent, it.number) && name == kernel && it.capture == *capture
            })
        });
        let found = own.map(|(_, found)| found).min_by_key(|(rank, _)| *rank);
        found.map(|(_, sample)| Arc::clone(sample))
    }
}

/// The sink that samples one engine.
pub(crate) struct Sampler<'a> {
    best: &'a Samples,
    activity: ActivitySink,
    /// By the start of the kernel's function.
    samples: BTreeMap<Pc, Sample>,
    dropped: BTreeSet<Pc>,
    /// The start of each one's kernel.
    unfinished: Unfinished<Pc>,
    functions: Vec<(Range<usize>, Arc<Function>)>,
}

impl<'a> Sampler<'a> {
    pub fn new(best: &'a Samples) -> Self {
        let (activity, samples, dropped, unfinished, functions) = Default::default();
        Self { best, activity, samples, dropped, unfinished, functions }
    }

    /// Offers its samples, and returns each kernel's activity by the start of its function.
    pub fn finish(
        self,
        dispatch: &Dispatch,
        health: &Health,
        engine: u32,
    ) -> BTreeMap<Pc, Activity> {
        let activities = self.activity.finish(health, |at| dispatch.kernel_at(at, health).start);
        let functions: Arc<[_]> = self.functions.into();
        for (start, mut sample) in self.samples {
            let function = functions.iter().find(|(_, function)| function.start == start);
            let symbol = function.and_then(|(_, function)| function.symbol.clone());
            sample.trim();
            sample.functions = Arc::clone(&functions);
            let rank = (Reverse(sample.weight), (dispatch.agent, dispatch.number), engine);
            let length = function.map_or(0, |(_, function)| function.instructions.len());
            let waves = activities.get(&start).map_or(1, |it| it.launched_waves);
            let size = (waves as f64).log(WIDE_GRID_RATIO) as u32;
            let key = (TracedKernel { start, symbol }, dispatch.capture.clone(), length, size);
            self.best.offer(key, rank, Arc::new(sample));
        }
        activities
    }

    /// Makes room for one more kernel.
    fn drop_lightest(&mut self) {
        let lightest = self.samples.iter().min_by_key(|(_, sample)| sample.weight);
        if let Some((&start, _)) = lightest.filter(|_| self.samples.len() > MOST_KERNELS) {
            self.samples.remove(&start);
            self.dropped.insert(start);
        }
    }
}

impl Sink for Sampler<'_> {
    fn wave(&mut self, wave: &Wave, program: &Program, _: Watermark) -> Result<(), Error> {
        let Some(first) = wave.instructions.first() else { return Ok(()) };
        self.activity.add_wave(wave);
        if !wave.is_first_piece() {
            if let Some(start) = self.unfinished.resume(wave) {
                self.samples.get_mut(&start).into_iter().for_each(|sample| sample.add(wave));
                self.unfinished.suspend(wave, start);
            }
            return Ok(());
        }
        let entry = program.instruction(first.id).map(|(function, _)| function);
        let Some(entry) = entry.filter(|entry| !self.dropped.contains(&entry.start)) else {
            return Ok(());
        };
        let new = program.functions().skip(self.functions.len());
        self.functions.extend(new.map(|(ids, function)| (ids, Arc::clone(function))));
        if !self.samples.contains_key(&entry.start) {
            if !self.best.wants(entry) {
                self.dropped.insert(entry.start);
                return Ok(());
            }
            self.drop_lightest();
        }
        let sample = self.samples.entry(entry.start).or_insert_with(|| {
            let traced_share = if program.generation() == Generation::Gfx9 { 1 } else { 4 };
            Sample::planned(wave, self.activity.most_live(wave.slot.cu) as usize / traced_share)
        });
        sample.add(wave);
        self.unfinished.suspend(wave, entry.start);
        Ok(())
    }

    #[inline]
    fn record(&mut self, record: Record) -> Result<(), Error> {
        self.activity.add_record(&record);
        Ok(())
    }
}
