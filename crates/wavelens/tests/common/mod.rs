//! A temporary folder to run the program in. Each command's tests add the captures that they need.

use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;
use assert_cmd::cargo::cargo_bin_cmd;
use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn wavelens(&self) -> Command {
        let mut command = cargo_bin_cmd!("wavelens");
        command.current_dir(&self.0);
        command
    }

    /// Stdout and stderr of a run that must end with `status`.
    #[track_caller]
    pub fn outcome(&self, line: &str, status: i32) -> (String, String) {
        let output =
            self.wavelens().args(line.split(' ')).assert().code(status).get_output().clone();
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    /// The message of a run that is refused and prints no result.
    #[track_caller]
    #[allow(dead_code, reason = "not every command's tests need it")]
    pub fn refusal(&self, line: &str) -> String {
        let (out, message) = self.outcome(line, 2);
        assert_eq!(out, "", "{line}");
        message
    }
}
