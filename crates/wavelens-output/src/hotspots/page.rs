//! The page for people: the costliest rows of one kernel.

use std::path::Path;

use wavelens_api::Source;
use wavelens_api::hotspots::{By, GroupRow, HeldBy, Hotspots, InstructionRow, ProfileRows};
use wavelens_core::counted;
use wavelens_core::number::{grouped, percent, whole};

use super::phases;
use crate::escape::shorten;
use crate::names::{short_name, short_place, title};
use crate::page::{Markup, Page, WIDTH};
use crate::table::{Builder, Table};

const DEFAULT_ROWS: usize = 15;
const CAUSES_SHOWN: usize = 5;
const SOURCE_WIDTH: usize = 20;
/// A share below this is left blank, so that the eye finds the others.
const LEAST_SHARE: f64 = 0.0005;

/// The first profile that has rows, at most `top` of them.
pub fn page(hotspots: &Hotspots, top: Option<usize>, markup: Markup) -> Page {
    let (mut page, top) = (Page::new(markup), top.unwrap_or(DEFAULT_ROWS));
    let is_shown =
        |it: &&ProfileRows| hotspots.by != By::Neighbour || !it.rows.instructions().is_empty();
    let Some(profile) = hotspots.profiles.iter().find(is_shown) else {
        page.heading("No instruction can be placed; the notes say why.");
        return page;
    };
    page.heading(&title(&profile.kernel, profile.variant.as_deref(), WIDTH));
    page.line(&overview(profile));
    page.gap();
    match hotspots.by {
        By::Instruction => instructions(&mut page, profile, top),
        By::Neighbour => page.table(&listing(profile)),
        By::Line | By::Function => groups(&mut page, profile, hotspots.by, top),
        By::Phase => {
            phases::write_phases(&mut page, profile.rows.phases(), profile.main_loop.as_ref())
        }
        By::Loop if profile.rows.loops().is_empty() => page.line("No loop ran."),
        By::Loop => page.table(&loops(profile, top)),
    }
    if let others @ 1.. = hotspots.profiles.len() - 1 {
        page.gap();
        page.line(&format!(
            "{}: choose with --kernel or --dispatch.",
            counted(others, "more kernel")
        ));
    }
    page
}

fn overview(profile: &ProfileRows) -> String {
    match profile.trace {
        Some(trace) => format!(
            "{} in {}: {} of {} resident cycles are exposed (no pipe works)",
            counted(grouped(trace.waves), "wave"),
            counted(trace.dispatches, "dispatch"),
            percent(trace.exposed_cycles, trace.resident_cycles),
            whole(trace.resident_cycles),
        ),
        None => counted(whole(profile.whole()), "PC sample"),
    }
}

fn share(profile: &ProfileRows, cost: impl Into<Option<f64>>) -> Option<String> {
    let cost = cost.into().filter(|&cost| cost >= LEAST_SHARE * profile.whole())?;
    Some(percent(cost, profile.whole()))
}

fn cost_heading(profile: &ProfileRows) -> &'static str {
    if profile.trace.is_some() { "exposed" } else { "samples" }
}

fn hex(address: Option<u64>) -> Option<String> {
    Some(format!("{:#x}", address?))
}

fn place(source: &Source) -> Option<String> {
    Some(short_place(source.frames().first()?, SOURCE_WIDTH))
}

/// Ends a table with each row's address, instruction and source, in the room that is left.
fn with_code<'a, R: Copy>(table: Builder<R>, code: impl Fn(R) -> &'a InstructionRow) -> Table {
    let table = table.number("address", |it| hex(code(it).address));
    let source_width = table.rows().filter_map(|it| place(&code(it).source)).map(|it| it.len() + 2);
    let width = table.room(WIDTH.saturating_sub(source_width.max().unwrap_or(0)));
    let table = table.text("instruction", |it| shorten(&code(it).instruction, width));
    let has_source = table.rows().any(|it| place(&code(it).source).is_some());
    table.when(has_source, |table| table.text("source", |it| place(&code(it).source))).build()
}

fn cycles_per_hit(row: &InstructionRow) -> Option<String> {
    Some(whole(row.latency?.0 as f64 / row.hits.filter(|&hits| hits > 0)? as f64))
}

/// Those whose `value` is above 0, largest first.
fn ranked<R>(rows: &[R], value: impl Fn(&R) -> f64) -> Vec<&R> {
    let mut ranked = Vec::from_iter(rows.iter().filter(|row| value(row) > 0.0));
    ranked.sort_by(|a, b| value(b).total_cmp(&value(a)));
    ranked
}

/// How many of the `ranked` rows to show. A flat profile has its `top` rows, however small.
fn shown<R>(profile: &ProfileRows, ranked: &[R], top: usize, value: impl Fn(&R) -> f64) -> usize {
    match ranked.partition_point(|row| share(profile, value(row)).is_some()) {
        0 => top.min(ranked.len()),
        visible => top.min(visible),
    }
}

fn instructions(page: &mut Page, profile: &ProfileRows, top: usize) {
    let rows = profile.rows.instructions();
    let costly = ranked(rows, InstructionRow::cost);
    let (shown, rest) = costly.split_at(shown(profile, &costly, top, |it| it.cost()));
    let stalls: i64 = rows.iter().filter_map(|row| Some(row.stall?.0)).sum();
    let table = Table::of(shown.iter().copied())
        .number(cost_heading(profile), |it| percent(it.cost(), profile.whole()))
        .when(profile.trace.is_none(), |table| table.number("count", |it| it.samples.map(grouped)))
        .when(profile.trace.is_some(), |table| {
            table
                .number("stalls", |it| Some(percent(it.stall?.0 as f64, stalls as f64)))
                .number("hidden", |it| Some(percent(it.hidden?, (it.latency? + it.idle?).0 as f64)))
                .number("cycles", cycles_per_hit)
        });
    page.table(&with_code(table, |it| it));
    if !rest.is_empty() {
        let cost = percent(rest.iter().map(|it| it.cost()).sum(), profile.whole());
        page.line(&format!(
            "{cost} in {}",
            counted(grouped(rest.len() as u64), "more instruction")
        ));
    }
    page.section(
        "What the waits wait for (lead: cycles from the access to its wait)",
        &awaited(profile),
    );
    page.section("What held the last wave to reach each barrier", &barriers(profile));
}

fn awaited(profile: &ProfileRows) -> Table {
    let rows = profile.rows.instructions();
    let blamed = ranked(rows, |it| it.blamed.unwrap_or(0.0)).into_iter().take(CAUSES_SHOWN);
    let table = Table::of(blamed.filter(|it| share(profile, it.blamed).is_some()))
        .number("blamed", |it| share(profile, it.blamed))
        .number("wait at", |it| hex(it.awaited_at))
        .number("lead", |it| it.lead_cycles.map(whole))
        .when(rows.iter().any(|it| it.memory_latency.is_some()), |table| {
            table.number("latency", |it| it.memory_latency.map(whole))
        });
    with_code(table, |it| it)
}

fn barriers(profile: &ProfileRows) -> Table {
    let rows = profile.rows.instructions();
    let held = ranked(rows, InstructionRow::cost).into_iter().filter_map(|barrier| {
        let HeldBy::Address(address) = share(profile, barrier.exposed).and(barrier.held_by)? else {
            return None;
        };
        Some((barrier, rows.iter().find(|row| row.address == Some(address))?))
    });
    let table = Table::of(held.take(CAUSES_SHOWN))
        .number("exposed", |(barrier, _)| share(profile, barrier.exposed))
        .number("barrier at", |(barrier, _)| hex(barrier.address));
    with_code(table, |(_, cause)| cause)
}

/// Instructions are whole here, as what ends one (`lds`, `nt`, an offset) may be what matters.
fn listing(profile: &ProfileRows) -> Table {
    Table::of(profile.rows.instructions())
        .number("", |it| profile.marked.contains(&it.address?).then_some(">"))
        .number(cost_heading(profile), |it| share(profile, it.cost()))
        .number("blamed", |it| share(profile, it.blamed))
        .number("hits", |it| it.hits.filter(|&hits| hits > 0).map(grouped))
        .number("cycles", cycles_per_hit)
        .number("address", |it| hex(it.address))
        .text("source", |it| place(&it.source))
        .text("instruction", |it| &it.instruction)
        .without_empty_columns()
}

fn groups(page: &mut Page, profile: &ProfileRows, by: By, top: usize) {
    // A caller with no cost of its own can still be where the time goes.
    let weight = |it: &GroupRow| it.inclusive_cost().max(it.blamed.unwrap_or(0.0));
    let (all, groups) = (profile.rows.groups().len(), ranked(profile.rows.groups(), weight));
    let top = shown(profile, &groups, top, |it| weight(it));
    let table = Table::of(groups.into_iter().take(top))
        .number(cost_heading(profile), |it| share(profile, it.cost()))
        .number("with inlined", |it| percent(it.inclusive_cost(), profile.whole()))
        .when(profile.trace.is_some(), |table| {
            table.number("blamed", |it| share(profile, it.blamed))
        })
        .text(if by == By::Line { "source" } else { "function" }, |it| match by {
            _ if it.name.is_empty() => "(no line; compile with -gline-tables-only)".into(),
            By::Line => last_folders(&it.name),
            _ => short_name(&it.name, 64),
        });
    page.table(&table.build());
    if all > top {
        page.line(&format!("and {} more", grouped((all - top) as u64)));
    }
}

/// `detail/dot.h:7`: one folder tells files of one name apart.
fn last_folders(place: &str) -> String {
    let above = Path::new(place).ancestors().nth(2).unwrap_or(Path::new(""));
    Path::new(place).strip_prefix(above).map_or(place.into(), |end| end.display().to_string())
}

fn loops(profile: &ProfileRows, top: usize) -> Table {
    let all = profile.rows.loops();
    let least = ranked(all, |it| it.time_pct).get(top - 1).map_or(0.0, |it| it.time_pct);
    Table::of(all.iter().filter(|it| it.time_pct >= least).take(top))
        .number("time", |it| percent(it.time_pct, 100.0))
        .number("exposed", |it| share(profile, it.exposed))
        .number("iterations", |it| it.iterations.map(grouped))
        .number("cycles p50", |it| it.cycles_p50.map(grouped))
        .number("p90", |it| it.cycles_p90.map(grouped))
        .number("matrix", |it| Some(percent(it.matrix_pct.filter(|&pct| pct > 0.0)?, 100.0)))
        .text("loop", |it| {
            let [begin, end] = [it.begin, it.end].map(|at| hex(at).unwrap_or_default());
            format!("{}{begin}-{end}", "· ".repeat(it.depth as usize - 1))
        })
        .text("source", |it| place(&it.source))
        .without_empty_columns()
}
