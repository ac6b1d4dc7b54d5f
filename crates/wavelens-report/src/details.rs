//! A kernel's gains, traffic, phases, resources and loops, in the words of the commands.

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_api::report::KernelEntry;
use wavelens_output::page::{Block, Page};
use wavelens_output::{hotspots, isa, summary, traffic};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Details {
    /// For each finding.
    gains: Vec<String>,
    traffic: Option<String>,
    phases: Vec<Block>,
    /// If it never ran, what `isa` says of it.
    code: Vec<Block>,
}

impl Details {
    pub fn of(kernel: &KernelEntry) -> Self {
        let traced = kernel.traced.as_ref();
        let phased = traced.filter(|it| !it.phases.is_empty());
        Self {
            gains: kernel.assessment.findings().map(summary::gain).collect(),
            traffic: traced.and_then(|it| it.traffic.as_ref()).map(traffic::words),
            phases: Page::blocks(|page| {
                phased.iter().for_each(|it| {
                    hotspots::write_phases(page, &it.phases, it.main_loop.as_ref());
                });
            }),
            code: Page::blocks(|page| {
                kernel.compiled.iter().for_each(|it| isa::describe(page, it, false));
            }),
        }
    }
}
