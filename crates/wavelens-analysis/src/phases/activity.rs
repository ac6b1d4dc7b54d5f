//! What a wave is doing, in the terms in which a kernel's author would sketch a loop.

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_isa::{Counter, Direction, Unit};

use crate::{Instruction, Profile};

/// What the instructions of a phase mostly do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// Integer and scalar work, moves and branches.
    AddressArithmetic,
    /// Floating-point work on the vector ALU.
    VectorWork,
    /// MFMA or WMMA.
    MatrixWork,
    /// Loads from device memory.
    Loads,
    /// Stores and atomics there.
    Stores,
    /// Reads from LDS, and exchanges between lanes through it.
    LdsReads,
    /// Writes to LDS.
    LdsWrites,
    /// A wait for device memory.
    MemoryWait,
    /// A wait for LDS.
    LdsWait,
    /// A wait for scalar loads.
    ScalarWait,
    /// A barrier.
    Barrier,
}

impl Activity {
    /// All of them, each at the index that `as usize` gives it.
    pub const ALL: [Self; 11] = {
        use Activity::*;
        [
            AddressArithmetic,
            VectorWork,
            MatrixWork,
            Loads,
            Stores,
            LdsReads,
            LdsWrites,
            MemoryWait,
            LdsWait,
            ScalarWait,
            Barrier,
        ]
    };

    /// Its name for people.
    pub fn words(self) -> &'static str {
        match self {
            Self::AddressArithmetic => "address arithmetic",
            Self::VectorWork => "vector work",
            Self::MatrixWork => "matrix work",
            Self::Loads => "loads",
            Self::Stores => "stores",
            Self::LdsReads => "LDS reads",
            Self::LdsWrites => "LDS writes",
            Self::MemoryWait => "memory wait",
            Self::LdsWait => "LDS wait",
            Self::ScalarWait => "scalar wait",
            Self::Barrier => "barrier",
        }
    }

    /// `None` for what only passes time, such as `s_nop`, and so belongs to its neighbours.
    pub(crate) fn of(instruction: &Instruction, profile: &Profile) -> Option<Self> {
        let isa = &instruction.isa;
        let is_store = isa.access().is_some_and(|it| !it.is_load());
        let is_lds_write = isa.access().is_some_and(|it| it.direction != Direction::Load);
        let awaited = instruction.traced.waited_for.first();
        Some(match isa.unit() {
            Unit::Matrix => Self::MatrixWork,
            Unit::Valu if !isa.is_integer() => Self::VectorWork,
            Unit::VectorMemory if is_store => Self::Stores,
            Unit::VectorMemory => Self::Loads,
            Unit::Lds if is_lds_write => Self::LdsWrites,
            Unit::Lds => Self::LdsReads,
            Unit::Barrier => Self::Barrier,
            Unit::Nop | Unit::End => return None,
            Unit::Wait => match awaited.map(|it| profile.instructions[it.access].isa.unit()) {
                Some(Unit::VectorMemory) => Self::MemoryWait,
                Some(Unit::Lds) => Self::LdsWait,
                Some(_) => Self::ScalarWait,
                None if isa.wait_counts().get(Counter::Load).is_some() => Self::MemoryWait,
                None => return None,
            },
            _ => Self::AddressArithmetic,
        })
    }
}
