//! The names that the profilers give their files, in any letter case and gzipped or not.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use wavelens_inputs::stream::plain_name;

/// The name of a CSV file in lower case, without `.csv` or `.csv.gz`.
pub(crate) fn csv_stem(file: &Path) -> Option<String> {
    plain_name(file).strip_suffix(".csv").map(str::to_owned)
}

pub(crate) fn folder(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The file in the folder of `file` that has the first of `names`.
pub(crate) fn beside(file: &Path, names: &[&str]) -> Option<PathBuf> {
    let exact = names.iter().map(|name| file.with_file_name(name)).find(|path| path.is_file());
    exact.or_else(|| {
        let listed = fs::read_dir(folder(file)).ok()?.flatten().map(|entry| entry.file_name());
        let alike = listed.filter(|own| names.iter().any(|name| own.eq_ignore_ascii_case(name)));
        alike.map(|name| file.with_file_name(name)).filter(|path| path.is_file()).min()
    })
}

/// `<stem>.csv` or `<stem>.csv.gz` in the folder of `file`.
pub(crate) fn csv_beside(file: &Path, stem: &str) -> Option<PathBuf> {
    beside(file, &[&format!("{stem}.csv"), &format!("{stem}.csv.gz")])
}

/// Puts `files` in name order, and drops a gzipped copy of a file that is among them.
pub(crate) fn sort_without_copies(files: &mut Vec<PathBuf>) {
    files.sort();
    let mut seen = HashSet::new();
    files.retain(|file| csv_stem(file).is_none_or(|stem| seen.insert(file.with_file_name(stem))));
}

/// What comes before `counter_collection`, to which `rocpd convert` adds `_trace`.
pub(crate) fn rocprofv3_prefix(stem: &str) -> Option<&str> {
    stem.strip_suffix("_trace").unwrap_or(stem).strip_suffix("counter_collection")
}

/// The file that describes the GPUs of one of rocprofv3's counter files.
pub(crate) fn agent_file(counter_file: &Path) -> Option<PathBuf> {
    let stem = csv_stem(counter_file)?;
    csv_beside(counter_file, &format!("{}agent_info", rocprofv3_prefix(&stem)?))
}

/// Whether `stem` is `prefix` and then the name of one of rocprof-compute's passes.
pub(crate) fn is_pass_of(prefix: &str, stem: &str) -> bool {
    stem.strip_prefix(prefix)
        .is_some_and(|pass| pass.starts_with("pmc_perf") || pass.starts_with("sq"))
}

/// The stem `counters_<pass>_<process>` without its process.
pub(crate) fn native_pass(stem: &str) -> Option<&str> {
    let (pass, process) = stem.rsplit_once('_')?;
    (is_pass_of("counters_", pass) && process.parse::<u32>().is_ok()).then_some(pass)
}

/// `SQ_LEVEL_WAVES`, if that is the level that `file` accumulates.
pub(crate) fn level_name(file: &Path) -> Option<String> {
    let stem = csv_stem(file)?;
    let name = stem.trim_start_matches("results_").trim_start_matches("pmc_perf_");
    let is_level = name.starts_with("sq") && name.contains("_level");
    is_level.then(|| name.trim_end_matches("_accum").to_ascii_uppercase())
}
