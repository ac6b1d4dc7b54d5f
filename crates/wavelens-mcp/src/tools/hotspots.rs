//! The tool `hotspots`.

use std::num::NonZeroUsize;

use anyhow::anyhow;
use schemars::JsonSchema;
use serde::Deserialize;
use wavelens_api::hotspots::{By, HotspotsQuery, Place};
use wavelens_output::hotspots;
use wavelens_output::page::Markup;

use super::shared::{DISPATCH, KERNEL, MORE_PATHS, name_others, selection};
use crate::answer::answer;
use crate::state::State;
use crate::tool::Tool;

/// Where one kernel loses time, from a thread trace or PC samples. It ranks instructions, source
/// lines, functions, loops or the main loop's phases by their exposed time, which no other wave
/// hides. With `around`, it lists the assembly at a place instead, with each instruction's cost.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// A thread trace or PC samples: a folder, a file or an archive.
    path: String,
    #[serde(default)]
    #[schemars(description = MORE_PATHS)]
    more_paths: Vec<String>,
    #[schemars(description = KERNEL)]
    kernel: Option<String>,
    #[schemars(description = DISPATCH)]
    dispatch: Option<u64>,
    /// What one row stands for. Default instruction.
    #[serde(default, with = "Rows")]
    #[schemars(!default)]
    by: By,
    /// List the code around this address or source line, such as 0x1a40 or gemm.py:97.
    around: Option<String>,
    /// So many rows. Default 15, or 31 with `around`.
    top: Option<NonZeroUsize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(remote = "By", rename_all = "snake_case")]
enum Rows {
    Instruction,
    Line,
    Function,
    Loop,
    Phase,
}

impl Tool for Arguments {
    const NAME: &str = "hotspots";

    fn answer(self, state: &State) -> anyhow::Result<String> {
        let (choice, top) = (state.ids.choose(self.kernel.as_deref()), self.top.map(Into::into));
        let around = self.around.map(|it| it.parse::<Place>()).transpose();
        let around = around.map_err(|remedy| anyhow!("`around`: {remedy}"))?;
        let query = HotspotsQuery {
            selection: selection(&choice, self.dispatch),
            by: if around.is_some() { By::Neighbour } else { self.by },
            // A page sums up the rows that it leaves out.
            top: top.filter(|_| around.is_some()),
            around,
            ..HotspotsQuery::default()
        };
        let mut result = state.open(&self.path, &self.more_paths)?.hotspots(&query)?;
        let profiles = &mut result.profiles;
        choice.narrow(profiles, |it| (it.kernel.clone(), it.variant.clone()));
        if let Some(place) = &query.around {
            profiles.retain(|it| !it.rows.instructions().is_empty());
            anyhow::ensure!(
                !profiles.is_empty(),
                wavelens_api::Error::NoSuchPlace(place.to_string())
            );
        }
        profiles.iter_mut().for_each(|it| _ = state.ids.label(&it.kernel, &mut it.variant));

        let mut page = hotspots::page(&result, top, Markup::Text);
        let others = result.profiles.iter().skip(1);
        name_others(&mut page, others.map(|it| (&*it.kernel, it.variant.as_deref())));
        Ok(answer(&result.notes, &page.into_text(), &[]))
    }
}
