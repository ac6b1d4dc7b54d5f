//! Where in a kernel's code its time changed.

use std::collections::BTreeMap;

use serde::Serialize;
use wavelens_code::Source;
use wavelens_core::{Note, Pc};

use super::Both;
use super::align::{Alignment, operation};
use crate::{Basis, Cause, Kernel, Kind, Line, Profile, Samples, Trace};

/// Engines get uneven shares of a grid, so only a larger ratio says that the grid changed.
const SAME_GRID_RATIO: f64 = 1.2;

/// What the costs in a [`ProfileChange`] count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CostUnit {
    /// SIMD cycles for each traced wave.
    CyclesPerWave,
    /// PC samples; for each dispatch if both sides tell their dispatches.
    Samples,
}

/// A named amount on both sides.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Part {
    /// What it is.
    pub name: String,
    /// How much there is of it.
    #[serde(flatten)]
    pub amount: Both<f64>,
}

impl Part {
    /// How much it grew.
    pub fn change(&self) -> f64 {
        self.amount.after - self.amount.before
    }

    /// The sums by name of each side's entries, largest change first.
    pub(super) fn sums<N: Into<String> + Ord>(
        entries: Both<impl IntoIterator<Item = (N, f64)>>,
    ) -> Vec<Self> {
        let mut sums = BTreeMap::<N, Both<f64>>::new();
        entries
            .before
            .into_iter()
            .for_each(|(name, it)| sums.entry(name).or_default().before += it);
        entries.after.into_iter().for_each(|(name, it)| sums.entry(name).or_default().after += it);
        let parts = sums.into_iter().filter(|(_, amount)| *amount != Both::default());
        let mut parts =
            Vec::from_iter(parts.map(|(name, amount)| Self { name: name.into(), amount }));
        parts.sort_by(|a, b| b.change().abs().total_cmp(&a.change().abs()));
        parts
    }
}

/// Something in the code, on one side or on both.
#[derive(Clone, Debug, Serialize)]
pub struct Matched<T> {
    /// What it cost where it is.
    #[serde(flatten)]
    pub sides: Both<Option<T>>,
    /// How much its cost grew.
    pub change: f64,
    /// Whether chance alone moves a count of samples by as much. Never so for a trace.
    pub is_noise: bool,
}

impl<T> Matched<T> {
    /// As it is now, or else as it was.
    pub fn latest(&self) -> Option<&T> {
        self.sides.after.as_ref().or(self.sides.before.as_ref())
    }

    /// Largest change first.
    fn ranked(
        all: impl Iterator<Item = Both<Option<T>>>,
        scaled: Both<Scaled<'_>>,
        cost: fn(&T) -> f64,
    ) -> Vec<Self> {
        let mut all = Vec::from_iter(all.map(|sides| {
            let costs = sides.as_ref().map(|side| side.as_ref().map_or(0.0, cost));
            let change = costs.after - costs.before;
            let variance = costs.before * scaled.before.scale + costs.after * scaled.after.scale;
            let is_sampled = scaled.before.profile.basis == Basis::Samples;
            Self { change, is_noise: is_sampled && change.abs() <= 2.0 * variance.sqrt(), sides }
        }));
        all.sort_by(|a, b| b.change.abs().total_cmp(&a.change.abs()));
        all
    }
}

/// A loop on one side. Samples tell only its place and its cost.
#[derive(Clone, Debug, Serialize)]
pub struct LoopCost {
    /// Its position in [`Profile::loops`].
    #[serde(skip)]
    pub index: usize,
    /// Its lowest address.
    pub begin: Option<u64>,
    /// Its highest.
    pub end: Option<u64>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// The source of the branch that closes it.
    pub source: Source,
    /// All its time, working or not.
    pub cost: f64,
    /// Its passes in one wave.
    pub iterations_per_wave: Option<f64>,
    /// The median time that a wave takes for a pass.
    pub cycles_per_iteration: Option<u64>,
    /// The instructions of a pass.
    pub instructions_per_iteration: Option<f64>,
    /// The share of its SIMD time in which the matrix pipe ran.
    pub matrix_pct: Option<f64>,
}

/// A source line on one side.
#[derive(Clone, Debug, Serialize)]
pub struct SourceCost {
    /// Its inline stack.
    pub source: Source,
    /// The exposed cycles or the samples of its instructions.
    pub cost: f64,
}

/// An instruction on one side.
#[derive(Clone, Debug, Serialize)]
pub struct InstructionCost {
    /// Its position in [`Profile::lines`].
    #[serde(skip)]
    pub index: usize,
    /// Its place.
    #[serde(flatten)]
    pub pc: Option<Pc>,
    /// Its text.
    pub instruction: String,
    /// What it uses.
    pub kind: Kind,
    /// Its inline stack.
    pub source: Source,
    /// Its exposed cycles or its samples.
    pub cost: f64,
    /// Its executions in one wave.
    pub hits_per_wave: Option<f64>,
    /// The mean stall of one execution, hidden or not.
    pub stall_cycles: Option<f64>,
}

/// Two profiles of a kernel side by side. Each list has its largest change first.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ProfileChange {
    /// What the costs count.
    pub cost_unit: Option<CostUnit>,
    /// The share of both sides' executions, or of their samples, that found a partner.
    pub aligned_pct: Option<f64>,
    /// All the cost, split by what the SIMD was doing or waiting for.
    pub causes: Vec<Part>,
    /// The loops.
    pub loops: Vec<Matched<LoopCost>>,
    /// The source lines, if both sides have any.
    pub lines: Vec<Matched<SourceCost>>,
    /// The instructions that ran.
    pub instructions: Vec<Matched<InstructionCost>>,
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

/// One side's profile, and how to make its sums comparable.
#[derive(Clone, Copy)]
struct Scaled<'a> {
    profile: &'a Profile,
    scale: f64,
    waves: Option<f64>,
}

impl Scaled<'_> {
    fn instruction(self, index: usize) -> InstructionCost {
        let line = &self.profile.lines[index];
        let totals = line.traced.totals;
        InstructionCost {
            index,
            pc: line.pc,
            instruction: line.text.to_string(),
            kind: line.kind,
            source: line.source.clone(),
            cost: line.cost * self.scale,
            hits_per_wave: self.waves.map(|waves| totals.hits as f64 / waves),
            stall_cycles: (totals.hits > 0).then(|| totals.stall.0 as f64 / totals.hits as f64),
        }
    }

    fn found_loop(self, index: usize) -> LoopCost {
        let (found, lines) = (&self.profile.loops[index], &self.profile.lines);
        let address = |at: usize| Some(lines[at].pc?.address);
        let hits: u64 = found.lines.iter().map(|&at| lines[at].traced.totals.hits).sum();
        let iterations = found.iterations.filter(|&count| count > 0).map(|count| count as f64);
        LoopCost {
            index,
            begin: address(found.bounds().0),
            end: address(found.bounds().1),
            depth: found.depth,
            source: found.source.clone(),
            cost: found.time * self.scale,
            iterations_per_wave: iterations.zip(self.waves).map(|(count, waves)| count / waves),
            cycles_per_iteration: found.pass_cycles.percentile(50),
            instructions_per_iteration: iterations.map(|count| hits as f64 / count),
            matrix_pct: found.matrix_pct,
        }
    }

    fn sources(self, numbers: &[u32]) -> BTreeMap<u32, SourceCost> {
        let mut sums = BTreeMap::new();
        for (line, &number) in self.profile.lines.iter().zip(numbers).filter(|it| it.0.has_run()) {
            let empty = || SourceCost { source: line.source.clone(), cost: 0.0 };
            sums.entry(number).or_insert_with(empty).cost += line.cost * self.scale;
        }
        sums
    }

    fn weight(self, at: usize) -> f64 {
        let line = &self.profile.lines[at];
        match self.profile.basis {
            Basis::ExposedCycles => line.traced.totals.hits as f64,
            Basis::Samples => line.cost,
        }
    }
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

fn sampled_cause(line: &Line) -> &'static str {
    match line.kind {
        Kind::Matrix => "matrix instructions",
        Kind::Valu => "vector ALU",
        Kind::VectorMemory => Cause::MemoryIssue.words(),
        Kind::Lds => Cause::LdsIssue.words(),
        Kind::Wait if line.text.contains("vmcnt") => Cause::GlobalWait.words(),
        Kind::Wait => "other waits",
        Kind::Barrier => Cause::Barrier.words(),
        Kind::ScalarMemory | Kind::Nop | Kind::Branch | Kind::End | Kind::Scalar => "other",
    }
}

impl ProfileChange {
    pub(super) fn of(kernels: Both<&Kernel>, notes: &mut Vec<Note>) -> Self {
        let traces = kernels.try_map(|kernel| kernel.trace.as_ref());
        let traced = traces.and_then(|traces| Self::of_traces(traces, notes));
        let sampled = || Some(Self::of_samples(kernels.try_map(|kernel| kernel.samples.as_ref())?));
        let change = match traced {
            Some(traced) if traced.aligned_pct.is_some() => traced,
            traced => sampled().or(traced).unwrap_or_default(),
        };
        let has_code = kernels.map(|kernel| kernel.profile().is_some());
        if change.aligned_pct.is_none() && (has_code.before || has_code.after) {
            let text = "instructions are compared only between two traces with code, or two sets of samples";
            notes.push(Note::new("not_aligned", text));
        }
        change
    }

    fn of_traces(traces: Both<&Trace>, notes: &mut Vec<Note>) -> Option<Self> {
        let scaled = traces.zip(wave_scales(traces)?);
        notes.extend(grid_ratio(traces).map(|ratio| {
            let text = format!(
                "the launch now has {ratio:.2} times the waves, so one wave before is set against {ratio:.2} after"
            );
            Note::new("grid_differs", text)
        }));
        let causes = Part::sums(scaled.map(|(trace, scale)| {
            let exposed = Cause::ALL.map(|it| (it.words(), trace.exposed_by_cause[it as usize]));
            let working = ("working", trace.resident_cycles - trace.exposed_cycles);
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
            side.profile.lines.iter().map(move |line| (sampled_cause(line), line.cost * side.scale))
        }));
        let aligned = Self::aligned(sides).unwrap_or_default();
        Self { cost_unit: Some(CostUnit::Samples), causes, ..aligned }
    }

    fn aligned(sides: Both<Scaled<'_>>) -> Option<Self> {
        let sizes = sides.map(|side| side.profile.lines.len());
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
        let mix = Part::sums(sides.map(|side| {
            let hits = move |line: &Line| line.traced.totals.hits as f64 * side.scale;
            side.profile.lines.iter().map(move |line| (operation(line), hits(line)))
        }));
        Some(Self {
            aligned_pct: Some(100.0 * paired / (weights.before + weights.after)),
            loops: Matched::ranked(loops, sides, |found| found.cost),
            lines: source_lines(sides, &alignment),
            instructions: Matched::ranked(instructions, sides, |instruction| instruction.cost),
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
