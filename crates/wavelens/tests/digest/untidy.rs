//! Traces with faults, and files that are no traces.

use serde_json::{Value, json};

use crate::support::*;

fn digest(bytes: impl AsRef<[u8]>) -> Value {
    Folder::empty().file("t.json", bytes).json("t.json")
}

fn counts(digest: &Value) -> Value {
    json!([rows(&digest["warnings"], "code count"), rows(&digest["notes"], "code count")])
}

#[test]
fn a_name_that_is_not_utf8_is_repaired() {
    let digest = digest(b"[{\"ph\": \"X\", \"name\": \"a\xff\", \"ts\": 0, \"dur\": 1000}]");
    assert_eq!(rows(&digest["top_slices_ms_per_frame"], "name ms"), json!([["a\u{fffd}", 1.0]]));
    assert_eq!(counts(&digest), json!([[], [["invalid_utf8", 1]]]));
}

#[test]
fn overlaps_count_once_in_busy_time_and_are_noted() {
    let events = [
        slice(1, "a", 0, 3),
        slice(1, "b", 2, 3),
        kernel(1, "k", 0, 3),
        kernel(1, "k", 2, 2),
        kernel(2, "k", 1, 1),
    ];
    let digest = Folder::with(&events).json("t.json");
    assert_eq!(digest["threads"][0]["busy_ms_per_frame"], 5.0);
    assert_eq!(pick(&digest["gpu"], "busy_ms kernel_ms kernel_calls"), json!([4.0, 6.0, 3]));
    assert_eq!(counts(&digest), json!([[], [["overlapping_slices", 1], ["stream_overlap", 1]]]));
}

#[test]
fn begins_and_ends_pair_in_time_order_and_the_rest_is_counted() {
    let edge = |phase, name, at: u32| json!({"ph": phase, "name": name, "ts": at * 1000});
    let events = [
        edge("E", "", 4),
        edge("E", "", 0),
        edge("B", "closed", 1),
        edge("B", "open", 5),
        slice(1, "last", 7, 2),
        with(slice(1, "backwards", 7, 0), json!({"dur": -1})),
        with(slice(1, "", 7, 1), json!({"name": null})),
        json!({}),
    ];
    let digest = Folder::with(&events).json("t.json");
    let slices = rows(&digest["top_slices_ms_per_frame"], "name ms");
    assert_eq!(slices, json!([["open", 4.0], ["closed", 3.0], ["last", 2.0]]));
    assert_eq!(
        counts(&digest),
        json!([[["bad_event", 2], ["unclosed_begin", 1], ["unmatched_end", 1]], []])
    );
}

#[test]
fn a_frame_trace_counts_what_it_ignores_or_lost() {
    let full =
        json!({"ph": "i", "name": "trace buffer full", "ts": 1, "args": {"events_lost": 70}});
    let digest = Folder::with(&[present(1, 0), json!({"ph": "E", "ts": 1}), full]).json("t.json");
    assert_eq!(counts(&digest), json!([[], [["begin_end_ignored", 1], ["events_lost", 70]]]));
}

#[test]
fn a_cut_file_keeps_its_events_and_an_open_array_is_not_cut() {
    let event = slice(1, "a", 0, 2);
    let zipped = gzipped(&format!("[{event},"));
    for (bytes, is_cut) in [
        (format!("[{event}").into_bytes(), false),
        (format!("\u{feff}[{event},\r\n").into(), false),
        (zipped.clone(), false),
        (zipped[..zipped.len() - 3].into(), true),
        (format!("[{event}, {{\"ph\": \"X\", \"name\": \"b\", \"ts\": 2, \"dur\": 1").into(), true),
        (format!("{{\"traceEvents\": [{event},").into(), true),
        (format!("{{\"traceEvents\": [{event}], \"traceName").into(), true),
    ] {
        let digest = digest(bytes);
        assert_eq!(digest["window_ms"], 2.0);
        assert_eq!(counts(&digest)[0], if is_cut { json!([["truncated", 1]]) } else { json!([]) });
    }
}

#[test]
fn what_is_no_trace_is_refused_with_the_place() {
    let deep = format!("{{\"traceEvents\": [{}", "[".repeat(9999));
    for (name, text, message) in [
        ("t.json", "", "t.json: at byte 0: not a timeline trace: it is empty"),
        ("t.json", "  <html>", "t.json: at byte 2: not a timeline trace"),
        ("t.json", "{\"a\": 1}", "t.json: at byte 8: not a timeline trace"),
        ("t.json", "[1, 2]", "t.json: at byte 6: not a timeline trace"),
        ("t.json", "[{\"ph\": \"M\"} {}]", "t.json: at byte 13: expected a comma"),
        ("t.json", "{\"traceEvents\": []}[]", "t.json: at byte 19: expected the end"),
        ("t.json", &deep, "nested more than 128 deep"),
        ("t.pftrace", "text", "t.pftrace: at byte 0: not a timeline trace"),
        ("t.csv", "a,b\n1,2\n", "t.csv: found no header row"),
    ] {
        assert_has(&Folder::empty().file(name, text).error(name), message);
    }
    assert_has(&Folder::empty().error("absent.json"), "absent.json: ");
}

#[test]
fn an_endless_line_is_refused() {
    let folder = Folder::empty().file("t.jsonl.gz", gzipped(&"a".repeat(1 << 20)).repeat(65));
    assert_has(&folder.error("t.jsonl.gz"), "line 1: it takes more than 64 MiB");
}
