//! Turns assembly into functions, with the resources that its code object would have.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use wavelens_core::{Generation, Gpu, Pc};
use wavelens_inputs::{InputFile, read_text_up_to};
use wavelens_isa::{Assembly, AssemblyError, AssemblyFunction, RegisterFile, SourceLine};

use super::module::Module;
use crate::metadata::Metadata;
use crate::{Error, Frame, Function, ListedInstruction, Resources, Source, notes};

const MOST_BYTES: u64 = 512 << 20;
const MOST_INCLUDED_BYTES: u64 = 16 << 20;
const PART_START: &str = "# __CLANG_OFFLOAD_BUNDLE____START__";
/// Every compiler for Linux ends its assembly with this.
const HOST_SECTION: &str = ".note.GNU-stack";

/// The modules of `file`. `hipcc -S` writes one file with a part for each GPU and one for the host.
pub(super) fn read(file: &InputFile, gpu: Option<&'static Gpu>) -> Result<Vec<Module>, Error> {
    let text = read_text_up_to(file, MOST_BYTES)?;
    let (mut modules, mut lines) = (Vec::new(), 0);
    for (at, part) in text.split(PART_START).enumerate() {
        let triple = part.lines().next().unwrap_or_default();
        if at > 0 && triple.contains("amdhsa") {
            modules.push(read_part(file, &part[triple.len()..], lines, gpu)?);
        } else if part.len() == text.len() {
            return Ok(vec![read_part(file, part, 0, gpu)?]);
        }
        lines += part.matches('\n').count();
    }
    modules.first().ok_or_else(|| Error::NoGpuCode { path: file.path().to_owned() })?;
    Ok(modules)
}

/// Only files in its own folder are read, since the text may be a stranger's.
fn included(file: &InputFile, name: &str) -> Result<String, String> {
    let name = name.trim_start_matches("./");
    let found = Some(name).filter(|it| !it.contains(['/', '\\'])).and_then(|it| file.beside(it));
    let missing =
        || format!("`{name:.60}` is not in the same folder; put it there, or give the object");
    read_text_up_to(&found.ok_or_else(missing)?, MOST_INCLUDED_BYTES).map_err(|it| it.to_string())
}

/// `text` comes after so many `lines` of `file`.
fn read_part(
    file: &InputFile,
    text: &str,
    lines: usize,
    gpu: Option<&'static Gpu>,
) -> Result<Module, Error> {
    let path = file.path();
    let assembly = Assembly::parse_including(text, gpu, &|name| included(file, name));
    let assembly = assembly.map_err(|cause| {
        let path = path.to_owned();
        match text.contains(HOST_SECTION) && !text.contains(".amdgcn_target") {
            true => Error::NotCodeObject { path },
            false => {
                Error::Assembly { path, cause: AssemblyError { line: cause.line + lines, ..cause } }
            }
        }
    })?;
    let Assembly { gpu, functions, metadata, unknown_opcodes } = assembly;
    let mut code = functions.iter().flat_map(|it| &it.instructions);
    if !code.any(|it| it.instruction.class().is_known()) {
        return Err(Error::NotCodeObject { path: path.to_owned() });
    }
    let described =
        |it: &AssemblyFunction| Some((it.name.clone()?, describe(it.descriptor.as_ref()?, gpu?)));
    let mut kernels: HashMap<_, _> = functions.iter().filter_map(described).collect();
    let mut notes = Vec::new();
    match (!metadata.is_empty())
        .then(|| serde_saphyr::from_str::<Metadata>(&without_arguments(&metadata)))
    {
        Some(Ok(metadata)) => metadata.refine(&mut kernels),
        Some(Err(cause)) => notes
            .push(notes::bad_metadata(path, &cause.to_string().lines().next().unwrap_or_default())),
        None => {}
    }
    let first_unknown = unknown_opcodes.iter().min_by_key(|(_, line)| **line);
    notes.extend(first_unknown.map(|(opcode, &line)| {
        notes::unknown_opcodes(path, unknown_opcodes.len(), opcode, line + lines)
    }));
    notes.extend(gpu.is_none().then(|| notes::no_target(path)));
    let functions = functions.into_iter().map(|it| function(it, &mut kernels).into()).collect();
    let mut module = Module::of_functions(file, gpu, functions);
    module.notes = notes;
    Ok(module)
}

/// The lists of arguments are nine tenths of the metadata, and tell nothing of resources.
fn without_arguments(yaml: &str) -> String {
    let mut list_indent = None;
    let kept = yaml.lines().filter_map(|line| {
        let key = line.trim_start_matches([' ', '-']);
        let indent = line.len() - key.len();
        if list_indent.is_some_and(|outer| indent > outer) {
            return None;
        }
        list_indent = (key.trim_end() == ".args:").then_some(indent);
        Some([line, "\n"])
    });
    kept.flatten().collect()
}

/// What the assembler would write into the descriptor.
fn describe(fields: &BTreeMap<String, i64>, gpu: &Gpu) -> Resources {
    let field = |name: &str| fields.get(name).and_then(|&value| u32::try_from(value).ok());
    let is_rdna = gpu.generation != Generation::Gfx9;
    let wave_size = if is_rdna && field("wavefront_size32") != Some(0) { 32 } else { 64 };
    let block = gpu.vgprs_per_block(wave_size);
    Resources {
        vgprs: field("next_free_vgpr")
            .and_then(|it| it.max(1).checked_next_multiple_of(block))
            .unwrap_or(0),
        lds_bytes: field("group_segment_fixed_size").unwrap_or(0),
        scratch_bytes: field("private_segment_fixed_size").unwrap_or(0),
        has_dynamic_stack: field("uses_dynamic_stack") == Some(1),
        wave_size,
        wgp_mode: is_rdna
            && gpu.generation != Generation::Gfx1250
            && field("workgroup_processor_mode") != Some(0),
        ..Resources::default()
    }
}

fn function(function: AssemblyFunction, kernels: &mut HashMap<String, Resources>) -> Function {
    let mut last: (Arc<[SourceLine]>, Source) = Default::default();
    let instructions = Vec::from_iter(function.instructions.into_iter().map(|it| {
        if !Arc::ptr_eq(&last.0, &it.source) {
            let frame = |it: &SourceLine| Frame {
                file: it.file.to_string(),
                line: it.line,
                function: None,
            };
            last = (Arc::clone(&it.source), Source::new(it.source.iter().map(frame).collect()));
        }
        ListedInstruction {
            pc: Pc::new(0, it.address),
            size: it.size,
            instruction: it.instruction,
            source: last.1.clone(),
        }
    }));
    let mut kernel = function.name.as_ref().and_then(|name| kernels.remove(name));
    // People leave the count to the assembler, as `.amdgcn.next_free_vgpr`.
    if let Some(kernel) = kernel.as_mut().filter(|kernel| kernel.vgprs == 0) {
        let used = instructions
            .iter()
            .flat_map(|it| it.instruction.reads().iter().chain(it.instruction.writes()));
        let count = |file| {
            used.clone()
                .filter(|it| it.file == file)
                .map(|it| u32::from(it.last) + 1)
                .max()
                .unwrap_or(0)
        };
        kernel.vgprs =
            count(RegisterFile::Vector).next_multiple_of(4) + count(RegisterFile::Accumulator);
    }
    Function { start: instructions[0].pc, symbol: function.name, instructions, kernel }
}
