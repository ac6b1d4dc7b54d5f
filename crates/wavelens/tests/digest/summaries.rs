//! Which summary line goes with a frame trace, and what it changes.

use serde_json::{Value, json};

use crate::frames::game;
use crate::support::*;

const DEFAULT: &str = "aps5-summary.jsonl";

/// Lines for the named traces; each has its place as its commit.
fn lines(traces: &[&str]) -> Vec<Value> {
    let line = |(place, trace)| json!({"trace": trace, "commit": place, "window": {"ms": 25.5}});
    traces.iter().enumerate().map(line).collect()
}

/// The trace both plain and zipped.
fn folder(traces: &[&str]) -> Folder {
    Folder::with(&game()).trace("t.json.gz", &game()).lines(DEFAULT, &lines(traces))
}

fn chosen(folder: &Folder, args: &str) -> Value {
    folder.json(args)["summary"]["commit"].take()
}

#[test]
fn the_summary_is_this_traces_line() {
    assert_eq!(chosen(&folder(&["u.json", "t.json", "v.json"]), "t.json"), 1);
}

#[test]
fn unzipping_the_trace_changes_nothing() {
    let folder = folder(&["t.json.gz"]);
    assert_eq!(chosen(&folder, "t.json"), 0);
    assert_eq!(folder.json("t.json"), folder.json("t.json.gz"));
}

#[test]
fn a_zipped_trace_takes_the_line_of_the_plain_one() {
    assert_eq!(chosen(&folder(&["t.json"]), "t.json.gz"), 0);
}

#[test]
fn the_exact_name_beats_a_later_line_for_the_other_spelling() {
    assert_eq!(chosen(&folder(&["t.json", "t.json.gz"]), "t.json"), 0);
    assert_eq!(chosen(&folder(&["t.json.gz", "t.json"]), "t.json.gz"), 0);
}

#[test]
fn the_last_line_for_the_other_spelling_wins() {
    assert_eq!(chosen(&folder(&["t.json.gz", "t.json.gz", "u.json"]), "t.json"), 1);
}

#[test]
fn a_given_summary_is_matched_by_name_too() {
    let folder = folder(&["t.json"]).lines("s.jsonl", &lines(&["u.json", "t.json", "v.json"]));
    assert_eq!(chosen(&folder, "t.json --summary s.jsonl"), 1);
    assert_has(&folder.error("t.json --summary nowhere.jsonl"), "nowhere.jsonl: ");
}

#[test]
fn a_given_summary_without_a_match_gives_none() {
    let folder = folder(&["t.json"]).lines("s.jsonl", &lines(&["u.json"]));
    let digest = folder.json("t.json --summary s.jsonl");
    assert_eq!(
        (&digest["summary"], &digest["notes"][0]["code"]),
        (&Value::Null, &json!("no_summary"))
    );
}

#[test]
fn the_last_frame_ends_with_the_summarys_window() {
    assert_eq!(pick(&folder(&["t.json"]).json("t.json"), "frames window_ms"), json!([3, 25.5]));
}

#[test]
fn only_the_last_line_may_be_cut_short() {
    let cut = "\u{feff}{\"trace\": \"t.json\", \"commit\": 0}\r\n\r\n{\"trace\": \"t.j";
    let folder = folder(&[]).file(DEFAULT, cut).file("s.jsonl", format!("{cut}\n{{}}\n"));
    assert_eq!(chosen(&folder, "t.json"), 0);
    assert_eq!(folder.json("t.json")["notes"][0]["code"], "cut_line");
    assert_has(&folder.error("t.json --summary s.jsonl"), "s.jsonl: line 3: ");
}
