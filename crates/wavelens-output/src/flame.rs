//! Weighted call stacks as folded text, a flame graph or a speedscope profile.
//!
//! ```
//! use wavelens_output::flame::Stacks;
//!
//! let mut stacks = Stacks::default();
//! stacks.add(["gemm", "load"], 30);
//! stacks.add(["gemm", "load"], 12);
//! let mut folded = Vec::new();
//! stacks.write_folded(&mut folded)?;
//! assert_eq!(folded, b"gemm;load 42\n");
//! # Ok::<(), std::io::Error>(())
//! ```

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use inferno::flamegraph::{self, Options};
use serde_json::json;

use crate::escape;

const SPEEDSCOPE_SCHEMA: &str = "https://www.speedscope.app/file-format-schema.json";

/// The weight of each stack by itself, without that of the stacks that continue it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stacks(BTreeMap<Vec<String>, u64>);

/// A `;` would split the frame and a line break its stack, and XML has no U+FFFE or U+FFFF.
fn folded_frame(name: &str) -> String {
    escape::terminal(name).replace(';', ":").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// Inferno would take the 2 of `stage 2` for a weight, and `# 1` for a comment.
fn graph_frame(name: &str) -> String {
    const NO_BREAK_SPACE: &str = "\u{a0}";
    let name = folded_frame(name);
    let ends_in_number = name.trim_end().ends_with(|c: char| c.is_ascii_digit() || c == '.');
    if ends_in_number || name.starts_with('#') { name.replace(' ', NO_BREAK_SPACE) } else { name }
}

impl Stacks {
    /// Adds `weight` to the stack of `frames`, outermost first. A weight of 0 adds nothing.
    pub fn add<'a>(&mut self, frames: impl IntoIterator<Item = &'a str>, weight: u64) {
        if weight > 0 {
            let sum = self.0.entry(frames.into_iter().map(str::to_owned).collect()).or_default();
            *sum = sum.saturating_add(weight);
        }
    }

    /// Whether no stack has any weight.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn folded(&self, frame: fn(&str) -> String) -> impl Iterator<Item = (String, u64)> {
        self.0.iter().map(move |(frames, &weight)| {
            (frames.iter().map(|name| frame(name)).collect::<Vec<_>>().join(";"), weight)
        })
    }

    /// Lines of `outer;inner weight`, heaviest first.
    pub fn write_folded(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut lines: Vec<_> = self.folded(folded_frame).collect();
        lines.sort_by_key(|&(_, weight)| std::cmp::Reverse(weight));
        lines.iter().try_for_each(|(stack, weight)| writeln!(out, "{stack} {weight}"))
    }

    /// A flame graph that zooms on a click and can be searched. Weights are called `unit`.
    ///
    /// It is a whole document with its own script, so a page should hold it in an `iframe`. There
    /// must be a stack.
    pub fn write_svg(&self, out: &mut dyn Write, title: &str, unit: &str) -> io::Result<()> {
        let lines = self.folded(graph_frame).map(|(stack, weight)| format!("{stack} {weight}"));
        let lines: Vec<_> = lines.collect();
        let mut options = Options::default();
        options.title = folded_frame(title);
        options.count_name = unit.to_owned();
        options.name_type = String::new();
        options.deterministic = true;
        options.frame_height = 20;
        let mut svg = Vec::new();
        flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), &mut svg)?;
        out.write_all(&svg)
    }

    /// A sampled profile for speedscope, with one sample for each stack.
    pub fn write_speedscope(&self, out: &mut dyn Write, title: &str) -> io::Result<()> {
        let (mut frames, mut numbers) = (Vec::new(), HashMap::new());
        let mut number = |name: &String| {
            *numbers.entry(name.clone()).or_insert_with(|| {
                frames.push(json!({ "name": name }));
                frames.len() - 1
            })
        };
        let samples: Vec<Vec<_>> =
            self.0.keys().map(|stack| stack.iter().map(&mut number).collect()).collect();
        let profile = json!({
            "type": "sampled",
            "name": title,
            "unit": "none",
            "startValue": 0,
            "endValue": self.0.values().fold(0, |sum: u64, &weight| sum.saturating_add(weight)),
            "samples": samples,
            "weights": self.0.values().collect::<Vec<_>>(),
        });
        let file = json!({
            "$schema": SPEEDSCOPE_SCHEMA,
            "exporter": "wavelens",
            "name": title,
            "profiles": [profile],
            "shared": { "frames": frames },
        });
        writeln!(out, "{file}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> String {
        let mut bytes = Vec::new();
        write(&mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    }

    #[test]
    fn names_cannot_break_a_folded_line() {
        let mut stacks = Stacks::default();
        stacks.add(["k", "a;b\nc"], 1);
        stacks.add(["k"], 5);
        stacks.add(["idle"], 0);
        assert_eq!(text(|out| stacks.write_folded(out)), "k 5\nk;a:b\\nc 1\n");
    }

    #[test]
    fn names_stay_text_in_a_flame_graph_even_if_they_look_like_weights_or_comments() {
        let mut stacks = Stacks::default();
        stacks.add(["k", "stage 2"], 30);
        stacks.add(["k", "stage 2", "</text><script>"], 10);
        stacks.add(["# 1"], 60);
        let svg = text(|out| stacks.write_svg(out, "a<b", "cycles"));
        assert!(
            svg.contains("stage\u{a0}2 (40 cycles, 40.00%)") && svg.contains("(60 cycles"),
            "{svg}"
        );
        assert!(svg.contains("&lt;/text&gt;&lt;script&gt;") && svg.contains("a&lt;b"));
    }

    #[test]
    fn speedscope_shares_frames_between_samples() {
        let mut stacks = Stacks::default();
        stacks.add(["k", "a"], 3);
        stacks.add(["k"], 2);
        let file: serde_json::Value =
            serde_json::from_str(&text(|out| stacks.write_speedscope(out, "t"))).unwrap();
        assert_eq!(file["shared"]["frames"], json!([{"name": "k"}, {"name": "a"}]));
        let profile = &file["profiles"][0];
        assert_eq!(
            (&profile["samples"], &profile["weights"]),
            (&json!([[0], [0, 1]]), &json!([2, 3]))
        );
        assert_eq!(profile["endValue"], 5);
    }
}
