//! What a trace decodes to.

mod engine;
mod wave;

use wavelens_core::{Cycles, Pc};

pub use self::engine::{Event, EventKind, Launch, Queue};
pub(crate) use self::wave::narrow;
pub use self::wave::{Category, Execution, InstructionId, Piece, Slot, Span, State, Wave};

/// No time in a decoded record is further from 0, so sums of a few times cannot overflow.
pub(crate) const LATEST_TIME: i64 = 1 << 53;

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
