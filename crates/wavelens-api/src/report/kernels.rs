//! Each kernel's totals, verdict and findings.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use wavelens_analysis::{
    Assessment, Capturing, Code, Finding, Kernel, Place, Profile, Study, Verdict,
};
use wavelens_core::counted;

use super::compiled;
use super::counters::KernelCounters;
use super::listing::{Cause, Listing};
use super::sources::Files;
use super::traced::Traced;
use crate::Capture;
use crate::hotspots::TraceSummary;
use crate::isa::Function;

/// Listings go in, longest-running kernel first, until they have this many instructions.
const MOST_LINES: usize = 250_000;

/// One kernel of a page.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Kernel")]
pub struct KernelEntry {
    name: String,
    gpu: Option<&'static str>,
    time_pct: Option<f64>,
    calls: Option<u64>,
    mean_ns: Option<f64>,
    samples: Option<u64>,
    waves_per_simd: Option<f64>,
    code: Option<Code>,
    /// What limits its occupancy, in words.
    limiters: Vec<&'static str>,
    trace: Option<TraceSummary>,
    /// What its exposed cycles or stalled samples were due to, most first.
    causes: Vec<Cause>,
    /// What the rules say of it.
    pub assessment: Assessed,
    /// More of its trace.
    pub traced: Option<Box<Traced>>,
    /// Whether the capture has only its code.
    is_compiled: bool,
    /// If so and it is listed, what `isa` says of it.
    #[serde(skip)]
    pub compiled: Option<Box<Function>>,
    pub(super) listing: Option<Box<Listing>>,
    pub(super) counters: Option<Box<KernelCounters>>,
}

/// An [`Assessment`] whose findings know their lines in the listing.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Assessment")]
pub struct Assessed {
    verdict: Verdict,
    reason: Option<String>,
    low_confidence: Option<String>,
    findings: Vec<Placed>,
    lacking: Vec<Lacking>,
}

/// The rules that could not be applied for want of one kind of profile.
#[derive(Serialize, JsonSchema)]
struct Lacking {
    #[schemars(with = "String")]
    needs: &'static Capturing,
    rules: Vec<&'static str>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Finding")]
struct Placed {
    #[serde(flatten)]
    finding: Finding,
    line: Option<usize>,
}

impl Assessed {
    /// Its findings, best first.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().map(|placed| &placed.finding)
    }

    /// Finds the lines of its findings in `listed`.
    fn place_in(&mut self, listed: &Profile) {
        self.findings.iter_mut().for_each(|it| it.line = line_at(listed, &it.finding.place));
    }

    pub(super) fn new(assessment: Assessment) -> Self {
        let placed = |finding| Placed { finding, line: None };
        let lacking =
            assessment.lacking().into_iter().map(|(needs, rules)| Lacking { needs, rules });
        Self {
            verdict: assessment.verdict,
            reason: assessment.classification.map(|finding| finding.message),
            low_confidence: assessment.low_confidence,
            findings: assessment.findings.into_iter().map(placed).collect(),
            lacking: lacking.collect(),
        }
    }
}

/// Samples in CSV files have no addresses, so there the text and the source tell lines apart.
fn line_at(profile: &Profile, place: &Place) -> Option<usize> {
    let (text, source) = (place.instruction.as_deref()?, place.source.clone().unwrap_or_default());
    profile.instructions.iter().position(|line| match place.pc {
        Some(_) => line.pc == place.pc,
        None => **line.text() == *text && line.source == source,
    })
}

fn causes(kernel: &Kernel) -> Vec<Cause> {
    let Some(trace) = &kernel.trace else {
        return kernel.samples.as_ref().map(|it| Cause::of_stalls(&it.counts)).unwrap_or_default();
    };
    let exposed =
        wavelens_analysis::Cause::ALL.iter().zip(trace.exposed_by_cause).filter(|it| it.1 > 0.0);
    let mut causes =
        Vec::from_iter(exposed.map(|(cause, cost)| Cause { name: cause.words().into(), cost }));
    causes.sort_by(|a, b| b.cost.total_cmp(&a.cost));
    causes
}

fn entry(kernel: &Kernel) -> KernelEntry {
    let assessment = Assessment::of(kernel);
    let occupancy = kernel.code.as_ref().and_then(|code| code.occupancy.as_ref());
    let traced = kernel.trace.as_ref().map(|trace| trace.dispatch_cycles.len() as u64);
    KernelEntry {
        name: kernel.variant.iter().fold(kernel.name.clone(), |name, it| format!("[{it}] {name}")),
        gpu: kernel.gpu.map(|gpu| gpu.name),
        time_pct: kernel.time_pct,
        calls: kernel.calls().or(traced),
        mean_ns: kernel.mean_ns(),
        samples: kernel.samples.as_ref().map(|samples| samples.counts.samples),
        waves_per_simd: kernel.waves_per_simd(),
        code: kernel.code.clone(),
        limiters: occupancy.iter().flat_map(|it| &it.limiters).map(|it| it.name()).collect(),
        trace: kernel.trace.as_deref().map(Into::into),
        causes: causes(kernel),
        traced: kernel
            .trace
            .as_ref()
            .map(|trace| Traced::of(kernel, trace, &assessment.findings).into()),
        assessment: Assessed::new(assessment),
        is_compiled: kernel.compiled.is_some(),
        compiled: None,
        listing: None,
        counters: None,
    }
}

impl KernelEntry {
    fn list(&mut self, profile: &Profile, files: &mut Files) {
        self.assessment.place_in(profile);
        self.listing = Some(Listing::of(profile, files).into());
    }
}

/// One entry for each of the study's kernels, in its order.
pub fn entries(
    capture: &Capture,
    study: &Study,
    files: &mut Files,
    contents: &mut Vec<String>,
) -> Vec<KernelEntry> {
    let mut entries: Vec<_> = study.kernels.par_iter().map(entry).collect();
    let (mut lines, mut unlisted, mut never_ran) = (0, 0, Vec::new());
    for (at, kernel) in study.kernels.iter().enumerate() {
        let profile = kernel.profile();
        let compiled = kernel.compiled.as_ref().map(|it| it.instruction_count);
        match (profile.map(|it| it.instructions.len()).or(compiled), profile) {
            (None | Some(0), _) => {}
            _ if lines >= MOST_LINES => unlisted += 1,
            (Some(count), Some(profile)) => {
                lines += count;
                entries[at].list(profile, files);
            }
            (Some(count), None) => {
                lines += count;
                never_ran.push((at, kernel));
            }
        }
    }
    compiled::read(capture, never_ran, |at, function, profile| {
        entries[at].list(&profile, files);
        entries[at].compiled = Some(function.into());
    });
    if unlisted > 0 {
        let kernels = counted(unlisted, "kernel");
        contents
            .push(format!("Listings: left out for the last {kernels}; choose them with --kernel."));
    }
    entries
}
