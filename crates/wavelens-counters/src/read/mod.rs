//! Reads the files of a [`Source`] into [`Workload`]s.

mod checks;
mod gpus;
mod join;
mod launch;
mod levels;
mod long;
mod multiplex;
mod native;
mod quality;
mod reader;
mod rocpd;
mod run;
mod wide;

use std::sync::Arc;

use wavelens_core::{Memory, Note, Progress};
use wavelens_inputs::InputFile;

use self::gpus::Systems;
use self::reader::RunReader;
use crate::table::{Level, Table};
use crate::yaml::read_yaml;
use crate::{Error, Layout, Source, Specs, Workload, notes, system};

impl Source {
    /// As [`Self::load`], but from `memory` if the files have been read before.
    pub fn load_once(
        &self,
        memory: &Memory,
        specs: &Specs,
        progress: Option<Arc<dyn Progress>>,
    ) -> Result<Vec<Workload>, Error> {
        let key = (Vec::from_iter(self.files.iter().map(InputFile::path)), specs);
        let bytes = |all: &Vec<Workload>| all.iter().map(Workload::bytes).sum();
        memory.get_or_make(key, bytes, || self.load(specs, progress))
    }

    /// Reads the files. There is one workload, unless the program ran on GPUs of several kinds.
    pub fn load(
        &self,
        specs: &Specs,
        progress: Option<Arc<dyn Progress>>,
    ) -> Result<Vec<Workload>, Error> {
        let mut notes = Vec::new();
        let reader = RunReader::new(self.layout, specs, progress);
        let (mut table, mut levels, systems) = self.read_counters(&reader, specs, &mut notes)?;
        notes.extend(quality::unverified(self.layout));
        let first = &self.files[0];
        let profiling_config = read_config(first, &mut notes);
        multiplex::fill_gaps(&mut table, &profiling_config, first.folder(), &mut notes);
        notes.extend(quality::untimed(&table).into_iter().chain(quality::idle(&table)));
        let measured_peaks = match first.beside("roofline.csv") {
            Some(path) => system::read_measured_peaks(&path, &mut notes),
            None => Vec::new(),
        };
        let are_gaps_explained =
            notes.iter().any(|note| matches!(note.code, "unmatched_dispatches" | "multiplexed"));
        let mut workloads = Vec::new();
        for (system, mut table) in gpus::split_by_system(table, &systems) {
            let mut notes = notes.clone();
            if let Some(partial) = (!are_gaps_explained).then(|| quality::partial(&table)).flatten()
            {
                let rotated = (!specs.as_recorded).then(|| multiplex::fill_rotated(&mut table));
                notes.push(rotated.flatten().unwrap_or(partial));
            }
            let system = system.settle(specs, &mut notes)?;
            let has_summed_replays =
                !specs.as_recorded && checks::repair(&mut table, &system, &mut notes);
            workloads.push(Workload {
                is_as_recorded: specs.as_recorded,
                path: self.path.clone(),
                layout: self.layout,
                system,
                has_summed_replays,
                measured_peaks: measured_peaks.clone(),
                profiling_config: profiling_config.clone(),
                notes,
                table: table.packed().into(),
                // Only rocprof-compute writes levels, and it describes only one system.
                levels: levels.drain(..).map(Level::packed).collect(),
            });
        }
        Ok(workloads)
    }

    fn read_counters(
        &self,
        reader: &RunReader,
        specs: &Specs,
        notes: &mut Vec<Note>,
    ) -> Result<(Table, Vec<Level>, Systems), Error> {
        let has_levels = matches!(self.layout, Layout::Joined | Layout::Unjoined);
        let level_files = if has_levels { levels::find(self.files[0].folder()) } else { vec![] };
        let mut level_notes = Vec::new();
        let (runs, level_runs) = rayon::join(
            || reader.read(&self.files, |_| true, notes),
            || reader.read(&level_files, Level::keeps, &mut level_notes),
        );
        let (runs, level_runs) = (runs?, level_runs?);
        notes.extend(level_notes);
        notes.extend(runs.iter().chain(&level_runs).find_map(quality::coarse_times));
        let systems = gpus::read_systems(self, &runs)?;
        let table = join::join(runs, self.layout, specs.as_recorded, notes)
            .map_err(|cause| Error::TooSparse { path: self.path.clone(), cause })?;
        if table.dispatches.is_empty() {
            return Err(Error::NoDispatches { path: self.path.clone() });
        }
        let levels = levels::align(level_runs, &table, specs.as_recorded, notes);
        Ok((table, levels, systems))
    }
}

fn read_config(counter_file: &InputFile, notes: &mut Vec<Note>) -> serde_json::Value {
    let path = counter_file.beside("profiling_config.yaml");
    path.map_or(Ok(serde_json::Value::Null), |path| read_yaml(&path)).unwrap_or_else(|error| {
        notes.push(notes::unreadable_config(error));
        serde_json::Value::Null
    })
}
