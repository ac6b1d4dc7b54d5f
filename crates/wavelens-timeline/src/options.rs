//! What a caller can ask of a digest.

use std::path::PathBuf;
use std::sync::Arc;

use wavelens_core::{KernelSelector, Memory, Progress};
use wavelens_inputs::InputFile;
use wavelens_inputs::stream::Reading;

/// What to put in a digest.
#[derive(Clone, Debug)]
pub struct Options {
    /// The length of ranked lists.
    pub top: usize,
    /// How many of the slowest frames and of the longest GPU batches to list.
    pub frames: usize,
    /// Keep only the host threads with these labels; all of them if there are none.
    pub threads: Vec<String>,
    /// A frame trace's summary lines, if not in `aps5-summary.jsonl` beside it.
    pub summary: Option<PathBuf>,
    /// Collapsed stacks to digest as well.
    pub stacks: Option<PathBuf>,
    /// The start of the names of the slices that mark steps, if not `ProfilerStep#`.
    pub step: Option<String>,
    /// Keep PyTorch's slices for Python calls.
    pub python: bool,
    /// Keep each trace's [`Attribution`](crate::Attribution), for which the traces of its graphs'
    /// capture are read too.
    pub attribute: bool,
    /// Further kernels that count as communication. Without patterns there are none.
    pub communication: KernelSelector,
    /// Total the kernels by launch too, where the format records it.
    pub launches: bool,
    /// Who is told how far the reading has come.
    pub progress: Option<Arc<dyn Progress>>,
    /// What has been read of the same files before.
    pub memory: Memory,
}

impl Default for Options {
    fn default() -> Self {
        let (threads, summary, stacks, step, communication, progress) = Default::default();
        Self {
            top: 10,
            frames: 5,
            threads,
            summary,
            stacks,
            step,
            python: false,
            attribute: false,
            launches: false,
            communication,
            progress,
            memory: Memory::default(),
        }
    }
}

impl Options {
    /// Announces `files`. Unzipping gets a thread of its own if each of them can have two.
    pub(crate) fn start_reading(&self, files: &[InputFile]) -> Reading {
        let unzip_ahead = rayon::current_num_threads() >= 2 * files.len();
        let reading = Reading { unzip_ahead, progress: self.progress.clone() };
        files.iter().for_each(|file| reading.expect(file));
        reading
    }
}
