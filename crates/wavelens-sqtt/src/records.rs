//! What a trace decodes to.

use wavelens_core::{Cycles, Gpu, Pc};

use crate::LineId;

/// No time in a decoded record is further from 0, so sums of a few times cannot overflow.
pub(crate) const LATEST_TIME: i64 = 1 << 53;

/// A length of time as a record holds it. Two billion cycles are about a second.
#[inline]
pub(crate) fn narrow(cycles: i64) -> i32 {
    cycles.clamp(i32::MIN.into(), i32::MAX.into()) as i32
}

#[cold]
#[inline(never)]
fn narrow_both(first: i64, second: i64) -> (i32, i32) {
    (narrow(first), narrow(second))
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
pub struct Instruction {
    /// Its first attempt to issue.
    pub time: Cycles,
    /// The cycles from `time` to its issue.
    pub stall_cycles: i32,
    /// The cycles from `time` to its end, the stall included.
    pub duration_cycles: i32,
    /// Its line in the engine's [`Program`](crate::Program), or [`LineId::UNKNOWN`].
    pub line: LineId,
    /// Its kind.
    pub category: Category,
}

impl Instruction {
    #[inline]
    pub(crate) fn new(time: i64, category: Category, stall: i64, duration: i64) -> Self {
        let (stall_cycles, duration_cycles) = match i32::try_from((stall | duration) as u64) {
            Ok(_) => (stall as i32, duration as i32),
            Err(_) => narrow_both(stall, duration),
        };
        Self { time: Cycles(time), stall_cycles, duration_cycles, line: LineId::UNKNOWN, category }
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

/// The life of one wave on the traced compute unit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wave {
    /// Where it ran.
    pub slot: Slot,
    /// When it was launched.
    pub begin: Cycles,
    /// When it retired, or just after its last record if the trace did not see that.
    pub end: Cycles,
    /// What it executed, in order.
    pub instructions: Vec<Instruction>,
    /// Its states from `begin` on. Empty unless the [`Sink`](crate::Sink) wants timelines.
    pub timeline: Vec<Span>,
}

/// A wave was launched or retired, on any compute unit of the engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupancy {
    /// When.
    pub time: Cycles,
    /// Where.
    pub slot: Slot,
    /// A launch, as opposed to a retirement.
    pub is_launch: bool,
    /// Its kernel's entry point, as far as the trace has told by now; all zero if unknown.
    pub entry: Pc,
}

/// Four hardware counters of one compute unit over one sampling period (gfx9).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CounterSample {
    /// The end of the period.
    pub time: Cycles,
    /// The counts.
    pub values: [u16; 4],
    /// The compute unit.
    pub cu: u8,
    /// 0 for counters 0 to 3, 1 for counters 4 to 7.
    pub bank: u8,
}

/// A word that a wave wrote into the trace with `s_ttracedata`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShaderData {
    /// When it reached the trace.
    pub time: Cycles,
    /// The word.
    pub value: u32,
    /// The wave that wrote it.
    pub slot: Slot,
    /// [`Self::IMMEDIATE`] and [`Self::PRIVILEGED`].
    pub flags: u8,
}

impl ShaderData {
    /// Written by `s_ttracedata_imm`, so only 8 bits wide.
    pub const IMMEDIATE: u8 = 1;
    /// Written by the trap handler.
    pub const PRIVILEGED: u8 = 2;
}

/// One reading of both clocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Realtime {
    /// The shader clock.
    pub time: Cycles,
    /// The clock of constant rate.
    pub ticks: u64,
}

/// A memory instruction of the SIMD that shares the traced one's memory pipes (gfx11 and later).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OtherSimd {
    /// When it issued.
    pub time: Cycles,
    /// How long it held the pipe.
    pub cycles: u16,
    /// The workgroup processor.
    pub wgp: u8,
    /// Its kind.
    pub category: Category,
}

/// A hardware queue that feeds dispatches to the engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Queue {
    /// The micro engine, 0 or 1.
    pub me: u8,
    /// Its pipe, 0 to 3.
    pub pipe: u8,
}

/// A kernel was launched, with these settings in the hardware's registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    /// When.
    pub time: Cycles,
    /// Through which queue.
    pub queue: Queue,
    /// The kernel's entry point, as far as the trace has told by now.
    pub entry: Pc,
    /// The workgroup's sides.
    pub workgroup: [u16; 3],
    /// Lanes of a wave.
    pub wave_size: u8,
    /// `COMPUTE_PGM_RSRC1` and `COMPUTE_PGM_RSRC2`.
    pub resources: [u32; 2],
}

impl Launch {
    /// The vector registers allotted to a wave on `gpu`, AGPRs included.
    pub fn vgprs(&self, gpu: &Gpu) -> u32 {
        ((self.resources[0] & 0x3f) + 1) * gpu.vgprs_per_block(self.wave_size.into())
    }

    /// The LDS allotted to a workgroup on `gpu`, what the launch added included.
    pub fn lds_bytes(&self, gpu: &Gpu) -> u32 {
        (self.resources[1] >> 15 & 0x1ff) * gpu.lds_bytes_per_block()
    }

    /// On RDNA, whether a workgroup spreads over a whole workgroup processor.
    pub fn wgp_mode(&self) -> bool {
        self.resources[0] >> 29 & 1 == 1
    }

    /// Work-items of a workgroup.
    pub fn workgroup_size(&self) -> u32 {
        self.workgroup.iter().fold(1, |size: u32, &side| size.saturating_mul(side.into()))
    }
}

/// Something that happened to the engine as a whole, numbered as in the viewer's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum EventKind {
    /// The queue waited for its compute work to drain.
    PartialFlush = 1,
    /// A timestamp was written at the end of the pipe.
    BottomOfPipe = 2,
    /// Running waves were told to save their state.
    SaveContext = 3,
    /// Caches were flushed.
    CacheFlush = 5,
    /// The trace buffer could not keep up, and tokens were dropped.
    PacketLoss = 6,
    /// A code object was loaded. The payload is its id.
    CodeObjectLoad = 7,
    /// A code object was unloaded. The payload is its id.
    CodeObjectUnload = 8,
    /// Waves began to be held back so that the trace could keep up.
    TraceStallBegin = 9,
    /// They were let go again.
    TraceStallEnd = 10,
    /// The trace was flushed to memory.
    TraceFlush = 11,
}

impl EventKind {
    /// Every kind.
    pub const ALL: [Self; 10] = [
        Self::PartialFlush,
        Self::BottomOfPipe,
        Self::SaveContext,
        Self::CacheFlush,
        Self::PacketLoss,
        Self::CodeObjectLoad,
        Self::CodeObjectUnload,
        Self::TraceStallBegin,
        Self::TraceStallEnd,
        Self::TraceFlush,
    ];
}

/// An event of the engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    /// When.
    pub time: Cycles,
    /// What.
    pub kind: EventKind,
    /// The queue, for the kinds that have one.
    pub queue: Queue,
    /// See [`EventKind`]; otherwise 0.
    pub payload: u64,
}

/// Any record but a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Record {
    /// A wave was launched or retired.
    Occupancy(Occupancy),
    /// The wave that retires from this slot next was launched before the trace began.
    EarlierLaunch(Slot),
    /// Hardware counters.
    Counters(CounterSample),
    /// A word from the kernel.
    ShaderData(ShaderData),
    /// A reading of both clocks.
    Realtime(Realtime),
    /// A memory instruction of the neighbouring SIMD.
    OtherSimd(OtherSimd),
    /// A kernel launch.
    Launch(Launch),
    /// An event of the engine.
    Event(Event),
}
