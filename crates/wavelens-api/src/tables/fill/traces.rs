//! Thread traces: the totals of each dispatch, the cost of each line, and marked scopes.

use wavelens_analysis::{Cause, DispatchedKernel, Profile, Study, Trace, TracedDispatch};
use wavelens_core::{FileError, Note, Progress as _};
use wavelens_sqtt::markers::{Filter, Markers};
use wavelens_sqtt::{Dispatch, Progress};

use super::kernels::Kernels;
use super::trace_row::{TraceRow, row_of};
use super::{stack, unless_empty, waves, word};
use crate::Error;
use crate::tables::options::Options;
use crate::tables::schema::{large, own};
use crate::tables::table::{Id, Tables};

pub(super) fn write(
    tables: &mut Tables<'_>,
    study: &Study,
    options: &Options,
    kernels: &Kernels<'_>,
    notes: &mut Vec<Note>,
) -> Result<(), Error> {
    let has_waves = tables.takes::<large::Instruction<'_>>()
        || tables.takes::<large::Wave<'_>>()
        || tables.takes::<large::WaveLaunch<'_>>();
    let marked: Vec<bool> = study.dispatches.iter().map(has_marker_names).collect();
    let passes = marked.iter().map(|&it| u64::from(it) + u64::from(has_waves));
    let bytes = study.dispatches.iter().zip(passes).map(|(it, n)| n * it.dispatch.bytes()).sum();
    options.progress.announce(bytes);
    let advance = |bytes| options.progress.advance(bytes);

    for (read, is_marked) in study.dispatch_traces().zip(marked) {
        let ((traced, traces), mut rows) = (read?, Vec::new());
        for (DispatchedKernel { id, name, .. }, trace) in traced.kernels.iter().zip(&traces) {
            if let Some(kernel) = kernels.get(*id) {
                let uuid = write_totals(tables, kernel.uuid, &traced.dispatch, trace)?;
                write_lines(tables, uuid, kernel.uuid, &trace.profile)?;
                write_loops(tables, Some(uuid), kernel.uuid, &trace.profile)?;
                rows.push(TraceRow { uuid, start: name.start, kernel });
            }
        }
        if is_marked {
            notes.extend(write_markers(tables, traced, &rows, &advance)?);
        }
        if has_waves {
            waves::write(tables, traced, &rows, &advance)?;
        }
    }
    Ok(())
}

fn write_totals(
    tables: &mut Tables<'_>,
    kernel_uuid: Id,
    dispatch: &Dispatch,
    trace: &Trace,
) -> Result<Id, FileError> {
    let trace_uuid = tables.add(own::Trace {
        kernel_uuid,
        capture: dispatch.capture.to_string_lossy().into_owned(),
        agent: dispatch.agent,
        dispatch_id: dispatch.number,
        cycles: trace.cycles(),
        is_whole: trace.is_whole,
        launched_waves: trace.launched_waves,
        traced_waves: trace.waves(),
        instructions: trace.instructions,
        wave_cycles: trace.wave_cycles,
        resident_cycles: trace.resident_cycles,
        exposed_cycles: trace.exposed_cycles,
    })?;
    let causes = Cause::ALL.into_iter().filter(|_| trace.waves() > 0);
    tables.add_all(causes.map(|cause| own::TraceCause {
        trace_uuid,
        kernel_uuid,
        cause: word(cause),
        exposed_cycles: trace.exposed_by_cause[cause as usize],
        stall_cycles: trace.stalled_by_cause[cause as usize],
    }))?;
    Ok(trace_uuid)
}

fn write_lines(
    tables: &mut Tables<'_>,
    trace_uuid: Id,
    kernel_uuid: Id,
    profile: &Profile,
) -> Result<(), FileError> {
    let uuids = profile.instructions.iter().map(|line| {
        let (traced, innermost) = (&line.traced, line.source.frames().first());
        tables.add(own::TraceLine {
            trace_uuid,
            kernel_uuid,
            code_object_id: line.pc.map(|pc| pc.object),
            address: line.pc.map(|pc| pc.address),
            instruction: line.text(),
            kind: word(line.unit()),
            function: &line.function,
            source: stack(&line.source),
            file: innermost.map(|frame| &*frame.file),
            line: innermost.map(|frame| frame.line),
            hits: traced.totals.hits,
            latency_cycles: traced.totals.latency,
            stall_cycles: traced.totals.stall,
            idle_cycles: traced.totals.idle,
            resident_cycles: traced.resident_cycles,
            busy_cycles: traced.busy_cycles,
            exposed_cycles: line.cost,
            exposed_pct: profile.percent(line.cost),
            blamed_cycles: traced.blamed_cycles,
            memory_latency_cycles: traced.memory_latency.map(|latency| latency.mean_cycles),
        })
    });
    let uuids: Vec<Id> = uuids.collect::<Result<_, _>>()?;
    for (line, &line_uuid) in profile.instructions.iter().zip(&uuids) {
        tables.add_all(line.traced.waited_for.iter().map(|blame| own::Wait {
            trace_uuid,
            kernel_uuid,
            line_uuid,
            memory_line_uuid: uuids[blame.access],
            waits: blame.waits,
            exposed_cycles: blame.exposed_cycles,
            stall_cycles: blame.stall_cycles,
        }))?;
    }
    Ok(())
}

pub(super) fn write_loops(
    tables: &mut Tables<'_>,
    trace_uuid: Option<Id>,
    kernel_uuid: Id,
    profile: &Profile,
) -> Result<(), FileError> {
    tables.add_all(profile.loops.iter().map(|found| {
        let [first, last] =
            <[usize; 2]>::from(found.bounds()).map(|at| profile.instructions[at].pc);
        own::Loop {
            trace_uuid,
            kernel_uuid,
            basis: word(profile.basis),
            depth: found.depth,
            code_object_id: first.map(|pc| pc.object),
            first_address: first.map(|pc| pc.address),
            last_address: last.map(|pc| pc.address),
            source: stack(&found.source),
            iterations: found.iterations,
            mean_pass_cycles: found.iteration_cycles.mean(),
            time_pct: profile.percent(found.time),
            cost: found.cost,
            cost_pct: profile.percent(found.cost),
            matrix_pct: found.matrix_pct,
        }
    }))
}

fn has_marker_names(traced: &TracedDispatch) -> bool {
    let objects = traced.kernels.iter().map(|it| it.name.start.object);
    !traced.dispatch.library.name_tables(objects).0.is_empty()
}

fn write_markers(
    tables: &mut Tables<'_>,
    traced: &TracedDispatch,
    rows: &[TraceRow<'_>],
    progress: Progress<'_>,
) -> Result<Vec<Note>, Error> {
    let profile = Markers::read(&traced.dispatch, progress)?.profile(&Filter::default())?;
    for marked in &profile.kernels {
        let Some(row) = row_of(traced, rows, Some(marked.kernel.id.start)) else { continue };
        let (trace_uuid, kernel_uuid) = (row.uuid, row.kernel.uuid);
        tables.add_all(marked.rows().map(|row| own::Scope {
            trace_uuid,
            kernel_uuid,
            path: row.path.join(";"),
            name: &row.scope.name,
            depth: row.path.len(),
            source: unless_empty(&row.scope.source),
            calls: row.scope.calls,
            own_cycles: row.scope.own,
            total_cycles: row.scope.total,
        }))?;
        tables.add_all(marked.points.iter().map(|point| own::MarkerPoint {
            trace_uuid,
            kernel_uuid,
            name: &point.name,
            hits: point.hits,
        }))?;
    }
    Ok(profile.notes)
}
