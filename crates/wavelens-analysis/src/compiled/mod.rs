//! What a function's code shows with no profile: its loops, and the flaws that need no timing.

mod flaws;
mod loops;

use wavelens_code::{Entry, Function, Module};
use wavelens_isa::{Unit, find_loops, successors};

pub(crate) use self::flaws::{Flaw, FlawKind};
pub use self::loops::{CompiledLoop, LoopLimiter};

/// What is kept of a function that was only read. A library has too many to keep their listings.
#[derive(Clone, Debug, Default)]
pub struct Compiled {
    /// How many instructions it has.
    pub instruction_count: usize,
    /// Its loops, in address order.
    pub loops: Vec<CompiledLoop>,
    /// The text of each wait for memory in its loops.
    pub(crate) waits: Vec<String>,
    pub(crate) flaws: Vec<Flaw>,
}

impl Compiled {
    /// Reads `function`, which is that of `entry` in `module` and need have no source lines.
    pub fn of(function: &Function, module: &Module, entry: &Entry) -> Self {
        let (code, target) = (&function.instructions[..], module.target_of(entry));
        let placed = Vec::from_iter(code.iter().map(|it| (it.pc.address, &it.instruction)));
        let successors = successors(&placed);
        let mut found = find_loops(&successors, |_| 0);
        found.sort_by_key(|it| (it.members[0], it.depth));
        let looped = found.iter().filter(|it| it.depth == 1).flat_map(|it| &it.members);
        let waits = looped.map(|&at| &code[at].instruction).filter(|it| it.unit() == Unit::Wait);
        let mut flaws = flaws::find(code, &found, target);
        flaws.iter_mut().for_each(|flaw| flaw.at.source = module.source_of(&flaw.at));
        Self {
            instruction_count: code.len(),
            loops: found.iter().map(|it| CompiledLoop::of(it, code, &successors, target)).collect(),
            waits: waits.map(ToString::to_string).collect(),
            flaws,
        }
    }

    /// Whether the two have the same loops and as many flaws, wherever those lie.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let unplaced = |it: &CompiledLoop| CompiledLoop { begin: 0, end: 0, ..it.clone() };
        self.loops.iter().map(unplaced).eq(other.loops.iter().map(unplaced))
            && self.flaws.len() == other.flaws.len()
    }

    /// The position of the loop that looks most costly: the innermost with the longest iteration.
    pub fn main_loop(&self) -> Option<usize> {
        let has_inner = |at: usize| {
            self.loops.get(at + 1).is_some_and(|next| next.depth > self.loops[at].depth)
        };
        (0..self.loops.len())
            .filter(|&at| !has_inner(at))
            .max_by_key(|&at| self.loops[at].min_cycles)
    }
}
