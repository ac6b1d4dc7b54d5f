//! The results of an analysis for one set of dispatches.

use std::fmt;
use std::sync::Arc;

use super::Analysis;
use crate::formula::NodeId;
use crate::{Metric, PERCENT_OF_PEAK, Rows};

/// A clamped difference below this share of its reference is noise, and is not counted.
const SIGNIFICANT: f64 = 0.01;

/// A number, or why there is none. Zero is a number like any other.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A finite number.
    Number(f64),
    /// It needs this counter, which the capture lacks; or, with no name, one that these
    /// dispatches lack.
    NotCollected(Option<Arc<str>>),
    /// It divides by something that is 0, as a hit rate does when there were no requests.
    DivisorZero,
    /// It needs this property of the system or measured peak, which is not known.
    UnknownSpec(Arc<str>),
    /// It has no definition on this GPU, or the definition does not give one number.
    Undefined,
}

impl Value {
    /// The number, if there is one.
    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    /// A stable snake_case name for why there is no number.
    pub fn absence(&self) -> Option<&'static str> {
        match self {
            Self::Number(_) => None,
            Self::NotCollected(_) => Some("not_collected"),
            Self::DivisorZero => Some("divisor_zero"),
            Self::UnknownSpec(_) => Some("unknown_spec"),
            Self::Undefined => Some("undefined"),
        }
    }
}

/// The number, or the reason in a few words.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::NotCollected(_) => f.write_str("not collected"),
            Self::DivisorZero => f.write_str("divisor is 0"),
            Self::UnknownSpec(name) if name.ends_with("_empirical_peak") => {
                f.write_str("not measured")
            }
            Self::UnknownSpec(name) => write!(f, "{name} unknown"),
            Self::Undefined => f.write_str("not defined"),
        }
    }
}

/// The negative differences that were set to 0. Counters of different passes can give them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Clamping {
    /// How many were at least 1% of their reference.
    pub count: usize,
    /// The largest of them, in percent of its reference.
    pub largest_percent: f64,
}

impl Clamping {
    pub(crate) fn clamp(&mut self, difference: f64, reference: f64) -> f64 {
        if difference >= 0.0 || difference.is_nan() {
            return difference;
        }
        let deviation = (difference / reference).abs();
        if reference != 0.0 && deviation >= SIGNIFICANT {
            *self = self.and(Self { count: 1, largest_percent: 100.0 * deviation });
        }
        0.0
    }

    fn and(self, other: Self) -> Self {
        let largest_percent = self.largest_percent.max(other.largest_percent);
        Self { count: self.count + other.count, largest_percent }
    }
}

/// One metric with its values.
#[derive(Clone, Copy, Debug)]
pub struct Reading<'a> {
    /// Its id, names, unit and description.
    pub metric: &'a Metric,
    pub(super) cells: &'a [Value],
}

impl<'a> Reading<'a> {
    /// Its values with their names, such as `Avg`, `Min` and `Max`. `Percent of Peak` is left out
    /// when it has no number.
    pub fn values(self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let named = self.metric.cells.iter().map(|cell| &*cell.name).zip(self.cells);
        named.filter(|(name, value)| value.number().is_some() || *name != PERCENT_OF_PEAK)
    }

    /// The value called `name`.
    pub fn value(self, name: &str) -> Option<&'a Value> {
        Some(&self.cells[self.metric.position(&[name])?])
    }

    /// Its average alone, or every value if it has several of equal rank, as an L2 channel has.
    pub fn main_values(self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let main = self.metric.position(&["Avg", "Value", "Median"]);
        let (first, count) = main.map_or((0, usize::MAX), |main| (main, 1));
        self.values().skip(first).take(count)
    }

    /// The first of [`Self::main_values`].
    pub fn headline(self) -> &'a Value {
        self.main_values().next().map_or(&Value::Undefined, |(_, value)| value)
    }

    /// The headline as a percentage of the peak.
    pub fn percent_of_peak(self) -> Option<f64> {
        self.cells[self.metric.position(&[PERCENT_OF_PEAK, "Pct of Peak"])?].number()
    }
}

/// Every metric of an [`Analysis`] over one set of dispatches.
#[derive(Clone, Debug)]
pub struct Values<'a> {
    pub(super) analysis: &'a Analysis<'a>,
    pub(super) cells: Vec<Value>,
    pub(super) clamps: Vec<(NodeId, Clamping)>,
    /// The dispatches.
    pub rows: Rows,
}

impl Values<'_> {
    /// The metrics in order of their ids.
    pub fn readings(&self) -> impl Iterator<Item = Reading<'_>> {
        let metrics = self.analysis.metrics.iter().zip(&self.analysis.spans);
        metrics.map(|(metric, span)| Reading { metric, cells: &self.cells[span.clone()] })
    }

    /// The first metric with this key.
    pub fn reading(&self, key: &str) -> Option<Reading<'_>> {
        self.readings().find(|reading| reading.metric.key.as_deref() == Some(key))
    }

    /// The headline value of the metric with this key.
    pub fn get(&self, key: &str) -> Value {
        self.reading(key).map_or(Value::Undefined, |reading| reading.headline().clone())
    }

    /// What the noise clamps removed, in all.
    pub fn clamping(&self) -> Clamping {
        self.clamps.iter().fold(Clamping::default(), |sum, &(_, one)| sum.and(one))
    }
}
