//! Disassembled functions.

use wavelens_core::{Pc, demangle};
use wavelens_isa::{Direction, Instruction, Space};

use crate::{Resources, Source};

/// In bytes.
pub(crate) const LONGEST_INSTRUCTION: usize = 20;

/// An instruction of a listing, with its place and its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedInstruction {
    /// Its place.
    pub pc: Pc,
    /// Its length in bytes.
    pub size: u8,
    /// What it is.
    pub instruction: Instruction,
    /// The source that it was compiled from.
    pub source: Source,
}

impl ListedInstruction {
    /// Its assembly text, to show.
    pub fn text(&self) -> &str {
        self.instruction.text()
    }

    /// The place of the instruction that follows in memory.
    pub fn end(&self) -> Pc {
        self.pc.offset(self.size.into())
    }

    /// Where a branch with a fixed target leads when it is taken.
    pub fn branch_target(&self) -> Option<Pc> {
        Some(self.pc.offset(self.instruction.target_offset()?))
    }
}

/// A kernel, a device function, or a stretch of code that no symbol covers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// The place of its first byte.
    pub start: Pc,
    /// Its name as the linker knows it.
    pub symbol: Option<String>,
    /// Its instructions, in address order.
    pub instructions: Vec<ListedInstruction>,
    /// What it needs to run, if it is a kernel and its code object is at hand.
    pub kernel: Option<Resources>,
}

impl Function {
    /// Its demangled name, or its place if it has no name.
    pub fn name(&self) -> String {
        self.symbol.as_deref().map_or_else(|| self.start.to_string(), demangle)
    }

    /// The index of the instruction that begins at `address`.
    pub fn index_at(&self, address: u64) -> Option<usize> {
        self.instructions.binary_search_by_key(&address, |listed| listed.pc.address).ok()
    }

    /// Whether it has the same instructions as `other`, wherever each was loaded.
    pub fn has_code_of(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|it| it.instructions.iter().map(|it| &it.instruction));
        own.len() == other.len() && own.eq(other)
    }

    /// Whether its instructions are on the same source lines as those of `other`, where both have any.
    pub(crate) fn has_lines_of(&self, other: &Self) -> bool {
        self.instructions.iter().zip(&other.instructions).all(|(own, other)| {
            let frames = own.source.frames().first().zip(other.source.frames().first());
            frames.is_none_or(|(a, b)| (a.file_name(), a.line) == (b.file_name(), b.line))
        })
    }

    /// Whether it reads or writes LDS.
    pub fn uses_lds(&self) -> bool {
        let mut accesses = self.instructions.iter().filter_map(|it| it.instruction.access());
        accesses.any(|it| it.space == Space::Lds || it.direction == Direction::LoadToLds)
    }
}
