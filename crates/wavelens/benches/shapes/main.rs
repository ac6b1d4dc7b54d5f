//! Times every command on inputs of unusual shapes, and prints each figure beside its target.
//!
//! ```sh
//! cargo bench --bench shapes -- [--capture CAPTURE] [SHAPE...]
//! ```
//!
//! The shapes are `viewer`, `raw-dispatches`, `viewer-dispatches`, `persistent`, `ranks`, `files`,
//! `timelines` and `assembly`. `viewer` grows the largest trace of `CAPTURE`, or else that of the demo.

#[path = "../common/mod.rs"]
mod common;
#[path = "../att/grow.rs"]
mod grow;
mod inputs;

use std::io::{self, Write};
use std::path::Path;
use std::{env, fs};

use anyhow::{Result, ensure};

use self::common::{Cost, measure};
use self::grow::Grown;
use self::inputs::Timeline;

const DISPATCHES: usize = 5000;
const FILES: usize = 200_000;
const ROUNDS: usize = 3;
/// A command that takes longer is run only once.
const SHORT_S: f64 = 3.0;
const MOST_MB: f64 = 300.0;

type Shape = fn(&Path) -> Result<()>;

const SHAPES: [(&str, Shape); 8] = [
    ("viewer", viewer),
    ("persistent", persistent),
    ("raw-dispatches", raw_dispatches),
    ("viewer-dispatches", viewer_dispatches),
    ("ranks", ranks),
    ("files", files),
    ("timelines", timelines),
    ("assembly", assembly),
];

fn main() -> Result<()> {
    let (arguments, demo) = (common::arguments(), tempfile::tempdir()?);
    let (capture, chosen) = match &arguments[..] {
        [flag, capture, chosen @ ..] if flag == "--capture" => (fs::canonicalize(capture)?, chosen),
        chosen => (wavelens_api::write_example(demo.path()).map(|()| demo.path().into())?, chosen),
    };
    for name in chosen {
        ensure!(SHAPES.iter().any(|shape| shape.0 == name), "there is no shape called {name}");
    }
    writeln!(
        io::stdout(),
        "| Command | Time | CPU | Peak memory | Target |\n|---|--:|--:|--:|---|"
    )?;
    for (_, shape) in SHAPES.iter().filter(|it| chosen.is_empty() || chosen.contains(&it.0.into()))
    {
        let scratch = tempfile::tempdir()?;
        env::set_current_dir(&scratch)?;
        shape(&capture)?;
    }
    Ok(())
}

fn run(line: &str) -> Result<Cost> {
    measure(&Vec::from_iter([env!("CARGO_BIN_EXE_wavelens")].into_iter().chain(line.split(' '))))
}

/// Prints the fastest run of `line`, and whether it keeps to these limits.
fn time(line: &str, most_s: Option<f64>, most_mb: Option<f64>) -> Result<Cost> {
    let mut best = run(line)?;
    for _ in 1..if best.wall_s < SHORT_S { ROUNDS } else { 1 } {
        best = Some(run(line)?).filter(|cost| cost.wall_s < best.wall_s).unwrap_or(best);
    }
    let Cost { wall_s, cpu_s, peak_mb } = best;
    let verdict = |is_met| if is_met { "met" } else { "MISSED" };
    let seconds = most_s.map(|most| format!("{most:.2} s: {}", verdict(wall_s <= most)));
    let memory = most_mb.map(|most| format!("{most} MB: {}", verdict(peak_mb <= most)));
    let targets = Vec::from_iter(seconds.into_iter().chain(memory)).join("; ");
    writeln!(
        io::stdout(),
        "| `{line}` | {wall_s:.2} s | {cpu_s:.2} s | {peak_mb:.0} MB | {targets} |"
    )?;
    Ok(best)
}

/// Times each of the `commands`, in which `@` stands for `input`.
fn time_each(input: &str, commands: &[&str], most_mb: Option<f64>) -> Result<()> {
    commands.iter().try_for_each(|it| time(&it.replace('@', input), None, most_mb).map(drop))
}

const OF_ANY_INPUT: [&str; 4] =
    ["summary @", "diff @ @", "report @ -o out.html", "export @ -o out.db"];
const OF_TRACES: [&str; 3] = ["hotspots @", "whatif @", "att @ --formats csv -o out"];

fn viewer(capture: &Path) -> Result<()> {
    Grown::from(&capture.to_string_lossy(), 100_000_000)?.write("long-raw".as_ref(), 1)?;
    run("att long-raw -o long-viewer")?;
    let raw = time("summary long-raw", None, None)?;
    time("summary long-viewer", Some(2.0 * raw.wall_s), None).map(drop)
}

fn dispatches(input: &str, most_s_for_a_kernel: Option<f64>) -> Result<()> {
    time(&format!("summary {input} --dispatch 7"), Some(0.3), Some(150.0))?;
    time(&format!("summary {input} -k softmax"), most_s_for_a_kernel, Some(150.0))?;
    time_each(input, &[&OF_ANY_INPUT[..], &OF_TRACES, &["markers @"]].concat(), Some(MOST_MB))
}

fn raw_dispatches(_: &Path) -> Result<()> {
    inputs::raw_dispatches("raw".as_ref(), DISPATCHES, 500)?;
    dispatches("raw", Some(1.0))
}

fn viewer_dispatches(_: &Path) -> Result<()> {
    inputs::raw_dispatches("two".as_ref(), 1, 2000)?;
    run("att two -o folders")?;
    let folder = |number| format!("folders/ui_output_agent_1_dispatch_{number}");
    fs::rename(folder(2), folder(DISPATCHES + 1))?;
    inputs::repeat_viewer_folder("folders".as_ref(), DISPATCHES)?;
    dispatches("folders", None)
}

fn persistent(_: &Path) -> Result<()> {
    inputs::persistent_kernel("persistent".as_ref(), 450_000_000)?;
    let more = ["export @ --format parquet -o tables", "att @ -o viewer", "summary viewer"];
    time_each("persistent", &[&OF_ANY_INPUT[..], &OF_TRACES, &more].concat(), Some(MOST_MB))
}

fn assembly(_: &Path) -> Result<()> {
    inputs::assembly("one-megabyte.s".as_ref(), 1_000_000)?;
    time("isa one-megabyte.s", Some(0.1), None).map(drop)
}

fn ranks(_: &Path) -> Result<()> {
    inputs::counter_ranks("ranks".as_ref(), 80, 500)?;
    time_each("ranks", &[&OF_ANY_INPUT[..], &["counters @"]].concat(), Some(MOST_MB))
}

fn files(_: &Path) -> Result<()> {
    let mixed = [".json", ".csv", ".txt", ".o", ".so", ".s", ""];
    for (input, endings, per_folder) in [
        ("among-objects", &[".o"][..], FILES),
        ("among-json", &[".json"], FILES),
        ("among-a-tree", &mixed, 10),
    ] {
        inputs::unrelated_files(input.as_ref(), FILES, endings, per_folder)?;
        wavelens_api::write_example(&Path::new(input).join("0"))?;
        time(&format!("summary {input}"), Some(1.0), None)?;
    }
    Ok(())
}

fn timelines(_: &Path) -> Result<()> {
    let usual = Timeline { ranks: 1, launches: 100_000, names: 100, depth: 10 };
    for (input, shape) in [
        ("many-names", Timeline { names: usual.launches, ..usual }),
        ("deep-stacks", Timeline { depth: 100_000, ..usual }),
        ("many-ranks", Timeline { ranks: 1000, launches: 100, ..usual }),
        ("usual", usual),
    ] {
        shape.write(input.as_ref())?;
        time_each(input, &[&["digest @", "ops @"], &OF_ANY_INPUT[..]].concat(), None)?;
    }
    Ok(())
}
