//! The page for people.

use std::cmp::Reverse;

use wavelens_api::ops::{By, OperatorTable, Ops, Row};
use wavelens_core::number::{amount, duration, grouped, percent};
use wavelens_core::{Nanos, counted, demangle};

use super::modules::{self, Folded};
use crate::escape::shorten;
use crate::names::{ShortNames, python_frame};
use crate::page::{Markup, Page};
use crate::table::{Builder, Table};

pub(super) const NAME_WIDTH: usize = 64;
/// An operator shares its column with its shape.
const OPERATOR_WIDTH: usize = 44;
/// Names with their shapes need more than a page of prose.
const WIDTH: usize = 132;
/// So many of the kernels without a launch are named where they are all that there is.
const UNLAUNCHED_KERNELS: usize = 10;

pub(super) fn time(time: Nanos) -> String {
    duration(time.0 as f64)
}

fn share(part: Nanos, whole: Nanos) -> String {
    percent(part.0 as f64, whole.0 as f64)
}

/// The first `top` rows of `ops`, which must have all of them.
pub fn page(ops: &Ops, top: usize, markup: Markup) -> Page {
    let (mut page, all) = (Page::new(markup), &ops.table);
    head(&mut page, all);
    let (table, left_out) = match all.by {
        By::Module => module_table(all, top, markup),
        _ => {
            let (shown, rest) = all.rows.split_at(top.min(all.rows.len()));
            (row_table(all, shown), rest.iter().map(|row| row.own).collect())
        }
    };
    page.gap();
    page.table(&table);
    left_out_words(all, left_out)
        .iter()
        .for_each(|it| page.line(&format!("{it}; --all shows them")));
    if all.rows.is_empty() {
        let mut names = ShortNames::default();
        let table = Table::of(all.unlaunched_kernels.iter().take(UNLAUNCHED_KERNELS))
            .number("GPU time", |it| time(it.gpu))
            .number("calls", |it| grouped(it.calls))
            .text("kernel", |it| names.shorten(&demangle(&it.name), NAME_WIDTH));
        page.section("Without a launch", &table.build());
    }
    page
}

/// `12 more rows with 3.40 ms (5.1%)`, from their own times.
pub(super) fn left_out_words(all: &OperatorTable, times: Vec<Nanos>) -> Option<String> {
    let (count, own) = (times.len() as u64, times.into_iter().sum());
    let rows = (count > 0).then(|| counted(grouped(count), "more row"))?;
    Some(format!("{rows} with {} ({})", time(own), share(own, all.gpu)))
}

/// `bf16 m=788 n=768 k=768 NT`
pub(super) fn shape_words(row: &Row) -> Option<String> {
    let words = row.shape.iter().flat_map(|it| [it.dtype, it.shape.as_deref()]).flatten();
    words.map(str::to_owned).reduce(|a, b| format!("{a} {b}"))
}

pub(super) fn head(page: &mut Page, all: &OperatorTable) {
    let (what, outside) = match all.by {
        By::Shape => ("operator and shape", ""),
        By::Operator => ("operator", ""),
        By::Module => ("module", "is in no module"),
        By::Line => ("Python function", "has no frame of your own code"),
        By::Step => ("the step that launched it", "was launched outside the steps"),
        By::Phase => ("phase", "is in no phase"),
        By::Collective => ("collective", "is no communication"),
    };
    let mut heading = format!("GPU time by {what}: {}", time(all.gpu));
    heading.extend((all.steps > 0).then(|| format!(", {}", counted(all.steps, "step"))));
    heading.extend((all.traces > 1).then(|| format!(", summed over {} traces", all.traces)));
    page.heading(&heading);
    if let Some(roof) = all.roof.filter(|_| all.by == By::Shape) {
        let (name, units, tbps) =
            (roof.name, roof.compute_units, amount(f64::from(roof.memory_gbps) / 1e3));
        let inferred = if roof.is_inferred { " (inferred from its sizes; see --gpu)" } else { "" };
        page.field("roof", &format!("{name} with {units} CUs and {tbps} TB/s{inferred}"));
    }
    let parts = [
        (all.unlaunched, "has no launch in the trace"),
        (all.unattributed - all.unlaunched, outside),
    ];
    let parts = parts.into_iter().filter(|(part, _)| part.0 > 0);
    let parts = Vec::from_iter(
        parts.map(|(part, why)| format!("{} ({}) {why}", time(part), share(part, all.gpu))),
    );
    if !parts.is_empty() {
        page.field("in no row", &parts.join("; "));
    }
}

pub(super) fn row_table(all: &OperatorTable, rows: &[Row]) -> Table {
    let mut names = ShortNames::default();
    let mut name = |row: &Row, width| names.shorten(&demangle(&row.name), width);
    let start = || {
        Table::of(rows)
            .number("GPU time", |it| time(it.own))
            .with_bars(|it| Some(it.own.0 as f64))
            .number("share", |it| share(it.own, all.gpu))
    };
    let calls = |it: &Row| grouped(it.calls);
    let table = match all.by {
        By::Shape => {
            let table = against_the_roof(start().number("calls", calls));
            let room = table.room(WIDTH);
            table.text("operator", |it| {
                let Some(shape) = shape_words(it) else { return name(it, room) };
                let operator = name(it, OPERATOR_WIDTH);
                shorten(&format!("{} {shape}", operator.trim_start_matches("aten::")), room)
                    .into_owned()
            })
        }
        By::Operator => start()
            .number("with inner", |it| (it.gpu > it.own).then(|| time(it.gpu)))
            .number("calls", calls)
            .text("operator", |it| name(it, NAME_WIDTH)),
        By::Step => steps(Table::of(rows).text("step", |it| name(it, OPERATOR_WIDTH))),
        By::Collective => start()
            .number("calls", calls)
            .number("waiting", |it| it.collective.as_ref()?.wait.map(time))
            .number("bytes", |it| it.collective.as_ref()?.message_bytes.map(grouped))
            .number("bus GB/s", |it| it.collective.as_ref()?.bus_gbps.map(amount))
            .number("ranks", |it| it.collective.as_ref()?.ranks)
            .text("group", |it| it.collective.as_ref()?.group.as_ref())
            .text("collective", |it| name(it, OPERATOR_WIDTH)),
        By::Phase => start().number("operations", calls).text("phase", |it| &it.name),
        By::Line | By::Module => start()
            .number("operations", calls)
            .text("function", |it| python_frame(&it.name, NAME_WIDTH)),
    };
    table.without_empty_columns()
}

fn against_the_roof(table: Builder<&Row>) -> Builder<&Row> {
    table
        .number("to gain", |it| it.shape.as_ref()?.above_roof.map(time))
        .with_bars(|it| Some(it.shape.as_ref()?.above_roof?.0 as f64))
        .number("of roof", |it| {
            let shape = it.shape.as_ref()?;
            if shape.beats_peaks {
                Some("above".into())
            } else {
                Some(percent(shape.pct_of_roof?, 100.0))
            }
        })
        .number("rate", |it| {
            let shape = it.shape.as_ref()?;
            match shape.dims.is_some() && shape.roof != Some("memory") {
                true => Some(format!("{} TFLOP/s", amount(shape.tflops?))),
                false => Some(format!("{} GB/s", amount(shape.tbps? * 1e3))),
            }
        })
}

fn steps(table: Builder<&Row>) -> Builder<&Row> {
    let split = |row: &Row| row.step.as_ref().filter(|_| row.calls > 0).map(|step| step.split);
    let some = |part: Nanos| (part.0 > 0).then(|| time(part));
    table
        .number("host", |it| Some(time(it.step.as_ref()?.host)))
        .number("GPU time", |it| time(it.gpu))
        .number("GPU span", |it| Some(time(split(it)?.span)))
        .number("compute", |it| some(split(it)?.compute))
        .number("exposed comm.", |it| some(split(it)?.exposed_comm))
        .number("exposed copies", |it| some(split(it)?.exposed_copy))
        .number("idle", |it| some(split(it)?.idle))
}

/// The `top` longest rows of the folded tree, and the own times of the others.
fn module_table(all: &OperatorTable, top: usize, markup: Markup) -> (Table, Vec<Nanos>) {
    let tree = modules::fold(&all.rows);
    // No module is longer than the one around it, so what is kept is still a tree.
    let mut ranked = Vec::from_iter(0..tree.len());
    ranked.sort_by_key(|&index| Reverse(tree[index].gpu));
    let rest = ranked.split_off(top.min(tree.len()));
    ranked.sort_unstable();
    let indent = if markup == Markup::Markdown { "\u{2003}" } else { "  " };
    let table = Table::of(ranked.iter().map(|&index| &tree[index]))
        .number("GPU time", |it| time(it.gpu))
        .number("share", |it| share(it.gpu, all.gpu))
        .number("self", |it| (it.own.0 > 0).then(|| time(it.own)))
        .number("calls", |it| grouped(it.calls))
        .text("module", |it: &Folded<'_>| indent.repeat(it.depth()) + &it.label());
    (table.build(), rest.into_iter().map(|index| tree[index].own).collect())
}
