//! One instruction of a profile, and what it cost.

use std::ops::AddAssign;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_code::Source;
use wavelens_core::Pc;
use wavelens_isa::Unit;
use wavelens_samples::Counts;
use wavelens_sqtt::InstructionTotals;

/// What a profile's costs count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// Cycles in which a SIMD held waves but did no work.
    #[default]
    ExposedCycles,
    /// PC samples.
    Samples,
}

/// The executions of a wait that one memory instruction held up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Blame {
    /// The memory instruction, as an index into its profile.
    pub access: usize,
    /// The executions; fractions where several instructions share the blame.
    pub waits: f64,
    /// Their exposed cycles.
    pub exposed_cycles: f64,
    /// Their whole durations.
    pub stall_cycles: f64,
    /// Summed over them, the cycles from the memory instruction's issue to the start of the wait.
    pub lead_cycles: f64,
    /// Summed over them, the operations that the wait saw to their end.
    pub operations: f64,
}

impl AddAssign for Blame {
    fn add_assign(&mut self, other: Self) {
        self.waits += other.waits;
        self.exposed_cycles += other.exposed_cycles;
        self.stall_cycles += other.stall_cycles;
        self.lead_cycles += other.lead_cycles;
        self.operations += other.operations;
    }
}

/// How long a memory instruction's requests took, from the counters in the trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct MemoryLatency {
    /// The requests that were seen to finish.
    pub measured: u64,
    /// Their mean latency.
    pub mean_cycles: f64,
    /// Its standard error, the sampling period's included.
    pub error_cycles: f64,
}

/// What a thread trace says of one instruction, summed over all its executions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Traced {
    /// Hits, latency, stall and idle, as AMD's tools count them.
    pub totals: InstructionTotals,
    /// Its part of the cycles in which its SIMD held a wave. A kernel's parts add up to those.
    pub resident_cycles: f64,
    /// The cycles for which it kept its pipe busy.
    pub busy_cycles: f64,
    /// The part of latency and idle that AMD's viewer calls hidden, if that was asked for.
    pub hidden_cycles: Option<f64>,
    /// For a memory instruction, the exposed cycles of the waits that it held up.
    pub blamed_cycles: f64,
    /// For a wait, what held it up, most exposed cycles first.
    pub waited_for: Vec<Blame>,
    /// For a barrier, the instructions on which the last wave to arrive had lost most time, each with the
    /// cycles that the others then waited, most first. `None` is a wave that was not traced.
    pub held_by: Vec<(Option<usize>, f64)>,
    /// For a memory instruction, its latency if the trace has the counters for it.
    pub memory_latency: Option<MemoryLatency>,
}

/// One instruction and what it cost.
#[derive(Clone, Debug, Default)]
pub struct Instruction {
    /// Its place. Samples in CSV files have none.
    pub pc: Option<Pc>,
    /// What it is.
    pub isa: wavelens_isa::Instruction,
    /// Its inline stack.
    pub source: Source,
    /// The demangled name of the function whose code it is in.
    pub function: Arc<str>,
    /// Its exposed cycles or its samples, as its profile's [`Basis`] says.
    pub cost: f64,
    /// All zero in a profile of samples.
    pub traced: Traced,
    /// All zero in a profile of a trace.
    pub sampled: Counts,
}

impl Instruction {
    /// Whether it is of this source line, or was inlined into it. `file` may be the end of a path.
    pub fn is_of_line(&self, file: &str, line: u32) -> bool {
        self.source.frames().iter().any(|frame| {
            let folder = frame.file.strip_suffix(file);
            frame.line == line
                && folder.is_some_and(|it| it.is_empty() || it.ends_with(['/', '\\']))
        })
    }

    /// Whether it was executed or sampled.
    pub fn has_run(&self) -> bool {
        self.traced.totals.hits > 0 || self.sampled.samples > 0
    }

    /// Its assembly text, to show.
    pub fn text(&self) -> &Arc<str> {
        self.isa.text()
    }

    /// The part of the hardware that it uses.
    pub fn unit(&self) -> Unit {
        self.isa.unit()
    }

    /// How long one traced execution lasts on average, its stall included.
    pub fn mean_cycles(&self) -> Option<f64> {
        let totals = self.traced.totals;
        (totals.hits > 0).then(|| totals.latency.0 as f64 / totals.hits as f64)
    }
}
