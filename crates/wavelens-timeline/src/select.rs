//! Picks the traces out of a list of files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use wavelens_core::counted;
use wavelens_inputs::AtPath;

use crate::read::identify_within;
use crate::{Error, Format, Remarks, file_name, identify, plain_name};

const ENDINGS: [&str; 5] = [".json", "kernel_trace.csv", ".db", ".rpd", ".pftrace"];

/// Those of `files` that are traces, in their order, with one file for each capture.
///
/// rocprofv3 can write one run in several formats, rpd files get exported, and files get unzipped.
/// Taking all of them would count the same time twice, so the others are named in a note.
pub fn select_traces(files: &[PathBuf], remarks: &mut Remarks) -> Vec<PathBuf> {
    let traces = files.iter().filter_map(|file| Some((file, identify(file)?)));
    one_for_each_capture(traces.collect(), remarks)
}

/// The traces directly in `folder`, in name order.
pub(crate) fn in_folder(folder: &Path, remarks: &mut Remarks) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).at(folder)? {
        let file = entry.at(folder)?.path();
        let name = plain_name(&file);
        if ENDINGS.iter().any(|ending| name.ends_with(ending)) && file.is_file() {
            // An unreadable trace must not pass for a file of another kind.
            fs::File::open(&file).at(&file)?;
            files.push(file);
        }
    }
    files.sort();
    let (mut traces, mut others) = (Vec::new(), Vec::new());
    for file in &files {
        match identify_within(file, u64::MAX) {
            Some(format) => traces.push((file, format)),
            None => others.push(file),
        }
    }
    note_skipped(remarks, "other_files", &others, "without trace events");
    Ok(one_for_each_capture(traces, remarks))
}

/// The first folder in `folder` with a trace. rocprofv3 writes into one named after the host.
pub(crate) fn folder_below(folder: &Path) -> Option<PathBuf> {
    let entries =
        |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let has_trace =
        |inner: &PathBuf| entries(inner).any(|file| file.is_file() && identify(&file).is_some());
    entries(folder).filter(has_trace).min()
}

fn one_for_each_capture(traces: Vec<(&PathBuf, Format)>, remarks: &mut Remarks) -> Vec<PathBuf> {
    let mut best = BTreeMap::new();
    for &(file, format) in &traces {
        let choice = (preference(format), file);
        let kept = best.entry(capture(file, format)).or_insert(choice);
        *kept = choice.min(*kept);
    }
    let (kept, twins): (Vec<_>, Vec<_>) =
        traces.into_iter().partition(|&(file, format)| best[&capture(file, format)].1 == file);
    let twins: Vec<_> = twins.into_iter().map(|(file, _)| file).collect();
    note_skipped(remarks, "same_capture", &twins, "holding the same capture in another format");
    kept.into_iter().map(|(file, _)| file.clone()).collect()
}

/// Equal for all the files of one capture.
fn capture(file: &Path, format: Format) -> (Option<&Path>, String) {
    let name = file_name(file);
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let prefix = stem.strip_suffix("kernel_trace").filter(|_| format == Format::Rocprofv3Csv);
    (file.parent(), prefix.map_or(stem.into(), |prefix| format!("{prefix}results")))
}

/// Lower is better. Exports round or shift their times.
fn preference(format: Format) -> u8 {
    match format {
        Format::Rocpd | Format::Rpd => 0,
        Format::Rocprofv3Csv => 1,
        Format::Rocprofv3Json => 2,
        Format::Pftrace => 3,
        Format::Chrome | Format::Frames => 4,
    }
}

fn note_skipped(remarks: &mut Remarks, code: &'static str, files: &[&PathBuf], why: &str) {
    const NAMED: usize = 3;
    if files.is_empty() {
        return;
    }
    let names: Vec<_> = files.iter().take(NAMED).map(|file| file_name(file)).collect();
    let more = if files.len() > NAMED { ", …" } else { "" };
    let message =
        format!("skipped {} {why}: {}{more}", counted(files.len(), "file"), names.join(", "));
    remarks.note(code, files.len(), message);
}
