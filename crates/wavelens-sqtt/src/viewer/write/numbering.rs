//! The numbers by which a folder's files refer to instructions and kernels. Both follow address order.

use std::collections::BTreeMap;

use wavelens_code::Function;
use wavelens_core::Pc;

use crate::{Dispatch, Health, Totals};

/// The rows of `code.json`.
#[derive(Clone, Default)]
pub(super) struct Rows {
    /// By the start of each function, the row of its first instruction.
    firsts: BTreeMap<Pc, u32>,
    count: u32,
}

impl Rows {
    pub fn of(totals: &Totals) -> Self {
        let mut rows = Self::default();
        totals.functions.iter().for_each(|ran| rows.push(&ran.function));
        rows
    }

    /// Each function begins with a row for its name, so no instruction has row 0.
    fn push(&mut self, function: &Function) {
        self.firsts.insert(function.start, self.count + 1);
        self.count += 1 + function.instructions.len() as u32;
    }

    /// Adds the `functions`, unless that would move a row. Returns whether it did.
    pub fn extend<'a>(&mut self, functions: impl Iterator<Item = &'a Function>) -> bool {
        let mut functions = Vec::from_iter(functions);
        functions.sort_by_key(|function| function.start);
        let last = self.firsts.last_key_value().map(|(&start, _)| start);
        let is_in_order = functions.first().is_none_or(|first| last < Some(first.start));
        functions.into_iter().filter(|_| is_in_order).for_each(|function| self.push(function));
        is_in_order
    }

    /// The row of each instruction of `function`, which is 0 if it did not run.
    pub fn of_instructions(&self, function: &Function) -> impl Iterator<Item = u32> + use<> {
        let first = self.firsts.get(&function.start).copied();
        (0..function.instructions.len() as u32).map(move |at| first.map_or(0, |first| first + at))
    }

    /// Whether the functions that `all` has too are in the same rows there.
    pub fn agree_with(&self, all: &Self) -> bool {
        self.firsts.iter().all(|(start, first)| all.firsts.get(start).is_none_or(|it| it == first))
    }
}

/// A kernel as `occupancy.json` knows it.
#[derive(Clone, Copy)]
pub(super) struct Numbered<'a> {
    pub entry: Pc,
    pub number: u32,
    pub label: &'a str,
}

/// The number and label of each entry point.
pub(super) struct Kernels<'a> {
    dispatch: &'a Dispatch,
    by_entry: BTreeMap<Pc, (u32, String)>,
}

impl<'a> Kernels<'a> {
    pub fn new(dispatch: &'a Dispatch, totals: &Totals) -> Self {
        let mut labels = BTreeMap::from([(Pc::default(), Pc::default().to_string())]);
        for engine in &totals.engines {
            for &entry in &engine.entries {
                let (place, name) = (
                    dispatch.final_entry(entry, &engine.health),
                    dispatch.kernel_at(entry, &engine.health),
                );
                labels
                    .entry(place)
                    .or_insert_with(|| name.symbol.unwrap_or_else(|| place.to_string()));
            }
        }
        let kernels =
            labels.into_iter().zip(0..).map(|((place, label), number)| (place, (number, label)));
        Self { dispatch, by_entry: kernels.collect() }
    }

    pub fn labels(&self) -> BTreeMap<u32, String> {
        self.by_entry.values().cloned().collect()
    }

    /// The kernel behind the entry point in a record of the engine that has this `health`.
    pub fn at(&self, entry: Pc, health: &Health) -> Numbered<'_> {
        let entry = self.dispatch.final_entry(entry, health);
        let (number, label) = &self.by_entry[&entry];
        Numbered { entry, number: *number, label }
    }
}
