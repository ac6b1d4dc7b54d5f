//! Disassembled functions.

use std::fmt;

use wavelens_core::Pc;

use crate::{Kernel, Source};

/// In bytes.
pub(crate) const LONGEST_INSTRUCTION: usize = 20;
/// A mangled name can refer to its own parts, and so double in length every few letters.
const LONGEST_NAME: usize = 256 << 10;

/// One instruction of a listing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Its place.
    pub pc: Pc,
    /// Its length in bytes.
    pub size: u8,
    /// Its assembly text.
    pub text: String,
    /// The source that it was compiled from.
    pub source: Source,
}

impl Line {
    /// The first word of the text.
    pub fn mnemonic(&self) -> &str {
        self.text.split_ascii_whitespace().next().unwrap_or_default()
    }

    /// The place of the instruction that follows in memory.
    pub fn end(&self) -> Pc {
        self.pc.offset(self.size.into())
    }

    /// Where a branch with a fixed target leads when it is taken.
    pub fn branch_target(&self) -> Option<Pc> {
        let is_branch = self.text.starts_with("s_branch") || self.text.starts_with("s_cbranch");
        let operand = is_branch.then(|| self.text.split_ascii_whitespace().nth(1))??;
        // A signed count of words from the next instruction, which LLVM prints as unsigned.
        let words = operand.parse::<i32>().ok()? as i16;
        Some(self.pc.offset(4 + 4 * i64::from(words)))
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
    pub lines: Vec<Line>,
    /// What it needs to run, if it is a kernel and its code object is at hand.
    pub kernel: Option<Kernel>,
}

impl Function {
    /// Its demangled name, or its place if it has no name.
    pub fn name(&self) -> String {
        self.symbol.as_deref().map_or_else(|| self.start.to_string(), demangle)
    }

    /// The position in `lines` of the instruction that begins at `address`.
    pub fn line_at(&self, address: u64) -> Option<usize> {
        self.lines.binary_search_by_key(&address, |line| line.pc.address).ok()
    }
}

struct BoundedName(String);

impl fmt::Write for BoundedName {
    fn write_str(&mut self, part: &str) -> fmt::Result {
        self.0.push_str(part);
        if self.0.len() > LONGEST_NAME { Err(fmt::Error) } else { Ok(()) }
    }
}

/// The C++ name behind `symbol`, or `symbol` itself if it is not mangled.
pub fn demangle(symbol: &str) -> String {
    // Without the prefix test, a kernel called `f` would be read as the type `float`.
    let parsed = symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol).ok()).flatten();
    let mut name = BoundedName(String::new());
    match parsed.map(|parsed| parsed.structured_demangle(&mut name, &Default::default())) {
        Some(Ok(())) => name.0,
        _ => symbol.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(text: &str) -> Option<u64> {
        let line =
            Line { pc: Pc::new(1, 100), size: 4, text: text.into(), source: Source::default() };
        line.branch_target().map(|pc| pc.address)
    }

    #[test]
    fn branch_offsets_are_signed_words() {
        assert_eq!(target("s_branch 3"), Some(116));
        assert_eq!(target("s_cbranch_scc1 65533"), Some(92));
        assert_eq!(target("s_cbranch_scc1 -3"), Some(92));
        assert_eq!(target("s_branch label"), None);
        assert_eq!(target("s_nop 3"), None);
    }

    #[test]
    fn only_mangled_names_are_demangled() {
        assert_eq!(demangle("_Z4gemmPKfi"), "gemm(float const*, int)");
        assert_eq!(demangle("f"), "f");
        assert_eq!(demangle("_Zbroken"), "_Zbroken");
    }

    #[test]
    fn a_name_that_doubles_again_and_again_stays_mangled() {
        let doubling = |times| {
            let ids = ('0'..='9').chain('A'..='Z').take(times);
            let arguments: String = ids.map(|id| format!("S_IS{id}_S{id}_E")).collect();
            format!("_Z1f1AIiE{arguments}")
        };
        assert_eq!(demangle(&doubling(1)), "f(A<int>, A<A<int>, A<int> >)");
        assert_eq!(demangle(&doubling(36)), doubling(36));
    }
}
