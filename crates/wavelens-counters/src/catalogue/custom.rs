//! The two panels that no catalogue defines: raw counters, and the user's own formulas.

use std::str::FromStr;
use std::sync::Arc;

use super::{Columns, Metric, MetricId, Section};
use crate::Workload;
use crate::formula::{Expr, Term, parse};

/// A metric of the user's own, written `NAME=FORMULA`.
#[derive(Clone, Debug)]
pub struct CustomMetric {
    name: String,
    formula: Term,
}

impl FromStr for CustomMetric {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('=').filter(|(name, _)| !name.trim().is_empty());
        let (name, formula) = parts.ok_or("write NAME=FORMULA")?;
        let formula = parse(formula.trim()).map_err(|error| format!("in the formula, {error}"))?;
        Ok(Self { name: name.trim().to_owned(), formula })
    }
}

fn panel(
    (number, title, alias): (u32, &str, &str),
    description: &str,
    formulas: impl Iterator<Item = (String, Term)>,
) -> Vec<Metric> {
    let section =
        Arc::new(Section { panel: title.into(), alias: Some(alias.into()), table: title.into() });
    let description: Arc<str> = description.into();
    let metric = |(row, (name, formula)): (usize, (String, Term))| {
        let id = MetricId { panel: number, table: 1, row };
        let (key, section, description) =
            (Some(name.clone()), section.clone(), description.clone());
        Metric { id, key, section, name, description, ..Metric::default() }.define(
            formula,
            Columns::Range,
            None,
        )
    };
    formulas.enumerate().map(metric).collect()
}

/// Every counter of `workload`, in name order, with its name as its key.
pub(crate) fn raw_counters(workload: &Workload) -> Vec<Metric> {
    let mut names: Vec<String> = workload.counter_names().map(str::to_owned).collect();
    names.extend(workload.levels.iter().map(|level| format!("{}_ACCUM", level.name)));
    names.sort_by_cached_key(|name| {
        let (counter, channel) = name.split_once('[').unwrap_or((name, ""));
        (counter.to_ascii_uppercase(), channel.len(), channel.to_owned())
    });
    names.dedup();
    let formulas = names.into_iter().map(|name| (name.clone(), Arc::new(Expr::Column(name))));
    panel(
        (90, "Raw Counters", "raw"),
        "The counter as it was recorded for each dispatch.",
        formulas,
    )
}

pub(crate) fn custom_metrics(custom: &[CustomMetric]) -> Vec<Metric> {
    let formulas = custom.iter().map(|metric| (metric.name.clone(), metric.formula.clone()));
    panel((91, "Custom Metrics", "custom"), "A formula of your own.", formulas)
}
