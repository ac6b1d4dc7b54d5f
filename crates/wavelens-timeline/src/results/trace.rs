//! The digest of one trace.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_core::{LeftOut, Nanos};
use wavelens_inputs::InputFile;

use super::gpu::Gpu;
use super::host::{FramePercentiles, GpuBatch, SliceTime, SlowFrame, ThreadTime, Wait};
use super::millis::Ms;
use super::state::DataState;
use super::verdict::RunVerdict;
use crate::attribution::model::Attribution;
use crate::read::Format;
use crate::stacks::Stacks;
use crate::summary::Summary;

/// The digest of one trace.
///
/// "Per frame" divides by the number of frames, or by 1 if there are none. Numbering in time count
/// from the start of the window, but in a frame trace from 0 on its own clock.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TraceDigest {
    /// Its file.
    #[serde(skip)]
    pub input: InputFile,
    /// What the file was.
    pub format: Format,
    /// What limits the run, if the trace has any GPU operation.
    pub verdict: Option<RunVerdict>,
    /// The summary line that names this trace.
    pub summary: Option<Summary>,
    /// How many frames or steps there are.
    pub frames: usize,
    /// From the start of the first frame to the end of the last. Without frames it is the whole
    /// trace, or 0 in a frame trace.
    #[serde(rename = "window_ms", with = "Ms")]
    pub window: Nanos,
    /// The lengths of the frames, if there are any.
    #[serde(rename = "frame_ms")]
    pub frame_lengths: Option<FramePercentiles>,
    /// The number and the length of every frame, in order.
    #[serde(skip)]
    pub each_frame: Vec<(Option<i64>, Nanos)>,
    /// The longest frames.
    pub slowest_frames: Vec<SlowFrame>,
    /// The host threads, by process and thread id.
    pub threads: Vec<ThreadTime>,
    /// Host time by name, children included.
    pub top_slices_ms_per_frame: Vec<SliceTime>,
    /// Host time by name, each instant counted for its innermost slice only.
    pub top_self_ms_per_frame: Vec<SliceTime>,
    /// The longest single waits.
    pub longest_waits: Vec<Wait>,
    /// The longest batches, if this is a frame trace that has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub largest_gpu_batches: Option<Vec<GpuBatch>>,
    /// The digest of the collapsed stacks, if they were given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stacks: Option<Stacks>,
    /// The labels of the threads that were asked for, sorted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub thread_filter: Vec<String>,
    /// What the GPUs did, if the trace has any GPU operation.
    pub gpu: Option<Gpu>,
    /// Its GPU operations with the code that launched them, if that was asked for.
    #[serde(skip)]
    pub attribution: Option<Arc<Attribution>>,
    /// The state of the data.
    #[serde(flatten)]
    pub state: DataState,
    /// The rows that a limit took away.
    pub left_out: LeftOut,
}

impl TraceDigest {
    /// Whether the trace has no frame, host slice or GPU operation.
    pub fn is_empty(&self) -> bool {
        self.frames == 0 && self.threads.is_empty() && self.gpu.is_none()
    }
}
