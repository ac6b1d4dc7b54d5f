//! The time in a kernel's marked scopes, and its traced addresses.

use std::io;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
pub use wavelens_code::MarkerKind;
use wavelens_core::{LeftOut, Note, Progress};
use wavelens_sqtt::Dispatch;
pub use wavelens_sqtt::Slot;
pub use wavelens_sqtt::markers::*;

use crate::{Capture, Error, notes};

const DISPATCHES_NAMED: usize = 20;
const HOW_TO_GET_MARKERS: &str = "build the kernel with AMD's SQTT marker plugin (hipcc \
    -DAMD_SQTT_MARKER_ENABLE=1 -fpass-plugin=libsqtt-marker.so), either with \
    SQTT_INSTRUMENT_FUNCTIONS=10 set or with sqtt_marker_enter(\"name\") and \
    sqtt_marker_exit(\"name\") around its parts, and capture it with `rocprofv3 --att`";

/// Whose markers to read.
#[derive(Clone, Debug, Default)]
pub struct MarkersQuery {
    /// Only these dispatches; all if there are none.
    pub dispatches: Vec<u64>,
    /// Only these waves.
    pub waves: Filter,
}

/// The markers of a capture.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Marked {
    /// The dispatches that have markers. There is at least one.
    pub dispatches: Vec<Profile>,
    /// What was lost, skipped or guessed.
    pub notes: Vec<Note>,
    /// The rows that a limit took away.
    pub left_out: LeftOut,
}

/// Takes markers one at a time, for timelines and address traces.
pub trait MarkerSink {
    /// The events that follow are of this dispatch, whose trace may give the shader clock's rate.
    fn dispatch(&mut self, number: u64, clock_mhz: Option<f64>);
    /// One step of one wave.
    fn event(&mut self, event: MarkerEvent<'_>) -> io::Result<()>;
}

impl Capture {
    /// Sums the markers of each dispatch into a tree of scopes.
    pub fn markers(&self, query: &MarkersQuery) -> Result<Marked, Error> {
        self.answer_once(query, || self.sum_markers(query))
    }

    fn sum_markers(&self, query: &MarkersQuery) -> Result<Marked, Error> {
        self.read_markers(query, |dispatches| {
            let profile = |dispatch| Ok(self.markers_of(dispatch)?.profile(&query.waves)?);
            Ok(dispatches.par_iter().map(profile).collect())
        })
    }

    /// The same, showing `sink` every marker on the way.
    pub fn stream_markers(
        &self,
        query: &MarkersQuery,
        sink: &mut impl MarkerSink,
    ) -> Result<Marked, Error> {
        self.read_markers(query, |dispatches| {
            let profile = |dispatch: &Dispatch| {
                let mut markers = match self.markers_of(dispatch) {
                    Ok(markers) => markers,
                    Err(unreadable) => return Ok(Err(unreadable)),
                };
                sink.dispatch(dispatch.number, markers.clock_mhz());
                markers.walk(&query.waves, |event| sink.event(event)).map(Ok).map_err(Error::Sink)
            };
            dispatches.iter().map(profile).collect()
        })
    }

    pub(crate) fn markers_of<'a>(&self, dispatch: &'a Dispatch) -> Result<Markers<'a>, Error> {
        Ok(Markers::read(dispatch, &|bytes| self.progress.advance(bytes))?)
    }

    fn read_markers(
        &self,
        query: &MarkersQuery,
        read: impl FnOnce(&[Dispatch]) -> Result<Vec<Result<Profile, Error>>, Error>,
    ) -> Result<Marked, Error> {
        let (dispatches, mut notes) = self.dispatches(&query.dispatches)?;
        let known = Vec::from_iter(dispatches.iter().map(|dispatch| dispatch.number));
        if let Some(&wanted) = query.dispatches.iter().find(|number| !known.contains(number)) {
            let known = Vec::from_iter(known.iter().take(DISPATCHES_NAMED).map(u64::to_string));
            return Err(Error::NoSuchDispatch { wanted, known: known.join(", ") }.with_notes(notes));
        }
        self.progress.announce(dispatches.iter().map(Dispatch::bytes).sum());
        let outcomes = dispatches.iter().map(Dispatch::is_named).zip(read(&dispatches)?);
        let mut profiles = wavelens_inputs::salvage(outcomes, &mut notes)?;
        let readable = profiles.len();
        notes.extend(dispatches.iter().flat_map(|dispatch| dispatch.library.notes()));
        notes.extend(profiles.iter().flat_map(|profile| profile.notes.clone()));
        let mut notes = Note::merge(notes);
        if profiles.iter().all(|profile| profile.kernels.is_empty()) {
            let remedy = why_none(query, &profiles);
            return Err(Error::NoMarkers { place: self.place(), remedy }.with_notes(notes));
        }
        profiles.retain(|profile| !profile.kernels.is_empty());
        let without = readable - profiles.len();
        notes.extend((without > 0).then(|| notes::markers_absent(without, readable)));
        Ok(Marked { dispatches: profiles, notes, left_out: LeftOut::default() })
    }
}

fn why_none(query: &MarkersQuery, profiles: &[Profile]) -> &'static str {
    if query.waves != Filter::default() && profiles.iter().any(|profile| profile.words > 0) {
        "none is from a wave that passes --se, --cu, --simd and --wave; the threads of --format \
         perfetto show where waves ran"
    } else if profiles.iter().any(|profile| profile.has_names) {
        "the code was built with some, but no traced wave sent one; trace a kernel that has them, \
         on a compute unit that SQTT_SCOPE_CU allowed when it was built"
    } else {
        HOW_TO_GET_MARKERS
    }
}
