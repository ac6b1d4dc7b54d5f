//! A kernel's resources and occupancy limit, from the best record there is.

use std::collections::BTreeMap;

use rayon::prelude::*;
use wavelens_code::{
    CodeLibrary, Demand, Depth, Entry, Inspection, LaunchHints, Module, Occupancy, Resources,
    Unread, compiled_files, read_modules,
};
use wavelens_core::{Generation, Gpu, Note};
use wavelens_counters::Launch;
use wavelens_inputs::{Inventory, Kind};
use wavelens_sqtt::TracedKernel;

use super::join::{Join, Record};
use super::variant::Variant;
use crate::{Code, Compiled, Kernel, notes};

const USUAL_WORKGROUP_SIZE: u32 = 256;

pub(super) fn add_traced(kernel: &mut Kernel, name: &TracedKernel, library: &CodeLibrary) {
    if let (None, resources @ Some(_)) = (&kernel.code, library.resources_at(name.start)) {
        kernel.code = Some(Code { resources, ..Code::default() });
    }
}

/// Gives kernels their metadata. Kernels that never ran are added only if nothing ran at all.
pub(super) fn add_objects(inventory: &Inventory, join: &mut Join, notes: &mut Vec<Note>) {
    let is_alone = join.kernels.is_empty();
    let lacks_code: fn(&Kernel) -> bool = |kernel| kernel.code.is_none() && kernel.trace.is_none();
    if !is_alone && !join.kernels.iter().any(lacks_code) {
        return;
    }
    let mut builds = BTreeMap::<String, Vec<Build>>::new();
    let mut unread = Vec::new();
    for file in compiled_files(inventory) {
        // Beside a profile, a listing belongs to its trace.
        if !is_alone && file.kind() == Kind::Listing {
            continue;
        }
        let read = read_modules(file, None, |module| {
            notes.extend(module.notes.iter().filter(|_| is_alone).cloned());
            // Only metadata tells a kernel from a function that it calls.
            let has_kernels = module.entries.iter().any(|it| it.kernel.is_some());
            let is_kernel = |it: &&Entry| it.kernel.is_some() || is_alone && !has_kernels;
            let named = module
                .entries
                .iter()
                .filter(is_kernel)
                .filter_map(|it| Some((it.symbol.as_ref()?, it)));
            let wanted =
                named.filter(|(name, _)| is_alone || !join.index.named(name, None).is_empty());
            let depth = if is_alone { Depth::Instructions } else { Depth::Resources };
            let read = Vec::from_iter(wanted)
                .into_par_iter()
                .map(|(name, it)| (name, Build::of(&module, it, depth)));
            for (name, (build, fault)) in read.collect::<Vec<_>>() {
                let known = builds.entry(name.clone()).or_default();
                if !known.iter().any(|it| it.is_like(&build)) {
                    known.push(build);
                    unread.extend(fault);
                }
            }
            Ok::<_, wavelens_code::Error>(())
        });
        notes.extend(read.err().map(notes::code_object_skipped));
    }
    notes.extend(Unread::notes(unread));
    for (name, builds) in &builds {
        let record =
            |build: &Build| Record { name, symbol: Some(name), variant: build.variant.clone() };
        let records = Vec::from_iter(builds.iter().map(record));
        let found = match is_alone {
            true => join.add(&records, lacks_code).into_iter().zip(0..).collect(),
            false => join.builds_of(&records),
        };
        for (id, at) in found {
            let (kernel, build) = (&mut join.kernels[id.0], &builds[at]);
            if lacks_code(kernel) {
                (kernel.gpu, kernel.symbol) = (build.variant.gpu, Some(name.clone()));
                kernel.code = Some(Code { resources: build.resources.clone(), ..Code::default() });
                kernel.compiled = build.compiled.clone().map(Box::new);
            }
        }
    }
}

struct Build {
    variant: Variant,
    resources: Option<Resources>,
    compiled: Option<Compiled>,
}

impl Build {
    fn of(module: &Module, entry: &Entry, depth: Depth) -> (Self, Option<Unread>) {
        let launch = entry.kernel.as_ref().map_or_else(Launch::default, |it| Launch {
            workgroup_size: it.workgroup_size,
            vgprs: Some(it.vgprs),
            lds_bytes: Some(Demand::of(it, 0).lds_bytes),
            ..Launch::default()
        });
        let (capture, gpu) = (module.file.path().to_owned(), module.target.gpu);
        let Inspection { function, unread, .. } =
            Inspection::new(module, entry, LaunchHints::default(), depth);
        let build = Self {
            variant: Variant { capture, gpu, launch, ..Variant::default() },
            resources: entry.kernel.clone(),
            compiled: function.map(|function| Compiled::of(&function, module, entry)),
        };
        (build, unread)
    }

    /// Assembly and its object are alike, although their addresses may differ.
    fn is_like(&self, other: &Self) -> bool {
        let codes = self.compiled.as_ref().zip(other.compiled.as_ref());
        (self.variant.gpu, &self.resources) == (other.variant.gpu, &other.resources)
            && codes.is_none_or(|(own, other)| own.is_like(other))
    }
}

/// The demand of a launch that a trace, a counter run or a timeline recorded.
fn launched(kernel: &Kernel, gpu: &Gpu, built: Option<Demand>) -> Option<Demand> {
    let sgprs = built.and_then(|built| built.sgprs);
    if let Some(launch) = kernel
        .trace
        .as_ref()
        .and_then(|trace| trace.launch)
        .filter(|launch| launch.workgroup_size() > 0)
    {
        // A launch rounds both up to whole blocks; the code object has them exactly.
        let lds_bytes = built.map(|built| built.lds_bytes).filter(|bytes| {
            bytes.next_multiple_of(gpu.lds_bytes_per_block()) == launch.lds_bytes(gpu)
        });
        return Some(Demand {
            vgprs: built.map_or(launch.vgprs(gpu), |built| built.vgprs),
            sgprs,
            lds_bytes: lds_bytes.unwrap_or(launch.lds_bytes(gpu)),
            workgroup_size: launch.workgroup_size(),
            wave_size: built.map_or(launch.wave_size.into(), |built| built.wave_size),
            wgp_mode: launch.wgp_mode(),
        });
    }
    let launch = kernel.launched()?.launch;
    let (vgprs, agprs) = (launch.vgprs?, launch.agprs.unwrap_or(0));
    let vgprs =
        if gpu.has_own_agpr_file() { vgprs.max(agprs) } else { vgprs.saturating_add(agprs) };
    let wave_size = if gpu.generation == Generation::Gfx9 { 64 } else { 32 };
    let recorded =
        Demand { vgprs, sgprs, lds_bytes: 0, workgroup_size: 0, wave_size, wgp_mode: true };
    Some(Demand {
        lds_bytes: launch.lds_bytes?,
        workgroup_size: launch.workgroup_size?,
        ..built.unwrap_or(recorded)
    })
}

/// Works out the kernel's demand and occupancy limit, once all sources have been joined.
pub(super) fn complete(kernel: &mut Kernel) {
    let Some(gpu) = kernel.gpu else { return };
    let resources = kernel.code.take().and_then(|code| code.resources);
    let built = resources.as_ref().map(|resources| {
        Demand::of(
            resources,
            resources
                .workgroup_size
                .or(resources.max_workgroup_size)
                .unwrap_or(USUAL_WORKGROUP_SIZE),
        )
    });
    let launched = launched(kernel, gpu, built);
    let is_traced = kernel.trace.as_ref().is_some_and(|trace| trace.launch.is_some());
    let is_lds_static = kernel.launched().is_some_and(|it| it.launch.is_lds_static);
    let is_recorded = resources.as_ref().is_some_and(|it| it.launch_lds_bytes.is_some());
    kernel.code = launched.or(built).map(|demand| Code {
        resources,
        demand: Some(demand),
        occupancy: Occupancy::compute(gpu, &demand),
        is_launch_known: launched.is_some() && (is_traced || !is_lds_static) || is_recorded,
    });
}
