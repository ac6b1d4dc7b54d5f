//! Runs every `wavelens` command that the README, the docs and `--help` show, on made-up captures.

mod captures;
#[cfg(unix)]
mod transcripts;

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::cargo::cargo_bin_cmd;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|it| it.extension().unwrap() == "md").chain([root().join("README.md")])
}

/// The lines of a page's `sh` blocks that call wavelens.
fn commands_in(page: &str) -> Vec<String> {
    let blocks = page.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    blocks.flat_map(str::lines).filter(|it| it.starts_with("wavelens ")).map(Into::into).collect()
}

fn run(lines: &[String]) {
    // The demo's kernel records no addresses; the tests of markers have traces that do.
    for line in lines.iter().filter(|line| !line.contains("--format addresses")) {
        let words = shlex::split(line).unwrap();
        let arguments =
            Vec::from_iter(words[1..].iter().take_while(|it| !["|", ">"].contains(&it.as_str())));
        let folder = tempfile::tempdir().unwrap();
        arguments.iter().for_each(|name| captures::make(folder.path(), name));
        let done =
            cargo_bin_cmd!("wavelens").current_dir(&folder).args(arguments).output().unwrap();
        assert!(done.status.success(), "{line}\n{}", String::from_utf8_lossy(&done.stderr));
    }
}

#[test]
fn the_commands_in_the_manual_run() {
    let commands =
        Vec::from_iter(pages().flat_map(|it| commands_in(&fs::read_to_string(it).unwrap())));
    assert!(commands.len() > 40);
    run(&commands);
}

#[test]
fn the_examples_in_the_help_run() {
    let help = |command: &str| {
        let done = cargo_bin_cmd!("wavelens").args([command, "--help"]).output().unwrap();
        String::from_utf8(done.stdout).unwrap()
    };
    for command in
        "summary hotspots whatif diff report att markers counters digest ops samples isa export demo"
            .split(' ')
    {
        let help = help(command);
        let examples = help.split_once("Example").unwrap().1.lines().skip(1).map(str::trim);
        let examples =
            Vec::from_iter(examples.filter(|it| it.starts_with("wavelens ")).map(Into::into));
        assert!(!examples.is_empty(), "{command}");
        run(&examples);
    }
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter_map(|line| line.strip_prefix('#')?.split_once(' '));
    let is_kept = |it: char| it.is_alphanumeric() || "-_ ".contains(it);
    headings
        .map(|(_, it)| it.to_lowercase().replace(|it| !is_kept(it), "").replace(' ', "-"))
        .collect()
}

#[test]
fn the_links_in_the_manual_lead_somewhere() {
    let mut broken = Vec::new();
    for path in pages().chain(["ARCHITECTURE.md", "CHANGELOG.md"].map(|it| root().join(it))) {
        let page = fs::read_to_string(&path).unwrap();
        let links = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor =
                || anchors(&fs::read_to_string(&target).unwrap()).contains(&anchor.into());
            if !target.exists() || !anchor.is_empty() && !has_anchor() {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
