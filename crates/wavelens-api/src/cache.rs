//! Captures that keep what they have read, for a process that asks many questions.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use wavelens_core::Memory;
use wavelens_inputs::Stamp;

use crate::{Capture, Error};

/// Each open capture holds its list of files, and the unpacked files of its archives.
const MAX_CAPTURES: usize = 64;

/// Opens captures that keep their answers, and what they have decoded, under one limit on memory.
///
/// Open the capture again for each question. That costs one look at the times of its files.
///
/// ```
/// use wavelens_api::{Cache, Selection};
///
/// let folder = tempfile::tempdir()?;
/// wavelens_api::write_example(folder.path())?;
/// let cache = Cache::default();
/// let summary = cache.open([folder.path()])?.summary(&Selection::default())?;
/// // This decodes nothing, unless the files have changed.
/// let whatif = cache.open([folder.path()])?.whatif(&Default::default())?;
/// assert_eq!(summary.kernels[0].name, whatif.kernels[0].name);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Cache {
    memory: Memory,
    /// The last to be used is at the back.
    captures: Mutex<VecDeque<Opened>>,
}

#[derive(Debug)]
struct Opened {
    /// The paths as given, which answers repeat, and where they led then.
    paths: (Vec<PathBuf>, Vec<Option<PathBuf>>),
    stamp: Stamp,
    capture: Capture,
}

impl Drop for Opened {
    fn drop(&mut self) {
        self.capture.memory.clear();
    }
}

impl Default for Cache {
    fn default() -> Self {
        Self::new(Self::DEFAULT_BYTES)
    }
}

impl Cache {
    /// The limit of the default cache.
    pub const DEFAULT_BYTES: usize = 512 << 20;

    /// One that keeps about `max_bytes` at most. What does not fit is read again when it is needed.
    pub fn new(max_bytes: usize) -> Self {
        Self { memory: Memory::new(max_bytes), captures: Mutex::default() }
    }

    /// As [`Capture::open`]. If these paths were opened before, and none of their files has changed,
    /// appeared or gone since, the capture still has what it read then.
    pub fn open(
        &self,
        paths: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Result<Capture, Error> {
        let given = Vec::from_iter(paths.into_iter().map(Into::<PathBuf>::into));
        let absolute = given.iter().map(|path| std::path::absolute(path).ok()).collect();
        // Before any reading, so that a change during it shows at the next question.
        let (stamp, paths) = (Stamp::of(&given), (given, absolute));
        {
            let mut captures = self.captures();
            let known = captures.iter().position(|it| it.paths == paths);
            if let Some(known) = known.and_then(|at| captures.remove(at))
                && known.stamp == stamp
            {
                let capture = known.capture.clone();
                captures.push_back(known);
                return Ok(capture);
            }
        }
        let capture = Capture { memory: self.memory.new_scope(), ..Capture::open(&paths.0)? };
        let mut captures = self.captures();
        captures.retain(|it| it.paths != paths);
        if captures.len() == MAX_CAPTURES {
            captures.pop_front();
        }
        captures.push_back(Opened { paths, stamp, capture: capture.clone() });
        Ok(capture)
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        self.memory.bytes()
    }

    /// Forgets everything, and removes the unpacked files of archives.
    pub fn clear(&self) {
        self.captures().clear();
    }

    fn captures(&self) -> MutexGuard<'_, VecDeque<Opened>> {
        self.captures.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
