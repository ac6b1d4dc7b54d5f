//! Address traces.

use serde_json::json;

use crate::support::{Capture, EXIT, column, enter, items, point};

const NAMES: &str = "W:32\nP:1:addr_trace_load@lib/a.h:5 -> k.hip:9\nR:1:extra_payload_count=130\n\
    P:2:addr_trace_buffer_store\nP:3:addr_trace_lds_load\nP:4:addr_trace_struct_buffer_load\nU:5:s";

fn capture(blocks: &[Vec<u32>]) -> Capture {
    let words: Vec<_> = (0..).map(|at| 100 + 4 * at).zip(blocks.concat()).collect();
    Capture::of_wave(NAMES, &words)
}

fn block(id: u32, mask: u64, rest: impl IntoIterator<Item = u32>) -> Vec<u32> {
    [point(id), mask as u32, (mask >> 32) as u32].into_iter().chain(rest).collect()
}

fn load(mask: u64) -> Vec<u32> {
    block(1, mask, (0..64).flat_map(|lane| [0x1000 + 16 * lane, 0x7f]))
}

#[test]
fn each_kind_of_block_gives_its_active_lanes() {
    let buffer = [0x2000, 0xabcd_0001, 0x10].into_iter().chain((0..32).map(|lane| 4 * lane));
    let capture = capture(&[
        vec![enter(5)],
        load(1 << 63 | 1),
        block(4, 1, [EXIT; 67]),
        block(2, 0b110, buffer),
        block(3, 1 << 31 | 1 << 40, 0..32),
        vec![EXIT],
        load(1)[..50].to_vec(),
    ]);
    let file = capture.json("markers in --format addresses");
    let first = json!({"kind": "load", "marker_id": 1, "time": 104, "dispatch": 1, "se": 0, "cu": 1,
        "simd": 2, "wave": 3, "instance": 0, "exec_mask": "0x8000000000000001", "active_lanes": 2,
        "addresses": ["0x7f00001000", "0x7f000013f0"], "source": "lib/a.h:5 -> k.hip:9"});
    assert_eq!(file["accesses"][0], first);
    let rest = column(items(&file["accesses"]).skip(1), "addresses");
    assert_eq!(rest, json!([["0x100002014", "0x100002018"], ["0x1f"]]));
    assert_eq!(column(items(&file["instructions"]), "executions"), json!([1, 1, 1, 1]));
    assert_eq!(column(items(&file["notes"]), "code"), json!(["markers_cut_blocks"]));
    assert_eq!(column(&capture.events(""), "ph"), json!(["B", "E"]));
}

#[test]
fn the_text_has_each_instructions_pattern() {
    let down_a_column = block(3, u64::MAX, (0..32).map(|lane| 4 + 128 * lane));
    let capture = capture(&[load(u64::MAX), load(u64::MAX), down_a_column]);
    let expected = "
  executions  lanes  stride   coalescing  conflict ways  access    source
           2     64      16  25% to 100%              -  load      a.h:5
           1     32     128            -             32  lds_load  id 3
";
    let text = capture.text("markers in");
    assert!(text.contains(expected), "{text}");
    assert!(capture.refusal("markers in --format svg").contains("no time in any scope"));
}

#[test]
fn a_capture_without_addresses_says_how_to_get_some() {
    let refusal = capture(&[vec![enter(5), EXIT]]).refusal("markers in --format addresses");
    assert!(refusal.contains("SQTT_TRACE_ADDRESSES"), "{refusal}");
}
