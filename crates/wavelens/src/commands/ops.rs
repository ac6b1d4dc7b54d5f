//! `wavelens ops`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::ensure;
use clap::builder::NonEmptyStringValueParser;
use wavelens_api::ops::{self as api, OpsQuery};
use wavelens_output::page::Markup;
use wavelens_output::{json, ops};

use super::communication::CommunicationFlag;
use crate::console::Console;

const PAGE_ROWS: usize = 25;

/// Rank a model's GPU time by operator and shape, or by module, line or step
///
/// Reads a PyTorch trace, or a folder with one for each rank. Other timelines get the groupings
/// that they support.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  wavelens ops trace.json.gz\n  \
    wavelens ops trace.json.gz --by module\n  wavelens ops traces/ --by collective")]
pub struct Args {
    /// Timeline traces, or folders that hold them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// What one row stands for
    #[arg(long, default_value = "shape", default_value_ifs([("format", "svg", "module"), ("format", "folded", "module")]))]
    by: By,

    /// At most N rows [default: 25 in text and Markdown, all in CSV and JSON]
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,

    /// Show every row
    #[arg(long, conflicts_with = "top")]
    all: bool,

    /// The GPU whose peaks are the roofs, such as MI300X or gfx950 [default: from the trace]
    #[arg(long, value_name = "NAME")]
    gpu: Option<String>,

    /// Slices or ROCTx ranges whose names start with PREFIX are the steps [default: ProfilerStep#]
    #[arg(long, value_name = "PREFIX", value_parser = NonEmptyStringValueParser::new())]
    step: Option<String>,

    #[command(flatten)]
    communication: CommunicationFlag,

    /// How to print the results
    #[arg(long, default_value = "text", default_value_if("json", "true", "json"))]
    format: Format,

    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum By {
    Shape,
    Operator,
    Module,
    Line,
    Step,
    Phase,
    Collective,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    Markdown,
    /// A flame graph
    Svg,
    /// The folded stacks of one
    Folded,
}

impl Args {
    pub fn run(self, console: &mut Console) -> anyhow::Result<()> {
        let by = match self.by {
            By::Shape => api::By::Shape,
            By::Operator => api::By::Operator,
            By::Module => api::By::Module,
            By::Line => api::By::Line,
            By::Step => api::By::Step,
            By::Phase => api::By::Phase,
            By::Collective => api::By::Collective,
        };
        let top = self.top.map(NonZeroUsize::get);
        let rows = top.unwrap_or(if self.all { usize::MAX } else { PAGE_ROWS });
        let query = OpsQuery {
            by,
            // A page sums up the rows that it leaves out.
            top: top.filter(|_| matches!(self.format, Format::Json | Format::Csv)),
            gpu: self.gpu,
            step: self.step,
            communication: self.communication.selector(),
        };
        let result = console.open(&self.paths)?.ops(&query)?;
        let stacks = || {
            let stacks = ops::stacks(&result.table.rows);
            ensure!(!stacks.is_empty(), "no GPU time is in any row, so there is no flame graph");
            Ok(stacks)
        };
        let mut write = || -> anyhow::Result<()> {
            let out = console.out();
            Ok(match self.format {
                Format::Text => ops::page(&result, rows, Markup::Text).write(out),
                Format::Markdown => ops::page(&result, rows, Markup::Markdown).write(out),
                Format::Json => json::write(out, &result),
                Format::Csv => ops::csv_table(&result).write_csv(out),
                Format::Svg => stacks()?.write_svg(out, "GPU time", "ns"),
                Format::Folded => stacks()?.write_folded(out),
            }?)
        };
        let outcome = write();
        console.notes(result.notes.iter().chain(&result.left_out.note()));
        outcome
    }
}
