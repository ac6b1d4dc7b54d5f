//! AMDGPU code objects.

mod debug_lines;
mod file;
mod names;
mod resources;
mod symbols;

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use object::{FileFlags, Object as _, ObjectKind};
use wavelens_core::{AtPath, CodeObjectId, Generation, Gpu, Note, Pc};
use wavelens_inputs::InputFile;
use wavelens_inputs::stream::{Reading, open_bytes};
use wavelens_isa::Instruction;

use self::debug_lines::DebugLines;
use self::file::Elf;
pub(crate) use self::names::has_name_table;
pub use self::symbols::Symbol;
use crate::disassembler::Disassembler;
use crate::{Error, Function, ListedInstruction, NameTable, Resources, Source, notes};

/// An ELF header up to its machine field.
const SIGNATURE_BYTES: usize = 20;

fn has_signature(bytes: &[u8]) -> bool {
    const AMDGPU: [u8; 2] = [224, 0];
    let start = bytes.get(..SIGNATURE_BYTES).unwrap_or_default();
    start.starts_with(b"\x7fELF") && start.ends_with(&AMDGPU)
}

/// One ELF file of GPU code. Opening it reads the symbols; the rest is decoded on demand.
pub struct CodeObject {
    path: PathBuf,
    bytes: Vec<u8>,
    gpu: &'static Gpu,
    symbols: Vec<Symbol>,
    kernels: HashMap<String, Resources>,
    name_table: Option<NameTable>,
    debug_lines: Option<Mutex<DebugLines>>,
    /// Those that no thread is using, each with its wave size.
    disassemblers: Mutex<Vec<(u32, Disassembler)>>,
    is_linked: bool,
    notes: Vec<Note>,
}

impl CodeObject {
    /// Reads the code object in `file`.
    pub fn open(file: impl Into<InputFile>) -> Result<Self, Error> {
        let (input, mut bytes) = (file.into(), Vec::new());
        let (path, mut file) = (input.path(), open_bytes(&input, &Reading::default())?);
        // A file of another kind may be of any size.
        file.by_ref().take(SIGNATURE_BYTES as u64).read_to_end(&mut bytes).at(path)?;
        if has_signature(&bytes) {
            file.read_to_end(&mut bytes).at(path)?;
        }
        Self::parse(path, bytes)
    }

    /// Reads a code object from `bytes`. Messages call it `path`.
    pub fn parse(path: &Path, bytes: Vec<u8>) -> Result<Self, Error> {
        let path = path.to_owned();
        let damaged =
            |cause: &dyn ToString| Error::Damaged { path: path.clone(), cause: cause.to_string() };
        if bytes.is_empty() {
            return Err(damaged(&"the file is empty"));
        } else if !has_signature(&bytes) {
            return Err(Error::NotCodeObject { path });
        }
        let elf = Elf::parse(&bytes[..]).map_err(|cause| damaged(&cause))?;
        file::check_sizes(&elf).map_err(|cause| damaged(&cause))?;
        let FileFlags::Elf { e_flags, .. } = elf.flags() else {
            return Err(Error::NotCodeObject { path });
        };
        let Some(gpu) = Gpu::of_elf_flags(e_flags.0) else {
            return Err(Error::UnknownGpu { path, machine: e_flags.0 as u8 });
        };
        let symbols = symbols::read(&elf).map_err(|cause| damaged(&cause))?;

        let mut notes = Vec::new();
        let mut kernels = resources::from_descriptors(&elf, gpu);
        if let Err(cause) = resources::add_metadata(&elf, &mut kernels) {
            notes.push(notes::bad_metadata(&path, &cause));
        }
        let name_table = names::read(&elf, &symbols, |rows, first| {
            notes.push(notes::bad_name_table(&path, rows, first))
        });
        let debug_lines = DebugLines::read(&elf).unwrap_or_else(|cause| {
            notes.push(notes::bad_line_table(&path, &cause));
            None
        });
        let (debug_lines, disassemblers) = (debug_lines.map(Mutex::new), Mutex::default());
        let is_linked = elf.kind() != ObjectKind::Relocatable;
        Ok(Self {
            is_linked,
            path,
            bytes,
            gpu,
            symbols,
            kernels,
            name_table,
            debug_lines,
            disassemblers,
            notes,
        })
    }

    /// The file that it came from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The processor that it was compiled for.
    pub fn gpu(&self) -> &'static Gpu {
        self.gpu
    }

    /// The parts that could not be read.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Its functions, in address order.
    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    /// The function that holds `address`.
    pub fn symbol_at(&self, address: u64) -> Option<&Symbol> {
        let after = self.symbols.partition_point(|symbol| symbol.address <= address);
        self.symbols[..after].last().filter(|symbol| address - symbol.address < symbol.size)
    }

    /// The resources of `symbol`, if it is a kernel.
    pub fn kernel(&self, symbol: &Symbol) -> Option<&Resources> {
        self.kernels.get(symbol.name.as_ref()?)
    }

    /// The names of its markers, if it was built with any.
    pub fn name_table(&self) -> Option<&NameTable> {
        self.name_table.as_ref()
    }

    /// The listing of `symbol`, one of this object's own, placed in the object numbered `id`.
    pub fn disassemble(&self, id: CodeObjectId, symbol: &Symbol) -> Result<Function, Error> {
        Ok(self.function(id, symbol, self.disassemble_bare(id, symbol)?.instructions))
    }

    /// The same without source lines.
    pub(crate) fn disassemble_bare(
        &self,
        id: CodeObjectId,
        symbol: &Symbol,
    ) -> Result<Function, Error> {
        wavelens_core::cancel::check();
        let wave_size = self.wave_size(symbol);
        let spares = || self.disassemblers.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = spares().extract_if(.., |(size, _)| *size == wave_size).next();
        let mut disassembler = match spare {
            Some((_, spare)) => spare,
            None => Disassembler::new(self.gpu, wave_size)?,
        };
        let mut instructions = Vec::new();
        let mut pc = Pc { object: id, address: symbol.address };
        let mut code = &self.bytes[symbol.file_range()];
        while let Some(&word) = code.first_chunk::<4>() {
            let undecoded = || (4, format!(".long {:#010x}", u32::from_le_bytes(word)));
            let (size, text) = disassembler.decode(code, pc.address).unwrap_or_else(undecoded);
            let (instruction, source) = (Instruction::parse(&text), Source::default());
            instructions.push(ListedInstruction { pc, size: size as u8, instruction, source });
            (pc, code) = (pc.offset(size as i64), &code[size..]);
        }
        spares().push((wave_size, disassembler));
        Ok(self.bare_function(id, symbol, instructions))
    }

    /// The function of `symbol` with these `instructions`, which gain their source.
    pub(crate) fn function(
        &self,
        id: CodeObjectId,
        symbol: &Symbol,
        mut instructions: Vec<ListedInstruction>,
    ) -> Function {
        self.annotate(&mut instructions);
        self.bare_function(id, symbol, instructions)
    }

    /// Gives `instructions` their source.
    pub(crate) fn annotate(&self, instructions: &mut [ListedInstruction]) {
        if let Some(debug_lines) = &self.debug_lines {
            debug_lines.lock().unwrap_or_else(PoisonError::into_inner).annotate(instructions);
        }
    }

    /// Whether its addresses are those that it is loaded with.
    pub(crate) fn is_linked(&self) -> bool {
        self.is_linked
    }

    fn bare_function(
        &self,
        id: CodeObjectId,
        symbol: &Symbol,
        instructions: Vec<ListedInstruction>,
    ) -> Function {
        Function {
            start: Pc { object: id, address: symbol.address },
            symbol: symbol.name.clone(),
            instructions,
            kernel: self.kernel(symbol).cloned(),
        }
    }

    /// A device function has no descriptor, so it is taken to be built like the first kernel.
    fn wave_size(&self, symbol: &Symbol) -> u32 {
        let kernel =
            [symbol].into_iter().chain(&self.symbols).find_map(|symbol| self.kernel(symbol));
        let usual = if self.gpu.generation == Generation::Gfx9 { 64 } else { 32 };
        kernel.map_or(usual, |kernel| kernel.wave_size)
    }
}
