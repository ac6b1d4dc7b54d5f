//! The tool `digest`.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;
use wavelens_api::digest::DigestQuery;
use wavelens_core::KernelSelector;
use wavelens_output::digest;

use super::shared::{COMMUNICATION, STEP};
use crate::state::State;
use crate::tool::Tool;

/// A timeline on one page: whether the GPU, the host or communication bounds the run, the top
/// kernels, the gaps and what caused them, and which rank is late. It reads the traces of PyTorch,
/// JAX and rocprofv3.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// A trace, or a folder or an archive with one for each rank.
    path: String,
    /// So many rows in each table.
    top: Option<NonZeroUsize>,
    #[schemars(description = STEP)]
    step: Option<String>,
    #[serde(default)]
    #[schemars(description = COMMUNICATION)]
    communication: Vec<String>,
    /// Count PyTorch's slices for Python calls too.
    #[serde(default)]
    python: bool,
}

impl Tool for Arguments {
    const NAME: &str = "digest";

    fn answer(self, state: &State) -> anyhow::Result<String> {
        let usual = DigestQuery::default();
        let query = DigestQuery {
            top: self.top.map_or(usual.top, Into::into),
            step: self.step.filter(|it| !it.is_empty()),
            communication: KernelSelector::new(self.communication),
            python: self.python,
            ..usual
        };
        Ok(digest::markdown(&state.open(&self.path, &[])?.digest(&query)?, &query))
    }
}
