//! Holds the manual's `console` blocks to what their commands print on the demo.
//!
//! After a change to the output, `RENEW_MANUAL=1 cargo test --test manual` rewrites the blocks. Then
//! read the sentences around them, which may quote their figures.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

const OPENING: &str = "```console\n";

/// Both streams of a shell command, with this build of wavelens first on the PATH.
fn output_of(command: &str, folder: &Path) -> String {
    let programs = Path::new(env!("CARGO_BIN_EXE_wavelens")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("exec 2>&1; {command}")).env("PATH", path).current_dir(folder);
    let done = shell.output().unwrap();
    let text = String::from_utf8(done.stdout).unwrap();
    // The status of a pipeline is that of its last command.
    assert!(done.status.success() && !text.starts_with("error:"), "{command}\n{text}");
    text.trim_end().lines().flat_map(|line| [line, "\n"]).collect()
}

/// The page with each `$ ` line of those blocks followed by what it prints now.
fn renewed(page: &str, folder: &Path) -> String {
    let mut parts = page.split(OPENING);
    let mut result = parts.next().unwrap().to_owned();
    for part in parts {
        let (block, rest) = part.split_at(part.find("```").unwrap());
        result += OPENING;
        for command in block.lines().filter_map(|line| line.strip_prefix("$ ")) {
            result += &format!("$ {command}\n{}", output_of(command, folder));
        }
        result += rest;
    }
    result
}

#[test]
fn the_output_in_the_manual_is_what_the_program_prints() {
    let folder = tempfile::tempdir().unwrap();
    output_of("wavelens demo --guide", folder.path());
    let mut stale = Vec::new();
    for path in crate::pages() {
        let page = fs::read_to_string(&path).unwrap();
        let now = renewed(&page, folder.path());
        if now != page && env::var_os("RENEW_MANUAL").is_some() {
            fs::write(&path, now).unwrap();
        } else if now != page {
            let change = page.lines().zip(now.lines()).find(|(shown, printed)| shown != printed);
            stale.push((path, change.map(|(shown, printed)| [shown, printed].map(String::from))));
        }
    }
    assert!(stale.is_empty(), "RENEW_MANUAL=1 renews these pages: {stale:#?}");
}

#[test]
fn the_guide_shows_the_edit_that_the_demo_has() {
    let read = |name| fs::read_to_string(crate::root().join(name)).unwrap();
    let guide = read("docs/guide.md");
    let edit = guide.split("```diff\n").nth(1).unwrap().split("```").next().unwrap();
    let without = |sign| {
        let kept = edit.lines().filter(|line| !line.starts_with(sign));
        String::from_iter(kept.flat_map(|line| [&line[1..], "\n"]))
    };
    assert!(read("crates/wavelens-api/demo/gemm.hip").contains(&without('+')));
    assert!(read("crates/wavelens-api/demo/edited/gemm.hip").contains(&without('-')));
}
