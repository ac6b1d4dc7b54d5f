//! A wave and the instructions that it executed.

use wavelens_core::Cycles;

/// The number of an instruction in a [`Program`](crate::Program). Numbers differ between engines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstructionId(pub(crate) u32);

impl InstructionId {
    /// An instruction whose place is not known.
    pub const UNKNOWN: Self = Self(u32::MAX);

    /// The instruction at this position.
    pub fn new(index: u32) -> Self {
        Self(index)
    }

    /// Its position in tables that have an entry for each instruction. [`Self::UNKNOWN`] is beyond them.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Its position in tables that begin with an entry for [`Self::UNKNOWN`].
    #[inline(always)]
    pub fn entry(self) -> u32 {
        self.0.wrapping_add(1)
    }
}

/// A length of time as a record holds it. Two billion cycles are about a second.
#[inline(always)]
pub(crate) fn narrow(cycles: i64) -> i32 {
    i32::try_from(cycles).unwrap_or_else(|_| saturate(cycles))
}

/// A call keeps the compiler from clamping every value, which is slower than a branch.
#[cold]
#[inline(never)]
fn saturate(cycles: i64) -> i32 {
    cycles.clamp(i32::MIN.into(), i32::MAX.into()) as i32
}

/// The kind of an executed instruction, numbered as in the viewer's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Category {
    /// Issued, but the trace ended or lost the token that says what it was.
    Unknown = 0,
    /// Scalar memory.
    Smem = 1,
    /// Scalar arithmetic.
    Salu = 2,
    /// Vector memory.
    Vmem = 3,
    /// Memory through a flat address.
    Flat = 4,
    /// Local data share.
    Lds = 5,
    /// Vector arithmetic, matrix instructions included.
    Valu = 6,
    /// A branch that was taken.
    BranchTaken = 7,
    /// A branch that was not taken.
    BranchNotTaken = 8,
    /// Handled without an execution unit: waits, `s_nop`, barriers.
    Immediate = 9,
    /// Time in the trap handler or switched out.
    ContextSwitch = 10,
    /// A message, such as `s_endpgm`.
    Message = 11,
    /// Ray tracing.
    Bvh = 12,
}

impl Category {
    /// Every category, each at the position of its number.
    pub const ALL: [Self; 13] = [
        Self::Unknown,
        Self::Smem,
        Self::Salu,
        Self::Vmem,
        Self::Flat,
        Self::Lds,
        Self::Valu,
        Self::BranchTaken,
        Self::BranchNotTaken,
        Self::Immediate,
        Self::ContextSwitch,
        Self::Message,
        Self::Bvh,
    ];
}

/// One execution of an instruction by one wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Execution {
    /// Its first attempt to issue.
    pub time: Cycles,
    /// The cycles from `time` to its issue.
    pub stall_cycles: i32,
    /// The cycles from `time` to its end, the stall included.
    pub duration_cycles: i32,
    /// Its instruction in the engine's [`Program`](crate::Program), or [`InstructionId::UNKNOWN`].
    pub id: InstructionId,
    /// Its kind.
    pub category: Category,
}

impl Execution {
    #[inline(always)]
    pub(crate) fn new(time: i64, category: Category, stall: i64, duration: i64) -> Self {
        let (stall_cycles, duration_cycles) = match i32::try_from((stall | duration) as u64) {
            Ok(_) => (stall as i32, duration as i32),
            Err(_) => (saturate(stall), saturate(duration)),
        };
        Self {
            time: Cycles(time),
            stall_cycles,
            duration_cycles,
            id: InstructionId::UNKNOWN,
            category,
        }
    }

    /// When it issued.
    #[inline]
    pub fn issue(&self) -> Cycles {
        Cycles(self.time.0 + i64::from(self.stall_cycles))
    }

    /// When it ended.
    #[inline]
    pub fn end(&self) -> Cycles {
        Cycles(self.time.0 + i64::from(self.duration_cycles))
    }
}

/// What a wave is doing, numbered as in the viewer's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum State {
    /// Its slot holds no wave.
    Empty = 0,
    /// It has not begun to issue, or has finished.
    #[default]
    Idle = 1,
    /// It is issuing instructions.
    Executing = 2,
    /// It waits on a counter, a barrier or an `s_nop`.
    Waiting = 3,
    /// Its next instruction cannot issue.
    Stalled = 4,
}

impl State {
    /// Every state, each at the position of its number.
    pub const ALL: [Self; 5] =
        [Self::Empty, Self::Idle, Self::Executing, Self::Waiting, Self::Stalled];
}

/// A stretch of a wave's life in one state. It may be empty, or repeat the state before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The state.
    pub state: State,
    /// Its length.
    pub cycles: i32,
}

/// The place of a wave in its shader engine. One wave after another reuses it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    /// The compute unit. On RDNA, the workgroup processor, with its shader array in bit 7.
    pub cu: u8,
    /// The SIMD, 0 to 3.
    pub simd: u8,
    /// The wave slot of that SIMD.
    pub index: u8,
}

/// Where a piece of a wave stands in the whole. The default is a wave in one piece.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Piece {
    /// The instructions in the wave's earlier pieces.
    pub earlier: u64,
    /// The cycles from the wave's launch to the latest end of those.
    pub earlier_cycles: Cycles,
    /// The cycles that the timelines of those pieces cover.
    pub timeline_cycles: Cycles,
    /// Whether another piece follows. If so, this one has at least one instruction.
    pub has_more: bool,
}

/// The life of one wave on the traced compute unit, or a piece of a long life.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wave {
    /// Where it ran.
    pub slot: Slot,
    /// When it was launched.
    pub begin: Cycles,
    /// When it retired, or just after its last record if the trace did not see that. Only the
    /// last piece knows.
    pub end: Cycles,
    /// What it executed, in order.
    pub instructions: Vec<Execution>,
    /// On gfx10 and gfx11, the indices of the instructions that are barriers, in order.
    pub barriers: Vec<usize>,
    /// Its states from [`Self::timeline_begin`] on. Empty unless the [`Sink`](crate::Sink) wants timelines.
    pub timeline: Vec<Span>,
    /// Which piece this is.
    pub piece: Piece,
}

impl Wave {
    /// Whether this is all of the wave or its first piece.
    pub fn is_first_piece(&self) -> bool {
        self.piece.earlier == 0
    }

    /// When the wave had done all that came before this piece.
    pub fn done_before(&self) -> Cycles {
        self.begin + self.piece.earlier_cycles
    }

    /// When the first span of the timeline begins.
    pub fn timeline_begin(&self) -> Cycles {
        self.begin + self.piece.timeline_cycles
    }

    /// The latest end of its instructions so far.
    pub(crate) fn done(&self) -> Cycles {
        self.instructions.iter().map(Execution::end).fold(self.done_before(), Cycles::max)
    }

    /// Keeps so many `instructions` and `spans`, and returns the rest as the next piece.
    pub fn split_off(&mut self, instructions: usize, spans: usize) -> Self {
        let mut rest = self.cut_off(instructions, spans);
        let spanned = self.timeline.iter().map(|span| i64::from(span.cycles)).sum();
        rest.piece.earlier_cycles = self.done() - self.begin;
        rest.piece.timeline_cycles += Cycles(spanned);
        rest
    }

    /// The same, but without working out how many cycles lie before the rest.
    pub(crate) fn cut_off(&mut self, instructions: usize, spans: usize) -> Self {
        let mut barriers =
            self.barriers.split_off(self.barriers.partition_point(|&at| at < instructions));
        barriers.iter_mut().for_each(|at| *at -= instructions);
        let (timeline, rest) =
            (self.timeline.split_off(spans), self.instructions.split_off(instructions));
        let piece = Piece { earlier: self.piece.earlier + instructions as u64, ..self.piece };
        self.piece.has_more = true;
        Self { instructions: rest, barriers, timeline, piece, ..*self }
    }

    /// Splits it ahead of its record `at`, and ahead of the span in which that lies.
    pub(crate) fn split_at(&mut self, at: usize) -> Self {
        let (mut time, limit) = (self.timeline_begin(), self.instructions[at].time);
        let over = self.timeline.iter().take_while(|span| {
            time += Cycles(span.cycles.into());
            at > 0 && time <= limit
        });
        self.split_off(at, over.count())
    }

    /// Makes one piece of this and the `earlier` one, in this one's memory.
    pub(crate) fn prepend(&mut self, earlier: Self) {
        self.barriers.iter_mut().for_each(|at| *at += earlier.instructions.len());
        self.barriers.splice(..0, earlier.barriers);
        self.instructions.splice(..0, earlier.instructions);
        self.timeline.splice(..0, earlier.timeline);
        self.piece = Piece { has_more: self.piece.has_more, ..earlier.piece };
    }

    /// Makes one piece of this and the `next`.
    pub fn append(&mut self, next: &Self) {
        self.barriers.extend(next.barriers.iter().map(|at| self.instructions.len() + at));
        self.instructions.extend(&next.instructions);
        self.timeline.extend(&next.timeline);
        (self.end, self.piece.has_more) = (next.end, next.piece.has_more);
    }
}
