//! The metrics' names once for each workload, and their values for each kernel.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use wavelens_analysis::{Counted, Counters, Error, Study};
use wavelens_core::{Note, counted};
use wavelens_counters::{
    Analysis, Catalogue, Ceiling, KernelRoofline, Metric, MetricId, Reading, Request, System,
    Value, Values,
};

/// The kernels of a workload that get every table. The rest are on the roofline only.
const MOST_KERNELS: usize = 200;
const TWO_SOURCES: &str = "Kernel times: shares are of the timeline's kernel time, and calls and \
    durations are the timeline's where it has the kernel. Metrics and the roofline rest on the \
    counters' own dispatches, whose times are under Counters.";

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Workload")]
pub struct WorkloadEntry {
    system: System,
    ceilings: Vec<Ceiling>,
    metrics: Vec<MetricEntry>,
    /// The state of its data.
    notes: Vec<Note>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Metric")]
struct MetricEntry {
    id: MetricId,
    key: Option<String>,
    panel: String,
    is_speed_of_light: bool,
    table: String,
    name: String,
    unit: String,
    description: String,
}

#[derive(Serialize, JsonSchema)]
pub struct KernelCounters {
    workload: usize,
    /// Its dispatches and their times as counted, which a timeline's need not equal.
    dispatches: usize,
    mean_ns: Option<f64>,
    /// Its share of the workload's time.
    time_pct: Option<f64>,
    /// Warnings on its values.
    notes: Vec<Note>,
    roofline: Option<KernelRoofline>,
    has_tables: bool,
    /// The page unpacks them on demand.
    #[serde(skip)]
    pub tables: Option<KernelTables>,
}

/// The values of all the workload's metrics for one kernel, which are written as [`ReadingEntry`]s.
pub struct KernelTables {
    values: Values,
    /// For each metric, whether its value is impossible.
    impossible: Vec<bool>,
}

impl KernelTables {
    /// `accepted` has the metrics that passed the study's checks.
    fn new(values: Values, accepted: &Counters) -> Self {
        let is_impossible = |reading: Reading<'_>| {
            let is_rejected =
                || reading.metric.key.as_ref().is_some_and(|key| accepted.rejects(key));
            reading
                .headline()
                .number()
                .is_some_and(|it| reading.metric.cannot_be(it) || is_rejected())
        };
        Self { impossible: values.readings().map(is_impossible).collect(), values }
    }
}

impl Serialize for KernelTables {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let readings = self.values.readings().zip(&self.impossible);
        serializer
            .collect_seq(readings.map(|(it, &is_impossible)| ReadingEntry::of(it, is_impossible)))
    }
}

/// The values of one metric for one kernel.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Reading")]
pub struct ReadingEntry {
    headline: Option<f64>,
    peak_pct: Option<f64>,
    /// Whether no measurement can give it, or the counters behind it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_impossible: bool,
    values: Vec<Column>,
}

#[derive(Serialize, JsonSchema)]
struct Column {
    name: String,
    value: Cell,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Cell {
    Number(f64),
    Absent(String),
}

impl MetricEntry {
    fn of(metric: &Metric) -> Self {
        Self {
            id: metric.id,
            key: metric.key.clone(),
            panel: metric.section.panel.clone(),
            is_speed_of_light: metric.section.alias.as_deref() == Some("sol"),
            table: metric.section.table.clone(),
            name: metric.name.clone(),
            unit: metric.unit.clone(),
            description: metric.description.to_string(),
        }
    }
}

impl ReadingEntry {
    fn of(reading: Reading<'_>, is_impossible: bool) -> Self {
        let cell = |value: &Value| {
            value.number().map_or_else(|| Cell::Absent(value.to_string()), Cell::Number)
        };
        Self {
            headline: reading.headline().number(),
            is_impossible,
            peak_pct: reading.percent_of_peak(),
            values: reading
                .values()
                .map(|(name, value)| Column { name: name.into(), value: cell(value) })
                .collect(),
        }
    }
}

fn evaluate(
    counted: &Counted,
    kernels: &mut [(&Counters, KernelCounters)],
) -> Result<WorkloadEntry, Error> {
    let Counted { workload, selection, roofline, .. } = counted;
    let catalogue = Catalogue::builtin(workload.system.arch());
    let analysis = Analysis::new(workload, &catalogue, &Request::default())?;
    let rows_of = |id| selection.kernels.iter().find(|it| it.id == id).map(|it| it.rows.clone());
    let (rows, entries): (Vec<_>, Vec<_>) = kernels
        .iter_mut()
        .filter_map(|(own, entry)| Some((rows_of(own.kernel_id)?, (*own, entry))))
        .unzip();
    for (values, (own, entry)) in analysis.evaluate_each(rows).zip(entries) {
        entry.notes = analysis.warnings(&values);
        (entry.has_tables, entry.tables) = (true, Some(KernelTables::new(values, own)));
    }
    Ok(WorkloadEntry {
        system: workload.system.clone(),
        ceilings: roofline.ceilings.clone(),
        metrics: analysis.metrics().iter().map(MetricEntry::of).collect(),
        notes: Note::merge([&counted.notes[..], &analysis.notes].concat()),
    })
}

/// Describes each workload, and each counted kernel by its position in the study.
pub fn workloads(
    study: &Study,
    contents: &mut Vec<String>,
) -> Result<(Vec<WorkloadEntry>, BTreeMap<usize, KernelCounters>), Error> {
    let (mut workloads, mut entries) = (Vec::new(), BTreeMap::new());
    for (workload, source) in study.counters.iter().enumerate() {
        let own = study.kernels.iter().enumerate().filter_map(|(at, kernel)| {
            let counters = kernel.counters.as_deref().filter(|it| it.workload == workload)?;
            let all = &source.selection.kernels;
            let own = &all[all.partition_point(|it| it.id < counters.kernel_id)];
            let entry = KernelCounters {
                workload,
                dispatches: counters.dispatches,
                mean_ns: counters.durations.map(|it| it.mean_ns),
                time_pct: own.percent,
                notes: Vec::new(),
                roofline: counters.roofline.clone(),
                has_tables: false,
                tables: None,
            };
            Some((at, (counters, entry)))
        });
        let (positions, mut own): (Vec<_>, Vec<_>) = own.unzip();
        if own.len() > MOST_KERNELS {
            let kernels = counted(own.len(), "kernel");
            contents.push(format!(
                "Counter tables: the longest {MOST_KERNELS} of {kernels}; choose others with --kernel."
            ));
        }
        workloads.push(evaluate(source, &mut own[..MOST_KERNELS.min(positions.len())])?);
        entries.extend(positions.into_iter().zip(own.into_iter().map(|(_, entry)| entry)));
    }
    if study.timeline.as_ref().is_some_and(|it| it.gpu().is_some()) && !workloads.is_empty() {
        contents.push(TWO_SOURCES.into());
    }
    Ok((workloads, entries))
}
