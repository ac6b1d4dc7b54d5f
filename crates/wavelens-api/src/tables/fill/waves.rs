//! Every wave's launch, every traced wave, and every instruction that one executed.

use std::sync::Arc;

use foldhash::HashMap;
use wavelens_analysis::TracedDispatch;
use wavelens_core::{Cycles, Pc};
use wavelens_sqtt::{
    Category, EngineTotals, Error, Health, Occupancy, Program, Progress, Record, Sink, Slot,
    Unfinished, Watermark, Wave,
};

use super::stack;
use super::trace_row::{TraceRow, row_of};
use crate::tables::schema::large;
use crate::tables::table::{Id, Tables};

/// Decodes the engines one after the other, so that the rows have one order at any thread count.
pub(super) fn write(
    tables: &mut Tables<'_>,
    traced: &TracedDispatch,
    rows: &[TraceRow<'_>],
    progress: Progress<'_>,
) -> Result<(), Error> {
    let categories = &Category::ALL.map(|category| name(category).into());
    for (engine, EngineTotals { health, .. }) in
        traced.dispatch.engines.iter().zip(&traced.totals.engines)
    {
        let (lines, unfinished, running, starts) = Default::default();
        let mut sink = Waves {
            tables,
            traced,
            rows,
            categories,
            engine: engine.number,
            health,
            lines,
            unfinished,
            running,
            starts,
        };
        traced.dispatch.replay(engine, &mut sink, progress)?;
        let mut unretired = Vec::from_iter(std::mem::take(&mut sink.running).into_values());
        unretired.sort_by_key(|it| (it.time, it.slot.cu, it.slot.simd, it.slot.index));
        unretired.into_iter().try_for_each(|launch| sink.add_launch(launch, None))?;
    }
    Ok(())
}

fn name(category: Category) -> &'static str {
    match category {
        Category::Unknown => "unknown",
        Category::Smem => "smem",
        Category::Salu => "salu",
        Category::Vmem => "vmem",
        Category::Flat => "flat",
        Category::Lds => "lds",
        Category::Valu => "valu",
        Category::BranchTaken => "branch_taken",
        Category::BranchNotTaken => "branch_not_taken",
        Category::Immediate => "immediate",
        Category::ContextSwitch => "context_switch",
        Category::Message => "message",
        Category::Bvh => "bvh",
    }
}

struct Line {
    pc: Pc,
    text: Arc<str>,
    source: Option<Arc<str>>,
}

struct Waves<'a, 't> {
    tables: &'a mut Tables<'t>,
    traced: &'a TracedDispatch,
    rows: &'a [TraceRow<'a>],
    categories: &'a [Arc<str>; Category::ALL.len()],
    engine: u32,
    health: &'a Health,
    /// Those of the engine's program.
    lines: Vec<Line>,
    /// The key of each one's row, and the start of its kernel.
    unfinished: Unfinished<(Id, Option<Pc>)>,
    running: HashMap<Slot, Occupancy>,
    /// The start of the kernel at each entry point. Millions of waves share a few.
    starts: HashMap<Pc, Pc>,
}

impl Waves<'_, '_> {
    /// `first` is the wave's launch, or its retirement if it was launched before the trace began.
    fn add_launch(&mut self, first: Occupancy, retirement: Option<Occupancy>) -> Result<(), Error> {
        // The trace may name the kernel only after the launch.
        let entry = retirement.filter(|_| first.entry == Pc::default()).unwrap_or(first).entry;
        let look_up = || self.traced.dispatch.kernel_at(entry, self.health).start;
        let start = *self.starts.entry(entry).or_insert_with(look_up);
        let Some(row) = row_of(self.traced, self.rows, Some(start)) else { return Ok(()) };
        self.tables.add(large::WaveLaunch {
            trace_uuid: row.uuid,
            kernel_uuid: row.kernel.uuid,
            kernel_name: &row.kernel.name,
            shader_engine: self.engine,
            compute_unit: first.slot.cu,
            simd: first.slot.simd,
            wave_slot: first.slot.index,
            begin_cycles: first.is_launch.then_some(first.time),
            end_cycles: retirement.map(|it| it.time),
        })?;
        Ok(())
    }
}

impl Sink for Waves<'_, '_> {
    fn record(&mut self, record: Record) -> Result<(), Error> {
        match record {
            Record::Occupancy(launch) if launch.is_launch => {
                let unretired = self.running.insert(launch.slot, launch);
                unretired.map_or(Ok(()), |earlier| self.add_launch(earlier, None))
            }
            Record::Occupancy(retirement) => {
                let first = self.running.remove(&retirement.slot).unwrap_or(retirement);
                self.add_launch(first, Some(retirement))
            }
            _ => Ok(()),
        }
    }

    fn wave(&mut self, wave: &Wave, program: &Program, _: Watermark) -> Result<(), Error> {
        let known = self.unfinished.resume(wave);
        let start = match (known, wave.instructions.first()) {
            (Some((_, start)), _) => start,
            (None, Some(first)) if wave.is_first_piece() => {
                program.instruction(first.id).map(|(function, _)| function.start)
            }
            (None, _) => return Ok(()),
        };
        let Some(row) = row_of(self.traced, self.rows, start) else { return Ok(()) };
        self.lines.extend(program.instructions_from(self.lines.len()).map(|line| Line {
            pc: line.pc,
            text: line.instruction.text().clone(),
            source: stack(&line.source).map(Into::into),
        }));
        let (kernel_uuid, kernel_name) = (row.kernel.uuid, &row.kernel.name);
        let wave_uuid = known.map_or_else(|| self.tables.reserve::<large::Wave>(), |(key, _)| key);
        if self.unfinished.suspend(wave, (wave_uuid, start)).is_some() {
            let row = large::Wave {
                trace_uuid: row.uuid,
                kernel_uuid,
                kernel_name,
                shader_engine: self.engine,
                compute_unit: wave.slot.cu,
                simd: wave.slot.simd,
                wave_slot: wave.slot.index,
                begin_cycles: wave.begin,
                end_cycles: wave.end,
                instructions: wave.piece.earlier as usize + wave.instructions.len(),
            };
            self.tables.add_reserved(wave_uuid, row)?;
        }
        if !self.tables.takes::<large::Instruction>() {
            return Ok(());
        }
        let mut done = wave.done_before();
        for record in &wave.instructions {
            let line = self.lines.get(record.id.index());
            self.tables.add(large::Instruction {
                wave_uuid,
                kernel_uuid,
                kernel_name,
                code_object_id: line.map(|line| line.pc.object),
                address: line.map(|line| line.pc.address),
                instruction: line.map(|line| &line.text),
                source: line.and_then(|line| line.source.as_ref()),
                category: &self.categories[record.category as usize],
                time_cycles: record.time,
                latency_cycles: record.duration_cycles,
                stall_cycles: record.stall_cycles,
                idle_cycles: (record.time - done).max(Cycles(0)),
            })?;
            done = done.max(record.end());
        }
        Ok(())
    }
}
