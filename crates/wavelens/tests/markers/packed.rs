//! Words that carry the shader clock, in `att` and in `markers`.

use serde_json::{Value, json};
use wavelens_core::Generation;
use wavelens_sqtt::Slot;

use crate::support::{Capture, EXIT, SLOT, Trace, column, enter, items, point};

/// 10 bits of the clock, in steps of 8 cycles.
const PACKED: &str =
    "M:shader_clock_bits=10;shader_clock_shift=3\nK:k@k.hip:1\nU:1:work\nP:2:tick\n";

/// `word` as a wave sends it at `clock`.
fn stamped(word: u32, clock: u32) -> u32 {
    word | clock >> 3 << 22
}

fn gfx12() -> Trace {
    Trace::new(Generation::Gfx12)
}

/// The times and the values that `att` writes.
fn written(capture: &Capture, flags: &str) -> [Value; 2] {
    let file = capture.decoded(flags, "shaderdata_0_0.json");
    [0, 1].map(|cell| column(items(&file["records"]), cell))
}

#[test]
fn att_writes_the_tables_and_a_note_on_bad_rows() {
    let capture = Capture::of_wave(&format!("{PACKED}R:2:extra_payload_count=3\nF:x:y"), &[]);
    let listing = capture.decoded("--no-decode-markers", "code.json");
    let rows = json!([
        [1, 0, "K", "k", "k.hip:1", 0],
        [1, 1, "U", "work", "", 0],
        [1, 2, "P", "tick", "", 0]
    ]);
    assert_eq!(listing["sqtt_funcmap"], rows);
    assert_eq!(listing["sqtt_funcmap_layout"], json!([[1, 10, 3]]));
    assert_eq!(listing["sqtt_funcmap_payloads"], json!([[1, 2, 3]]));
    assert!(capture.streams("att in -o out").1.contains("skipped 1 unreadable row"));
}

#[test]
fn a_late_word_moves_back_across_a_wrap_of_the_clock_and_overtakes() {
    let (first, last) = (stamped(enter(1), 8184), stamped(EXIT, 8184 + 40));
    let trace = gfx12().wave(1, SLOT, 8, &[(1000, first), (1200, last)]).wave(
        1,
        Slot { index: 4, ..SLOT },
        8,
        &[(1104, stamped(point(2), 8184 + 104))],
    );
    let capture = Capture::empty().object(1, PACKED).trace(0, 1, trace);
    assert_eq!(written(&capture, ""), [json!([1000, 1047, 1104]), json!([6, 1, 8])]);
    let folded = "code_object_1;1 / 0x100;work 47\n";
    assert_eq!(capture.text("markers in --format folded"), folded);
    assert_eq!(capture.text("markers out --format folded"), folded, "no second correction");

    let [times, values] = written(&capture, "--no-decode-markers");
    assert_eq!(
        (times, &values[0], &values[2]),
        (json!([1000, 1104, 1200]), &json!(first), &json!(last))
    );
    assert_eq!(capture.text("markers out --format folded"), folded);
}

#[test]
fn each_simd_has_its_own_least_delay_which_may_come_last() {
    let words = |at: i64| [(at + 60, stamped(point(2), 0)), (at + 80, stamped(point(2), 80))];
    let trace =
        gfx12().wave(1, SLOT, 8, &words(100)).wave(1, Slot { simd: 0, ..SLOT }, 8, &words(900));
    let capture = Capture::empty().object(1, PACKED).trace(0, 1, trace);
    assert_eq!(written(&capture, "")[0], json!([107, 180, 907, 980]));
}

#[test]
fn payloads_and_the_users_own_words_are_left_alone() {
    let (data, own) = (stamped(point(2), 4000), stamped(enter(99), 80));
    let words = [(100, stamped(point(2), 8)), (110, data), (120, own), (900, stamped(EXIT, 16))];
    let section = format!("{PACKED}R:2:extra_payload_count=1");
    let capture =
        Capture::empty().object(1, &section).trace(0, 1, gfx12().wave(1, SLOT, 8, &words));
    assert_eq!(written(&capture, ""), [json!([100, 110, 120, 900]), json!([8, data, own, 1])]);
}

#[test]
fn flagged_words_and_those_before_any_launch_are_left_alone_and_in_order() {
    let word = stamped(point(2), 64);
    let words = json!([
        [90, word, 1, 2, 3, 1],
        [80, word, 1, 2, 3, 2],
        [5, word, 1, 2, 3, 0],
        [70, word, 1, 2, 3, 0]
    ]);
    let launches = json!([[10, 1, 2, 3, 1, 1]]);
    let capture = Capture::empty().object(1, PACKED).viewer(json!({"1": "k"}), launches, &words);
    assert_eq!(written(&capture, ""), [json!([90, 80, 5, 70]), json!([word, word, word, 8])]);
}

#[test]
fn a_word_that_moves_ahead_of_its_launch_stays_with_its_wave_and_out_of_payloads() {
    let trace = gfx12().wave(2, SLOT, 8, &[(100, point(1)), (190, EXIT)]).wave(
        1,
        SLOT,
        200,
        &[(210, stamped(enter(1), 0)), (400, stamped(EXIT, 296))],
    );
    let capture =
        Capture::empty().object(1, PACKED).object(2, "P:1:data\nR:1:extra_payload_count=1");
    let capture = capture.trace(0, 1, trace);
    let folded = "code_object_1;1 / 0x100;work 289\n";
    assert_eq!(capture.streams("markers in --format folded"), (folded.into(), String::new()));
    assert_eq!(written(&capture, "")[0], json!([100, 190, 111, 400]));
    assert_eq!(capture.json("markers out --json")["dispatches"][0]["unknown_ids"], 0);
}
