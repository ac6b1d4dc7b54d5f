//! Markers: the tree of scopes, its stacks, a timeline, and address traces.

mod addresses;
mod perfetto;
mod text;

use std::io::{self, Write};

use serde::Serialize;
use wavelens_core::{CodeObjectId, Cycles, Note};
use wavelens_sqtt::markers::{
    KernelProfile, MarkerFaults, MemoryInstruction, Point, Profile, Scope,
};

pub use self::addresses::Addresses;
pub use self::perfetto::Timeline;
pub use self::text::write_text;
use crate::flame::Stacks;
use crate::json;
use crate::table::{Column, Table};

/// The own cycles of every scope, below its code object and kernel as far as those are known.
pub fn stacks<'a>(kernels: impl IntoIterator<Item = &'a KernelProfile>) -> Stacks {
    let mut stacks = Stacks::default();
    for profile in kernels {
        let name = profile.kernel.name.as_deref();
        let object = name.and(profile.kernel.code_object).map(|id| format!("code_object_{id}"));
        for row in profile.rows() {
            let frames = object.as_deref().into_iter().chain(name).chain(row.path);
            stacks.add(frames, row.scope.own.0.unsigned_abs());
        }
    }
    stacks
}

/// A row for each scope of each kernel and dispatch.
pub fn write_csv(out: &mut dyn Write, profiles: &[Profile]) -> io::Result<()> {
    let places = ["agent", "dispatch"].map(Column::number);
    let names = ["kernel", "stack", "scope"].map(Column::text);
    let sums = ["calls", "own_cycles", "total_cycles"].map(Column::number);
    let mut table = Table::new(places.into_iter().chain(names).chain(sums));
    for profile in profiles {
        for kernel in &profile.kernels {
            for row in kernel.rows() {
                table.row([
                    profile.agent.to_string(),
                    profile.dispatch.to_string(),
                    kernel.kernel.name.clone().unwrap_or_default(),
                    row.path.join(";"),
                    row.scope.name.clone(),
                    row.scope.calls.to_string(),
                    row.scope.own.to_string(),
                    row.scope.total.to_string(),
                ]);
            }
        }
    }
    table.write_csv(out)
}

#[derive(Serialize)]
struct KernelJson<'a> {
    name: Option<&'a str>,
    symbol: Option<&'a str>,
    code_object_id: Option<CodeObjectId>,
    waves: u64,
    total_cycles: Cycles,
    scopes: &'a [Scope],
    points: &'a [Point],
    memory_instructions: &'a [MemoryInstruction],
}

#[derive(Serialize)]
struct DispatchJson<'a> {
    agent: u64,
    dispatch: u64,
    #[serde(flatten)]
    faults: MarkerFaults,
    kernels: Vec<KernelJson<'a>>,
}

/// The trees of all dispatches, and all `notes`.
pub fn write_json(out: &mut dyn Write, profiles: &[Profile], notes: &[Note]) -> io::Result<()> {
    #[derive(Serialize)]
    struct All<'a> {
        dispatches: Vec<DispatchJson<'a>>,
        notes: &'a [Note],
    }
    let dispatches = profiles.iter().map(|profile| {
        let kernels = profile.kernels.iter().map(|kernel| KernelJson {
            name: kernel.kernel.name.as_deref(),
            symbol: kernel.kernel.id.symbol.as_deref(),
            code_object_id: kernel.kernel.code_object,
            waves: kernel.waves,
            total_cycles: kernel.total(),
            scopes: &kernel.scopes,
            points: &kernel.points,
            memory_instructions: &kernel.memory_instructions,
        });
        let Profile { agent, dispatch, faults, .. } = *profile;
        DispatchJson { agent, dispatch, faults, kernels: kernels.collect() }
    });
    json::write(out, &All { dispatches: dispatches.collect(), notes })
}
