//! The rules: each looks at one kernel, and fires, stays quiet or says what input it lacks.

mod bound;
mod compute;
mod finding;
mod gain;
mod launch;
mod lds;
mod memory;
mod run;
mod subject;
#[cfg(test)]
mod tests;
mod waits;

use serde::Serialize;

pub use self::finding::{Evidence, Finding, Place};
use self::subject::Subject;
use crate::{Kernel, Timeline};

/// A finding that can gain less than this is not worth a reader's time.
const SMALLEST_GAIN: f64 = 1.03;

/// With fewer waves or samples, a measurement may be chance.
const FEW_WAVES: u64 = 4;
const FEW_SAMPLES: u64 = 100;

const TRACE: &str = "a thread trace with its code: rocprofv3 --att -- APP";
const TRACE_OR_SAMPLES: &str = "a thread trace (rocprofv3 --att -- APP) or PC samples";
const COUNTERS: &str = "counters: rocprof-compute profile -n NAME -- APP";
const COUNTERS_OR_TRACE: &str =
    "counters (rocprof-compute profile -n NAME -- APP) or a thread trace";
const COUNTERS_OR_SAMPLES: &str = "counters (rocprof-compute profile -n NAME -- APP) or PC samples";
const LAUNCH: &str = "its launch, from counters (rocprof-compute profile -n NAME -- APP) or a trace with code objects";
const CODE: &str = "its code object, or a thread trace: rocprofv3 --att -- APP";
const TIMELINE: &str = "a timeline: rocprofv3 --runtime-trace -- APP";

/// A rule lacks its input.
struct Lacking;

type Outcome = Result<Option<Finding>, Lacking>;

/// The value, or else the rule cannot be evaluated.
fn need<T>(input: Option<T>) -> Result<T, Lacking> {
    input.ok_or(Lacking)
}

/// The first outcome that fires; else quiet, if any way of looking had its input.
fn either<const N: usize>(outcomes: [Outcome; N]) -> Outcome {
    outcomes.into_iter().flatten().reduce(Option::or).ok_or(Lacking)
}

type Rule = (&'static str, fn(&Subject<'_>) -> Outcome, &'static str);

/// The first of these to fire gives the verdict.
const CLASSES: [(Verdict, Rule); 3] = [
    (Verdict::BandwidthBound, ("bandwidth-bound", bound::bandwidth, COUNTERS)),
    (Verdict::ComputeBound, ("compute-bound", bound::compute, COUNTERS_OR_TRACE)),
    (Verdict::LatencyBound, ("latency-bound", bound::latency, COUNTERS_OR_TRACE)),
];

const RULES: [Rule; 26] = [
    ("small-grid", launch::small_grid, COUNTERS),
    ("tail", launch::tail, COUNTERS_OR_TRACE),
    ("workgroup-shape", launch::workgroup_shape, LAUNCH),
    ("vgpr-limit", launch::vgpr_limit, LAUNCH),
    ("lds-limit", launch::lds_limit, LAUNCH),
    ("occupancy-gap", launch::occupancy_gap, LAUNCH),
    ("spill", launch::spill, CODE),
    ("global-wait", waits::global_wait, TRACE_OR_SAMPLES),
    ("full-drain", waits::full_drain, TRACE),
    ("lds-wait", waits::lds_wait, TRACE_OR_SAMPLES),
    ("barrier", waits::barrier, TRACE_OR_SAMPLES),
    ("vmem-backpressure", memory::backpressure, TRACE_OR_SAMPLES),
    ("narrow-access", memory::narrow_access, TRACE),
    ("uncoalesced", memory::uncoalesced, COUNTERS),
    ("cache-miss", memory::cache_miss, COUNTERS),
    ("channel-hotspot", memory::channel_hotspot, COUNTERS),
    ("memory-stall", memory::memory_stall, COUNTERS),
    ("bank-conflict", lds::bank_conflict, COUNTERS),
    ("lds-burst", lds::burst, TRACE),
    ("mfma-starved", compute::mfma_starved, TRACE),
    ("hazard", compute::hazard, TRACE_OR_SAMPLES),
    ("matrix-choice", compute::matrix_choice, COUNTERS_OR_TRACE),
    ("loop-overhead", compute::loop_overhead, TRACE_OR_SAMPLES),
    ("divergence", compute::divergence, COUNTERS_OR_SAMPLES),
    ("prologue-epilogue", compute::prologue_epilogue, TRACE),
    ("instruction-fetch", compute::instruction_fetch, TRACE_OR_SAMPLES),
];

/// The one rule about a whole run.
const LAUNCH_BOUND: &str = "launch-bound";

/// The id of every rule.
pub const RULE_IDS: [&str; CLASSES.len() + RULES.len() + 1] = {
    let mut ids = [LAUNCH_BOUND; CLASSES.len() + RULES.len() + 1];
    let mut at = 0;
    while at < ids.len() - 1 {
        ids[at] = if at < CLASSES.len() { CLASSES[at].1.0 } else { RULES[at - CLASSES.len()].0 };
        at += 1;
    }
    ids
};

/// What bounds a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// A level of memory delivers nearly all that it can.
    BandwidthBound,
    /// The vector or matrix pipe is nearly always busy.
    ComputeBound,
    /// Neither, and the waves mostly wait.
    LatencyBound,
    /// The data do not tell.
    #[default]
    Unknown,
}

impl Verdict {
    /// Its name in JSON and text.
    pub fn name(self) -> &'static str {
        CLASSES.iter().find(|(verdict, _)| *verdict == self).map_or("unknown", |(_, rule)| rule.0)
    }
}

/// A rule that lacked its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct NotEvaluated {
    /// Its id.
    pub rule: &'static str,
    /// What to collect, and how.
    pub needs: &'static str,
}

/// What the rules say of a kernel, or of a whole run.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Assessment {
    /// What bounds it.
    pub verdict: Verdict,
    /// The rule that gave the verdict, with its evidence.
    pub classification: Option<Finding>,
    /// Why the evidence is thin, if it is.
    pub low_confidence: Option<String>,
    /// Largest possible gain first, then those without an estimate.
    pub findings: Vec<Finding>,
    /// The rules that could not be applied.
    pub not_evaluated: Vec<NotEvaluated>,
}

impl Assessment {
    /// Applies every rule about one kernel.
    pub fn of(kernel: &Kernel) -> Self {
        let mut assessment = Self { low_confidence: thin_evidence(kernel), ..Self::default() };
        let mut subject = Subject { kernel, verdict: Verdict::Unknown };
        for (verdict, rule) in CLASSES {
            if let (Some(finding), None) =
                (assessment.apply(rule, &subject), &assessment.classification)
            {
                (assessment.verdict, assessment.classification) = (verdict, Some(finding));
            }
        }
        subject.verdict = assessment.verdict;
        let mut findings: Vec<_> =
            RULES.into_iter().filter_map(|rule| assessment.apply(rule, &subject)).collect();
        findings.retain(|finding| finding.max_speedup.is_none_or(|gain| gain >= SMALLEST_GAIN));
        findings
            .sort_by(|a, b| b.max_speedup.unwrap_or(0.0).total_cmp(&a.max_speedup.unwrap_or(0.0)));
        Self { findings, ..assessment }
    }

    /// Applies the rule about a whole run.
    pub fn of_run(timeline: Option<&Timeline>) -> Self {
        match timeline.and_then(Timeline::gpu) {
            Some(gpu) => {
                let finding =
                    run::launch_bound(&run::Run::new(gpu, timeline.and_then(run::starved)));
                Self {
                    findings: Vec::from_iter(
                        finding.map(|found| Finding { rule: LAUNCH_BOUND, ..found }),
                    ),
                    ..Self::default()
                }
            }
            None => Self {
                not_evaluated: vec![NotEvaluated { rule: LAUNCH_BOUND, needs: TIMELINE }],
                ..Self::default()
            },
        }
    }

    fn apply(&mut self, (rule, check, needs): Rule, subject: &Subject<'_>) -> Option<Finding> {
        let finding = check(subject)
            .map_err(|Lacking| self.not_evaluated.push(NotEvaluated { rule, needs }))
            .ok()??;
        let of_run =
            |(gain, time_pct): (f64, f64)| 1.0 / (1.0 - time_pct / 100.0 * (1.0 - 1.0 / gain));
        Some(Finding {
            rule,
            max_run_speedup: finding.max_speedup.zip(subject.kernel.time_pct()).map(of_run),
            ..finding
        })
    }
}

fn thin_evidence(kernel: &Kernel) -> Option<String> {
    let counted = |count: u64, noun| format!("only {}", wavelens_core::counted(count, noun));
    let traced = kernel.trace.as_ref().map(|trace| trace.waves()).filter(|&waves| waves > 0);
    match (traced, &kernel.counters, &kernel.samples) {
        (Some(waves), ..) => (waves < FEW_WAVES).then(|| counted(waves, "traced wave")),
        (_, Some(counters), _) => {
            (counters.dispatches == 1).then(|| "one dispatch, which may have been cold".into())
        }
        (.., Some(samples)) => (samples.counts.samples < FEW_SAMPLES)
            .then(|| counted(samples.counts.samples, "sample")),
        _ => None,
    }
}
