//! Opens a viewer folder: its index, and the files that hold all engines at once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use wavelens_code::{Listing, ListingCache};
use wavelens_core::{Cycles, Generation, Note};
use wavelens_inputs::{Folder as Files, InputFile};

use super::clock::{Clock, Reading};
use super::events::Entry;
use super::index::Index;
use super::json::{Row, Time};
use super::kernels::Kernels;
use super::occupancy::Outline;
use super::side_files::Content;
use super::{GENERATOR, LISTING, OCCUPANCY, REALTIME, counters_file, read_json, sources};
use crate::{EngineFile, Error, notes};

/// A file that the index names. A capture may have millions, so only the name is kept.
pub(super) struct Part {
    pub name: Box<str>,
    /// Known once the folder is loaded.
    pub bytes: u64,
}

impl Part {
    fn named(name: &str) -> Self {
        Self { name: name.into(), bytes: 0 }
    }

    /// Learns its size, and returns whether it is there.
    fn find(&mut self, files: &Files) -> bool {
        files.file(&self.name).map(|file| self.bytes = file.bytes()).is_some()
    }
}

pub(super) struct WaveFile {
    pub begin: Cycles,
    pub simd: u8,
    pub part: Part,
}

/// One engine's part of a folder.
#[derive(Default)]
pub(super) struct EngineParts {
    /// In order of `begin`.
    pub waves: Vec<WaveFile>,
    pub side_files: Vec<(Content, Part)>,
    /// Where its rows begin in the file of occupancy.
    pub occupancy: Option<u64>,
    pub events: Vec<Entry>,
    pub realtime: Vec<Reading>,
}

impl EngineParts {
    pub fn wave_bytes(&self) -> u64 {
        self.waves.iter().map(|wave| wave.part.bytes).sum()
    }

    fn bytes(&self) -> u64 {
        self.wave_bytes() + self.side_files.iter().map(|(_, part)| part.bytes).sum::<u64>()
    }
}

pub(crate) struct Folder {
    pub files: Files,
    is_ours: bool,
    lists_waves: bool,
    generation: Generation,
    counter_names: Vec<String>,
    listing: Arc<Listing>,
    pub(super) engines: BTreeMap<u32, EngineParts>,
    pub(super) realtime_hz: Option<u64>,
    kernels: Kernels,
}

impl Folder {
    /// Reads only the index.
    pub fn open(index: &InputFile) -> Result<Self, Error> {
        Ok(Self::new(index.folder().clone(), read_json(index)?))
    }

    /// A folder that has no index, but has these files of shader data.
    pub fn of_shader_data(files: &[&InputFile]) -> Self {
        Self::new(files[0].folder().clone(), Index::of_shader_data(files))
    }

    fn new(files: Files, index: Index) -> Self {
        let mut engines = BTreeMap::<u32, EngineParts>::new();
        for (&engine, simds) in index.wave_filenames.iter().flatten() {
            let waves = &mut engines.entry(engine).or_default().waves;
            for (&simd, slots) in simds {
                let listed = slots.values().flat_map(BTreeMap::values);
                waves.extend(listed.map(|&Row((ref name, Time(begin)))| WaveFile {
                    begin,
                    simd,
                    part: Part::named(name),
                }));
            }
            waves.sort_by_key(|wave| wave.begin);
        }
        let lists_waves = !engines.is_empty();
        for (content, lists) in [
            (Content::ShaderData, &index.shaderdata_filenames),
            (Content::OtherSimd, &index.other_simd_filenames),
        ] {
            for (&engine, listed) in lists.iter().flatten() {
                let parts = listed.iter().map(|file| (content, Part::named(file.name())));
                engines.entry(engine).or_default().side_files.extend(parts);
            }
        }
        Self {
            files,
            is_ours: index.generator.as_deref() == Some(GENERATOR),
            lists_waves,
            generation: index.generation(),
            counter_names: index.counter_names.unwrap_or_default(),
            listing: Arc::default(),
            engines,
            realtime_hz: None,
            kernels: Kernels::default(),
        }
    }

    /// The same folder, as far as it is needed beside its raw trace.
    pub fn without_engines(self) -> Self {
        Self { engines: BTreeMap::new(), ..self }
    }

    pub fn is_ours(&self) -> bool {
        self.is_ours
    }

    pub fn has_shader_data(&self) -> bool {
        let mut side_files = self.engines.values().flat_map(|parts| &parts.side_files);
        side_files.any(|(content, _)| matches!(content, Content::ShaderData))
    }

    pub fn counter_names(&self) -> &[String] {
        &self.counter_names
    }

    pub fn listing_file(&self) -> Option<InputFile> {
        self.files.file(LISTING)
    }

    pub fn listing(&self) -> &Arc<Listing> {
        &self.listing
    }

    pub fn kernels(&self) -> &Kernels {
        &self.kernels
    }

    /// The file of `part`, which loading has found.
    pub(super) fn file(&self, part: &Part) -> InputFile {
        self.files.file(&part.name).unwrap_or_default()
    }

    /// Says why its copies of source files cannot be used, if they cannot.
    pub fn sources_note(&self) -> Option<Note> {
        let error = sources::read_tree(&self.files).err()?;
        Some(notes::source_skipped(&error))
    }

    /// Reads what replaying needs, and returns the engines.
    pub fn load(
        &mut self,
        listings: &ListingCache,
        notes: &mut Vec<Note>,
    ) -> Result<Vec<EngineFile>, Error> {
        if let Some(file) = self.listing_file() {
            self.listing = listings.open(&file)?;
        }
        let (occupancy, realtime) = (self.files.file(OCCUPANCY), self.files.file(REALTIME));
        let (missing, (outline, clock)) = rayon::join(
            || self.find_parts(),
            || rayon::join(|| occupancy.as_ref().map(Outline::read), || Clock::read(realtime)),
        );
        notes.extend(missing);
        outline.transpose()?.into_iter().for_each(|outline| self.take_outline(outline));
        let Clock { hz, readings } = clock?;
        self.realtime_hz = hz;
        for (engine, readings) in readings {
            self.engines.entry(engine).or_default().realtime = readings;
        }
        if self.engines.is_empty() {
            self.engines.insert(0, EngineParts::default());
        }
        let (path, generation) = (self.files.path(), self.generation);
        let engines = self.engines.iter_mut().map(|(&number, parts)| {
            let mut counters = Part::named(&counters_file(number));
            if counters.find(&self.files) {
                parts.side_files.insert(0, (Content::Counters, counters));
            }
            EngineFile {
                number,
                path: path.to_owned(),
                bytes: parts.bytes(),
                generation,
                raw: None,
            }
        });
        Ok(engines.collect())
    }

    fn take_outline(&mut self, Outline { labels, events, offsets }: Outline) {
        self.kernels = Kernels::new(labels, &self.listing, events.values().flatten());
        for (engine, offset) in offsets {
            self.engines.entry(engine).or_default().occupancy = Some(offset);
        }
        for (engine, events) in events {
            self.engines.entry(engine).or_default().events = events;
        }
    }

    /// Drops the files that are missing, and returns a note on them.
    fn find_parts(&mut self) -> Option<Note> {
        let mut missing = BTreeSet::new();
        let mut is_there = |part: &mut Part| {
            let is_there = part.find(&self.files);
            missing.extend((!is_there).then(|| part.name.clone()));
            is_there
        };
        // Waves cannot have run without their launches.
        if self.lists_waves {
            is_there(&mut Part::named(OCCUPANCY));
        }
        for parts in self.engines.values_mut() {
            parts.waves.retain_mut(|wave| is_there(&mut wave.part));
            parts.side_files.retain_mut(|(_, part)| is_there(part));
        }
        Some(notes::trace_files_missing(self.files.path(), missing.len(), missing.first()?))
    }
}
