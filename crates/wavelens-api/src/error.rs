//! What can stop a query.

use std::path::PathBuf;

use wavelens_core::{KernelSelector, Note};

/// Why there is no answer. Each message names the place, the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant is described by its message")]
pub enum Error {
    /// An input could not be read, or an output not written.
    #[error(transparent)]
    Read(wavelens_analysis::Error),
    /// The sink of a stream failed.
    #[error(transparent)]
    Sink(std::io::Error),
    /// Another error, with the notes that may explain it.
    #[error("{error}")]
    Noted { error: Box<Error>, notes: Vec<Note> },

    #[error("the query was cancelled")]
    Cancelled,
    #[error("no thread trace or PC samples there; capture one with rocprofv3 --att -- APP")]
    NoProfile,
    #[error("no kernel has a thread trace there; capture one with rocprofv3 --att -- APP")]
    NoTracedKernel,
    #[error("--edit {edit:?}: {why}; {choices}")]
    BadEdit { edit: String, why: String, choices: String },
    #[error("no instruction starts at {0}; leave --around out to see addresses and lines")]
    NoSuchPlace(String),
    #[error("there is no dispatch {wanted}; the capture has {known}")]
    NoSuchDispatch { wanted: u64, known: String },
    #[error("--base-name is part of a folder's name and cannot be a path; use -o for that")]
    BaseNameIsPath,
    #[error("no markers in {place}: {remedy}")]
    NoMarkers { place: String, remedy: &'static str },
    #[error("{}: it holds no code", .0.display())]
    NoCode(PathBuf),
    #[error("--fail-if-worse has nothing to judge: no kernel has its resources on both sides")]
    NothingBuilt,
    #[error("{}: no code for {}; leave out --gpu to see what there is", .0.display(), .1)]
    NoCodeFor(PathBuf, &'static str),
    #[error("{}: no function's name holds {}; --no-listing shows them all", .0.display(), .1)]
    NoSuchFunction(PathBuf, KernelSelector),
    #[error(
        "--fail-below has nothing to judge: no kernel is timed on both sides; pair two with \
         --kernel and --after-kernel"
    )]
    NothingTimed,
    #[error(
        "{0}: found no counters; expected pmc_perf.csv, results_*.csv or counters_*.csv from \
         `rocprof-compute profile`, or *counter_collection.csv or a database from `rocprofv3 --pmc`"
    )]
    NoCounters(String),
    #[error("{place} holds {count} workloads; to compare, name one, such as {}", first.display())]
    SeveralWorkloads { place: String, count: usize, first: PathBuf },
    #[error("no built-in metrics for {0:?}; try gfx908, gfx90a, gfx942, gfx950 or gfx1151")]
    UnknownArchitecture(String),
    #[error("no panel, table or metric is called {0:?}")]
    UnknownBlock(String),
    #[error(
        "{}: no counters of floating-point operations were collected, so there is no roofline to \
         draw", .0.display()
    )]
    NoFlops(PathBuf),
    #[error("{0}: the timeline has no GPU operations; `wavelens digest` shows its host's side")]
    NoGpuWork(String),
    #[error("no GPU is called {name:?}; give a processor such as gfx942, or one of {known}")]
    UnknownGpu { name: String, known: String },
    /// An error on one side of a comparison.
    #[error("{side}: {error}")]
    OnSide { side: &'static str, error: Box<Error> },
}

impl Error {
    /// What was skipped on the way to this error. It may be the cause.
    pub fn notes(&self) -> &[Note] {
        if let Self::Noted { notes, .. } = self { notes } else { &[] }
    }

    pub(crate) fn with_notes(self, notes: Vec<Note>) -> Self {
        Self::Noted { error: self.into(), notes }
    }

    pub(crate) fn on_side(side: &'static str) -> impl Fn(Self) -> Self {
        move |error| Self::OnSide { side, error: error.into() }
    }
}

impl<E: Into<wavelens_analysis::Error>> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Read(error.into())
    }
}
