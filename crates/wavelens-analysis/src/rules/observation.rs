//! What a check returns: a diagnosis with its place, evidence and gain, or why there is none.

use super::diagnosis::AnyDiagnosis;
use super::finding::{Evidence, Finding, Place};
use super::language::Language;
use crate::thresholds::Measure;
use crate::{Kernel, Prediction, Profile};

/// Why a check has nothing to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Miss {
    /// It lacks its input.
    Lacking,
    /// It looked, and found nothing.
    Quiet,
}

pub(super) type Outcome = Result<Observation, Miss>;

/// The value, or else the check lacks its input.
pub(super) fn need<T>(input: Option<T>) -> Result<T, Miss> {
    input.ok_or(Miss::Lacking)
}

/// The value, or else the check stays quiet.
pub(super) fn found<T>(value: Option<T>) -> Result<T, Miss> {
    value.ok_or(Miss::Quiet)
}

/// The check stays quiet unless `condition` holds.
pub(super) fn require(condition: bool) -> Result<(), Miss> {
    found(condition.then_some(()))
}

/// The first outcome that fires; else quiet, if any had its input.
pub(super) fn first(outcomes: impl IntoIterator<Item = Outcome>) -> Outcome {
    let earlier = |first: Outcome, next: Outcome| match (first, next) {
        (Err(first), Err(next)) => Err(first.max(next)),
        (first, next) => first.or(next),
    };
    outcomes.into_iter().reduce(earlier).unwrap_or(Err(Miss::Lacking))
}

/// The kind of profile that evidence comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Input {
    Trace,
    Counters,
    Samples,
    Code,
    Timeline,
}

/// A bound on a gain, with its method.
pub(super) type Ceiling = Option<(f64, &'static str)>;

/// A finding before it is put in words.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Observation {
    pub diagnosis: AnyDiagnosis,
    pub ceiling: Ceiling,
    input: Input,
    place: Place,
    evidence: Vec<Evidence>,
    prediction: Option<Box<Prediction>>,
}

/// Turns a diagnosis of any topic into an observation.
pub(super) trait SeenIn: Into<AnyDiagnosis> {
    fn seen_in(self, input: Input) -> Observation {
        let (ceiling, place, evidence, prediction) = Default::default();
        Observation { diagnosis: self.into(), ceiling, input, place, evidence, prediction }
    }
}

impl<T: Into<AnyDiagnosis>> SeenIn for T {}

impl Observation {
    pub fn at(self, profile: &Profile, index: usize) -> Self {
        Self { place: Place::of(profile, index), ..self }
    }

    pub fn placed(self, place: Place) -> Self {
        Self { place, ..self }
    }

    pub fn gaining(self, ceiling: Ceiling) -> Self {
        let ceiling = ceiling.filter(|(speedup, _)| speedup.is_finite());
        Self { ceiling: ceiling.map(|(speedup, method)| (speedup.max(1.0), method)), ..self }
    }

    pub fn predicted(self, prediction: &Prediction) -> Self {
        Self { prediction: Some(Box::new(prediction.clone())), ..self }
    }

    /// Adds `value` to the evidence. The check stays quiet unless it is beyond its threshold.
    pub fn given(mut self, measure: Measure, value: f64) -> Outcome {
        require(measure.fires(value))?;
        let input = match self.input {
            Input::Trace => "trace",
            Input::Counters => "counters",
            Input::Samples => "samples",
            Input::Code => "code",
            Input::Timeline => "timeline",
        };
        let Measure { what, unit, threshold, .. } = measure;
        self.evidence.push(Evidence { what, value, unit, threshold, input });
        Ok(self)
    }

    /// The finding of `rule` about `kernel`, or about the whole run.
    pub fn report(self, rule: &'static str, kernel: Option<&Kernel>) -> Finding {
        let words = self.diagnosis.words(kernel.and_then(Language::of));
        let (time_pct, prediction) = (kernel.and_then(|it| it.time_pct), self.prediction);
        // While a kernel moves the same bytes, it can gain no more than DRAM has to spare.
        let dram_pct =
            kernel.and_then(|it| it.traffic?.dram_pct).filter(|_| self.input == Input::Trace);
        let roof = dram_pct.map(|pct| ((100.0 / pct).max(1.0), "roof"));
        let ceiling = self.ceiling.map(|own| roof.filter(|roof| roof.0 < own.0).unwrap_or(own));
        let highest = prediction.as_ref().map(|it| (it.speedup.high, "replay"));
        let (max_speedup, method) = if highest > ceiling { highest } else { ceiling }.unzip();
        let of_run = |(gain, pct): (f64, f64)| 1.0 / (1.0 - pct / 100.0 * (1.0 - 1.0 / gain));
        let speedup = prediction.as_ref().map(|it| it.speedup);
        Finding {
            id: words.id,
            rule,
            title: words.title,
            message: words.message,
            place: self.place,
            evidence: self.evidence,
            advice: words.advice,
            then: prediction.as_ref().map(|it| it.after.to_string()),
            edit: prediction.map(|it| it.edit),
            speedup,
            run_speedup: speedup.map(|it| it.expected).zip(time_pct).map(of_run),
            max_speedup,
            method,
            max_run_speedup: max_speedup.zip(time_pct).map(of_run),
        }
    }
}
