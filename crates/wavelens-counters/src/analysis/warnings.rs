//! Notes on values that were clamped or exceed their peak.

use wavelens_core::Note;

use super::{Analysis, Reading, Values};
use crate::{Rows, notes};

impl Analysis {
    /// Warnings on `values`, which it gave. Ask once, for the whole selection, and not for each
    /// kernel.
    pub fn warnings(&self, values: &Values) -> Vec<Note> {
        let above_peak = values.readings().filter_map(|it| self.above_peak(it, &values.rows));
        let (mut notes, clamping) = (Vec::from_iter(above_peak), values.clamping());
        let impossible = Vec::from_iter(values.readings().filter_map(|reading| {
            let (metric, percent) = (reading.metric, reading.headline().number()?);
            metric
                .cannot_be(percent)
                .then(|| format!("{} {} {percent:.0}%", metric.id, metric.name))
        }));
        if !impossible.is_empty() {
            let examples = impossible[..impossible.len().min(3)].join(", ");
            notes.push(notes::impossible_shares(impossible.len(), &examples));
        }
        if clamping.count > 0 {
            let is_significant = |clamp: &usize| values.clamps.iter().any(|(id, _)| id == clamp);
            let cells = self.metrics().iter().flat_map(|it| it.cells.iter().map(move |c| (it, c)));
            for ((metric, cell), &node) in cells.zip(&self.cells) {
                if self.graph.clamps_under(node).iter().any(is_significant) {
                    notes.push(notes::clamped_metric(metric.id, &cell.name, &metric.name));
                }
            }
            notes.push(notes::clamped(clamping.count, clamping.largest_percent));
        }
        notes
    }

    /// A SIMD can issue two VALU instructions at once, which the peaks do not allow for.
    fn above_peak(&self, Reading { metric, cells }: Reading<'_>, rows: &Rows) -> Option<Note> {
        let effect = match metric.name.as_str() {
            "VALU Utilization" => "utilization can go up to 200%",
            "VALU FLOPs (F64)" => "the rate can exceed the peak value",
            _ => return None,
        };
        let value = cells[metric.position(&["Value", "Avg"])?].number()?;
        let peak = cells[metric.position(&["Peak (Empirical)", "Peak"])?].number()?;
        let name = format!("{} {}", metric.id, metric.name);
        (peak > 0.0 && value > peak).then(|| match value > 2.0 * peak {
            true => notes::beyond_dual_issue(&name, value, peak),
            false => notes::dual_issue(&name, value, peak, effect, self.shows_dual_issue(rows)),
        })
    }

    fn shows_dual_issue(&self, rows: &Rows) -> bool {
        let counter = self.workload.table.counters.get("SQ_ACTIVE_INST_VALU2");
        let values = counter.map(|it| it.values.select(rows.positions(), &mut Vec::new()));
        self.workload.system.arch() == Some("gfx950")
            && values.is_some_and(|values| values.iter().any(|&value| value > 0.0))
    }
}
