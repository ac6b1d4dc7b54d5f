//! What bounds each kernel, and what to try first.

use std::path::PathBuf;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use wavelens_analysis::operators::Outlook;
pub use wavelens_analysis::{
    Assessment, Code, Evidence, Finding, NotEvaluated, Place, Roof, Traffic, Verdict,
};
use wavelens_analysis::{Kernel, Options, Profile, Study};
use wavelens_core::{LeftOut, Note};
use wavelens_timeline::GpuTime;

use crate::hotspots::{LoopRow, TraceSummary};
use crate::{Capture, Error, Selection};

/// The state of the data, the run and every kernel.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Summary {
    /// What was lost, skipped or repaired.
    pub notes: Vec<Note>,
    /// What was read.
    pub sources: Sources,
    /// The whole run.
    pub run: RunSummary,
    /// Those that take most time come first.
    pub kernels: Vec<KernelSummary>,
    /// The rows that a limit took away.
    pub left_out: LeftOut,
}

/// How much of each kind of profile was read.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Sources {
    /// Dispatches with a thread trace.
    pub traced_dispatches: usize,
    /// Dispatches with counters.
    pub counted_dispatches: usize,
    /// PC samples, if there is a file of them.
    pub samples: Option<u64>,
    /// Timelines: one for each rank.
    pub timelines: usize,
    /// Whether a timeline has PyTorch's operators.
    pub has_operators: bool,
    /// Those of the capture's paths that hold counters.
    #[serde(skip)]
    pub counter_paths: Vec<PathBuf>,
    /// Those that hold timelines.
    #[serde(skip)]
    pub timeline_paths: Vec<PathBuf>,
}

/// What a timeline says of the whole run.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RunSummary {
    /// How the GPUs' time splits.
    pub gpu_time: Option<GpuTime>,
    /// The critical path of its step, and where that can be shortened.
    pub outlook: Option<Outlook>,
    /// Largest possible gain first.
    pub findings: Vec<Finding>,
    /// The rules that lacked their input.
    pub not_evaluated: Vec<NotEvaluated>,
}

/// One kernel over all sources. What none of them tells is null.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct KernelSummary {
    /// Its demangled name, or its place if it has none.
    pub name: String,
    /// Its mangled name.
    pub symbol: Option<String>,
    /// What tells it from the other kernels of that name, if there are any.
    pub variant: Option<String>,
    /// The GPU that it ran on or was built for.
    pub gpu: Option<&'static str>,
    /// Its share of all kernel time.
    pub time_pct: Option<f64>,
    /// Its dispatches in the timeline, or else in the counters.
    pub calls: Option<u64>,
    /// Their mean duration.
    pub mean_ns: Option<f64>,
    /// The totals of its thread traces.
    pub trace: Option<TraceSummary>,
    /// The bytes that its traced waves ask for.
    pub traffic: Option<Traffic>,
    /// Its PC samples.
    pub samples: Option<u64>,
    /// Whether it has counters.
    pub is_counted: bool,
    /// The mean number of waves on a SIMD, as measured.
    pub waves_per_simd: Option<f64>,
    /// Its resources, and the occupancy that they allow.
    #[serde(flatten)]
    pub code: Code,
    /// The loop in which it spends most time.
    pub main_loop: Option<LoopRow>,
    /// What the rules say of it.
    #[serde(flatten)]
    pub assessment: Assessment,
}

impl Capture {
    /// Joins all profiles by kernel, and applies the rules.
    pub fn summary(&self, selection: &Selection) -> Result<Summary, Error> {
        self.answer_once(selection, || {
            Ok(self.summarise(&self.study(selection, Options::default())?))
        })
    }

    pub(crate) fn summarise(&self, study: &Study) -> Summary {
        let timeline = study.timeline.as_ref();
        let counted = study.kernels.iter().filter_map(|kernel| kernel.counters.as_ref());
        let sources = Sources {
            traced_dispatches: study.dispatches.len(),
            counted_dispatches: counted.map(|counters| counters.dispatches).sum(),
            samples: study.samples.as_ref().map(|(_, profile)| profile.counts().samples),
            timelines: timeline.map_or(0, |timeline| timeline.files.len()),
            has_operators: timeline
                .iter()
                .flat_map(|it| it.digest.traces())
                .any(|it| it.gpu.as_ref().is_some_and(|gpu| !gpu.ops.all().is_empty())),
            counter_paths: self.paths_holding(study.counters.iter().map(|it| &*it.workload.path)),
            timeline_paths: self
                .paths_holding(timeline.iter().flat_map(|it| &it.files).map(|it| it.path())),
        };
        let Assessment { findings, not_evaluated, .. } = Assessment::of_run(timeline);
        let gpu_time = timeline.and_then(|timeline| Some(timeline.gpu()?.time));
        let outlook = timeline.and_then(|timeline| Outlook::of(&timeline.digest));
        Summary {
            notes: study.notes.clone(),
            sources,
            run: RunSummary { gpu_time, outlook, findings, not_evaluated },
            kernels: study.kernels.par_iter().map(KernelSummary::of).collect(),
            left_out: LeftOut::default(),
        }
    }
}

impl Summary {
    /// The kernels worth going into, as positions: those that were measured, or else those with code.
    pub fn subjects(&self) -> Vec<usize> {
        let having = |test: fn(&KernelSummary) -> bool| {
            Vec::from_iter((0..self.kernels.len()).filter(|&at| test(&self.kernels[at])))
        };
        let mut measured = having(KernelSummary::is_measured);
        if measured.is_empty() {
            return having(|kernel| kernel.trace.is_some() || kernel.code.demand.is_some());
        }
        // The runtime's own copies and fills are not the user's to tune.
        measured.sort_by_key(|&at| self.kernels[at].name.starts_with("__amd_rocclr_"));
        measured
    }
}

impl KernelSummary {
    fn of(kernel: &Kernel) -> Self {
        let main_loop = |profile: &Profile| Some(LoopRow::of(profile, profile.main_loop()?));
        Self {
            name: kernel.name.clone(),
            symbol: kernel.symbol.clone(),
            variant: kernel.variant.clone(),
            gpu: kernel.gpu.map(|gpu| gpu.name),
            time_pct: kernel.time_pct,
            calls: kernel.calls(),
            mean_ns: kernel.mean_ns(),
            trace: kernel.trace.as_deref().map(Into::into),
            traffic: kernel.traffic,
            samples: kernel.samples.as_ref().map(|samples| samples.counts.samples),
            is_counted: kernel.counters.is_some(),
            waves_per_simd: kernel.waves_per_simd(),
            code: kernel.code.clone().unwrap_or_default(),
            main_loop: kernel.profile().and_then(main_loop),
            assessment: Assessment::of(kernel),
        }
    }

    /// Whether its instructions have costs, from a trace or from samples.
    pub fn has_hotspots(&self) -> bool {
        self.trace.is_some_and(|trace| trace.has_code) || self.samples.is_some()
    }

    /// Whether there is more to say of it than how long it took.
    pub fn is_measured(&self) -> bool {
        self.trace.is_some_and(|trace| trace.waves > 0) || self.is_counted || self.samples.is_some()
    }
}
