//! Compiled code that was given beside a trace. It may stand in only for the build that ran.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use wavelens_core::{CodeObjectId, Gpu, Note, Pc};
use wavelens_inputs::InputFile;
use wavelens_isa::{Flow, Unit};

use crate::{Entry, Error, Function, ListedInstruction, Module, Resources, notes, read_modules};

/// A kernel that has its arguments preloaded is entered this far in, past code for older firmware.
const PRELOAD_HEADER_BYTES: u64 = 256;

/// Files of compiled code, which are opened when first needed. Threads may share them.
pub struct Builds {
    files: Vec<InputFile>,
    opened: OnceLock<Opened>,
}

#[derive(Default)]
struct Opened {
    modules: Vec<Module>,
    /// The module and the entry of each function with a name.
    by_symbol: HashMap<String, Vec<(usize, usize)>>,
    notes: Vec<Note>,
}

/// A kernel of one of the builds, as it would lie in memory if it were the one that ran.
pub struct Candidate<'a> {
    /// Its file.
    pub file: &'a InputFile,
    /// The GPU that it was built for, if the file says.
    pub gpu: Option<&'static Gpu>,
    /// The kernel, and then the functions that it may call.
    pub functions: Vec<Arc<Function>>,
}

impl Builds {
    /// The code in `files`.
    pub fn new(files: Vec<InputFile>) -> Self {
        Self { files, opened: OnceLock::new() }
    }

    /// The files, in their order.
    pub fn files(&self) -> &[InputFile] {
        &self.files
    }

    /// Why some could not be opened, if that has been tried.
    pub(crate) fn notes(&self) -> &[Note] {
        self.opened.get().map_or(&[], |opened| &opened.notes)
    }

    fn opened(&self) -> &Opened {
        self.opened.get_or_init(|| {
            let mut all = Opened::default();
            for file in &self.files {
                let read = read_modules(file, None, |module| {
                    for (at, entry) in module.entries.iter().enumerate() {
                        let Some(symbol) = entry.symbol.clone() else { continue };
                        all.by_symbol.entry(symbol).or_default().push((all.modules.len(), at));
                    }
                    all.modules.push(module);
                    Ok::<_, Error>(())
                });
                all.notes.extend(read.err().map(|error| notes::code_file_skipped(&error)));
            }
            all
        })
    }

    /// Each kernel that `is_possible` accepts, moved so that a wave enters it at `entry`. A linked
    /// object cannot move, so its kernel must be there already.
    pub fn entered_at(
        &self,
        entry: Pc,
        is_possible: impl Fn(&Module, Option<&Resources>) -> bool,
    ) -> impl Iterator<Item = Candidate<'_>> {
        let all = self.opened().modules.iter().flat_map(|module| {
            let has_kernels = module.entries.iter().any(|it| it.kernel.is_some());
            let kernels =
                module.entries.iter().filter(move |it| it.kernel.is_some() || !has_kernels);
            kernels
                .flat_map(move |it| [0, PRELOAD_HEADER_BYTES].map(|skipped| (module, it, skipped)))
        });
        all.filter_map(move |(module, kernel, skipped)| {
            let distance = entry.address.wrapping_sub(kernel.start.address + skipped);
            let is_fixed = entry.object != CodeObjectId::ABSOLUTE
                && module.object().is_some_and(|object| object.is_linked());
            if is_fixed && distance != 0 || !is_possible(module, kernel.kernel.as_ref()) {
                return None;
            }
            let function = module.function(kernel).ok()?;
            if skipped > 0 && !has_preload_header(&function) {
                return None;
            }
            let calls = function.instructions.iter().any(|it| it.instruction.flow() == Flow::Call);
            let callees = module
                .entries
                .iter()
                .filter(|it| calls && it.kernel.is_none() && it.start != kernel.start);
            let callees = callees.filter_map(|it| Some((it, module.function(it).ok()?)));
            let place = |pc: Pc| Pc { address: pc.address.wrapping_add(distance), ..entry };
            let functions = [(kernel, function)].into_iter().chain(callees);
            let functions = functions.map(|(entry, it)| moved(&it, entry, place).into()).collect();
            Some(Candidate { file: &module.file, gpu: module.target.gpu, functions })
        })
    }

    /// `traced` with the source lines and resources that it lacks, if a build has a function of its
    /// name with the same instructions. The note says what became of a function of that name.
    pub(crate) fn complete(&self, traced: &Function) -> Option<(Option<Function>, Note)> {
        if has_lines(traced) && traced.kernel.is_some() {
            return None;
        }
        let (opened, name) = (self.opened(), traced.name());
        let (mut same, mut refusal) = (Vec::new(), None);
        for &(module, entry) in opened.by_symbol.get(traced.symbol.as_ref()?)? {
            let module = &opened.modules[module];
            let Ok(built) = module.function(&module.entries[entry]) else { continue };
            match completed(traced, &built) {
                Ok(function) => {
                    let kernel = traced.kernel.clone().or(module.entries[entry].kernel.clone());
                    same.push((Function { kernel, ..function }, &module.file));
                }
                Err(at) => {
                    let how = format!("they differ at {:#x} {}", at.pc.address, at.text());
                    refusal.get_or_insert_with(|| notes::build_differs(&name, &module.file, &how));
                }
            }
        }
        if same.iter().any(|(it, _)| has_lines(it)) {
            same.retain(|(it, _)| has_lines(it));
        }
        let Some((first, file)) = same.first() else { return Some((None, refusal?)) };
        if !same.iter().all(|(it, _)| it.has_lines_of(first)) {
            return Some((None, notes::builds_disagree(&name, same.len())));
        }
        let is_agreed = same.iter().all(|(it, _)| it.kernel == first.kernel);
        let function =
            Function { kernel: first.kernel.clone().filter(|_| is_agreed), ..first.clone() };
        (function != *traced).then(|| (Some(function), notes::build_matches(&name, file)))
    }
}

impl Candidate<'_> {
    /// Whether `other` is the same build in another form, as assembly and its object are.
    pub fn is_same_build(&self, other: &Self) -> bool {
        let (own, other) = (&self.functions[0], &other.functions[0]);
        own.symbol == other.symbol && completed(own, other).is_ok() && own.has_lines_of(other)
    }
}

fn has_lines(function: &Function) -> bool {
    function.instructions.iter().any(|it| !it.source.frames().is_empty())
}

/// The header is padded to its length with `s_nop`.
fn has_preload_header(kernel: &Function) -> bool {
    let last = kernel.index_at(kernel.start.address + PRELOAD_HEADER_BYTES - 4);
    last.is_some_and(|at| kernel.instructions[at].instruction.unit() == Unit::Nop)
}

fn moved(function: &Function, entry: &Entry, place: impl Fn(Pc) -> Pc) -> Function {
    let listed = |it: &ListedInstruction| ListedInstruction { pc: place(it.pc), ..it.clone() };
    Function {
        start: place(function.start),
        symbol: function.symbol.clone(),
        instructions: function.instructions.iter().map(listed).collect(),
        kernel: entry.kernel.clone(),
    }
}

/// `traced` with the lines of `built` if it has none, or else its first instruction that differs.
///
/// Instructions are paired by position, as the addresses of hand-written assembly are only a guess.
fn completed<'a>(
    traced: &'a Function,
    built: &Function,
) -> Result<Function, &'a ListedInstruction> {
    let target = |function: &Function, it: &ListedInstruction| {
        it.branch_target().map(|target| function.index_at(target.address))
    };
    let (mut function, lacks_lines) = (traced.clone(), !has_lines(traced));
    for (at, own) in traced.instructions.iter().enumerate() {
        match built.instructions.get(at) {
            Some(other)
                if own.instruction.is_spelling_of(&other.instruction)
                    && target(traced, own) == target(built, other) =>
            {
                if lacks_lines {
                    function.instructions[at].source = other.source.clone();
                }
            }
            // A listing may run on into the padding after its function.
            None if own.instruction.is_padding() => {}
            _ => return Err(own),
        }
    }
    Ok(function)
}
