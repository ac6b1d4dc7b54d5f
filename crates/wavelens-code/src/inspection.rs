//! What a kernel is taken to need at its launch, and the occupancy that this allows.

use std::sync::Arc;

use wavelens_core::Note;
use wavelens_isa::Class;

use crate::{Demand, Entry, Function, Module, Occupancy, notes};

const USUAL_WORKGROUP_SIZE: u32 = 256;

/// What only a launch decides, where the user knows it.
#[derive(Clone, Copy, Debug, Default)]
pub struct LaunchHints {
    /// Work-items of a workgroup.
    pub workgroup_size: Option<u32>,
    /// All LDS of a workgroup, what the launch adds included.
    pub lds_bytes: Option<u32>,
}

/// How far to look into a function. Each step costs much more than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Only what its descriptor and metadata say.
    Resources,
    /// Its instructions too, whose source [`Module::source_of`] finds.
    Instructions,
    /// The source of each.
    SourceLines,
}

/// A function's listing and, for a kernel, what limits its occupancy.
#[derive(Clone, Debug, Default)]
pub struct Inspection {
    /// Its instructions, if they were asked for and could be read.
    pub function: Option<Arc<Function>>,
    /// What a workgroup is taken to need.
    pub demand: Option<Demand>,
    /// The occupancy that follows, if the GPU's limits are known.
    pub occupancy: Option<Occupancy>,
    /// The kernel may use LDS but reserves none, so its launch must bring it. The demand counts 0.
    pub is_lds_unknown: bool,
    /// The workgroup size is not fixed, so the demand has the largest allowed or else a usual one.
    pub is_workgroup_assumed: bool,
    /// Why some or all of its instructions have no text.
    pub unread: Option<Unread>,
}

impl Inspection {
    /// Looks into `entry` of `module`.
    pub fn new(module: &Module, entry: &Entry, hints: LaunchHints, depth: Depth) -> Self {
        let read = match depth {
            Depth::Resources => None,
            Depth::Instructions => Some(module.bare_function(entry)),
            Depth::SourceLines => Some(module.function(entry)),
        };
        let (function, unread) = match read {
            None => (None, None),
            Some(Ok(function)) => (Some(Arc::clone(&function)), Unread::of(&function)),
            Some(Err(error)) => (None, Some(Unread::Everything(notes::no_disassembler(&error)))),
        };
        let Some(kernel) = &entry.kernel else {
            return Self { function, unread, ..Self::default() };
        };
        let known_size = hints.workgroup_size.or(kernel.workgroup_size);
        let size = known_size.or(kernel.max_workgroup_size).unwrap_or(USUAL_WORKGROUP_SIZE);
        let mut demand = Demand::of(kernel, size);
        demand.lds_bytes = hints.lds_bytes.unwrap_or(demand.lds_bytes);
        Self {
            occupancy: module.target.gpu.and_then(|gpu| Occupancy::compute(gpu, &demand)),
            demand: Some(demand),
            is_lds_unknown: hints.lds_bytes.or(kernel.launch_lds_bytes).is_none()
                && kernel.lds_bytes == 0
                && function.as_ref().is_none_or(|it| it.uses_lds()),
            is_workgroup_assumed: known_size.is_none(),
            function,
            unread,
        }
    }
}

/// Why some or all instructions of a function have no text.
#[derive(Clone, Debug)]
pub enum Unread {
    /// There is no disassembler.
    Everything(Note),
    /// So many words of the function with this name are no instructions.
    Words(String, usize),
}

impl Unread {
    fn of(function: &Function) -> Option<Self> {
        let code = function.instructions.iter();
        let words = code.filter(|it| it.instruction.class() == Class::Data).count();
        (words > 0).then(|| Self::Words(function.name(), words))
    }

    /// One note for each cause, however many functions have it.
    pub fn notes(all: Vec<Self>) -> Vec<Note> {
        let (mut notes, mut first, mut functions, mut words) = (Vec::new(), None, 0, 0);
        for unread in all {
            match unread {
                Self::Everything(note) => notes.push(note),
                Self::Words(name, count) => {
                    first.get_or_insert(name);
                    (functions, words) = (functions + 1, words + count);
                }
            }
        }
        notes.extend(first.map(|first| notes::undecoded_instructions(&first, functions, words)));
        Note::merge(notes)
    }
}
