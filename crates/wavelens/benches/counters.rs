//! Times `wavelens counters` against `rocprof-compute analyze`, both with every metric.
//!
//! ```sh
//! cargo bench --bench counters -- [--peer ROCPROF_COMPUTE] WORKLOAD...
//! ```
//!
//! The peer writes into its input, so it is given a copy.

mod common;

use std::fs;
use std::path::Path;

const ROUNDS: usize = 3;

fn main() -> anyhow::Result<()> {
    let arguments = common::arguments();
    let (peer, workloads) = match &arguments[..] {
        [flag, peer, workloads @ ..] if flag == "--peer" => (Some(peer), workloads),
        workloads => (None, workloads),
    };
    for workload in workloads {
        let ours = |flags: &[&'static str]| {
            [&[env!("CARGO_BIN_EXE_wavelens"), "counters", workload][..], flags].concat()
        };
        let mut runs = vec![
            ("--all", ours(&["--all"])),
            ("--format csv", ours(&["--format", "csv"])),
            ("--all --per-kernel", ours(&["--all", "--per-kernel"])),
            ("csv --per-kernel", ours(&["--format", "csv", "--per-kernel"])),
        ];
        let copy = tempfile::tempdir()?;
        let copy_path = copy.path().to_string_lossy();
        if let Some(peer) = peer {
            copy_files(Path::new(workload), copy.path())?;
            runs.push(("peer", vec![peer, "analyze", "-p", &copy_path]));
            runs.push(("peer -k 0", vec![peer, "analyze", "-p", &copy_path, "-k", "0"]));
        }
        common::compare(workload, ROUNDS, &runs)?;
    }
    Ok(())
}

fn copy_files(from: &Path, to: &Path) -> anyhow::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.path().is_file() {
            fs::write(to.join(entry.file_name()), fs::read(entry.path())?)?;
        }
    }
    Ok(())
}
