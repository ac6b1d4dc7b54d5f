//! `wavelens markers`

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{bail, ensure};
use rayon::prelude::*;
use wavelens_core::{Note, counted};
use wavelens_inputs::AtPath;
use wavelens_output::markers::{self, Addresses, Timeline};
use wavelens_output::whole_file;
use wavelens_sqtt::markers::{Filter, Markers, Profile};
use wavelens_sqtt::{Dispatch, Error, Progress, find_dispatches};

use crate::console::Console;

const HOW_TO_GET_MARKERS: &str = "build the kernel with AMD's SQTT marker plugin (hipcc \
    -DSQTT_ENABLED=1 -fpass-plugin=libsqttinstrumentpass.so), either with \
    SQTT_INSTRUMENT_FUNCTIONS=10 set or with sqtt_marker_enter(\"name\") and \
    sqtt_marker_exit(\"name\") around its parts, and capture it with `rocprofv3 --att`";

/// Show the time in a kernel's marked scopes: a tree, a flame graph, a timeline, address traces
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

    /// In text, show this many scopes, points and memory instructions of each kernel
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,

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

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A tree of scopes, with the pattern of each traced memory instruction
    Text,
    /// The same in full
    Json,
    /// A row for each scope
    Csv,
    /// Lines of `stack cycles`, for flame-graph tools
    Folded,
    /// An interactive flame graph
    Svg,
    /// A profile for speedscope
    Speedscope,
    /// A timeline of every wave, for Perfetto
    Perfetto,
    /// Every traced memory access, and each instruction's pattern, as JSON
    Addresses,
}

fn megahertz(text: &str) -> Result<f64, &'static str> {
    let rate = text.parse().ok().filter(|mhz| (10.0..=100_000.0).contains(mhz));
    rate.ok_or("expected a rate in MHz from 10 to 100000, such as 2100")
}

impl Format {
    /// Whether a file that begins with `head` is an earlier output in this format.
    fn wrote(self, head: &[u8]) -> bool {
        let head = String::from_utf8_lossy(head);
        let (start, sign) = match self {
            Self::Text => ("Dispatch ", " on agent "),
            Self::Json => ("{", "\"unmatched_exits\""),
            Self::Csv => ("agent,dispatch,kernel,stack,", ""),
            Self::Folded => return is_folded(&head),
            Self::Svg => ("<?xml", "Flame graph stack visualization"),
            Self::Speedscope => ("{", r#""exporter":"wavelens""#),
            Self::Perfetto => (r#"{"displayTimeUnit":"ns""#, r#""args":{"name":"dispatch "#),
            Self::Addresses => (r#"{"schema":"#, r#""accesses":["#),
        };
        head.starts_with(start) && head.contains(sign)
    }
}

fn is_folded(head: &str) -> bool {
    let whole_lines = head.rsplit_once('\n').map_or(head, |(whole, _)| whole);
    let mut last_words = whole_lines.split('\n').map(|line| line.rsplit_once(' '));
    last_words.all(|words| words.is_some_and(|(_, last)| last.parse::<u64>().is_ok()))
}

/// The dispatches to go through, and what is learnt on the way.
struct Job<'a> {
    args: &'a Args,
    dispatches: Vec<Dispatch>,
    filter: Filter,
    notes: Vec<Note>,
}

impl Args {
    pub fn run(self, console: &mut Console) -> anyhow::Result<()> {
        let mut notes = Vec::new();
        let dispatches = self.dispatches(&mut notes);
        console.notes(&notes);
        let (engines, cus) = (self.se.clone(), self.cu.clone());
        let filter = Filter { engines, cus, simds: self.simd.clone(), waves: self.wave.clone() };
        let shown = notes.len();
        let mut job = Job { args: &self, dispatches: dispatches?, filter, notes };

        let bar = console.progress("Decoding", job.dispatches.iter().map(Dispatch::bytes).sum());
        let mut write = |out: &mut dyn Write| job.write(out, &|bytes| bar.inc(bytes));
        let outcome = match &self.out {
            None => write(console.out()),
            Some(path) => {
                let mut failure = None;
                let written = whole_file::write(
                    path,
                    |head| self.format.wrote(head),
                    |out| {
                        failure = write(out).err();
                        failure.as_ref().map_or(Ok(()), |_| Err(io::ErrorKind::Other.into()))
                    },
                );
                failure.map_or_else(|| Ok(written.at(path)?), Err)
            }
        };
        drop(bar);
        console.notes(&job.notes[shown..]);
        outcome
    }

    fn dispatches(&self, notes: &mut Vec<Note>) -> anyhow::Result<Vec<Dispatch>> {
        let mut dispatches =
            find_dispatches(&wavelens_inputs::find_files(&self.paths, notes)?, notes);
        if dispatches.is_empty() {
            return Err(Error::no_trace(&self.paths).into());
        }
        let is_there = |number: &&u64| dispatches.iter().any(|known| known.number == **number);
        if let Some(missing) = self.dispatch.iter().find(|number| !is_there(number)) {
            let known: Vec<_> = dispatches.iter().take(20).map(|d| d.number.to_string()).collect();
            bail!("there is no dispatch {missing}; the capture has {}", known.join(", "));
        }
        dispatches
            .retain(|known| self.dispatch.is_empty() || self.dispatch.contains(&known.number));
        Ok(dispatches)
    }
}

impl Job<'_> {
    fn write(&mut self, out: &mut dyn Write, progress: Progress<'_>) -> anyhow::Result<()> {
        const TITLE: &str = "Cycles in marked scopes, summed over waves";
        let stacks = |profiles: Vec<Profile>| {
            let stacks = markers::stacks(profiles.iter().flat_map(|profile| &profile.kernels));
            ensure!(
                !stacks.is_empty(),
                "there are markers, but no time in any scope; --format text shows the rest"
            );
            Ok(stacks)
        };
        match self.args.format {
            Format::Text => markers::write_text(out, &self.sum(progress)?, self.args.top)?,
            Format::Json => markers::write_json(out, &self.sum(progress)?, &self.notes)?,
            Format::Csv => markers::write_csv(out, &self.sum(progress)?)?,
            Format::Folded => stacks(self.sum(progress)?)?.write_folded(out)?,
            Format::Svg => stacks(self.sum(progress)?)?.write_svg(out, TITLE, "cycles")?,
            Format::Speedscope => stacks(self.sum(progress)?)?.write_speedscope(out, TITLE)?,
            Format::Perfetto => {
                let mut timeline = Timeline::new(out, self.args.clock_mhz);
                self.stream(progress, |markers, filter| timeline.add(markers, filter))?;
                self.notes.extend(timeline.finish()?);
            }
            Format::Addresses => {
                let mut addresses = Addresses::new(out);
                let profiles =
                    self.stream(progress, |markers, filter| addresses.add(markers, filter))?;
                let mut kernels = profiles.iter().flat_map(|profile| &profile.kernels);
                ensure!(
                    kernels.any(|kernel| !kernel.memory_instructions.is_empty()),
                    "there are markers, but no addresses; build with SQTT_TRACE_ADDRESSES=memory,lds set"
                );
                addresses.finish(&profiles, &self.notes)?;
            }
        }
        Ok(())
    }

    /// Sums all dispatches, in parallel.
    fn sum(&mut self, progress: Progress<'_>) -> anyhow::Result<Vec<Profile>> {
        let profile = |dispatch| Markers::read(dispatch, progress)?.profile(&self.filter);
        let profiles: Vec<_> = self.dispatches.par_iter().map(profile).collect();
        self.with_markers(profiles.into_iter().collect::<Result<_, _>>()?)
    }

    /// Hands the dispatches to `add`, one at a time.
    fn stream(
        &mut self,
        progress: Progress<'_>,
        mut add: impl FnMut(&mut Markers<'_>, &Filter) -> io::Result<Profile>,
    ) -> anyhow::Result<Vec<Profile>> {
        let profile = |dispatch| Ok(add(&mut Markers::read(dispatch, progress)?, &self.filter)?);
        let profiles = self.dispatches.iter().map(profile).collect::<anyhow::Result<_>>()?;
        self.with_markers(profiles)
    }

    /// Takes down the notes of `profiles`, and keeps those that have markers. There must be one.
    fn with_markers(&mut self, mut profiles: Vec<Profile>) -> anyhow::Result<Vec<Profile>> {
        let of_code = self.dispatches.iter().flat_map(|dispatch| dispatch.library.notes());
        self.notes.extend(of_code.chain(profiles.iter().flat_map(|profile| profile.notes.clone())));
        let mut seen = HashSet::new();
        self.notes.retain(|note| seen.insert(note.message.clone()));
        if profiles.iter().all(|profile| profile.kernels.is_empty()) {
            bail!(self.why_none(&profiles));
        }
        let all = profiles.len();
        profiles.retain(|profile| !profile.kernels.is_empty());
        if profiles.len() < all {
            let text =
                format!("no markers in {} of {}", all - profiles.len(), counted(all, "dispatch"));
            self.notes.push(Note::new("markers_absent", text));
        }
        Ok(profiles)
    }

    fn why_none(&self, profiles: &[Profile]) -> String {
        let paths: Vec<_> = self.args.paths.iter().map(|path| path.to_string_lossy()).collect();
        let has_words = profiles.iter().any(|profile| profile.words > 0);
        let remedy = if has_words && self.filter != Filter::default() {
            "none is from a wave that passes --se, --cu, --simd and --wave; the threads of --format \
             perfetto show where waves ran"
        } else if profiles.iter().any(|profile| profile.has_names) {
            "the code was built with some, but no traced wave sent one; trace a kernel that has \
             them, on a compute unit that SQTT_SCOPE_CU allowed when it was built"
        } else {
            HOW_TO_GET_MARKERS
        };
        format!("no markers in {}: {remedy}", paths.join(", "))
    }
}
