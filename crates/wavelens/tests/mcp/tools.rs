//! The answers: their ids, their suggestions and their size.

use std::collections::BTreeSet;
use std::fs;

use crate::client::{Client, Place, assert_has};

fn suggestions(answer: &str) -> Vec<String> {
    let call = |line: &str| {
        let (head, rest) = line.split_once(" {\"")?;
        Some(format!("{} {{\"{rest}", head.rsplit(' ').next()?))
    };
    answer.lines().filter_map(call).collect()
}

/// The id on the first line that has `word`.
fn id_beside(answer: &str, word: &str) -> String {
    let line = answer.lines().find(|line| line.contains(word)).unwrap();
    let is_id =
        |it: &&str| it.strip_prefix('k').is_some_and(|it| u64::from_str_radix(it, 16).is_ok());
    line.split([' ', '[', ']', ',']).find(is_id).unwrap().into()
}

/// Makes `calls` and all that their answers suggest. Gives the tools that were used.
fn follow(client: &mut Client, calls: &[&str]) -> BTreeSet<String> {
    let (mut open, mut done) =
        (Vec::from_iter(calls.iter().map(|&it| it.to_owned())), BTreeSet::new());
    while let Some(call) = open.pop() {
        if done.insert(call.clone()) {
            let answer = client.answer(&call);
            assert!(answer.len() <= 8000, "{call}");
            for line in answer.lines().filter(|line| !line.contains("rocprof")) {
                assert!(!line.contains(" --") && !line.contains("  wavelens "), "{call}: {line}");
            }
            open.extend(suggestions(&answer));
        }
    }
    done.iter().map(|call| call.split(' ').next().unwrap().into()).collect()
}

#[test]
fn every_suggestion_is_a_call_that_works_and_none_is_a_shell_command() {
    let place = Place::with(&["profile", "counters", "traces", "sampled", "main/kernels.hsaco"]);
    fs::rename(place.path("work/profile"), place.path("work/it's \"a\" run")).unwrap();
    let calls = [
        r#"summary {"path": "it's \"a\" run", "top": 1}"#,
        r#"summary {"path": "sampled", "more_paths": ["counters", "traces"]}"#,
        r#"counters {"path": "counters", "blocks": ["l2"], "list_metrics": true}"#,
        r#"counters {"path": "counters", "explain": ["l2.hit_rate"], "kernel": "0"}"#,
        r#"diff {"before": "it's \"a\" run", "after": "it's \"a\" run"}"#,
        r#"ops {"path": "traces", "by": "step"}"#,
        r#"isa {"path": "main"}"#,
    ];
    let used = follow(&mut place.serve(&[]), &calls);
    let all = ["counters", "diff", "digest", "hotspots", "isa", "ops", "summary", "whatif"];
    assert_eq!(Vec::from_iter(used), all);
}

#[test]
fn an_answer_is_the_page_of_its_command() {
    let place = Place::with(&["profile"]);
    let printed = place.command(&["hotspots", "profile", "--by", "line"]).output().unwrap().stdout;
    let answer = place.serve(&[]).answer(r#"hotspots {"path": "profile", "by": "line"}"#);
    assert_has(&answer, String::from_utf8(printed).unwrap().split_once('\n').unwrap().1.trim_end());
}

#[test]
fn an_id_chooses_one_kernel_where_a_name_would_choose_more() {
    let place = Place::with(&[]);
    let header = "Kernel_Name,Agent_Id,Correlation_Id,Start_Timestamp,End_Timestamp";
    place.write(
        "work/7_kernel_trace.csv",
        format!("{header}\ngemm_big,Agent 2,2,0,5000\ngemm,Agent 2,3,6000,8000\n"),
    );
    let mut client = place.serve(&[]);
    let by_name = client.answer(r#"summary {"path": ".", "kernel": "gemm"}"#);
    assert_has(&by_name, "2 kernels");
    let id = id_beside(&by_name, "gemm [");
    let by_id = client.answer(&format!(r#"summary {{"path": ".", "kernel": "{id}"}}"#));
    assert_has(&by_id, "1 kernel\n");
    assert_has(&by_id, &format!("gemm [{id}]"));
}

#[test]
fn an_id_chooses_one_build_and_its_listing_comes_whole_in_parts() {
    let place = Place::with(&["main/kernels.hsaco", "branch/kernels.hsaco"]);
    fs::rename(place.path("work/main/kernels.hsaco"), place.path("work/main/old.hsaco")).unwrap();
    let mut client = place.serve(&[]);
    let id = id_beside(&client.answer(r#"isa {"path": "."}"#), "old.hsaco");
    let mut call =
        |more: &str| client.answer(&format!(r#"isa {{"path": ".", "kernel": "{id}", {more}}}"#));
    let whole = call(r#""listing": true, "max_bytes": 1000000"#);
    assert_has(&whole, "main/old.hsaco");
    assert_has(&whole, "s_endpgm");
    let (mut parts, mut line) = (Vec::new(), Some("1".to_owned()));
    while let Some(first) = line {
        let part = call(&format!(r#""listing": true, "max_bytes": 2000, "from_line": {first}"#));
        assert!(part.len() <= 2000);
        line = part.split_once("\"from_line\": ").map(|it| it.1.split(',').next().unwrap().into());
        parts.push(part);
    }
    assert!(parts.len() > 2);
    whole.lines().for_each(|line| assert_has(&parts.join("\n"), line));

    let last = whole.lines().find(|line| line.contains("s_endpgm")).unwrap();
    let around =
        call(&format!(r#""around": "{}", "top": 3"#, last.split_whitespace().next().unwrap()));
    assert_has(&around, last);
    assert!(around.matches("  0x").count() <= 3, "{around}");
}

#[test]
fn a_changed_file_gives_a_new_answer() {
    let place = Place::with(&["rank3.json"]);
    let (mut client, call) = (place.serve(&[]), r#"digest {"path": "rank3.json"}"#);
    assert_has(&client.answer(call), "gemm");
    let trace = fs::read_to_string(place.path("work/rank3.json")).unwrap();
    place.write("work/rank3.json", trace.replace("gemm", "softmax"));
    assert_has(&client.answer(call), "softmax");
}

#[test]
fn it_writes_only_an_archives_files_and_removes_them() {
    let place = Place::with(&["profile.tar.gz", "counters"]);
    let (before, mut client) = (place.files("work"), place.serve(&[]));
    follow(&mut client, &[r#"summary {"path": "profile", "more_paths": ["counters"]}"#]);
    assert_eq!(place.files("tmp").len(), 0);
    assert_has(&client.answer(r#"summary {"path": "profile.tar.gz"}"#), "latency-bound");
    assert_ne!(place.files("tmp").len(), 0);
    drop(client);
    assert_eq!((place.files("work"), place.files("tmp")), (before, vec![]));
}
