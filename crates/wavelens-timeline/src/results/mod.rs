//! Digests as typed values. They serialize to the JSON of `wavelens digest`, with times in
//! milliseconds.

mod gpu;
mod host;
mod ranks;

use serde::{Serialize, Serializer};
use wavelens_core::Nanos;

pub use self::gpu::{DeviceTime, Gap, Gpu, GpuTime, GpuTotals, KernelTime, Launches, OperatorTime};
pub use self::host::{
    FramePercentiles, GpuBatch, SliceTime, SlowFrame, ThreadSlice, ThreadTime, TopSlice, Wait,
};
pub use self::ranks::{Rank, RanksDigest};
use crate::{Format, Remarks, Stacks, Summary};

/// The digest of one trace.
///
/// "Per frame" divides by the number of frames, or by 1 if there are none. Places in time count
/// from the start of the window, but in a frame trace from 0 on its own clock.
#[derive(Clone, Debug, Serialize)]
pub struct TraceDigest {
    /// What the file was.
    pub format: Format,
    /// The summary line that names this trace.
    pub summary: Option<Summary>,
    /// How many frames or steps there are.
    pub frames: usize,
    /// From the start of the first frame to the end of the last. Without frames it is the whole
    /// trace, or 0 in a frame trace.
    #[serde(rename = "window_ms", serialize_with = "as_ms")]
    pub window: Nanos,
    /// The lengths of the frames, if there are any.
    #[serde(rename = "frame_ms")]
    pub frame_lengths: Option<FramePercentiles>,
    /// The length of every frame, in order.
    #[serde(skip)]
    pub each_frame: Vec<Nanos>,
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
    /// The state of the data.
    #[serde(flatten)]
    pub remarks: Remarks,
}

impl TraceDigest {
    /// Whether the trace has no frame, host slice or GPU operation.
    pub fn is_empty(&self) -> bool {
        self.frames == 0 && self.threads.is_empty() && self.gpu.is_none()
    }
}

/// A whole list, largest first, of which only the top is shown or serialized.
#[derive(Clone, Debug)]
pub struct Ranked<T> {
    pub(crate) entries: Vec<T>,
    pub(crate) shown: usize,
}

impl<T> Ranked<T> {
    /// Every entry.
    pub fn all(&self) -> &[T] {
        &self.entries
    }

    /// As many entries as [`Options::top`](crate::Options::top) asked for.
    pub fn top(&self) -> &[T] {
        &self.entries[..self.shown.min(self.entries.len())]
    }
}

impl<T: Serialize> Serialize for Ranked<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.top().serialize(serializer)
    }
}

/// `time` in milliseconds.
pub fn millis(time: Nanos) -> f64 {
    time.0 as f64 / 1e6
}

/// `part` as a percentage of `whole`; 0 if there is no whole.
pub fn percent_of(part: Nanos, whole: Nanos) -> f64 {
    if whole.0 == 0 { 0.0 } else { 100.0 * part.0 as f64 / whole.0 as f64 }
}

fn as_ms<S: Serializer>(time: &Nanos, serializer: S) -> Result<S::Ok, S::Error> {
    millis(*time).serialize(serializer)
}

fn as_optional_ms<S: Serializer>(time: &Option<Nanos>, serializer: S) -> Result<S::Ok, S::Error> {
    time.map(millis).serialize(serializer)
}
