//! The tool `summary`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use wavelens_api::summary::KernelSummary;
use wavelens_output::page::Markup;
use wavelens_output::summary::{self, Spelling, Step};

use super::shared::{DISPATCH, KERNEL, call_on, length, selection};
use crate::call::Call;
use crate::state::State;
use crate::tool::Tool;

/// Start here. Says what a capture holds and whether it is sound, which kernels take the time, what
/// bounds the chief one, and what to change first, with the place and the gain. It takes thread
/// traces, counters, PC samples, timelines and compiled code, and joins them by kernel.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// A profiler's output: a folder, a file or an archive.
    path: String,
    /// Further captures of the same program, such as its counters.
    #[serde(default)]
    more_paths: Vec<String>,
    #[schemars(description = KERNEL)]
    kernel: Option<String>,
    #[schemars(description = DISPATCH)]
    dispatch: Option<u64>,
    /// So many kernels, and findings of each. By default, what fits one screen.
    top: Option<NonZeroUsize>,
    /// Every kernel, finding and note.
    #[serde(default)]
    all: bool,
}

impl Tool for Arguments {
    const NAME: &str = "summary";

    fn answer(self, state: &State) -> anyhow::Result<String> {
        let choice = state.ids.choose(self.kernel.as_deref());
        let capture = state.open(&self.path, &self.more_paths)?;
        let mut result = capture.summary(&selection(&choice, self.dispatch))?;
        choice.narrow(&mut result.kernels, |it| (it.name.clone(), it.variant.clone()));
        let kernels = result.kernels.iter_mut();
        let ids = Vec::from_iter(kernels.map(|it| state.ids.label(&it.name, &mut it.variant)));

        let again = call_on(Self::NAME, &self.path, &self.more_paths, self.dispatch);
        let again = again.with("kernel", self.kernel);
        let subject = result.subjects().first().map(|&at| (&result.kernels[at], &*ids[at]));
        let on_subject = match subject {
            Some((_, id)) if ids.len() > 1 => again.clone().with("kernel", id),
            _ => again.clone(),
        };
        let calls = Calls { again, on_subject, subject: subject.map(|(kernel, _)| kernel) };
        Ok(summary::page(&result, &calls, length(self.all, self.top), Markup::Text).into_text())
    }
}

struct Calls<'a> {
    again: Call,
    on_subject: Call,
    subject: Option<&'a KernelSummary>,
}

impl Spelling for &Calls<'_> {
    fn spell(self, step: Step<'_>) -> String {
        let on = |tool, paths: &[PathBuf]| {
            let mut paths = paths.iter().map(|path| path.to_string_lossy());
            Call::new(tool).with("path", paths.next()).with("more_paths", Vec::from_iter(paths))
        };
        let mut findings = self.subject.iter().flat_map(|it| &it.assessment.findings);
        let call = match step {
            Step::WhatIf => self.on_subject.to("whatif"),
            Step::Hotspots => {
                let place = findings.find_map(|it| Some(format!("{:#x}", it.place.pc?.address)));
                self.on_subject.to("hotspots").with("around", place)
            }
            Step::Counters(paths) => on("counters", paths),
            Step::Digest(paths) => on("digest", paths),
            Step::Ops(paths) => on("ops", paths),
            Step::Everything => self.again.clone().with("all", true),
        };
        call.to_string()
    }
}
