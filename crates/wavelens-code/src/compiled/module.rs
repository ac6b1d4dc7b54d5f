//! The functions that were compiled together for one GPU.

use std::sync::Arc;

use wavelens_core::{Gpu, Note, Pc};
use wavelens_inputs::InputFile;
use wavelens_isa::{Target, implied_generation};

use crate::{CodeObject, Error, Function, ListedInstruction, Resources, Source};

/// A function, as far as it is known without its instructions.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Where it starts.
    pub start: Pc,
    /// Its mangled name.
    pub symbol: Option<String>,
    /// What it needs to run, if it is a kernel and the file says.
    pub kernel: Option<Resources>,
    /// Its position among the object's symbols or the listed functions.
    index: usize,
}

enum Code {
    Object(Box<CodeObject>),
    Listed(Vec<Arc<Function>>),
}

/// One code object, one file of assembly or one listing.
pub struct Module {
    /// The file that it is in.
    pub file: InputFile,
    /// The hardware that it was built for.
    pub target: Target,
    /// Its functions, in address order.
    pub entries: Vec<Entry>,
    /// What could not be read.
    pub notes: Vec<Note>,
    code: Code,
}

impl Module {
    pub(super) fn of_object(file: &InputFile, object: CodeObject) -> Self {
        // Code without a name is padding, unless the object has no names at all.
        let has_names = object.symbols().iter().any(|symbol| symbol.name.is_some());
        let symbols = object.symbols().iter().enumerate();
        let entries =
            symbols.filter(|(_, it)| it.name.is_some() || !has_names).map(|(index, it)| Entry {
                start: Pc {
                    object: file.code_object_id().unwrap_or_default(),
                    address: it.address,
                },
                symbol: it.name.clone(),
                kernel: object.kernel(it).cloned(),
                index,
            });
        let (entries, notes, target) =
            (entries.collect(), object.notes().to_vec(), object.gpu().into());
        Self { file: file.clone(), target, entries, notes, code: Code::Object(object.into()) }
    }

    pub(super) fn of_functions(
        file: &InputFile,
        gpu: Option<&'static Gpu>,
        functions: Vec<Arc<Function>>,
    ) -> Self {
        let code = functions.iter().flat_map(|it| &it.instructions).map(|it| &it.instruction);
        let target = gpu.map_or_else(|| Target::new(implied_generation(code), None), Target::from);
        let entries = functions.iter().enumerate().map(|(index, it)| Entry {
            start: it.start,
            symbol: it.symbol.clone(),
            kernel: it.kernel.clone(),
            index,
        });
        Self {
            file: file.clone(),
            target,
            entries: entries.collect(),
            notes: Vec::new(),
            code: Code::Listed(functions),
        }
    }

    /// Stands for the entries of a bundle that cannot be read.
    pub(super) fn skipped(file: &InputFile, note: Note) -> Self {
        Self { notes: vec![note], ..Self::of_functions(file, None, Vec::new()) }
    }

    /// The hardware that `entry` was built for, with its own wave size.
    pub fn target_of(&self, entry: &Entry) -> Target {
        let kernel = [entry].into_iter().chain(&self.entries).find_map(|it| it.kernel.as_ref());
        Target { wave_size: kernel.map_or(self.target.wave_size, |it| it.wave_size), ..self.target }
    }

    /// How much machine code must be disassembled for `entry`. Assembly and listings have none.
    pub fn undecoded_bytes(&self, entry: &Entry) -> u64 {
        self.object().map_or(0, |object| object.symbols()[entry.index].size)
    }

    pub(crate) fn object(&self) -> Option<&CodeObject> {
        if let Code::Object(object) = &self.code { Some(object) } else { None }
    }

    /// As [`Self::function`], but perhaps without source lines, which cost as much again.
    pub fn bare_function(&self, entry: &Entry) -> Result<Arc<Function>, Error> {
        let Some(object) = self.object() else { return self.function(entry) };
        object.disassemble_bare(entry.start.object, &object.symbols()[entry.index]).map(Arc::new)
    }

    /// The source of `listed`, which is from [`Self::bare_function`].
    pub fn source_of(&self, listed: &ListedInstruction) -> Source {
        let mut located = [listed.clone()];
        self.object().into_iter().for_each(|object| object.annotate(&mut located));
        located[0].source.clone()
    }

    /// The instructions of `entry`, one of its own. Only a code object needs a disassembler.
    pub fn function(&self, entry: &Entry) -> Result<Arc<Function>, Error> {
        match &self.code {
            Code::Object(object) => {
                object.disassemble(entry.start.object, &object.symbols()[entry.index]).map(Arc::new)
            }
            Code::Listed(functions) => Ok(Arc::clone(&functions[entry.index])),
        }
    }
}
