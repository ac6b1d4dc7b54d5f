//! The bytes that a wave has in flight: those that it has loaded and not yet waited for.

use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_core::Generation;
use wavelens_isa::{Counter, Effect, Unit};

use crate::{Instruction, Trace};

/// `vmcnt` has six bits, so a wave never has more accesses outstanding.
pub(super) const MOST_OUTSTANDING: usize = 63;

/// What an instruction does to a wave's outstanding accesses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FlightChange {
    /// If it is one of them, the bytes that it loads.
    pub adds_bytes: Option<u32>,
    /// How many of the youngest may stay outstanding after it.
    pub leaves: usize,
}

impl FlightChange {
    pub(super) fn apply(self, outstanding: &mut VecDeque<u64>) {
        outstanding.extend(self.adds_bytes.map(u64::from));
        outstanding.drain(..outstanding.len().saturating_sub(self.leaves));
    }
}

impl Trace {
    fn family(&self) -> Generation {
        self.generation.unwrap_or(Generation::Gfx9)
    }

    /// What one execution loads from device memory or stores to it, counting every lane.
    pub(super) fn requested_bytes(&self, instruction: &Instruction) -> u32 {
        let usual_lanes = if self.family() == Generation::Gfx9 { 64 } else { 32 };
        let lanes = self.launch.map_or(usual_lanes, |launch| launch.wave_size.into());
        let access = instruction.isa.access().filter(|_| instruction.unit() == Unit::VectorMemory);
        access.and_then(|it| it.bytes_per_wave(lanes)).unwrap_or(0)
    }

    /// What one of its instructions does to the bytes in flight, if anything.
    pub fn flight_change(&self, instruction: &Instruction) -> Option<FlightChange> {
        match instruction.isa.effect(self.family()) {
            Effect::Wait(counts) => {
                Some(FlightChange { adds_bytes: None, leaves: counts.get(Counter::Load)? as usize })
            }
            Effect::InOrder(Counter::Load)
            | Effect::AnyOrder(Counter::Load)
            | Effect::Flat(Counter::Load) => {
                let is_load = instruction.isa.access().is_some_and(|it| it.is_load());
                let bytes = if is_load { self.requested_bytes(instruction) } else { 0 };
                Some(FlightChange { adds_bytes: Some(bytes), leaves: MOST_OUTSTANDING })
            }
            _ => None,
        }
    }
}
