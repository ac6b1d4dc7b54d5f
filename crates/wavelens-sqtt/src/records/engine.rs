//! What happens to a shader engine as a whole: launches of kernels, and events.

use wavelens_core::{Cycles, Generation, Gpu, Pc};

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

    /// The scalar registers allotted to a wave. RDNA always gives all.
    pub(crate) fn sgprs(&self, generation: Generation) -> u32 {
        if generation == Generation::Gfx9 { ((self.resources[0] >> 7 & 7) + 1) * 16 } else { 128 }
    }

    /// Those of them that the launch fills in.
    pub(crate) fn user_sgprs(&self) -> u32 {
        self.resources[1] >> 1 & 0x1f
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
