//! One kernel in a summary: its verdict, occupancy, main loop and findings.

use wavelens_api::summary::{Assessment, Finding, KernelSummary, Verdict};
use wavelens_core::counted;
use wavelens_core::number::{duration, grouped};

use crate::isa::occupancy_limit;
use crate::names::{place_words, title};
use crate::page::{Page, WIDTH};
use crate::traffic;
use crate::whatif::words;

const NO_CAUSE: &str = "none that these data support";

pub(super) fn write(page: &mut Page, kernel: &KernelSummary, findings: usize) {
    let assessment = &kernel.assessment;
    page.heading(&title(&kernel.name, kernel.variant.as_deref(), WIDTH));
    let facts = [
        ("verdict", Some(verdict(assessment))),
        ("caution", assessment.low_confidence.as_ref().map(|why| format!("thin evidence: {why}"))),
        ("time", time(kernel)),
        ("occupancy", occupancy(kernel)),
        ("traffic", kernel.traffic.as_ref().map(traffic::words)),
        ("main loop", main_loop(kernel)),
    ];
    for (label, text) in facts {
        text.iter().for_each(|text| page.field(label, text));
    }
    for (finding, rank) in assessment.findings.iter().take(findings).zip(1..) {
        write_finding(page, &format!("{rank}."), finding);
    }
    match &assessment.classification {
        _ if !assessment.findings.is_empty() => {}
        Some(bound) if assessment.verdict != Verdict::LatencyBound => {
            page.field("findings", "nothing worth changing in how it runs");
            page.field("try", &bound.advice);
        }
        _ if kernel.is_measured() => page.field("findings", NO_CAUSE),
        _ => {}
    }
}

fn verdict(assessment: &Assessment) -> String {
    match &assessment.classification {
        Some(found) => format!("{}. {}", assessment.verdict.name(), found.message),
        None => "unknown: these data show no clear bound".into(),
    }
}

fn time(kernel: &KernelSummary) -> Option<String> {
    let timed = kernel.mean_ns.map(|nanos| format!("{} a dispatch", duration(nanos)));
    let traced = kernel.trace.as_ref().map(|trace| {
        let bound = if trace.is_whole { "" } else { "at least " };
        let waves = counted(grouped(trace.waves), "wave");
        format!("{bound}{} cycles, {waves} traced", grouped(trace.cycles.0))
    });
    let sampled = kernel.samples.map(|it| counted(grouped(it), "sample"));
    let parts = Vec::from_iter([timed, traced, sampled].into_iter().flatten());
    (!parts.is_empty()).then(|| parts.join("; "))
}

fn occupancy(kernel: &KernelSummary) -> Option<String> {
    let limit =
        kernel.code.occupancy.as_ref().map(|it| occupancy_limit(it, kernel.code.is_launch_known));
    match (limit, kernel.waves_per_simd) {
        (Some(limit), Some(measured)) => Some(format!("{measured:.1} measured; room for {limit}")),
        (Some(limit), None) => Some(format!("room for {limit}")),
        (None, measured) => measured.map(|waves| format!("{waves:.1} waves per SIMD measured")),
    }
}

fn main_loop(kernel: &KernelSummary) -> Option<String> {
    let found = kernel.main_loop.as_ref()?;
    let frame = found.source.frames().last().filter(|frame| frame.line > 0);
    let mut text = format!("{:#x}-{:#x}", found.begin?, found.end?);
    text.extend(frame.map(|frame| format!(" ({})", frame.short())));
    text += &format!(": {:.0}% of the time", found.time_pct);
    let timed = found.iterations.zip(kernel.trace).zip(found.cycles_p50);
    text.extend(timed.map(|((iterations, trace), cycles)| {
        let each = (iterations as f64 / trace.waves.max(1) as f64).round().max(1.0) as u64;
        format!("; {} of {} cycles a wave", counted(grouped(each), "iteration"), grouped(cycles))
    }));
    let matrix = found.matrix_pct.filter(|&pct| pct > 0.0);
    text.extend(matrix.map(|pct| format!("; matrix pipe {pct:.0}% busy")));
    Some(text)
}

pub(super) fn write_finding(page: &mut Page, rank: &str, finding: &Finding) {
    page.heading(&format!("{rank} {}: {} [{}]", finding.title, gain(finding), finding.rule));
    place_words(&finding.place).iter().for_each(|place| page.field("at", place));
    page.field("why", &finding.message);
    page.field("try", &finding.advice);
    finding.then.iter().for_each(|limit| page.field("then", &format!("The limit is {limit}.")));
}

/// The prediction, or else the ceiling; with what that is of the whole run where it is less.
pub fn gain(finding: &Finding) -> String {
    let times = |gain: f64| if gain < 2.0 { format!("{gain:.2}x") } else { format!("{gain:.1}x") };
    let (words, own, run) = match (finding.speedup, finding.max_speedup) {
        (Some(it), _) => (format!("about {}", words::gain(it)), it.expected, finding.run_speedup),
        (None, Some(it)) => (format!("at most {} faster", times(it)), it, finding.max_run_speedup),
        (None, None) => return "gain not estimated".into(),
    };
    match run.map(times).filter(|run| *run != times(own)) {
        Some(run) => format!("{words}, the run {run}"),
        None => words,
    }
}
