//! Applies the rules, and ranks what they find.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_core::counted;

use super::finding::{Capturing, Evidence, Finding, NotEvaluated, Verdict};
use super::observation::{Miss, first};
use super::phrases::clock;
use super::run::Run;
use super::subject::Subject;
use super::table::{RULES, RUN_RULES, Rule, TIMELINE, VERDICTS};
use crate::thresholds::{
    FEW_SAMPLES, FEW_WAVES, SHORT_DISPATCH_NS, SHORT_TRACE_CYCLES, SMALLEST_GAIN,
};
use crate::{Kernel, Timeline};

/// What the rules say of a kernel, or of a whole run.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Assessment {
    /// What bounds it.
    pub verdict: Verdict,
    /// The rule that gave the verdict, with its evidence.
    pub classification: Option<Finding>,
    /// Why the evidence is thin, if it is.
    pub low_confidence: Option<String>,
    /// Largest predicted gain first; then those that have only a ceiling; then those with neither.
    pub findings: Vec<Finding>,
    /// The rules that could not be applied.
    pub not_evaluated: Vec<NotEvaluated>,
}

impl Assessment {
    /// Applies every rule about one kernel.
    pub fn of(kernel: &Kernel) -> Self {
        let mut assessment = Self { low_confidence: thin_evidence(kernel), ..Self::default() };
        let mut subject = Subject { kernel, verdict: Verdict::Unknown };
        for (verdict, rule) in &VERDICTS {
            if let (Some(finding), None) =
                (assessment.apply(rule, &subject).pop(), &assessment.classification)
            {
                (assessment.verdict, assessment.classification) = (*verdict, Some(finding));
            }
        }
        let counted = kernel.counters.as_ref().and_then(|counters| counters.clock_mhz);
        if let (Some(found), Some(mhz)) = (&mut assessment.classification, counted) {
            found.message += &clock(mhz);
            let (what, unit, input) = ("effective clock", "MHz", "counters");
            found.evidence.push(Evidence { what, value: mhz.0, unit, threshold: None, input });
        }
        subject.verdict = assessment.verdict;
        let findings = RULES.iter().flat_map(|rule| assessment.apply(rule, &subject));
        Self { findings: ranked(findings), ..assessment }
    }

    /// Applies the rules about a whole run.
    pub fn of_run(timeline: Option<&Timeline>) -> Self {
        let Some(run) = timeline.and_then(Run::of) else {
            let lacking = RUN_RULES.map(|(rule, _)| NotEvaluated { rule, needs: TIMELINE });
            return Self { not_evaluated: lacking.into(), ..Self::default() };
        };
        let findings = RUN_RULES.map(|(rule, check)| Some(check(&run).ok()?.report(rule, None)));
        Self { findings: ranked(findings.into_iter().flatten()), ..Self::default() }
    }

    /// The rules that could not be applied, by what they need.
    pub fn lacking(&self) -> BTreeMap<&'static Capturing, Vec<&'static str>> {
        let mut lacking = BTreeMap::<_, Vec<_>>::new();
        self.not_evaluated.iter().for_each(|it| lacking.entry(it.needs).or_default().push(it.rule));
        lacking
    }

    /// A finding for each of the rule's edits that would help; without any, that of its checks.
    fn apply(&mut self, rule: &Rule, subject: &Subject<'_>) -> Vec<Finding> {
        let mut outcomes = Vec::from_iter(rule.edits.iter().map(|edit| edit(subject)));
        if outcomes.iter().all(Result::is_err) {
            outcomes.push(first(rule.checks.iter().map(|check| check(subject))));
        }
        if outcomes.iter().all(|outcome| *outcome == Err(Miss::Lacking)) {
            self.not_evaluated.push(NotEvaluated { rule: rule.id, needs: rule.needs });
        }
        outcomes.into_iter().flatten().map(|it| it.report(rule.id, Some(subject.kernel))).collect()
    }
}

fn ranked(findings: impl Iterator<Item = Finding>) -> Vec<Finding> {
    let is_worthwhile = |it: &Finding| {
        it.speedup.is_some() || it.max_speedup.is_none_or(|gain| gain >= SMALLEST_GAIN)
    };
    let mut findings = Vec::from_iter(findings.filter(is_worthwhile));
    let gains = |it: &Finding| (it.speedup.map(|it| it.expected), it.max_speedup);
    findings.sort_by(|a, b| gains(b).partial_cmp(&gains(a)).unwrap_or(Ordering::Equal));
    findings
}

fn thin_evidence(kernel: &Kernel) -> Option<String> {
    let only = |count: u64, noun| format!("only {}", counted(count, noun));
    let traced = kernel.trace.as_ref().map(|trace| trace.waves()).filter(|&waves| waves > 0);
    match (traced, &kernel.counters, &kernel.samples) {
        (Some(waves), ..) if waves < FEW_WAVES => Some(only(waves, "traced wave")),
        (Some(_), ..) => kernel
            .trace
            .as_ref()
            .filter(|it| it.is_whole && it.cycles().0 < SHORT_TRACE_CYCLES)
            .map(|_| "so short a kernel mostly shows its launch and cold caches".into()),
        (_, Some(_), _) if kernel.mean_ns().is_some_and(|mean| mean < SHORT_DISPATCH_NS) => {
            Some("under 10 us, launch and ramp-up dilute every counted rate".into())
        }
        (_, Some(counters), _) => {
            (counters.dispatches == 1).then(|| "one dispatch, which may have been cold".into())
        }
        (.., Some(it)) => {
            (it.counts.samples < FEW_SAMPLES).then(|| only(it.counts.samples, "sample"))
        }
        _ => None,
    }
}
