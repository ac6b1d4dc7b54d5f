//! Source lines and inline stacks from DWARF.

use std::error::Error;

use gimli::{EndianArcSlice, LittleEndian};
use object::{Object as _, ObjectSection as _};

use super::Elf;
use crate::{Frame, Line, Source, demangle};

type Section = EndianArcSlice<LittleEndian>;

pub(super) struct DebugLines(addr2line::Context<Section>);

impl DebugLines {
    pub fn read(elf: &Elf<'_>) -> Result<Self, Box<dyn Error>> {
        let dwarf = gimli::Dwarf::load(|id| -> object::Result<Section> {
            let section = elf.section_by_name(id.name());
            let bytes = section.map(|section| section.uncompressed_data()).transpose()?;
            Ok(Section::new(bytes.unwrap_or_default().into(), LittleEndian))
        })?;
        Ok(Self(addr2line::Context::from_dwarf(dwarf)?))
    }

    /// Gives each line its source. Neighbours with the same stack share one copy of it.
    pub fn annotate(&self, lines: &mut [Line]) {
        let mut previous = Source::default();
        for line in lines {
            let frames = self.frames(line.pc.address).unwrap_or_default();
            if frames != previous.frames() {
                previous = Source::new(frames);
            }
            line.source = previous.clone();
        }
    }

    fn frames(&self, address: u64) -> gimli::Result<Vec<Frame>> {
        let mut stack = self.0.find_frames(address).skip_all_loads()?;
        let mut frames = Vec::new();
        while let Some(frame) = stack.next()? {
            if let Some(addr2line::Location { file: Some(file), line, .. }) = frame.location {
                let name = frame.function.as_ref().and_then(|function| function.raw_name().ok());
                let function = name.map(|name| demangle(&name));
                frames.push(Frame { file: file.to_owned(), line: line.unwrap_or(0), function });
            }
        }
        Ok(frames)
    }
}
