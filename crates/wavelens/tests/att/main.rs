//! The commands that read thread traces and code, on the demo's capture.

mod builds;
mod command;
mod demo;
mod dispatches;
mod hotspots;
#[cfg(unix)]
mod interrupt;
mod isa;
mod real_captures;
mod summary;

use std::path::{Path, PathBuf};

use assert_cmd::Command;
use tempfile::TempDir;

const CAPTURE: &str = "wavelens-demo/simulated-capture";

fn wavelens(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavelens"));
    command.current_dir(folder).args(arguments);
    command
}

/// Stdout and stderr of a run that must end with `status`.
fn streams(command: &mut Command, status: i32) -> (String, String) {
    let output = command.assert().code(status).get_output().clone();
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

/// A folder with the demo's capture under [`CAPTURE`], and its decoded form beside that.
fn with_demo() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    wavelens(folder.path(), &["demo"]).assert().success();
    wavelens(folder.path(), &["att", CAPTURE, "-o", "wavelens-demo"]).assert().success();
    folder
}

fn demo_sources() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../wavelens-api/demo")
}

fn json(path: &Path) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}
