//! The one table that every layout reduces to: a row for each dispatch, a column for each counter.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;
use wavelens_core::Nanos;
use wavelens_inputs::rocprofv3::Launch;

use crate::column::Column;

/// Multiplexing over 60 passes would leave 60 cells for each value.
const MAX_CELLS_PER_VALUE: usize = 256;
/// In cells.
const SMALL_TABLE: usize = 1 << 24;

/// One run of one kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dispatch {
    /// `Dispatch_ID` as the file records it. Only unique within a process.
    pub id: i64,
    /// The GPU's number as the file records it.
    pub gpu: u32,
    /// The rank that ran it, if the workloads of several were merged.
    pub rank: Option<u32>,
    /// Sizes and registers.
    pub launch: Launch,
    /// When it began.
    pub start: Option<Nanos>,
    /// How long it ran. Averaged passes give fractions.
    pub duration_ns: Option<f64>,
    /// Index into [`Table::kernel_names`].
    pub(crate) kernel: usize,
}

/// One counter over all dispatches. NaN marks a dispatch for which it was not collected.
///
/// Here and below, `V` is a plain vector while files are read, and then a [`Column`].
#[derive(Clone, Debug)]
pub(crate) struct Counter<V = Vec<f64>> {
    pub name: String,
    /// The file of the pass that first gave it.
    pub pass: Arc<str>,
    pub values: V,
}

impl Counter {
    /// Whether some dispatches have it and others do not.
    pub fn has_gaps(&self) -> bool {
        (1..self.values.len()).contains(&self.values.iter().filter(|value| value.is_nan()).count())
    }
}

/// Every hardware counter is named after its block, as in `SQ_WAVES`.
pub(crate) fn is_named_like_a_counter(name: &str) -> bool {
    name.split_once('_').is_some_and(|(block, _)| {
        (2..=4).contains(&block.len()) && !block.bytes().any(|byte| byte.is_ascii_lowercase())
    })
}

/// Columns in order of arrival, found by name in any letter case.
#[derive(Clone, Debug, Default)]
pub(crate) struct Counters<V = Vec<f64>> {
    pub columns: Vec<Counter<V>>,
    by_name: HashMap<String, usize>,
}

fn fold(name: &str) -> String {
    name.to_ascii_uppercase().replace(' ', "_")
}

impl<V: Default> Counters<V> {
    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(&fold(name)).copied()
    }

    pub fn get(&self, name: &str) -> Option<&Counter<V>> {
        Some(&self.columns[self.find(name)?])
    }

    /// The position of the column `name`, which is added empty if it is new.
    pub fn position(&mut self, name: &str, pass: &Arc<str>) -> usize {
        *self.by_name.entry(fold(name)).or_insert_with(|| {
            self.columns.push(Counter {
                name: name.into(),
                pass: pass.clone(),
                values: V::default(),
            });
            self.columns.len() - 1
        })
    }
}

impl Counters<Column> {
    pub fn bytes(&self) -> usize {
        self.columns.iter().map(|it| it.values.bytes() + 2 * it.name.len()).sum()
    }

    /// Puts the columns of `other` below these, which have `rows` values.
    pub fn append(&mut self, rows: usize, other: &Self) {
        for Counter { name, pass, values } in &other.columns {
            let column = self.position(name, pass);
            self.columns[column].values.append(rows, values);
        }
    }
}

impl Counters {
    pub fn packed(self) -> Counters<Column> {
        let packed =
            |Counter { name, pass, values }: Counter| Counter { name, pass, values: values.into() };
        Counters {
            columns: self.columns.into_par_iter().map(packed).collect(),
            by_name: self.by_name,
        }
    }

    /// Gives every column `rows` values.
    pub fn pad(&mut self, rows: usize) {
        self.columns.iter_mut().for_each(|column| column.values.resize(rows, f64::NAN));
    }

    /// Rebuilds each column from the old rows that `rows` name; `None` leaves a gap.
    pub fn rearrange(&mut self, rows: &[Option<usize>]) {
        for Counter { values, .. } in &mut self.columns {
            *values = rows.iter().map(|row| row.map_or(f64::NAN, |row| values[row])).collect();
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Table<V = Vec<f64>> {
    pub kernel_names: Vec<String>,
    pub dispatches: Vec<Dispatch>,
    pub counters: Counters<V>,
    /// The first timestamp that was dropped because a spreadsheet had rounded it.
    pub rounded_time: Option<String>,
    kernel_by_name: HashMap<String, usize>,
}

impl<V> Table<V> {
    /// The index of the kernel `name`, which is added if it is new.
    pub fn kernel(&mut self, name: &str) -> usize {
        if let Some(&kernel) = self.kernel_by_name.get(name) {
            return kernel;
        }
        self.kernel_by_name.insert(name.into(), self.kernel_names.len());
        self.kernel_names.push(name.into());
        self.kernel_names.len() - 1
    }
}

impl Table {
    pub fn packed(self) -> Table<Column> {
        let Self { kernel_names, dispatches, counters, rounded_time, kernel_by_name } = self;
        Table {
            kernel_names,
            dispatches,
            counters: counters.packed(),
            rounded_time,
            kernel_by_name,
        }
    }

    /// A copy with only these rows.
    pub fn subset(&self, rows: &[usize]) -> Self {
        let mut table = self.clone();
        table.rearrange(rows);
        table
    }

    /// Puts the rows in the order of launching, unless ids repeat, as those of processes do.
    pub fn sort_by_id(&mut self) {
        if self.dispatches.is_sorted_by_key(|dispatch| dispatch.id) {
            return;
        }
        let mut rows: Vec<usize> = (0..self.dispatches.len()).collect();
        rows.sort_by_key(|&row| self.dispatches[row].id);
        if rows.is_sorted_by(|&a, &b| self.dispatches[a].id < self.dispatches[b].id) {
            self.rearrange(&rows);
        }
    }

    fn rearrange(&mut self, rows: &[usize]) {
        self.dispatches = rows.iter().map(|&row| self.dispatches[row]).collect();
        self.counters.rearrange(&rows.iter().copied().map(Some).collect::<Vec<_>>());
    }
}

/// Refuses a large table that so few `values` would leave nearly empty, since its memory would
/// grow with the square of the input.
#[inline]
pub(crate) fn check_density(rows: usize, columns: usize, values: usize) -> Result<(), String> {
    if rows.saturating_mul(columns) <= values.saturating_mul(MAX_CELLS_PER_VALUE).max(SMALL_TABLE) {
        return Ok(());
    }
    Err(format!(
        "the dispatches share too few counters: under 1 in {MAX_CELLS_PER_VALUE} of {rows} \
         dispatches by {columns} counters has a value"
    ))
}

/// A pass of the wide layout that has a file of its own, such as `SQ_LEVEL_WAVES.csv`, because
/// each such pass gives `SQ_ACCUM_PREV_HIRES` another meaning. Its rows match the main table's.
#[derive(Clone, Debug, Default)]
pub(crate) struct Level<V = Vec<f64>> {
    pub name: String,
    pub counters: Counters<V>,
    pub durations_ns: Vec<f64>,
}

impl Level {
    pub fn packed(self) -> Level<Column> {
        Level { name: self.name, counters: self.counters.packed(), durations_ns: self.durations_ns }
    }

    /// Levels are a feature of the SQ block. The other blocks' counters in a side file repeat the
    /// main table's, and are not worth their memory.
    pub fn keeps(counter: &str) -> bool {
        ["SQ", "GRBM"].iter().any(|block| fold(counter).starts_with(block))
    }
}

/// The counter that adds up a level, such as waves in flight, every cycle.
pub(crate) const ACCUMULATOR: &str = "SQ_ACCUM_PREV_HIRES";
