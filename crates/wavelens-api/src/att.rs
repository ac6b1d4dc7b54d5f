//! Thread traces into the viewer's folders and stats CSVs.

use std::cmp::Reverse;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_code::Source;
use wavelens_core::{Cycles, LeftOut, Note, Pc, Progress};
pub use wavelens_sqtt::{Conversion, InstructionTotals};
use wavelens_sqtt::{Converted, Dispatch};

use crate::{Capture, Error};

/// What decoding found and wrote.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Decoded {
    /// In order of capture, agent and number.
    pub dispatches: Vec<DecodedDispatch>,
    /// The notes that belong to none of them.
    pub notes: Vec<Note>,
    /// The rows that a limit took away.
    pub left_out: LeftOut,
}

/// One dispatch.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct DecodedDispatch {
    /// The profiler's number for the GPU.
    pub agent: u64,
    /// The dispatch's number in its process.
    pub dispatch: u64,
    /// The GPU, or its family if no code tells.
    pub gpu: &'static str,
    /// The shader engines that were traced.
    pub engines: usize,
    /// The kernels that they ran, longest first.
    pub kernels: Vec<DecodedKernel>,
    /// The waves that have instruction records.
    pub traced_waves: u64,
    /// The instructions that they executed.
    pub instructions: u64,
    /// Those that match no line of code.
    pub unplaced_instructions: u64,
    /// The latency of all that do.
    pub latency: Cycles,
    /// The instructions with most latency.
    pub costliest: Vec<CostlyInstruction>,
    /// The viewer folder that was written.
    pub folder: Option<String>,
    /// The stats CSV that was written.
    pub stats: Option<String>,
    /// The source files from this machine that were copied into the folder.
    pub copied_sources: Vec<String>,
    /// What is wrong with its trace.
    pub notes: Vec<Note>,
}

/// One kernel in a dispatch.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct DecodedKernel {
    /// Its demangled name, or its place.
    pub name: String,
    /// Its mangled name.
    pub symbol: Option<String>,
    /// The longest stretch on one engine from its first launch to its last retirement.
    pub cycles: Cycles,
    /// Whether every wave retired within the trace.
    pub is_whole: bool,
    /// Its waves on any compute unit of the traced engines.
    pub launched_waves: u64,
}

/// One instruction with its sums.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CostlyInstruction {
    /// Its place.
    #[serde(flatten)]
    pub pc: Pc,
    /// Its assembly text.
    pub instruction: String,
    /// Its inline stack.
    pub source: Source,
    /// Its sums, as AMD's tools count them.
    #[serde(flatten)]
    pub totals: InstructionTotals,
}

impl Capture {
    /// Decodes every thread trace as `conversion` says, and lists the `top` instructions of each.
    pub fn att(&self, conversion: &Conversion, top: usize) -> Result<Decoded, Error> {
        if conversion.base_name.as_ref().is_some_and(|name| name.contains(std::path::is_separator))
        {
            return Err(Error::BaseNameIsPath);
        }
        let (dispatches, mut notes) = self.dispatches(&[])?;
        self.progress.announce(dispatches.iter().map(Dispatch::bytes).sum());
        let converted = wavelens_sqtt::convert(
            &dispatches,
            conversion,
            &|it| self.progress.advance(it),
            &mut notes,
            |dispatch, converted| (dispatch, describe(dispatch, &converted, top)),
        );
        let converted = converted.map_err(|error| Error::from(error).with_notes(notes.clone()))?;
        let mut left_out = LeftOut::default();
        let decoded = converted.into_iter().map(|(dispatch, (mut decoded, ran))| {
            left_out.count("instructions", ran, top);
            // Dispatches share their code, whose notes are whole only now.
            decoded.notes.extend(dispatch.library.notes());
            decoded
        });
        Ok(Decoded { dispatches: decoded.collect(), notes, left_out })
    }
}

/// Also returns how many different instructions ran.
fn describe(dispatch: &Dispatch, converted: &Converted, top: usize) -> (DecodedDispatch, usize) {
    let (totals, text) = (&converted.totals, |path: &PathBuf| path.to_string_lossy().into_owned());
    let gpu = totals.kernels.iter().find_map(|kernel| dispatch.library.gpu_at(kernel.name.start));
    let kernels = totals.kernels.iter().map(|kernel| DecodedKernel {
        name: kernel.name.demangled(),
        symbol: kernel.name.symbol.clone(),
        cycles: kernel.cycles,
        is_whole: kernel.is_whole,
        launched_waves: kernel.launched_waves,
    });
    let mut lines = Vec::from_iter(totals.instructions().filter(|(_, sums)| sums.hits > 0));
    lines.sort_by_key(|(_, sums)| Reverse(sums.latency));
    let costliest = lines.iter().take(top).map(|&(line, &totals)| CostlyInstruction {
        pc: line.pc,
        instruction: line.text().to_owned(),
        source: line.source.clone(),
        totals,
    });
    let decoded = DecodedDispatch {
        agent: dispatch.agent,
        dispatch: dispatch.number,
        gpu: gpu.map_or(dispatch.generation().name(), |gpu| gpu.name),
        engines: dispatch.engines.len(),
        kernels: kernels.collect(),
        traced_waves: totals.sum(|engine| engine.waves),
        instructions: totals.sum(|engine| engine.instructions),
        unplaced_instructions: totals.sum(|engine| engine.unplaced),
        latency: lines.iter().map(|(_, sums)| sums.latency).sum(),
        costliest: costliest.collect(),
        folder: converted.folder.as_ref().map(text),
        stats: converted.stats.as_ref().map(text),
        copied_sources: converted.copied_sources.iter().map(text).collect(),
        notes: totals.notes(dispatch),
    };
    (decoded, lines.len())
}
