//! Compiled code beside a trace, which counts only if it is the build that ran.

use std::fs;

use serde_json::Value;

use crate::*;

const TRACE: &str = "simulated_1_shader_engine_0_1.att";

/// The demo's trace under `trace`, with no code. `first` and `edited` are its two builds, as objects
/// and as assembly with no source lines.
fn trace_and_builds() -> TempDir {
    let folder = with_demo();
    let at = |name: &str| folder.path().join(name);
    fs::create_dir(at("trace")).unwrap();
    fs::copy(at(CAPTURE).join(TRACE), at("trace").join(TRACE)).unwrap();
    for (name, source) in [("first", "gemm"), ("edited", "edited/gemm")] {
        let built = demo_sources().join(source);
        fs::copy(built.with_extension("hsaco"), at(&format!("{name}.hsaco"))).unwrap();
        let rows = csv::Reader::from_path(built.with_extension("csv")).unwrap().into_records();
        let rows = Vec::from_iter(rows.map(Result::unwrap));
        let code = Vec::from_iter(rows.iter().map(|row| &row[2])).join("\n");
        let head = format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n{}:", &rows[0][0]);
        fs::write(at(&format!("{name}_code_object_id_1.s")), format!("{head}\n{code}\n")).unwrap();
    }
    folder
}

fn hotspots(folder: &TempDir, paths: &[&str]) -> (Value, String) {
    let (out, notes) = streams(wavelens(folder.path(), &["hotspots", "--json"]).args(paths), 0);
    (serde_json::from_str::<Value>(&out).unwrap()["profiles"][0]["rows"].clone(), notes)
}

#[test]
fn only_the_build_that_ran_stands_in_for_missing_code() {
    let folder = trace_and_builds();
    let (whole, _) = hotspots(&folder, &[CAPTURE]);
    assert_eq!(hotspots(&folder, &["trace", "edited.hsaco", "first.hsaco"]).0, whole);

    let (rows, notes) = hotspots(&folder, &["trace", "first_code_object_id_1.s"]);
    for key in ["address", "instruction", "exposed"] {
        assert_eq!(rows[0][key], whole[0][key], "{notes}");
    }
    for other in ["edited.hsaco", "edited_code_object_id_1.s"] {
        let (rows, notes) = hotspots(&folder, &["trace", other]);
        assert!(rows.is_null() && notes.contains("give the build that ran"), "{notes}");
    }
}

#[test]
fn it_fits_a_trace_that_is_cut_between_an_issue_and_its_instruction() {
    let folder = trace_and_builds();
    let trace = folder.path().join("trace").join(TRACE);
    let whole = fs::read(&trace).unwrap();
    for length in (40_000..40_016).step_by(2) {
        fs::write(&trace, &whole[..length]).unwrap();
        for build in ["first.hsaco", "first_code_object_id_1.s"] {
            let (rows, notes) = hotspots(&folder, &["trace", build]);
            assert!(rows.is_array(), "{length}: {notes}");
        }
    }
}

#[test]
fn only_the_build_that_ran_gives_source_lines() {
    let folder = trace_and_builds();
    streams(
        &mut wavelens(folder.path(), &["att", "trace", "first_code_object_id_1.s", "-o", "bare"]),
        0,
    );
    let top_line = |paths: &[&str]| hotspots(&folder, paths).0[0]["source"].take();
    assert_ne!(top_line(&["bare"]), top_line(&[CAPTURE]));
    assert_eq!(top_line(&["bare", "first.hsaco"]), top_line(&[CAPTURE]));
    assert_eq!(top_line(&["bare", "edited.hsaco"]), top_line(&["bare"]));
}
