//! Captures of many dispatches, raw and decoded.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;
use wavelens_code::Listing;
use wavelens_core::Generation;
use wavelens_sqtt::write::Simulation;

use crate::{streams, wavelens};

const GEMM: usize = 0;
const COPY: usize = 1;

/// Under `raw`, a dispatch for each of these kernels, with so many rounds of waves. Under `viewer`,
/// the same decoded. Each kernel has `padding` instructions that never run.
fn capture(dispatches: &[(usize, u32)], padding: usize) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let (raw, mut rows) = (folder.path().join("raw"), Vec::new());
    for (object, name) in [(1, "; gemm"), (2, "; copy")] {
        let body = ["global_load_dword v1, v0, s[0:1]", "s_waitcnt vmcnt(0)", "s_endpgm"];
        rows.push(json!([name, 0, 0, "", object, 0x1000]));
        for (at, text) in body.into_iter().chain(vec!["s_nop 0"; padding]).enumerate() {
            rows.push(json!([text, 0, rows.len(), "k.hip:1", object, 0x1000 + 4 * at]));
        }
    }
    fs::create_dir(&raw).unwrap();
    fs::write(raw.join("code.json"), json!({ "code": rows }).to_string()).unwrap();
    let listing = Listing::open(&raw.join("code.json")).unwrap();
    for (number, &(kernel, rounds)) in (1..).zip(dispatches) {
        let simulation = Simulation { rounds, ..Simulation::new(Generation::Gfx9) };
        let trace = simulation.run(&listing.functions()[kernel]);
        fs::write(raw.join(format!("run_1_shader_engine_0_{number}.att")), trace).unwrap();
    }
    wavelens(folder.path(), &["att", "raw", "-o", "viewer"]).assert().success();
    folder
}

fn answer(folder: &Path, line: &str) -> Value {
    let arguments = Vec::from_iter(line.split(' ').chain(["--json"]));
    serde_json::from_str(&streams(&mut wavelens(folder, &arguments), 0).0).unwrap()
}

#[test]
fn other_dispatches_are_not_read_when_one_is_chosen() {
    let folder = capture(&[(GEMM, 1), (COPY, 2), (GEMM, 3)], 0);
    let chosen = |form| answer(folder.path(), &format!("summary {form} --dispatch 2"));
    let before = ["raw", "viewer"].map(chosen);
    assert_eq!(before[0]["kernels"][0]["trace"]["waves"], 8);
    for name in ["raw/run_1_shader_engine_0_1.att", "viewer/ui_output_agent_1_dispatch_3/code.json"]
    {
        fs::write(folder.path().join(name), "").unwrap();
    }
    assert_eq!(["raw", "viewer"].map(chosen), before);
}

#[test]
fn a_chosen_kernel_has_all_its_dispatches() {
    let folder = capture(&[(GEMM, 4), (COPY, 1), (GEMM, 4), (COPY, 1), (GEMM, 4)], 0);
    for form in ["raw", "viewer"] {
        let all = answer(folder.path(), &format!("summary {form}"));
        for (at, name) in ["gemm", "copy"].into_iter().enumerate() {
            let chosen = answer(folder.path(), &format!("summary {form} -k {name}"));
            assert_eq!(chosen["kernels"], json!([all["kernels"][at]]), "{form} {name}");
        }
        let refusal = streams(&mut wavelens(folder.path(), &["summary", form, "-k", "add"]), 2).1;
        assert!(refusal.contains("no kernel's name matches 'add'"), "{refusal}");
    }
}

#[test]
fn dispatches_whose_sums_were_not_kept_give_the_same_answers() {
    // The first grid is like both others, which are not like each other.
    let rounds = [140, 100, 200].repeat(3);
    let dispatches = Vec::from_iter(rounds.iter().map(|&rounds| (GEMM, rounds)));
    let answers = [0, 20_000].map(|padding| {
        let folder = capture(&dispatches, padding);
        ["summary raw", "hotspots raw"].map(|line| answer(folder.path(), line))
    });
    let waves = answers[0][0]["kernels"].as_array().unwrap().iter().map(|it| &it["trace"]["waves"]);
    assert_eq!(Vec::from_iter(waves), [4 * 3 * 240, 4 * 3 * 200]);
    assert_eq!(answers[0], answers[1]);
}
