//! Metric definitions: the built-in ones, AMD's panel files, and the user's own.

mod builtin;
mod custom;
mod layout;
mod panel_files;

use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use wavelens_core::Note;

pub use self::custom::CustomMetric;
pub(crate) use self::custom::{custom_metrics, raw_counters};
pub(crate) use self::layout::Columns;
use crate::formula::{Dialect, Term};

/// The name of the value that relates a metric to its peak.
pub const PERCENT_OF_PEAK: &str = "Percent of Peak";

/// A metric's place, as in `17.2.4`. It differs between architectures and versions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MetricId {
    /// The panel: 17.
    pub panel: u32,
    /// The table within the panel: 2.
    pub table: u32,
    /// The row within the table, from 0: 4.
    pub row: usize,
}

impl fmt::Display for MetricId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.panel, self.table, self.row)
    }
}

impl Serialize for MetricId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The panel and table that a metric is listed in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Section {
    /// The panel's title.
    pub panel: String,
    /// The panel's short name, such as `sol`.
    pub alias: Option<String>,
    /// The table's title.
    pub table: String,
}

/// One value of a metric, such as its `Avg` or `Peak`.
#[derive(Clone, Debug)]
pub(crate) struct Cell {
    pub name: Arc<str>,
    pub formula: Term,
}

/// One row of a table.
#[derive(Clone, Debug, Default)]
pub struct Metric {
    /// Where it is listed.
    pub id: MetricId,
    /// A name such as `l2.hit_rate` that means the same on every architecture. A metric that is
    /// listed twice has it twice. AMD's panel files have none.
    pub key: Option<String>,
    /// The titles above it.
    pub section: Arc<Section>,
    /// AMD's name for it.
    pub name: String,
    /// Its unit. In an [`crate::Analysis`] this ends with the normalization, where one applies.
    pub unit: String,
    /// What it means.
    pub description: Arc<str>,
    pub(crate) cells: Vec<Cell>,
    /// The formula for one dispatch, from which the cells of a built-in metric are derived.
    pub(crate) definition: Option<Term>,
    /// What the units and the clock allow at most.
    pub(crate) theoretical_peak: Option<Term>,
    pub(crate) is_normalized: bool,
    /// The side file that its counters come from.
    pub(crate) level: Option<String>,
    pub(crate) is_per_channel: bool,
    pub(crate) channel: Option<usize>,
}

impl Metric {
    /// Whether `wanted` is its panel, table, id, key or panel alias.
    pub fn is_in(&self, wanted: &str) -> bool {
        let MetricId { panel, table, row } = self.id;
        let numbers: Result<Vec<usize>, _> = wanted.split('.').map(str::parse).collect();
        match numbers {
            Ok(numbers) => [panel as usize, table as usize, row].starts_with(&numbers),
            Err(_) => {
                let without_channel = self.key.as_deref().and_then(|key| key.split('[').next());
                let names = [self.key.as_deref(), without_channel, self.section.alias.as_deref()];
                names.into_iter().flatten().any(|name| name.eq_ignore_ascii_case(wanted))
            }
        }
    }

    /// The position of the first of `names` that is among its values.
    pub(crate) fn position(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|&name| self.cells.iter().position(|cell| *cell.name == *name))
    }
}

/// The metrics of one architecture.
#[derive(Clone, Debug)]
pub struct Catalogue {
    /// In order of their ids.
    pub metrics: Vec<Metric>,
    /// What to know before trusting them.
    pub notes: Vec<Note>,
    pub(crate) dialect: Dialect,
    /// Whether it knows none of the GPU's counters, which are then shown raw.
    pub(crate) has_only_times: bool,
    /// The ids, such as 1702, of the tables that panel files declare. Some hold no metrics.
    tables: Vec<u32>,
}

impl Catalogue {
    /// Whether `wanted` is the id of a declared panel or table.
    pub(crate) fn has_table(&self, wanted: &str) -> bool {
        let is_wanted = |id: &u32| {
            [format!("{}", id / 100), format!("{}.{}", id / 100, id % 100)].contains(&wanted.into())
        };
        self.tables.iter().any(is_wanted)
    }
}
