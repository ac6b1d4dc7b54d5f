//! The tree of modules with like layers folded, and as the stacks of a flame graph.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use wavelens_api::ops::Row;
use wavelens_core::Nanos;

use crate::flame::Stacks;

/// All the modules of one class at one place in the tree.
#[derive(Default)]
pub struct Folded<'a> {
    /// The classes from the root down to its own.
    classes: Vec<&'a str>,
    /// Their numbers and names.
    modules: BTreeSet<(Option<u64>, &'a str)>,
    /// How often they were called.
    pub calls: u64,
    /// Their GPU time, with that of the modules inside them.
    pub gpu: Nanos,
    /// Without that.
    pub own: Nanos,
}

/// PyTorch calls the modules of a class `Block_0`, `Block_1` and so on.
fn class_and_number(name: &str) -> (&str, Option<u64>) {
    let numbered =
        name.rsplit_once('_').and_then(|(class, number)| Some((class, Some(number.parse().ok()?))));
    numbered.unwrap_or((name, None))
}

fn path(row: &Row) -> impl Iterator<Item = &str> {
    row.module.iter().flat_map(|it| &it.parents).chain([&row.name]).map(String::as_str)
}

/// The modules of `rows`. Each comes before those inside it, and the longest of these first.
pub fn fold(rows: &[Row]) -> Vec<Folded<'_>> {
    let mut by_classes: HashMap<Vec<&str>, Folded<'_>> = HashMap::new();
    for row in rows {
        let classes = Vec::from_iter(path(row).map(|name| class_and_number(name).0));
        let folded =
            by_classes.entry(classes.clone()).or_insert(Folded { classes, ..Folded::default() });
        folded.modules.insert((class_and_number(&row.name).1, &row.name));
        folded.calls += row.calls;
        folded.gpu += row.gpu;
        folded.own += row.own;
    }
    let times: HashMap<_, _> =
        by_classes.iter().map(|(classes, it)| (classes.clone(), it.gpu)).collect();
    let mut tree = Vec::from_iter(by_classes.into_values());
    tree.sort_by_cached_key(|Folded { classes, .. }| {
        let level = |depth| (Reverse(times.get(&classes[..=depth]).copied()), classes[depth]);
        Vec::from_iter((0..classes.len()).map(level))
    });
    tree
}

impl Folded<'_> {
    /// 0 for an outermost module.
    pub fn depth(&self) -> usize {
        self.classes.len() - 1
    }

    /// Such as `Block_0 to Block_31 (32)`.
    pub fn label(&self) -> String {
        match (self.modules.first(), self.modules.last(), self.modules.len()) {
            (Some((_, first)), Some((_, last)), count @ 2..) => {
                format!("{first} to {last} ({count})")
            }
            (only, ..) => only.map_or("", |it| it.1).into(),
        }
    }
}

/// The own time of each row in nanoseconds, under the modules around it.
pub fn stacks(rows: &[Row]) -> Stacks {
    let mut stacks = Stacks::default();
    rows.iter().for_each(|row| stacks.add(path(row), row.own.0.unsigned_abs()));
    stacks
}
