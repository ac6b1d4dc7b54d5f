//! Files of summary lines written at intervals.

use serde_json::json;

use crate::support::*;

fn run() -> Folder {
    let interval = |start: f64, end: f64, p99: f64| {
        json!({
            "interval_start_s": start, "interval_end_s": end, "presents": 600, "gpu": "A",
            "frame_ms": {"p50": 8.0, "p90": 9.0, "p99": p99, "max": 31.0},
            "gpu_busy_ms_per_present": 0.0, "trace_dropped": false,
            "worker_busy_pct": {"io": 10.0, "render": 72.0},
            "top_phases_ms_per_frame": {"Scene": 6.0, "Ui": 1.0},
        })
    };
    let quiet = json!({"worker_busy_pct": {}, "top_phases_ms_per_frame": {}, "gpu": "B"});
    let lines = [
        json!({"trace": "t.json", "presents": 3}),
        interval(0.0, 10.0, 0.0),
        with(interval(10.0, 20.5, 15.0), json!({"trace_dropped": true})),
        with(interval(20.5, 31.5, 30.0), quiet),
    ];
    Folder::empty().lines("run.jsonl", &lines).lines("none.jsonl", &lines[..1])
}

#[test]
fn rows_have_the_busiest_worker_and_the_top_phase_and_a_change_is_reported() {
    let digest = run().json("run.jsonl");
    let (worker, phase) =
        (json!({"thread": "render", "pct": 72.0}), json!({"name": "Scene", "ms_per_frame": 6.0}));
    assert_eq!(
        rows(&digest["intervals"], "start_s busiest_worker top_phase trace_dropped"),
        json!([
            [0.0, worker, phase, false],
            [10.0, worker, phase, true],
            [20.5, null, null, false]
        ])
    );
    assert_eq!(pick(&digest, "format identity_changed_at"), json!(["intervals", [2]]));
    assert_eq!(pick(&digest["identity"], "gpu title"), json!(["A", null]));
}

#[test]
fn sparklines_scale_to_their_largest_value() {
    assert_has(&run().page("run.jsonl"), "```\np99 ms  .+@  0-30.0\ngpu ms  ...  0-0.0\n```");
}

#[test]
fn the_page_has_a_head_rows_and_the_change_or_says_that_there_are_no_intervals() {
    let page = run().page("run.jsonl");
    assert_has(&page, "**3 intervals**, 0.0 to 31.5 s, 1800 presents");
    assert_has(
        &page,
        "| 2 | 10-20 (dropped) | 600 | 8.0 | 9.0 | 15.0 | 31.0 | 0.0 | 72 % | Scene 6.0 |",
    );
    assert_has(&page, "| 3 | 20-32 | 600 | 8.0 | 9.0 | 30.0 | 31.0 | 0.0 | - | - |");
    assert_has(&page, "changed at interval 3");
    assert_has(&run().page("none.jsonl"), "no interval lines");
}

#[test]
fn threads_cannot_be_chosen() {
    assert_has(
        &run().error("run.jsonl --thread io"),
        "run.jsonl: a file of intervals has no threads",
    );
}
