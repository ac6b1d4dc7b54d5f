use serde_json::{Value, json};

use crate::*;

fn isa(flags: &[&str], status: i32) -> (String, String) {
    streams(wavelens(&demo_sources(), &["isa", "gemm.hsaco"]).args(flags), status)
}

#[test]
fn text_has_resources_occupancy_and_inline_stacks() {
    let (out, _) = isa(&[], 0);
    for part in [
        "gemm(",
        "VGPRs",
        "no spills",
        "4,608 bytes per workgroup",
        "8 of 8 waves per SIMD",
        " -> gemm.hip:",
    ] {
        assert!(out.contains(part), "{part} is not in {out}");
    }
}

#[test]
fn launch_flags_move_the_limit_and_the_next_step() {
    let (out, _) = isa(&["--lds-bytes", "17000", "--no-listing"], 0);
    assert!(
        out.contains("3 of 8 waves per SIMD, limited by LDS; 616 fewer LDS bytes would allow 4"),
        "{out}"
    );
    assert!(!out.contains("s_endpgm"));
}

#[test]
fn json_names_inlined_functions() {
    let result: Value = serde_json::from_str(&isa(&["--json"], 0).0).unwrap();
    let lines = result["functions"][0]["instructions"].as_array().unwrap();
    let load = lines
        .iter()
        .find(|line| line["text"].as_str().unwrap().starts_with("global_load"))
        .unwrap();
    assert_eq!(
        [&result["gpu"], &load["source"][0]["function"]],
        [&json!("gfx942"), &json!("fetch")]
    );
}

#[test]
fn wrong_files_and_names_are_status_2() {
    assert!(isa(&["--kernel", "conv"], 2).1.contains("no function's name holds 'conv'"));
    let (_, errors) = streams(&mut wavelens(&demo_sources(), &["isa", "gemm.hip"]), 2);
    assert!(errors.contains("gemm.hip: not an AMDGPU code object"));
}
