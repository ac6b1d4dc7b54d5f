//! `wavelens counters`: hardware counters to metrics and a roofline.

mod database;
mod flags;
mod plan;

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use wavelens_core::Note;
use wavelens_counters::{
    Analysis, Catalogue, Explanation, Kernel, Roofline, Selection, System, Values, Workload,
    find_sources,
};
use wavelens_inputs::find_files;
use wavelens_output::counters::{Report, Style, csv, json, svg, text};
use wavelens_output::page::Markup;
use wavelens_output::whole_file;

pub use self::flags::Flags;
use self::flags::{Destination, Format};
use self::plan::Plan;
use crate::console::Console;

const DEFAULT_KERNELS: usize = 10;

/// A workload with what the flags choose of it.
struct Subject {
    workload: Workload,
    selection: Selection,
    catalogue: Catalogue,
}

/// What was computed for one subject.
struct Findings<'a> {
    focus: Option<&'a Kernel>,
    values: Option<Values<'a>>,
    roofline: Option<Roofline>,
    explanations: Vec<Explanation>,
    notes: Vec<Note>,
}

pub fn run(flags: &Flags, console: &mut Console) -> Result<()> {
    if let Some(Some(arch)) = &flags.list_metrics {
        let is_known = flags.config_dir.is_some() || Catalogue::covers(Some(arch));
        ensure!(
            is_known,
            "no built-in metrics for {arch:?}; try gfx908, gfx90a, gfx942, gfx950 or gfx1151"
        );
        return list_metrics(flags, catalogue(flags, &System::of_arch(arch))?, console);
    }
    let plan = Plan::new(flags)?;
    let tables = database::destination(flags);
    tables.iter().try_for_each(wavelens_export::Destination::check)?;
    let paths = [&flags.paths[..], &flags.flagged_paths].concat();
    let mut subjects = load(flags, &paths, console)?;
    if flags.list_metrics.is_some() {
        return list_metrics(flags, subjects.swap_remove(0).catalogue, console);
    }
    if let Some(destination) = &tables {
        flags.roofline_svg.iter().try_for_each(|path| draw(flags, path, &subjects))?;
        return database::write(&subjects, &plan.request, destination, console);
    }
    let analyses = subjects.iter().map(|s| plan.analysis(&s.workload, &s.catalogue, &s.selection));
    let analyses: Vec<Option<Analysis<'_>>> = analyses.collect::<Result<_>>()?;
    let namesake = plan.is_comparison.then(|| &*subjects[0].selection.kernels[0].name);
    let pairs = || subjects.iter().zip(&analyses);
    let findings =
        pairs().map(|(subject, analysis)| find(flags, &plan, subject, analysis.as_ref(), namesake));
    let findings: Vec<Findings<'_>> = findings.collect::<Result<_>>()?;

    let baseline = findings[0]
        .values
        .as_ref()
        .filter(|_| plan.is_comparison)
        .map(|v| (&subjects[0].workload, v));
    let report = |(at, ((subject, analysis), found))| {
        let report = report(flags, &plan, subject, analysis, found);
        match baseline {
            Some(_) if at > 0 => Report { baseline, ..report },
            // People read the baseline's values in the comparison.
            Some(_) if flags.format != Format::Json => Report { values: None, ..report },
            _ => report,
        }
    };
    let reports: Vec<_> = pairs().zip(&findings).enumerate().map(report).collect();
    if let Some(path) = &flags.roofline_svg {
        draw(flags, path, &subjects)?;
    }
    deliver(flags, &reports, console)?;
    for Report { workload, notes, .. } in &reports {
        let place = if reports.len() > 1 {
            format!("{}: ", workload.path.display())
        } else {
            String::new()
        };
        console.notes(&Vec::from_iter(
            notes.iter().map(|n| Note::new(n.code, format!("{place}{}", n.message))),
        ));
    }
    Ok(())
}

fn catalogue(flags: &Flags, system: &System) -> Result<Catalogue> {
    Ok(match &flags.config_dir {
        Some(folder) => Catalogue::from_panel_files(folder, system)?,
        None => Catalogue::builtin(system.arch()),
    })
}

fn load(flags: &Flags, paths: &[PathBuf], console: &mut Console) -> Result<Vec<Subject>> {
    ensure!(
        !paths.is_empty(),
        "name a workload's folder, before any flag that takes several values"
    );
    let specs = flags.specs.specs();
    let mut subjects = Vec::new();
    for (at, path) in paths.iter().enumerate() {
        let mut notes = Vec::new();
        let sources = find_sources(&find_files(std::slice::from_ref(path), &mut notes)?);
        console.notes(&notes);
        if sources.is_empty() {
            bail!(
                "{}: found no counters; expected pmc_perf.csv or results_*.csv from \
                 `rocprof-compute profile`, or *counter_collection.csv or a database from \
                 `rocprofv3 --pmc`",
                path.display()
            );
        }
        let mut filter = flags.filters.for_path(at, paths.len());
        if flags.list_stats {
            filter.kernels.clear();
        }
        let loaded =
            sources.iter().map(|source| source.load(&specs)).collect::<Result<Vec<_>, _>>()?;
        let mut workloads: Vec<Workload> = loaded.into_iter().flatten().collect();
        // GPUs of different kinds are different workloads, so naming a GPU may leave some out.
        let has_gpu = |w: &Workload| w.dispatches().iter().any(|d| filter.gpus.contains(&d.gpu));
        if workloads.iter().any(has_gpu) {
            workloads.retain(has_gpu);
        }
        if let ([first, _, ..], [_, _, ..]) = (&workloads[..], paths) {
            let (path, first) = (path.display(), first.path.display());
            bail!(
                "{path} holds {} workloads; to compare, name one, such as {first}",
                workloads.len()
            );
        }
        for workload in workloads {
            let (selection, catalogue) =
                (workload.select(&filter)?, catalogue(flags, &workload.system)?);
            subjects.push(Subject { workload, selection, catalogue });
        }
    }
    Ok(subjects)
}

/// An overview is of the top kernel, or of the one called `namesake` if there is one.
fn find<'a>(
    flags: &Flags,
    plan: &Plan,
    Subject { workload, selection, catalogue }: &'a Subject,
    analysis: Option<&'a Analysis<'a>>,
    namesake: Option<&str>,
) -> Result<Findings<'a>> {
    let kernels = &selection.kernels;
    let has_focus = plan.is_overview && (kernels.len() == 1 || !flags.filters.picks_dispatches());
    let focus = kernels.iter().find(|kernel| Some(&*kernel.name) == namesake).or(kernels.first());
    let focus = focus.filter(|_| has_focus);
    let values =
        analysis.map(|analysis| analysis.evaluate(focus.map_or(&selection.rows, |k| &k.rows)));
    let placed =
        if plan.is_overview { focus.map(std::slice::from_ref) } else { Some(&kernels[..]) };
    let roofline =
        placed.filter(|_| plan.shows_roofline).map(|kernels| Roofline::new(workload, kernels));
    let explain =
        |name: &String| Explanation::new(workload, catalogue, &plan.request, name, &selection.rows);
    let explanations: Vec<_> = flags.explain.iter().map(explain).collect::<Result<_, _>>()?;

    let mut notes = [&workload.notes[..], &selection.notes].concat();
    notes.extend(analysis.iter().flat_map(|analysis| analysis.notes.clone()));
    notes.extend(values.iter().flat_map(Values::notes));
    notes.extend(roofline.iter().flat_map(|roofline| roofline.notes.clone()));
    notes.extend(explanations.iter().flat_map(|explanation| explanation.notes.clone()));
    let mut seen = HashSet::new();
    notes.retain(|note| seen.insert(note.message.clone()));
    Ok(Findings { focus, values, roofline, explanations, notes })
}

fn report<'a>(
    flags: &Flags,
    plan: &Plan,
    subject: &'a Subject,
    analysis: &'a Option<Analysis<'a>>,
    found: &'a Findings<'a>,
) -> Report<'a> {
    Report {
        workload: &subject.workload,
        selection: &subject.selection,
        normalization: flags.normal_unit,
        is_overview: plan.is_overview,
        shows_system: plan.shows_system,
        shows_kernels: plan.shows_kernels,
        values: found.values.as_ref().filter(|_| plan.shows_values),
        focus: found.focus,
        baseline: None,
        per_kernel: analysis.as_ref().filter(|_| flags.per_kernel),
        per_dispatch: analysis.as_ref().filter(|_| flags.per_dispatch),
        roofline: found.roofline.as_ref(),
        explanations: &found.explanations,
        notes: &found.notes,
    }
}

fn style(flags: &Flags) -> Style {
    Style {
        markup: if flags.format == Format::Markdown { Markup::Markdown } else { Markup::Text },
        decimals: flags.decimal.into(),
        time_unit: flags.time_unit,
        max_kernels: flags.max_stat_num.or((!flags.list_stats).then_some(DEFAULT_KERNELS)),
    }
}

fn list_metrics(flags: &Flags, catalogue: Catalogue, console: &mut Console) -> Result<()> {
    let Catalogue { mut metrics, notes, .. } = catalogue;
    if let Some(block) = flags.blocks.iter().find(|block| !metrics.iter().any(|m| m.is_in(block))) {
        bail!("no panel, table or metric is called {block:?}");
    }
    metrics.retain(|m| flags.blocks.is_empty() || flags.blocks.iter().any(|block| m.is_in(block)));
    match flags.format {
        Format::Json => json::write_catalogue(console.out(), &metrics)?,
        Format::Csv => csv::write_catalogue(console.out(), &metrics)?,
        Format::Text | Format::Markdown => {
            text::write_catalogue(console.out(), &metrics, style(flags))?
        }
    }
    console.notes(&notes);
    Ok(())
}

fn deliver(flags: &Flags, reports: &[Report<'_>], console: &mut Console) -> Result<()> {
    let write = |out: &mut dyn Write| match flags.format {
        Format::Json => json::write(out, reports),
        Format::Csv => csv::write(out, reports),
        Format::Text | Format::Markdown => text::write(out, reports, style(flags)),
    };
    match (flags.output_format, &flags.output_name) {
        (Destination::Txt, Some(name)) => save(&with_extension(name, "txt"), text::TITLE, write),
        (_, Some(_)) => bail!("--output-name needs --output-format txt, csv or db"),
        (_, None) => Ok(write(console.out())?),
    }
}

fn with_extension(name: &Path, extension: &str) -> PathBuf {
    let is_whole = name.extension().is_some_and(|own| own == extension);
    if is_whole { name.to_owned() } else { name.with_added_extension(extension) }
}

fn draw(flags: &Flags, path: &Path, subjects: &[Subject]) -> Result<()> {
    let [Subject { workload, selection, .. }] = subjects else {
        bail!("--roofline-svg draws one workload, but there are {}; name one", subjects.len());
    };
    let (roofline, title) =
        (Roofline::new(workload, &selection.kernels), workload.path.to_string_lossy());
    let has_flops = roofline.kernels.iter().any(|kernel| kernel.gflops.is_some());
    ensure!(
        has_flops,
        "{title}: no counters of floating-point operations were collected, so there is no roofline to draw"
    );
    let most = flags.max_stat_num.unwrap_or(DEFAULT_KERNELS);
    save(path, svg::START, |out| svg::write(out, &title, &roofline, &selection.kernels, most))
}

/// Replaces only a file that begins with `start`, as ours do.
fn save(
    path: &Path,
    start: &str,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    whole_file::write(path, |head| head.starts_with(start.as_bytes()), fill)
        .with_context(|| path.display().to_string())
}
