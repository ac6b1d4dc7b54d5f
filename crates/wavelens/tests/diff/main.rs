//! `wavelens diff`, on simulated traces and on made-up samples, counters and timelines.

#[path = "../common/mod.rs"]
mod common;
mod counters;
mod samples;
mod timelines;
mod traces;

use serde_json::Value;

use self::common::Folder;

impl Folder {
    /// Stdout and stderr of a `diff` that must end with `status`.
    #[track_caller]
    fn streams(&self, arguments: &str, status: i32) -> (String, String) {
        self.outcome(&format!("diff {arguments}"), status)
    }

    /// The page, which must fit a screen, with runs of spaces made one.
    #[track_caller]
    fn text(&self, arguments: &str) -> String {
        let (page, _) = self.streams(arguments, 0);
        let is_narrow = page.lines().all(|line| line.chars().count() <= 100);
        assert!(is_narrow && page.lines().count() <= 60, "{page}");
        let lines = page.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
        Vec::from_iter(lines).join("\n")
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.streams(&format!("{arguments} --json"), 0).0).unwrap()
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}
