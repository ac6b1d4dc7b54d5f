//! A bounded sample of a kernel's traced waves: all that one compute unit did in a few windows of time.

use std::ops::Range;
use std::sync::Arc;

use wavelens_code::Function;
use wavelens_sqtt::{Execution, InstructionId, Wave};

/// The executions of a sample. One replay of these takes about 2 ms.
pub(super) const SAMPLE_SIZE: usize = 48_000;

/// A wave that is too long for the sample is cut into stretches, of which the sample has this many.
const STRETCHES: usize = 12;

/// The part of one wave that ended inside a window.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub simd: u8,
    slot: u8,
    pub launch: i64,
    /// That, or the start of the window if that is later.
    pub begin: i64,
    pub executions: Vec<Execution>,
}

#[derive(Clone, Debug)]
pub(super) struct Window {
    span: Range<i64>,
    pub pieces: Vec<Piece>,
}

impl Window {
    fn size(&self) -> usize {
        self.pieces.iter().map(|piece| piece.executions.len()).sum()
    }

    /// Ends it early enough that it has at most `size` executions.
    fn shorten(&mut self, size: usize) {
        let executions = self.pieces.iter().flat_map(|piece| &piece.executions);
        let mut ends: Vec<_> = executions.map(|execution| execution.end().0).collect();
        if size < ends.len() {
            self.span.end = *ends.select_nth_unstable(size).1;
            for piece in &mut self.pieces {
                piece.executions.retain(|execution| execution.end().0 < self.span.end);
                piece.executions.shrink_to_fit();
            }
            self.pieces.retain(|piece| !piece.executions.is_empty());
        }
    }
}

/// A set of instructions, which is asked about every execution of a long wave.
#[derive(Clone, Debug, Default)]
struct Seen(Vec<bool>);

impl Seen {
    /// Returns whether it is new.
    #[inline]
    fn insert(&mut self, id: InstructionId) -> bool {
        let at = id.entry() as usize;
        if self.0.get(at) == Some(&true) {
            return false;
        }
        self.0.resize(self.0.len().max(at + 1), false);
        self.0[at] = true;
        true
    }
}

/// One kernel on one engine.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sample {
    pub(super) windows: Vec<Window>,
    /// The engine's functions, each with the ids of its instructions.
    pub(super) functions: Arc<[(Range<usize>, Arc<Function>)]>,
    /// The kernel's executions on this engine, sampled or not.
    pub(super) weight: u64,
    size: usize,
    /// While waves come in pieces: the instructions seen so far, and a window's length in cycles.
    growth: Option<(Seen, i64)>,
}

impl Sample {
    /// An empty sample whose windows suit `concurrent` waves like `first`.
    pub(super) fn planned(first: &Wave, concurrent: usize) -> Self {
        let (executions, allowed) = (&first.instructions, SAMPLE_SIZE / concurrent.max(1));
        let mut spans = spans(executions, allowed);
        let growth = executions.last().filter(|_| first.piece.has_more).map(|last| {
            spans.iter_mut().for_each(|span| span.end = span.end.min(last.end().0));
            let cycles = (last.end() - first.begin).0 / executions.len() as i64 + 1;
            let mut seen = Seen::default();
            executions.iter().for_each(|execution| _ = seen.insert(execution.id));
            (seen, cycles.saturating_mul((allowed / 4) as i64))
        });
        let windows = spans.into_iter().map(|span| Window { span, pieces: Vec::new() });
        Self { windows: windows.collect(), growth, ..Self::default() }
    }

    /// A long wave's first piece shows only some of its code. Each part that a later piece is the
    /// first to reach gets a window too.
    fn grow(&mut self, wave: &Wave) {
        let Some((seen, cycles)) = &mut self.growth else { return };
        for execution in wave.instructions.iter().filter(|it| seen.insert(it.id)) {
            let (time, covered) = (execution.end().0, self.windows.last().map(|it| it.span.end));
            if covered <= Some(time) && self.windows.len() < 2 * STRETCHES {
                let span = time..time.saturating_add(*cycles);
                self.windows.push(Window { span, pieces: Vec::new() });
            }
        }
    }

    pub(super) fn add(&mut self, wave: &Wave) {
        let all = &wave.instructions;
        self.weight += all.len() as u64;
        self.grow(wave);
        for window in &mut self.windows {
            let before = |time: i64| all.partition_point(|execution| execution.end().0 < time);
            let (from, until) = (before(window.span.start), before(window.span.end));
            if from < until {
                // One more than fits, so that the window is then shortened for every wave.
                let executions = all[from..until.min(from + SAMPLE_SIZE + 1)].to_vec();
                let begin = wave.begin.0.max(window.span.start);
                self.size += executions.len();
                let (simd, slot, launch) = (wave.slot.simd & 3, wave.slot.index, wave.begin.0);
                let mut earlier = window.pieces.iter_mut().filter(|_| !wave.is_first_piece());
                match earlier.rfind(|it| (it.simd, it.slot, it.launch) == (simd, slot, launch)) {
                    Some(earlier) => earlier.executions.extend(executions),
                    None => window.pieces.push(Piece { simd, slot, launch, begin, executions }),
                }
            }
        }
        if self.size > 2 * SAMPLE_SIZE {
            self.trim();
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.size * size_of::<Execution>()
    }

    /// Shortens the largest windows until the sample has its size.
    pub(super) fn trim(&mut self) {
        let mut windows = Vec::from_iter(self.windows.iter_mut());
        windows.sort_by_cached_key(|window| window.size());
        self.size = 0;
        for (left, window) in (1..=windows.len()).rev().zip(windows) {
            window.shorten((SAMPLE_SIZE - self.size) / left);
            self.size += window.size();
        }
    }
}

/// The times to sample so that they hold about `allowed` of a wave's `executions`.
///
/// They begin wherever the wave reaches new code, so each loop and the code between them is seen.
fn spans(executions: &[Execution], allowed: usize) -> Vec<Range<i64>> {
    let stretches = Vec::from_iter(executions.chunks((allowed / STRETCHES).max(1)));
    let (mut seen, mut left) = (Seen::default(), STRETCHES);
    let mut is_taken = vec![stretches.len() <= STRETCHES; stretches.len()];
    let mut take = |is_taken: &mut bool| {
        if left > 0 && !std::mem::replace(is_taken, true) {
            left -= 1;
        }
    };
    for (stretch, is_taken) in stretches.iter().zip(&mut is_taken) {
        if stretch.iter().filter(|execution| seen.insert(execution.id)).count() > 0 {
            take(is_taken);
        }
    }
    for _ in 0..STRETCHES {
        let followers = (1..stretches.len()).filter(|&at| is_taken[at - 1] && !is_taken[at]);
        Vec::from_iter(followers).into_iter().for_each(|at| take(&mut is_taken[at]));
    }
    let begin_of = |at: usize| match stretches.get(at) {
        Some(_) if at == 0 => i64::MIN,
        Some(stretch) => stretch[0].end().0,
        None => i64::MAX,
    };
    let mut first = 0;
    let runs = is_taken.chunk_by(|a, b| a == b).filter_map(|run| {
        first += run.len();
        run[0].then(|| begin_of(first - run.len())..begin_of(first))
    });
    runs.collect()
}
