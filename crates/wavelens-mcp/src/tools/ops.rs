//! The tool `ops`.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;
use wavelens_api::ops::{By, OpsQuery};
use wavelens_core::KernelSelector;
use wavelens_output::ops;
use wavelens_output::page::Markup;

use super::shared::{COMMUNICATION, STEP};
use crate::answer::answer;
use crate::state::State;
use crate::tool::Tool;

const DEFAULT_ROWS: usize = 25;

/// Ranks a model's GPU time in a PyTorch trace by operator and shape, each against the GPU's roof, or
/// by module, Python line, step, phase or collective. Use it to choose which kernel to work on.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// A trace, or a folder or an archive with one for each rank.
    path: String,
    /// The traces of further ranks.
    #[serde(default)]
    more_paths: Vec<String>,
    /// What one row stands for. Default shape.
    #[serde(default, with = "Rows")]
    #[schemars(!default)]
    by: By,
    /// So many rows. Default 25.
    top: Option<NonZeroUsize>,
    /// Every row.
    #[serde(default)]
    all: bool,
    /// The GPU whose peaks are the roofs, such as MI300X or gfx950. By default, the trace's own.
    gpu: Option<String>,
    #[schemars(description = STEP)]
    step: Option<String>,
    #[serde(default)]
    #[schemars(description = COMMUNICATION)]
    communication: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(remote = "By", rename_all = "snake_case")]
enum Rows {
    Shape,
    Operator,
    Module,
    Line,
    Step,
    Phase,
    Collective,
}

impl Tool for Arguments {
    const NAME: &str = "ops";

    fn answer(self, state: &State) -> anyhow::Result<String> {
        let query = OpsQuery {
            by: self.by,
            gpu: self.gpu,
            step: self.step.filter(|it| !it.is_empty()),
            communication: KernelSelector::new(self.communication),
            ..OpsQuery::default()
        };
        let result = state.open(&self.path, &self.more_paths)?.ops(&query)?;
        let rows = self.top.map_or(if self.all { usize::MAX } else { DEFAULT_ROWS }, Into::into);
        Ok(answer(&result.notes, &ops::page(&result, rows, Markup::Text).into_text(), &[]))
    }
}
