//! The tool `counters`.

use std::num::NonZeroUsize;

use anyhow::anyhow;
use schemars::JsonSchema;
use serde::Deserialize;
use wavelens_api::counters::{CountersQuery, DispatchFilter, Filter};
use wavelens_output::counters::{Style, text};
use wavelens_output::page::Markup;

use super::shared::DISPATCH;
use crate::answer::answer;
use crate::state::State;
use crate::tool::Tool;

const DEFAULT_KERNELS: usize = 10;

/// Turns hardware counters, from rocprof-compute or rocprofv3 --pmc, into metrics and a roofline. By
/// default it gives the top kernels, and how near the first comes to each of the GPU's peaks.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// A workload's folder, a file of counters or an archive.
    path: String,
    /// A kernel's id from an earlier answer, such as "0" from this tool's table, or a part of its name.
    kernel: Option<String>,
    #[schemars(description = DISPATCH)]
    dispatch: Option<u64>,
    /// Only the GPU with this number.
    gpu_id: Option<u32>,
    /// The panels (l2, lds, 17), tables (17.2), metrics (l2.hit_rate) or counters (SQ_WAVES, raw) to show.
    #[serde(default)]
    blocks: Vec<String>,
    /// Metrics to take apart, by id or key: the meaning, the formula and the values that went in.
    #[serde(default)]
    explain: Vec<String>,
    /// The metrics of each kernel side by side.
    #[serde(default)]
    per_kernel: bool,
    /// Only the table of kernels, with their whole names.
    #[serde(default)]
    list_kernels: bool,
    /// Only the ids, keys and meanings of the metrics: all of them, or those in `blocks`.
    #[serde(default)]
    list_metrics: bool,
    /// So many kernels. Default 10.
    top: Option<NonZeroUsize>,
}

impl Tool for Arguments {
    const NAME: &str = "counters";

    fn answer(self, state: &State) -> anyhow::Result<String> {
        let dispatch = self.dispatch.map(|it| it.to_string().parse::<DispatchFilter>()).transpose();
        let query = CountersQuery {
            filter: Filter {
                kernels: state.ids.choose(self.kernel.as_deref()).selector,
                dispatches: Vec::from_iter(
                    dispatch.map_err(|_| anyhow!("`dispatch` is too large"))?,
                ),
                gpus: Vec::from_iter(self.gpu_id),
            },
            blocks: self.blocks,
            explain: self.explain,
            per_kernel: self.per_kernel,
            only_kernels: self.list_kernels,
            is_brief: true,
            ..CountersQuery::default()
        };
        let max_kernels =
            self.top.map(Into::into).or((!self.list_kernels).then_some(DEFAULT_KERNELS));
        let style = Style { markup: Markup::Text, decimals: 2, time_unit: None, max_kernels };
        let (capture, mut page) = (state.open(&self.path, &[])?, Vec::new());
        let notes = if self.list_metrics {
            let list = capture.list_metrics(&query)?;
            text::write_list(&mut page, &list, style)?;
            list.notes
        } else {
            let mut result = capture.counters(&query)?;
            result.keep_top_parts(max_kernels.unwrap_or(usize::MAX));
            text::write(&mut page, &result, style)?;
            let notes = result.notes.iter().cloned().chain(result.left_out.note());
            notes.chain(result.workload_notes()).collect()
        };
        Ok(answer(&notes, &String::from_utf8(page)?, &[]))
    }
}
