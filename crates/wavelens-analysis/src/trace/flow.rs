//! The sink that follows each wave by itself: its path through the code, its loops and barriers.

use foldhash::{HashMap, HashSet};
use wavelens_code::CodeLibrary;
use wavelens_isa::Unit;
use wavelens_sqtt::{Category, Error, Program, Record, Sink, Unfinished, Watermark, Wave};

use super::barriers::{BarrierArrival, Barriers};
use super::code::Code;
use super::gathered::WaveSums;
use super::latency::Levels;
use crate::Distribution;

const UNPLACED: u32 = u32::MAX;

/// What the hot loop reads and writes for one instruction.
#[derive(Clone, Copy)]
struct Visit {
    /// When it last ran, in the piece with this number.
    last_run: (u64, i64),
    /// The last two instructions that it followed. Most places where paths join have two.
    previous: [u32; 2],
    is_barrier: bool,
}

/// Where a wave is.
struct Path {
    kernel: usize,
    /// The instruction that it last ran, and whether that could lead backward.
    previous: (u32, bool),
    /// The most cycles that it has lost on one instruction since its last barrier, and on which.
    slowest: (i64, u32),
    /// Between two pieces, when it last ran each instruction.
    last_runs: Vec<(u32, i64)>,
}

pub(super) struct Flow<'a> {
    pub code: Code<'a>,
    visits: Vec<Visit>,
    pieces: u64,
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
        let (visits, pieces, unfinished, sums, edges, iterations, barriers) = Default::default();
        let code = Code::new(library);
        Self { code, visits, pieces, unfinished, sums, edges, iterations, barriers, levels }
    }

    fn follow(&mut self, wave: &Wave, path: &mut Path) {
        let (mut previous, mut slowest, piece) = (path.previous, path.slowest, self.pieces);
        let (mut done, mut valu_cycles, visits) = (wave.done_before().0, 0, &mut self.visits[..]);
        for record in &wave.instructions {
            let (index, time, end) = (record.id.index() as u32, record.time.0, record.end().0);
            let issuing = (end - record.issue().0).max(0);
            valu_cycles += issuing * i64::from(record.category == Category::Valu);
            let lost = end - done;
            done = done.max(end);
            let Some(visit) = visits.get_mut(index as usize) else {
                slowest = if lost > slowest.0 { (lost, index) } else { slowest };
                if record.category != Category::ContextSwitch {
                    previous = (UNPLACED, false);
                }
                continue;
            };
            if visit.is_barrier && record.category == Category::Immediate {
                let arrival = BarrierArrival { time, release: end, index, slowest: slowest.1 };
                self.barriers.arrivals.push(arrival);
                slowest = (0, UNPLACED);
            } else if lost > slowest.0 {
                slowest = (lost, index);
            }
            let (from, can_jump) = previous;
            if visit.previous[0] != from && visit.previous[1] != from && from != UNPLACED {
                visit.previous = [from, visit.previous[0]];
                self.edges.insert((from, index));
            }
            if index <= from && can_jump && visit.last_run.0 == piece {
                self.iterations
                    .entry(from)
                    .or_default()
                    .add((time - visit.last_run.1).max(0) as u64);
            }
            visit.last_run = (piece, time);
            previous = (index, matches!(record.category, Category::BranchTaken | Category::Salu));
        }
        (path.previous, path.slowest) = (previous, slowest);
        self.sums[path.kernel].valu_cycles += valu_cycles as f64;
    }
}

impl Sink for Flow<'_> {
    fn wave(&mut self, wave: &Wave, program: &Program, settled: Watermark) -> Result<(), Error> {
        if wave.is_first_piece() && wave.instructions.is_empty() {
            return Ok(());
        }
        let path = self.unfinished.resume(wave);
        let kernel = self.code.register(wave, program, path.as_ref().map(|path| path.kernel));
        let (previous, slowest) = ((UNPLACED, false), (0, UNPLACED));
        let mut path = path.unwrap_or(Path { kernel, previous, slowest, last_runs: Vec::new() });
        self.sums.resize_with(self.code.kernels.len(), WaveSums::default);
        self.visits.extend(self.code.instructions[self.visits.len()..].iter().map(|facts| Visit {
            last_run: (0, 0),
            previous: [UNPLACED; 2],
            is_barrier: facts.unit == Unit::Barrier,
        }));

        self.pieces += 1;
        for (index, time) in path.last_runs.drain(..) {
            self.visits[index as usize].last_run = (self.pieces, time);
        }
        self.follow(wave, &mut path);
        let sums = &mut self.sums[kernel];
        sums.instructions += wave.instructions.len() as u64;
        if wave.piece.has_more {
            let own = (0..).zip(&self.visits).filter(|(_, visit)| visit.last_run.0 == self.pieces);
            path.last_runs.extend(own.map(|(index, visit)| (index, visit.last_run.1)));
        } else {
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
