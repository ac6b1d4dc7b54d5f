//! What a thread trace says of each kernel: above all, which cycles nothing hides.

mod barriers;
mod cause;
mod code;
pub(crate) mod dispatch;
mod engine;
mod exposure;
mod flow;
mod gathered;
pub(crate) mod kept;
mod latency;
mod rounds;
mod settings;

use std::sync::Arc;

use wavelens_code::Function;
use wavelens_core::{Cycles, Generation, Gpu};
use wavelens_isa::Unit;
use wavelens_sqtt::Launch;

use self::cause::CAUSES;
pub use self::cause::Cause;
use self::gathered::Gathered;
pub(crate) use self::settings::Settings;
use crate::replay::Sample;
use crate::traffic::{Activity, Finish};
use crate::{Distribution, Profile};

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
    /// The standard error of their mean as a part of it, judged by waves that ran at the same time.
    pub life_error: Option<f64>,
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
    pub(crate) activity: Activity,
    /// Only the trace of all dispatches together has one.
    pub(crate) sample: Option<Arc<Sample>>,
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

    /// When each CU of the traced engines finished the first dispatch, earliest first. There are none
    /// if the trace ended before that, or has only one CU.
    pub fn finishes(&self) -> Vec<Finish> {
        let mut finishes = self.activity.finishes.clone();
        finishes.sort_unstable();
        if self.is_whole && finishes.len() > 1 { finishes } else { Vec::new() }
    }

    /// `cycles` in percent of the resident cycles.
    pub fn percent(&self, cycles: f64) -> f64 {
        if self.resident_cycles > 0.0 { 100.0 * cycles / self.resident_cycles } else { 0.0 }
    }

    /// The cycles for which instructions of this unit kept their pipe busy.
    pub fn busy_cycles(&self, unit: Unit) -> f64 {
        self.profile
            .instructions
            .iter()
            .filter(|it| it.unit() == unit)
            .map(|it| it.traced.busy_cycles)
            .sum()
    }

    fn with(self, gathered: Gathered) -> Self {
        let waves = gathered.waves.clone();
        Self {
            dispatch_cycles: gathered.dispatch_cycles.clone(),
            lives: waves.lives,
            life_error: waves.rounds.error(),
            wave_cycles: waves.wave_cycles,
            instructions: waves.instructions,
            // Equal shares of a cycle add up to whole cycles, but for rounding.
            resident_cycles: waves.resident.round(),
            exposed_cycles: waves.exposed.round(),
            // Long instructions of two waves overlap, so their sum can exceed the time.
            valu_cycles: waves.valu_cycles.min(waves.resident - waves.exposed),
            exposed_by_cause: waves.exposed_by_cause,
            // The waves that stood still for very long each count all of that time.
            held_by_cause: waves.held.map(|cycles| cycles.min(waves.exposed.round())),
            stalled_by_cause: waves.stalled_by_cause,
            function: gathered.entry_function().cloned(),
            gathered,
            ..self
        }
    }

    /// Adds another dispatch of the same kernel. Neither may be finished.
    pub(crate) fn add_dispatch(&mut self, other: &Self) {
        self.gathered.merge(&other.gathered);
        self.activity.add_dispatch(&other.activity);
        self.is_whole &= other.is_whole;
    }

    /// Works out the figures and the profile of its dispatches, and frees their sums.
    pub(crate) fn finished(mut self, settings: &Settings) -> Self {
        let gathered = std::mem::take(&mut self.gathered);
        let profile = gathered.profile(settings.counter_period.0 as f64);
        Self { profile, gathered: Gathered::default(), ..self.with(gathered) }
    }
}
