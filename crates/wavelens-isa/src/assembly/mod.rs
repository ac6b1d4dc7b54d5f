//! Assembly text, as compilers, `llvm-objdump` and people write it. Reading it needs no LLVM.
//!
//! ```
//! let text = "copy:\n.Lloop:\n  s_sub_u32 s0, s0, 1\n  s_cbranch_scc0 .Lloop\n  s_endpgm";
//! let assembly = wavelens_isa::Assembly::parse(text, None)?;
//! let branch = &assembly.functions[0].instructions[1];
//! assert_eq!((branch.address, branch.instruction.target_offset()), (4, Some(-4)));
//! # Ok::<(), wavelens_isa::AssemblyError>(())
//! ```

mod arguments;
mod expand;
mod layout;
mod model;
mod reader;
mod statements;
mod symbols;
#[cfg(test)]
mod tests;

pub use self::model::{Assembly, AssemblyError, AssemblyFunction, AssemblyInstruction, SourceLine};
