//! Results into rows, one module for each kind of input.

mod counters;
mod findings;
mod kernels;
mod operators;
mod samples;
mod timeline;
mod trace_row;
mod traces;
mod waves;

use std::path::Path;

use serde::Serialize;
use wavelens_analysis::Study;
use wavelens_code::Source;
use wavelens_core::Note;

use self::counters::CounterWorkload;
use self::kernels::Kernels;
use crate::Error;
use crate::counters::{Counters, Parts};
use crate::tables::options::Options;
use crate::tables::schema::FORMAT_VERSION;
use crate::tables::schema::{compute, own};
use crate::tables::table::{Json, Tables};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) fn study(
    tables: &mut Tables<'_>,
    study: &Study,
    options: &Options,
) -> Result<Vec<Note>, Error> {
    let mut notes = study.notes.clone();
    let mut kernels = Kernels::new(study);
    counters::of_study(tables, study, &mut kernels, &mut notes)?;
    kernels.add_uncounted(tables)?;
    samples::write(tables, study, options, &mut kernels, &mut notes)?;
    traces::write(tables, study, options, &kernels, &mut notes)?;
    timeline::write(tables, study, options, &kernels)?;
    findings::write(tables, study, &kernels)?;
    finish(tables, notes)
}

impl Counters {
    /// Fills `tables` with the workloads that have metrics for each kernel, and returns the notes.
    pub fn write(&self, tables: &mut Tables<'_>) -> Result<Vec<Note>, Error> {
        let mut notes = self.notes.clone();
        for workload in &self.workloads {
            let Some(Parts { analysis, .. }) = &workload.per_kernel else { continue };
            notes.extend(workload.notes.iter().cloned());
            let (workload, kernels) = (analysis.workload(), &workload.kernels);
            CounterWorkload { workload, kernels, analysis }.write(tables, &mut notes)?;
        }
        finish(tables, notes)
    }
}

fn finish(tables: &mut Tables<'_>, mut notes: Vec<Note>) -> Result<Vec<Note>, Error> {
    tables.add(compute::Metadata {
        compute_version: &format!("wavelens {VERSION}"),
        git_version: None,
        schema_version: compute::SCHEMA_VERSION,
    })?;
    tables.add(own::Metadata { format_version: FORMAT_VERSION, wavelens_version: VERSION })?;
    notes = Note::merge(std::mem::take(&mut notes));
    tables
        .add_all(notes.iter().map(|note| own::Note { code: note.code, message: &note.message }))?;
    Ok(notes)
}

/// A workload of which only the path is known. Its last two parts are its names.
fn workload_at(path: &Path) -> compute::Workload {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let part = |at: &Path| at.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let empty = || Json("{}".into());
    compute::Workload {
        name: path.parent().map(part).unwrap_or_default(),
        sub_name: part(&path),
        sys_info_extdata: empty(),
        roofline_bench_extdata: empty(),
        profiling_config_extdata: empty(),
    }
}

fn json(value: &impl Serialize) -> Json {
    Json(serde_json::to_string(value).expect("its keys are text"))
}

/// The name that JSON output gives a variant of an enum.
fn word(variant: impl Serialize) -> String {
    json(&variant).0.trim_matches('"').to_owned()
}

fn stack(source: &Source) -> Option<String> {
    (!source.frames().is_empty()).then(|| source.to_string())
}

fn unless_empty(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}
