//! Reads counter workloads, and gives each kernel its metrics.

use std::collections::HashMap;

use rayon::prelude::*;
use wavelens_core::{Gpu, Note};
use wavelens_counters::{
    Analysis, Catalogue, CountedKernel, Filter, Metric, Request, Roofline, Rows, Selection,
    Workload, find_sources,
};
use wavelens_inputs::{Inventory, salvage};

use super::index::KernelId;
use super::join::{Join, Record};
use super::variant::Variant;
use super::{Options, metrics, ranks};
use crate::Error;

/// One counter workload.
pub struct Counted {
    /// Its dispatches with their counters.
    pub workload: Workload,
    /// Its kernels.
    pub selection: Selection,
    /// For each of them, the study's kernel, unless that was not chosen.
    pub ids: Vec<Option<KernelId>>,
    /// Its ceilings, and its kernels under them.
    pub roofline: Roofline,
    /// The metrics that were evaluated, with their names and units.
    pub metrics: Vec<Metric>,
    /// Those of the study's notes that are about it.
    pub notes: Vec<Note>,
}

pub(super) fn read(
    inventory: &Inventory,
    options: &Options,
    join: &mut Join,
    notes: &mut Vec<Note>,
) -> Result<Vec<Counted>, Error> {
    let loaded = find_sources(inventory).into_par_iter().map(|source| {
        let (specs, progress) = (&options.selection.specs, options.progress.clone());
        (source.is_named(), source.load_once(&options.memory, specs, progress))
    });
    let mut workloads: Vec<Workload> =
        salvage(loaded.collect::<Vec<_>>(), notes)?.into_iter().flatten().collect();
    let mut all = Vec::new();
    let wanted = options.selection.dispatch.map(|number| number as i64);
    workloads.retain(|it| wanted.is_none_or(|id| it.dispatches().iter().any(|it| it.id == id)));
    let dispatches = wanted.iter().filter_map(|number| number.to_string().parse().ok()).collect();
    let filter = Filter { dispatches, ..Filter::default() };
    for workload in if options.keeps_ranks_apart { workloads } else { ranks::merge(workloads) } {
        let mut ids = Vec::new();
        let selection = workload.select_with(&filter, |rows| {
            let (kernels, own): (Vec<_>, Vec<_>) = join_kernels(&workload, rows, join).unzip();
            ids = own;
            kernels
        })?;
        let (kernels, roofline) =
            (&selection.kernels, Roofline::new(&workload, &selection.kernels));
        let mut own = [&workload.notes[..], &selection.notes, &roofline.notes].concat();
        own.extend(kernels.iter().filter_map(|kernel| ranks::straggler(&workload, kernel)));
        let catalogue = Catalogue::builtin(workload.system.arch());
        let analysis = Analysis::new(&workload, &catalogue, &Request::default())?;
        let each = metrics::of_kernels(&analysis, kernels, &roofline, &mut own);
        notes.extend_from_slice(&own);
        for (id, mut counters) in ids.iter().zip(each) {
            counters.workload = all.len();
            join.kernels[id.0].counters = Some(counters.into());
        }
        let (ids, metrics) = (ids.into_iter().map(Some).collect(), analysis.metrics().to_vec());
        all.push(Counted { workload, selection, ids, roofline, metrics, notes: own });
    }
    Ok(all)
}

/// The kernels of `rows` as a study tells them apart: by name, build and size of grid.
pub fn counted_kernels(workload: &Workload, rows: &Rows) -> Vec<CountedKernel> {
    let mut join = Join::default();
    let kernels = Vec::from_iter(join_kernels(workload, rows, &mut join));
    join.label_variants();
    let labelled = |(kernel, id): (CountedKernel, KernelId)| CountedKernel {
        variant: join.kernels[id.0].variant.take(),
        ..kernel
    };
    kernels.into_iter().map(labelled).collect()
}

/// The same, each with the kernel of `join` that it is.
fn join_kernels(
    workload: &Workload,
    rows: &Rows,
    join: &mut Join,
) -> impl Iterator<Item = (CountedKernel, KernelId)> + use<> {
    let (dispatches, gpu) = (workload.dispatches(), workload.system.arch().and_then(Gpu::named));
    let key = |row: usize| (workload.kernel_name(&dispatches[row]), dispatches[row].launch);
    let (mut positions, mut records) = (HashMap::new(), Vec::new());
    for (name, launch) in rows.positions().iter().map(|&row| key(row)) {
        positions.entry((name, launch)).or_insert_with(|| {
            let variant =
                Variant { capture: workload.path.clone(), ..Variant::launched(gpu, launch) };
            records.push(Record { name, symbol: None, variant });
            records.len() - 1
        });
    }
    let ids = join.add(&records, |kernel| kernel.counters.is_none());
    let id_of = |row: usize| ids[positions[&key(row)]];
    let kernels = workload.kernels_by(rows, |row| id_of(row).0);
    let ids = Vec::from_iter(kernels.iter().map(|kernel| id_of(kernel.rows.positions()[0])));
    kernels.into_iter().zip(ids)
}
