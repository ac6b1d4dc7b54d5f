//! Where in the code: loops, instructions, source lines and the instruction mix.

use wavelens_code::Source;
use wavelens_insight::diff::{Both, CostUnit, InstructionCost, LoopCost, Matched, ProfileChange};

use super::kernel::parts_table;
use super::words::{amount, arrow, signed};
use crate::escape::shorten;
use crate::page::Page;
use crate::table::{Column, Table};

/// A place that moved by less than this share of the kernel's time is left to `--all`.
const SMALLEST_SHARE: f64 = 0.005;
const INSTRUCTION_WIDTH: usize = 38;
const PLACE_WIDTH: usize = 24;

/// `whole` is the kernel's cost.
pub(super) fn write(page: &mut Page, profile: &ProfileChange, whole: f64, rows: usize) {
    let least = if rows == usize::MAX { 0.0 } else { SMALLEST_SHARE * whole };
    let is_traced = profile.cost_unit == Some(CostUnit::CyclesPerWave);
    let executed: f64 = profile.mix.iter().map(|part| part.amount.before).sum();
    let mix = profile.mix.iter().filter(|it| it.change().abs() > 2.0 * least / whole * executed);
    let tables = [
        loops(profile, is_traced, least, rows / 3 + 1),
        instructions(profile, is_traced, least, rows),
        source_lines(profile, least, rows / 3),
        parts_table("executions per wave", mix.take(rows / 3 + 1), amount),
    ];
    for table in tables.iter().filter(|table| !table.is_empty()) {
        page.gap();
        page.table(table);
    }
}

/// The innermost frame with a line. Its end is kept, since the number is there.
fn place(source: &Source) -> Option<String> {
    let frame = source.frames().iter().find(|frame| frame.line > 0)?;
    let number = format!(":{}", frame.line);
    Some(shorten(frame.file_name(), PLACE_WIDTH - number.len()).into_owned() + &number)
}

fn both<T>(matched: &Matched<T>, show: impl Fn(&T) -> Option<String>) -> String {
    arrow(matched.sides.as_ref().map(|side| show(side.as_ref()?)))
}

/// Whether it is more than `least`, and for samples more than chance moves a count.
fn is_notable<T>(matched: &Matched<T>, least: f64) -> bool {
    matched.change.abs() > least && (least == 0.0 || !matched.is_noise)
}

fn loops(profile: &ProfileChange, is_traced: bool, least: f64, rows: usize) -> Table {
    type Cell = fn(&LoopCost) -> Option<String>;
    let traced: [(&str, Cell); 4] = [
        ("passes", |it| it.iterations_per_wave.map(amount)),
        ("cycles a pass", |it| it.cycles_per_iteration.map(|cycles| amount(cycles as f64))),
        ("instructions", |it| it.instructions_per_iteration.map(|count| amount(count.round()))),
        ("matrix", |it| it.matrix_pct.filter(|&pct| pct > 0.0).map(|pct| format!("{pct:.0}%"))),
    ];
    let sampled: [(&str, Cell); 1] = [("samples", |it| Some(amount(it.cost)))];
    let cells = if is_traced { &traced[..] } else { &sampled[..] };
    let columns = [Column::number("change"), Column::text("loop")].into_iter();
    let mut table = Table::new(columns.chain(cells.iter().map(|cell| Column::number(cell.0))));
    // The main loop is worth its row even if nothing changed there.
    let is_large = |it: &&Matched<LoopCost>| it.latest().is_some_and(|it| it.cost > 50.0 * least);
    for found in profile.loops.iter().filter(|it| is_notable(it, least) || is_large(it)).take(rows)
    {
        let begins = both(found, |it| Some(format!("{:#x}", it.begin?)));
        let figures = cells.iter().map(|cell| both(found, cell.1));
        table.row([signed(found.change, amount), begins].into_iter().chain(figures));
    }
    table
}

/// A wait's operands are what changed about it; any other instruction's are only registers.
fn instruction_text(matched: &Matched<InstructionCost>) -> String {
    let text = match matched.sides.as_ref().map(|it| it.as_ref().map(|it| it.instruction.as_str()))
    {
        Both { before: Some(before), after: Some(after) } => {
            let operands = before.split_once(' ').filter(|it| it.0.starts_with("s_wait"));
            let old = operands.map_or("", |it| it.1).split(' ');
            let old = Vec::from_iter(old.filter(|operand| !after.contains(operand))).join(" ");
            if old.is_empty() { after.into() } else { format!("{after}, was {old}") }
        }
        Both { before: Some(before), after: None } => format!("gone: {before}"),
        Both { before: None, after } => format!("new: {}", after.unwrap_or_default()),
    };
    shorten(&text, INSTRUCTION_WIDTH + 8).into_owned()
}

fn instructions(profile: &ProfileChange, is_traced: bool, least: f64, rows: usize) -> Table {
    let detail = Column::number(if is_traced { "stall each" } else { "samples" });
    let texts = ["instruction", "place"].map(Column::text);
    let mut table = Table::new([Column::number("change"), detail].into_iter().chain(texts));
    for matched in profile.instructions.iter().filter(|it| is_notable(it, least)).take(rows) {
        let detail = both(matched, |it| match is_traced {
            true => it.stall_cycles.map(|cycles| amount(cycles.round())),
            false => Some(amount(it.cost)),
        });
        let at = matched.latest().and_then(|it| {
            it.pc.map(|pc| format!("{:#x}", pc.address)).or_else(|| place(&it.source))
        });
        let change = signed(matched.change, amount);
        table.row([change, detail, instruction_text(matched), at.unwrap_or_default()]);
    }
    table
}

fn source_lines(profile: &ProfileChange, least: f64, rows: usize) -> Table {
    let is_traced = profile.cost_unit == Some(CostUnit::CyclesPerWave);
    let cost = Column::number(if is_traced { "exposed" } else { "samples" });
    let mut table = Table::new([Column::number("change"), cost, Column::text("source line")]);
    for line in profile.lines.iter().filter(|it| is_notable(it, least)).take(rows) {
        let places = line
            .sides
            .as_ref()
            .map(|side| Some(place(&side.as_ref()?.source).unwrap_or_else(|| "(no line)".into())));
        let costs = both(line, |it| Some(amount(it.cost)));
        table.row([signed(line.change, amount), costs, arrow(places)]);
    }
    table
}
