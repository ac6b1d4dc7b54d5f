//! `wavelens report`

use std::path::PathBuf;

use anyhow::Context;
use wavelens_api::report::ReportQuery;
use wavelens_core::AtPath;
use wavelens_output::escape;
use wavelens_report::is_report;

use super::selection::SelectionFlags;
use crate::console::{Console, is_stdout};

/// Write everything about a capture as one HTML page, which needs no server or network
///
/// The page has the findings, the source beside the listing, a wave timeline, counters with the
/// roofline, flame graphs, and the GPU's time by step and operator, as far as the capture holds them.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  wavelens report profile/ -o report.html\n  \
    wavelens report after/ --baseline before/ --source-root src/ -o change.html")]
pub struct Args {
    /// Thread traces, counters, PC samples, timelines, code objects, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The page to write, or - for standard output
    #[arg(
        short,
        long,
        visible_alias = "output",
        value_name = "FILE",
        default_value = "wavelens-report.html"
    )]
    out: PathBuf,

    /// Compare with this earlier capture; may be repeated for one that is in several places
    #[arg(long, value_name = "PATH")]
    baseline: Vec<PathBuf>,

    /// Follow a series of versions: the earlier captures, oldest first. The last is the baseline
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with = "baseline")]
    series: Vec<PathBuf>,

    /// Put the source files that are found in this folder into the page; may be repeated
    #[arg(long, value_name = "DIR")]
    source_root: Vec<PathBuf>,

    /// Put about this many executed instructions into the wave timeline
    #[arg(long, value_name = "N", default_value_t = ReportQuery::default().wave_instructions,
        value_parser = clap::value_parser!(u64).range(..=50_000_000))]
    wave_instructions: u64,

    /// The GPU whose peaks are the roofs of operators, such as MI300X [default: from the timeline]
    #[arg(long, value_name = "NAME")]
    gpu: Option<String>,

    #[command(flatten)]
    selection: SelectionFlags,
}

impl Args {
    pub fn run(self, console: &mut Console) -> anyhow::Result<()> {
        let query = ReportQuery {
            selection: self.selection.selection(),
            source_roots: self.source_root,
            wave_instructions: self.wave_instructions,
            gpu: self.gpu,
        };
        let capture = console.open(&self.paths)?;
        let baseline = (!self.baseline.is_empty()).then(|| console.open(&self.baseline));
        let baseline = baseline.map(|it| it.context("--baseline"));
        let series = self.series.iter().map(|path| console.open([path]).context("--series"));
        let earlier: Vec<_> = series.chain(baseline).collect::<Result<_, _>>()?;
        let report = capture.report_after(&query, &Vec::from_iter(&earlier))?;
        console.notes(&report.notes);
        console.save(&self.out, is_report, |out| Ok(wavelens_report::write(out, &report)?))?;
        if is_stdout(&self.out) || !self.out.is_file() {
            return Ok(());
        }

        let megabytes = self.out.metadata().at(&self.out)?.len() as f64 / 1e6;
        let mut lines = vec![format!("Wrote {} ({megabytes:.1} MB).", self.out.display())];
        lines.extend_from_slice(&report.contents);
        lines.extend(
            report.sources.iter().map(|source| {
                format!("  embedded {} as {}", source.path.display(), source.original)
            }),
        );
        Ok(lines
            .iter()
            .try_for_each(|line| writeln!(console.out(), "{}", escape::terminal(line)))?)
    }
}
