//! The page for people: what was sampled, why waves stood still, and where.

use std::collections::BTreeSet;

use wavelens_core::counted;
use wavelens_samples::{Counts, Profile};

use super::tables::{self, Tables, kernel_name, short_name};
use super::{Ranked, Rows, View, instructions, lines};
use crate::escape;
use crate::number::{grouped, percent};
use crate::table::Table;

const DEFAULT_ROWS: usize = 15;
/// Fewer where a table of kernels shares the screen.
const ROWS_UNDER_KERNELS: usize = 10;
const STALLS_SHOWN: usize = 4;
const KERNELS_SHOWN: usize = 3;
const NAME_WIDTH: usize = 80;
/// With fewer samples, a share can be off by more than two points.
const ENOUGH_SAMPLES: u64 = 2_500;

enum Block {
    Lines(Vec<String>),
    Table(String, Table),
}

/// The page for a terminal.
pub fn text(profile: &Profile, view: View) -> String {
    let blocks = blocks(profile, view).into_iter().map(|block| match block {
        Block::Lines(lines) => {
            lines.iter().map(|it| format!("{}\n", escape::terminal(it))).collect()
        }
        Block::Table(title, table) => format!("{}\n{}", escape::terminal(&title), table.to_text()),
    });
    blocks.collect::<Vec<String>>().join("\n")
}

/// The same page in Markdown.
pub fn markdown(profile: &Profile, view: View) -> String {
    let blocks = blocks(profile, view).into_iter().map(|block| match block {
        Block::Lines(lines) => {
            lines.iter().map(|it| format!("- {}\n", escape::markdown(it))).collect()
        }
        Block::Table(title, table) => {
            format!("## {}\n\n{}", escape::markdown(&title), table.to_markdown())
        }
    });
    blocks.collect::<Vec<String>>().join("\n")
}

fn blocks(profile: &Profile, view: View) -> Vec<Block> {
    if profile.kernels.is_empty() {
        return vec![Block::Lines(vec!["No PC samples.".into()])];
    }
    let total = profile.counts();
    let mut blocks = vec![Block::Lines(head(profile, &total))];
    if !total.stall_reasons.is_empty() {
        let shown = total.stall_reasons.len().min(view.top.unwrap_or(0).max(STALLS_SHOWN));
        let title = title("Stall reasons", shown, total.stall_reasons.len());
        blocks.push(Block::Table(title, tables::stalls(&total, shown)));
    }
    let has_several = profile.kernels.len() > 1;
    let tables =
        Tables { whole: total.samples, shows_rank: has_several && view.rows != Rows::Listing };
    let shares_screen = has_several && view.rows != Rows::Kernels;
    let limit = view.top.unwrap_or(if shares_screen { ROWS_UNDER_KERNELS } else { DEFAULT_ROWS });
    let kernels = |ranks: BTreeSet<usize>| {
        let all = profile.kernels.iter().zip(1..);
        let shown: Vec<_> = all.filter(|(_, rank)| ranks.contains(rank)).collect();
        Block::Table(title("Kernels", shown.len(), profile.kernels.len()), tables.kernels(&shown))
    };
    match view.rows {
        Rows::Kernels => blocks.push(kernels((1..=limit.min(profile.kernels.len())).collect())),
        Rows::Listing => blocks.extend(listing(profile, &tables)),
        Rows::Instructions => {
            let (rows, all) = top(instructions(profile, view.rows), limit);
            blocks.extend(has_several.then(|| kernels(ranks_to_name(&rows))));
            blocks.push(Block::Table(
                title("Instructions", rows.len(), all),
                tables.instructions(&rows),
            ));
        }
        Rows::Lines => {
            let (rows, all) = top(lines(profile), limit);
            blocks.extend(has_several.then(|| kernels(ranks_to_name(&rows))));
            blocks.push(Block::Table(title("Source lines", rows.len(), all), tables.lines(&rows)));
        }
    }
    if view.rows != Rows::Kernels {
        blocks.extend(Some(hints(profile, &total)).filter(|it| !it.is_empty()).map(Block::Lines));
    }
    blocks
}

fn top<T>(mut rows: Vec<T>, limit: usize) -> (Vec<T>, usize) {
    let all = rows.len();
    rows.truncate(limit);
    (rows, all)
}

/// The first few kernels, and those that `rows` refer to.
fn ranks_to_name<T>(rows: &[Ranked<'_, T>]) -> BTreeSet<usize> {
    rows.iter().map(|row| row.rank).chain(1..=KERNELS_SHOWN).collect()
}

fn title(name: &str, shown: usize, all: usize) -> String {
    if shown < all { format!("{name}, {shown} of {}", grouped(all as u64)) } else { name.into() }
}

fn listing(profile: &Profile, tables: &Tables) -> Vec<Block> {
    let all = instructions(profile, Rows::Listing);
    let block = |rows: &[Ranked<'_, _>]| {
        let kernel = rows[0].kernel;
        let title = format!(
            "{}: {}",
            kernel_name(kernel),
            counted(grouped(kernel.counts.samples), "sample")
        );
        Block::Table(title, tables.instructions(rows))
    };
    all.chunk_by(|a, b| a.rank == b.rank).map(block).collect()
}

fn head(profile: &Profile, total: &Counts) -> Vec<String> {
    let method = match total.stochastic() {
        0 if total.samples > 0 => "host-trap sample",
        stochastic if stochastic == total.samples && stochastic > 0 => "stochastic sample",
        _ => "sample",
    };
    let mut first = counted(grouped(total.samples), method);
    if profile.filtered_out > 0 {
        first += &format!(" (of {})", grouped(total.samples + profile.filtered_out));
    }
    first += &match &profile.kernels[..] {
        [only] if only.name.is_none() => String::new(),
        [only] => format!(" in {}", short_name(only, NAME_WIDTH)),
        several => {
            let named = several.iter().filter(|kernel| kernel.name.is_some()).count();
            let rest = if named < several.len() { " and unknown dispatches" } else { "" };
            format!(" in {}{rest}", counted(named, "kernel"))
        }
    };
    let gpu = profile.kernels[0].agent.as_ref();
    let gpu = gpu.filter(|&gpu| profile.kernels.iter().all(|it| it.agent.as_ref() == Some(gpu)));
    first.extend(gpu.map(|gpu| format!(" on {}", gpu.name)));
    if profile.processes.len() > 1 {
        first += &format!(", from {}", counted(profile.processes.len(), "process"));
    }

    let of = |most: Option<u32>| most.map(|most| format!(" of {most}")).unwrap_or_default();
    let (lanes, slots) =
        (of(gpu.map(|it| it.wave_size)), of(gpu.and_then(|it| it.max_waves_per_cu)));
    let facts = [
        total
            .issue_rate
            .get()
            .map(|it| format!("{} issued, {} stalled", percent(it, 1.0), percent(1.0 - it, 1.0))),
        total.simd_idle.get().map(|it| format!("no pipe advanced in {}", percent(it, 1.0))),
        total.active_lanes.get().map(|it| format!("{it:.1}{lanes} lanes active")),
        total.waves.get().map(|it| format!("{it:.1}{slots} waves per CU")),
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join("; ");
    [first, facts].into_iter().filter(|line| !line.is_empty()).collect()
}

/// What a reader must know so as not to over-read the table.
fn hints(profile: &Profile, total: &Counts) -> Vec<String> {
    let all = || profile.kernels.iter().flat_map(|kernel| &kernel.instructions);
    let mut hints = Vec::new();
    if (1..ENOUGH_SAMPLES).contains(&total.samples) {
        // Two standard errors, at the share where they are widest.
        let points = 100.0 / (total.samples as f64).sqrt();
        hints.push(format!("With so few samples, a share can be off by {points:.0} points."));
    }
    if total.samples > total.stochastic() {
        hints.push(
            "A host trap can land up to two instructions off: look at the neighbours too.".into(),
        );
    }
    if all().any(|it| it.pc.is_none()) {
        hints.push(
            "CSV has no addresses, so equal instructions of one line share a row; JSON has them."
                .into(),
        );
    }
    if all().all(|it| it.source.frames().is_empty()) {
        hints.push("Compile with -gline-tables-only to see source lines.".into());
    }
    hints
}
