//! Two captures side by side: the change in time first, then where it came from.

pub mod blocks;
mod code;
mod kernel;
mod overview;
mod series;
mod words;

use std::collections::HashSet;

use wavelens_api::diff::{Comparison, KernelChange};
use wavelens_core::{Note, counted};

pub use self::series::series_page;
pub use self::words::headline;
use crate::page::{Length, Markup, Page, SCREEN_LINES};

/// The most of each thing that a page shows.
#[derive(Clone, Copy)]
struct Limits {
    notes: usize,
    /// The kernels that it goes into.
    kernels: usize,
    /// The rows of a main table. The others get half.
    rows: usize,
}

/// The page for `comparison`.
pub fn page(comparison: &Comparison, length: Length, markup: Markup) -> Page {
    let page = |limits, markup| limited_page(comparison, limits, markup);
    if let Some(rows) = length.rows() {
        return page(Limits { notes: usize::MAX, kernels: rows, rows }, markup);
    }
    let limits = |rows: usize| Limits { notes: rows / 2, kernels: 1, rows };
    let fits = |&rows: &usize| page(limits(rows), Markup::Text).height() <= SCREEN_LINES;
    page(limits((3..=12).rev().find(fits).unwrap_or(2)), markup)
}

/// Whether there is more to say of it than its row in the table of kernels.
fn has_details(kernel: &KernelChange) -> bool {
    kernel.profile.cost_unit.is_some()
        || !kernel.metrics.is_empty()
        || kernel.resources.iter().any(|figure| figure.has_moved())
        || kernel::untimed_build(kernel).is_some_and(|it| {
            it.has_changed() || kernel.resources.iter().any(|figure| figure.has_changed())
        })
}

fn limited_page(comparison: &Comparison, limits: Limits, markup: Markup) -> Page {
    let mut page = Page::new(markup);
    let is_one_kernel = comparison.kernels.len() == 1
        && comparison.only_before.is_empty()
        && comparison.only_after.is_empty();
    let subjects =
        Vec::from_iter(comparison.kernels.iter().filter(|it| is_one_kernel || has_details(it)));
    // The kernel that changed most leads if it was traced; otherwise the run does.
    let is_traced = |it: &KernelChange| it.sides.after.waves.is_some() && has_details(it);
    let kernel_leads = is_one_kernel || comparison.kernels.first().is_some_and(is_traced);
    let overview = |page: &mut Page| {
        comparison.run.iter().for_each(|run| overview::write_run(page, run, limits.rows));
        if !is_one_kernel {
            overview::write_kernels(page, comparison, limits.rows);
        }
    };
    if !kernel_leads {
        overview(&mut page);
    }
    subjects
        .iter()
        .take(limits.kernels)
        .for_each(|it| kernel::write(&mut page, it, limits.rows, limits.rows));
    if kernel_leads {
        overview(&mut page);
    }

    page.gap();
    // One note of each kind comes before any second one.
    let mut seen = HashSet::new();
    let (first, again): (Vec<&Note>, Vec<&Note>) =
        comparison.notes.iter().partition(|note| seen.insert(note.code));
    first
        .iter()
        .chain(&again)
        .take(limits.notes)
        .for_each(|note| page.field("note", &note.message));
    if limits.rows < usize::MAX {
        let left_out = [
            (subjects.len().saturating_sub(limits.kernels), "more kernel"),
            (comparison.notes.len().saturating_sub(limits.notes), "more note"),
        ];
        let left_out = left_out.into_iter().filter(|(count, _)| *count > 0);
        let left_out = String::from_iter(left_out.map(|(n, noun)| counted(n, noun) + ", "));
        page.field("left out", &format!("{left_out}smaller changes: add --all"));
    }
    page
}
