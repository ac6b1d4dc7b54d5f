//! Traced dispatches, raw or decoded, and how they are found among files.

mod builds;
mod code;
mod find;
mod libraries;
mod select;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavelens_code::CodeLibrary;
use wavelens_core::{Generation, Pc, demangle};
use wavelens_inputs::{InputFile, Kind};

pub use self::find::{find_dispatches, find_numbered_dispatches};
use crate::viewer::Folder;
use crate::{EngineFile, Error, Health, Progress, Sink};

/// A kernel, as far as the code at hand can name it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TracedKernel {
    /// The start of its function, or else its entry point.
    pub start: Pc,
    /// Its mangled name.
    pub symbol: Option<String>,
}

impl TracedKernel {
    /// Its demangled name, or else its place.
    pub fn demangled(&self) -> String {
        self.symbol.as_deref().map_or_else(|| self.start.to_string(), demangle)
    }
}

/// The trace of one dispatch on one GPU.
pub struct Dispatch {
    /// The profiler's number for the GPU.
    pub agent: u64,
    /// The dispatch's number in its process.
    pub number: u64,
    /// The folder and prefix of its capture, which tell it from others with the same numbers.
    pub capture: PathBuf,
    /// Its engines, in order. There is at least one.
    pub engines: Vec<EngineFile>,
    /// The code of its process.
    pub library: Arc<CodeLibrary>,
    /// The viewer folder that rocprofv3 or wavelens decoded it to, if one was found.
    pub(crate) folder: Option<Folder>,
}

impl Dispatch {
    /// How messages refer to it.
    pub fn title(&self) -> String {
        format!("dispatch {}", self.number)
    }

    /// The family of the GPU.
    pub fn generation(&self) -> Generation {
        self.engines[0].generation
    }

    /// The bytes that reading all engines takes.
    pub fn bytes(&self) -> u64 {
        self.engines.iter().map(|engine| engine.bytes).sum()
    }

    /// The names of the counters in its samples. Only rocprofv3's own folder records them.
    pub fn counter_names(&self) -> &[String] {
        self.folder.as_ref().map_or(&[], Folder::counter_names)
    }

    /// The copies of source files in its viewer folder: each original path, and the copy.
    pub fn source_snapshots(&self) -> Vec<(String, InputFile)> {
        self.folder.iter().flat_map(|folder| crate::source_snapshots(&folder.files)).collect()
    }

    /// Whether the user gave one of its raw traces, and not only a folder that holds them.
    pub fn is_named(&self) -> bool {
        self.engines.iter().flat_map(|engine| &engine.raw).any(InputFile::is_named)
    }

    /// The `agent_info.csv` of its run, which lies beside raw traces and viewer folders.
    pub fn agent_info(&self) -> Option<InputFile> {
        const NAME: &str = "agent_info.csv";
        let folder = match &self.engines[0].raw {
            Some(raw) => raw.folder().clone(),
            None => self.folder.as_ref()?.files.parent()?,
        };
        let mut files = folder.files(|kind| kind == Kind::Companion).into_iter();
        files.find(|file| file.name().to_ascii_lowercase().contains(NAME))
    }

    /// The folder on disk that holds its raw trace, or else its viewer folder.
    pub fn own_folder(&self) -> Option<&Path> {
        let raw = self.engines[0].raw.as_ref().map(InputFile::folder);
        Some(raw.or(self.folder.as_ref().map(|folder| &folder.files))?.location())
    }

    pub(crate) fn is_raw(&self) -> bool {
        self.engines[0].raw.is_some()
    }

    /// The viewer folder that it is read from, if it is not raw.
    fn stored(&self) -> Option<&Folder> {
        self.folder.as_ref().filter(|_| !self.is_raw())
    }

    /// Streams the records of `engine`, one of its own, into `sink`.
    pub fn replay(
        &self,
        engine: &EngineFile,
        sink: &mut dyn Sink,
        progress: Progress<'_>,
    ) -> Result<Health, Error> {
        match self.stored() {
            Some(folder) => folder.replay(engine, &self.library, sink, progress),
            None => engine.decode(&self.library, sink, progress),
        }
    }

    /// As [`Self::replay`], for a sink that needs no waves. It reads no wave file and no code.
    pub(crate) fn replay_records(
        &self,
        engine: &EngineFile,
        sink: &mut dyn Sink,
        progress: Progress<'_>,
    ) -> Result<Health, Error> {
        match self.stored() {
            Some(folder) => folder.replay_without_waves(engine, sink, progress),
            None => engine.decode(&CodeLibrary::default(), sink, progress),
        }
    }

    /// An entry point as the whole of an engine's trace, which has this `health`, places it.
    pub(crate) fn final_entry(&self, entry: Pc, health: &Health) -> Pc {
        self.library.place(health.loads.update(entry))
    }

    /// The number that its viewer folder gives the kernel at `entry`, if it is read from one.
    pub(crate) fn stored_kernel_number(&self, entry: Pc) -> Option<u32> {
        self.stored()?.kernels().number_at(entry)
    }

    /// The kernel behind the entry point in a record of the engine that has this `health`.
    pub fn kernel_at(&self, entry: Pc, health: &Health) -> TracedKernel {
        self.kernel_in_library(health.loads.in_library(entry, &self.library))
    }

    fn kernel_in_library(&self, pc: Pc) -> TracedKernel {
        let unlisted =
            || (pc, self.folder.as_ref().and_then(|folder| folder.kernels().symbol_at(pc)));
        let (start, symbol) = self.library.symbol_at(pc).unwrap_or_else(unlisted);
        TracedKernel { start, symbol: symbol.map(str::to_owned) }
    }
}
