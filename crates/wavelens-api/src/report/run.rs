//! The timeline of a whole run.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_analysis::operators::Peaks;
use wavelens_analysis::{Assessment, Timeline};
use wavelens_timeline::{Digest, Gap, GpuTotals, Rank, TraceDigest};

use super::kernels::Assessed;
use super::operators::Groupings;

/// More bars than this would not fit a screen.
pub const MOST_BARS: usize = 600;

/// The timeline of a whole run.
#[derive(Serialize, JsonSchema)]
pub struct Run {
    /// Over all ranks.
    gpu: Option<GpuTotals>,
    /// The digest, if there is only one trace.
    trace: Option<Box<TraceDigest>>,
    ranks: Vec<Rank>,
    straggler: Option<u64>,
    /// For the one trace, or for each rank.
    steps: Vec<Steps>,
    /// What the rules say of it.
    pub assessment: Assessed,
    /// Its GPU time as `ops` groups it.
    #[serde(skip)]
    pub groupings: Option<Groupings>,
    /// The longest idle gaps of all ranks, each with its rank if there are several.
    #[serde(skip)]
    pub gaps: Vec<(Option<u64>, Gap)>,
}

#[derive(Serialize, JsonSchema)]
struct Steps {
    /// How many steps each bar stands for. It shows the longest of them.
    per_bar: usize,
    ms: Vec<f64>,
    /// The number that the trace gives the step of each bar.
    numbers: Vec<Option<i64>>,
}

impl Steps {
    fn of(trace: &TraceDigest) -> Self {
        let per_bar = trace.each_frame.len().div_ceil(MOST_BARS).max(1);
        let bars = trace.each_frame.chunks(per_bar);
        let longest = bars.filter_map(|steps| steps.iter().max_by_key(|(_, length)| length));
        let (numbers, ms) =
            longest.map(|&(number, length)| (number, length.0 as f64 / 1e6)).unzip();
        Self { per_bar, ms, numbers }
    }
}

/// Each rank keeps only its longest, so no more than that many are known to be the longest of all.
fn longest_gaps(trace: Option<&TraceDigest>, ranks: &[Rank]) -> Vec<(Option<u64>, Gap)> {
    let traces = trace.map(|it| (None, it)).into_iter();
    let traces = traces.chain(ranks.iter().map(|it| (Some(it.rank), &it.digest)));
    let lists = traces.filter_map(|(rank, it)| Some((rank, &it.gpu.as_ref()?.longest_gaps)));
    let all = lists.clone().flat_map(|(rank, gaps)| gaps.iter().map(move |it| (rank, it.clone())));
    let mut all = Vec::from_iter(all);
    all.sort_by_key(|(_, gap)| Reverse(gap.length));
    all.truncate(lists.map(|(_, gaps)| gaps.len()).max().unwrap_or(0));
    all
}

impl Run {
    pub(super) fn of(timeline: &Timeline, roof: Option<Peaks>) -> Self {
        let steps = timeline.digest.traces().into_iter().map(Steps::of).collect();
        let (trace, ranks, straggler) = match timeline.digest.clone() {
            Digest::Trace(trace) => (Some(trace), Vec::new(), None),
            Digest::Ranks(all) => (None, all.ranks, all.straggler),
            Digest::Intervals(_) => Default::default(),
        };
        let assessment = Assessed::new(Assessment::of_run(Some(timeline)));
        let (groupings, gaps) =
            (Groupings::of(&timeline.digest, roof), longest_gaps(trace.as_deref(), &ranks));
        Self {
            gpu: timeline.gpu().cloned(),
            trace,
            ranks,
            straggler,
            steps,
            assessment,
            groupings,
            gaps,
        }
    }
}
