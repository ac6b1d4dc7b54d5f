//! Where in a kernel's code its time changed.

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_core::Note;
use wavelens_isa::Unit;

use super::align::Alignment;
use super::costs::Scaled;
use super::{Both, InstructionCost, LoopCost, Matched, Part, SourceCost, groups};
use crate::thresholds::SAME_GRID_RATIO;
use crate::{Cause, Instruction, Kernel, Samples, Trace, notes};

/// What the costs in a [`ProfileChange`] count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CostUnit {
    /// SIMD cycles for each traced wave.
    CyclesPerWave,
    /// PC samples; for each dispatch if both sides tell their dispatches.
    Samples,
}

/// Two profiles of a kernel side by side. Each list has its largest change first.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct ProfileChange {
    /// What the costs count.
    pub cost_unit: Option<CostUnit>,
    /// The share of both sides' executions, or of their samples, that found a partner.
    pub aligned_pct: Option<f64>,
    /// All the cost, split by what the SIMD was doing or waiting for.
    pub causes: Vec<Part>,
    /// The samples by why the wave did not issue, if both sides are stochastic.
    pub stall_reasons: Vec<Part>,
    /// The loops.
    pub loops: Vec<Matched<LoopCost>>,
    /// The source lines, if both sides have any.
    pub lines: Vec<Matched<SourceCost>>,
    /// The instructions that ran.
    pub instructions: Vec<Matched<InstructionCost>>,
    /// Like instructions of one loop taken together, where their number changed.
    pub groups: Vec<Matched<InstructionCost>>,
    /// By mnemonic, the executions for each wave.
    pub mix: Vec<Part>,
}

/// How many waves the second launch has for each of the first, if the grid changed.
fn grid_ratio(traces: Both<&Trace>) -> Option<f64> {
    let launched = traces.try_map(|trace| {
        let is_known = trace.is_whole && trace.launched_waves > 0;
        is_known.then(|| trace.launched_waves as f64 / trace.engine_cycles.len().max(1) as f64)
    })?;
    Some(launched.after / launched.before)
        .filter(|ratio| ratio.max(ratio.recip()) > SAME_GRID_RATIO)
}

/// What turns each side's sums into sums for the work of one wave of the first.
pub(super) fn wave_scales(traces: Both<&Trace>) -> Option<Both<f64>> {
    let waves = traces.try_map(|trace| Some(trace.waves() as f64).filter(|&waves| waves > 0.0))?;
    Some(Both::new(1.0 / waves.before, grid_ratio(traces).unwrap_or(1.0) / waves.after))
}

/// What turns each side's samples into those of one dispatch, if both tell theirs.
pub(super) fn sample_scales(samples: Both<&Samples>) -> Both<f64> {
    let dispatches = samples.try_map(|samples| samples.dispatches.filter(|&count| count > 0));
    dispatches.map_or(Both::new(1.0, 1.0), |counts| counts.map(|count| 1.0 / count as f64))
}

/// `pairs`, and then each position below `sizes` that is in none of them.
fn with_the_rest(
    pairs: &[Both<usize>],
    sizes: Both<usize>,
) -> impl Iterator<Item = Both<Option<usize>>> {
    let mut alone = sizes.map(|size| Vec::from_iter((0..size).map(Some)));
    pairs.iter().for_each(|it| (alone.before[it.before], alone.after[it.after]) = (None, None));
    let before = alone.before.into_iter().flatten().map(|at| Both::new(Some(at), None));
    let after = alone.after.into_iter().flatten().map(|at| Both::new(None, Some(at)));
    pairs.iter().map(|pair| pair.map(Some)).chain(before).chain(after)
}

fn sampled_cause(line: &Instruction) -> &'static str {
    match line.unit() {
        Unit::Matrix => "matrix instructions",
        Unit::Valu => "vector ALU",
        Unit::VectorMemory => Cause::MemoryIssue.words(),
        Unit::Lds => Cause::LdsIssue.words(),
        Unit::Wait if line.isa.wait_counts().has_vector_memory() => Cause::GlobalWait.words(),
        Unit::Wait => "other waits",
        Unit::Barrier => Cause::Barrier.words(),
        Unit::ScalarMemory | Unit::Nop | Unit::Branch | Unit::Scalar => "scalar code",
        Unit::End => Cause::Ending.words(),
    }
}

impl ProfileChange {
    pub(super) fn of(kernels: Both<&Kernel>, notes: &mut Vec<Note>) -> Self {
        let traces = kernels.try_map(|kernel| kernel.trace.as_deref());
        let traced = traces.and_then(|traces| Self::of_traces(traces, notes));
        let sampled =
            || Some(Self::of_samples(kernels.try_map(|kernel| kernel.samples.as_deref())?));
        let change = match traced {
            Some(traced) if traced.aligned_pct.is_some() => traced,
            traced => sampled().or(traced).unwrap_or_default(),
        };
        let has_code = kernels.map(|kernel| kernel.profile().is_some());
        if change.aligned_pct.is_none() && (has_code.before || has_code.after) {
            notes.push(notes::not_aligned());
        }
        change
    }

    fn of_traces(traces: Both<&Trace>, notes: &mut Vec<Note>) -> Option<Self> {
        let scaled = traces.zip(wave_scales(traces)?);
        notes.extend(grid_ratio(traces).map(notes::grid_differs));
        let causes = Part::sums(scaled.map(|(trace, scale)| {
            let words = |it: Cause| if it == Cause::Other { "other stalls" } else { it.words() };
            let exposed = Cause::ALL.map(|it| (words(it), trace.exposed_by_cause[it as usize]));
            let working = ("execution", trace.resident_cycles - trace.exposed_cycles);
            exposed.into_iter().chain([working]).map(move |(name, cycles)| (name, cycles * scale))
        }));
        let sides = scaled.map(|(trace, scale)| Scaled {
            profile: &trace.profile,
            scale,
            waves: Some(trace.waves() as f64),
        });
        let aligned = Self::aligned(sides).unwrap_or_default();
        Some(Self { cost_unit: Some(CostUnit::CyclesPerWave), causes, ..aligned })
    }

    fn of_samples(samples: Both<&Samples>) -> Self {
        let sides = samples.zip(sample_scales(samples));
        let sides = sides.map(|(it, scale)| Scaled { profile: &it.profile, scale, waves: None });
        let causes = Part::sums(sides.map(|side| {
            side.profile
                .instructions
                .iter()
                .map(move |line| (sampled_cause(line), line.cost * side.scale))
        }));
        let aligned = Self::aligned(sides).unwrap_or_default();
        let reasons = samples.zip(sides).try_map(|(samples, side)| {
            let reasons = samples.counts.stall_reasons.iter();
            let reasons = reasons.map(move |(it, &count)| (it.label(), count as f64 * side.scale));
            (samples.counts.stochastic() > 0).then_some(reasons)
        });
        let stall_reasons = reasons.map(Part::sums).unwrap_or_default();
        Self { cost_unit: Some(CostUnit::Samples), causes, stall_reasons, ..aligned }
    }

    fn aligned(sides: Both<Scaled<'_>>) -> Option<Self> {
        let sizes = sides.map(|side| side.profile.instructions.len());
        let weights = sides.zip(sizes).try_map(|(side, size)| {
            Some((0..size).map(|at| side.weight(at)).sum::<f64>()).filter(|&sum| sum > 0.0)
        })?;
        let alignment = Alignment::of(sides.map(|side| side.profile));
        let weight =
            |it: &Both<usize>| sides.before.weight(it.before) + sides.after.weight(it.after);
        let paired = alignment.instructions.iter().map(weight).fold(0.0, |sum, it| sum + it);

        let loops = with_the_rest(&alignment.loops, sides.map(|side| side.profile.loops.len()))
            .map(|pair| sides.zip(pair).map(|(side, at)| Some(side.found_loop(at?))));
        let instructions = with_the_rest(&alignment.instructions, sizes)
            .filter(|&pair| {
                let ran =
                    sides.zip(pair).map(|(side, at)| at.is_some_and(|at| side.weight(at) > 0.0));
                ran.before || ran.after
            })
            .map(|pair| sides.zip(pair).map(|(side, at)| Some(side.instruction(at?))));
        let mut instructions = Matched::ranked(instructions, sides, |it| it.cost);
        let groups = groups::find(&mut instructions, &alignment.families).into_iter();
        let mix = Part::sums(sides.map(|side| {
            let hits = move |line: &Instruction| line.traced.totals.hits as f64 * side.scale;
            side.profile.instructions.iter().map(move |line| (line.isa.base_opcode(), hits(line)))
        }));
        Some(Self {
            aligned_pct: Some(100.0 * paired / (weights.before + weights.after)),
            loops: Matched::ranked(loops, sides, |found| found.cost),
            lines: source_lines(sides, &alignment),
            instructions,
            groups: Matched::ranked(groups, sides, |group| group.cost),
            mix,
            ..Self::default()
        })
    }
}

fn source_lines(sides: Both<Scaled<'_>>, alignment: &Alignment) -> Vec<Matched<SourceCost>> {
    let sums = sides.zip(alignment.sources.as_ref()).try_map(|(side, numbers)| {
        Some(side.sources(numbers))
            .filter(|sums| sums.values().any(|it| !it.source.frames().is_empty()))
    });
    let Both { before, mut after } = sums.unwrap_or_default();
    let kept = before.into_iter().map(|(number, it)| Both::new(Some(it), after.remove(&number)));
    let kept = Vec::from_iter(kept);
    let added = after.into_values().map(|it| Both::new(None, Some(it)));
    Matched::ranked(kept.into_iter().chain(added), sides, |line| line.cost)
}
