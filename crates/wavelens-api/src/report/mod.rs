//! All that the HTML page shows of a capture.

mod comparison;
mod compiled;
mod counters;
mod kernels;
mod listing;
mod operators;
mod query;
mod run;
mod sources;
mod traced;
mod waves;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_analysis::{Options, Study};
use wavelens_core::{Note, counted};

pub use self::comparison::Changes;
pub use self::counters::{KernelTables, ReadingEntry};
pub use self::kernels::{Assessed, KernelEntry};
pub use self::operators::{Grouped, Groupings};
pub use self::query::ReportQuery;
pub use self::run::{MOST_BARS, Run};
pub use self::sources::EmbeddedSource;
pub use self::traced::Traced;
use crate::ops::peaks_of;
use crate::{Capture, Error};

/// The data of a page.
#[derive(Serialize, JsonSchema)]
pub struct Report {
    version: &'static str,
    title: String,
    /// What the capture holds.
    holds: Vec<String>,
    /// The state of the data.
    pub notes: Vec<Note>,
    /// What the page holds and leaves out, in sentences.
    pub contents: Vec<String>,
    /// Those that take most time come first.
    pub kernels: Vec<KernelEntry>,
    files: Vec<sources::File>,
    engines: Vec<waves::Engine>,
    markers: Vec<waves::Marked>,
    workloads: Vec<counters::WorkloadEntry>,
    /// What its timeline says.
    pub run: Option<Run>,
    /// What the stall reasons of its PC samples mean, by their names.
    stall_reasons: BTreeMap<String, listing::StallReason>,
    /// The name of each kernel, and what tells it from others of that name.
    #[serde(skip)]
    pub names: Vec<(String, Option<String>)>,
    /// What changed since earlier versions.
    #[serde(skip)]
    pub changes: Option<Changes>,
    /// The source files whose text is in the page.
    #[serde(skip)]
    pub sources: Vec<EmbeddedSource>,
}

impl Capture {
    /// Gathers the data of a page, with what changed since `baseline`.
    pub fn report(&self, query: &ReportQuery, baseline: Option<&Self>) -> Result<Report, Error> {
        self.report_after(query, baseline.as_slice())
    }

    /// The same for the last of a series of versions. The `earlier` ones come oldest first.
    pub fn report_after(&self, query: &ReportQuery, earlier: &[&Self]) -> Result<Report, Error> {
        let roof = query.gpu.as_deref().map(peaks_of).transpose()?;
        let early = Arc::new(waves::EarlyRecordings::new(query.wave_instructions));
        let reading =
            Options { hidden_latency: true, onlooker: Some(early.clone()), ..Options::default() };
        let study = &self.study(&query.selection, reading)?;
        let baseline = earlier.last().map(|it| title(it.inventory.paths())).unwrap_or_default();
        let changes = Changes::of(&[earlier, &[self]].concat(), baseline, &query.selection, study)?;
        let mut notes = changes.as_ref().map_or(&*study.notes, Changes::notes).to_vec();
        let mut contents = Vec::new();
        let mut files = sources::Files::default();
        let mut kernels = kernels::entries(self, study, &mut files, &mut contents);
        let (workloads, counters) = counters::workloads(study, &mut contents)?;
        counters
            .into_iter()
            .for_each(|(at, counters)| kernels[at].counters = Some(counters.into()));
        let engines = waves::engines(self, study, &kernels, &early, &mut contents)?;
        let markers = waves::markers(self, study, &engines, &mut notes)?;
        let (files, sources) = files.read(study, &query.source_roots, &mut notes)?;
        contents.extend(sources::summary(sources.len(), files.len()));
        Ok(Report {
            version: env!("CARGO_PKG_VERSION"),
            title: title(self.inventory.paths()),
            holds: holdings(study),
            run: study.timeline.as_ref().map(|timeline| Run::of(timeline, roof)),
            notes,
            contents,
            kernels,
            files,
            engines,
            markers,
            workloads,
            stall_reasons: listing::stall_reasons(study),
            names: study.kernels.iter().map(|it| (it.name.clone(), it.variant.clone())).collect(),
            changes,
            sources,
        })
    }
}

impl Report {
    /// The executed instructions of each engine, which are not part of the JSON.
    pub fn waves(&self) -> impl Iterator<Item = &[u8]> {
        self.engines.iter().map(|engine| &*engine.instructions)
    }

    /// The same for the metrics of each kernel that has some, with its position.
    pub fn tables(&self) -> impl Iterator<Item = (usize, &KernelTables)> {
        let kernels = self.kernels.iter().enumerate();
        kernels.filter_map(|(at, kernel)| Some((at, kernel.counters.as_ref()?.tables.as_ref()?)))
    }
}

/// The ends of the paths. The rest would tell readers about the author's machine, not the capture.
fn title(paths: &[PathBuf]) -> String {
    let end = |path: &PathBuf| {
        let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
        parts[parts.len().saturating_sub(2)..].join("/")
    };
    match paths {
        [first, _, _, _, ..] => format!("{} and {} more", end(first), paths.len() - 1),
        _ => paths.iter().map(end).collect::<Vec<_>>().join(", "),
    }
}

fn holdings(study: &Study) -> Vec<String> {
    let mut holds = Vec::new();
    if !study.dispatches.is_empty() {
        let engines: usize = study.dispatches.iter().map(|it| it.dispatch.engines.len()).sum();
        holds.push(format!(
            "Thread trace of {} on {}",
            counted(study.dispatches.len(), "dispatch"),
            counted(engines, "shader engine")
        ));
    }
    holds.extend(study.counters.iter().map(|it| {
        let counters = counted(it.workload.counter_names().count(), "counter");
        format!("{counters} over {}", counted(it.workload.dispatches().len(), "dispatch"))
    }));
    holds.extend(study.samples.iter().map(|(_, it)| counted(it.counts().samples, "PC sample")));
    holds.extend(
        study.timeline.iter().map(|it| format!("Timeline in {}", counted(it.files.len(), "file"))),
    );
    holds
}
