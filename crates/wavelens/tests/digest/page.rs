//! The limits of the page of a GPU program.

use std::collections::HashSet;

use serde_json::json;

use crate::support::*;

#[test]
fn a_page_of_long_names_and_many_threads_fits_and_keeps_names_distinct() {
    let long = |kind: &str, number: u32| format!("{kind}{}{number}>", "<名, ".repeat(200));
    let mut events = Vec::new();
    for n in 0..40 {
        events.push(slice(0, &format!("ProfilerStep#{n}"), n * 50, 50));
        events.push(kernel(1, &long("kernel", n), n * 50, n + 1));
        events.push(kernel(2, &long("Memcpy", n), n * 50, 1));
        events.push(thread_name(n, &long("thread", n)));
        events.push(slice(n, &long("work", n), 0, 1000 + n));
        events.push(slice(n, &long("wait", n), 5, n));
    }
    let page = Folder::with(&events).page("t.json");
    assert!(page.len() <= 10_000, "{} bytes", page.len());
    assert_has(&page, "the 10 busiest of 40, 30 left out");
    let names = page.lines().filter_map(|line| line.rsplit_once("| kernel\\<"));
    assert_eq!(names.map(|it| it.1).collect::<HashSet<_>>().len(), 10);
}

#[test]
fn a_short_run_is_shown_in_small_units() {
    let page = Folder::with(&[with(kernel(1, "k", 0, 0), json!({"dur": 40}))]).page("t.json");
    assert_has(&page, "**GPU** busy 40.0 us of 40.0 us");
}

#[test]
fn names_stay_text() {
    let name = "a|<b>&\n\u{1b}[x](y)";
    let page = Folder::with(&[kernel(1, name, 0, 1), slice(1, name, 0, 1)]).page("t.json");
    assert_has(&page, r"| a\|\<b\>\&\n\u{1b}\[x\](y) |");
    assert!(!page.contains("<b>") && !page.contains('\u{1b}'));
}

#[test]
fn lists_can_be_turned_off() {
    let folder = Folder::with(&[kernel(1, "k", 0, 1), slice(1, "ProfilerStep#1", 0, 1)]);
    let digest = folder.json("t.json --top 0 --frames 0");
    assert_eq!((&digest["gpu"]["kernels"], &digest["slowest_frames"]), (&json!([]), &json!([])));
    assert!(!folder.page("t.json --top 0").contains("**Top kernels**"));
}
