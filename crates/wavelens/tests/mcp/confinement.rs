//! The server reads only under its folders. All that is outside here is the test's own, too.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::json;

use crate::captures;
use crate::client::{Place, assert_has};

const OUTSIDE: &str = "leads outside the folders";

fn summary(path: impl serde::Serialize) -> String {
    format!("summary {}", json!({ "path": path }))
}

#[test]
fn no_path_leads_out_and_the_error_does_not_tell_what_exists() {
    let place = Place::with(&["traces"]);
    captures::make(&place.path("work-too"), "traces");
    symlink("../work-too/traces", place.path("work/folder")).unwrap();
    symlink("../work-too/traces/0.json", place.path("work/file.json")).unwrap();
    let mut client = place.serve(&[]);
    for path in [
        "..",
        "../work-too",
        "../missing",
        "traces/../..",
        "folder",
        "folder/0.json",
        "folder/missing",
        "folder/..",
        "file.json",
    ] {
        assert_has(&client.error(&summary(path)), OUTSIDE);
    }
    assert_has(&client.error(&summary(place.path("work-too"))), OUTSIDE);
    for call in [
        r#"summary {"path": "traces", "more_paths": ["folder"]}"#,
        r#"diff {"before": "traces", "after": "folder"}"#,
        r#"isa {"path": "file.json"}"#,
    ] {
        assert_has(&client.error(call), OUTSIDE);
    }
    client.answer(&summary("../work/traces"));
    client.answer(&summary(place.path("work/traces")));
}

#[test]
fn a_search_follows_only_the_links_that_stay_inside() {
    let place = Place::with(&["rank3.json"]);
    let trace = fs::read_to_string(place.path("work/rank3.json")).unwrap();
    place.write("other/0.json", trace.replace("gemm", "private"));
    fs::create_dir(place.path("work/run")).unwrap();
    for (link, target) in
        [("a", "../../other"), ("b.json", "../../other/0.json"), ("c.json", "../rank3.json")]
    {
        symlink(target, place.path("work/run").join(link)).unwrap();
    }
    let answer = place.serve(&[]).answer(&summary("run"));
    assert!(answer.contains("gemm") && !answer.contains("private"), "{answer}");
    assert_has(&answer, "skipped run/a: it leads outside");
    assert_has(&answer, "skipped run/b.json: it leads outside");
    assert_has(&place.serve(&[".", "../other"]).answer(&summary("run")), "private");
}

#[test]
fn files_that_a_reader_looks_up_beside_another_are_held_to_it_too() {
    let place = Place::with(&["counters"]);
    fs::rename(place.path("work/counters/sysinfo.csv"), place.path("sysinfo.csv")).unwrap();
    symlink("../../sysinfo.csv", place.path("work/counters/sysinfo.csv")).unwrap();
    let call = r#"counters {"path": "counters/pmc_perf.csv"}"#;
    assert_has(&place.serve(&[".", ".."]).answer(call), "304 CUs");
    let reply = place.serve(&[]).request(
        "tools/call",
        json!({"name": "counters", "arguments": {"path": "counters/pmc_perf.csv"}}),
    );
    assert!(!reply.to_string().contains("304 CUs"), "{reply}");
    assert_has(&reply.to_string(), OUTSIDE);
}

#[test]
fn a_code_object_that_is_linked_from_outside_is_not_read() {
    let place = Place::with(&["profile"]);
    let capture = place.path("work/profile/simulated-capture");
    let object = capture.join("simulated_gfx942_code_object_id_1.out");
    fs::remove_file(capture.join("code.json")).unwrap();
    fs::rename(&object, place.path("object")).unwrap();
    symlink(place.path("object"), object).unwrap();
    let call = r#"summary {"path": "profile/simulated-capture/simulated_1_shader_engine_0_1.att"}"#;
    assert_has(&place.serve(&[".", ".."]).answer(call), "gemm.hip");
    assert!(!place.serve(&[]).answer(call).contains("gemm"));
}

#[test]
fn a_journal_that_is_linked_from_outside_is_not_copied() {
    let place = Place::with(&[]);
    let database = rusqlite::Connection::open(place.path("work/7_results.db")).unwrap();
    database.execute_batch("CREATE TABLE rocpd_metadata (tag, value)").unwrap();
    place.write("journal", "private");
    symlink("../journal", place.path("work/7_results.db-wal")).unwrap();
    assert_has(&place.serve(&[]).error(&summary("7_results.db")), OUTSIDE);
}

#[test]
fn it_takes_neither_its_own_input_nor_a_pipe() {
    let place = Place::with(&["traces"]);
    assert!(
        Command::new("mkfifo").arg(place.path("work/traces/2.json")).status().unwrap().success()
    );
    let mut client = place.serve(&[]);
    for path in ["-", "traces/2.json"] {
        assert_has(&client.error(&summary(path)), "only files and folders");
    }
    client.answer(&summary("traces"));
}

#[test]
fn relative_paths_start_at_the_first_folder_and_the_current_one_is_not_added() {
    let place = Place::with(&["traces", "rank3.json"]);
    let mut client = place.serve(&["traces"]);
    client.answer(&summary("0.json"));
    assert_has(&client.error(&summary("../rank3.json")), OUTSIDE);
}
