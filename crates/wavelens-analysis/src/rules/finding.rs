//! What a rule reports.

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_code::Source;
use wavelens_core::Pc;

use crate::{Profile, Speedup};

/// Where a finding is. It is empty for one about the whole kernel.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Place {
    /// The instruction's address.
    #[serde(flatten)]
    pub pc: Option<Pc>,
    /// Its text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instruction: Option<String>,
    /// Its inline stack.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// The first and last address of the innermost loop around it.
    #[serde(rename = "loop", skip_serializing_if = "Option::is_none")]
    pub within_loop: Option<(u64, u64)>,
}

impl Place {
    /// That of the instruction with this index in `profile`.
    pub fn of(profile: &Profile, index: usize) -> Self {
        let (instruction, address) =
            (&profile.instructions[index], |at: usize| Some(profile.instructions[at].pc?.address));
        Self {
            pc: instruction.pc,
            instruction: Some(instruction.isa.to_string()),
            source: Some(instruction.source.clone()).filter(|source| !source.frames().is_empty()),
            within_loop: profile
                .loop_of(index)
                .and_then(|found| address(found.bounds().0).zip(address(found.bounds().1))),
        }
    }
}

/// One measurement behind a finding.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Evidence {
    /// What was measured.
    pub what: &'static str,
    /// Its value.
    pub value: f64,
    /// Its unit.
    pub unit: &'static str,
    /// The value beyond which the rule fires, if this measurement decides.
    pub threshold: Option<f64>,
    /// `trace`, `counters`, `samples`, `code` or `timeline`.
    pub input: &'static str,
}

/// Something worth changing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Finding {
    /// The cause, such as `serial-loads`. No two findings of a kernel have the same.
    pub id: String,
    /// The stable id of the rule that found it.
    pub rule: &'static str,
    /// The cause in a few words.
    pub title: String,
    /// The evidence in a sentence or two.
    pub message: String,
    /// Where it is.
    pub place: Place,
    /// The measurements.
    pub evidence: Vec<Evidence>,
    /// What to try.
    pub advice: String,
    /// What would limit the kernel after that, if it was replayed.
    pub then: Option<String>,
    /// The change as `whatif --edit` takes it, if it can be replayed.
    pub edit: Option<String>,
    /// What the kernel would gain from that edit alone.
    pub speedup: Option<Speedup>,
    /// What the whole run would gain from it, if the kernel's share of the run is known.
    pub run_speedup: Option<f64>,
    /// The most that the kernel can gain; at least 1. Gains overlap, so they do not multiply.
    pub max_speedup: Option<f64>,
    /// How that was bounded.
    pub method: Option<&'static str>,
    /// The most that the whole run can gain, if the kernel's share of it is known.
    pub max_run_speedup: Option<f64>,
}

/// What bounds a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// A level of memory delivers nearly all that it can.
    BandwidthBound,
    /// The vector or matrix pipe is nearly always busy.
    ComputeBound,
    /// Neither, and the waves mostly wait.
    LatencyBound,
    /// The data do not tell.
    #[default]
    Unknown,
}

impl Verdict {
    /// Its name in JSON and text.
    pub const fn name(self) -> &'static str {
        match self {
            Self::BandwidthBound => "bandwidth-bound",
            Self::ComputeBound => "compute-bound",
            Self::LatencyBound => "latency-bound",
            Self::Unknown => "unknown",
        }
    }
}

/// A rule that lacked its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct NotEvaluated {
    /// Its id.
    pub rule: &'static str,
    /// What to collect, and how.
    #[schemars(with = "String")]
    pub needs: &'static Capturing,
}

/// A kind of profile, and how to get one. JSON has both as one sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "String")]
pub struct Capturing {
    /// The profile.
    pub what: &'static str,
    /// The command that captures it.
    pub command: &'static str,
}

impl From<Capturing> for String {
    fn from(Capturing { what, command }: Capturing) -> Self {
        format!("{what}: {command}")
    }
}
