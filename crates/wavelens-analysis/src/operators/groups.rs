//! Groups GPU operations by operator, module, line, phase and step.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use wavelens_timeline::{Attribution, CallId, TraceDigest, Work};

use super::rows::{ModuleRow, Row, StepPart, StepRow};

/// Rows by their key, in the order in which they were first asked for.
pub(super) struct Rows<K> {
    indices: HashMap<K, usize>,
    pub rows: Vec<Row>,
}

impl<K: Eq + std::hash::Hash> Rows<K> {
    pub fn new() -> Self {
        Self { indices: HashMap::default(), rows: Vec::new() }
    }

    pub fn index(&mut self, key: K, new: impl FnOnce() -> Row) -> usize {
        *self.indices.entry(key).or_insert_with(|| {
            self.rows.push(new());
            self.rows.len() - 1
        })
    }

    pub fn get(&mut self, key: K, new: impl FnOnce() -> Row) -> &mut Row {
        let index = self.index(key, new);
        &mut self.rows[index]
    }
}

/// The operations that have a launch.
pub(super) fn launched(trace: &Attribution) -> impl Iterator<Item = &Work> {
    trace.work.iter().filter(|work| work.launch.is_some())
}

/// A kernel goes to its innermost operator, or is a row by itself if it has none.
pub(super) fn by_operator(traces: &[&Attribution]) -> Vec<Row> {
    let mut rows = Rows::new();
    for &trace in traces {
        let (mut counted, mut names) = (HashSet::default(), Vec::new());
        for work in launched(trace) {
            let time = work.span.length();
            names.clear();
            for (id, call) in trace.chain(work.site.operator) {
                // An operator may call itself, as `aten::div` does for a scalar.
                if names.contains(&call.name) {
                    continue;
                }
                let row = rows.get(&trace[call.name], || Row::named(&trace[call.name]));
                row.calls += u64::from(counted.insert(id));
                if names.is_empty() {
                    row.add_own(time)
                } else {
                    row.gpu += time
                }
                names.push(call.name);
            }
            if names.is_empty() {
                let row = rows.get(&trace[work.name], || Row::named(&trace[work.name]));
                row.calls += 1;
                row.add_own(time);
            }
        }
    }
    rows.rows
}

/// A row for each label that `label` gives.
pub(super) fn by_label<'a>(
    traces: &[&'a Attribution],
    label: impl Fn(&'a Attribution, &Work) -> Option<&'a str>,
) -> Vec<Row> {
    let mut rows = Rows::new();
    for &trace in traces {
        for (work, name) in launched(trace).filter_map(|work| Some((work, label(trace, work)?))) {
            let row = rows.get(name, || Row::named(name));
            row.calls += 1;
            row.add_own(work.span.length());
        }
    }
    rows.rows
}

/// The tree of modules, each before those inside it, and the longest of these first.
pub(super) fn by_module(traces: &[&Attribution]) -> Vec<Row> {
    let (mut rows, mut parents) = (Rows::new(), Vec::<Option<usize>>::new());
    for &trace in traces {
        let mut row_of: HashMap<CallId, usize> = HashMap::default();
        for work in launched(trace) {
            let new = trace.chain(work.site.module).take_while(|(id, _)| !row_of.contains_key(id));
            for (id, call) in Vec::from_iter(new).into_iter().rev() {
                let (name, parent) = (&trace[call.name], call.parent.map(|parent| row_of[&parent]));
                let index = rows.index((parent, name), || {
                    parents.push(parent);
                    Row::named(name)
                });
                rows.rows[index].calls += 1;
                row_of.insert(id, index);
            }
            work.site
                .module
                .iter()
                .for_each(|id| rows.rows[row_of[id]].add_own(work.span.length()));
        }
    }
    let mut rows = rows.rows;
    let mut children: HashMap<Option<usize>, Vec<usize>> = HashMap::default();
    // A parent's row is older than its children's, so a row is whole by the time it is reached.
    for (index, &parent) in parents.iter().enumerate().rev() {
        let time = rows[index].gpu;
        parent.into_iter().for_each(|parent| rows[parent].gpu += time);
        children.entry(parent).or_default().push(index);
    }
    children.values_mut().for_each(|it| it.sort_by_key(|&index| (rows[index].gpu, Reverse(index))));
    let (mut tree, mut pending) = (Vec::new(), children.remove(&None).unwrap_or_default());
    while let Some(index) = pending.pop() {
        let above = std::iter::successors(parents[index], |&parent| parents[parent]);
        let mut parents = Vec::from_iter(above.map(|parent| rows[parent].name.clone()));
        parents.reverse();
        tree.push(Row { module: Some(ModuleRow { parents }), ..rows[index].clone() });
        pending.extend(children.remove(&Some(index)).unwrap_or_default());
    }
    tree
}

/// The steps in order. The k-th steps of one name on several ranks are one row.
pub(super) fn by_step(digests: &[&TraceDigest]) -> Vec<Row> {
    let mut rows = Rows::new();
    for (position, digest) in digests.iter().enumerate() {
        let Some(trace) = digest.attribution.as_deref() else { continue };
        let mut seen: HashMap<_, usize> = HashMap::default();
        let splits = digest.gpu.iter().flat_map(|gpu| &gpu.each_step);
        let indices =
            trace.steps.iter().zip(splits).enumerate().map(|(at, (&(name, span), &split))| {
                let repeat = *seen.entry(name).and_modify(|count| *count += 1).or_default();
                let index = rows.index((&trace[name], repeat), || Row::named(&trace[name]));
                let step = rows.rows[index].step.get_or_insert_with(StepRow::default);
                step.host = step.host.max(span.length());
                step.split.add(split);
                step.parts.push(StepPart { trace: position, step: at, split });
                index
            });
        let indices = Vec::from_iter(indices);
        for (work, step) in trace.work.iter().filter_map(|work| Some((work, work.step?))) {
            let row = &mut rows.rows[indices[step as usize]];
            row.calls += 1;
            row.add_own(work.span.length());
        }
    }
    rows.rows
}
