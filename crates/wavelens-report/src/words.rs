//! What the page says in the words of the commands, from the code that words them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_api::diff::{CostUnit, Outcome};
use wavelens_api::hotspots::Activity;
use wavelens_api::report::{Changes, Report};
use wavelens_output::diff::blocks;
use wavelens_output::digest::gap_table;
use wavelens_output::page::Block;
use wavelens_output::summary::{gain, kernel_labels};
use wavelens_output::table::Table;

use crate::details::Details;
use crate::operators::{Operators, Steps};

/// The kernels that get every metric that moved, and not only the headline ones.
const MOST_KERNELS: usize = 200;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Words {
    /// A short name for each kernel, no two alike.
    kernels: Vec<String>,
    comparison: Option<Comparison>,
    /// For each kernel.
    details: Vec<Details>,
    /// For each finding on the whole run.
    run_gains: Vec<String>,
    operators: Option<Operators>,
    steps: Option<Steps>,
    gaps: Option<Table>,
    #[schemars(with = "BTreeMap<String, String>")]
    activities: BTreeMap<Activity, &'static str>,
    /// The manual's, as Markdown.
    glossary: &'static str,
}

#[derive(Serialize, JsonSchema)]
struct Comparison {
    baseline: String,
    run: Option<Change>,
    /// The table of all kernels.
    overview: Vec<Block>,
    /// Those that have a partner, by their positions in the page.
    kernels: BTreeMap<usize, Change>,
    /// How many of the report's notes, from the first on, are those of `diff`.
    notes: usize,
}

/// What became of the run, or of a kernel.
#[derive(Serialize, JsonSchema)]
struct Change {
    outcome: Option<Outcome>,
    /// Samples may have been compared while the listing shows a trace.
    cost_unit: Option<CostUnit>,
    blocks: Vec<Block>,
    /// Its course over a series of versions.
    history: Vec<Block>,
}

impl Comparison {
    fn of(changes: &Changes) -> Self {
        let Changes { baseline, comparison, series } = changes;
        let mut histories = BTreeMap::from_iter(series.iter().flat_map(|all| {
            all.kernels.iter().filter_map(move |it| Some((it.kernel?, blocks::of_history(it, all))))
        }));
        let kernels = comparison.kernels.iter().enumerate().map(|(rank, it)| {
            let at = it.sides.after.index;
            let change = Change {
                outcome: it.change.outcome,
                cost_unit: it.profile.cost_unit,
                blocks: blocks::of_kernel(it, rank < MOST_KERNELS),
                history: histories.remove(&at).unwrap_or_default(),
            };
            (at, change)
        });
        let run = comparison.run.as_ref().map(|run| {
            let history =
                series.as_ref().and_then(|all| Some(blocks::of_history(all.runs.last()?, all)));
            Change {
                outcome: run.change.outcome,
                cost_unit: None,
                blocks: blocks::of_run(run),
                history: history.unwrap_or_default(),
            }
        });
        Self {
            baseline: baseline.clone(),
            run,
            overview: blocks::of_kernels(comparison),
            kernels: kernels.collect(),
            notes: changes.notes().len(),
        }
    }
}

impl Words {
    pub fn of(report: &Report) -> Self {
        let mut label = kernel_labels();
        let (run, names) = (report.run.as_ref(), report.names.iter().map(|(name, _)| &**name));
        let groupings = run.and_then(|run| run.groupings.as_ref());
        Self {
            kernels: report.names.iter().map(|(name, it)| label(name, it.as_deref())).collect(),
            comparison: report.changes.as_ref().map(Comparison::of),
            details: report.kernels.iter().map(Details::of).collect(),
            run_gains: run.iter().flat_map(|run| run.assessment.findings()).map(gain).collect(),
            operators: groupings.and_then(|it| Operators::of(it, names)),
            steps: groupings.and_then(|it| Steps::of(&it.steps.table)),
            gaps: run.map(|run| gap_table(&run.gaps)).filter(|table| !table.is_empty()),
            activities: Activity::ALL.map(|it| (it, it.words())).into(),
            glossary: include_str!("../glossary.md"),
        }
    }
}
