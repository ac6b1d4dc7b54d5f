//! The sink that follows each wave by itself: its path through the code, its loops and barriers.

use std::hint::select_unpredictable;

use foldhash::{HashMap, HashSet};
use wavelens_code::CodeLibrary;
use wavelens_isa::Unit;
use wavelens_sqtt::{
    Category, Error, Execution, Program, Record, Sink, Unfinished, Watermark, Wave,
};

use super::barriers::{BarrierArrival, Barriers};
use super::code::Code;
use super::gathered::WaveSums;
use super::latency::Levels;
use crate::Distribution;

const UNPLACED: u32 = u32::MAX;
/// No wave comes from here.
const NOWHERE: u32 = UNPLACED - 1;

/// What the hot loop reads and writes for one instruction.
#[derive(Clone, Copy)]
struct Visit {
    /// The number of its latest record among all that have been followed, from 1 on.
    last_run: u64,
    /// Coming from there is nothing new, and closes no loop. A barrier has no such place.
    plainly_after: u32,
    /// The last two instructions that it followed. Most places where paths join have two.
    previous: [u32; 2],
    is_barrier: bool,
}

/// What a wave has come through, as far as every record changes it.
#[derive(Clone, Copy)]
struct Trail {
    /// The instruction that it last ran.
    previous: u32,
    /// The latest end of its records.
    done: i64,
    /// The most cycles that it has lost on one instruction since its last barrier, and on which.
    slowest: (i64, u32),
    valu_cycles: i64,
}

impl Trail {
    #[inline(always)]
    fn add_time(&mut self, record: &Execution) {
        let issuing = (i64::from(record.duration_cycles) - i64::from(record.stall_cycles)).max(0);
        self.valu_cycles += select_unpredictable(record.category == Category::Valu, issuing, 0);
        let lost = record.end().0 - self.done;
        self.done += lost.max(0);
        let own = (lost, record.id.index() as u32);
        self.slowest = select_unpredictable(lost > self.slowest.0, own, self.slowest);
    }

    /// Follows `records`, the first of which has this `number`, for as long as they come plainly.
    /// Returns how many did.
    #[inline(never)]
    fn follow_plainly(
        &mut self,
        records: &[Execution],
        number: u64,
        visits: &mut [Visit],
    ) -> usize {
        let (mut trail, mut next) = (*self, number);
        for record in records {
            let index = record.id.index();
            let visit = visits.get_mut(index).filter(|visit| visit.plainly_after == trail.previous);
            let Some(visit) = visit else { break };
            (visit.last_run, trail.previous, next) = (next, index as u32, next + 1);
            trail.add_time(record);
        }
        *self = trail;
        (next - number) as usize
    }
}

/// Where a wave is.
struct Path {
    kernel: usize,
    trail: Trail,
    /// Whether the instruction that it last ran could lead backward.
    can_jump: bool,
    /// When it last ran each instruction in its earlier pieces.
    last_runs: HashMap<u32, i64>,
}

pub(super) struct Flow<'a> {
    pub code: Code<'a>,
    visits: Vec<Visit>,
    /// The records of all waves so far.
    followed: u64,
    unfinished: Unfinished<Path>,
    /// By kernel.
    pub sums: Vec<WaveSums>,
    pub edges: HashSet<(u32, u32)>,
    /// By backward branch.
    pub iterations: HashMap<u32, Distribution>,
    pub barriers: Barriers,
    pub levels: Levels,
}

impl<'a> Flow<'a> {
    pub fn new(library: &'a CodeLibrary, levels: Levels) -> Self {
        let (visits, followed, unfinished, sums, edges, iterations, barriers) = Default::default();
        let code = Code::new(library);
        Self { code, visits, followed, unfinished, sums, edges, iterations, barriers, levels }
    }

    fn follow(&mut self, wave: &Wave, path: &mut Path) {
        let (records, first, mut at) = (&wave.instructions[..], self.followed + 1, 0);
        let time_of = |number: u64| Some(records.get(number.checked_sub(first)? as usize)?.time.0);
        let can_jump =
            |it: &Execution| matches!(it.category, Category::BranchTaken | Category::Salu);
        loop {
            let plain =
                path.trail.follow_plainly(&records[at..], first + at as u64, &mut self.visits);
            path.can_jump = records[at..at + plain].last().map_or(path.can_jump, can_jump);
            let Some(record) = records.get(at + plain) else { break };
            let (number, trail) = (first + (at + plain) as u64, &mut path.trail);
            let (index, from, slowest) =
                (record.id.index() as u32, trail.previous, trail.slowest.1);
            at += plain + 1;
            trail.add_time(record);
            let Some(visit) = self.visits.get_mut(index as usize) else {
                if record.category != Category::ContextSwitch {
                    (trail.previous, path.can_jump) = (UNPLACED, false);
                }
                continue;
            };
            if visit.is_barrier && record.category == Category::Immediate {
                let (time, release) = (record.time.0, record.end().0);
                self.barriers.arrivals.push(BarrierArrival { time, release, index, slowest });
                trail.slowest = (0, UNPLACED);
            }
            if !visit.previous.contains(&from) && from != UNPLACED {
                visit.previous = [from, visit.previous[0]];
                self.edges.insert((from, index));
            }
            if from < index && !visit.is_barrier {
                visit.plainly_after = from;
            } else if index <= from
                && path.can_jump
                && let Some(last) =
                    time_of(visit.last_run).or_else(|| path.last_runs.get(&index).copied())
            {
                self.iterations.entry(from).or_default().add((record.time.0 - last).max(0) as u64);
            }
            (visit.last_run, trail.previous, path.can_jump) = (number, index, can_jump(record));
        }
        if wave.piece.has_more {
            let runs = (0..).zip(&self.visits);
            path.last_runs
                .extend(runs.filter_map(|(index, it)| Some((index, time_of(it.last_run)?))));
        }
        self.followed += records.len() as u64;
    }
}

impl Sink for Flow<'_> {
    fn wave(&mut self, wave: &Wave, program: &Program, settled: Watermark) -> Result<(), Error> {
        if wave.is_first_piece() && wave.instructions.is_empty() {
            return Ok(());
        }
        let path = self.unfinished.resume(wave);
        let kernel = self.code.register(wave, program, path.as_ref().map(|path| path.kernel));
        let trail = Trail { previous: UNPLACED, done: 0, slowest: (0, UNPLACED), valu_cycles: 0 };
        let last_runs = HashMap::default();
        let mut path = path.unwrap_or(Path { kernel, trail, can_jump: false, last_runs });
        self.sums.resize_with(self.code.kernels.len(), WaveSums::default);
        self.visits.extend(self.code.instructions[self.visits.len()..].iter().map(|facts| Visit {
            last_run: 0,
            plainly_after: NOWHERE,
            previous: [UNPLACED; 2],
            is_barrier: facts.unit == Unit::Barrier,
        }));

        (path.trail.done, path.trail.valu_cycles) = (wave.done_before().0, 0);
        self.follow(wave, &mut path);
        let sums = &mut self.sums[kernel];
        sums.instructions += wave.instructions.len() as u64;
        sums.valu_cycles += path.trail.valu_cycles as f64;
        if !wave.piece.has_more {
            let life = (wave.end - wave.begin).0.max(0);
            sums.lives.add(life as u64);
            sums.rounds.add(usize::from(wave.slot.simd & 3), life as f64);
            sums.wave_cycles += life as f64;
        }
        self.unfinished.suspend(wave, path);
        self.levels.add_wave(wave, settled.everywhere().0);
        self.barriers.fold_if_due(settled.everywhere().0);
        Ok(())
    }

    #[inline]
    fn record(&mut self, record: Record) -> Result<(), Error> {
        if let Record::Counters(sample) = record {
            self.levels.add_sample(sample);
        }
        Ok(())
    }
}
