//! Compiled code: its listing, its resources and the occupancy that they allow.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_analysis::{Assessment, Code, Compiled, Finding, Kernel};
pub use wavelens_analysis::{CompiledLoop, LoopLimiter};
pub use wavelens_code::{Demand, LaunchHints, Limiter, NextStep, Occupancy, Resources};
use wavelens_code::{Entry, Frame, Inspection, Module, Source, compiled_files, read_modules};
use wavelens_core::{Gpu, KernelSelector, LeftOut, Note, Progress, demangle};

use wavelens_inputs::Kind;

use crate::{Capture, Error, notes};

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
    /// Only so many functions, ranked: those that most need a look.
    pub top: Option<usize>,
}

/// The functions of some compiled code.
#[derive(Clone, Debug, Serialize, JsonSchema)]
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

/// A kernel or a device function.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Function {
    /// Its demangled name, or its place.
    pub name: String,
    /// Its mangled name.
    pub symbol: Option<String>,
    /// The file that it is in.
    pub file: String,
    /// The GPU that it was built for, if the file says.
    pub gpu: Option<&'static str>,
    /// Where it starts.
    pub address: u64,
    /// How many instructions it has. Null for a code object when there is no disassembler.
    pub instruction_count: Option<usize>,
    /// What it needs to run, if it is a kernel.
    pub kernel: Option<Resources>,
    /// The LDS of a workgroup. Null when the launch decides it.
    pub lds_bytes: Option<u32>,
    /// The work-items of a workgroup.
    pub workgroup_size: Option<u32>,
    /// Whether that is only the largest allowed, or a usual one.
    pub is_workgroup_size_assumed: bool,
    /// The occupancy that follows, if the GPU's limits are known.
    pub occupancy: Option<Occupancy>,
    /// Its loops, in address order.
    pub loops: Vec<CompiledLoop>,
    /// The position there of the innermost loop with the longest iteration.
    pub main_loop: Option<usize>,
    /// What the rules find with no timing.
    pub findings: Vec<Finding>,
    /// Its listing, unless that was left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<Vec<ListedInstruction>>,
}

/// One instruction of a listing.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ListedInstruction {
    /// Its address.
    pub address: u64,
    /// Its length.
    pub size_bytes: u8,
    /// Its assembly text.
    pub text: String,
    /// For a branch, the address that it leads to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<u64>,
    /// Its inline stack, innermost first.
    #[serde(serialize_with = "as_frames")]
    #[schemars(with = "Vec<Frame>")]
    pub source: Source,
}

fn as_frames<S: serde::Serializer>(source: &Source, serializer: S) -> Result<S::Ok, S::Error> {
    source.frames().serialize(serializer)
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
        let mut functions = Vec::new();
        let isa = self.stream_isa(query, |function| {
            functions.push(function);
            Ok(())
        })?;
        let mut isa = Isa { functions, ..isa };
        if let Some(top) = query.top {
            isa.rank();
            isa.left_out.cut("functions", &mut isa.functions, top);
        }
        Ok(isa)
    }

    /// The same, handing each function to `take` instead of keeping it.
    pub fn stream_isa(
        &self,
        query: &IsaQuery,
        mut take: impl FnMut(Function) -> std::io::Result<()>,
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
                let is_wanted = |it: &&Entry| match &it.symbol {
                    Some(name) => query.functions.matches([&**name]),
                    None => true,
                };
                for entry in module.entries.iter().filter(is_wanted) {
                    let mut inspection = Inspection::new(&module, entry, query.launch);
                    let note = inspection.note.take().filter(|it| notes.last() != Some(it));
                    notes.extend(note);
                    let function = Function::of(&module, entry, inspection, !query.no_listing);
                    gpus.insert(function.gpu);
                    take(function).map_err(Error::Sink)?;
                }
                Ok(())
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
        let key = |it: &Function| {
            let spills = it.kernel.as_ref().and_then(|it| it.vgpr_spills).unwrap_or(0);
            let waves = it.occupancy.as_ref().map_or(f64::MAX, |it| it.waves_per_simd);
            (spills, it.findings.len(), -waves)
        };
        self.functions.sort_by(|a, b| key(b).partial_cmp(&key(a)).unwrap_or(Ordering::Equal));
    }
}

impl Function {
    fn of(module: &Module, entry: &Entry, inspection: Inspection, with_listing: bool) -> Self {
        let Inspection { function, demand, occupancy, is_lds_unknown, .. } = inspection;
        let name = entry.symbol.as_deref().map_or_else(|| entry.start.to_string(), demangle);
        let is_launch_known = !is_lds_unknown && !inspection.is_workgroup_assumed;
        let (resources, gpu) = (entry.kernel.clone(), module.target.gpu);
        let kernel = Kernel {
            name,
            gpu,
            code: Some(Code { resources, demand, occupancy: occupancy.clone(), is_launch_known }),
            compiled: function.as_ref().map(|it| Compiled::of(it, module.target_of(entry))),
            ..Kernel::default()
        };
        let listed = |it: &wavelens_code::ListedInstruction| ListedInstruction {
            address: it.pc.address,
            size_bytes: it.size,
            target: it.branch_target().map(|target| target.address),
            text: it.text().to_owned(),
            source: it.source.clone(),
        };
        Self {
            findings: Assessment::of(&kernel).findings,
            name: kernel.name,
            symbol: entry.symbol.clone(),
            file: module.file.to_string(),
            gpu: gpu.map(|gpu| gpu.name),
            address: entry.start.address,
            instruction_count: function.as_ref().map(|it| it.instructions.len()),
            kernel: entry.kernel.clone(),
            lds_bytes: demand.filter(|_| !is_lds_unknown).map(|demand| demand.lds_bytes),
            workgroup_size: demand.map(|demand| demand.workgroup_size),
            is_workgroup_size_assumed: inspection.is_workgroup_assumed,
            occupancy,
            main_loop: kernel.compiled.as_ref().and_then(Compiled::main_loop),
            loops: kernel.compiled.map(|it| it.loops).unwrap_or_default(),
            instructions: function
                .filter(|_| with_listing)
                .map(|it| it.instructions.iter().map(listed).collect()),
        }
    }
}
