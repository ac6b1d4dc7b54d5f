//! Markers one at a time, for timelines and address traces.

use wavelens_core::Cycles;

use super::{AddressKind, LaneAddress, MarkedKernel, Scope};
use crate::Slot;

/// One wave of a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WaveId {
    /// The number of its shader engine.
    pub engine: u32,
    /// Its place there.
    pub slot: Slot,
    /// How many waves had that place before it.
    pub instance: u64,
}

/// One execution of a memory instruction.
#[derive(Clone, Copy, Debug)]
pub struct Access<'a> {
    /// The instruction's id in the name table.
    pub marker_id: u32,
    /// What it does.
    pub kind: AddressKind,
    /// Its inline stack as text; empty if unknown.
    pub source: &'a str,
    /// A bit for each active lane.
    pub exec_mask: u64,
    /// The active lanes, in order.
    pub lanes: &'a [LaneAddress],
}

/// What a wave did.
#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    /// It sent its first marker, which follows.
    Appear,
    /// It entered this scope, whose sums are not yet complete.
    Enter(&'a Scope),
    /// It left its innermost scope. Every `Enter` gets one, if need be after the wave's last marker.
    Exit,
    /// It passed the point of this name.
    Point(&'a str),
    /// It accessed memory.
    Access(Access<'a>),
}

/// A step of a wave. Those of one wave come in order, and their times never fall.
#[derive(Clone, Copy, Debug)]
pub struct MarkerEvent<'a> {
    /// When, corrected for the delay if the marker was packed.
    pub time: Cycles,
    /// Which wave.
    pub wave: WaveId,
    /// The kernel that it runs.
    pub kernel: &'a MarkedKernel,
    /// What it did.
    pub step: Step<'a>,
}
