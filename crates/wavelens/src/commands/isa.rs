//! `wavelens isa`

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use wavelens_api::isa::{Function, IsaQuery, LaunchHints};
use wavelens_core::{Gpu, KernelSelector};
use wavelens_output::isa;

use crate::console::Console;

/// Judge compiled code with no GPU: resources, occupancy, loops, findings, listing
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  wavelens isa kernels.hsaco --kernel gemm --no-listing\n  \
    wavelens isa ~/.triton/cache\n  wavelens isa libkernels.so --gpu gfx942 --table")]
pub struct Args {
    /// Code objects, assembly, HIP programs or libraries, or folders of them such as Triton's cache
    #[arg(required = true)]
    paths: Vec<PathBuf>,

    /// Only functions whose name holds this text; * stands for anything
    #[arg(short, long, value_name = "PATTERN")]
    kernel: Option<String>,

    /// Only the code for this processor, such as gfx942; or that of assembly which names none
    #[arg(long, value_parser = gpu)]
    gpu: Option<&'static Gpu>,

    /// One row for each function, worst first. It is the default for several files with no --kernel
    #[arg(long)]
    table: bool,

    /// Only the N functions that most need a look, worst first, without their instructions
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,

    /// Find the loops and findings of every function of a large library, however long that takes
    #[arg(long)]
    all: bool,

    /// Leave out the instructions
    #[arg(long)]
    no_listing: bool,

    /// Work-items of a workgroup, where the kernel does not fix them
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    workgroup_size: Option<u32>,

    /// All LDS of a workgroup, where the launch adds to the kernel's
    #[arg(long, value_name = "BYTES")]
    lds_bytes: Option<u32>,

    /// How to print the results
    #[arg(long, default_value = "text", default_value_if("json", "true", "json"))]
    format: Format,

    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
}

fn gpu(name: &str) -> Result<&'static Gpu, &'static str> {
    Gpu::named(name).ok_or("give a processor that wavelens knows, such as gfx942")
}

impl Args {
    pub fn run(self, console: &mut Console) -> anyhow::Result<()> {
        let capture = console.open(&self.paths)?;
        let has_several = capture.compiled_file_count() > 1;
        let top = self.top.map(NonZeroUsize::get);
        let is_table = self.table
            || has_several && self.kernel.is_none()
            || top.is_some() && self.format == Format::Csv;
        let no_listing = is_table || top.is_some() || self.no_listing && self.format != Format::Csv;
        let query = IsaQuery {
            functions: KernelSelector::new(self.kernel),
            gpu: self.gpu,
            no_listing,
            launch: LaunchHints { workgroup_size: self.workgroup_size, lds_bytes: self.lds_bytes },
            top: top.filter(|_| !self.all),
            is_brief: no_listing && self.format == Format::Text && !self.all,
        };
        let (mut has_header, mut stream) = (false, isa::JsonStream::default());
        let mut write = |out: &mut dyn Write, it: &Function| match self.format {
            Format::Text => isa::write_text(out, it, has_several),
            Format::Json => stream.push(out, it),
            Format::Csv if std::mem::replace(&mut has_header, true) => {
                isa::csv_table(it).append_csv(out)
            }
            Format::Csv => isa::csv_table(it).write_csv(out),
        };
        let mut result = match is_table || query.is_brief || top.is_some() {
            true => capture.isa(&query)?,
            false => capture.stream_isa(&query, |it| write(console.out(), &it))?,
        };
        if self.all {
            result = result.top(top);
        }
        if is_table {
            result.rank();
        }
        let out = console.out();
        match self.format {
            Format::Csv if is_table => isa::ranked_table(&result, true).write_csv(out)?,
            Format::Text if is_table => {
                write!(out, "{}", isa::ranked_table(&result, false).to_text())?
            }
            _ => result.functions.drain(..).try_for_each(|it| write(out, &it))?,
        }
        if self.format == Format::Json {
            stream.finish(out, &result)?;
        }
        console.notes(result.notes.iter().chain(&result.left_out.note()));
        Ok(())
    }
}
