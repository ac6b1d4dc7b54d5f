//! Describes a library of any size at once. Resources come from metadata, which is short, but loops
//! and findings need the machine code to be disassembled, at about a million instructions a second.

use std::sync::Arc;

use rayon::prelude::*;
use wavelens_code::{Depth, LaunchHints, Module, Unread};

use super::function::Function;

/// With no more machine code than this, all of it is disassembled.
const WHOLE_BYTES: u64 = 4 << 20;
/// With more, this much is.
const PART_BYTES: u64 = 256 << 10;

/// A function that may yet be disassembled.
struct Pending {
    row: usize,
    module: Arc<Module>,
    entry: usize,
}

/// The resources of every function, and the code of those whose resources rank worst.
#[derive(Default)]
pub(super) struct Survey {
    launch: LaunchHints,
    /// So many are disassembled however large they are.
    least: usize,
    functions: Vec<Function>,
    unread: Vec<Unread>,
    /// Worst first. A module stays in memory only while it has a function here.
    pending: Vec<Pending>,
    passed_over: usize,
}

impl Survey {
    pub fn new(launch: LaunchHints, least: usize) -> Self {
        Self { launch, least, ..Self::default() }
    }

    /// Adds the functions at these positions in `module`.
    pub fn add(&mut self, module: Module, entries: &[usize]) {
        let module = Arc::new(module);
        let rows = entries.par_iter().map(|&at| {
            let entry = &module.entries[at];
            let is_text = module.undecoded_bytes(entry) == 0;
            let depth = if is_text { Depth::Instructions } else { Depth::Resources };
            (Function::of(&module, entry, self.launch, depth), (!is_text).then_some(at))
        });
        for ((function, unread), entry) in rows.collect::<Vec<_>>() {
            let row = self.functions.len();
            self.pending.extend(entry.map(|entry| Pending { row, module: module.clone(), entry }));
            self.functions.push(function);
            self.unread.extend(unread);
        }
        self.pending.sort_by_key(|it| self.functions[it.row].rank());
        self.keep(WHOLE_BYTES);
        if self.passed_over > 0 {
            self.keep(PART_BYTES);
        }
    }

    fn keep(&mut self, mut room: u64) {
        let fitting = self.pending.iter().take_while(|Pending { module, entry, .. }| {
            let bytes = module.undecoded_bytes(&module.entries[*entry]);
            room.checked_sub(bytes).map(|left| room = left).is_some()
        });
        let kept = fitting.count().max(self.least);
        self.passed_over += self.pending.len().saturating_sub(kept);
        self.pending.truncate(kept);
    }

    /// The functions in the order of their adding, their faults, and how many were not disassembled.
    pub fn finish(mut self) -> (Vec<Function>, Vec<Unread>, usize) {
        let judged = self.pending.par_iter().map(|Pending { row, module, entry }| {
            (*row, Function::of(module, &module.entries[*entry], self.launch, Depth::Instructions))
        });
        for (row, (function, unread)) in judged.collect::<Vec<_>>() {
            self.functions[row] = function;
            self.unread.extend(unread);
        }
        (self.functions, self.unread, self.passed_over)
    }
}
