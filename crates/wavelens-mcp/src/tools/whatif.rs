//! The tool `whatif`.

use schemars::JsonSchema;
use serde::Deserialize;
use wavelens_api::whatif::WhatIfQuery;
use wavelens_output::page::Markup;
use wavelens_output::whatif;

use super::shared::{DISPATCH, KERNEL, MORE_PATHS, call_on, name_others, selection};
use crate::answer::answer;
use crate::state::State;
use crate::tool::Tool;

/// Predicts what an edit to a kernel would gain, with a range, by replaying its thread trace. It says
/// how to make the edit and what would limit the kernel then. Use it before writing a change.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// A thread trace: a folder, a file or an archive.
    path: String,
    #[serde(default)]
    #[schemars(description = MORE_PATHS)]
    more_paths: Vec<String>,
    #[schemars(description = KERNEL)]
    kernel: Option<String>,
    #[schemars(description = DISPATCH)]
    dispatch: Option<u64>,
    /// The edits to replay, alone and together. By default, all that can help are ranked. They are
    /// relax-wait, hoist-loads, add-stage, spread-loads, prefetch-lds, ping-pong, widen,
    /// remove-spills, balance, waves=N (on a SIMD), memory=F (round trips take F times as long) and
    /// remove@PLACE (that code costs nothing). A PLACE is 0x2230, 0x20e0..0x220c or gemm.py:97, and
    /// may follow the others too, as in relax-wait@0x2230.
    #[serde(default)]
    edits: Vec<String>,
}

impl Tool for Arguments {
    const NAME: &str = "whatif";

    fn answer(self, state: &State) -> anyhow::Result<String> {
        let choice = state.ids.choose(self.kernel.as_deref());
        let query = WhatIfQuery { selection: selection(&choice, self.dispatch), edits: self.edits };
        let mut result = state.open(&self.path, &self.more_paths)?.whatif(&query)?;
        let kernels = &mut result.kernels;
        choice.narrow(kernels, |it| (it.name.clone(), it.variant.clone()));
        kernels.sort_by_key(|kernel| kernel.withheld.is_some());
        let ids =
            Vec::from_iter(kernels.iter_mut().map(|it| state.ids.label(&it.name, &mut it.variant)));

        let mut page = whatif::page(&result, Markup::Text);
        let others = result.kernels.iter().skip(1);
        name_others(&mut page, others.map(|it| (&*it.name, it.variant.as_deref())));
        let mut edits = result.kernels.iter().take(1).flat_map(|kernel| &kernel.edits);
        let listing = edits.find_map(|edit| edit.place.as_ref()?.pc).map(|pc| {
            call_on("hotspots", &self.path, &self.more_paths, self.dispatch)
                .with("kernel", if ids.len() > 1 { Some(ids[0].clone()) } else { self.kernel })
                .with("around", format!("{:#x}", pc.address))
        });
        Ok(answer(&result.notes, &page.into_text(), listing.as_slice()))
    }
}
