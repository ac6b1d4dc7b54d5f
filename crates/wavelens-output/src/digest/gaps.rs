//! The longest idle gaps of a run as a table, for the report.

use wavelens_api::digest::Gap;
use wavelens_core::demangle;
use wavelens_core::number::duration;

use crate::idle;
use crate::names::ShortNames;
use crate::table::{Table, Target};

const NAME_WIDTH: usize = 64;

/// Each of `gaps` comes with its rank, if the run has several.
pub fn gap_table(gaps: &[(Option<u64>, Gap)]) -> Table {
    let mut names = ShortNames::default();
    Table::of(gaps)
        .number("idle", |(_, it)| duration(it.length.0 as f64))
        .with_bars(|(_, it)| Some(it.length.0 as f64))
        .number("at", |(_, it)| duration(it.at.0 as f64))
        .number("rank", |(rank, _)| *rank)
        .text("device", |(_, it)| &it.device)
        .text("why", |(_, it)| idle::words(&it.reason, |name| names.shorten(name, NAME_WIDTH)))
        .text("before", |(_, it)| names.shorten(&demangle(&it.before), NAME_WIDTH))
        .naming(|(_, it)| Some(Target::Named(demangle(&it.before))))
        .without_empty_columns()
}
