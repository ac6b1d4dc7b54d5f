//! Opens a viewer folder: its index, and the files that hold all engines at once.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use serde_json::value::RawValue;
use wavelens_code::Listing;
use wavelens_core::{Cycles, Generation, Note, counted};

use super::events::Entry;
use super::kernels::Kernels;
use super::{
    GENERATOR, INDEX, LISTING, OCCUPANCY, REALTIME, SNAPSHOTS, read_json, shader_data_numbers,
};
use crate::{EngineFile, Error};

/// rocprofv3 writes `null` for an empty map.
type Numbered<T> = Option<BTreeMap<u32, T>>;

/// `[file, begin, end]` for each wave of a slot.
type SlotWaves = BTreeMap<u32, (String, Cycles, Cycles)>;

#[derive(Deserialize)]
#[serde(untagged)]
enum SideFile {
    Timed(String, IgnoredAny, IgnoredAny),
    Bare(String),
}

#[derive(Default, Deserialize)]
struct Index {
    gfxip: Option<u8>,
    generator: Option<String>,
    counter_names: Option<Vec<String>>,
    /// By engine, SIMD, slot and turn.
    wave_filenames: Numbered<BTreeMap<u8, BTreeMap<u8, SlotWaves>>>,
    shaderdata_filenames: Numbered<Vec<SideFile>>,
    other_simd_filenames: Numbered<Vec<SideFile>>,
}

pub(super) struct WaveFile {
    pub begin: Cycles,
    pub simd: u8,
    pub path: PathBuf,
}

/// One engine's part of a folder.
#[derive(Default)]
pub(super) struct EngineParts {
    /// In order of `begin`.
    pub waves: Vec<WaveFile>,
    pub shader_data: Vec<PathBuf>,
    pub other_simd: Vec<PathBuf>,
    /// `[time, cu, simd, slot, is launch, kernel number, ...]`
    pub occupancy: Vec<Vec<i64>>,
    pub events: Vec<Entry>,
    pub realtime: Vec<(Cycles, u64)>,
}

pub(crate) struct Folder {
    path: PathBuf,
    index: Index,
    listing: Listing,
    pub(super) engines: BTreeMap<u32, EngineParts>,
    pub(super) realtime_hz: Option<u64>,
    kernels: Kernels,
}

/// A JSON object whose values differ in type by key.
struct Fields {
    path: PathBuf,
    raw: BTreeMap<String, Box<RawValue>>,
}

impl Fields {
    /// A file that is not there has no fields.
    fn read(path: PathBuf) -> Result<Self, Error> {
        Ok(Self { raw: if path.exists() { read_json(&path)? } else { BTreeMap::new() }, path })
    }

    fn get<T: DeserializeOwned + Default>(&self, key: &str) -> Result<T, Error> {
        let parsed = self.raw.get(key).map_or(Ok(None), |raw| serde_json::from_str(raw.get()));
        parsed.map(Option::unwrap_or_default).map_err(|cause| Error::Json {
            path: self.path.clone(),
            cause: serde::de::Error::custom(format!("under \"{key}\": {cause}")),
        })
    }

    fn engines(&self, prefix: &str) -> impl Iterator<Item = (u32, &str)> {
        self.raw
            .keys()
            .filter_map(move |key| Some((key.strip_prefix(prefix)?.parse().ok()?, key.as_str())))
    }
}

impl Folder {
    /// Reads only the index.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Ok(Self::with_index(path, read_json(&path.join(INDEX))?))
    }

    /// A folder that has no index, but has these files of shader data.
    pub fn of_shader_data(path: &Path, files: &[&Path]) -> Self {
        let by_number: BTreeMap<_, _> = files
            .iter()
            .filter_map(|file| Some((shader_data_numbers(file)?, file.file_name()?)))
            .collect();
        let mut lists: BTreeMap<u32, Vec<SideFile>> = BTreeMap::new();
        for ((engine, _), name) in by_number {
            lists.entry(engine).or_default().push(SideFile::Bare(name.to_string_lossy().into()));
        }
        Self::with_index(path, Index { shaderdata_filenames: Some(lists), ..Index::default() })
    }

    fn with_index(path: &Path, index: Index) -> Self {
        let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
        Self {
            path: path.to_owned(),
            index,
            listing: Listing::default(),
            engines: BTreeMap::new(),
            realtime_hz: None,
            kernels: Kernels::default(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_ours(&self) -> bool {
        self.index.generator.as_deref() == Some(GENERATOR)
    }

    pub fn has_shader_data(&self) -> bool {
        self.engines.values().any(|parts| !parts.shader_data.is_empty())
    }

    pub fn counter_names(&self) -> &[String] {
        self.index.counter_names.as_deref().unwrap_or_default()
    }

    pub fn listing_path(&self) -> PathBuf {
        self.path.join(LISTING)
    }

    pub fn listing(&self) -> &Listing {
        &self.listing
    }

    /// Reads what replaying needs, and returns the engines.
    pub fn load(&mut self, notes: &mut Vec<Note>) -> Result<Vec<EngineFile>, Error> {
        if self.listing_path().exists() {
            self.listing = Listing::open(&self.listing_path())?;
        }
        self.load_file_lists(notes);
        let occupancy = Fields::read(self.path.join(OCCUPANCY))?;
        for (engine, key) in occupancy.engines("") {
            self.engines.entry(engine).or_default().occupancy = occupancy.get(key)?;
        }
        for (engine, events) in occupancy.get::<BTreeMap<u32, Vec<Entry>>>("events")? {
            self.engines.entry(engine).or_default().events = events;
        }
        let events = self.engines.values().flat_map(|parts| &parts.events);
        self.kernels = Kernels::new(occupancy.get("dispatches")?, &self.listing, events);
        let realtime = Fields::read(self.path.join(REALTIME))?;
        self.realtime_hz =
            realtime.get::<Value>("metadata")?["frequency"].as_u64().filter(|&hz| hz > 0);
        for (engine, key) in realtime.engines("SE") {
            self.engines.entry(engine).or_default().realtime = realtime.get(key)?;
        }
        if self.engines.is_empty() {
            self.engines.insert(0, EngineParts::default());
        }
        let generation = match self.index.gfxip {
            Some(10) => Generation::Gfx10,
            Some(11) => Generation::Gfx11,
            Some(12..) => Generation::Gfx12,
            _ => Generation::Gfx9,
        };
        let engines = self.engines.iter().map(|(&number, parts)| {
            let bytes = parts
                .waves
                .iter()
                .filter_map(|wave| wave.path.metadata().ok())
                .map(|file| file.len());
            EngineFile { number, path: self.path.clone(), bytes: bytes.sum(), generation }
        });
        Ok(engines.collect())
    }

    fn load_file_lists(&mut self, notes: &mut Vec<Note>) {
        let mut missing = BTreeSet::new();
        let mut present = |name: &str| {
            member(&self.path, name).or_else(|| {
                missing.insert(name.to_owned());
                None
            })
        };
        for (&engine, simds) in self.index.wave_filenames.iter().flatten() {
            let waves = &mut self.engines.entry(engine).or_default().waves;
            for (&simd, slots) in simds {
                let listed = slots.values().flat_map(BTreeMap::values);
                waves.extend(listed.filter_map(|&(ref name, begin, _)| {
                    Some(WaveFile { begin, simd, path: present(name)? })
                }));
            }
            waves.sort_by_key(|wave| wave.begin);
        }
        let mut paths = |files: &[SideFile]| -> Vec<PathBuf> {
            files
                .iter()
                .filter_map(|(SideFile::Timed(name, ..) | SideFile::Bare(name))| present(name))
                .collect()
        };
        for (&engine, files) in self.index.shaderdata_filenames.iter().flatten() {
            self.engines.entry(engine).or_default().shader_data = paths(files);
        }
        for (&engine, files) in self.index.other_simd_filenames.iter().flatten() {
            self.engines.entry(engine).or_default().other_simd = paths(files);
        }
        if let Some(first) = missing.first() {
            let (folder, count) = (self.path.display(), counted(missing.len(), "listed file"));
            let text =
                format!("{folder}: lacks {count}, such as {first}, so totals cover only the rest");
            notes.push(Note::new("trace_files_missing", text));
        }
    }

    pub fn kernels(&self) -> &Kernels {
        &self.kernels
    }
}

/// The source files that a viewer folder has copies of: each original path, and the copy.
pub fn source_snapshots(folder: &Path) -> Vec<(String, PathBuf)> {
    let mut found = Vec::new();
    let tree: Value = read_json(&folder.join(SNAPSHOTS)).unwrap_or_default();
    let mut pending = vec![(PathBuf::new(), &tree)];
    while let Some((original, node)) = pending.pop() {
        pending.extend(
            node.as_object().into_iter().flatten().map(|(part, node)| (original.join(part), node)),
        );
        // A link could lead to any file of the person who opens someone else's capture.
        let copy =
            node.as_str().and_then(|name| member(folder, name)).filter(|copy| !copy.is_symlink());
        found.extend(copy.map(|copy| (original.to_string_lossy().into_owned(), copy)));
    }
    found.sort();
    found
}

/// The file `name` of `folder`, if it is there. A name that leads out of the folder is not.
fn member(folder: &Path, name: &str) -> Option<PathBuf> {
    Some(folder.join(name))
        .filter(|path| Path::new(name).file_name() == Some(name.as_ref()) && path.is_file())
}
