//! Frame traces: frames, threads, waits, batches and stacks.

use serde_json::{Value, json};

use crate::support::*;

/// Two frames, of 8 and 12 ms, on two threads.
pub fn game() -> Vec<Value> {
    vec![
        thread_name(1, "render"),
        thread_name(2, "flip"),
        present(40, 0),
        present(41, 8),
        present(42, 20),
        slice(1, "Fence.Wait", 2, 2),
        slice(1, "Scene", 0, 6),
        slice(1, "Shadows", 9, 3),
        slice(1, "Scene", 8, 8),
        slice(2, "VsyncWait", 10, 5),
        folded(1, 3.0),
    ]
}

fn folded(tid: u32, ms: f64) -> Value {
    json!({"ph": "C", "name": "x folded", "tid": tid, "ts": 0, "args": {"ms": ms}})
}

fn game_with(more: &[Value]) -> Folder {
    Folder::with(&[&game(), more].concat())
}

const TIMES: &str = "busy_ms_per_frame wait_ms_per_frame untraced_ms_per_frame folded_ms_per_frame";

#[test]
fn a_thread_with_only_folded_counters_is_listed_and_one_with_only_a_name_is_not() {
    let before = game_with(&[]).json("t.json")["threads"].clone();
    for (label, ms) in [("audio", 4.0), ("audio", 0.0), ("tid 3", 4.0)] {
        let name = thread_name(if label == "audio" { 3 } else { 4 }, "audio");
        let folder = game_with(&[name, thread_name(5, "quiet"), folded(3, ms)]);
        let mut threads = folder.json("t.json")["threads"].take();
        let added = threads.as_array_mut().unwrap().pop().unwrap();
        assert_eq!(threads, before);
        assert_eq!(pick(&added, "thread top"), json!([label, []]));
        assert_eq!(pick(&added, TIMES), json!([0.0, 0.0, 10.0, ms / 2.0]));
        assert_has(&folder.page("t.json"), &format!("| {label} | 0.0 (0 %) | 0.0 (0 %) |"));
    }
}

#[test]
fn without_frames_folded_time_is_whole_and_nothing_is_untraced() {
    let digest = Folder::with(&[folded(6, 2.5)]).json("t.json");
    assert_eq!(pick(&digest, "format frames window_ms"), json!(["frames", 0, 0.0]));
    assert_eq!(
        rows(&digest["threads"], &format!("thread {TIMES}")),
        json!([["tid 6", 0.0, 0.0, 0.0, 2.5]])
    );
}

#[test]
fn names_come_out_as_utf8_in_any_locale() {
    assert_has(&game_with(&[thread_name(1, "描画")]).page("t.json"), "| 描画 |");
}

#[test]
fn slowest_frames_come_longest_first_with_their_slices() {
    let folder = game_with(&[]);
    let all = &folder.json("t.json")["slowest_frames"];
    assert_eq!(rows(all, "present ms at_ms"), json!([[41, 12.0, 8.0], [40, 8.0, 0.0]]));
    let slices =
        json!([["Scene", "render", 8.0], ["VsyncWait", "flip", 5.0], ["Shadows", "render", 3.0]]);
    assert_eq!(rows(&all[0]["slices"], "name thread ms"), slices);
    assert_eq!(folder.json("t.json --frames 1")["slowest_frames"], json!([all[0]]));
}

#[test]
fn a_nested_wait_moves_time_from_busy_to_wait() {
    let render = &game_with(&[]).json("t.json")["threads"][0];
    assert_eq!(pick(render, TIMES), json!([6.0, 1.0, 3.0, 1.5]));
    assert_eq!(render["top"], json!([{"name": "Scene", "ms_per_frame": 7.0}]));
}

#[test]
fn largest_slices_include_their_children_and_are_per_frame() {
    let top = &game_with(&[]).json("t.json --top 3")["top_slices_ms_per_frame"];
    assert_eq!(rows(top, "name ms"), json!([["Scene", 7.0], ["VsyncWait", 2.5], ["Shadows", 1.5]]));
}

#[test]
fn longest_waits_come_longest_first_with_thread_and_present() {
    let waits =
        rows(&game_with(&[]).json("t.json")["longest_waits"], "name thread ms at_ms present");
    assert_eq!(
        waits,
        json!([["VsyncWait", "flip", 5.0, 10.0, 41], ["Fence.Wait", "render", 2.0, 2.0, 40]])
    );
}

#[test]
fn a_mutex_wait_at_any_site_counts_once_with_the_waits_inside_it() {
    for site in
        "other dispatch indirect draw hook wait label flush present fill copy end try".split(' ')
    {
        let name = format!("GpuMutex.wait.{site}");
        let slices = [slice(1, "Job", 0, 8), slice(1, &name, 1, 3), slice(1, "page_wait", 2, 1)];
        let digest =
            Folder::with(&[&slices[..], &[present(1, 0), present(2, 8)]].concat()).json("t.json");
        assert_eq!(pick(&digest["threads"][0], TIMES), json!([5.0, 3.0, 0.0, 0.0]));
        assert_eq!(rows(&digest["longest_waits"], "name ms"), json!([[name, 3.0]]));
    }
}

#[test]
fn waiting_for_a_mutex_is_not_work_but_holding_it_is() {
    let (wait, hold) = (slice(1, "GpuMutex.wait.fill", 0, 3), slice(1, "GpuMutex.hold.fill", 3, 5));
    let digest = Folder::with(&[wait, hold, present(1, 0), present(2, 8)]).json("t.json");
    assert_eq!(pick(&digest["threads"][0], "busy_pct wait_pct"), json!([62.5, 37.5]));
    assert_eq!(rows(&digest["threads"][0]["top"], "name"), json!([["GpuMutex.hold.fill"]]));
}

#[test]
fn stacks_rank_leaves_and_the_frames_that_are_not_common() {
    let stacks = "# c\r\nmain;run;fib;fib 5\r\n\r\nmain; run; read file 3\r\n[truncated];fib;add 2";
    let folder = game_with(&[]).file("s.txt", stacks).file("bad.txt", "main 1\nmain 0\n");
    let stacks = &folder.json("t.json --stacks s.txt")["stacks"];
    assert_eq!(pick(stacks, "samples truncated_pct common_frames"), json!([10, 20.0, 2]));
    assert_eq!(
        rows(&stacks["self"], "frame pct"),
        json!([["fib", 50.0], ["read file", 30.0], ["add", 20.0]])
    );
    assert_eq!(
        rows(&stacks["total"], "frame pct"),
        json!([["fib", 70.0], ["read file", 30.0], ["add", 20.0]])
    );
    assert_has(&folder.error("t.json --stacks bad.txt"), "bad.txt: line 2: expected");
    assert_has(&folder.file("cr.txt", "a 1\rb 2\r").error("t.json --stacks cr.txt"), "bare CR");
}

#[test]
fn batches_come_longest_first_with_their_ranges_and_recorders() {
    for id in [json!(7), json!("7"), json!(-7), json!(7_000_000_000_u64)] {
        let tagged = |event, id: &Value| with(event, json!({"args": {"batch": id}}));
        let folder = game_with(&[
            thread_name(3, "gpu"),
            tagged(slice(3, "batch", 1, 2), &json!(6)),
            tagged(slice(3, "batch", 15, 9), &id),
            tagged(slice(3, "clear", 16, 1), &id),
            tagged(slice(1, "Record", 13, 2), &id),
        ]);
        let batches = &folder.json("t.json")["largest_gpu_batches"];
        assert_eq!(rows(batches, "batch ms present"), json!([[id, 9.0, 41], [6, 2.0, 40]]));
        let page = folder.page("t.json");
        assert_has(&page, "**Largest GPU batches**");
        assert_has(
            &page,
            ": 9.0 ms at 15 ms, present 41: GPU clear 1.0; recorded by Record (render) 2.0\n",
        );
    }
}

#[test]
fn without_batch_ids_there_is_no_batch_key() {
    let digest = game_with(&[thread_name(3, "gpu"), slice(3, "batch", 1, 2)]).json("t.json");
    assert_eq!(digest.get("largest_gpu_batches"), None);
}

#[test]
fn the_page_has_five_sections_and_is_short() {
    let page = game_with(&[]).file("s.txt", "a;b 1").page("t.json --stacks s.txt");
    for heading in ["Slowest frames", "Threads", "Largest slices", "Longest waits", "Worker stacks"]
    {
        assert_has(&page, &format!("**{heading}**"));
    }
    assert_has(&page, "2 frames over 20.0 ms");
    assert_has(&page, "- present 41: 12.0 ms at 8 ms: Scene (render) 8.0, ");
    assert_has(&page, "| render | 6.0 (60 %) | 1.0 (10 %) | 3.0 | 1.5 | Scene 7.0 |");
    assert!(page.len() < 5000);
}

fn in_micros(slices: [(&str, f64, f64); 2]) -> Value {
    let slices =
        slices.map(|(name, ts, dur)| with(slice(1, name, 0, 0), json!({"ts": ts, "dur": dur})));
    Folder::with(&[&slices[..], &[present(1, 0), present(2, 60)]].concat()).json("t.json")
}

#[test]
fn slices_that_touch_at_a_fraction_stay_siblings() {
    let work = in_micros([("a", 10000.1, 20000.2), ("b", 30000.3, 1000.0)]);
    assert_eq!(rows(&work["threads"][0]["top"], "name"), json!([["a"], ["b"]]));
    let waits = in_micros([("a wait", 10000.1, 20000.2), ("b wait", 30000.3, 1000.0)]);
    assert_eq!(rows(&waits["longest_waits"], "ms"), json!([[20.0002], [1.0]]));
}

#[test]
fn a_wait_in_its_parents_last_nanosecond_stays_nested() {
    let digest = in_micros([("outer wait", 10000.1, 20000.2), ("inner wait", 30000.299, 0.001)]);
    assert_eq!(rows(&digest["longest_waits"], "name"), json!([["outer wait"]]));
}

#[test]
fn slices_are_clipped_to_the_window_and_counted() {
    let digest = game_with(&[slice(2, "LateWait", 19, 9), slice(2, "After", 30, 1)]).json("t.json");
    assert_eq!(pick(&digest["longest_waits"][2], "name ms"), json!(["LateWait", 1.0]));
    assert_eq!(rows(&digest["notes"], "code count"), json!([["clipped", 2]]));
}

#[test]
fn threads_can_be_chosen_by_label() {
    let folder = game_with(&[]);
    let digest = folder.json("t.json --thread flip --thread flip");
    assert_eq!(pick(&digest, "frames thread_filter"), json!([2, ["flip"]]));
    assert_eq!(rows(&digest["top_slices_ms_per_frame"], "name"), json!([["VsyncWait"]]));
    let message = r#"t.json: no thread is labelled "x"; choose from "flip", "render""#;
    assert_has(&folder.error("t.json --thread x"), message);
}
