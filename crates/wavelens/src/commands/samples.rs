//! `wavelens samples`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use wavelens_output::page::Markup;
use wavelens_output::samples::{self, Rows, View};
use wavelens_samples::{Inputs, Options};

use super::format::{Format, FormatFlags};
use crate::console::Console;

/// Total PC samples by instruction, source line or kernel, with the reasons for stalls
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  wavelens samples sampled/\n  \
    wavelens samples sampled/ --by line\n  wavelens samples sampled/ --kernel gemm --listing")]
pub struct Args {
    /// rocprofv3's results.json or pc_sampling_*.csv, a viewer folder, or folders that hold them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// What one row stands for
    #[arg(long, default_value = "instruction")]
    by: By,

    /// Only kernels whose name holds this text; may be repeated
    #[arg(short, long, value_name = "PATTERN", value_parser = NonEmptyStringValueParser::new())]
    kernel: Vec<String>,

    /// List whole kernels in address order, unsampled instructions too
    #[arg(long, conflicts_with_all = ["by", "top"])]
    listing: bool,

    /// At most N rows [default: a screenful in text and Markdown, all in CSV and JSON]
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,

    #[command(flatten)]
    output: FormatFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum By {
    Instruction,
    Line,
    Kernel,
}

impl Args {
    pub fn run(self, console: &mut Console) -> anyhow::Result<()> {
        let inputs = Inputs::search(&self.paths)?;
        let progress = Some(console.reading());
        let options = Options { kernels: self.kernel, listing: self.listing, progress };
        let profile = wavelens_samples::read(&inputs, &options)?;
        // The bar clears itself when its last owner goes.
        drop(options);
        let rows = match self.by {
            _ if self.listing => Rows::Listing,
            By::Instruction => Rows::Instructions,
            By::Line => Rows::Lines,
            By::Kernel => Rows::Kernels,
        };
        let (view, out) = (View { rows, top: self.top.map(NonZeroUsize::get) }, console.out());
        match self.output.format {
            Format::Text => samples::page(&profile, view, Markup::Text).write(out)?,
            Format::Markdown => samples::page(&profile, view, Markup::Markdown).write(out)?,
            Format::Csv => samples::write_csv(out, &profile, view)?,
            Format::Json => samples::write_json(out, &profile, view)?,
        }
        console.notes(&profile.notes);
        Ok(())
    }
}
