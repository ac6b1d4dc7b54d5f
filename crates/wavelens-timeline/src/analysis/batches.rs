//! The longest command batches of a frame trace, and who recorded them.

use foldhash::HashMap;
use wavelens_core::Nanos;

use super::frames::Frames;
use super::sums::{Longest, ThreadSums, add_to, largest, largest_by_thread};
use crate::names::NameId;
use crate::results::{GpuBatch, SliceTime, millis};
use crate::timeline::{Batch, Timeline};

const GPU_THREAD: &str = "gpu";

#[derive(Default)]
struct Parts<'a> {
    on_gpu: HashMap<NameId, Nanos>,
    on_host: ThreadSums<'a>,
}

/// `None` if the trace has no batches.
pub(crate) fn analyse(timeline: &Timeline, frames: &Frames, limit: usize) -> Option<Vec<GpuBatch>> {
    let names = &timeline.names;
    let batch_name = names.find(b"batch")?;
    let labels: Vec<String> = timeline.tracks.iter().map(|track| track.thread.label()).collect();
    let tracks = || timeline.tracks.iter().zip(labels.iter().map(String::as_str));

    let on_gpu = tracks().filter(|it| it.1 == GPU_THREAD).flat_map(|it| &it.0.slices);
    let mut batches =
        on_gpu.filter(|it| it.name == batch_name && it.batch != Batch::NONE).peekable();
    batches.peek()?;
    let mut longest = Longest::new(limit);
    batches.for_each(|slice| longest.offer(slice.span.length(), (slice.span.start, slice.batch)));
    let longest: Vec<_> = longest.into_ranked().collect();

    let mut parts: HashMap<Batch, Parts<'_>> =
        longest.iter().map(|&(_, (_, batch))| (batch, Parts::default())).collect();
    for (track, label) in tracks() {
        for slice in &track.slices {
            let Some(parts) = parts.get_mut(&slice.batch) else { continue };
            if label != GPU_THREAD {
                add_to(&mut parts.on_host, (slice.name, label), slice.span.length());
            } else if slice.name != batch_name {
                add_to(&mut parts.on_gpu, slice.name, slice.span.length());
            }
        }
    }
    let describe = |(length, (start, batch)): (Nanos, (Nanos, Batch))| {
        let ranges = parts[&batch].on_gpu.iter().map(|(&name, &time)| (&names[name], time));
        let range = |(time, name): (_, &str)| SliceTime { name: name.into(), ms: millis(time) };
        GpuBatch {
            batch: batch.to_id(names),
            length,
            at: start - frames.origin,
            present: frames.present_at(start),
            gpu_ranges: largest(ranges, 3).map(range).collect(),
            recorded_by: largest_by_thread(&parts[&batch].on_host, names),
        }
    };
    Some(longest.into_iter().map(describe).collect())
}
