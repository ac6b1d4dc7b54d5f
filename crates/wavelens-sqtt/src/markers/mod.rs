//! Markers: words that an instrumented kernel writes into the trace as it enters and leaves scopes.
//!
//! [`Markers::read`] decodes a dispatch once and sets its words aside, on disk if they are many.
//! [`Markers::profile`] sums them into a tree of scopes; [`Markers::walk`] also shows each in turn.
//!
//! ```no_run
//! use wavelens_sqtt::markers::{Filter, Markers};
//!
//! let mut notes = Vec::new();
//! let inventory = wavelens_inputs::Inventory::take(&["profile"])?;
//! for dispatch in wavelens_sqtt::find_dispatches(&inventory, &mut notes) {
//!     let profile = Markers::read(&dispatch, &|_| ())?.profile(&Filter::default())?;
//!     for row in profile.kernels.iter().flat_map(|kernel| kernel.rows()) {
//!         println!("{} {}", row.path.join(";"), row.scope.own);
//!     }
//! }
//! # Ok::<(), wavelens_sqtt::Error>(())
//! ```

mod block;
mod delays;
mod event;
mod frame;
mod kernels;
mod log;
mod normalise;
mod pattern;
mod profile;
mod sorter;
mod tree;
mod walk;

use std::io;

use rayon::prelude::*;
use wavelens_code::NameTables;
use wavelens_core::Note;

pub use self::block::{AddressKind, LaneAddress};
use self::delays::Delays;
pub use self::event::{Access, MarkerEvent, Step, WaveId};
use self::frame::Engine;
use self::kernels::Kernels;
pub use self::kernels::MarkedKernel;
use self::log::Log;
pub(crate) use self::log::Recorder;
pub(crate) use self::normalise::normalise;
pub use self::pattern::{Bounds, MemoryInstruction, Stride};
pub use self::profile::{KernelProfile, MarkerFaults, Point, Profile, Scope, ScopeRow};
use self::sorter::spool_error;
use self::walk::{LiveWaves, Walk};
use crate::{Dispatch, Error, Progress, Slot, Tally, Totals, collect_in_order};

/// Which waves to keep. An empty list keeps all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// Shader engines.
    pub engines: Vec<u32>,
    /// Compute units, numbered as in [`Slot::cu`].
    pub cus: Vec<u8>,
    /// SIMDs.
    pub simds: Vec<u8>,
    /// Wave slots.
    pub waves: Vec<u8>,
}

fn admits<T: PartialEq>(list: &[T], value: T) -> bool {
    list.is_empty() || list.contains(&value)
}

impl Filter {
    fn admits(&self, slot: Slot) -> bool {
        admits(&self.cus, slot.cu)
            && admits(&self.simds, slot.simd)
            && admits(&self.waves, slot.index)
    }
}

/// The words of one dispatch, ready to be gone through any number of times.
pub struct Markers<'a> {
    dispatch: &'a Dispatch,
    kernels: Kernels,
    engines: Vec<(Engine, Delays)>,
    has_names: bool,
    clock_mhz: Option<f64>,
    trace_notes: Vec<Note>,
}

impl<'a> Markers<'a> {
    /// Decodes `dispatch`, its engines in parallel. Nothing is disassembled.
    pub fn read(dispatch: &'a Dispatch, progress: Progress<'_>) -> Result<Self, Error> {
        // A folder whose times were corrected around payloads has the true order only in its rows.
        let is_reordered = !dispatch.is_raw() && {
            let tables = dispatch.library.name_tables([]);
            tables.has_packing() && tables.has_payloads()
        };
        let engines = dispatch.engines.par_iter().map(|engine| {
            let recorder =
                if is_reordered { Recorder::in_arrival_order() } else { Recorder::default() };
            let mut sinks = (Tally::default(), recorder);
            let health = dispatch.replay_records(engine, &mut sinks, progress)?;
            Ok(((sinks.0, health), sinks.1.finish().map_err(spool_error)?))
        });
        let (tallies, logs) = collect_in_order::<_, Error, _>(engines)?;
        let totals = Totals::new(dispatch, tallies);
        Self::new(dispatch, &totals, &totals.name_tables(dispatch), logs)
    }

    fn new(
        dispatch: &'a Dispatch,
        totals: &Totals,
        tables: &NameTables,
        logs: Vec<Log>,
    ) -> Result<Self, Error> {
        let (kernels, clock_mhz) =
            (Kernels::new(dispatch, totals, tables), clock_mhz(totals, &logs));
        let engines = logs.into_par_iter().enumerate().map(|(at, log)| {
            let positions = kernels.positions(at, &log.entry_points);
            let mut engine =
                Engine { number: dispatch.engines[at].number, log, kernels: positions };
            let delays = tables.has_packing().then(|| Delays::of(&mut engine, &kernels));
            Ok((engine, delays.transpose()?.unwrap_or_default()))
        });
        let engines = engines.collect::<io::Result<_>>().map_err(spool_error)?;
        let (has_names, trace_notes) = (!tables.0.is_empty(), totals.file_notes(dispatch));
        Ok(Self { dispatch, kernels, engines, has_names, clock_mhz, trace_notes })
    }

    /// The dispatch that they came from.
    pub fn dispatch(&self) -> &'a Dispatch {
        self.dispatch
    }

    /// The mean rate of the shader clock, if the trace has readings of the real-time clock.
    pub fn clock_mhz(&self) -> Option<f64> {
        self.clock_mhz
    }

    /// Sums the markers of the waves that pass `filter`.
    pub fn profile(&mut self, filter: &Filter) -> Result<Profile, Error> {
        self.walk(filter, |_| Ok(())).map_err(spool_error)
    }

    /// As [`Self::profile`], and shows `observe` each step, one engine after the other.
    pub fn walk(
        &mut self,
        filter: &Filter,
        observe: impl FnMut(MarkerEvent<'_>) -> io::Result<()>,
    ) -> io::Result<Profile> {
        let mut walk = Walk::new(&self.kernels, self.lds_banks(), observe);
        for (engine, delays) in &mut self.engines {
            let (number, mut live) = (engine.number, LiveWaves::default());
            if admits(&filter.engines, number) {
                engine.for_each_word(&self.kernels, |word| {
                    match filter.admits(word.data.slot) {
                        true => walk.take(&mut live, number, &word, delays.time_of(&word)),
                        false => Ok(()),
                    }
                })?;
            }
            walk.close_all(live)?;
        }
        let (kernels, faults) = walk.finish();
        let notes = faults.notes(self.dispatch.number, self.has_names);
        Ok(Profile {
            agent: self.dispatch.agent,
            dispatch: self.dispatch.number,
            words: self.engines.iter().map(|(engine, _)| engine.log.words).sum(),
            has_names: self.has_names,
            kernels,
            faults,
            notes: [self.trace_notes.clone(), notes].concat(),
        })
    }

    fn lds_banks(&self) -> u64 {
        let mut starts = self.kernels.all.iter().rev().map(|(kernel, _)| kernel.id.start);
        let gpu = starts.find_map(|start| self.dispatch.library.gpu_at(start));
        if gpu.is_some_and(|gpu| gpu.name == "gfx950") { 64 } else { 32 }
    }
}

/// From the engine whose readings lie furthest apart, as that gives the most digits.
fn clock_mhz(totals: &Totals, logs: &[Log]) -> Option<f64> {
    let hz = totals.engines.iter().find_map(|engine| engine.health.realtime_hz)?;
    let spans = logs.iter().filter_map(|log| {
        let (first, last) = log.clock_readings?;
        Some((last.ticks.checked_sub(first.ticks)?, (last.time - first.time).0))
    });
    let (ticks, cycles) = spans.filter(|&(ticks, cycles)| ticks > 0 && cycles > 0).max()?;
    Some(cycles as f64 / ticks as f64 * hz as f64 / 1e6).filter(|&mhz| mhz > 0.0)
}
