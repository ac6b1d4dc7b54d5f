//! A capture, and the choice of what to read from it.

use std::fmt::Debug;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
pub use wavelens_analysis::Selection;
use wavelens_analysis::{Options, Study};
use wavelens_core::{Memory, Note, Progress};
use wavelens_inputs::Inventory;
use wavelens_sqtt::{Dispatch, find_numbered_dispatches};

use crate::Error;

/// The files under some paths. A query reads those that it needs.
#[derive(Clone, Debug)]
pub struct Capture {
    pub(crate) inventory: Arc<Inventory>,
    pub(crate) memory: Memory,
    pub(crate) progress: Option<Arc<dyn Progress>>,
}

impl Capture {
    /// Finds out what `paths` hold. Each is a file, a folder to search, an archive, a pipe, or `-`
    /// for standard input.
    pub fn open(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Result<Self, Error> {
        let paths = Vec::from_iter(paths.into_iter().map(Into::<PathBuf>::into));
        Ok(Self {
            inventory: Inventory::take(&paths)?.into(),
            memory: Memory::default(),
            progress: None,
        })
    }

    /// The same capture, whose queries tell `progress` how far they have read.
    pub fn watched_by(self, progress: Arc<dyn Progress>) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// Where a front end can keep what it makes of this capture, until the files change. Only a
    /// capture from a [`Cache`](crate::Cache) keeps anything.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// The answer that `query` was given before, or else that of `answer`.
    pub(crate) fn answer_once<T: Clone + Serialize + Send + Sync + 'static>(
        &self,
        query: impl Debug,
        answer: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        // The keys of JSON take about as much room as the fields that it leaves out.
        let bytes = |answer: &T| {
            let mut length = Length(0);
            serde_json::to_writer(&mut length, answer).map_or(usize::MAX / 2, |()| length.0)
        };
        self.memory.get_or_make(query, bytes, answer)
    }

    pub(crate) fn study(&self, selection: &Selection, options: Options) -> Result<Study, Error> {
        let (progress, memory) = (self.progress.clone(), self.memory.clone());
        let options = Options { selection: selection.clone(), progress, memory, ..options };
        Ok(Study::read(&self.inventory, &options)?)
    }

    /// Its traced dispatches, of which there is at least one, and the notes on finding them. If it
    /// has all these `numbers`, the other dispatches are left out.
    pub(crate) fn dispatches(&self, numbers: &[u64]) -> Result<(Vec<Dispatch>, Vec<Note>), Error> {
        let mut notes = self.inventory.notes().to_vec();
        let dispatches = find_numbered_dispatches(&self.inventory, numbers, &mut notes);
        if !numbers.iter().all(|&number| dispatches.iter().any(|it| it.number == number)) {
            return self.dispatches(&[]);
        }
        if dispatches.is_empty() {
            return Err(Error::from(wavelens_sqtt::Error::NoTrace { paths: self.place() })
                .with_notes(notes));
        }
        Ok((dispatches, notes))
    }

    /// Those of its paths that hold any of `places`, or lie in one.
    pub(crate) fn paths_holding<'a>(
        &self,
        places: impl Iterator<Item = &'a Path> + Clone,
    ) -> Vec<PathBuf> {
        let holds =
            |path: &&PathBuf| places.clone().any(|it| it.starts_with(path) || path.starts_with(it));
        self.inventory.paths().iter().filter(holds).cloned().collect()
    }

    /// Its paths, as messages name them.
    pub(crate) fn place(&self) -> String {
        self.inventory.title()
    }
}

/// Counts what is written to it.
struct Length(usize);

impl io::Write for Length {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
