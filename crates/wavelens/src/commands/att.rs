//! `wavelens att`

use std::path::PathBuf;

use anyhow::ensure;
use wavelens_api::att::Conversion;
use wavelens_core::Note;
use wavelens_output::{att, json};

use crate::console::{Console, is_stdout};

/// Decode thread traces into the viewer's folders and stats CSVs
///
/// Reads what `rocprofv3 --att` leaves, or folders that were decoded before. Prints each
/// dispatch's health and its costliest instructions.
#[derive(clap::Parser)]
#[command(after_help = "Example:\n  wavelens att profile/ -o decoded/")]
pub struct Args {
    /// Traces, code objects, listings, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The folder to write into
    #[arg(
        short,
        long,
        visible_short_alias = 'd',
        visible_alias = "dir",
        default_value = "wavelens-out"
    )]
    out: PathBuf,

    /// The files to write: json is the viewer's folder, csv the stats
    #[arg(long, value_delimiter = ',', ignore_case = true, default_value = "json,csv")]
    formats: Vec<Files>,

    /// Name the folders ui_output_<NAME><dispatch>
    #[arg(long, value_name = "NAME")]
    base_name: Option<String>,

    /// Leave packed markers as they are, with their times of arrival
    #[arg(long)]
    no_decode_markers: bool,

    /// A folder from which source files may be copied, besides the capture's own; may be repeated
    #[arg(long, value_name = "DIR")]
    source_root: Vec<PathBuf>,

    /// Decode everything, but write no file
    #[arg(long)]
    dry_run: bool,

    /// Show this many instructions of each dispatch
    #[arg(long, value_name = "N", default_value_t = 5)]
    top: usize,

    /// How to print the results
    #[arg(long, default_value = "text", default_value_if("json", "true", "json"))]
    format: Format,

    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,

    /// Ignored: the decoder is built in
    #[arg(long, value_name = "DECODER")]
    lib: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Files {
    Json,
    Csv,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Args {
    pub fn run(self, console: &mut Console) -> anyhow::Result<()> {
        ensure!(
            !is_stdout(&self.out),
            "-o names a folder here, which cannot go to standard output"
        );
        let conversion = Conversion {
            out: self.out,
            json: self.formats.contains(&Files::Json),
            csv: self.formats.contains(&Files::Csv),
            base_name: self.base_name,
            decode_markers: !self.no_decode_markers,
            source_roots: self.source_root,
            dry_run: self.dry_run,
        };
        let mut decoded =
            console.once(|it| Ok(it.open(&self.paths)?.att(&conversion, self.top)?))?;
        let ignored = "--lib is ignored, as wavelens has its own decoder";
        decoded.notes.extend(self.lib.map(|_| Note::new("flag_ignored", ignored)));
        console.notes(&decoded.notes);
        match self.format {
            Format::Text => att::page(&decoded).write(console.out())?,
            Format::Json => json::write(console.out(), &decoded)?,
        }
        console.notes(decoded.dispatches.iter().flat_map(|dispatch| &dispatch.notes));
        Ok(())
    }
}
