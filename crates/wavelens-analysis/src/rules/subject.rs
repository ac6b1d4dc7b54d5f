//! A kernel as the rules see it.

use wavelens_code::{Demand, Occupancy};
use wavelens_isa::{Target, Unit};

use super::chain::Root;
use super::finding::Verdict;
use super::observation::{Miss, need};
use crate::thresholds::{FEW_LAUNCHED, PREDICTED_GAIN, SMALLEST_GAIN, WAIT_CHAIN};
use crate::{
    Cause, Counters, EditKind, Forecast, Instruction, Kernel, Loop, Prediction, Profile, Samples,
    Trace,
};

pub(super) struct Subject<'a> {
    pub kernel: &'a Kernel,
    pub verdict: Verdict,
}

impl<'a> Subject<'a> {
    /// Its trace, if that has waves.
    pub fn waves(&self) -> Result<&'a Trace, Miss> {
        need(self.kernel.trace.as_deref().filter(|trace| trace.resident_cycles > 0.0))
    }

    /// Its trace, if that has waves and code.
    pub fn trace(&self) -> Result<&'a Trace, Miss> {
        need(Some(self.waves()?).filter(|trace| !trace.profile.instructions.is_empty()))
    }

    pub fn counters(&self) -> Result<&'a Counters, Miss> {
        need(self.kernel.counters.as_deref())
    }

    pub fn metric(&self, key: &str) -> Result<f64, Miss> {
        need(self.counters()?.get(key))
    }

    /// Counters see traffic as it leaves L2, and cannot tell HBM from the cache in front of it.
    pub fn level_name<'b>(&self, level: &'b str) -> &'b str {
        let is_cached =
            level == "HBM" && self.kernel.gpu.is_some_and(|gpu| gpu.has_infinity_cache());
        if is_cached { "HBM with its Infinity Cache" } else { level }
    }

    pub fn samples(&self) -> Result<&'a Samples, Miss> {
        need(self.kernel.samples.as_deref())
    }

    /// Its samples, if they say why a wave did not issue.
    pub fn stochastic(&self) -> Result<&'a Samples, Miss> {
        need(Some(self.samples()?).filter(|samples| samples.counts.stochastic() > 0))
    }

    /// What a workgroup took, and the occupancy that this allows.
    pub fn launch(&self) -> Result<(&'a Demand, &'a Occupancy), Miss> {
        let code = need(self.kernel.code.as_ref().filter(|code| code.is_launch_known))?;
        need(code.demand.as_ref().zip(code.occupancy.as_ref()))
    }

    pub fn forecast(&self) -> Option<&'a Forecast> {
        self.kernel.forecast.as_ref()?.as_ref().ok()
    }

    /// The best edit of `kind`, if it gains enough to be worth making.
    pub fn proposal(&self, kind: EditKind) -> Option<&'a Prediction> {
        let best = self.forecast()?.predictions.iter().find(|it| it.kind == kind);
        let profile = &self.trace().ok()?.profile;
        let is_large = |root: Root| WAIT_CHAIN.fires(profile.percent(root.chain(profile).cycles()));
        // Near the peak of a pipe, a few percent are all that is left to gain.
        let is_telling =
            || self.verdict == Verdict::ComputeBound || Root::cured_by(kind).is_some_and(is_large);
        best.filter(|it| match it.speedup.expected {
            SMALLEST_GAIN.. => true,
            gain => PREDICTED_GAIN.fires(gain) && is_telling(),
        })
    }

    pub fn proposes(&self, kinds: &[EditKind]) -> bool {
        kinds.iter().any(|&kind| self.proposal(kind).is_some())
    }

    /// The waves that a traced engine launched on average, if they were few.
    pub fn few_launched(&self) -> Option<u64> {
        let trace = self.kernel.trace.as_deref().filter(|trace| trace.is_whole)?;
        let each = trace.launched_waves.div_ceil(trace.engine_cycles.len().max(1) as u64);
        (1..FEW_LAUNCHED).contains(&each).then_some(each)
    }

    pub fn spilled_vgprs(&self) -> Option<u32> {
        self.kernel.code.as_ref()?.resources.as_ref()?.vgpr_spills
    }

    pub fn target(&self) -> Target {
        let usual = Target::new(self.kernel.generation(), self.kernel.gpu);
        self.launch().map_or(usual, |(demand, _)| Target { wave_size: demand.wave_size, ..usual })
    }
}

impl Trace {
    /// The exposed cycles of `cause`, in percent of the resident ones.
    pub(super) fn exposed_pct(&self, cause: Cause) -> f64 {
        self.percent(self.exposed_by_cause[cause as usize])
    }
}

impl Profile {
    /// The sum of `value` over the instructions that `counts` accepts.
    pub(super) fn sum(
        &self,
        counts: impl Fn(&Instruction) -> bool,
        value: impl Fn(&Instruction) -> f64,
    ) -> f64 {
        self.instructions.iter().filter(|it| counts(it)).map(value).sum()
    }

    /// The same within one loop.
    pub(super) fn sum_in(
        &self,
        found: &Loop,
        counts: impl Fn(&Instruction) -> bool,
        value: impl Fn(&Instruction) -> f64,
    ) -> f64 {
        found
            .instructions
            .iter()
            .map(|&at| &self.instructions[at])
            .filter(|it| counts(it))
            .map(value)
            .sum()
    }

    /// The first of `indices` with the largest `value`, unless that is 0.
    pub(super) fn worst(
        &self,
        indices: impl IntoIterator<Item = usize>,
        value: impl Fn(usize) -> f64,
    ) -> Option<usize> {
        let valued = indices.into_iter().map(|at| (at, value(at))).filter(|it| it.1 > 0.0);
        valued.min_by(|a, b| b.1.total_cmp(&a.1)).map(|(at, _)| at)
    }

    /// The same among the instructions that `counts` accepts.
    pub(super) fn costliest(
        &self,
        counts: impl Fn(&Instruction) -> bool,
        value: impl Fn(&Instruction) -> f64,
    ) -> Option<usize> {
        let code = &self.instructions;
        self.worst((0..code.len()).filter(|&at| counts(&code[at])), |at| value(&code[at]))
    }

    /// `buffer_load_dwordx4 at gemm.hip:41`, or at its address.
    pub(super) fn mention(&self, index: usize) -> String {
        let instruction = &self.instructions[index];
        let name = if instruction.unit() == Unit::Wait {
            instruction.text()
        } else {
            instruction.isa.opcode()
        };
        match (instruction.source.frames().first().filter(|frame| frame.line > 0), instruction.pc) {
            (Some(frame), _) => format!("{name} at {}", frame.short()),
            (None, Some(pc)) => format!("{name} at {:#x}", pc.address),
            (None, None) => name.to_owned(),
        }
    }
}

impl Loop {
    /// `total` for one iteration of one wave.
    pub(super) fn per_iteration(&self, total: f64) -> f64 {
        (total / self.iterations.unwrap_or(1).max(1) as f64).round()
    }
}

impl Instruction {
    pub(super) fn hits(&self) -> f64 {
        self.traced.totals.hits as f64
    }
}
