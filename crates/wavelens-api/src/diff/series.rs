//! Several versions of a program, each against the one before it.

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;
use wavelens_analysis::diff::{Clock, Comparison, Part, TimeChange};
use wavelens_analysis::{Kernel, Options, Study};
use wavelens_core::{LeftOut, Note};

use crate::{Capture, Error, Selection};

/// How the run and each kernel fared over a series of captures.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Series {
    /// The captures' paths, in order.
    pub versions: Vec<String>,
    /// The whole run, as far as the captures have timelines.
    pub runs: Vec<History>,
    /// Those whose time changed most in the first step come first.
    pub kernels: Vec<History>,
    /// The state of the data, and what limits each comparison.
    pub notes: Vec<Note>,
    /// The rows that a limit took away.
    pub left_out: LeftOut,
}

/// One kernel, or the run, over the versions in a row that have it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct History {
    /// Its name in the last of them.
    pub name: String,
    /// At least two.
    pub versions: Vec<Version>,
    /// Its position among the kernels of the last capture, if that has it.
    #[serde(skip)]
    pub kernel: Option<usize>,
}

/// One kernel or run in one capture.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Version {
    /// The capture, as a position in [`Series::versions`].
    pub version: usize,
    /// What its time counts.
    pub clock: Option<Clock>,
    /// Its time.
    pub time: Option<f64>,
    /// The change since the version before.
    pub step: Option<TimeChange>,
    /// The speedup since the first version, if every step has one.
    pub speedup: Option<f64>,
    /// Where the time went in the version before and in this one, largest change first.
    pub causes: Vec<Part>,
    /// The median cycles of an iteration of its main loop.
    pub iteration_cycles: Option<u64>,
    /// Its vector registers.
    pub vgprs: Option<u32>,
    /// The LDS of a workgroup.
    pub lds_bytes: Option<u32>,
}

impl Version {
    fn of(version: usize, kernel: Option<&Kernel>) -> Self {
        let demand = kernel.and_then(|kernel| kernel.code.as_ref()?.demand);
        let main_loop = kernel.and_then(|kernel| kernel.profile()?.main_loop());
        Self {
            version,
            iteration_cycles: main_loop.and_then(|it| it.iteration_cycles.percentile(50)),
            vgprs: demand.map(|it| it.vgprs),
            lds_bytes: demand.map(|it| it.lds_bytes),
            ..Self::default()
        }
    }
}

impl History {
    fn begin(first: Version, step: &TimeChange) -> Self {
        let (clock, time) = (step.clock, step.time.map(|time| time.before));
        Self {
            name: String::new(),
            kernel: None,
            versions: vec![Version { clock, time, speedup: Some(1.0), ..first }],
        }
    }

    fn push(&mut self, name: &str, next: Version, step: TimeChange, causes: Vec<Part>) {
        let so_far = self.versions.last().and_then(|last| last.speedup);
        let speedup = so_far.zip(step.speedup).map(|(so_far, step)| so_far * step);
        let (clock, time) = (step.clock, step.time.map(|time| time.after));
        name.clone_into(&mut self.name);
        self.versions.push(Version { clock, time, step: Some(step), speedup, causes, ..next });
    }
}

impl Series {
    /// A series of `captures` in which no step has been taken yet.
    pub(crate) fn of<'a>(captures: impl Iterator<Item = &'a Capture>) -> Self {
        let versions = captures.map(Capture::place).collect();
        Self {
            versions,
            runs: Vec::new(),
            kernels: Vec::new(),
            notes: Vec::new(),
            left_out: LeftOut::default(),
        }
    }

    /// Takes the step to version `at`, and returns its comparison.
    pub(crate) fn step(&mut self, at: usize, before: &Study, after: &Study) -> Comparison {
        let comparison = Comparison::of(before, after);
        let ends = self.kernels.iter_mut().enumerate();
        let earlier: HashMap<_, _> =
            ends.filter_map(|(history, it)| Some((it.kernel.take()?, history))).collect();
        for kernel in &comparison.kernels {
            let index = kernel.sides.as_ref().map(|side| side.index);
            let history = earlier.get(&index.before).copied().unwrap_or_else(|| {
                let first = Version::of(at - 1, Some(&before.kernels[index.before]));
                self.kernels.push(History::begin(first, &kernel.change));
                self.kernels.len() - 1
            });
            let history = &mut self.kernels[history];
            let next = Version::of(at, Some(&after.kernels[index.after]));
            history.push(&kernel.name, next, kernel.change, kernel.profile.causes.clone());
            history.kernel = Some(index.after);
        }
        if let Some(run) = &comparison.run {
            let goes_on =
                |it: &mut History| it.versions.last().is_some_and(|it| it.version == at - 1);
            let first = || History::begin(Version::of(at - 1, None), &run.change);
            let mut history = self.runs.pop_if(goes_on).unwrap_or_else(first);
            history.push("The run", Version::of(at, None), run.change, run.gpu.clone());
            self.runs.push(history);
        }
        let step = format!("versions {at} and {}", at + 1);
        self.notes.extend(comparison.notes.iter().map(|note| note.clone().within(&step)));
        comparison
    }

    /// Takes the steps between `versions`, which are its first ones, and returns the last study.
    pub(crate) fn follow<'a>(
        &mut self,
        versions: impl Iterator<Item = (&'a Capture, &'a Selection)>,
    ) -> Result<Option<Study>, Error> {
        let mut last = None;
        for (at, (capture, selection)) in versions.enumerate() {
            let study =
                capture.study(selection, Options { predict: false, ..Options::default() })?;
            if let Some(before) = &last {
                self.step(at, before, &study);
            }
            last = Some(study.into_baseline());
        }
        Ok(last)
    }
}

impl Capture {
    /// Compares each of `versions` with the one before it. Only two are in memory at a time.
    pub fn series(versions: &[(&Self, &Selection)]) -> Result<Series, Error> {
        let mut series = Series::of(versions.iter().map(|(capture, _)| *capture));
        series.follow(versions.iter().copied())?;
        Ok(series)
    }
}
