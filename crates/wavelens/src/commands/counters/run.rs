//! Asks the query that the flags make, and sends the answer where they say.

use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use wavelens_api::Top;
use wavelens_api::counters::{Counters, MetricList, Parts};
use wavelens_export::Destination;
use wavelens_output::counters::{csv, svg, text};
use wavelens_output::{escape, json};

use super::flags::{DEFAULT_KERNELS, Flags, OutputFormat};
use crate::commands::format::Format;
use crate::console::{Console, is_stdout};

pub fn run(flags: &Flags, console: &mut Console) -> Result<()> {
    if let Some(Some(arch)) = &flags.list_metrics {
        return list(flags, MetricList::of_arch(arch, &flags.query(0))?, console);
    }
    flags.check()?;
    let tables = tables(flags);
    tables.iter().try_for_each(Destination::check)?;
    let mut sides = Vec::new();
    for (at, path) in flags.paths().enumerate() {
        sides.push((console.open([path])?, flags.query(at)));
    }
    if flags.list_metrics.is_some() {
        return list(flags, sides[0].0.list_metrics(&sides[0].1)?, console);
    }
    let mut counters = Counters::compare(&Vec::from_iter(sides.iter().map(|it| (&it.0, &it.1))))?;
    flags.roofline_svg.iter().try_for_each(|path| draw(flags, path, &counters, console))?;
    match flags.top() {
        Some(top) if flags.format.is_for_scripts() => counters.keep_top(top),
        Some(top) => counters.keep_top_parts(top),
        None => {}
    }

    let parts: usize = counters.workloads.iter().flat_map(|it| it.parts()).map(Parts::count).sum();
    if parts > 0 {
        counters.watch(console.counting("Evaluating", parts));
    }
    let mut notes = counters.notes.clone();
    notes.extend(counters.left_out.note());
    if let Some(tables) = &tables {
        let written = tables.write(|tables| counters.write(tables))?;
        writeln!(console.out(), "Wrote {}", escape::terminal(&written.path.to_string_lossy()))?;
        notes.extend(written.notes);
    } else {
        deliver(flags, &counters, console)?;
        notes.extend(counters.workload_notes());
    }
    console.notes(&notes);
    Ok(())
}

fn list(flags: &Flags, list: MetricList, console: &mut Console) -> Result<()> {
    let list = &list.top(flags.top());
    match flags.format {
        Format::Json => json::write(console.out(), list)?,
        Format::Csv => csv::write_list(console.out(), list)?,
        Format::Text | Format::Markdown => text::write_list(console.out(), list, flags.style())?,
    }
    console.notes(list.notes.iter().chain(&list.left_out.note()));
    Ok(())
}

fn deliver(flags: &Flags, counters: &Counters, console: &mut Console) -> Result<()> {
    let write = |out: &mut dyn Write| match flags.format {
        Format::Json => json::write(out, counters),
        Format::Csv => csv::write(out, counters),
        Format::Text | Format::Markdown => text::write(out, counters, flags.style()),
    };
    let path = with_extension(flags.output_name.as_deref().unwrap_or("-".as_ref()), "txt");
    console.save(&path, |head| head.starts_with(text::TITLE.as_bytes()), |out| Ok(write(out)?))
}

/// Where rocprof-compute's tables go, if the flags ask for them.
fn tables(flags: &Flags) -> Option<Destination> {
    // As in rocprof-compute, a run without a name never meets an earlier one.
    let unique = || format!("rocprof_compute_{:08x}", RandomState::new().hash_one(()) as u32);
    let name = || flags.output_name.clone().unwrap_or_else(|| PathBuf::from(unique()));
    match flags.output_format {
        OutputFormat::Db => Some(Destination::Sqlite(with_extension(&name(), "db"))),
        OutputFormat::Csv => Some(Destination::Csv(name())),
        OutputFormat::Stdout | OutputFormat::Txt => None,
    }
}

fn with_extension(name: &Path, extension: &str) -> PathBuf {
    let is_whole = is_stdout(name) || name.extension().is_some_and(|own| own == extension);
    if is_whole { name.to_owned() } else { name.with_added_extension(extension) }
}

fn draw(flags: &Flags, path: &Path, counters: &Counters, console: &mut Console) -> Result<()> {
    let ([workload], most) = (&counters.workloads[..], flags.max_stat_num) else {
        let count = counters.workloads.len();
        bail!("--roofline-svg draws one workload, but there are {count}; name one");
    };
    let (roofline, most) = (workload.plot()?, most.unwrap_or(DEFAULT_KERNELS));
    let write = |out: &mut dyn Write| {
        Ok(svg::write(out, &workload.path, &roofline, &workload.kernels, most)?)
    };
    console.save(path, |head| head.starts_with(svg::START.as_bytes()), write)
}
