//! What a thread trace says of each kernel: above all, which cycles nothing hides.

mod barriers;
mod distribution;
mod engine;
mod gathered;
mod hidden;
mod latency;
mod simd;
mod waits;

use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;
use wavelens_code::Function;
use wavelens_core::{Cycles, Generation, Gpu, Note, counted};
use wavelens_sqtt::{
    Category, Dispatch, KernelName, KernelTotals, Launch, Progress, Tally, Totals,
};

pub use self::distribution::Distribution;
use self::engine::Analyser;
use self::gathered::Gathered;
use crate::{Error, Kind, Profile};

/// What holds a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// A wait for vector memory.
    GlobalWait,
    /// A wait for LDS.
    LdsWait,
    /// A wait for scalar memory.
    ScalarWait,
    /// A wait for several of these, any of which may have been the last.
    MixedWait,
    /// A barrier.
    Barrier,
    /// A vector memory instruction that cannot issue.
    MemoryIssue,
    /// An LDS instruction that cannot issue.
    LdsIssue,
    /// An `s_nop`, or a matrix instruction that waits for its input.
    Hazard,
    /// `s_endpgm`, which waits for the last stores.
    Ending,
    /// Anything else: dependencies, branches, instruction fetch.
    Other,
}

const CAUSES: usize = Cause::ALL.len();

impl Cause {
    /// Every cause.
    pub const ALL: [Self; 10] = [
        Self::GlobalWait,
        Self::LdsWait,
        Self::ScalarWait,
        Self::MixedWait,
        Self::Barrier,
        Self::MemoryIssue,
        Self::LdsIssue,
        Self::Hazard,
        Self::Ending,
        Self::Other,
    ];

    /// Its name in a sentence.
    pub fn words(self) -> &'static str {
        match self {
            Self::GlobalWait => "memory waits",
            Self::LdsWait => "LDS waits",
            Self::ScalarWait => "scalar-load waits",
            Self::MixedWait => "mixed or unknown waits",
            Self::Barrier => "barriers",
            Self::MemoryIssue => "memory issue",
            Self::LdsIssue => "LDS issue",
            Self::Hazard => "hazards",
            Self::Ending => "wave ends",
            Self::Other => "fetch and dependencies",
        }
    }

    /// For all but waits, whose cause is what they waited for. `kind` is unknown without code.
    #[inline]
    fn of(kind: Option<Kind>, category: Category) -> Self {
        match (kind, category) {
            (_, Category::Vmem | Category::Flat) => Self::MemoryIssue,
            (_, Category::Lds) => Self::LdsIssue,
            (Some(Kind::Barrier), _) => Self::Barrier,
            (Some(Kind::Nop | Kind::Matrix), _) => Self::Hazard,
            (Some(Kind::End), _) => Self::Ending,
            (None, Category::Immediate) => Self::MixedWait,
            _ => Self::Other,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub hidden_latency: bool,
    pub counter_names: Vec<String>,
    pub counter_period: Cycles,
}

/// One kernel in the trace of one dispatch, or of several together.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// Its instructions and loops. There are none without code.
    pub profile: Profile,
    /// For each dispatch, the longest stretch on one engine from first launch to last retirement.
    pub dispatch_cycles: Vec<Cycles>,
    /// That stretch on each engine, in the first dispatch.
    pub engine_cycles: Vec<Cycles>,
    /// Whether every wave retired within the trace. If not, the kernel ran for longer.
    pub is_whole: bool,
    /// The waves that the traced engines launched in the first dispatch, on any compute unit.
    pub launched_waves: u64,
    /// The lifetimes of the waves that have instruction records.
    pub lives: Distribution,
    /// The sum of those lifetimes.
    pub wave_cycles: f64,
    /// Their instructions.
    pub instructions: u64,
    /// The cycles in which a SIMD held such a wave, summed over SIMDs.
    pub resident_cycles: f64,
    /// Those of them in which nothing worked.
    pub exposed_cycles: f64,
    /// The cycles for which vector instructions issued, matrix ones included.
    pub valu_cycles: f64,
    /// By [`Cause`], the exposed cycles split among the resident waves.
    pub exposed_by_cause: [f64; CAUSES],
    /// By [`Cause`], at most this many exposed cycles had any wave held by it.
    pub held_by_cause: [f64; CAUSES],
    /// By [`Cause`], the stall cycles as AMD's tools count them.
    pub stalled_by_cause: [f64; CAUSES],
    /// The family of the GPU.
    pub generation: Option<Generation>,
    /// The GPU, if the code tells it.
    pub gpu: Option<&'static Gpu>,
    /// The registers of its launch.
    pub launch: Option<Launch>,
    /// The function that its waves begin in.
    pub function: Option<Arc<Function>>,
    gathered: Gathered,
}

impl Trace {
    /// The mean of [`Self::dispatch_cycles`].
    pub fn cycles(&self) -> Cycles {
        Cycles(
            self.dispatch_cycles.iter().copied().sum::<Cycles>().0
                / self.dispatch_cycles.len().max(1) as i64,
        )
    }

    /// The waves that have instruction records.
    pub fn waves(&self) -> u64 {
        self.lives.count()
    }

    /// The mean number of waves on a SIMD while it held any.
    pub fn waves_per_simd(&self) -> Option<f64> {
        (self.resident_cycles > 0.0).then(|| self.wave_cycles / self.resident_cycles)
    }

    /// `cycles` in percent of the resident cycles.
    pub fn percent(&self, cycles: f64) -> f64 {
        if self.resident_cycles > 0.0 { 100.0 * cycles / self.resident_cycles } else { 0.0 }
    }

    /// The cycles for which instructions of this kind kept their pipe busy.
    pub fn busy_cycles(&self, kind: Kind) -> f64 {
        self.profile
            .lines
            .iter()
            .filter(|line| line.kind == kind)
            .map(|line| line.traced.busy_cycles)
            .sum()
    }

    fn with(self, gathered: Gathered, settings: &Settings) -> Self {
        let waves = gathered.waves.clone();
        Self {
            profile: gathered.profile(settings.counter_period.0 as f64),
            dispatch_cycles: gathered.dispatch_cycles.clone(),
            lives: waves.lives,
            wave_cycles: waves.wave_cycles,
            instructions: waves.instructions,
            // Equal shares of a cycle add up to whole cycles, but for rounding.
            resident_cycles: waves.resident.round(),
            exposed_cycles: waves.exposed.round(),
            // Long instructions of two waves overlap, so their sum can exceed the time.
            valu_cycles: waves.valu_cycles.min(waves.resident - waves.exposed),
            exposed_by_cause: waves.exposed_by_cause,
            held_by_cause: waves.held,
            stalled_by_cause: waves.stalled_by_cause,
            function: gathered.entry_function().cloned(),
            gathered,
            ..self
        }
    }

    /// Several dispatches of one kernel as one.
    pub(crate) fn joined(traces: &[&Self], settings: &Settings) -> Option<Self> {
        let (first, rest) = traces.split_first()?;
        if rest.is_empty() {
            return Some((*first).clone());
        }
        let mut gathered = first.gathered.clone();
        rest.iter().for_each(|other| gathered.merge(&other.gathered));
        Some(
            Self { is_whole: traces.iter().all(|trace| trace.is_whole), ..(*first).clone() }
                .with(gathered, settings),
        )
    }
}

/// What one dispatch holds.
pub(crate) struct Analysed {
    pub totals: Totals,
    pub kernels: Vec<(KernelName, Trace)>,
    pub notes: Vec<Note>,
}

/// Reads `dispatch` once.
pub(crate) fn analyse(
    dispatch: &Dispatch,
    settings: &Settings,
    progress: Progress<'_>,
) -> Result<Analysed, Error> {
    let names = if settings.counter_names.is_empty() {
        dispatch.counter_names()
    } else {
        &settings.counter_names
    };
    let engines = dispatch.engines.par_iter().map(|engine| {
        let mut sinks = (Tally::default(), Analyser::new(&dispatch.library, settings, names));
        let health = dispatch.replay(engine, &mut sinks, progress)?;
        Ok(((sinks.0, health), sinks.1.finish()))
    });
    let engines: Vec<Result<_, Error>> = engines.collect();
    let (tallies, analysed): (Vec<_>, Vec<_>) = engines.into_iter().collect::<Result<_, _>>()?;
    let totals = Totals::new(dispatch, tallies);

    let mut kernels: Vec<(KernelTotals, Gathered)> =
        totals.kernels.iter().map(|kernel| (kernel.clone(), Gathered::default())).collect();
    for (start, gathered) in analysed.iter().flat_map(|(kernels, _)| kernels) {
        // Waves without code go to the longest kernel: nothing else tells them apart.
        let known = kernels
            .iter()
            .position(|(kernel, _)| start.is_none_or(|start| kernel.name.start == start));
        let at = known.unwrap_or_else(|| {
            let symbol = gathered.entry_function().and_then(|function| function.symbol.clone());
            kernels.push((
                KernelTotals::unseen(KernelName { start: start.unwrap_or_default(), symbol }),
                Gathered::default(),
            ));
            kernels.len() - 1
        });
        kernels[at].1.merge(gathered);
    }
    let traces = kernels.into_iter().map(|(kernel, mut gathered)| {
        gathered.dispatch_cycles = vec![kernel.cycles];
        let KernelTotals { name, launched_waves, engine_cycles, is_whole, launch, .. } = kernel;
        let (generation, gpu) = (Some(dispatch.generation()), dispatch.library.gpu_at(name.start));
        let trace = Trace {
            engine_cycles,
            is_whole,
            launched_waves,
            generation,
            gpu,
            launch,
            ..Trace::default()
        };
        (name, trace.with(gathered, settings))
    });
    let (traces, mut notes) = (traces.collect(), totals.notes(dispatch));
    let unmeasured: u64 = analysed.iter().map(|(_, unmeasured)| unmeasured).sum();
    if unmeasured > 0 {
        let text = format!(
            "{}: the counters did not see {} finish",
            dispatch.title(),
            counted(unmeasured, "memory request")
        );
        notes.push(Note::new("latency_unmeasured", text));
    }
    Ok(Analysed { totals, kernels: traces, notes })
}
