//! The tool `diff`.

use std::num::NonZeroUsize;

use anyhow::Context;
use schemars::JsonSchema;
use serde::Deserialize;
use wavelens_api::diff::Both;
use wavelens_output::diff;
use wavelens_output::page::Markup;

use super::shared::{DISPATCH, KERNEL, length, selection};
use crate::state::State;
use crate::tool::Tool;

/// Says what changed between two captures of any one kind, or two builds: the time first, then the
/// loops, lines, instructions, metrics or resources where it came from. Use it to check an edit.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// The capture or compiled code before the change: a folder, a file or an archive.
    before: String,
    /// The same after the change.
    after: String,
    #[schemars(description = KERNEL)]
    kernel: Option<String>,
    /// The kernel to compare it with, if that has another name.
    after_kernel: Option<String>,
    #[schemars(description = DISPATCH)]
    dispatch: Option<u64>,
    /// The dispatch to compare it with, if that has another number.
    after_dispatch: Option<u64>,
    /// So many kernels, and rows of each table. By default, what fits one screen.
    top: Option<NonZeroUsize>,
    /// Every kernel, change and note.
    #[serde(default)]
    all: bool,
}

impl Tool for Arguments {
    const NAME: &str = "diff";

    fn answer(self, state: &State) -> anyhow::Result<String> {
        let earlier = state.ids.choose(self.kernel.as_deref());
        let later = state.ids.choose(self.after_kernel.or(self.kernel).as_deref());
        let before = state.open(&self.before, &[]).context("BEFORE")?;
        let after = state.open(&self.after, &[]).context("AFTER")?;
        let first = selection(&earlier, self.dispatch);
        let second = selection(&later, self.after_dispatch.or(self.dispatch));
        let mut result = before.diff(&after, Both::new(&first, &second))?;
        later.narrow(&mut result.kernels, |it| {
            (it.sides.after.name.clone(), it.sides.after.variant.clone())
        });
        let paired = result.kernels.iter_mut().map(|kernel| &mut kernel.sides.after);
        for side in paired.chain(&mut result.only_before).chain(&mut result.only_after) {
            state.ids.label(&side.name, &mut side.variant);
        }
        Ok(diff::page(&result, length(self.all, self.top), Markup::Text).into_text())
    }
}
