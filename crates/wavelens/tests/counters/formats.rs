//! What each format shows, and where it goes.

use std::fs;

use serde_json::json;

use crate::support::*;

#[test]
fn the_default_is_one_screen_about_the_top_kernel_and_writes_nothing() {
    let folder = Folder::new();
    let Outcome { out, .. } = folder.run("counters a");
    assert!(
        out.lines().count() < 30 && out.lines().all(|line| line.chars().count() <= 100),
        "{out}"
    );
    assert_has_line(&out, "System Speed-of-Light of kernel 0, gemm(a*, b*)");
    assert_has_line(
        &out,
        "Roofline: 25.00% of its lowest known roof (MFMA BF16), at 311,296.00 GFLOP/s",
    );
    assert_eq!(fs::read_dir(folder.path("a")).unwrap().count(), 2);
}

#[test]
fn every_format_says_why_a_value_is_missing() {
    let folder = Folder::new();
    let line = "counters a -k 1 -b 17.3.1 17.3.7 17.3.8";
    let text = folder.run(line).out;
    assert_has_line(&text, "17.3.1 Req not collected - - Requests per kernel");
    assert_has_line(&text, "17.3.7 Cache Hit divisor is 0 - - Percent");
    assert_has_line(&text, "17.3.8 Hits 0 0 0 Requests per kernel");
    let metrics = &folder.json(line)["workloads"][0]["metrics"];
    let averages =
        [0, 1, 2].map(|at| json!([metrics[at]["values"]["Avg"], metrics[at]["missing"]["Avg"]]));
    assert_eq!(
        averages,
        [json!([null, "not_collected"]), json!([null, "divisor_zero"]), json!([0.0, null])]
    );
    let csv = folder.run(&format!("{line} --format csv")).out;
    assert_has_line(&csv, "17.3.7,L2 Cache,L2 Cache Accesses,Cache Hit,Avg,,Percent");
}

#[test]
fn kernels_and_dispatches_come_in_one_run() {
    let folder = Folder::new();
    let line = "counters a --per-kernel --per-dispatch -b l2.hits kernel.time -t us --decimal 1";
    let text = folder.run(line).out;
    assert_has_line(&text, "0 2 4.0 40.0 gemm(a*, b*)");
    assert_has_line(&text, "3 3 5.0 50.0 gemm(a*, b*)");
    let csv = folder.run(&format!("{line} --format csv")).out;
    assert_has_line(
        &csv,
        "1,'=fill<&>,2,1,7.2.0,Wavefront,Wavefront Runtime Stats,Kernel Time,Avg,1000,ns",
    );
    let report = &folder.json(line)["workloads"][0];
    assert_eq!(report["per_kernel"][0]["metrics"][1]["values"]["Max"], 50.0);
    assert_eq!(report["per_dispatch"][2]["dispatch_id"], 3);
}

#[test]
fn everything_is_the_same_at_any_thread_count() {
    let folder = Folder::new();
    let all =
        |threads| folder.run(&format!("counters a --all --per-kernel --threads {threads}")).out;
    assert_eq!(all(1), all(3));
    assert_has_line(&all(1), "1 dispatch of kernel 1, =fill<&>");
}

#[test]
fn an_explanation_has_meaning_formula_and_inputs() {
    let Outcome { out, .. } = Folder::new().run("counters a -k 0 --explain l2.hit_rate");
    assert_has_line(
        &out,
        "Share of L2 requests that found their line there, or already on its way.",
    );
    assert_has_line(&out, "One dispatch: 100 * TCC_HIT_sum / (TCC_HIT_sum + TCC_MISS_sum)");
    assert_has_line(&out, "TCC_HIT_sum 40.00 30.00 50.00 pmc_perf.csv");
}

#[test]
fn names_stay_text_in_markdown_and_svg() {
    let folder = Folder::new();
    let Outcome { out, err } =
        folder.run("counters a --roofline --roofline-svg r.svg --format markdown");
    assert!(out.contains("| =fill\\<\\&\\> |") && err.contains("theoretical peaks"), "{out}");
    let svg = fs::read_to_string(folder.path("r.svg")).unwrap();
    assert!(svg.contains("=fill&#60;&#38;&#62;") && !svg.contains("NaN"));
    assert_eq!(svg.matches("<circle").count(), 1);
}

#[test]
fn files_replace_only_their_own_kind() {
    let folder = Folder::new();
    for _ in 0..2 {
        assert_eq!(
            folder.run("counters a --output-format txt --output-name out --roofline-svg r.svg").out,
            ""
        );
    }
    assert_eq!(fs::read_to_string(folder.path("out.txt")).unwrap(), folder.run("counters a").out);
    assert!(
        folder
            .refusal("counters a --roofline-svg a/pmc_perf.csv")
            .contains("not an earlier output")
    );
}

#[test]
fn the_catalogue_is_listed_with_or_without_a_capture() {
    let folder = Folder::new();
    let metrics = folder.json("counters --list-metrics gfx942 -b lds")["metrics"].clone();
    assert_eq!(
        [&metrics[0]["id"], &metrics[0]["key"]],
        [&json!("12.1.0"), &json!("lds.utilization")]
    );
    assert_eq!(
        folder.run("counters a --list-metrics").out,
        folder.run("counters --list-metrics gfx942").out
    );
}
