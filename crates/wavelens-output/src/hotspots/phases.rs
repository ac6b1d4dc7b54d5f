//! One iteration of the main loop, drawn phase by phase.

use wavelens_api::hotspots::{LoopRow, Phase};
use wavelens_core::number::{bytes, whole};

use crate::names::short_place;
use crate::page::{Page, WIDTH};
use crate::table::Table;

const BAR_WIDTH: f64 = 12.0;

/// The `phases` of `main_loop`, or else of a whole wave.
pub fn write_phases(page: &mut Page, phases: &[Phase], main_loop: Option<&LoopRow>) {
    if phases.is_empty() {
        return page.line("Samples have no order, so only a thread trace shows phases.");
    }
    let all: f64 = phases.iter().map(|it| it.cycles).sum();
    let what = match main_loop.and_then(|it| Some((it.begin?, it.end?, it.time_pct))) {
        Some((begin, end, pct)) => {
            format!("iteration of the main loop ({begin:#x}-{end:#x}, {pct:.0}% of the time)")
        }
        None => "life, as no loop takes much of it".into(),
    };
    page.line(&format!("One wave's mean {what}: {} cycles", whole(all)));
    page.gap();
    let mut elapsed = 0.0;
    let bar = |phase: &Phase| {
        let column = |cycles: f64| (BAR_WIDTH * cycles / all).round() as usize;
        let (from, until) = (column(elapsed), column(elapsed + phase.cycles));
        elapsed += phase.cycles;
        " ".repeat(from) + &if until > from { "█".repeat(until - from) } else { "▏".into() }
    };
    let amount = |count: f64| (count >= 1.0).then(|| bytes(count));
    let table = Table::of(phases)
        .text("phase", |it| {
            let words = [it.activity].into_iter().chain(it.also).map(|it| it.words());
            Vec::from_iter(words).join(", ")
        })
        .number("cycles", |it| whole(it.cycles))
        .text("", bar)
        .number("exposed", |it| (it.exposed_pct >= 0.5).then(|| format!("{:.0}%", it.exposed_pct)))
        .number("in flight", |it| amount(it.in_flight_bytes as f64))
        .number("from", |it| Some(format!("{:#x}", it.begin?)));
    let width = table.room(WIDTH);
    let table = table.text("source", |it| {
        Some(short_place(it.source.frames().iter().find(|it| it.line > 0)?, width))
    });
    page.table(&table.without_empty_columns());
    let requested = amount(phases.iter().map(|it| it.requested_bytes).sum());
    requested.iter().for_each(|it| {
        page.gap();
        page.line(&format!(
            "The wave requests {it} in that time. Loads are in flight until it has waited for them."
        ));
    });
}
