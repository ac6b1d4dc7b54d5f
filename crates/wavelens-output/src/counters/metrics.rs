//! Metrics as tables for people.

use std::io;

use rayon::prelude::*;
use wavelens_core::counted;
use wavelens_counters::{Analysis, Change, Metric, PERCENT_OF_PEAK, Reading, Value, Values};

use super::grid::Grid;
use super::page::Page;
use super::text::kernel_label;
use super::{Part, Report, Style};
use crate::escape::shorten;
use crate::names::short_name;
use crate::page::WIDTH;

/// Up to this many metrics stand side by side, with a row for each kernel or dispatch.
const MAX_SIDE_BY_SIDE: usize = 8;
/// How many kernels or dispatches are laid out in parallel.
const BATCH: usize = 32;
const LABELS: [&str; 2] = ["Id", "Metric"];
const NAME_WIDTH: usize = 28;
/// Rows of the speed of light that seldom decide anything, and that an overview has no room for.
const MINOR: [&str; 8] = [
    "cu.active",
    "branch.utilization",
    "fabric.write_latency",
    "scalar_cache.hit_rate",
    "scalar_cache.bandwidth",
    "icache.bandwidth",
    "icache.latency",
    "valu.iops",
];

pub(super) fn write(page: &mut Page<'_>, report: &Report<'_>) -> io::Result<()> {
    match (report.values, report.baseline) {
        (Some(values), Some((baseline, before))) => {
            page.heading(&format!("Compared with {}", baseline.path.display()))?;
            report
                .focus
                .iter()
                .try_for_each(|kernel| page.line(&format!("For {}", kernel_label(kernel))))?;
            comparison(page, &values.changes_from(before), report.is_overview)?;
        }
        (Some(values), None) if report.is_overview => overview(page, report, values)?,
        (Some(values), None) => tables(page, values)?,
        (None, _) => {}
    }
    if let Some(analysis) = report.per_kernel {
        parts(page, "Per kernel", analysis, report.kernel_parts())?;
    }
    if let Some(analysis) = report.per_dispatch {
        parts(page, "Per dispatch", analysis, report.dispatch_parts())?;
    }
    Ok(())
}

pub(super) fn table_heading(Metric { id, section, .. }: &Metric) -> String {
    format!("{}.{} {}", id.panel, id.table, section.table)
}

fn is_same_table(a: &Metric, b: &Metric) -> bool {
    (a.id.panel, a.id.table) == (b.id.panel, b.id.table)
}

fn is_minor(metric: &Metric) -> bool {
    metric.key.as_deref().is_some_and(|key| MINOR.contains(&key))
}

fn tables(page: &mut Page<'_>, values: &Values<'_>) -> io::Result<()> {
    let readings: Vec<_> = values.readings().collect();
    for rows in readings.chunk_by(|a, b| is_same_table(a.metric, b.metric)) {
        page.heading(&table_heading(rows[0].metric))?;
        page.grid(table(rows, page.style))?;
    }
    Ok(())
}

fn table(rows: &[Reading<'_>], style: Style) -> Grid {
    let mut names: Vec<&str> = Vec::new();
    for (name, _) in rows.iter().flat_map(|row| row.values()) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let heading =
        |&name: &&str| if name == PERCENT_OF_PEAK { "% of Peak" } else { name }.to_owned();
    let mut table = Grid::new(&LABELS, names.iter().map(heading), "Unit");
    for row in rows {
        let (unit, scale) = style.unit(&row.metric.unit);
        // A reason is given once, and a metric that has no peak needs none.
        let mut last_reason = None;
        let cells = names.iter().enumerate().map(|(at, name)| match row.value(name) {
            Some(value @ Value::Number(_)) => style.value(value, scale),
            Some(Value::Undefined) if at > 0 => "-".into(),
            Some(reason)
                if *name != PERCENT_OF_PEAK && last_reason.replace(reason) != Some(reason) =>
            {
                reason.to_string()
            }
            _ => "-".into(),
        });
        let labels = [row.metric.id.to_string(), row.metric.name.clone()];
        table.row(labels.into_iter().chain(cells).chain([unit.to_owned()]));
    }
    table
}

/// The metrics that say something, and a line for each kind of those that do not.
fn overview(page: &mut Page<'_>, report: &Report<'_>, values: &Values<'_>) -> io::Result<()> {
    let subject =
        report.focus.map_or_else(|| counted(values.rows.count(), "dispatch"), kernel_label);
    let readings: Vec<_> = values.readings().filter(|row| !is_minor(row.metric)).collect();
    let is_crowded = readings.len() > MAX_SIDE_BY_SIDE;
    for rows in readings.chunk_by(|a, b| is_same_table(a.metric, b.metric)) {
        let is_zero =
            |row: &Reading<'_>| row.values().next().is_some_and(|(_, v)| *v == Value::Number(0.0));
        let (mut quiet, telling): (Vec<Reading<'_>>, Vec<_>) = rows
            .iter()
            .partition(|row| is_crowded && (row.headline().number().is_none() || is_zero(row)));
        page.heading(&format!("{} of {subject}", rows[0].metric.section.table))?;
        page.grid(table(&telling, page.style))?;
        let reason = |row: &Reading<'_>| {
            if is_zero(row) { "zero".into() } else { row.headline().to_string() }
        };
        quiet.sort_by_cached_key(reason);
        for alike in quiet.chunk_by(|a, b| reason(a) == reason(b)) {
            let names: Vec<_> = alike.iter().map(|row| row.metric.name.as_str()).collect();
            let line = format!("{} ({}): {}", reason(&alike[0]), names.len(), names.join(", "));
            page.line(&shorten(&line, WIDTH - 4))?;
        }
    }
    Ok(())
}

fn comparison(page: &mut Page<'_>, changes: &[Change<'_>], is_overview: bool) -> io::Result<()> {
    let style = page.style;
    let says_nothing = |value: &Value| value.number().is_none_or(|number| number == 0.0);
    let is_shown = |change: &&Change<'_>| {
        change.is_main
            && !(is_overview
                && (is_minor(change.metric)
                    || says_nothing(change.baseline) && says_nothing(change.value)))
    };
    let changes: Vec<_> = changes.iter().filter(is_shown).collect();
    for rows in changes.chunk_by(|a, b| is_same_table(a.metric, b.metric)) {
        let mut table =
            Grid::new(&LABELS, ["Baseline", "This", "Change"].map(String::from), "Unit");
        for change in rows {
            let (unit, scale) = style.unit(&change.metric.unit);
            table.row([
                change.metric.id.to_string(),
                label(change.metric, change.value_name),
                style.value(change.baseline, scale),
                style.value(change.value, scale),
                change.percent().map_or("-".into(), |percent| format!("{percent:+.1}%")),
                unit.to_owned(),
            ]);
        }
        page.heading(&table_heading(rows[0].metric))?;
        page.grid(table)?;
    }
    Ok(())
}

fn label(metric: &Metric, value_name: &str) -> String {
    match value_name {
        "Avg" | "Value" => metric.name.clone(),
        _ => format!("{}: {value_name}", metric.name),
    }
}

fn parts<'a>(
    page: &mut Page<'_>,
    title: &str,
    analysis: &Analysis<'_>,
    mut parts: impl Iterator<Item = Part<'a>>,
) -> io::Result<()> {
    if analysis.metrics().len() <= MAX_SIDE_BY_SIDE {
        page.heading(title)?;
        return side_by_side(page, parts);
    }
    let style = page.style;
    loop {
        let batch: Vec<_> = parts.by_ref().take(BATCH).collect();
        if batch.is_empty() {
            return Ok(());
        }
        for text in batch.par_iter().map(|part| in_full(part, style)).collect::<Vec<_>>() {
            page.out.write_all(&text?)?;
        }
    }
}

fn in_full(Part { kernel, dispatch, values }: &Part<'_>, style: Style) -> io::Result<Vec<u8>> {
    let which = match dispatch {
        Some(dispatch) => format!("Dispatch {} on GPU {}", dispatch.id, dispatch.gpu),
        None => counted(kernel.rows.count(), "dispatch"),
    };
    let mut text = vec![b'\n'];
    let mut page = Page { out: &mut text, style };
    page.title(&format!("{which} of {}", kernel_label(kernel)))?;
    tables(&mut page, values)?;
    Ok(text)
}

/// A heading on two lines, broken at the space nearest its middle, with its unit on a third.
fn stacked(name: &str, unit: &str) -> [String; 3] {
    let middle =
        name.match_indices(' ').map(|(at, _)| at).min_by_key(|at| at.abs_diff(name.len() / 2));
    let (top, bottom) = name.split_at(middle.unwrap_or(name.len()));
    [top, bottom.trim_start(), unit].map(str::to_owned)
}

fn side_by_side<'a>(page: &mut Page<'_>, parts: impl Iterator<Item = Part<'a>>) -> io::Result<()> {
    let (style, mut parts) = (page.style, parts.peekable());
    let Some(first) = parts.peek() else { return Ok(()) };
    let lead = if first.dispatch.is_some() { ["Dispatch", "GPU"] } else { ["Id", "Calls"] };
    let mut headings = Vec::from(lead.map(|name| stacked(name, "")));
    for reading @ Reading { metric, .. } in first.values.readings() {
        let unit = style.unit(&metric.unit).0;
        headings.extend(reading.main_values().map(|(name, _)| stacked(&label(metric, name), unit)));
    }
    let top =
        |lines: &[String; 3]| if style.is_markdown { lines.join(" ") } else { lines[0].clone() };
    let mut table = Grid::new(&[], headings.iter().map(top), "Kernel");
    for line in
        (1..3).filter(|&line| !style.is_markdown && headings.iter().any(|h| !h[line].is_empty()))
    {
        table.row(headings.iter().map(|heading| heading[line].clone()));
    }
    for Part { kernel, dispatch, values } in parts {
        let mut row = match dispatch {
            Some(dispatch) => vec![dispatch.id.to_string(), dispatch.gpu.to_string()],
            None => vec![kernel.id.to_string(), kernel.rows.count().to_string()],
        };
        for reading in values.readings() {
            let (_, scale) = style.unit(&reading.metric.unit);
            row.extend(reading.main_values().map(|(_, value)| style.value(value, scale)));
        }
        table.row(row.into_iter().chain([short_name(&kernel.name, NAME_WIDTH)]));
    }
    page.grid(table)
}
