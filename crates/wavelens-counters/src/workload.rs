//! One profiled program on one kind of GPU, read into memory.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use wavelens_core::Note;
use wavelens_inputs::CounterLayout as Layout;

use crate::column::Column;
use crate::system::System;
use crate::table::{ACCUMULATOR, Counter, Dispatch, Level, Table};

/// The dispatches of a program with their counters, and the system that they ran on. Clones
/// share the dispatches.
#[derive(Clone, Debug)]
pub struct Workload {
    /// Where it was read from.
    pub path: PathBuf,
    /// The kind of files that it was read from.
    pub layout: Layout,
    /// The GPU and host, after corrections and repairs.
    pub system: System,
    /// The first device's row of `roofline.csv`: GB/s or G operations per second, by column name.
    pub measured_peaks: Vec<(String, f64)>,
    /// `profiling_config.yaml`, or null.
    pub profiling_config: serde_json::Value,
    /// What was lost, skipped or repaired while reading.
    pub notes: Vec<Note>,
    /// Whether the values of several replays were added up, so that any counter may be too large.
    pub has_summed_replays: bool,
    pub(crate) is_as_recorded: bool,
    pub(crate) table: Arc<Table<Column>>,
    pub(crate) levels: Arc<[Level<Column>]>,
}

/// Where a workload keeps a counter: in its main table, or in that of a level.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CounterId {
    level: Option<usize>,
    column: usize,
}

impl Workload {
    /// About how much memory it takes.
    pub(crate) fn bytes(&self) -> usize {
        let Table { kernel_names, dispatches, counters, .. } = &*self.table;
        let levels = self.levels.iter().map(|level| level.counters.bytes());
        2 * kernel_names.iter().map(String::len).sum::<usize>()
            + size_of_val(&dispatches[..])
            + counters.bytes()
            + levels.sum::<usize>()
    }

    /// One workload with the dispatches of all `ranks`, each under its number. There must be one.
    pub fn of_ranks(path: PathBuf, ranks: &[(u32, &Self)]) -> Self {
        let (mut table, mut levels) = (Table::<Column>::default(), Vec::<Level<Column>>::new());
        for &(rank, own) in ranks {
            let rows = table.dispatches.len();
            table.counters.append(rows, &own.table.counters);
            for Level { name, counters, durations_ns } in own.levels.iter() {
                let at = levels.iter().position(|level| level.name == *name).unwrap_or_else(|| {
                    levels.push(Level { name: name.clone(), ..Level::default() });
                    levels.len() - 1
                });
                levels[at].counters.append(rows, counters);
                levels[at].durations_ns.resize(rows, f64::NAN);
                levels[at].durations_ns.extend(durations_ns);
            }
            let kernels = Vec::from_iter(own.table.kernel_names.iter().map(|it| table.kernel(it)));
            let ranked =
                |it: &Dispatch| Dispatch { kernel: kernels[it.kernel], rank: Some(rank), ..*it };
            table.dispatches.extend(own.dispatches().iter().map(ranked));
        }
        for level in &mut levels {
            level.durations_ns.resize(table.dispatches.len(), f64::NAN);
        }
        Self {
            path,
            notes: Note::merge(ranks.iter().flat_map(|(_, own)| own.notes.clone())),
            has_summed_replays: ranks.iter().any(|(_, own)| own.has_summed_replays),
            table: table.into(),
            levels: levels.into(),
            ..ranks[0].1.clone()
        }
    }

    /// Every dispatch, in the order of the files. [`crate::Rows`] index this.
    pub fn dispatches(&self) -> &[Dispatch] {
        &self.table.dispatches
    }

    /// The full name of the kernel that `dispatch` ran.
    pub fn kernel_name(&self, dispatch: &Dispatch) -> &str {
        &self.table.kernel_names[dispatch.kernel]
    }

    /// The counters that were collected, in the order of the files.
    pub fn counter_names(&self) -> impl Iterator<Item = &str> {
        self.table.counters.columns.iter().map(|counter| counter.name.as_str())
    }

    /// Each of those with its value in every dispatch; NaN where a dispatch lacks it.
    pub fn counter_values(&self) -> impl Iterator<Item = (&str, Cow<'_, [f64]>)> {
        let rows = Vec::from_iter(0..self.dispatches().len());
        let columns = self.table.counters.columns.iter();
        columns.map(move |it| (&*it.name, it.values.select(&rows, &mut Vec::new())))
    }

    /// The measured peak in the column `name` of `roofline.csv`.
    pub(crate) fn measured_peak(&self, name: &str) -> Option<f64> {
        let column = self.measured_peaks.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        column.map(|&(_, peak)| peak)
    }

    pub(crate) fn level(&self, name: &str) -> Option<usize> {
        self.levels.iter().position(|level| level.name.eq_ignore_ascii_case(name))
    }

    pub(crate) fn counter(&self, CounterId { level, column }: CounterId) -> &Counter<Column> {
        &level.map_or(&self.table.counters, |level| &self.levels[level].counters).columns[column]
    }

    /// The counter `name` in the side file of `level`.
    pub(crate) fn find_in_level(&self, level: usize, name: &str) -> Option<CounterId> {
        Some(CounterId { level: Some(level), column: self.levels[level].counters.find(name)? })
    }

    /// The counter `name`. `<LEVEL>_ACCUM` is found in every layout.
    pub(crate) fn find(&self, name: &str) -> Option<CounterId> {
        let in_table = self.table.counters.find(name);
        in_table.map(|column| CounterId { level: None, column }).or_else(|| {
            let level = self.level(name.strip_suffix("_ACCUM")?)?;
            self.find_in_level(level, ACCUMULATOR).or(self.find_in_level(level, name))
        })
    }

    /// As [`Self::find`], but also under the names that other profiler versions give the same
    /// sum: with or without `_sum`, and with `EA` for `EA0`.
    pub(crate) fn find_by_any_name(&self, name: &str) -> Option<CounterId> {
        let other = name.strip_suffix("_sum").map_or(format!("{name}_sum"), str::to_owned);
        let find = |name: &str| self.find(name).or(self.find(&name.replace("_EA0_", "_EA_")));
        find(name).or_else(|| find(&other))
    }

    /// How many L2 channels, from 0 on, have counters of their own.
    pub(crate) fn collected_channels(&self) -> usize {
        let index = |name: &str| name.strip_suffix(']')?.split_once('[')?.1.parse::<u8>().ok();
        self.counter_names().filter_map(index).max().map_or(0, |last| usize::from(last) + 1)
    }
}
