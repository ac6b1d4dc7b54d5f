//! Where a kernel loses time that nothing hides.

mod place;
mod rows;

use schemars::JsonSchema;
use serde::Serialize;
pub use wavelens_analysis::{Activity, Phase};
use wavelens_analysis::{Basis, Grouping, Kernel, Options, Profile, Study, Trace};
use wavelens_core::{Cycles, LeftOut, Note};

pub use self::place::Place;
pub use self::rows::{GroupRow, HeldBy, InstructionRow, LoopRow};
use self::rows::{cost, sampled, traced};
use crate::{Capture, Error, Selection};

const ROWS_AROUND: usize = 31;

/// What one row stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum By {
    /// An instruction that ran.
    #[default]
    Instruction,
    /// A source line, with what was inlined into it.
    Line,
    /// A function, inlined or not.
    Function,
    /// A loop.
    Loop,
    /// A phase of one iteration of the main loop.
    Phase,
    /// An instruction near [`HotspotsQuery::around`], whether it ran or not.
    Neighbour,
}

/// Which costs to list.
#[derive(Clone, Debug, Default)]
pub struct HotspotsQuery {
    /// What to read.
    pub selection: Selection,
    /// What one row stands for.
    pub by: By,
    /// For [`By::Neighbour`], the place to list.
    pub around: Option<Place>,
    /// Only so many rows of each profile, the costliest. Without it, instructions are in address order.
    pub top: Option<usize>,
    /// A profile for each traced dispatch, instead of one for each kernel.
    pub per_dispatch: bool,
}

/// The costs in each profile.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Hotspots {
    /// What was lost, skipped or repaired.
    pub notes: Vec<Note>,
    /// What one row stands for.
    pub by: By,
    /// Kernels without placed instructions have none.
    pub profiles: Vec<ProfileRows>,
    /// The rows that a limit took away.
    pub left_out: LeftOut,
}

/// One kernel in a thread trace, or in all samples.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ProfileRows {
    /// The profiler's number for the GPU, in the profile of one dispatch.
    pub agent: Option<u64>,
    /// That dispatch's number.
    pub dispatch: Option<u64>,
    /// In a trace, what the costs are shares of.
    pub resident_cycles: Option<f64>,
    /// The same for samples.
    pub samples: Option<u64>,
    /// The kernel's name.
    pub kernel: String,
    /// What tells it from the other kernels of that name, if there are any.
    pub variant: Option<String>,
    /// The totals of its trace.
    pub trace: Option<TraceSummary>,
    /// The loop in which it spends most time.
    pub main_loop: Option<LoopRow>,
    /// For [`By::Neighbour`], the addresses that the place stands for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub marked: Vec<u64>,
    /// The costs.
    pub rows: Rows,
    /// How many there would be with no limit.
    #[serde(skip)]
    all_rows: usize,
}

/// Rows of the kind that was asked for.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Rows {
    /// For [`By::Instruction`] and [`By::Neighbour`].
    Instructions(Vec<InstructionRow>),
    /// For [`By::Line`] and [`By::Function`], largest own cost first.
    Groups(Vec<GroupRow>),
    /// For [`By::Loop`], each before those inside it.
    Loops(Vec<LoopRow>),
    /// For [`By::Phase`], in order. Samples have none.
    Phases(Vec<Phase>),
}

impl ProfileRows {
    /// What its costs are shares of: resident cycles, or samples.
    pub fn whole(&self) -> f64 {
        cost(self.resident_cycles, self.samples)
    }
}

impl Rows {
    fn len(&self) -> usize {
        self.instructions().len() + self.groups().len() + self.loops().len() + self.phases().len()
    }

    /// None, if they are of another kind.
    pub fn phases(&self) -> &[Phase] {
        if let Self::Phases(rows) = self { rows } else { &[] }
    }

    /// None, if they are of another kind.
    pub fn instructions(&self) -> &[InstructionRow] {
        if let Self::Instructions(rows) = self { rows } else { &[] }
    }

    /// None, if they are of another kind.
    pub fn groups(&self) -> &[GroupRow] {
        if let Self::Groups(rows) = self { rows } else { &[] }
    }

    /// None, if they are of another kind.
    pub fn loops(&self) -> &[LoopRow] {
        if let Self::Loops(rows) = self { rows } else { &[] }
    }
}

/// A kernel's thread traces, summed over dispatches.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct TraceSummary {
    /// The dispatches.
    pub dispatches: usize,
    /// Their mean length.
    pub cycles: Cycles,
    /// Whether every wave retired within the trace. If not, the kernel ran for longer.
    pub is_whole: bool,
    /// The waves that have instruction records.
    pub waves: u64,
    /// Whether their instructions could be placed in code.
    pub has_code: bool,
    /// The instructions that they executed.
    pub instructions: u64,
    /// The cycles in which a SIMD held such a wave, summed over SIMDs.
    pub resident_cycles: f64,
    /// Those of them in which no pipe worked.
    pub exposed_cycles: f64,
}

impl From<&Trace> for TraceSummary {
    fn from(trace: &Trace) -> Self {
        Self {
            dispatches: trace.dispatch_cycles.len(),
            cycles: trace.cycles(),
            is_whole: trace.is_whole,
            waves: trace.waves(),
            has_code: !trace.profile.instructions.is_empty(),
            instructions: trace.instructions,
            resident_cycles: trace.resident_cycles,
            exposed_cycles: trace.exposed_cycles,
        }
    }
}

impl Capture {
    /// The cost of each instruction, line, function or loop, from thread traces or PC samples.
    pub fn hotspots(&self, query: &HotspotsQuery) -> Result<Hotspots, Error> {
        self.answer_once(query, || self.rank_costs(query))
    }

    fn rank_costs(&self, query: &HotspotsQuery) -> Result<Hotspots, Error> {
        let hidden_latency = matches!(query.by, By::Instruction | By::Neighbour);
        let options =
            Options { profiles_only: true, predict: false, hidden_latency, ..Options::default() };
        let study = self.study(&query.selection, options)?;
        if let Some(place) = &query.around
            && !study
                .kernels
                .iter()
                .any(|it| it.profile().and_then(|it| place.costliest(it)).is_some())
        {
            return Err(Error::NoSuchPlace(place.to_string()));
        }
        if study.dispatches.is_empty() && study.samples.is_none() {
            return Err(Error::NoProfile);
        }
        let (profiles, mut left_out) = (query.profiles(&study)?, LeftOut::default());
        profiles.iter().for_each(|it| left_out.count("rows", it.all_rows, it.rows.len()));
        Ok(Hotspots { profiles, by: query.by, notes: study.notes, left_out })
    }
}

impl HotspotsQuery {
    fn profiles(&self, study: &Study) -> Result<Vec<ProfileRows>, Error> {
        let mut dispatches = Vec::new();
        for read in self.per_dispatch.then(|| study.dispatch_traces()).into_iter().flatten() {
            let (traced, traces) = read?;
            let (agent, dispatch) = (Some(traced.dispatch.agent), Some(traced.dispatch.number));
            dispatches.extend(traced.kernels.iter().zip(&traces).filter_map(|(it, trace)| {
                let rows = self.profile(&study.kernels[it.id.0], &trace.profile, Some(trace))?;
                Some(ProfileRows { agent, dispatch, ..rows })
            }));
        }
        let kernels = study.kernels.iter().filter_map(|kernel| {
            let sampled = kernel.samples.as_ref().map(|samples| &samples.profile);
            let profile = if self.per_dispatch { sampled } else { kernel.profile() };
            self.profile(kernel, profile?, kernel.trace.as_deref())
        });
        Ok(dispatches.into_iter().chain(kernels).collect())
    }

    fn profile(&self, kernel: &Kernel, of: &Profile, trace: Option<&Trace>) -> Option<ProfileRows> {
        let trace = trace.filter(|_| of.basis == Basis::ExposedCycles);
        of.instructions.first()?;
        let (rows, all_rows) = self.rows(of, trace);
        Some(ProfileRows {
            agent: None,
            dispatch: None,
            resident_cycles: traced(of, of.whole),
            samples: sampled(of, of.whole),
            kernel: kernel.name.clone(),
            variant: kernel.variant.clone(),
            trace: trace.map(Into::into),
            main_loop: of.main_loop().map(|found| LoopRow::of(of, found)),
            marked: self
                .around
                .iter()
                .flat_map(|it| it.instructions(of))
                .filter_map(|it| Some(it.1.pc?.address))
                .collect(),
            all_rows: all_rows.unwrap_or(rows.len()),
            rows,
        })
    }

    /// The rows, and how many they were chosen from if they are ranked.
    fn rows(&self, profile: &Profile, trace: Option<&Trace>) -> (Rows, Option<usize>) {
        let (lines, top) = (&profile.instructions, self.top.unwrap_or(usize::MAX));
        let groups = |grouping| {
            let groups = profile.groups(grouping);
            let all = groups.len();
            let rows = groups.into_iter().take(top).map(|group| GroupRow::of(profile, group));
            (Rows::Groups(rows.collect()), Some(all))
        };
        let chosen: Vec<usize> = match self.by {
            By::Line => return groups(Grouping::Line),
            By::Function => return groups(Grouping::Function),
            By::Phase => return (Rows::Phases(trace.map(Trace::phases).unwrap_or_default()), None),
            By::Loop => {
                let loops = profile.longest_loops(top).into_iter();
                let rows = loops.map(|found| LoopRow::of(profile, found)).collect();
                return (Rows::Loops(rows), Some(profile.loops.len()));
            }
            By::Neighbour => {
                let count = self.top.unwrap_or(ROWS_AROUND);
                let first = self
                    .around
                    .as_ref()
                    .and_then(|it| it.costliest(profile))
                    .map(|at| at.saturating_sub(count / 2));
                (first.unwrap_or(lines.len())..lines.len()).take(count).collect()
            }
            By::Instruction if self.top.is_some() => {
                let mut costly =
                    Vec::from_iter((0..lines.len()).filter(|&at| lines[at].cost > 0.0));
                costly.sort_by(|&a, &b| lines[b].cost.total_cmp(&lines[a].cost));
                costly.into_iter().take(top).collect()
            }
            By::Instruction => (0..lines.len()).filter(|&at| lines[at].has_run()).collect(),
        };
        let all =
            (self.by == By::Instruction).then(|| lines.iter().filter(|it| it.has_run()).count());
        (Rows::Instructions(InstructionRow::all(profile, chosen)), all)
    }
}
