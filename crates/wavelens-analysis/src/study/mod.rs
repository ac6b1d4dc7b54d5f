//! Finds what some paths hold, reads it all, and joins it by kernel.

mod agreement;
mod code;
mod counters;
mod device;
mod dispatches;
mod index;
mod join;
mod metrics;
mod onlooker;
mod options;
mod ranks;
mod samples;
mod sums;
mod timeline;
mod timings;
mod traces;
mod variant;

use wavelens_core::{KernelSelector, Note};
use wavelens_counters::Error::UnknownSpec;
use wavelens_inputs::{Inventory, Kind, salvage};

pub use self::counters::{Counted, counted_kernels};
use self::dispatches::map_ahead;
pub use self::dispatches::{DispatchedKernel, TracedDispatch};
pub use self::index::{KernelId, KernelIndex};
use self::join::Join;
pub use self::onlooker::Onlooker;
pub use self::options::{Options, Selection};
pub use self::timeline::Timeline;
use crate::trace::Settings;
use crate::{Error, Kernel, Trace};

/// All that some paths hold.
#[derive(Default)]
pub struct Study {
    /// The kernels, those that take most time first.
    pub kernels: Vec<Kernel>,
    /// Finds them by name.
    pub index: KernelIndex,
    /// The thread traces.
    pub dispatches: Vec<TracedDispatch>,
    /// The counter workloads.
    pub counters: Vec<Counted>,
    /// The PC samples, and the files that they came from.
    pub samples: Option<(wavelens_samples::Inputs, wavelens_samples::Profile)>,
    /// The timeline.
    pub timeline: Option<Timeline>,
    /// The state of the data.
    pub notes: Vec<Note>,
    settings: Settings,
}

impl Study {
    /// Reads everything in `inventory`.
    pub fn read(inventory: &Inventory, options: &Options) -> Result<Self, Error> {
        let (notes, settings) = (inventory.notes().to_vec(), traces::settings(options));
        let mut study = Self { notes, settings, ..Self::default() };
        let mut join = Join::default();
        study.read_profiles(inventory, options, &mut join)?;
        if !options.profiles_only {
            code::add_objects(inventory, &mut join, &mut study.notes);
        }
        if let Some(number) = options
            .selection
            .dispatch
            .filter(|_| study.dispatches.is_empty() && study.counters.is_empty())
        {
            return Err(Error::NothingSelected {
                what: format!("thread trace or counters of dispatch {number}"),
            });
        }
        if join.kernels.is_empty() && study.timeline.is_none() && study.dispatches.is_empty() {
            let skipped = match (study.notes.first(), inventory.untaken()) {
                (Some(note), _) => format!("; {}", note.message),
                (None, 0 | 1) => String::new(),
                (None, files) => format!("; passed over {files} files of other kinds"),
            };
            return Err(Error::NothingFound { paths: inventory.title(), skipped });
        }
        study.keep_kernels(join, &options.selection.kernels)?;
        for kernel in &mut study.kernels {
            code::complete(kernel);
            study.notes.extend(agreement::disagreements(kernel));
        }
        if options.predict {
            crate::replay::predict(&mut study.kernels);
        }
        study.notes = Note::merge(std::mem::take(&mut study.notes));
        Ok(study)
    }

    /// Each of [`Self::dispatches`], with what its trace says of each of its kernels. A capture of
    /// many dispatches is read again for this.
    pub fn dispatch_traces(
        &self,
    ) -> impl Iterator<Item = Result<(&TracedDispatch, Vec<Trace>), Error>> {
        map_ahead(&self.dispatches, |traced| {
            let traces = traced.traces(&self.settings)?.into_iter();
            Ok((traced, traces.map(|it| it.into_owned().finished(&self.settings)).collect()))
        })
    }

    /// Runs each reader. One that fails costs only a note, if another has found something.
    fn read_profiles(
        &mut self,
        inventory: &Inventory,
        options: &Options,
        join: &mut Join,
    ) -> Result<(), Error> {
        let notes = &mut self.notes;
        let traced = traces::read(inventory, options, join, notes).map(|it| self.dispatches = it);
        let sampled = samples::read(inventory, options, join, notes).map(|it| self.samples = it);
        let (mut counted, mut timed) = (Ok(()), Ok(()));
        if !options.profiles_only {
            counted = counters::read(inventory, options, join, notes).map(|it| self.counters = it);
            timed = timeline::read(inventory, options, join, notes).map(|it| self.timeline = it);
        }
        let is_empty = join.kernels.is_empty() && self.timeline.is_none();
        let is_needed = |is_of_reader: fn(Kind) -> bool| {
            is_empty || inventory.files().iter().any(|it| it.is_named() && is_of_reader(it.kind()))
        };
        let is_bad_flag = matches!(counted, Err(Error::Counters(UnknownSpec { .. })));
        let outcomes = [
            (is_needed(Kind::holds_thread_trace), traced),
            (is_needed(Kind::holds_samples), sampled),
            (is_needed(|kind| kind.counter_layout().is_some()) || is_bad_flag, counted),
            (is_needed(Kind::holds_timeline), timed),
        ];
        salvage(outcomes, notes).map(drop)
    }

    fn keep_kernels(&mut self, mut join: Join, selector: &KernelSelector) -> Result<(), Error> {
        let new_ids = join.rank(selector);
        (self.kernels, self.index) = (join.kernels, join.index);
        for traced in &mut self.dispatches {
            traced.kernels.retain_mut(|it| new_ids[it.id.0].map(|id| it.id = id).is_some());
        }
        for id in self.counters.iter_mut().flat_map(|counted| &mut counted.ids) {
            *id = id.and_then(|id| new_ids[id.0]);
        }
        self.dispatches.retain(|traced| selector.is_all() || !traced.kernels.is_empty());
        if self.kernels.is_empty() && !selector.is_all() {
            return Err(Error::NothingSelected {
                what: format!("kernel's name matches {selector}"),
            });
        }
        Ok(())
    }
}
