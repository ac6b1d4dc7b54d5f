//! From dispatches to viewer folders and stats CSVs.

mod publish;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use wavelens_code::SourceRoots;
use wavelens_core::Note;
use wavelens_core::whole_file::Staging;
use wavelens_inputs::salvage;

use self::publish::{Outputs, publish, stage};
use crate::viewer::write::{Destination, write_folder, write_stats};
use crate::{Dispatch, Error, Progress, Totals, collect_in_order};

/// What to write, and where.
#[derive(Clone, Debug)]
pub struct Conversion {
    /// The folder that gets the outputs. It may exist and hold other files.
    pub out: PathBuf,
    /// Whether to write viewer folders.
    pub json: bool,
    /// Whether to write stats CSVs.
    pub csv: bool,
    /// Names folders `ui_output_<base name><dispatch>`.
    pub base_name: Option<String>,
    /// Whether to put packed markers into the plain layout and correct their times.
    pub decode_markers: bool,
    /// The folders that source files may be copied from, besides the capture's own.
    pub source_roots: Vec<PathBuf>,
    /// Do all the work, but write no file.
    pub dry_run: bool,
}

/// The outcome for one dispatch.
#[derive(Clone, Debug)]
pub struct Converted {
    /// Its sums.
    pub totals: Totals,
    /// Its viewer folder.
    pub folder: Option<PathBuf>,
    /// Its stats CSV.
    pub stats: Option<PathBuf>,
    /// The source files from this machine that were copied into the folder.
    pub copied_sources: Vec<PathBuf>,
}

impl Conversion {
    fn folder_name(&self, dispatch: &Dispatch) -> String {
        match &self.base_name {
            Some(base) => format!("ui_output_{base}{}", dispatch.number),
            None => format!("ui_output_agent_{}_dispatch_{}", dispatch.agent, dispatch.number),
        }
    }

    /// Where each dispatch goes. If two would get one name, each capture gets a subfolder.
    fn plan(&self, dispatches: &[Dispatch]) -> Vec<Outputs> {
        let names: Vec<_> = dispatches.iter().map(|dispatch| self.folder_name(dispatch)).collect();
        let are_distinct = names.iter().collect::<HashSet<_>>().len() == names.len();
        let captures: BTreeSet<&Path> =
            dispatches.iter().map(|dispatch| &*dispatch.capture).collect();
        let is_shared = |at: &&Path| captures.iter().all(|capture| capture.starts_with(at));
        let shared = captures
            .first()
            .and_then(|first| first.ancestors().find(is_shared))
            .unwrap_or(Path::new(""));
        let mut taken = HashSet::new();
        let outputs = dispatches.iter().zip(names).map(|(dispatch, name)| {
            let own =
                dispatch.capture.strip_prefix(shared).unwrap_or(&dispatch.capture).components();
            let own =
                own.filter(|part| !are_distinct && matches!(part, std::path::Component::Normal(_)));
            let mut parent: PathBuf = own.collect();
            while !taken.insert(parent.join(&name)) {
                parent.push(format!("agent_{}", dispatch.agent));
            }
            // A folder that is both the input and the output is left as it is.
            let target = self.out.join(&parent).join(&name).canonicalize().ok();
            let is_input = !dispatch.is_raw()
                && target.is_some()
                && target == dispatch.engines[0].path.canonicalize().ok();
            Outputs { parent, name, json: self.json && !is_input, csv: self.csv }
        });
        outputs.collect()
    }
}

/// Converts `dispatches`, in parallel. Their outputs appear only once all of them are whole.
///
/// Of each outcome, only what `keep` makes of it is kept.
pub fn convert<'a, T: Send>(
    dispatches: &'a [Dispatch],
    conversion: &Conversion,
    progress: Progress<'_>,
    notes: &mut Vec<Note>,
    keep: impl Fn(&'a Dispatch, Converted) -> T + Sync,
) -> Result<Vec<T>, Error> {
    let roots = SourceRoots::new(&conversion.source_roots)?;
    let plan = conversion.plan(dispatches);
    let staging = (!conversion.dry_run).then(|| stage(&conversion.out, &plan)).transpose()?;
    let root = Destination {
        staged: staging.as_ref().map(Staging::folder),
        shown: conversion.out.clone(),
    };
    let converted = dispatches.par_iter().zip(&plan).map(|(dispatch, outputs)| {
        let (parent, is_written) = (root.subfolder(&outputs.parent)?, root.staged.is_some());
        let read = if outputs.json {
            let folder = parent.subfolder(&outputs.name)?;
            write_folder(&folder, dispatch, conversion.decode_markers, &roots, progress)
        } else {
            Totals::of(dispatch, progress).map(|totals| (totals, Vec::new()))
        };
        // A dispatch that cannot be read may be skipped, but a failure to write ends all.
        let (totals, copied_sources) = match read {
            Ok(read) => read,
            Err(failure @ Error::Output(_)) => return Err(failure),
            Err(unreadable) => return Ok(Err(unreadable)),
        };
        if outputs.csv {
            write_stats(&parent, &outputs.stats_name(), &totals)?;
        }
        let folder = (outputs.json && is_written).then(|| parent.shown.join(&outputs.name));
        let stats = (outputs.csv && is_written).then(|| parent.shown.join(outputs.stats_name()));
        Ok(Ok(keep(dispatch, Converted { totals, folder, stats, copied_sources })))
    });
    let read: Vec<_> = collect_in_order(converted)?;
    let written = plan.into_iter().zip(&read).filter(|(_, outcome)| outcome.is_ok());
    let plan = Vec::from_iter(written.map(|(outputs, _)| outputs));
    let converted = salvage(dispatches.iter().map(Dispatch::is_named).zip(read), notes)?;
    staging.map_or(Ok(()), |staging| publish(staging, &conversion.out, &plan))?;
    Ok(converted)
}
