//! Output files, captures without markers, noise, and the demo.

use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};
use wavelens_core::Generation;

use crate::support::{Capture, EXIT, SLOT, Trace, column, enter, items};

const FORMATS: [&str; 7] = ["text", "json", "csv", "folded", "svg", "speedscope", "perfetto"];

#[test]
fn a_capture_without_markers_says_how_to_get_some() {
    let capture = Capture::empty().trace(0, 1, Trace::new(Generation::Gfx9).wave(1, SLOT, 8, &[]));
    for format in FORMATS {
        let refusal = capture.refusal(&format!("markers in --format {format}"));
        assert!(refusal.contains("no markers in in") && refusal.contains("-fpass-plugin"));
    }
    capture.refusal("markers in --format svg -o flame.svg");
    assert!(!capture.path("flame.svg").exists());
    assert!(capture.object(1, "U:1:a").refusal("markers in").contains("SQTT_SCOPE_CU"));
}

#[test]
fn an_output_file_replaces_only_its_own_kind() {
    let capture = Capture::of_wave("U:1:a", &[(20, enter(1)), (60, EXIT)]).file("mine", "notes\n");
    for format in FORMATS {
        let command = format!("markers in --format {format}");
        for _ in 0..2 {
            assert_eq!(capture.text(&format!("{command} -o {format}")), "");
        }
        assert_eq!(fs::read_to_string(capture.path(format)).unwrap(), capture.text(&command));
        assert!(capture.refusal(&format!("{command} -o mine")).contains("mine: exists"));
    }
    assert_eq!(fs::read(capture.path("mine")).unwrap(), b"notes\n");
}

#[test]
fn the_demos_markers_show_its_flaw() {
    let capture = Capture::empty();
    capture.text("demo in");
    capture.text("att in/simulated-capture -o in");
    let result = capture.json("markers in --json");
    let (kernel, main_loop) = {
        let kernel = &result["dispatches"][0]["kernels"][0];
        (kernel, &kernel["scopes"][0])
    };
    assert_eq!((&result["notes"], &main_loop["calls"]), (&json!([]), &kernel["waves"]));
    assert_eq!(main_loop["children"][0]["name"], "load_tiles");
    let decoded = "in/ui_output_agent_1_dispatch_1";
    assert_eq!(capture.json(&format!("markers {decoded} --json")), result);
    let listing: Value =
        serde_json::from_slice(&fs::read(capture.path(decoded).join("code.json")).unwrap())
            .unwrap();
    assert_eq!(listing["sqtt_funcmap"][0][5], listing["code"][0][5], "the kernel's address");
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn any_words_give_a_balanced_timeline(
        words in prop::collection::vec((0..400_i64, 0..24_u32, 0..3_u32, 0..2_u8, 0..4_u8), 0..200),
        launches in prop::collection::vec((0..400_i64, 0..2_u8, 0..3_u8), 0..6),
    ) {
        let words = words.iter().map(|(time, word, clock, slot, flags)| {
            json!([time, word | clock << 28, 0, 0, slot, flags / 2 * flags])
        });
        let words = words.chain([json!([0, 6, 1, 0, 0, 0])]).collect();
        let launches = launches.iter().map(|(time, slot, kernel)| json!([time, 0, 0, slot, 1, kernel]));
        let capture = Capture::empty()
            .object(1, "K:a\nU:1:u\nF:2:f\nP:3:p\nM:shader_clock_bits=4;shader_clock_shift=4")
            .object(2, "K:b\nU:1:v\nR:1:extra_payload_count=2\nW:32\nP:5:addr_trace_lds_load")
            .viewer(json!({"1": "a", "2": "b"}), launches.collect(), &words);
        let mut threads = std::collections::HashMap::new();
        for event in capture.events("") {
            let (depth, time) = threads.entry(event["tid"].as_u64()).or_insert((0, i64::MIN));
            *depth += i32::from(event["ph"] == "B") - i32::from(event["ph"] == "E");
            prop_assert!(*depth >= 0 && *time <= event["ts"].as_i64().unwrap());
            *time = event["ts"].as_i64().unwrap();
        }
        prop_assert!(threads.values().all(|&(depth, _)| depth == 0));
        let written = capture.decoded("", "shaderdata_0_0.json");
        prop_assert_eq!(column(items(&written["records"]), 4), column(items(&words), 4));
    }
}
