//! Lets a caller see the records of thread traces while a study reads them.

use std::fmt::Debug;

use wavelens_sqtt::{Dispatch, EngineFile, Error, Health, Progress, Sink};

/// One who needs a trace's single waves, and would otherwise have to decode it again. It does not
/// see the engines whose analysis the study already has.
pub trait Onlooker: Debug + Send + Sync {
    /// Does [`Dispatch::replay`], with a sink of its own beside `sink` if it likes. The study
    /// reads so many `dispatches` in all.
    fn replay(
        &self,
        dispatches: usize,
        dispatch: &Dispatch,
        engine: &EngineFile,
        sink: &mut dyn Sink,
        progress: Progress<'_>,
    ) -> Result<Health, Error>;
}
