//! The bottom of a summary: what to run next. Every command works as it is printed.

use std::path::{Path, PathBuf};

use wavelens_api::Selection;
use wavelens_api::summary::{Assessment, KernelSummary, Summary};
use wavelens_core::counted;

use super::outlook::trace_command;
use crate::page::Page;

/// A further question that a summary suggests. Without paths, it is about what was summarised.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each is the command of that name")]
pub enum Step<'a> {
    WhatIf,
    Hotspots,
    Counters(&'a [PathBuf]),
    Digest(&'a [PathBuf]),
    Ops(&'a [PathBuf]),
    /// The same summary, with nothing left out.
    Everything,
}

/// How a front end's user asks a question.
pub trait Spelling: Copy {
    /// One line that works as it is written.
    fn spell(self, step: Step<'_>) -> String;
}

/// What the user asked for, on the command line.
#[derive(Clone, Copy, Debug)]
pub struct Invocation<'a> {
    /// The paths, as they were given.
    pub paths: &'a [PathBuf],
    /// What was chosen of them.
    pub selection: &'a Selection,
}

fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into()
}

/// `wavelens COMMAND PATH...`, as a shell takes it.
fn command(name: &str, paths: &[PathBuf]) -> String {
    let words = paths.iter().map(|path| {
        let is_like_flag = path.to_string_lossy().starts_with('-') && path != "-";
        quoted(&Path::new(if is_like_flag { "." } else { "" }).join(path).to_string_lossy())
    });
    format!("wavelens {name} {}", Vec::from_iter(words).join(" "))
}

impl Invocation<'_> {
    /// Another command on the same paths and selection.
    fn with(self, name: &str) -> String {
        let mut text = command(name, self.paths);
        let patterns = self.selection.kernels.patterns.iter();
        text.extend(patterns.map(|pattern| format!(" --kernel={}", quoted(pattern))));
        text.extend(self.selection.dispatch.map(|number| format!(" --dispatch {number}")));
        text
    }
}

impl Spelling for Invocation<'_> {
    fn spell(self, step: Step<'_>) -> String {
        match step {
            Step::WhatIf => self.with("whatif"),
            Step::Hotspots => self.with("hotspots"),
            Step::Counters(paths) => command("counters", paths),
            Step::Digest(paths) => command("digest", paths),
            Step::Ops(paths) => command("ops", paths),
            Step::Everything => self.with("summary") + " --all",
        }
    }
}

pub(super) fn write(
    page: &mut Page,
    summary: &Summary,
    subject: Option<&KernelSummary>,
    left_out: &[(usize, &'static str)],
    invocation: impl Spelling,
) {
    page.heading("Next");
    let sources = &summary.sources;
    let counted_path =
        sources.counter_paths.get(..1).filter(|_| subject.is_some_and(|it| it.is_counted));
    let has_edits = |it: &&KernelSummary| it.assessment.findings.iter().any(|it| it.edit.is_some());
    let steps = [
        subject.filter(has_edits).map(|_| Step::WhatIf),
        subject.filter(|it| it.has_hotspots()).map(|_| Step::Hotspots),
        counted_path.map(Step::Counters),
        sources.timeline_paths.get(..1).map(Step::Digest),
        sources.has_operators.then_some(Step::Ops(&sources.timeline_paths)),
    ];
    steps.into_iter().flatten().for_each(|step| page.verbatim("details", &invocation.spell(step)));
    let left_out = left_out.iter().filter(|(count, _)| *count > 0);
    let left_out = Vec::from_iter(left_out.map(|&(count, noun)| counted(count, noun)));
    if !left_out.is_empty() {
        let command = invocation.spell(Step::Everything);
        page.verbatim("left out", &format!("{}: {command}", left_out.join(", ")));
    }
    subject.into_iter().for_each(|kernel| write_unchecked(page, &kernel.assessment));
    let to_trace = summary.run.outlook.as_ref().and_then(|it| it.kernel_to_trace.as_ref());
    if let Some(kernel) = to_trace.filter(|_| !subject.is_some_and(KernelSummary::is_measured)) {
        page.field(
            "why slow",
            "trace the kernel with most to gain, with AMD's decoder library installed:",
        );
        page.verbatim("", &trace_command(kernel));
    }
}

fn write_unchecked(page: &mut Page, assessment: &Assessment) {
    for (needs, rules) in assessment.lacking() {
        let (rules, verb) = match rules[..] {
            [only] => (only.to_owned(), "needs"),
            _ => (counted(rules.len(), "rule"), "need"),
        };
        page.field("unchecked", &format!("{rules} {verb} {}:", needs.what));
        page.verbatim("", needs.command);
    }
}
