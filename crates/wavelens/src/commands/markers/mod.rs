//! `wavelens markers`

mod format;

use std::io::Write;
use std::path::PathBuf;

use anyhow::ensure;
use wavelens_api::markers::{Filter, MarkersQuery};
use wavelens_api::{Capture, Top};
use wavelens_core::Note;
use wavelens_output::json;
use wavelens_output::markers::{self, Addresses, Timeline};

use self::format::Format;
use crate::console::Console;

const PAGE_ROWS: usize = 20;
const TITLE: &str = "Cycles in marked scopes, summed over waves";

/// Show the time in a kernel's marked scopes, and the patterns of its addresses
///
/// Reads thread traces, raw or decoded, of kernels that were built with AMD's SQTT marker plugin.
#[derive(clap::Parser)]
#[command(after_help = "Examples:\n  wavelens markers profile/\n  \
    wavelens markers profile/ --format svg -o flame.svg")]
pub struct Args {
    /// Traces, viewer folders, code objects, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// What to write
    #[arg(
        long,
        ignore_case = true,
        default_value = "text",
        default_value_if("json", "true", "json")
    )]
    format: Format,

    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,

    /// Write to this file, not to stdout
    #[arg(short, long, visible_alias = "output", value_name = "FILE")]
    out: Option<PathBuf>,

    /// At most N scopes, points and memory instructions of each kernel [default: 20 in text, all in CSV and JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    /// The shader clock's rate, for --format perfetto [default: from the trace]
    #[arg(long, value_name = "MHZ", value_parser = megahertz)]
    clock_mhz: Option<f64>,

    /// Keep only these dispatches
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    dispatch: Vec<u64>,

    /// Keep only these shader engines
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    se: Vec<u32>,

    /// Keep only these compute units
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    cu: Vec<u8>,

    /// Keep only these SIMDs
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    simd: Vec<u8>,

    /// Keep only these wave slots
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    wave: Vec<u8>,
}

fn megahertz(text: &str) -> Result<f64, &'static str> {
    let rate = text.parse().ok().filter(|mhz| (10.0..=100_000.0).contains(mhz));
    rate.ok_or("expected a rate in MHz from 10 to 100000, such as 2100")
}

impl Args {
    pub fn run(self, console: &mut Console) -> anyhow::Result<()> {
        let (capture, mut notes) = (console.open(&self.paths)?, Vec::new());
        let write = |out: &mut dyn Write| self.write(&capture, out, &mut notes);
        let out = self.out.as_deref().unwrap_or("-".as_ref());
        let outcome = console.save(out, |head| self.format.wrote(head), write);
        console.notes(&notes);
        outcome
    }

    fn query(&self) -> MarkersQuery {
        let (engines, cus) = (self.se.clone(), self.cu.clone());
        let waves = Filter { engines, cus, simds: self.simd.clone(), waves: self.wave.clone() };
        MarkersQuery { dispatches: self.dispatch.clone(), waves }
    }

    fn write(
        &self,
        capture: &Capture,
        out: &mut dyn Write,
        notes: &mut Vec<Note>,
    ) -> anyhow::Result<()> {
        if matches!(self.format, Format::Perfetto | Format::Addresses) {
            return self.stream(capture, out, notes);
        }
        // A page sums up the rows that it leaves out, and a flame graph needs them all.
        let top = self.top.filter(|_| matches!(self.format, Format::Json | Format::Csv));
        let marked = capture.markers(&self.query())?.top(top);
        notes.extend(marked.notes.iter().cloned().chain(marked.left_out.note()));
        let stacks = || {
            let stacks = markers::stacks(marked.dispatches.iter().flat_map(|it| &it.kernels));
            ensure!(
                !stacks.is_empty(),
                "there are markers, but no time in any scope; --format text shows the rest"
            );
            Ok(stacks)
        };
        Ok(match self.format {
            Format::Json => json::write(out, &marked),
            Format::Csv => markers::csv_table(&marked).write_csv(out),
            Format::Folded => stacks()?.write_folded(out),
            Format::Svg => stacks()?.write_svg(out, TITLE, "cycles"),
            Format::Speedscope => stacks()?.write_speedscope(out, TITLE),
            _ => markers::page(&marked, self.top.unwrap_or(PAGE_ROWS)).write(out),
        }?)
    }

    fn stream(
        &self,
        capture: &Capture,
        out: &mut dyn Write,
        notes: &mut Vec<Note>,
    ) -> anyhow::Result<()> {
        if self.format == Format::Perfetto {
            let mut timeline = Timeline::new(out, self.clock_mhz);
            *notes = capture.stream_markers(&self.query(), &mut timeline)?.notes;
            notes.extend(timeline.finish()?);
            return Ok(());
        }
        let mut addresses = Addresses::new(out);
        let marked = capture.stream_markers(&self.query(), &mut addresses)?;
        notes.clone_from(&marked.notes);
        let mut kernels = marked.dispatches.iter().flat_map(|profile| &profile.kernels);
        ensure!(
            kernels.any(|kernel| !kernel.memory_instructions.is_empty()),
            "there are markers, but no addresses; build with SQTT_TRACE_ADDRESSES=memory,lds set"
        );
        Ok(addresses.finish(&marked)?)
    }
}
