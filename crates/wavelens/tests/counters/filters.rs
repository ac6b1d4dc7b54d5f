//! Choosing workloads, dispatches and metrics.

use serde_json::json;

use crate::support::*;

#[test]
fn a_wrong_count_of_dies_is_repaired_by_default() {
    let folder = Folder::new();
    let Outcome { out, err } = folder.run("counters a -k 0");
    assert_has_line(&out, "2.1.11 MFMA Utilization 25.00 100.00 25.00 Percent");
    assert!(err.contains("num_xcd 8 (not 1)"));
    let value = |flags: &str| {
        let report = folder.json(&format!("analyze -p a -k 0 -b mfma.utilization {flags}"));
        report["workloads"][0]["metrics"][0]["values"]["Avg"].clone()
    };
    assert_eq!(value("--as-recorded"), 3.125);
    assert_eq!(value("--specs-correction num_xcd:4,max_sclk:1 cu_per_gpu=152"), 25.0);
}

#[test]
fn kernels_dispatches_and_gpus_narrow_the_selection() {
    let folder = Folder::new();
    for (flags, dispatches) in [
        ("-k 0", 2),
        ("-k fill", 1),
        ("-k ge*b* 1", 3),
        ("-d >1", 2),
        ("-d 1,3", 2),
        ("-d 2-2", 1),
        ("--gpu-id 2", 2),
        ("-d 1 2 -k 0", 1),
    ] {
        let report = folder.json(&format!("counters a -b 0 {flags}"));
        assert_eq!(report["workloads"][0]["dispatches"], dispatches, "{flags}");
    }
}

#[test]
fn the_kernel_table_follows_dispatch_filters_but_not_kernel_filters() {
    let Outcome { out, .. } =
        Folder::new().run("counters a --list-stats -d 1 2 -k 1 -b 2 --format csv");
    let expected = "kernel_id,kernel,count,sum_ns,mean_ns,median_ns,percent\n\
                    0,\"gemm(a*, b*)\",1,3000,3000,3000,75\n1,'=fill<&>,1,1000,1000,1000,25\n";
    assert_eq!(out, expected);
}

#[test]
fn whatever_matches_nothing_is_an_error_that_names_it() {
    let folder = Folder::new();
    for (flags, message) in [
        ("a -k 0 7", "a: no kernel matches \"7\"; --list-stats lists ids 0 to 1"),
        ("a -d 9", "a: no dispatch has the id 9; ids run from 1 to 3"),
        ("a --gpu-id 0", "a: no dispatch ran on GPU 0; the capture has GPU 2, GPU 3"),
        ("a -b 2 99.1", "no panel, table or metric is called \"99.1\""),
        ("a --explain nope", "no single metric is called \"nope\""),
        ("a --metric x=SUM(A", "expected \")\" at character 6"),
        ("a --specs-correction xcds:8", "cannot correct \"xcds\""),
        ("a --specs-correction num_xcd:0", "num_xcd must be a number above 0"),
        ("a/sysinfo.csv", "a/sysinfo.csv: found no counters"),
        ("-k 0 a", "name a workload's folder"),
        ("--list-metrics gfx1", "no built-in metrics for \"gfx1\""),
    ] {
        let error = folder.refusal(&format!("counters {flags}"));
        assert!(error.contains(message), "{flags}: {error}");
    }
}

#[test]
fn custom_metrics_are_normalized_and_listed_alone() {
    let Outcome { out, .. } =
        Folder::new().run("counters a -k 0 -n per_wave --metric hits=TCC_HIT_sum/$denom");
    assert_eq!(
        lines(&out)[3..],
        [
            "91.1 Custom Metrics",
            "Id Metric Avg Min Max Unit",
            "91.1.0 hits 10.00 7.50 12.50 per wave"
        ]
    );
}

#[test]
fn a_second_path_is_compared_with_the_first() {
    let folder = Folder::new();
    folder.add("b", &COUNTERS.replace("304000", "456000").replace("0,1000,", "0,90000,"));
    // The baseline's top kernel is followed, though it is no longer on top.
    assert_has_line(
        &folder.run("counters a b").out,
        "2.1.11 MFMA Utilization 25.00 37.50 +50.0% Percent",
    );
    let csv = folder.run("counters -p a -k 0 -p b -k 1 -b 2.1.11 --format csv").out;
    assert!(
        csv.lines().nth(1).unwrap().ends_with("MFMA Utilization,Avg,37.5,Percent,25,50"),
        "{csv}"
    );
    assert!(folder.refusal("counters a .").contains("holds 2 workloads"));
}

#[test]
fn a_folder_of_workloads_gives_each_in_turn() {
    let folder = Folder::new();
    folder.add("b", COUNTERS);
    let workloads = folder.json("counters . --list-stats")["workloads"].clone();
    assert_eq!([&workloads[0]["path"], &workloads[1]["path"]], [&json!("./a"), &json!("./b")]);
    assert!(folder.run("counters . -b 2 --format csv").out.starts_with("workload,metric_id,"));
}

#[test]
fn an_unknown_gpu_still_gives_times_and_raw_counters() {
    let Outcome { out, err } = Folder::new().run("counters a --specs-correction gpu_arch:gfx1201");
    assert_has_line(&out, "0 2 8.00 4.00 4.00 88.89 gemm(a*, b*)");
    assert_has_line(&out, "90.1.4 TCC_HIT_sum 40.00 30.00 50.00");
    assert!(err.contains("no built-in metrics for gfx1201"));
    assert!(
        Folder::new()
            .run("counters a --specs-correction gpu_arch:gfx1151")
            .err
            .contains("not been checked")
    );
}
