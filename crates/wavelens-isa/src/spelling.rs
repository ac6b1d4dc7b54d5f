//! Tells whether two texts spell one instruction, as a compiler's and a disassembler's do.

use crate::class::Class;
use crate::counters::WaitCounts;
use crate::instruction::Instruction;
use crate::operands::integer;

#[derive(PartialEq)]
enum Word<'a> {
    Name(&'a str),
    /// Its lower 32 bits, since `-1` is also written `0xffffffff`.
    Number(u32),
}

/// The names and numbers of `operands`, so that `v[5]` and `v5` both give `v` and `5`.
fn words(operands: &str) -> impl Iterator<Item = Word<'_>> {
    let parts = operands.split([' ', '\t', ',', '[', ']', ':', '(', ')']);
    let halves = parts.flat_map(|part| match integer(part) {
        Some(_) => [part, ""],
        None => part.split_at(part.trim_end_matches(|c: char| c.is_ascii_digit()).len()).into(),
    });
    let words = halves.filter(|it| !it.is_empty());
    words.map(|it| integer(it).map_or(Word::Name(it), |value| Word::Number(value as u32)))
}

impl Instruction {
    /// Whether it is of the kind that fills the room between functions.
    pub fn is_padding(&self) -> bool {
        matches!(self.opcode(), "s_nop" | "s_code_end") || self.class() == Class::Data
    }

    /// Whether `other` is the same instruction, however each is written. Where a branch leads is not
    /// compared, nor a value that only the linker knows.
    pub fn is_spelling_of(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(Self::operand_text);
        let is_linked = |text: &str| {
            text.contains("@rel") || text.contains("@gotpcrel") || text.contains("@abs")
        };
        self.base_opcode() == other.base_opcode()
            && match self.class() {
                Class::Branch => true,
                _ if is_linked(own) || is_linked(theirs) => {
                    own.rsplit_once(',').map(|it| it.0) == theirs.rsplit_once(',').map(|it| it.0)
                }
                _ if self.wait_counts() != WaitCounts::default() => {
                    self.wait_counts() == other.wait_counts()
                }
                _ => words(own).eq(words(theirs)),
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_are_alike_and_operands_are_not() {
        let alike = |a, b| Instruction::parse(a).is_spelling_of(&Instruction::parse(b));
        assert!(alike("v_and_b32 v[5],-1,v1", "v_and_b32_e32 v5, 0xffffffff, v1"));
        assert!(alike("s_add_u32 s4, s4, table@rel32@lo+4", "s_add_u32 s4, s4, 0x1f0"));
        assert!(alike("s_waitcnt lgkmcnt(0) & vmcnt(1)", "s_waitcnt vmcnt(1) lgkmcnt(0)"));
        assert!(!alike("s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(2)"));
        assert!(!alike("v_mul_f32 v1, -v2, 0.5", "v_mul_f32 v1, v2, 0.5"));
        assert!(!alike("ds_read_b32 v1, v2 offset:16", "ds_read_b32 v1, v2 offset:32"));
    }
}
