//! A trace's GPU operations, each with the host's code that launched it.

use std::iter::successors;
use std::ops::Index;

use wavelens_core::Nanos;

use crate::details::{Collective, GpuProperties, Input};
use crate::event::{OperationKind, Span};
use crate::names::{NameId, Names};

/// All that is kept of a trace for grouping its GPU time. Index it with a [`NameId`] for the text.
#[derive(Clone, Debug, Default)]
pub struct Attribution {
    pub(crate) names: Names,
    /// Every GPU operation, in the order of their starts.
    pub work: Vec<Work>,
    /// The calls of operators and of modules that [`Site`]s refer to.
    pub(crate) calls: Vec<Call>,
    /// The distinct lists of inputs that [`Call::inputs`] refers to. An empty one is unknown.
    pub inputs: Vec<Vec<Input>>,
    /// The distinct collectives that [`Work::collective`] refers to.
    pub collectives: Vec<Collective>,
    /// The name and the host's time of each step.
    pub steps: Vec<(NameId, Span)>,
    /// When the threads that launch were waiting for the GPU, in the order of their ends.
    pub waits: Vec<Span>,
    /// What the trace says of its GPU.
    pub gpu: Option<GpuProperties>,
    /// Whether it has Python's calls.
    pub has_stacks: bool,
    /// The graphs that were captured during it.
    pub(crate) graphs: Vec<Graph>,
    /// Its replays of graphs, in order.
    pub(crate) replays: Vec<Replay>,
}

/// One GPU operation.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    /// Its name.
    pub name: NameId,
    /// What sort of work it is.
    pub kind: OperationKind,
    /// When it ran.
    pub span: Span,
    /// Equal for the operations of one GPU.
    pub device: u32,
    /// Equal for those of one stream of it.
    pub lane: u32,
    /// When the host was in the call that launched it.
    pub launch: Option<Span>,
    /// How it was launched.
    pub origin: Origin,
    /// The index of the step that launched it.
    pub step: Option<u32>,
    /// The host's code around its launch.
    pub site: Site,
    /// Its index in [`Attribution::collectives`].
    pub collective: Option<u32>,
    /// How long this collective waited for the last rank, if the other ranks' traces are there.
    pub wait: Option<Nanos>,
    /// Its place in the file.
    pub(crate) order: u32,
}

/// How an operation was launched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// By a call of its own, or before the trace began.
    Direct,
    /// By a graph whose capture is known. Its site is that of the capture.
    Replay,
    /// By a graph whose capture is not known.
    UnpairedReplay,
}

/// The innermost of each kind of slice around a launch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Site {
    /// The operator.
    pub operator: Option<CallId>,
    /// The `nn.Module`. In a backward pass it is that of the forward operator.
    pub module: Option<CallId>,
    /// The frame of the user's own Python, likewise.
    pub line: Option<NameId>,
    /// The phase.
    pub phase: Option<Phase>,
}

/// A part of a training step, or what an inference server's batch holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    /// What a training step does before its backward pass.
    Forward,
    /// The backward pass, with all that it computes again.
    Backward,
    /// The optimizer's step.
    Optimizer,
    /// Only prompts.
    Prefill,
    /// Only the next tokens of running requests.
    Decode,
    /// Both.
    Mixed,
}

impl Phase {
    /// Its name in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Forward => "forward",
            Self::Backward => "backward",
            Self::Optimizer => "optimizer",
            Self::Prefill => "prefill",
            Self::Decode => "decode",
            Self::Mixed => "prefill and decode",
        }
    }
}

/// One call of an operator or of a module.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// The operator's name, or the module's without `nn.Module: `.
    pub name: NameId,
    /// The operator around this operator, or the module around this module. It has a smaller id.
    pub parent: Option<CallId>,
    /// An operator's index in [`Attribution::inputs`].
    pub inputs: Option<u32>,
}

/// Tells the calls of one trace apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallId(pub(crate) u32);

/// The launches that were recorded into one graph, each with the kernel that it names.
pub(crate) type Graph = Vec<(Option<NameId>, Site)>;

/// One launch of a graph.
#[derive(Clone, Debug)]
pub(crate) struct Replay {
    /// Its operations, as indices in [`Attribution::work`].
    pub work: Vec<usize>,
    /// The tokens of the batch, if an annotation around it says.
    pub tokens: Option<u64>,
}

impl Attribution {
    /// About how much memory it takes.
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.work[..])
            + size_of_val(&self.calls[..])
            + self.inputs.iter().map(|it| 2 * size_of_val(&it[..])).sum::<usize>()
            + self.names.bytes()
    }

    /// `innermost` and the calls around it, from the inside out.
    pub fn chain(&self, innermost: Option<CallId>) -> impl Iterator<Item = (CallId, Call)> {
        let with_call = |id: CallId| (id, self.calls[id.0 as usize]);
        successors(innermost.map(with_call), move |(_, call)| call.parent.map(with_call))
    }

    /// Takes the wait of each paired collective, by its `order`.
    pub(crate) fn set_waits(&mut self, waits: &[(u32, Nanos)]) {
        let waits: foldhash::HashMap<_, _> = waits.iter().copied().collect();
        self.work.iter_mut().for_each(|work| work.wait = waits.get(&work.order).copied());
    }

    pub(crate) fn add_call(&mut self, call: Call) -> CallId {
        self.calls.push(call);
        CallId(self.calls.len() as u32 - 1)
    }
}

impl Index<NameId> for Attribution {
    type Output = str;

    fn index(&self, id: NameId) -> &str {
        &self.names[id]
    }
}
