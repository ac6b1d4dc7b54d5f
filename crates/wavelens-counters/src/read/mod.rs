//! Reads the files of a [`Source`] into [`Workload`]s.

mod join;
mod launch;
mod levels;
mod long;
mod multiplex;
mod rocpd;
mod wide;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use wavelens_core::{Note, counted};
use wavelens_inputs::csv::CsvFile;

use self::join::Run;
pub(crate) use self::rocpd::holds_counters;
use crate::source::{agent_file, csv_beside, csv_stem, folder};
use crate::system::{self, System};
use crate::table::{Level, Table};
use crate::{Error, Layout, Source, Specs, Workload};

impl Source {
    /// Reads the files. There is one workload, unless the program ran on GPUs of several kinds.
    pub fn load(&self, specs: &Specs) -> Result<Vec<Workload>, Error> {
        let mut notes = Vec::new();
        let (mut table, mut levels) = self.read_counters(specs, &mut notes)?;
        if self.layout == Layout::Rocpd {
            let message = "counters in rocpd databases are read by the published schema, which \
                           has not been checked against a real capture";
            notes.push(Note::new("unverified_format", message));
        }
        let first = &self.files[0];
        let profiling_config = read_config(first, &mut notes);
        multiplex::fill_gaps(&mut table, &profiling_config, folder(first), &mut notes);
        note_unusable_values(&table, &mut notes);
        let measured_peaks = match csv_beside(first, "roofline") {
            Some(path) => system::read_measured_peaks(&path, &mut notes),
            None => Vec::new(),
        };
        let mut workloads = Vec::new();
        for (system, table) in split_by_system(table, &self.read_systems()?) {
            let mut notes = notes.clone();
            if !notes.iter().any(|note| matches!(note.code, "unmatched_dispatches" | "multiplexed"))
            {
                notes.extend(join::unmatched_note(
                    join::count_partial(&table),
                    table.dispatches.len(),
                ));
            }
            workloads.push(Workload {
                path: self.path.clone(),
                layout: self.layout,
                system: system.settle(specs, &mut notes)?,
                measured_peaks: measured_peaks.clone(),
                profiling_config: profiling_config.clone(),
                notes,
                table,
                // Only rocprof-compute writes levels, and it describes only one system.
                levels: std::mem::take(&mut levels),
            });
        }
        Ok(workloads)
    }

    fn read_counters(
        &self,
        specs: &Specs,
        notes: &mut Vec<Note>,
    ) -> Result<(Table, Vec<Level>), Error> {
        let has_levels = matches!(self.layout, Layout::Joined | Layout::Unjoined);
        let level_files = if has_levels { levels::find(folder(&self.files[0]))? } else { vec![] };
        let (runs, level_runs) = rayon::join(
            || read_runs(&self.files, |_| true),
            || read_runs(&level_files, Level::keeps),
        );
        let table = join::join(runs?, self.layout, notes);
        if table.dispatches.is_empty() {
            return Err(Error::NoDispatches { path: self.path.clone() });
        }
        let levels = levels::align(level_runs?, &table, specs.as_recorded, notes);
        Ok((table, levels))
    }

    /// The system of each GPU number. rocprof-compute describes one system for all of them.
    fn read_systems(&self) -> Result<BTreeMap<u32, System>, Error> {
        let mut systems = BTreeMap::new();
        for file in &self.files {
            match (self.layout, agent_file(file)) {
                (Layout::Rocprofv3, Some(agents)) => systems.extend(system::read_agents(&agents)?),
                (Layout::Rocpd, _) => systems.extend(rocpd::read_gpus(file)?),
                _ => {}
            }
        }
        if let Some(path) = csv_beside(&self.files[0], "sysinfo").filter(|_| systems.is_empty()) {
            systems.insert(0, system::read_sysinfo(&path)?);
        }
        Ok(systems)
    }
}

/// Reads the files in parallel. Of several errors, the first file's is given.
fn read_runs(files: &[PathBuf], is_wanted: fn(&str) -> bool) -> Result<Vec<Run>, Error> {
    let read = |path: &PathBuf| -> Result<Vec<Run>, Error> {
        if csv_stem(path).is_none() {
            return Ok(rocpd::read(path)?);
        }
        let file = CsvFile::open(path, launch::KERNEL_NAME)?;
        let is_long = file.column(&["Counter_Name", "Counter_Value"]).is_some();
        Ok(if is_long { long::read(file)? } else { vec![wide::read(file, is_wanted)?] })
    };
    let runs: Vec<_> = files.par_iter().map(read).collect();
    Ok(runs.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

fn pass_name(file: &Path) -> Arc<str> {
    file.file_name().unwrap_or_default().to_string_lossy().into()
}

fn read_config(beside: &Path, notes: &mut Vec<Note>) -> serde_json::Value {
    let path = beside.with_file_name("profiling_config.yaml");
    if !path.is_file() {
        return serde_json::Value::Null;
    }
    let text = fs::read_to_string(&path).map_err(|error| error.to_string());
    text.and_then(|text| crate::catalogue::parse_yaml(&text)).unwrap_or_else(|cause| {
        notes.push(Note::new("unreadable_config", format!("skipped {}: {cause}", path.display())));
        serde_json::Value::Null
    })
}

fn note_unusable_values(table: &Table, notes: &mut Vec<Note>) {
    let untimed = table.dispatches.iter().filter(|d| d.duration_ns.is_none()).count();
    if untimed > 0 {
        let cause =
            table.rounded_time.as_deref().unwrap_or("timestamps are missing or run backwards");
        let message =
            format!("times and rates leave out {}: {cause}", counted(untimed, "dispatch"));
        notes.push(Note::new("untimed_dispatches", message));
    }
    let active = table.counters.get("GRBM_GUI_ACTIVE").map_or(&[][..], |c| &c.values);
    let idle = active.iter().filter(|&&cycles| cycles == 0.0).count();
    if idle > 0 {
        let message = format!(
            "GRBM_GUI_ACTIVE is 0 in {}, so the GPU counted nothing there and \
             utilizations have no divisor",
            counted(idle, "dispatch")
        );
        notes.push(Note::new("zero_active_cycles", message));
    }
}

/// One table for each kind of GPU that ran something, since metrics divide by a GPU's sizes.
fn split_by_system(table: Table, systems: &BTreeMap<u32, System>) -> Vec<(System, Table)> {
    let first = systems.values().next().cloned().unwrap_or_default();
    if systems.values().all(|system| *system == first) {
        return vec![(first, table)];
    }
    let mut kinds: Vec<(Option<&System>, Vec<usize>)> = Vec::new();
    for (row, dispatch) in table.dispatches.iter().enumerate() {
        let system = systems.get(&dispatch.gpu);
        match kinds.iter_mut().find(|(kind, _)| *kind == system) {
            Some((_, rows)) => rows.push(row),
            None => kinds.push((system, vec![row])),
        }
    }
    let part = |(system, rows): (Option<&System>, Vec<usize>)| {
        (system.cloned().unwrap_or_default(), table.subset(&rows))
    };
    kinds.into_iter().map(part).collect()
}
