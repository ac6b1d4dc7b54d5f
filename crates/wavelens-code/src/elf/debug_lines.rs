//! Source lines and inline stacks from DWARF.

use std::collections::HashMap;
use std::error::Error;

use gimli::{EndianArcSlice, LittleEndian};
use object::{CompressionFormat, Object as _, ObjectKind, ObjectSection as _};
use wavelens_core::demangle;

use super::file::Elf;
use crate::{Frame, ListedInstruction, Source};

type Section = EndianArcSlice<LittleEndian>;

/// Compressed sections can claim any size.
const MOST_UNPACKED_BYTES: u64 = 512 << 20;
/// addr2line follows inlined calls by recursion.
const DEEPEST_ENTRY: isize = 256;

/// A file, a line and a mangled name, as DWARF has them.
type RawFrame<'a> = (&'a str, u32, Option<Section>);

pub(super) struct DebugLines {
    context: addr2line::Context<Section>,
    /// Demangled names. A template is inlined thousands of times, and takes long to demangle.
    names: HashMap<Section, String>,
}

fn check_size(elf: &Elf<'_>) -> Result<(), Box<dyn Error>> {
    let ranges = elf.sections().filter_map(|section| section.compressed_file_range().ok());
    let packed = ranges.filter(|range| range.format != CompressionFormat::None);
    if packed.map(|range| range.uncompressed_size).fold(0, u64::saturating_add)
        > MOST_UNPACKED_BYTES
    {
        let most = MOST_UNPACKED_BYTES >> 20;
        Err(format!("its DWARF unpacks to over {most} MB; compile with -gline-tables-only"))?;
    }
    Ok(())
}

fn check_depth(dwarf: &gimli::Dwarf<Section>) -> Result<(), Box<dyn Error>> {
    let mut units = dwarf.units();
    while let Some(unit) = units.next()? {
        let abbreviations = dwarf.abbreviations(&unit)?;
        let mut entries = unit.entries_raw(&abbreviations, None)?;
        while !entries.is_empty() {
            if entries.next_depth() > DEEPEST_ENTRY {
                Err(format!("its DWARF is nested more than {DEEPEST_ENTRY} deep"))?;
            }
            if let Some(abbreviation) = entries.read_abbreviation()? {
                entries.skip_attributes(abbreviation.attributes())?;
            }
        }
    }
    Ok(())
}

impl DebugLines {
    /// None if the object has no line table.
    pub fn read(elf: &Elf<'_>) -> Result<Option<Self>, Box<dyn Error>> {
        if elf.section_by_name(".debug_line").is_none() {
            return Ok(None);
        } else if elf.kind() == ObjectKind::Relocatable {
            Err("they need a linked object, as from `ld.lld -shared`")?;
        }
        check_size(elf)?;
        let dwarf = gimli::Dwarf::load(|id| -> object::Result<Section> {
            let section = elf.section_by_name(id.name());
            let bytes = section.map(|section| section.uncompressed_data()).transpose()?;
            Ok(Section::new(bytes.unwrap_or_default().into(), LittleEndian))
        })?;
        check_depth(&dwarf)?;
        Ok(Some(Self { context: addr2line::Context::from_dwarf(dwarf)?, names: HashMap::new() }))
    }

    /// Gives each instruction its source. Neighbours with the same stack share one copy of it.
    pub fn annotate(&mut self, instructions: &mut [ListedInstruction]) {
        let Self { context, names } = self;
        let (mut stack, mut previous, mut source) = (Vec::new(), Vec::new(), Source::default());
        for listed in instructions {
            stack.clear();
            if read_stack(context, listed.pc.address, &mut stack).is_err() {
                stack.clear();
            }
            if stack != previous {
                let frame = |(file, line, name): &RawFrame<'_>| {
                    let function = name.as_ref().map(|name| {
                        let demangled = || demangle(&String::from_utf8_lossy(name));
                        names.entry(name.clone()).or_insert_with(demangled).clone()
                    });
                    Frame { file: (*file).to_owned(), line: *line, function }
                };
                source = Source::new(stack.iter().map(frame).collect());
                std::mem::swap(&mut stack, &mut previous);
            }
            listed.source = source.clone();
        }
    }
}

fn read_stack<'a>(
    context: &'a addr2line::Context<Section>,
    address: u64,
    stack: &mut Vec<RawFrame<'a>>,
) -> gimli::Result<()> {
    let mut frames = context.find_frames(address).skip_all_loads()?;
    while let Some(frame) = frames.next()? {
        if let Some(addr2line::Location { file: Some(file), line, .. }) = frame.location {
            stack.push((file, line.unwrap_or(0), frame.function.map(|function| function.name)));
        }
    }
    Ok(())
}
