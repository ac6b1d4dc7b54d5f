//! The rows of `wavelens ops`.

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_core::Nanos;
use wavelens_timeline::{GpuTime, Ms, OptionalMs};

use super::cost::Dims;

/// One group of GPU operations. Times are sums of their durations, over all ranks.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "OpsRow")]
pub struct Row {
    /// The operator, module, line, step, phase or collective; or a kernel that has no operator.
    pub name: String,
    /// How often the operator or module was called; in other rows, how many operations there are.
    pub calls: u64,
    /// Its GPU time, with that of all operators or modules inside it.
    #[serde(rename = "gpu_ms", with = "Ms")]
    pub gpu: Nanos,
    /// The GPU time that belongs to this row and to no other.
    #[serde(rename = "self_ms", with = "Ms")]
    pub own: Nanos,
    /// By shape.
    #[serde(flatten)]
    pub shape: Option<ShapeRow>,
    /// By module.
    #[serde(flatten)]
    pub module: Option<ModuleRow>,
    /// By step.
    #[serde(flatten)]
    pub step: Option<StepRow>,
    /// By collective.
    #[serde(flatten)]
    pub collective: Option<CollectiveRow>,
}

/// An operator at one shape. What is not known is null.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ShapeRow {
    /// `gemm`, `attention`, `conv`, `normalisation`, each of the last three also with `_backward`,
    /// `reduction`, `elementwise`, `copy`, `fused`, `collective`, `other`, or `kernel` for no operator.
    pub kind: &'static str,
    /// The sizes of a GEMM, an attention or a convolution.
    pub dims: Option<Dims>,
    /// The shape in words: those sizes, or else the sizes of its tensors.
    pub shape: Option<String>,
    /// The type of its data.
    pub dtype: Option<&'static str>,
    /// The FLOPs of one call.
    pub flops: Option<u64>,
    /// The least bytes that one call must move.
    pub bytes: Option<u64>,
    /// The rate of those FLOPs, in TFLOP/s.
    pub tflops: Option<f64>,
    /// The rate of those bytes, in TB/s.
    pub tbps: Option<f64>,
    /// The least time that the GPU's peaks allow, as a share of the time taken.
    pub pct_of_roof: Option<f64>,
    /// `compute` or `memory`: the peak that gives that least time.
    pub roof: Option<&'static str>,
    /// The matrix peak for its type in GFLOP/s, if it runs on the matrix pipe.
    #[serde(skip)]
    pub peak_gflops: Option<f64>,
    /// The time of all calls beyond that least time.
    #[serde(rename = "above_roof_ms", with = "OptionalMs")]
    pub above_roof: Option<Nanos>,
    /// Whether it ran faster than the peaks allow, so that they are not its roof.
    pub beats_peaks: bool,
    /// Its kernels, longest first.
    pub kernels: Vec<KernelShare>,
    /// The GPU time of the calls that were launched during steps.
    #[serde(rename = "in_steps_ms", with = "Ms")]
    pub in_steps: Nanos,
}

/// The operations of one name within a row.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct KernelShare {
    /// Their name, as it was recorded.
    pub name: String,
    /// How many there are.
    pub calls: u64,
    /// The sum of their durations.
    #[serde(rename = "gpu_ms", with = "Ms")]
    pub gpu: Nanos,
}

/// A module's place in the tree. Each row is followed by those of the modules inside it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ModuleRow {
    /// The modules around it, outermost first.
    pub parents: Vec<String>,
}

/// One step.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct StepRow {
    /// How long the host took for it; with several ranks, the slowest host.
    #[serde(rename = "host_ms", with = "Ms")]
    pub host: Nanos,
    /// The GPUs' time from the first operation that it launched to the last.
    pub split: GpuTime,
    /// What each trace adds to that.
    #[serde(skip)]
    pub parts: Vec<StepPart>,
}

/// One step in one trace.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct StepPart {
    /// The position of the trace among those of the run.
    pub trace: usize,
    /// The position of the step in that trace.
    pub step: usize,
    /// Its split there.
    pub split: GpuTime,
}

/// The collectives of one type, group and size.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CollectiveRow {
    /// The name of the process group.
    pub group: Option<String>,
    /// Its size.
    pub ranks: Option<u64>,
    /// The size of one call's whole message.
    pub message_bytes: Option<u64>,
    /// The bus bandwidth in GB/s, as rccl-tests defines it, over the time that was not waiting.
    pub bus_gbps: Option<f64>,
    /// The time spent waiting for the last rank. It is known only from several ranks' traces.
    #[serde(rename = "wait_ms", with = "OptionalMs")]
    pub wait: Option<Nanos>,
}

impl Row {
    pub(super) fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub(super) fn add_own(&mut self, time: Nanos) {
        self.gpu += time;
        self.own += time;
    }

    /// The most that tuning can win: its time above the roof, or all of it if that is not known.
    pub fn room(&self) -> Nanos {
        match &self.shape {
            Some(ShapeRow { above_roof: Some(above), .. }) => *above,
            _ => self.own,
        }
    }
}

/// The kernels in `sums`, longest first.
pub(super) fn kernel_shares<'a>(
    sums: impl IntoIterator<Item = (&'a str, (u64, Nanos))>,
) -> Vec<KernelShare> {
    let share = |(name, (calls, gpu)): (&str, _)| KernelShare { name: name.into(), calls, gpu };
    let mut kernels = Vec::from_iter(sums.into_iter().map(share));
    kernels.sort_by(|a, b| b.gpu.cmp(&a.gpu).then_with(|| a.name.cmp(&b.name)));
    kernels
}
