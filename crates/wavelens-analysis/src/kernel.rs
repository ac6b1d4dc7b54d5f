//! All that is known of one kernel.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_code::{Demand, Occupancy};
use wavelens_core::{Generation, Gpu, Nanos};
use wavelens_counters::{Durations, KernelRoofline, Launch};
use wavelens_samples::Counts;

use crate::{Compiled, Device, Forecast, Metrics, Profile, Trace, Traffic, Withheld};

/// What a kernel needs from the hardware, from its code object or from a record of its launch.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Code {
    /// The code object's metadata.
    pub resources: Option<wavelens_code::Resources>,
    /// What a workgroup takes.
    pub demand: Option<Demand>,
    /// The occupancy that this allows.
    pub occupancy: Option<Occupancy>,
    /// Whether a launch was seen, or Triton recorded it. If not, the workgroup size is assumed and LDS may be larger.
    pub is_launch_known: bool,
}

/// What hardware counters say of a kernel.
#[derive(Clone, Debug, Default)]
pub struct Counters {
    /// Its workload, as an index into [`Study::counters`](crate::Study::counters).
    pub workload: usize,
    /// Its number in that workload's kernel table.
    pub kernel_id: usize,
    /// Its dispatches.
    pub dispatches: usize,
    /// How long they ran.
    pub durations: Option<Durations>,
    /// The launch of its longest dispatch.
    pub launch: Launch,
    /// The GPU's compute units.
    pub compute_units: Option<f64>,
    /// The headline value of every metric, per dispatch.
    pub metrics: Metrics,
    /// By level of memory, the share of its peak bandwidth that is used and whether that peak was
    /// measured.
    pub bandwidth_pct: BTreeMap<String, (f64, bool)>,
    /// The levels whose measured peak was beaten, and so is not their roof.
    pub outrun_peaks: Vec<String>,
    /// Whether the use of the matrix pipe or of the LDS is not known.
    pub has_unknown_pipe: bool,
    /// The mean and the peak clock in MHz, if the dispatches are long enough to tell.
    pub clock_mhz: Option<(f64, f64)>,
    /// A kernel of the same workload that does its arithmetic with far fewer reads.
    pub rival: Option<Rival>,
    /// The requests of the busiest L2 channel over those of the mean one.
    pub channel_imbalance: Option<f64>,
    /// Its place on the roofline.
    pub roofline: Option<KernelRoofline>,
}

/// A kernel that does the same arithmetic as another.
#[derive(Clone, Debug, PartialEq)]
pub struct Rival {
    /// Its name.
    pub name: String,
    /// What it reads from beyond L2 in a dispatch.
    pub read_bytes: f64,
    /// How many times as fast it is.
    pub speedup: f64,
}

impl Counters {
    /// What the rate with this key, in GB/s or GFLOP/s, comes to in a dispatch.
    pub fn total(&self, key: &str) -> Option<f64> {
        Some(self.get(key)? * self.get("kernel.time")?)
    }

    /// The metric with this key.
    pub fn get(&self, key: &str) -> Option<f64> {
        self.metrics.get(key)
    }
}

/// What PC samples say of a kernel.
#[derive(Clone, Debug, Default)]
pub struct Samples {
    /// Its sampled instructions.
    pub profile: Profile,
    /// Their totals.
    pub counts: Counts,
    /// Its dispatches, if the capture has a kernel trace.
    pub dispatches: Option<u64>,
    /// Lanes of a wave.
    pub wave_size: Option<u32>,
}

/// What a timeline says of a kernel.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct Timing {
    /// Its calls.
    pub calls: u64,
    /// Their durations together.
    #[serde(rename = "total_ns")]
    pub total: Nanos,
    /// The part of that which was launched during steps.
    pub in_steps: Nanos,
    /// The longest.
    #[serde(rename = "max_ns")]
    pub max: Nanos,
    /// The variance of their total in square nanoseconds, judged by how they vary.
    #[serde(skip)]
    pub total_variance: f64,
}

/// A launch, with the size of the GPU that it ran on.
#[derive(Clone, Copy, Debug)]
pub struct Launched {
    /// Its grid and its resources.
    pub launch: Launch,
    /// The GPU's compute units.
    pub compute_units: Option<f64>,
}

/// One kernel over every source: one build of a name, launched with grids of about one size.
/// Its large parts are boxed, because most kernels of a timeline have only a name and a time.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// Its demangled name, or its place if it has no name.
    pub name: String,
    /// Its mangled name.
    pub symbol: Option<String>,
    /// What tells it from the other kernels of its name, if there are any: `build 2, dispatch 14`.
    pub variant: Option<String>,
    /// Its share of all kernel time in the timeline; without one, in the counters or the samples.
    pub time_pct: Option<f64>,
    /// The GPU that it ran on or was built for.
    pub gpu: Option<&'static Gpu>,
    /// Its resources.
    pub code: Option<Code>,
    /// What its code shows, if nothing in the study ran.
    pub compiled: Option<Box<Compiled>>,
    /// Its thread traces, all dispatches together.
    pub trace: Option<Box<Trace>>,
    /// The GPU's size and bandwidth, if it was traced.
    pub device: Option<Device>,
    /// The bytes that its traced waves ask for, if [`Options::predict`](crate::Options) was set.
    pub traffic: Option<Traffic>,
    /// Under that option too, the edits that would help it, or why its trace cannot tell.
    pub forecast: Option<Result<Forecast, Withheld>>,
    /// Its counters.
    pub counters: Option<Box<Counters>>,
    /// Its PC samples.
    pub samples: Option<Box<Samples>>,
    /// Its time in the timeline.
    pub timing: Option<Timing>,
    /// The launch that took most of that time, if the timeline records launches.
    pub timed_launch: Option<Launched>,
}

impl Kernel {
    /// The name under which samples of unknown dispatches are gathered.
    pub const UNKNOWN: &str = "(unknown kernel)";

    /// Its instructions' costs: from its trace if that has any, else from its samples.
    pub fn profile(&self) -> Option<&Profile> {
        let traced = self
            .trace
            .as_ref()
            .map(|trace| &trace.profile)
            .filter(|profile| !profile.instructions.is_empty());
        traced.or(self.samples.as_ref().map(|samples| &samples.profile))
    }

    /// Its launch, from the counters or the timeline, whichever tells more.
    pub fn launched(&self) -> Option<Launched> {
        let counted = self.counters.as_ref();
        let counted =
            counted.map(|it| Launched { launch: it.launch, compute_units: it.compute_units });
        let gaps = |Launched { launch, compute_units }: &Launched| {
            (launch.workgroup_size.is_none(), compute_units.is_none(), launch.is_lds_static)
        };
        counted.into_iter().chain(self.timed_launch).min_by_key(gaps)
    }

    /// How often it was launched, if a timeline or counters tell.
    pub fn calls(&self) -> Option<u64> {
        let counted = self.counters.as_ref().map(|counters| counters.dispatches as u64);
        self.timing.map(|timing| timing.calls).or(counted)
    }

    /// The mean duration of a dispatch, in nanoseconds.
    pub fn mean_ns(&self) -> Option<f64> {
        let timed = self.timing.map(|timing| timing.total.0 as f64 / timing.calls.max(1) as f64);
        timed.or_else(|| Some(self.counters.as_ref()?.durations.as_ref()?.mean_ns))
    }

    /// The mean number of waves on a SIMD, as measured.
    pub fn waves_per_simd(&self) -> Option<f64> {
        // After gfx9, AMD's headers disagree on whether a sample counts its CU's waves or its SIMD's.
        let samples = self.samples.as_ref().filter(|_| self.generation() == Generation::Gfx9);
        let sampled = || Some(samples?.counts.waves.get()? / self.simds_per_cu());
        self.trace
            .as_deref()
            .and_then(Trace::waves_per_simd)
            .or_else(|| self.counted_waves_per_simd())
            .or_else(sampled)
    }

    pub(crate) fn counted_waves_per_simd(&self) -> Option<f64> {
        let counters = self.counters.as_ref()?;
        Some(counters.get("wave.occupancy")? / counters.compute_units? / self.simds_per_cu())
    }

    pub(crate) fn simds_per_cu(&self) -> f64 {
        self.generation().simds_per_cu().into()
    }

    /// Profiles that name no GPU are nearly always of an Instinct.
    pub(crate) fn generation(&self) -> Generation {
        let traced = || self.trace.as_ref()?.generation;
        self.gpu.map(|gpu| gpu.generation).or_else(traced).unwrap_or(Generation::Gfx9)
    }
}
