//! Compiled code: its listing, its resources and the occupancy that they allow.

mod function;
mod survey;

use std::collections::BTreeSet;
use std::path::PathBuf;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
pub use wavelens_analysis::{CompiledLoop, LoopLimiter};
pub use wavelens_code::{Demand, LaunchHints, Limiter, NextStep, Occupancy, Resources};
use wavelens_code::{Depth, Module, Unread, compiled_files, read_modules};
use wavelens_core::{Gpu, KernelSelector, LeftOut, Note, Progress};
use wavelens_inputs::Kind;

pub use self::function::{Function, ListedInstruction};
use self::survey::Survey;
use crate::{Capture, Error, notes};

/// The machine code that each thread disassembles before the results are handed on. A listing takes
/// some fifty times as much memory.
const BATCH_BYTES: u64 = 64 << 10;

/// Which functions to describe.
#[derive(Clone, Debug, Default)]
pub struct IsaQuery {
    /// Only these.
    pub functions: KernelSelector,
    /// Only the code for this GPU. Assembly that names no processor is taken to be for it.
    pub gpu: Option<&'static Gpu>,
    /// Whether to leave out the instructions.
    pub no_listing: bool,
    /// What only a launch decides.
    pub launch: LaunchHints,
    /// Only so many functions, ranked: those that most need a look. It implies `is_brief`.
    pub top: Option<usize>,
    /// Answer at once, and with no listing. If there is much machine code, all functions have their
    /// resources, but only those whose resources rank worst have loops and findings.
    pub is_brief: bool,
}

/// The functions of some compiled code.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Isa {
    /// The GPU that they were built for, if it is known and the same for all.
    pub gpu: Option<&'static str>,
    /// File by file, in address order.
    pub functions: Vec<Function>,
    /// What could not be read.
    pub notes: Vec<Note>,
    /// The rows that a limit took away.
    pub left_out: LeftOut,
}

impl Capture {
    /// How many files of compiled code it has.
    pub fn compiled_file_count(&self) -> usize {
        compiled_files(&self.inventory).len()
    }

    /// Describes the functions of its compiled code.
    pub fn isa(&self, query: &IsaQuery) -> Result<Isa, Error> {
        self.answer_once(query, || self.gather_isa(query))
    }

    fn gather_isa(&self, query: &IsaQuery) -> Result<Isa, Error> {
        if query.is_brief || query.top.is_some() {
            return self.survey(query);
        }
        let mut functions = Vec::new();
        let isa = self.stream_isa(query, |function| {
            functions.push(function);
            Ok(())
        })?;
        Ok(Isa { functions, ..isa })
    }

    /// The same, handing each function to `take` instead of keeping it. It is never brief, and has
    /// no `top`.
    pub fn stream_isa(
        &self,
        query: &IsaQuery,
        mut take: impl FnMut(Function) -> std::io::Result<()>,
    ) -> Result<Isa, Error> {
        let depth = if query.no_listing { Depth::Instructions } else { Depth::SourceLines };
        let (mut unread, room) = (Vec::new(), BATCH_BYTES * rayon::current_num_threads() as u64);
        let mut isa = self.each_module(query, |module, entries| {
            let mut bytes = 0;
            let batches = entries.split_inclusive(|&at| {
                bytes = bytes % room + module.undecoded_bytes(&module.entries[at]);
                bytes >= room
            });
            for batch in batches {
                let described = batch
                    .par_iter()
                    .map(|&at| Function::of(&module, &module.entries[at], query.launch, depth));
                for (function, fault) in described.collect::<Vec<_>>() {
                    unread.extend(fault);
                    take(function).map_err(Error::Sink)?;
                }
            }
            Ok(())
        })?;
        isa.notes.extend(Unread::notes(unread));
        Ok(isa)
    }

    fn survey(&self, query: &IsaQuery) -> Result<Isa, Error> {
        let mut survey = Survey::new(query.launch, query.top.unwrap_or(1));
        let isa = self.each_module(query, |module, entries| {
            survey.add(module, entries);
            Ok(())
        })?;
        let (functions, unread, passed_over) = survey.finish();
        let mut isa = Isa { functions, ..isa };
        isa.notes.extend(Unread::notes(unread));
        isa.notes.extend(
            (passed_over > 0).then(|| notes::not_disassembled(passed_over, isa.functions.len())),
        );
        Ok(isa.top(query.top))
    }

    /// Hands `take` each module, with the positions of its functions that `query` wants.
    fn each_module(
        &self,
        query: &IsaQuery,
        mut take: impl FnMut(Module, &[usize]) -> Result<(), Error>,
    ) -> Result<Isa, Error> {
        let files = match compiled_files(&self.inventory) {
            // A named file is opened whatever it looks like, so that the error says what it is.
            none if none.is_empty() => {
                vec![self.inventory.only(Kind::CodeObject, "compiled code")?]
            }
            files => files,
        };
        self.progress.announce(files.len() as u64);
        let (mut notes, mut gpus, mut has_code) = (Vec::new(), BTreeSet::new(), false);
        for &file in &files {
            let read = read_modules(file, query.gpu, |module| {
                has_code |= !module.entries.is_empty();
                if query.gpu.is_some_and(|gpu| module.target.gpu.is_some_and(|it| it != gpu)) {
                    return Ok(());
                }
                notes.extend(module.notes.iter().cloned());
                let is_wanted = |&at: &usize| {
                    module.entries[at]
                        .symbol
                        .as_deref()
                        .is_none_or(|name| query.functions.matches([name]))
                };
                let wanted = Vec::from_iter((0..module.entries.len()).filter(is_wanted));
                gpus.extend(wanted.first().map(|_| module.target.gpu.map(|gpu| gpu.name)));
                take(module, &wanted)
            });
            match read {
                Err(error @ Error::Sink(_)) => return Err(error),
                Err(error) if files.len() > 1 && !file.is_named() => {
                    notes.push(notes::code_skipped(&error));
                }
                read => read?,
            }
            self.progress.advance(1);
        }
        let place = || PathBuf::from(self.inventory.title());
        match (gpus.first(), query.gpu) {
            (Some(&gpu), _) => {
                let gpu = gpu.filter(|_| gpus.len() == 1);
                Ok(Isa {
                    gpu,
                    functions: Vec::new(),
                    notes: Note::merge(notes),
                    left_out: LeftOut::default(),
                })
            }
            (None, Some(gpu)) if query.functions.is_all() => {
                Err(Error::NoCodeFor(place(), gpu.name))
            }
            (None, None) if !has_code => Err(Error::NoCode(place())),
            (None, _) => Err(Error::NoSuchFunction(place(), query.functions.clone())),
        }
    }
}

impl Isa {
    /// Puts first what most needs a look: spills, then the number of findings, then low occupancy.
    pub fn rank(&mut self) {
        self.functions.sort_by_key(Function::rank);
    }

    /// Ranks its functions and keeps the first, if there is a limit.
    pub fn top(mut self, top: Option<usize>) -> Self {
        if let Some(top) = top {
            self.rank();
            self.left_out.cut("functions", &mut self.functions, top);
        }
        self
    }
}
