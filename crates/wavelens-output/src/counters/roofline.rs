//! The roofline as a table, or as one line of an overview.

use wavelens_counters::{Ceiling, KernelRoofline, Resource, Roofline};

use super::{Report, Style};
use crate::names::short_name;
use crate::page::Page;
use crate::table::{Column, Table};

const NAME_WIDTH: usize = 28;

pub(super) fn write(page: &mut Page, style: Style, report: &Report<'_>) {
    let Some(roofline) = report.roofline else { return };
    if report.is_overview {
        let focus =
            roofline.kernels.iter().find(|k| Some(k.kernel_id) == report.focus.map(|f| f.id));
        return focus.into_iter().for_each(|kernel| verdict(page, style, kernel));
    }
    page.heading("Roofline");
    page.table(&kernels(style, report, roofline));
    page.item(
        "AI is FLOPs per byte. The limiter gives the lowest roof; a kernel far below it is held \
         back by something else, such as latency or integer work.",
    );
    let more = roofline.kernels.len().saturating_sub(style.max_kernels.unwrap_or(usize::MAX));
    if more > 0 {
        page.item(&format!("{more} more kernels are left out; --max-stat-num shows them."));
    }
    page.heading("Ceilings");
    let mut table = Table::new([
        Column::text("Ceiling"),
        Column::number("Peak"),
        Column::text("Unit"),
        Column::text("Source"),
    ]);
    for Ceiling { name, resource, peak, is_measured } in &roofline.ceilings {
        let unit = if *resource == Resource::Memory { "GB/s" } else { "GFLOP/s" };
        let source = match (peak, is_measured) {
            (None, _) => "unknown",
            (_, true) => "measured",
            (_, false) => "theoretical",
        };
        table.row([name.clone(), style.optional(*peak), unit.into(), source.into()]);
    }
    page.table(&table);
}

fn verdict(page: &mut Page, style: Style, kernel: &KernelRoofline) {
    let (Some(limiter), Some(percent)) = (&kernel.limiter, kernel.percent_of_roof) else {
        return;
    };
    let rate =
        kernel.gflops.map_or(String::new(), |rate| format!(", at {} GFLOP/s", style.number(rate)));
    page.heading(&format!(
        "Roofline: {}% of its lowest known roof ({limiter}){rate}",
        style.number(percent)
    ));
}

fn kernels(style: Style, report: &Report<'_>, roofline: &Roofline) -> Table {
    let levels = || roofline.ceilings.iter().filter(|ceiling| ceiling.resource == Resource::Memory);
    let mut columns = vec![Column::number("Id"), Column::number("GFLOP/s")];
    columns.extend(levels().map(|level| Column::number(format!("AI {}", level.name))));
    columns.extend([Column::text("Limiter"), Column::number("% of Roof"), Column::text("Kernel")]);
    let mut table = Table::new(columns);
    let placed = roofline.kernels.iter().zip(&report.selection.kernels);
    for (placed, kernel) in placed.take(style.max_kernels.unwrap_or(usize::MAX)) {
        let intensity =
            |level: &Ceiling| placed.points.iter().find(|p| p.level == level.name)?.flops_per_byte;
        let mut row = vec![kernel.id.to_string(), style.optional(placed.gflops)];
        row.extend(levels().map(|level| style.optional(intensity(level))));
        row.push(placed.limiter.clone().unwrap_or("-".into()));
        row.extend([style.optional(placed.percent_of_roof), short_name(&kernel.name, NAME_WIDTH)]);
        table.row(row);
    }
    table
}
