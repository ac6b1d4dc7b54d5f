//! PC samples by instruction, source line or kernel.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_analysis::Kernel;
use wavelens_code::Source;
use wavelens_core::{CodeObjectId, KernelSelector, LeftOut, Note};
pub use wavelens_samples::{Agent, Form, InstructionType, LoadedObject, Pid, StallReason};
use wavelens_samples::{Counts, Inputs, Options, Profile, SampledKernel};

use crate::{Capture, Error};

/// What one row stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum By {
    /// An instruction, with the most sampled first.
    #[default]
    Instruction,
    /// An instruction, sampled or not, kernel by kernel in address order.
    Listing,
    /// A source line.
    Line,
    /// A kernel.
    Kernel,
}

/// Which samples to total, and how.
#[derive(Clone, Debug, Default)]
pub struct SamplesQuery {
    /// Only these kernels.
    pub kernels: KernelSelector,
    /// What one row stands for.
    pub by: By,
    /// At most so many rows.
    pub top: Option<usize>,
}

/// The samples of a capture.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Samples {
    /// What one row stands for.
    pub by: By,
    /// Over all chosen kernels.
    pub total: Totals,
    /// The samples of the other kernels.
    pub filtered_out_samples: u64,
    /// Whether every instruction has its address. CSV files give none.
    pub has_addresses: bool,
    /// Whether any has a source line.
    pub has_source_lines: bool,
    /// Each process with samples.
    pub processes: Vec<ProcessRow>,
    /// The most sampled first.
    pub kernels: Vec<KernelRow>,
    /// By instruction, and for a listing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<Vec<Row<InstructionSite>>>,
    /// By line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<Vec<Row<LineSite>>>,
    /// What was skipped or is missing.
    pub notes: Vec<Note>,
    /// The rows that a limit took away.
    pub left_out: LeftOut,
}

/// The totals of some samples. What host-trap samples do not tell is null.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Totals {
    /// How many there are.
    pub samples: u64,
    /// Their share of all.
    pub share_percent: Option<f64>,
    /// Those in which the wave issued.
    pub issued: Option<u64>,
    /// Their share of the samples that tell.
    pub issued_percent: Option<f64>,
    /// Those in which it did not.
    pub stalled: Option<u64>,
    /// The stalled ones by reason.
    #[schemars(with = "Option<BTreeMap<String, u64>>")]
    pub stall_reasons: Option<BTreeMap<StallReason, u64>>,
    /// All by what they issued.
    #[schemars(with = "Option<BTreeMap<String, u64>>")]
    pub instruction_types: Option<BTreeMap<InstructionType, u64>>,
    /// The lanes that were switched on.
    pub mean_active_lanes: Option<f64>,
    /// The waves on the compute unit.
    pub mean_waves_per_cu: Option<f64>,
    /// The instructions that the whole SIMD advanced in the sampled cycle.
    pub simd_instructions_per_cycle: Option<f64>,
    /// The share in which it advanced none.
    pub simd_idle_percent: Option<f64>,
}

/// One process of a results file, or one CSV file or viewer folder.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ProcessRow {
    /// Where it was read from.
    pub file: String,
    /// What that file is.
    pub form: Form,
    /// Its id, which only results files have.
    pub pid: Option<Pid>,
    /// Its samples.
    pub samples: u64,
    /// The code objects that they fall in.
    pub code_objects: Vec<LoadedObject>,
}

/// One kernel.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct KernelRow {
    /// Its name. The samples of unknown dispatches are gathered under none.
    pub name: Option<Arc<str>>,
    /// Its mangled name.
    pub symbol: Option<Arc<str>>,
    /// Its GPU, if that is known and the same throughout.
    pub gpu: Option<Agent>,
    /// Its dispatches, if the capture has a kernel trace.
    pub dispatches: Option<u64>,
    /// Its samples.
    #[serde(flatten)]
    pub totals: Totals,
}

/// The samples of one place in one kernel.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Row<Site> {
    /// The kernel's name.
    pub kernel: Option<Arc<str>>,
    /// Its position among the kernels.
    pub kernel_index: usize,
    /// The place.
    #[serde(flatten)]
    pub site: Site,
    /// Its samples.
    #[serde(flatten)]
    pub totals: Totals,
}

/// An instruction.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct InstructionSite {
    /// Its code object.
    pub code_object_id: Option<CodeObjectId>,
    /// Its address there.
    pub offset: Option<u64>,
    /// Its assembly text, which is empty for unknown code.
    pub instruction: Arc<str>,
    /// Its inline stack, as the profiler wrote it.
    pub source: Arc<str>,
    /// The same, parsed.
    #[serde(skip)]
    pub stack: Source,
}

/// A source line. Its totals include what was inlined into it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LineSite {
    /// Its file; null for all the code without line tables.
    pub file: Option<String>,
    /// Its number.
    pub line: Option<u32>,
    /// The samples for which it is the innermost frame.
    pub own_samples: u64,
}

impl Totals {
    fn of(counts: &Counts, whole: u64) -> Self {
        Self {
            samples: counts.samples,
            share_percent: (whole > 0).then(|| 100.0 * counts.samples as f64 / whole as f64),
            issued: counts.issued(),
            issued_percent: counts.issue_rate.get().map(|share| 100.0 * share),
            stalled: counts.stalled(),
            stall_reasons: counts.stalled().map(|_| counts.stall_reasons.clone()),
            instruction_types: Some(counts.instruction_types.clone()).filter(|it| !it.is_empty()),
            mean_active_lanes: counts.active_lanes.get(),
            mean_waves_per_cu: counts.waves.get(),
            simd_instructions_per_cycle: counts.instructions_per_cycle.get(),
            simd_idle_percent: counts.simd_idle.get().map(|share| 100.0 * share),
        }
    }

    /// The samples that say whether the wave issued. The others are host-trap samples.
    pub fn stochastic(&self) -> u64 {
        self.issued.unwrap_or(0) + self.stalled.unwrap_or(0)
    }

    /// The stall reasons, commonest first.
    pub fn ranked_stalls(&self) -> Vec<(&StallReason, &u64)> {
        let mut ranked = Vec::from_iter(self.stall_reasons.iter().flatten());
        ranked.sort_by_key(|&(_, count)| Reverse(count));
        ranked
    }
}

impl KernelRow {
    /// Its name, or words for having none.
    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(Kernel::UNKNOWN)
    }
}

impl Capture {
    /// Totals the PC samples.
    pub fn samples(&self, query: &SamplesQuery) -> Result<Samples, Error> {
        self.answer_once(query, || self.total_samples(query))
    }

    fn total_samples(&self, query: &SamplesQuery) -> Result<Samples, Error> {
        let (kernels, progress) = (query.kernels.clone(), self.progress.clone());
        let options =
            Options { kernels, listing: query.by == By::Listing, by_launch: false, progress };
        Ok(Samples::of(
            wavelens_samples::read_once(&self.memory, &Inputs::search(&self.inventory)?, &options)?,
            query,
        ))
    }
}

impl Samples {
    fn of(profile: Profile, &SamplesQuery { by, top, .. }: &SamplesQuery) -> Self {
        let (total, top) = (profile.counts(), top.unwrap_or(usize::MAX));
        let mut left_out = LeftOut::default();
        let totals = |counts: &Counts| Totals::of(counts, total.samples);
        let instructions = matches!(by, By::Instruction | By::Listing).then(|| {
            let mut rows = rows(&profile, |kernel| {
                let row = |it: &wavelens_samples::Instruction| {
                    let (code_object_id, offset) = it.pc.map(|pc| (pc.object, pc.address)).unzip();
                    let (instruction, source) = (it.text.clone(), it.comment.clone());
                    let stack = it.source.clone();
                    let site =
                        InstructionSite { code_object_id, offset, instruction, source, stack };
                    (site, totals(&it.counts))
                };
                kernel.instructions.iter().map(row).collect()
            });
            if by == By::Instruction {
                rows.sort_by_key(|row| Reverse(row.totals.samples));
                left_out.cut("instructions", &mut rows, top);
            }
            rows
        });
        let lines = (by == By::Line).then(|| {
            let mut rows = rows(&profile, |kernel| {
                let row = |it: wavelens_samples::SourceLine| {
                    let (file, line) = it.frame.map(|frame| (frame.file, frame.line)).unzip();
                    (LineSite { file, line, own_samples: it.own_samples }, totals(&it.counts))
                };
                kernel.source_lines().into_iter().map(row).collect()
            });
            rows.sort_by_key(|row| Reverse((row.totals.samples, row.site.own_samples)));
            left_out.cut("lines", &mut rows, top);
            rows
        });
        let kernels = profile.kernels.iter().map(|kernel| KernelRow {
            name: kernel.name.clone(),
            symbol: kernel.symbol.clone(),
            gpu: kernel.agent.clone(),
            dispatches: kernel.dispatches,
            totals: totals(&kernel.counts),
        });
        let mut kernels = Vec::from_iter(kernels);
        if by == By::Kernel {
            left_out.cut("kernels", &mut kernels, top);
        }
        let processes = profile.processes.into_iter().map(|process| ProcessRow {
            file: process.file.to_string(),
            form: Form::of(&process.file),
            pid: process.pid,
            samples: process.kernels.iter().map(|kernel| kernel.counts.samples).sum(),
            code_objects: process.code_objects,
        });
        let all = || profile.kernels.iter().flat_map(|kernel| &kernel.instructions);
        Self {
            by,
            total: totals(&total),
            filtered_out_samples: profile.filtered_out,
            has_addresses: all().all(|it| it.pc.is_some()),
            has_source_lines: all().any(|it| !it.source.frames().is_empty()),
            processes: processes.collect(),
            kernels,
            instructions,
            lines,
            notes: profile.notes,
            left_out,
        }
    }
}

fn rows<Site>(
    profile: &Profile,
    sites: impl Fn(&SampledKernel) -> Vec<(Site, Totals)>,
) -> Vec<Row<Site>> {
    let rows = profile.kernels.iter().enumerate().flat_map(|(kernel_index, kernel)| {
        let row =
            move |(site, totals)| Row { kernel: kernel.name.clone(), kernel_index, site, totals };
        sites(kernel).into_iter().map(row)
    });
    rows.collect()
}
