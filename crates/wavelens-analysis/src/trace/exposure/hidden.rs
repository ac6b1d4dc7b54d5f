//! Hidden latency as AMD's viewer defines it: the part of an instruction's idle, stall and issue
//! time during which a pipe of higher priority had work.

use wavelens_sqtt::Category;

use super::cycle_set::CycleSet;

/// In falling priority.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pipe {
    Matrix,
    Valu,
    Memory,
    Scalar,
    None,
}

const PIPES: usize = Pipe::None as usize;

impl Pipe {
    pub fn of(category: Category, is_matrix: bool) -> Self {
        match category {
            Category::Valu if is_matrix => Self::Matrix,
            Category::Valu => Self::Valu,
            Category::Vmem | Category::Flat | Category::Lds => Self::Memory,
            Category::Salu | Category::Smem => Self::Scalar,
            _ => Self::None,
        }
    }
}

/// The set that stays empty, and so stands for the pipe of instructions that have none.
const NOTHING: usize = PIPES;
/// After it come the unions of the first two, three and four pipes.
const SETS: usize = 8;

/// By pipe, the two sets that may hide an instruction. The first hides only its waiting. The
/// second hides its issue too, unless it is a matrix instruction.
const HIDDEN_BY: [[u8; 2]; PIPES + 1] = [[1, 0], [1, 0], [2, 5], [3, 6], [NOTHING as u8, 7]];

/// When each pipe of a SIMD has work, in one window of time. Work queues up, so a pipe's set is
/// no union of its instructions' times.
#[derive(Default)]
pub(super) struct Covers {
    sets: [CycleSet; SETS],
    /// By pipe, the cycles of work that are left over for the next window.
    backlogs: [i64; PIPES + 1],
    /// By pipe, the first cycle that the last window's backlog leaves free.
    first_free: [usize; PIPES + 1],
}

impl Covers {
    /// The cycles until the first pipe that has work queued runs out of it.
    pub fn least_backlog(&self) -> Option<i64> {
        self.backlogs.into_iter().filter(|&cycles| cycles > 0).min()
    }

    /// Begins a window of so many `cycles`, which stands for a `length` of time.
    #[inline(always)]
    pub fn begin(&mut self, cycles: usize, length: i64) {
        for pipe in 0..PIPES {
            let backlog = self.backlogs[pipe];
            self.first_free[pipe] = backlog.min(cycles as i64) as usize;
            self.backlogs[pipe] = (backlog - length).max(0);
            self.sets[pipe].clear(cycles);
            self.sets[pipe].insert(0, self.first_free[pipe]);
            self.sets[pipe].close_at(cycles);
        }
    }

    /// Gives `pipe` work that comes at the cycle `issue`, in a window of so many `cycles`.
    #[inline(always)]
    pub fn add(&mut self, pipe: Pipe, issue: usize, work: usize, cycles: usize) {
        if pipe == Pipe::Matrix {
            self.enqueue(Pipe::Valu, issue, 3 * work / 4, cycles);
        }
        self.enqueue(pipe, issue, work * usize::from(pipe != Pipe::None), cycles);
    }

    #[inline(always)]
    fn enqueue(&mut self, pipe: Pipe, issue: usize, work: usize, cycles: usize) {
        let set = &mut self.sets[pipe as usize];
        if !set.enqueue_near(issue, work) {
            std::hint::cold_path();
            let left = set.enqueue(issue.max(self.first_free[pipe as usize]), work, cycles);
            self.backlogs[pipe as usize] += left as i64;
        }
    }

    /// All work of the window has been added.
    #[inline(always)]
    pub fn close(&mut self, cycles: usize) {
        let (pipes, unions) = self.sets.split_at_mut(NOTHING + 1);
        let mut higher = &pipes[0];
        for (union, pipe) in unions.iter_mut().zip(&pipes[1..]) {
            union.unite(higher, pipe, cycles);
            higher = union;
        }
        for set in (0..SETS).filter(|&set| set != NOTHING) {
            self.sets[set].count(cycles);
        }
    }

    /// The hidden cycles of an instruction that waits `from` a cycle up to its `issue`, and then
    /// issues up to its `end`. Each cycle stands for so many `repeats`.
    ///
    /// Of its two sets, the one that hides more of the whole instruction counts. So an instruction
    /// that spans windows keeps the `lead` of the first over the second.
    #[inline(always)]
    pub fn hidden(
        &self,
        pipe: Pipe,
        [from, issue, end]: [usize; 3],
        repeats: i64,
        lead: &mut i64,
    ) -> i64 {
        let set = |which: usize| &self.sets[usize::from(HIDDEN_BY[pipe as usize][which]) % SETS];
        let (first, second) = (set(0), set(1));
        let end = if pipe == Pipe::Matrix { issue } else { end };
        let by_first = (first.onward(from) - first.onward(issue)) as i64;
        let by_second = (second.onward(from) - second.onward(end)) as i64;
        let before = *lead;
        *lead += (by_first - by_second) * repeats;
        by_second * repeats + (*lead).max(0) - before.max(0)
    }
}
