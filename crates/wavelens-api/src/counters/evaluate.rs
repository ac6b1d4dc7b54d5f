//! Reads workloads, and answers a query for each.

use wavelens_analysis::counted_kernels;
use wavelens_core::Note;
use wavelens_counters::{Explanation, Roofline, Workload, find_sources};

use super::{CountedWorkload, Counters, CountersQuery, Parts};
use crate::{Capture, Error};

impl Capture {
    /// Answers `query` for each workload of this capture.
    pub fn counters(&self, query: &CountersQuery) -> Result<Counters, Error> {
        Counters::compare(&[(self, query)])
    }

    /// Its workloads, of which there is at least one.
    pub(super) fn workloads(
        &self,
        query: &CountersQuery,
        notes: &mut Vec<Note>,
    ) -> Result<Vec<Workload>, Error> {
        let sources = find_sources(&self.inventory);
        notes.extend_from_slice(self.inventory.notes());
        if sources.is_empty() {
            return Err(Error::NoCounters(self.place()).with_notes(notes.clone()));
        }
        let loaded = sources.iter().map(|it| {
            (it.is_named(), it.load_once(&self.memory, &query.specs, self.progress.clone()))
        });
        let loaded = wavelens_inputs::salvage(loaded, notes)?;
        let mut workloads = Vec::from_iter(loaded.into_iter().flatten());
        // GPUs of different kinds are different workloads, so naming a GPU may leave some out.
        let gpus = &query.filter.gpus;
        let has_gpu = |it: &Workload| it.dispatches().iter().any(|it| gpus.contains(&it.gpu));
        if workloads.iter().any(has_gpu) {
            workloads.retain(has_gpu);
        }
        Ok(workloads)
    }
}

impl Counters {
    /// Answers each capture's query, and sets the metrics of the others beside those of the first.
    /// Each of several captures must hold one workload.
    pub fn compare(sides: &[(&Capture, &CountersQuery)]) -> Result<Self, Error> {
        let mut all = Self::default();
        for &(capture, query) in sides {
            let workloads = capture.workloads(query, &mut all.notes)?;
            if let ([first, _, ..], [_, _, ..]) = (&workloads[..], sides) {
                let (place, count, first) = (capture.place(), workloads.len(), first.path.clone());
                return Err(Error::SeveralWorkloads { place, count, first });
            }
            let is_comparison = sides.len() > 1 && query.has_overall_values();
            for workload in workloads {
                let baseline = all.workloads.first().filter(|_| is_comparison);
                all.workloads.push(answer(workload, query, is_comparison, baseline)?);
            }
        }
        Ok(all)
    }
}

fn answer(
    workload: Workload,
    query: &CountersQuery,
    is_comparison: bool,
    baseline: Option<&CountedWorkload>,
) -> Result<CountedWorkload, Error> {
    let (mut filter, view) = (query.filter.clone(), query.view());
    filter.kernels.patterns.retain(|_| !query.only_kernels);
    let selection = match query.by_name {
        true => workload.select(&filter),
        false => workload.select_with(&filter, |rows| counted_kernels(&workload, rows)),
    }?;
    let catalogue = query.catalogue(&workload.system)?;
    let (kernels, rows) = (selection.kernels, selection.rows);
    let mut notes = [workload.notes.clone(), selection.notes].concat();

    // An overview is of the top kernel, or of the baseline's top kernel if it is here too.
    let is_filtered = !filter.kernels.is_all() || !filter.dispatches.is_empty();
    let followed = baseline.map(|it| &it.kernels[0]).and_then(|top| {
        let mut namesakes = kernels.iter().filter(|own| own.name == top.name);
        namesakes
            .clone()
            .find(|own| own.launch.grid_size == top.launch.grid_size)
            .or(namesakes.next())
    });
    let is_one_name = kernels.iter().all(|kernel| kernel.name == kernels[0].name);
    let focus = followed.or(kernels.first());
    let focus = focus.filter(|_| view.is_overview && (is_one_name || !is_filtered));

    let analysis = (query.has_overall_values() || query.has_parts())
        .then(|| query.analysis(&workload, &catalogue, &rows, is_comparison))
        .transpose()?;
    let metrics = analysis.as_ref().map(|analysis| {
        let values = analysis.evaluate(focus.map_or(&rows, |kernel| &kernel.rows));
        notes.extend([analysis.notes.clone(), analysis.warnings(&values)].concat());
        values
    });
    let metrics = metrics.filter(|_| query.has_overall_values());
    let placed = if view.is_overview { focus.map(std::slice::from_ref) } else { Some(&*kernels) };
    let roofline = placed.filter(|_| query.has_roofline()).map(|it| Roofline::new(&workload, it));
    notes.extend(roofline.iter().flat_map(|roofline| roofline.notes.clone()));
    let explain =
        |it: &String| Explanation::new(&workload, &catalogue, &query.request(), it, &rows);
    let explanations: Vec<_> = query.explain.iter().map(explain).collect::<Result<_, _>>()?;
    notes.extend(explanations.iter().flat_map(|explanation| explanation.notes.clone()));

    let before = baseline.and_then(|baseline| baseline.metrics.as_ref());
    let parts = |is_wanted: bool| analysis.clone().filter(|_| is_wanted);
    Ok(CountedWorkload {
        path: workload.path.to_string_lossy().into(),
        layout: workload.layout,
        system: workload.system.clone(),
        normalization: query.normalization,
        dispatches: rows.count(),
        baseline: baseline.map(|baseline| baseline.path.clone()),
        changes: metrics.as_ref().zip(before).map(|(own, before)| own.changes_from(before)),
        per_kernel: parts(query.per_kernel).map(|it| Parts::of_kernels(it, &kernels)),
        per_dispatch: parts(query.per_dispatch).map(|it| Parts::of_dispatches(it, &kernels)),
        notes: Note::merge(notes),
        focus: focus.map(|kernel| kernel.id),
        kernels,
        metrics,
        roofline,
        explanations,
        view,
        workload,
    })
}
