//! What is said of one function.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_analysis::{Assessment, Code, Compiled, CompiledLoop, Finding, Kernel};
use wavelens_code::{
    Depth, Entry, Frame, Inspection, LaunchHints, Module, Occupancy, Resources, Source, Unread,
};
use wavelens_core::demangle;

/// A kernel or a device function.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Function {
    /// Its demangled name, or its place.
    pub name: String,
    /// Its mangled name.
    pub symbol: Option<String>,
    /// The file that it is in.
    pub file: String,
    /// The GPU that it was built for, if the file says.
    pub gpu: Option<&'static str>,
    /// Where it starts.
    pub address: u64,
    /// How many instructions it has. Null if it was not disassembled; its loops and findings are then not known.
    pub instruction_count: Option<usize>,
    /// What it needs to run, if it is a kernel.
    pub kernel: Option<Resources>,
    /// The LDS of a workgroup. Null when the launch decides it.
    pub lds_bytes: Option<u32>,
    /// The work-items of a workgroup.
    pub workgroup_size: Option<u32>,
    /// Whether that is only the largest allowed, or a usual one.
    pub is_workgroup_size_assumed: bool,
    /// The occupancy that follows, if the GPU's limits are known.
    pub occupancy: Option<Occupancy>,
    /// Its loops, in address order.
    pub loops: Vec<CompiledLoop>,
    /// The position there of the innermost loop with the longest iteration.
    pub main_loop: Option<usize>,
    /// What the rules find with no timing.
    pub findings: Vec<Finding>,
    /// Its listing, unless that was left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<Vec<ListedInstruction>>,
}

/// One instruction of a listing.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ListedInstruction {
    /// Its address.
    pub address: u64,
    /// Its length.
    pub size_bytes: u8,
    /// Its assembly text.
    pub text: String,
    /// For a branch, the address that it leads to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<u64>,
    /// Its inline stack, innermost first.
    #[serde(serialize_with = "as_frames")]
    #[schemars(with = "Vec<Frame>")]
    pub source: Source,
}

fn as_frames<S: serde::Serializer>(source: &Source, serializer: S) -> Result<S::Ok, S::Error> {
    source.frames().serialize(serializer)
}

impl Function {
    /// Sorts first what most needs a look: spills, then the number of findings, then low occupancy.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        let spills = self.kernel.as_ref().and_then(|it| it.vgpr_spills).unwrap_or(0);
        // Positive floats are in the order of their bits.
        let waves = self.occupancy.as_ref().map_or(u64::MAX, |it| it.waves_per_simd.to_bits());
        (Reverse(spills), Reverse(self.findings.len()), waves)
    }

    pub(super) fn of(
        module: &Module,
        entry: &Entry,
        launch: LaunchHints,
        depth: Depth,
    ) -> (Self, Option<Unread>) {
        let mut inspection = Inspection::new(module, entry, launch, depth);
        let unread = inspection.unread.take();
        (Self::inspected(module, entry, inspection, depth == Depth::SourceLines), unread)
    }

    pub(crate) fn inspected(
        module: &Module,
        entry: &Entry,
        inspection: Inspection,
        with_listing: bool,
    ) -> Self {
        let Inspection { function, demand, occupancy, is_lds_unknown, .. } = inspection;
        let name = entry.symbol.as_deref().map_or_else(|| entry.start.to_string(), demangle);
        let is_launch_known = !is_lds_unknown && !inspection.is_workgroup_assumed;
        let (resources, gpu) = (entry.kernel.clone(), module.target.gpu);
        let kernel = Kernel {
            name,
            gpu,
            code: Some(Code { resources, demand, occupancy: occupancy.clone(), is_launch_known }),
            compiled: function.as_ref().map(|it| Compiled::of(it, module, entry).into()),
            ..Kernel::default()
        };
        let listed = |it: &wavelens_code::ListedInstruction| ListedInstruction {
            address: it.pc.address,
            size_bytes: it.size,
            target: it.branch_target().map(|target| target.address),
            text: it.text().to_owned(),
            source: it.source.clone(),
        };
        Self {
            findings: Assessment::of(&kernel).findings,
            name: kernel.name,
            symbol: entry.symbol.clone(),
            file: module.file.to_string(),
            gpu: gpu.map(|gpu| gpu.name),
            address: entry.start.address,
            instruction_count: function.as_ref().map(|it| it.instructions.len()),
            kernel: entry.kernel.clone(),
            lds_bytes: demand.filter(|_| !is_lds_unknown).map(|demand| demand.lds_bytes),
            workgroup_size: demand.map(|demand| demand.workgroup_size),
            is_workgroup_size_assumed: inspection.is_workgroup_assumed,
            occupancy,
            main_loop: kernel.compiled.as_deref().and_then(Compiled::main_loop),
            loops: kernel.compiled.map(|it| it.loops).unwrap_or_default(),
            instructions: function
                .filter(|_| with_listing)
                .map(|it| it.instructions.iter().map(listed).collect()),
        }
    }
}
