//! One grouping of a run's GPU time, with what it leaves out.

use std::cmp::Reverse;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;
use wavelens_core::{Nanos, Note};
use wavelens_timeline::{Digest, Ms, OperationKind, Origin, Work};

use super::roof::Peaks;
use super::rows::{KernelShare, Row, kernel_shares};
use super::{collectives, groups, shapes};
use crate::notes;

/// What one row stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "OpsBy")]
pub enum By {
    /// An operator at one shape. Those with most time above the roof come first.
    #[default]
    Shape,
    /// An operator.
    Operator,
    /// An `nn.Module`.
    Module,
    /// A function of the user's own Python.
    Line,
    /// A step.
    Step,
    /// A phase of training or of inference.
    Phase,
    /// The collectives of one type, group and size.
    Collective,
}

impl By {
    /// Whether its rows go from the largest to the smallest, and not as a tree or in time.
    pub fn is_ranked(self) -> bool {
        !matches!(self, Self::Module | Self::Step)
    }
}

/// A run's GPU time in rows. The rows' own times and the unattributed time add up to all of it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct OperatorTable {
    /// What one row stands for.
    pub by: By,
    /// The GPU whose peaks are the roofs, if it is known.
    #[serde(rename = "gpu")]
    pub roof: Option<Peaks>,
    /// How many traces there are.
    pub traces: usize,
    /// The most steps that one of them has.
    pub steps: usize,
    /// The sum of the durations of all GPU operations.
    #[serde(rename = "gpu_ms", with = "Ms")]
    pub gpu: Nanos,
    /// The part of it that is in no row.
    #[serde(rename = "unattributed_ms", with = "Ms")]
    pub unattributed: Nanos,
    /// The part of that whose launch is not in the trace. The rest has no module, line, step or
    /// phase, or is no collective.
    #[serde(rename = "unlaunched_ms", with = "Ms")]
    pub unlaunched: Nanos,
    /// The operations whose launch is not in the trace, longest first.
    pub unlaunched_kernels: Vec<KernelShare>,
    /// The rows.
    pub rows: Vec<Row>,
}

impl OperatorTable {
    /// Groups the traces of `digest`, which must have been read with their attribution. `roof`
    /// overrides the GPU that they name.
    pub fn of(digest: &Digest, by: By, roof: Option<Peaks>) -> Self {
        let traces = &digest.attributions();
        let roof = roof.or_else(|| Peaks::of_trace(traces.iter().find_map(|it| it.gpu.as_ref())?));
        let mut rows = match by {
            By::Shape => shapes::group(traces, roof.as_ref(), false).rows,
            By::Operator => groups::by_operator(traces),
            By::Module => groups::by_module(traces),
            By::Line => groups::by_label(traces, |trace, work| Some(&trace[work.site.line?])),
            By::Phase => groups::by_label(traces, |_, work| Some(work.site.phase?.name())),
            By::Step => groups::by_step(&digest.traces()),
            By::Collective => collectives::group(traces),
        };
        if by.is_ranked() {
            rows.sort_by_key(|row| Reverse((row.room(), row.gpu)));
        }
        let (mut gpu, mut unlaunched) = (Nanos(0), HashMap::<&str, (u64, Nanos)>::default());
        for (trace, work) in
            traces.iter().flat_map(|&it| it.work.iter().map(move |work| (it, work)))
        {
            gpu += work.span.length();
            // In a trace without launches, steps take what ran during them.
            if work.launch.is_none() && (by != By::Step || work.step.is_none()) {
                let (calls, total) = unlaunched.entry(&trace[work.name]).or_default();
                (*calls, *total) = (*calls + 1, *total + work.span.length());
            }
        }
        Self {
            by,
            roof,
            traces: traces.len(),
            steps: traces.iter().map(|trace| trace.steps.len()).max().unwrap_or(0),
            gpu,
            unattributed: gpu - rows.iter().map(|row| row.own).sum(),
            unlaunched: unlaunched.values().map(|&(_, time)| time).sum(),
            unlaunched_kernels: kernel_shares(unlaunched),
            rows,
        }
    }

    /// What the traces of `digest` lack for this grouping, and what would add it.
    pub fn notes(&self, digest: &Digest) -> Vec<Note> {
        let traces = digest.attributions();
        let work = || traces.iter().flat_map(|trace| &trace.work);
        let any = |test: fn(&Work) -> bool| work().any(test);
        if !any(|it| it.launch.is_some()) && self.rows.is_empty() {
            return vec![notes::no_launches()];
        }
        let unpaired =
            work().filter(|it| it.origin == Origin::UnpairedReplay).map(|it| it.span.length());
        let unpaired = Some(unpaired.sum::<Nanos>()).filter(|time| time.0 > 0);
        let needs_capture = matches!(self.by, By::Shape | By::Operator | By::Module | By::Line);
        let mut found =
            Vec::from_iter(unpaired.filter(|_| needs_capture).map(notes::unpaired_replays));
        let has_shapes = traces.iter().flat_map(|it| &it.inputs).any(|inputs| !inputs.is_empty());
        let has_stacks = traces.iter().any(|trace| trace.has_stacks);
        found.extend(match self.by {
            By::Shape | By::Operator if !any(|it| it.site.operator.is_some()) => {
                Some(notes::no_operators())
            }
            By::Shape if !has_shapes => Some(notes::no_shapes()),
            By::Shape if self.roof.is_none() => Some(notes::unknown_gpu()),
            By::Module | By::Line if !has_stacks => Some(notes::no_stacks()),
            By::Step if self.steps == 0 => Some(notes::no_step_markers()),
            By::Phase if self.rows.is_empty() => Some(notes::no_phases()),
            By::Collective if !any(|it| it.kind == OperationKind::Communication) => {
                Some(notes::no_collectives())
            }
            By::Collective if !any(|it| it.wait.is_some()) => Some(notes::one_rank()),
            _ => None,
        });
        let beaten =
            self.rows.iter().filter(|row| row.shape.as_ref().is_some_and(|it| it.beats_peaks));
        found.extend(Some(beaten.count()).filter(|&count| count > 0).map(notes::above_peaks));
        found
    }
}
