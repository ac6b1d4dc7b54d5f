//! The sections of `ops` one by one, for the report.

use wavelens_api::ops::{OperatorTable, Row};
use wavelens_core::demangle;
use wavelens_core::number::{bytes, grouped};

use super::page::{NAME_WIDTH, head, left_out_words, row_table, shape_words, time};
use crate::escape::shorten;
use crate::names::ShortNames;
use crate::page::{Block, Page};
use crate::table::{Table, Target};

const MOST_KERNELS: usize = 10;
/// A few operators take hundreds of tensors, and a few kernels have names of pages.
const LONGEST_NAME: usize = 240;

/// The heading of `all`, its roof, and what is in none of its rows.
pub fn of_head(all: &OperatorTable) -> Vec<Block> {
    Page::blocks(|page| head(page, all))
}

/// That, with the table of some of its `steps`.
pub fn of_steps(all: &OperatorTable, steps: &[Row]) -> Vec<Block> {
    Page::blocks(|page| {
        head(page, all);
        page.table(&row_table(all, steps));
    })
}

/// Or with that of its `first` rows, and the sum of the others.
pub fn of_rows(all: &OperatorTable, first: &[Row]) -> Vec<Block> {
    let rest = left_out_words(all, all.rows[first.len()..].iter().map(|row| row.own).collect());
    let rest = rest.map(|it| Block::Line(format!("{it} are not in the page.")));
    of_steps(all, first).into_iter().chain(rest).collect()
}

/// An operator with its type and shape, less shortened than in the table.
pub fn shape_name(row: &Row) -> String {
    let name = [demangle(&row.name)].into_iter().chain(shape_words(row));
    shorten(&Vec::from_iter(name).join(" "), LONGEST_NAME).into_owned()
}

/// What a call at one shape needs, and its kernels. `place` finds a kernel in the report.
pub fn of_shape(row: &Row, place: impl Fn(&str) -> Option<usize>) -> Vec<Block> {
    let Some(shape) = &row.shape else { return Vec::new() };
    let kernels = shape.kernels.iter().take(MOST_KERNELS).map(|it| (it, demangle(&it.name)));
    let (kernels, mut names) = (Vec::from_iter(kernels), ShortNames::default());
    let named = |name: &str| Target::Named(shorten(name, LONGEST_NAME).into_owned());
    let table = Table::of(&kernels)
        .number("GPU time", |(it, _)| time(it.gpu))
        .with_bars(|(it, _)| Some(it.gpu.0 as f64))
        .number("calls", |(it, _)| grouped(it.calls))
        .text("kernel", |(_, name)| names.shorten(name, NAME_WIDTH))
        .naming(|(_, name)| Some(place(name).map_or_else(|| named(name), Target::Kernel)));
    let needs = [
        shape.flops.map(|flops| format!("{} FLOPs", grouped(flops))),
        shape.bytes.map(|least| format!("at least {}", bytes(least as f64))),
    ];
    let needs = Vec::from_iter(needs.into_iter().flatten());
    Page::blocks(|page| {
        if !needs.is_empty() {
            page.field("a call", &needs.join(" and "));
        }
        shape.roof.iter().for_each(|roof| page.field("its roof", roof));
        page.table(&table.build());
        if shape.kernels.len() > MOST_KERNELS {
            page.line(&format!("These are the longest of its {} kernels.", shape.kernels.len()));
        }
    })
}
