//! One trace, from its file to its digest.

use std::collections::BTreeSet;
use std::path::Path;
use std::{mem, slice};

use foldhash::HashMap;
use wavelens_core::{KernelSelector, LeftOut, Note, cancel};
use wavelens_inputs::InputFile;
use wavelens_inputs::stream::Reading;

use crate::analysis::frames::Frames;
use crate::analysis::launches::LaunchIndex;
use crate::analysis::{batches, gpu, host, slow_frames, verdict};
use crate::attribution::graphs::{self, Capture};
use crate::attribution::model::Attribution;
use crate::attribution::{attribute, captures};
use crate::checks::{overruns, processes, timestamps};
use crate::error::Error;
use crate::event::{GpuOperation, HostSlice, OperationKind, Sink};
use crate::notes::{self, Tally};
use crate::options::Options;
use crate::read::{Format, Outcome, read};
use crate::results::{DataState, TraceDigest};
use crate::stacks;
use crate::summary::{self, Summary};
use crate::timeline::Timeline;

const STEP_PREFIX: &str = "ProfilerStep#";

/// Digests the trace in `file`.
pub fn digest_trace(file: &InputFile, options: &Options) -> Result<TraceDigest, Error> {
    let stacks = stacks::digest(options)?;
    let trace = Trace::load(file, options, &options.start_reading(slice::from_ref(file)))?;
    check_threads(file.path(), options, trace.labels())?;
    Ok(TraceDigest { stacks, ..trace.digest(options) })
}

/// Hands every host slice and GPU operation in `file` to `sink`, step markers included. Of the
/// options only `python`, `summary` and `communication` matter. Times are as they were recorded.
///
/// Rows of CSV files and databases pass straight through. JSON and Perfetto traces are first read
/// to the end, at under 150 bytes an event, because what comes late in them explains what came early.
pub fn stream(
    file: &InputFile,
    options: &Options,
    sink: &mut dyn Sink,
) -> Result<(Format, Vec<Note>), Error> {
    let mut tally = Tally::default();
    let sink = &mut Marking { sink, names: &options.communication, chosen: HashMap::default() };
    let format =
        match read(file, &options.start_reading(slice::from_ref(file)), false, sink, &mut tally)? {
            Outcome::Fed(format) => format,
            Outcome::Chrome(chrome) => {
                let summary = summary::find(file, options, &mut tally)?;
                let (format, timeline) =
                    chrome.resolve(summary.is_some(), options.python, &mut tally);
                timeline.feed(sink);
                format
            }
        };
    Ok((format, tally.into_notes()))
}

/// Makes communication of the compute kernels that `names` chooses, as they pass.
struct Marking<'a> {
    sink: &'a mut dyn Sink,
    names: &'a KernelSelector,
    chosen: HashMap<String, bool>,
}

impl Sink for Marking<'_> {
    fn host_slice(&mut self, slice: HostSlice<'_>) {
        self.sink.host_slice(slice);
    }

    fn gpu_operation(&mut self, mut it: GpuOperation<'_>) {
        let choose = || self.names.matches([it.name]);
        let may_change = !self.names.is_all() && it.kind == OperationKind::Compute;
        if may_change && *self.chosen.entry(it.name.into()).or_insert_with(choose) {
            it.kind = OperationKind::Communication;
        }
        self.sink.gpu_operation(it);
    }
}

/// Fails if a thread was asked for that has none of the labels in `known`.
pub(crate) fn check_threads(
    path: &Path,
    options: &Options,
    known: BTreeSet<String>,
) -> Result<(), Error> {
    let Some(label) = options.threads.iter().find(|label| !known.contains(*label)) else {
        return Ok(());
    };
    let (path, label, known) = (path.to_owned(), label.clone(), known.into_iter().collect());
    Err(Error::UnknownThread { path, label, known })
}

/// A trace that has been read, sorted and repaired.
pub(crate) struct Trace {
    pub input: InputFile,
    pub format: Format,
    pub timeline: Timeline,
    pub launches: LaunchIndex,
    pub summary: Option<Summary>,
    pub tally: Tally,
}

impl Trace {
    pub fn load(file: &InputFile, options: &Options, reading: &Reading) -> Result<Self, Error> {
        let (mut timeline, mut tally) = (Timeline::default(), Tally::default());
        timeline.recorded = options.launches.then(Default::default);
        let outcome = read(file, reading, options.attribute, &mut timeline, &mut tally)?;
        let summary = summary::find(file, options, &mut tally)?;
        let (format, mut timeline) = match outcome {
            Outcome::Fed(format) => (format, timeline),
            Outcome::Chrome(chrome) => {
                chrome.resolve(summary.is_some(), options.python, &mut tally)
            }
        };
        timeline.sort();
        timeline.mark_communication(&options.communication);
        if format != Format::Frames {
            timestamps::drop_zeros(&mut timeline, &mut tally);
        }
        if format == Format::Chrome {
            processes::separate(&mut timeline, &mut tally);
        }
        let launches = LaunchIndex::new(&timeline);
        timestamps::drop_strays(&mut timeline, &launches, &mut tally);
        overruns::shorten(&mut timeline, &launches, &mut tally);
        Ok(Self {
            launches,
            input: file.clone(),
            format,
            timeline,
            summary: summary.filter(|_| format == Format::Frames),
            tally,
        })
    }

    /// The labels of the host threads. A frame trace may name a thread that stayed quiet.
    pub fn labels(&self) -> BTreeSet<String> {
        let tracks = self.timeline.tracks.iter();
        let tracks = tracks.filter(|it| self.format == Format::Frames || !it.slices.is_empty());
        tracks.map(|track| track.thread.label()).collect()
    }

    pub fn digest(self, options: &Options) -> TraceDigest {
        let Self { input, format, mut timeline, launches, summary, mut tally } = self;
        let is_frames = format == Format::Frames;
        let frames = if is_frames {
            let end = summary.as_ref().and_then(Summary::window_end);
            Frames::between(mem::take(&mut timeline.presents), end)
        } else {
            let prefix = options.step.as_deref().unwrap_or(STEP_PREFIX);
            Frames::from_markers(&mut timeline, prefix, &mut tally)
        };
        cancel::check();
        let mut left_out = LeftOut::default();
        // Before threads are dropped: any of them may have launched an operation.
        let gpu =
            gpu::analyse(&mut timeline, &launches, &frames, options.top, &mut tally, &mut left_out);
        cancel::check();
        let mut attribution =
            options.attribute.then(|| attribute(&mut timeline, &launches, &frames, input.name()));
        let wanted: BTreeSet<String> = options.threads.iter().cloned().collect();
        timeline.tracks.retain(|it| wanted.is_empty() || wanted.contains(&it.thread.label()));

        let is_wait = if is_frames { host::says_wait } else { host::blocks_host };
        cancel::check();
        let host =
            host::analyse(&timeline, &frames, is_wait, options.top, &mut tally, &mut left_out);
        let each_step = gpu.as_ref().map_or(&[][..], |gpu| &gpu.each_step);
        cancel::check();
        let mut slowest_frames =
            slow_frames::analyse(&timeline, &frames, each_step, options.frames);
        let mut largest_gpu_batches = None;
        if is_frames {
            slowest_frames.iter_mut().for_each(|frame| frame.gpu_busy = None);
            largest_gpu_batches = batches::analyse(&timeline, &frames, options.frames);
        }
        if options.summary.is_some() && summary.is_none() {
            tally.push(notes::no_summary());
        }
        match &options.step {
            Some(_) if is_frames => tally.push(notes::steps_of_frames()),
            Some(prefix) if frames.spans.is_empty() => tally.push(notes::no_steps(prefix)),
            _ => {}
        }
        let Timeline { names, rank, .. } = { timeline };
        if let Some(attribution) = &mut attribution {
            attribution.names = names;
            pair_replays(attribution, &input, rank, options, &mut tally);
        }
        let steps = (!frames.spans.is_empty()).then(|| frames.window_length());
        TraceDigest {
            input,
            format,
            verdict: gpu.as_ref().map(|gpu| verdict::of_trace(gpu, steps)),
            summary,
            frames: frames.spans.len(),
            window: frames.window_length(),
            frame_lengths: frames.percentiles(),
            each_frame: (frames.presents.iter().zip(&frames.spans))
                .map(|(present, span)| (present.number, span.length()))
                .collect(),
            slowest_frames,
            threads: host.threads,
            top_slices_ms_per_frame: host.top_slices,
            top_self_ms_per_frame: host.top_self,
            longest_waits: host.longest_waits,
            largest_gpu_batches,
            stacks: None,
            thread_filter: wanted.into_iter().collect(),
            gpu,
            attribution: attribution.map(Into::into),
            state: DataState::new(tally.into_notes()),
            left_out,
        }
    }
}

/// Pairs the replays of `trace` with the graphs that were captured during it, or beside its `file`.
fn pair_replays(
    trace: &mut Attribution,
    file: &InputFile,
    rank: Option<u64>,
    options: &Options,
    tally: &mut Tally,
) {
    let has_own = !trace.graphs.is_empty() && !trace.replays.is_empty();
    let mut all = Vec::from_iter(has_own.then(|| Capture { tokens: None, trace: trace.clone() }));
    let options =
        Options { attribute: true, progress: options.progress.clone(), ..Options::default() };
    for (file, tokens) in captures::needed(file, rank, trace) {
        match Trace::load(&file, &options, &options.start_reading(slice::from_ref(&file))) {
            Ok(Trace { mut timeline, launches, .. }) => {
                let frames = Frames::between(Vec::new(), None);
                let trace = attribute(&mut timeline, &launches, &frames, "");
                all.push(Capture { tokens, trace: Attribution { names: timeline.names, ..trace } });
            }
            Err(error) => tally.push(notes::unreadable_capture(&error)),
        }
    }
    graphs::pair(trace, &all);
}
