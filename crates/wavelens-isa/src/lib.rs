//! AMDGPU instructions, each parsed once. No other crate looks inside an instruction's text.
//!
//! ```
//! use wavelens_core::Generation;
//! use wavelens_isa::{Counter, Effect, Instruction, Space, Unit};
//!
//! let load = Instruction::parse("global_load_dwordx4 v[4:7], v0, s[2:3] nt");
//! assert_eq!(load.unit(), Unit::VectorMemory);
//! let access = load.access().expect("a load");
//! assert_eq!((access.space, access.bytes_per_lane), (Space::Global, Some(16)));
//! assert_eq!(load.effect(Generation::Gfx9), Effect::InOrder(Counter::Load));
//!
//! let wait = Instruction::parse("s_waitcnt vmcnt(0)");
//! assert_eq!(wait.wait_counts().get(Counter::Load), Some(0));
//! assert!(Instruction::parse("v_add_f32_e32 v1, v5, v1").depends_on(&load));
//! ```

mod access;
mod assembly;
mod class;
mod counters;
mod flow;
mod instruction;
mod loops;
mod matrix;
mod operands;
mod registers;
mod size;
mod spelling;
mod target;
mod timing;

pub use access::{Access, CacheBits, Direction, Space};
pub use assembly::{Assembly, AssemblyError, AssemblyFunction, AssemblyInstruction, SourceLine};
pub use class::{Class, Unit};
pub use counters::{Counter, Effect, WaitCounts};
pub use flow::{Flow, successors};
pub use instruction::{Instruction, implied_generation, implied_gpu};
pub use loops::{Loop, find_loops};
pub use matrix::{Matrix, MatrixInput};
pub use registers::{RegisterFile, Registers};
pub use target::Target;
