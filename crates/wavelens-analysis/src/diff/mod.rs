//! What changed between two studies, and where.
//!
//! ```
//! use wavelens_analysis::diff::Comparison;
//! use wavelens_analysis::{Options, Study};
//!
//! let study = |waits: usize| -> Result<Study, Box<dyn std::error::Error>> {
//!     let folder = tempfile::tempdir()?;
//!     std::fs::write(
//!         folder.path().join("pc_sampling_host_trap.csv"),
//!         "Dispatch_Id,Instruction,Instruction_Comment\n".to_owned()
//!             + &"1,s_waitcnt vmcnt(0),copy.hip:7\n".repeat(waits),
//!     )?;
//!     Ok(Study::read(&wavelens_inputs::Inventory::take(&[folder.path()])?, &Options::default())?)
//! };
//! let comparison = Comparison::of(&study(300)?, &study(200)?);
//! let kernel = &comparison.kernels[0];
//! assert_eq!(kernel.change.speedup, Some(1.5));
//! assert_eq!(kernel.profile.instructions[0].change, -100.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod align;
mod both;
mod build;
mod costs;
mod figures;
mod groups;
mod loops;
mod pairing;
mod part;
mod profile;
mod run;
mod time;

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_core::{Concern, Cycles, LeftOut, Note};

pub use self::both::Both;
pub use self::build::BuildChange;
pub use self::costs::{InstructionCost, LoopCost, Matched, SourceCost};
pub use self::figures::Figure;
pub use self::part::Part;
pub use self::profile::{CostUnit, ProfileChange};
pub use self::run::RunChange;
pub use self::time::{Clock, Outcome, TimeChange};
use crate::{Kernel, Study, Trace, notes};

/// Ranks the traces of a GPU that is not known.
const USUAL_MHZ: f64 = 2000.0;

/// A kernel in one of the studies. What that study does not tell is `None`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Side {
    /// Its position in [`Study::kernels`].
    #[serde(skip)]
    pub index: usize,
    /// Its name.
    pub name: String,
    /// What tells it from the other kernels of that name, if there are any.
    pub variant: Option<String>,
    /// Its GPU.
    pub gpu: Option<&'static str>,
    /// The length of a dispatch in its thread trace.
    pub cycles: Option<Cycles>,
    /// The waves with instruction records there.
    pub waves: Option<u64>,
    /// Its dispatches in the timeline or else in the counters.
    pub calls: Option<u64>,
    /// Their mean duration.
    pub mean_ns: Option<f64>,
    /// Their durations together; if [`RunChange::steps`] is known, of those that one step launches.
    pub total_ns: Option<f64>,
    /// Its PC samples.
    pub samples: Option<u64>,
}

impl Side {
    fn of(study: &Study, index: usize, steps: Option<usize>) -> Self {
        let kernel = &study.kernels[index];
        let calls = kernel.calls();
        Self {
            index,
            name: kernel.name.clone(),
            variant: kernel.variant.clone(),
            gpu: kernel.gpu.map(|gpu| gpu.name),
            cycles: kernel.trace.as_deref().map(Trace::cycles),
            waves: kernel.trace.as_deref().map(Trace::waves),
            calls,
            mean_ns: kernel.mean_ns(),
            total_ns: match kernel.timing.as_ref().zip(steps) {
                Some((timing, steps)) => Some(timing.in_steps.0 as f64 / steps as f64),
                None => kernel.mean_ns().zip(calls).map(|(ns, n)| ns * n as f64),
            },
            samples: kernel.samples.as_deref().map(|samples| samples.counts.samples),
        }
    }
}

/// One kernel that is in both studies.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct KernelChange {
    /// Its name in the second.
    pub name: String,
    /// Its totals.
    #[serde(flatten)]
    pub sides: Both<Side>,
    /// The change in its time.
    #[serde(flatten)]
    pub change: TimeChange,
    /// Where in its code that came from. Empty unless both have a trace, or both have samples.
    #[serde(flatten)]
    pub profile: ProfileChange,
    /// Registers, LDS, workgroup size and occupancy.
    pub resources: Vec<Figure>,
    /// What the compiler made differently, if the code of both sides is there.
    pub build: Option<BuildChange>,
    /// Every counter metric that both have, the headline ones first.
    pub metrics: Vec<Figure>,
}

impl KernelChange {
    /// How much its total time grew, if both sides have one.
    pub fn total_change_ns(&self) -> Option<f64> {
        Some(self.sides.after.total_ns? - self.sides.before.total_ns?)
    }

    /// How much its time moved: in nanoseconds where that can be told, which ranks before the rest.
    fn weight(&self, kernel: &Kernel) -> (bool, f64) {
        let own = self.change.time.map(|time| (time.after - time.before).abs());
        let traced = || {
            let product = kernel.gpu.and_then(|gpu| gpu.products().next());
            let mhz = product.map_or(USUAL_MHZ, |it| it.peak_mhz.into());
            let Both { before, after } = self.sides.as_ref().try_map(|side| side.cycles)?;
            Some(
                (after - before).0 as f64
                    * kernel.trace.as_deref()?.dispatch_cycles.len() as f64
                    * 1e3
                    / mhz,
            )
        };
        match self.total_change_ns().or_else(traced) {
            Some(nanos) => (true, nanos.abs()),
            None => {
                let is_worse =
                    self.build.as_ref().is_some_and(|it| it.begins_to_spill || it.loses_occupancy);
                (false, own.unwrap_or(f64::from(is_worse)))
            }
        }
    }
}

/// Two studies side by side.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Comparison {
    /// The whole run, if both have a timeline.
    pub run: Option<RunChange>,
    /// The kernels that found a partner: the largest change in time first.
    pub kernels: Vec<KernelChange>,
    /// Those of the first study that found none, most time first.
    pub only_before: Vec<Side>,
    /// Those of the second.
    pub only_after: Vec<Side>,
    /// The state of each side's data, and what limits the comparison.
    pub notes: Vec<Note>,
    /// The rows that a limit took away.
    pub left_out: LeftOut,
}

impl Comparison {
    /// Compares `after` with `before`.
    pub fn of(before: &Study, after: &Study) -> Self {
        let studies = Both::new(before, after);
        let mut notes = Vec::new();
        let run = studies.try_map(|study| study.timeline.as_ref());
        let run = run.and_then(|timelines| RunChange::of(timelines, &mut notes));
        let steps =
            run.as_ref().and_then(|run| run.steps).map_or(Both::default(), |it| it.map(Some));
        let (pairs, alone) = pairing::pair(studies.map(|study| &study.kernels[..]));
        let compare = |pair: Both<usize>| {
            let kernels = studies.zip(pair).map(|(study, at)| &study.kernels[at]);
            let sides = studies.zip(pair).zip(steps).map(|((it, at), n)| Side::of(it, at, n));
            notes.extend(other_gpu(kernels));
            KernelChange {
                name: sides.after.name.clone(),
                sides,
                change: TimeChange::of_kernel(kernels, &mut notes),
                profile: ProfileChange::of(kernels, &mut notes),
                resources: figures::resources(kernels),
                build: BuildChange::of(kernels),
                metrics: figures::metrics(kernels, after),
            }
        };
        let mut kernels: Vec<_> = pairs.into_iter().map(compare).collect();
        kernels.sort_by(|a, b| {
            let [a, b] = [a, b].map(|it| it.weight(&after.kernels[it.sides.after.index]));
            b.0.cmp(&a.0).then(b.1.total_cmp(&a.1))
        });
        let alone = studies.zip(steps).zip(alone).map(|((study, steps), indices)| {
            indices.into_iter().map(|at| Side::of(study, at, steps)).collect()
        });
        notes = Note::merge(std::mem::take(&mut notes));
        notes.extend(notes_of_sides(studies));
        Self {
            run,
            kernels,
            only_before: alone.before,
            only_after: alone.after,
            notes,
            left_out: LeftOut::default(),
        }
    }
}

impl Study {
    /// The same study without its single dispatches and raw counters, which the first side of a
    /// comparison does not need while the second is read.
    pub fn into_baseline(mut self) -> Self {
        (self.dispatches, self.counters) = Default::default();
        self
    }
}

fn other_gpu(kernels: Both<&Kernel>) -> Option<Note> {
    let Both { before, after } = kernels.try_map(|kernel| Some(kernel.gpu?.name))?;
    (before != after).then(|| notes::gpus_differ(before, after))
}

fn notes_of_sides(studies: Both<&Study>) -> impl Iterator<Item = Note> {
    let Both { before, after } = studies.map(|study| &study.notes);
    let first = before.iter().map(|it| (if after.contains(it) { "both" } else { "before" }, it));
    let second = after.iter().filter(|it| !before.contains(it)).map(|it| ("after", it));
    // The roofline is not compared.
    let notes = first.chain(second).filter(|(_, it)| it.concern != Concern::Metrics);
    notes.map(|(side, it)| it.clone().within(side))
}
