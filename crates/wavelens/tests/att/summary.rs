use std::fs;

use serde_json::Value;

use crate::*;

const TRACE: &str = "simulated_1_shader_engine_0_1.att";

fn summary(folder: &Path, paths: &[&str]) -> Value {
    let (text, _) = streams(&mut wavelens(folder, &[paths, &["--json"]].concat()), 0);
    serde_json::from_str(&text).unwrap()
}

fn write_timeline(folder: &Path, kernels: impl IntoIterator<Item = (String, u64)>) {
    let events = kernels.into_iter().zip(0..).map(|((name, duration), at)| {
        serde_json::json!({ "ph": "X", "cat": "kernel", "name": name, "pid": 0, "tid": 1,
            "ts": 100 * at, "dur": duration, "args": { "device": 0, "stream": 1 } })
    });
    let trace = serde_json::json!({ "traceEvents": Vec::from_iter(events) });
    fs::write(folder.join("run.json"), trace.to_string()).unwrap();
}

#[test]
fn the_first_finding_is_the_demos_flaw() {
    let kernel = &summary(with_demo().path(), &[CAPTURE])["kernels"][0];
    let finding = &kernel["findings"][0];
    assert_eq!(
        (&kernel["verdict"], &finding["rule"]),
        (&"latency-bound".into(), &"global-wait".into())
    );
    assert!(finding["place"]["source"].as_str().unwrap().contains("gemm.hip"));
    assert!(
        kernel["not_evaluated"].as_array().unwrap().iter().any(|it| it["rule"] == "cache-miss")
    );
}

#[test]
fn a_path_alone_means_summary_and_a_misspelt_command_does_not() {
    let folder = with_demo();
    let run = |arguments: &[&str], status| streams(&mut wavelens(folder.path(), arguments), status);
    assert_eq!(run(&["--threads", "1", CAPTURE], 0), run(&["summary", CAPTURE], 0));
    assert!(run(&["sumary", CAPTURE], 2).1.contains("'summary'"));
    assert!(run(&["no/such"], 2).1.contains("no/such"));
}

#[test]
fn a_timeline_joins_by_name_and_scales_the_gain_to_the_run() {
    let folder = with_demo();
    let name =
        summary(folder.path(), &[CAPTURE])["kernels"][0]["name"].as_str().unwrap().to_owned();
    write_timeline(folder.path(), [("other".into(), 75), (name, 25)]);
    let joined = summary(folder.path(), &[CAPTURE, "run.json"]);
    let [other, traced] = &joined["kernels"].as_array().unwrap()[..] else { panic!("{joined}") };
    assert_eq!((&other["trace"], &traced["time_pct"]), (&Value::Null, &25.0.into()));
    let gain = |key: &str| traced["findings"][0][key].as_f64().unwrap();
    assert!((1.0 / gain("max_run_speedup") - (0.75 + 0.25 / gain("max_speedup"))).abs() < 1e-9);
}

#[test]
fn many_kernels_and_faults_still_fit_one_screen_and_all_shows_the_rest() {
    let folder = with_demo();
    let capture = folder.path().join(CAPTURE);
    let trace = fs::read(capture.join(TRACE)).unwrap();
    for dispatch in 2..30 {
        let name = format!("simulated_1_shader_engine_0_{dispatch}.att");
        fs::write(capture.join(name), &trace[..trace.len() / 2 + dispatch]).unwrap();
    }
    write_timeline(folder.path(), (1..90).map(|at| (format!("kernel_{at}_").repeat(40), at)));
    let run = |flags: &[&str]| {
        streams(&mut wavelens(folder.path(), &[&[CAPTURE, "run.json"], flags].concat()), 0).0
    };
    let page = run(&[]);
    assert!(
        page.lines().count() <= 60 && page.lines().all(|it| it.chars().count() <= 100),
        "{page}"
    );
    assert!(
        page.contains("--att-buffer-size")
            && page.contains("--all")
            && page.contains("global-wait")
    );
    assert_eq!(run(&["--all"]).matches("cut short").count(), 28);
}

#[test]
fn a_trace_without_code_still_has_its_times_and_verdict() {
    let folder = with_demo();
    fs::copy(folder.path().join(CAPTURE).join(TRACE), folder.path().join(TRACE)).unwrap();
    let (bare, whole) = (summary(folder.path(), &[TRACE]), summary(folder.path(), &[CAPTURE]));
    for key in ["cycles", "waves", "resident_cycles"] {
        assert_eq!(bare["kernels"][0]["trace"][key], whole["kernels"][0]["trace"][key]);
    }
    assert_eq!(bare["kernels"][0]["verdict"], "latency-bound");
    assert!(bare["notes"][0]["message"].as_str().unwrap().contains("no code"));
}

#[test]
fn a_selection_of_nothing_is_an_error() {
    let folder = with_demo();
    for flag in ["--kernel=absent", "--dispatch=7"] {
        let (_, error) = streams(&mut wavelens(folder.path(), &[CAPTURE, flag]), 2);
        assert!(error.contains("leave the flag out"), "{error}");
    }
}
