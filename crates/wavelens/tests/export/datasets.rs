use serde_json::json;

use crate::support::{DEMO, Folder};

fn trace(gemm_us: u64) -> String {
    json!({"traceEvents": [
        {"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 1, "tid": 2, "ts": 0, "dur": 1},
        {"ph": "X", "cat": "kernel", "name": "gemm", "ts": 0, "dur": gemm_us},
        {"ph": "X", "cat": "kernel", "name": "ncclKernel", "ts": gemm_us, "dur": 100 - gemm_us,
            "args": {"Process Group Name": "0"}},
        {"ph": "X", "cat": "gpu_memcpy", "name": "Memcpy DtoH", "ts": 100, "dur": 1},
    ]})
    .to_string()
}

#[test]
fn ranks_fill_one_dataset_at_once_and_a_rerun_replaces_only_its_own() {
    let folder = &Folder::new();
    let export = |rank: u64, gemm_us: u64| {
        folder.write(&format!("{rank}.json"), trace(gemm_us));
        folder.run(&format!("export {rank}.json -o data --partition rank={rank}"));
    };
    std::thread::scope(|scope| {
        (0..4).for_each(|rank| _ = scope.spawn(move || export(rank, 10 + rank)))
    });
    assert_eq!(folder.names_in("data"), ["rank=0", "rank=1", "rank=2", "rank=3"]);
    export(2, 50);
    let events = |rank| {
        let file = format!("data/rank={rank}/wavelens_gpu_event.parquet");
        folder.parquet(&file, "kind process_group duration_ns")
    };
    assert_eq!(events(1), ["compute||11000", "communication|0|89000", "copy||1000"]);
    assert_eq!(events(2)[0], "compute||50000");

    folder.run("export app -o data --partition rank=2");
    assert!(!folder.path("data/rank=2/wavelens_gpu_event.parquet").exists());
}

#[test]
fn ranks_exported_together_keep_their_numbers_and_files() {
    let folder = Folder::new();
    folder.write("run/a/rank1.json", trace(10));
    folder.write("run/b/rank0.json", trace(30));
    folder.run("export run -o out --format parquet");
    let table = |name: &str, columns| {
        folder.parquet(&format!("out/tables/wavelens_{name}.parquet"), columns)
    };
    assert_eq!(
        table("timeline", "timeline_uuid trace_rank comm_caused_ns"),
        ["1|0|20000", "2|1|0"]
    );
    assert_eq!(table("gpu_event", "timeline_uuid name duration_ns")[0], "1|gemm|30000");
    assert_eq!(table("host_event", "timeline_uuid name tid"), ["1|aten::mm|2", "2|aten::mm|2"]);
}

#[test]
fn parquet_has_each_dispatchs_counters() {
    let folder = Folder::new();
    folder.run("export app -o out --format parquet");
    let mut counters =
        folder.parquet("out/tables/wavelens_counter.parquet", "counter dispatch_uuid value");
    counters.retain(|row| row.starts_with("TCC_HIT"));
    assert_eq!(counters, ["TCC_HIT_sum|1|30", "TCC_HIT_sum|2|50", "TCC_HIT_sum|3|0"]);
    assert_eq!(
        folder.parquet("out/tables/wavelens_dispatch.parquet", "dispatch_id"),
        ["2", "3", "1"]
    );
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let folder = Folder::with_demo();
    let bytes = |threads| {
        folder.run(&format!("export {DEMO} app -o out --format parquet --threads {threads}"));
        folder.run(&format!("export {DEMO} app -o out/a.db --threads {threads}"));
        let files =
            folder.names_in("out/tables").into_iter().map(|name| format!("out/tables/{name}"));
        Vec::from_iter(files.chain(["out/a.db".into()]).map(|file| folder.read(&file)))
    };
    assert!(bytes(1) == bytes(3));
}

#[test]
fn flags_that_name_no_format_or_no_partition_are_refused() {
    let folder = Folder::new();
    for (flags, cause) in [
        ("-o out", "does not tell the format"),
        ("-o a.db --partition rank=1", "no partitions"),
        ("-o out --partition rank=../x", "KEY=VALUE"),
        ("-o out --partition rank=", "KEY=VALUE"),
        ("-o out --partition pid=1", "has a column pid"),
    ] {
        assert!(folder.refusal(&format!("export app {flags}")).contains(cause), "{flags}");
    }
    assert_eq!(folder.names_in(""), ["app"]);
}

#[test]
fn the_manual_shows_the_examples_that_are_run() {
    let manual = include_str!("../../../../docs/export.md");
    for example in [
        include_str!("../../../../examples/duckdb_stalls.py"),
        include_str!("../../../../examples/polars_waves.py"),
    ] {
        assert!(manual.contains(example), "{example}");
    }
}
