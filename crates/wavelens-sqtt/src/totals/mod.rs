//! A dispatch in sums: by instruction, by kernel and by engine.

mod tally;

use std::ops::AddAssign;
use std::sync::Arc;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use wavelens_code::{Function, ListedInstruction, NameTables};
use wavelens_core::{Cycles, Pc};

pub use self::tally::Tally;
use crate::{Dispatch, Error, Health, Launch, Progress, Slot, TracedKernel, collect_in_order};

/// The sums over all executions of one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct InstructionTotals {
    /// The executions.
    pub hits: u64,
    /// Their durations, stalls included.
    #[serde(rename = "latency_cycles")]
    pub latency: Cycles,
    /// Their stalls.
    #[serde(rename = "stall_cycles")]
    pub stall: Cycles,
    /// The gaps between them and what their wave did before.
    #[serde(rename = "idle_cycles")]
    pub idle: Cycles,
}

impl AddAssign for InstructionTotals {
    fn add_assign(&mut self, other: Self) {
        self.hits += other.hits;
        self.latency += other.latency;
        self.stall += other.stall;
        self.idle += other.idle;
    }
}

/// A function that ran, with the totals of each of its instructions.
#[derive(Clone, Debug)]
pub struct FunctionTotals {
    /// The function.
    pub function: Arc<Function>,
    /// One for each of its instructions.
    pub instructions: Vec<InstructionTotals>,
}

/// What the launches and retirements of all compute units say of one kernel.
#[derive(Clone, Debug)]
pub struct KernelTotals {
    /// Which kernel.
    pub name: TracedKernel,
    /// The waves that were launched, traced or not.
    pub launched_waves: u64,
    /// The longest stretch on one engine from its first launch to its last retirement.
    pub cycles: Cycles,
    /// That stretch on each engine that ran it.
    pub engine_cycles: Vec<Cycles>,
    /// Whether all its waves retired within the trace. If not, it ran for longer than `cycles`.
    pub is_whole: bool,
    /// The registers of its first launch, if the trace has them.
    pub launch: Option<Launch>,
}

impl KernelTotals {
    /// A kernel of which no launch has been seen.
    pub fn unseen(name: TracedKernel) -> Self {
        let (launched_waves, cycles, engine_cycles, launch) = Default::default();
        Self { name, launched_waves, cycles, engine_cycles, is_whole: true, launch }
    }
}

/// One engine's share of a dispatch.
#[derive(Clone, Debug)]
pub struct EngineTotals {
    /// The state of its trace.
    pub health: Health,
    /// Its waves with instruction records.
    pub waves: u64,
    /// Those records.
    pub instructions: u64,
    /// The records whose line is not known.
    pub unplaced: u64,
    /// The times that a traced wave was switched out or entered the trap handler.
    pub context_switches: u64,
    /// The slots of the waves that were running when the trace began.
    pub earlier_launches: Vec<Slot>,
    /// The entry points that its records name, as they name them.
    pub entries: Vec<Pc>,
}

/// The sums of one dispatch.
#[derive(Clone, Debug)]
pub struct Totals {
    /// In the order of [`Dispatch::engines`].
    pub engines: Vec<EngineTotals>,
    /// The kernels that launched waves, longest first.
    pub kernels: Vec<KernelTotals>,
    /// The functions that ran, in address order.
    pub functions: Vec<FunctionTotals>,
}

impl Totals {
    /// Reads all of `dispatch`, its engines in parallel.
    pub fn of(dispatch: &Dispatch, progress: Progress<'_>) -> Result<Self, Error> {
        let engines = dispatch.engines.par_iter().map(|engine| {
            let mut tally = Tally::default();
            dispatch.replay(engine, &mut tally, progress).map(|health| (tally, health))
        });
        Ok(Self::new(dispatch, collect_in_order(engines)?))
    }

    /// The sum of `count` over the engines.
    pub fn sum(&self, count: impl Fn(&EngineTotals) -> u64) -> u64 {
        self.engines.iter().map(count).sum()
    }

    /// The names of the markers in the code of `dispatch`.
    pub(crate) fn name_tables(&self, dispatch: &Dispatch) -> NameTables {
        dispatch.library.name_tables(self.kernels.iter().map(|kernel| kernel.name.start.object))
    }

    /// Every instruction of the functions that ran, in address order.
    pub fn instructions(&self) -> impl Iterator<Item = (&ListedInstruction, &InstructionTotals)> {
        self.functions
            .iter()
            .flat_map(|ran| ran.function.instructions.iter().zip(&ran.instructions))
    }
}
