//! Notes on values that were clamped, exceed their peak, or rest on incomplete counters.

use std::collections::BTreeSet;

use wavelens_core::{Note, counted};

use super::{Reading, Values};
use crate::formula::{Expr, Function};
use crate::{Metric, Workload};

const DUAL_ISSUE_COUNTER: &str = "SQ_ACTIVE_INST_VALU2";

impl Values<'_> {
    /// Warnings on these values. Ask once, for the whole selection, and not for each kernel.
    pub fn notes(&self) -> Vec<Note> {
        let mut notes: Vec<Note> = self.readings().filter_map(|r| self.above_peak(r)).collect();
        let clamping = self.clamping();
        if clamping.count > 0 {
            notes.extend(self.clamped_cells());
            let message = format!(
                "Counter variance corrected: {} between counters of different passes came out \
                 negative, by up to {:.1}%, and counted as 0",
                counted(clamping.count, "difference"),
                clamping.largest_percent
            );
            notes.push(Note::new("clamped", message));
        }
        notes
    }

    fn clamped_cells(&self) -> Vec<Note> {
        let analysis = self.analysis;
        let is_significant = |clamp: &usize| self.clamps.iter().any(|(id, _)| id == clamp);
        let mut notes = Vec::new();
        for (metric, span) in analysis.metrics.iter().zip(&analysis.spans) {
            let cells = metric.cells.iter().zip(&analysis.cells[span.clone()]);
            let clamped = cells
                .filter(|(_, node)| analysis.graph.clamps_under(**node).iter().any(is_significant));
            notes.extend(clamped.map(|(cell, _)| {
                let Metric { id, name, .. } = metric;
                let message =
                    format!("Variance corrected for metric: {id} - {} ({name})", cell.name);
                Note::new("clamped_metric", message)
            }));
        }
        notes
    }

    /// A SIMD can issue two VALU instructions at once, which the peaks do not allow for.
    fn above_peak(&self, Reading { metric, cells }: Reading<'_>) -> Option<Note> {
        let effect = match metric.name.as_str() {
            "VALU Utilization" => "utilization can go up to 200%",
            "VALU FLOPs (F64)" => "the rate can exceed the peak value",
            _ => return None,
        };
        let value = cells[metric.position(&["Value", "Avg"])?].number()?;
        let peak = cells[metric.position(&["Peak (Empirical)", "Peak"])?].number()?;
        if peak <= 0.0 || value <= peak {
            return None;
        }
        let found =
            format!("{} {} is {value:.1} against a peak of {peak:.1}", metric.id, metric.name);
        if value > 2.0 * peak {
            let message =
                format!("{found}, more than dual issue explains: the raw counters are suspect");
            return Some(Note::new("suspect_counters", message));
        }
        let mut message = format!("{found}: with dual issue {effect}");
        if self.shows_dual_issue() {
            message += &format!(", and {DUAL_ISSUE_COUNTER} confirms dual issue here");
        }
        Some(Note::new("dual_issue", message))
    }

    fn shows_dual_issue(&self) -> bool {
        let workload = self.analysis.workload;
        let counter = workload.counter(DUAL_ISSUE_COUNTER);
        workload.system.arch() == Some("gfx950")
            && counter.is_some_and(|c| self.rows.positions().iter().any(|&row| c.values[row] > 0.0))
    }
}

pub(super) fn counted_as_zero(counters: &BTreeSet<String>) -> Option<Note> {
    let names = counters.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
    let message =
        format!("totals of operations count as 0 the types that were not collected ({names})");
    (!counters.is_empty()).then(|| Note::new("counted_as_zero", message))
}

pub(super) fn missing_channels(workload: &Workload, metrics: &[Metric]) -> Option<Note> {
    let sums_channels = |expr: &Expr| matches!(expr, Expr::Call(Function::Channels, _));
    let reads_channels = |metric: &Metric| {
        metric.is_per_channel || metric.definition.as_ref().is_some_and(|d| d.any(&sums_channels))
    };
    let (collected, all) =
        (workload.collected_channels(), workload.system.number("total_l2_chan")?);
    let message =
        format!("only the first {collected} of the {all} L2 channels have counters of their own");
    let is_partial = collected > 0 && (collected as f64) < all;
    (is_partial && metrics.iter().any(reads_channels))
        .then(|| Note::new("missing_channels", message))
}
