//! The state of the data, the kernels that matter, and what to try first.

mod data;
mod kernel;
mod next;
mod outlook;

use wavelens_api::summary::{Summary, Verdict};
use wavelens_core::counted;
use wavelens_core::number::{duration, grouped, percent};

pub use self::kernel::gain;
pub use self::next::{Invocation, Spelling, Step};
use crate::names::{ShortNames, with_variant};
use crate::page::{Length, Markup, Page, SCREEN_LINES};
use crate::table::Table;

const NAME_WIDTH: usize = 50;

/// The most of each thing that a page shows.
#[derive(Clone, Copy)]
struct Limits {
    notes: usize,
    table_rows: usize,
    kernels: usize,
    findings: usize,
}

/// The page for `summary`, which is the answer to `invocation`.
pub fn page(summary: &Summary, invocation: impl Spelling, length: Length, markup: Markup) -> Page {
    let page = |limits, markup| limited_page(summary, invocation, limits, markup);
    if let Some(rows) = length.rows() {
        let notes = usize::MAX;
        return page(Limits { notes, table_rows: rows, kernels: rows, findings: rows }, markup);
    }
    let tightest = Limits { notes: 1, table_rows: 2, kernels: 1, findings: 1 };
    let tighter_and_tighter = [(6, 8, 5), (4, 5, 5), (3, 3, 5), (3, 3, 4), (2, 3, 3), (2, 2, 2)]
        .map(|(notes, table_rows, findings)| Limits { notes, table_rows, findings, ..tightest });
    let fits = |limits: &Limits| page(*limits, Markup::Text).height() <= SCREEN_LINES;
    page(tighter_and_tighter.into_iter().find(fits).unwrap_or(tightest), markup)
}

fn limited_page(
    summary: &Summary,
    invocation: impl Spelling,
    limits: Limits,
    markup: Markup,
) -> Page {
    let (mut page, kernels, mut subjects) =
        (Page::new(markup), &summary.kernels, summary.subjects());
    let subjects_left_out = subjects.len().saturating_sub(limits.kernels);
    subjects.truncate(limits.kernels);
    let is_listed = |at: &usize| *at < limits.table_rows || subjects.contains(at);
    let listed = Vec::from_iter((0..kernels.len()).filter(is_listed));
    let kernels_left_out = subjects_left_out.max(kernels.len() - listed.len());
    let notes_left_out = data::write(&mut page, summary, limits.notes);
    summary.run.findings.iter().for_each(|found| kernel::write_finding(&mut page, "Run:", found));
    summary.run.outlook.iter().for_each(|it| outlook::write(&mut page, it, limits.table_rows));
    if kernels.len() > subjects.len().min(1) {
        page.heading(&counted(grouped(kernels.len() as u64), "kernel"));
        page.table(&kernel_table(summary, &listed));
    }
    subjects.iter().for_each(|&at| kernel::write(&mut page, &kernels[at], limits.findings));
    let first = subjects.first().map(|&at| &kernels[at]);
    let findings = first.map_or(0, |it| it.assessment.findings.len());
    let left_out = [
        (notes_left_out, "note"),
        (kernels_left_out, "kernel"),
        (findings.saturating_sub(limits.findings), "finding"),
    ];
    next::write(&mut page, summary, first, &left_out, invocation);
    page
}

/// Gives each kernel, from its name and its variant, the label that it has in the table.
pub fn kernel_labels() -> impl FnMut(&str, Option<&str>) -> String {
    let mut names = ShortNames::default();
    move |name, variant| with_variant(variant, NAME_WIDTH, |width| names.shorten(name, width))
}

fn kernel_table(summary: &Summary, listed: &[usize]) -> Table {
    let mut label = kernel_labels();
    Table::of(listed.iter().map(|&at| &summary.kernels[at]))
        .number("time", |it| Some(percent(it.time_pct?, 100.0)))
        .number("calls", |it| it.calls.map(grouped))
        .number("mean", |it| {
            it.mean_ns.map(duration).or_else(|| Some(format!("{} cy", grouped(it.trace?.cycles.0))))
        })
        .text("verdict", |it| {
            Some(it.assessment.verdict).filter(|&it| it != Verdict::Unknown).map(Verdict::name)
        })
        .text("kernel", |it| label(&it.name, it.variant.as_deref()))
        .without_empty_columns()
}
