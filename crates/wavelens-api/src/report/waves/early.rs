//! Records the engines that the page is likely to show while the study reads them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use wavelens_analysis::Onlooker;
use wavelens_sqtt::{Dispatch, EngineFile, Error, Health, Progress, Sink};

use super::choice::MOST_ENGINES;
use super::recorder::{Recorder, Recording};

/// Expects that each dispatch gets an equal share of the room, for its largest engine. An engine
/// for which that turns out wrong is decoded again.
#[derive(Debug)]
pub struct EarlyRecordings {
    pub room: u64,
    /// By the engine's path and number, each with the room that it had.
    made: Mutex<BTreeMap<(PathBuf, u32), (u64, Recording)>>,
}

impl EarlyRecordings {
    pub fn new(room: u64) -> Self {
        Self { room, made: Mutex::default() }
    }

    /// The recording of `engine`, if there is one and its room `is_right`.
    pub(super) fn take(
        &self,
        engine: &EngineFile,
        is_right: impl Fn(u64) -> bool,
    ) -> Option<Recording> {
        let mut made = self.made.lock().unwrap_or_else(PoisonError::into_inner);
        let (room, recording) = made.remove(&(engine.path.clone(), engine.number))?;
        is_right(room).then_some(recording)
    }
}

impl Onlooker for EarlyRecordings {
    fn replay(
        &self,
        dispatches: usize,
        dispatch: &Dispatch,
        engine: &EngineFile,
        sink: &mut dyn Sink,
        progress: Progress<'_>,
    ) -> Result<Health, Error> {
        let largest = dispatch.engines.iter().rev().max_by_key(|engine| engine.bytes);
        if dispatches > MOST_ENGINES || largest.is_none_or(|it| it.number != engine.number) {
            return dispatch.replay(engine, sink, progress);
        }
        let room = self.room / dispatches as u64;
        let mut sinks = (sink, Recorder::new(room));
        let health = dispatch.replay(engine, &mut sinks, progress)?;
        let recording = sinks.1.finish(dispatch, engine);
        let mut made = self.made.lock().unwrap_or_else(PoisonError::into_inner);
        made.insert((engine.path.clone(), engine.number), (room, recording));
        Ok(health)
    }
}
