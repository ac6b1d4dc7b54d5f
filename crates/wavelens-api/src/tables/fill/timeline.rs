//! Timelines: the totals of each file, and every event.

use foldhash::HashMap;
use wavelens_analysis::{Study, Timeline};
use wavelens_core::FileError;
use wavelens_inputs::InputFile;
use wavelens_timeline::{Digest, GpuOperation, HostSlice, OperationKind, Rank, Sink, TraceDigest};

use super::kernels::Kernels;
use super::operators;
use crate::Error;
use crate::tables::options::Options;
use crate::tables::schema::{large, own};
use crate::tables::table::{Id, Row, Tables};

pub(super) fn write(
    tables: &mut Tables<'_>,
    study: &Study,
    options: &Options,
    kernels: &Kernels<'_>,
) -> Result<(), Error> {
    let Some(timeline) = &study.timeline else { return Ok(()) };
    let reading = wavelens_timeline::Options {
        communication: timeline.communication.clone(),
        progress: options.progress.clone(),
        ..Default::default()
    };
    operators::write(tables, &timeline.digest, kernels)?;
    for (file, digest, rank) in files(timeline) {
        let timeline_uuid = write_totals(tables, kernels, file, digest, rank)?;
        if tables.takes::<large::GpuEvent<'_>>() || tables.takes::<large::HostEvent<'_>>() {
            let (by_name, is_filtered) = (HashMap::default(), !options.kernels.is_all());
            let mut sink =
                Events { tables, kernels, timeline_uuid, by_name, is_filtered, outcome: Ok(()) };
            wavelens_timeline::stream(file, &reading, &mut sink)?;
            sink.outcome?;
        }
    }
    Ok(())
}

fn files(timeline: &Timeline) -> Vec<(&InputFile, &TraceDigest, Option<&Rank>)> {
    match &timeline.digest {
        Digest::Trace(digest) => timeline.files.iter().map(|it| (it, &**digest, None)).collect(),
        Digest::Ranks(all) => {
            all.ranks.iter().map(|it| (&it.digest.input, &it.digest, Some(it))).collect()
        }
        Digest::Intervals(_) => Vec::new(),
    }
}

fn write_totals(
    tables: &mut Tables<'_>,
    kernels: &Kernels<'_>,
    file: &InputFile,
    digest: &TraceDigest,
    rank: Option<&Rank>,
) -> Result<Id, FileError> {
    let gpu = digest.gpu.as_ref().map(|gpu| &gpu.totals);
    let time = gpu.map(|gpu| &gpu.time);
    let timeline_uuid = tables.add(own::Timeline {
        file: file.to_string(),
        trace_rank: rank.map(|it| it.rank),
        span_ns: time.map(|it| it.span),
        busy_ns: time.map(|it| it.busy),
        idle_ns: time.map(|it| it.idle),
        compute_ns: time.map(|it| it.compute),
        comm_ns: time.map(|it| it.comm),
        copy_ns: time.map(|it| it.copy),
        exposed_comm_ns: time.map(|it| it.exposed_comm),
        exposed_copy_ns: time.map(|it| it.exposed_copy),
        comm_wait_ns: rank.map(|it| it.comm_wait),
        comm_caused_ns: rank.map(|it| it.comm_caused),
    })?;
    tables.add_all(gpu.iter().flat_map(|gpu| gpu.kernels.all()).filter_map(|timed| {
        Some(own::TimelineKernel {
            timeline_uuid,
            kernel_uuid: kernels.timed(&timed.name)?.uuid,
            calls: timed.calls,
            total_ns: timed.total,
            max_ns: timed.max,
        })
    }))?;
    Ok(timeline_uuid)
}

struct Events<'a, 't> {
    tables: &'a mut Tables<'t>,
    kernels: &'a Kernels<'a>,
    timeline_uuid: Id,
    by_name: HashMap<String, Option<Id>>,
    /// Whether only the operations of the study's kernels are wanted.
    is_filtered: bool,
    outcome: Result<(), FileError>,
}

impl Events<'_, '_> {
    fn add(&mut self, row: impl Row) {
        if self.outcome.is_ok() {
            self.outcome = self.tables.add(row).map(drop);
        }
    }

    fn kernel_uuid(&mut self, name: &str) -> Option<Id> {
        self.by_name.get(name).copied().unwrap_or_else(|| {
            let uuid = self.kernels.timed(name).map(|row| row.uuid);
            *self.by_name.entry(name.to_owned()).or_insert(uuid)
        })
    }
}

impl Sink for Events<'_, '_> {
    fn host_slice(&mut self, HostSlice { thread, name, span, correlation }: HostSlice<'_>) {
        self.add(large::HostEvent {
            timeline_uuid: self.timeline_uuid,
            name,
            pid: thread.pid.as_ref().map(ToString::to_string),
            tid: thread.tid.to_string(),
            thread: thread.name.as_deref(),
            start_ns: span.start,
            duration_ns: span.length(),
            correlation_id: correlation.map(|it| it.0.get()),
        });
    }

    fn gpu_operation(&mut self, operation: GpuOperation<'_>) {
        let (kind, kernel_uuid) = match operation.kind {
            OperationKind::Compute => ("compute", self.kernel_uuid(operation.name)),
            OperationKind::Communication => ("communication", self.kernel_uuid(operation.name)),
            OperationKind::Copy => ("copy", None),
        };
        if self.is_filtered && kernel_uuid.is_none() {
            return;
        }
        self.add(large::GpuEvent {
            timeline_uuid: self.timeline_uuid,
            kernel_uuid,
            name: operation.name,
            kind,
            device: operation.device,
            queue: operation.lane.queue,
            stream: operation.lane.stream,
            process_group: operation.process_group,
            start_ns: operation.span.start,
            duration_ns: operation.span.length(),
            correlation_id: operation.correlation.map(|it| it.0.get()),
        });
    }
}
