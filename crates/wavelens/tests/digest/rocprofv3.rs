//! One run in each of rocprofv3's formats, and an rpd file.
//!
//! In two ROCTx ranges the host launches `gemm` and copies its result back.

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::*;

const KERNELS: &str = "\
Kernel_Name,Agent_Id,Correlation_Id,Start_Timestamp,End_Timestamp
\"gemm<1, 2>\",Agent 2,2,2000000,5000000
";
const COPIES: &str = "\
Direction,Source_Agent_Id,Destination_Agent_Id,Correlation_Id,Start_Timestamp,End_Timestamp
MEMORY_COPY_DEVICE_TO_HOST,Agent 2,Agent 0,4,8000000,9000000
";
const CALLS: &str = "Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n";

fn csv() -> Folder {
    let hip = "hipLaunchKernel,7,8,2,1000000,2000000\nhipMemcpy,7,8,4,7000000,10000000\n";
    let ranges = "batch#5,7,8,1,0,4000000\nbatch#6,7,8,3,4000000,10000000\n";
    Folder::new()
        .file("7_kernel_trace.csv", KERNELS)
        .file("7_memory_copy_trace.csv", COPIES)
        .file("7_hip_api_trace.csv", format!("{CALLS}{hip}"))
        .file("7_marker_api_trace.csv.gz", gzipped(&format!("{CALLS}{ranges}")))
        .file("7_1_hip_api_trace.csv", format!("{CALLS}ofAnotherRun,1,1,1,0,1\n"))
}

fn process(pid: u32) -> Value {
    let record = |kind: u32, operation: u32, id: u32, start: u32, end: u32| {
        json!({"kind": kind, "operation": operation, "thread_id": 8, "correlation_id": {"internal": id},
               "start_timestamp": start * 1_000_000, "end_timestamp": end * 1_000_000})
    };
    let dispatch = json!({"dispatch_info": {"agent_id": {"handle": pid + 100}, "kernel_id": 3}});
    let ends = json!({"src_agent_id": {"handle": pid + 100}, "dst_agent_id": {"handle": 1}});
    let kinds = [
        &["hipLaunchKernel", "hipMemcpy"][..],
        &["roctxThreadRangeA"],
        &["MEMORY_COPY_DEVICE_TO_HOST"],
    ];
    json!({
        "metadata": {"pid": pid},
        "agents": [{"id": {"handle": pid + 100}, "logical_node_id": 2}],
        "kernel_symbols": [{"kernel_id": 3, "formatted_kernel_name": "gemm<1, 2>"}],
        "strings": {
            "buffer_records": kinds.map(|names| json!({"operations": names})),
            "marker_api": [{"key": 1, "value": "batch#5"}, {"key": 3, "value": "batch#6"}],
        },
        "buffer_records": {
            "kernel_dispatch": [with(record(9, 0, 2, 2, 5), dispatch)],
            "memory_copy": [with(record(2, 0, 4, 8, 9), ends)],
            "hip_api": [record(0, 0, 2, 1, 2), record(0, 1, 4, 7, 10)],
            "marker_api": [record(1, 0, 1, 0, 4), record(1, 0, 3, 4, 10)],
        },
    })
}

/// Each table's name, columns and rows.
const ROCPD: [(&str, &str, &str); 8] = [
    ("string", "id, string", "(1, 'hipLaunchKernel'), (2, 'hipMemcpy'), (3, 'roctxThreadRangeA'),
                              (4, 'MEMORY_COPY_DEVICE_TO_HOST')"),
    ("info_process", "id, pid", "(1, 7)"),
    ("info_thread", "id, tid", "(1, 8)"),
    ("info_kernel_symbol", "id, display_name", "(3, 'gemm<1, 2>')"),
    ("event", "id, stack_id, extdata", r#"(1, 1, '{"message": "batch#5"}'), (2, 2, '{}'),
        (3, 3, '{"message": "batch#6"}'), (4, 4, 'odd'), (5, 2, '{}'), (6, 4, '{}')"#),
    ("region", "pid, tid, start, end, name_id, event_id", "(1, 1, 0, 4000000, 3, 1),
        (1, 1, 1000000, 2000000, 1, 2), (1, 1, 4000000, 10000000, 3, 3), (1, 1, 7000000, 10000000, 2, 4)"),
    ("kernel_dispatch", "agent_id, kernel_id, start, end, event_id", "(2, 3, 2000000, 5000000, 5)"),
    ("memory_copy", "src_agent_id, dst_agent_id, name_id, start, end, event_id", "(2, 0, 4, 8000000, 9000000, 6)"),
];

fn rocpd(runs: &[&str]) -> Folder {
    let folder = Folder::new();
    let database = Connection::open(folder.path("7_results.db")).unwrap();
    for (table, columns, rows) in ROCPD {
        let parts = runs.iter().map(|run| format!("SELECT *, '{run}' AS guid FROM {table}_1"));
        let view = parts.collect::<Vec<_>>().join(" UNION ALL ");
        let sql = format!(
            "CREATE TABLE {table}_1 ({columns}); INSERT INTO {table}_1 VALUES {rows};
             CREATE VIEW rocpd_{table} AS {view}"
        );
        database.execute_batch(&sql).unwrap();
    }
    folder
}

fn results(processes: &[Value]) -> Folder {
    Folder::new().file("7_results.json", json!({"rocprofiler-sdk-tool": processes}).to_string())
}

#[test]
fn csv_files_of_one_run_are_read_together_and_roctx_ranges_mark_steps() {
    let digest = csv().json("7_kernel_trace.csv --step batch");
    assert_eq!(pick(&digest, "format warnings notes"), json!(["rocprofv3-csv", [], []]));
    let steps = rows(&digest["slowest_frames"], "present ms gpu_busy_ms");
    assert_eq!(steps, json!([[6, 6.0, 2.0], [5, 4.0, 2.0]]));
    assert_eq!(rows(&digest["threads"], "pid tid wait_pct"), json!([[7, 8, 30.0]]));
    assert_eq!(
        digest["gpu"]["devices"],
        json!([{"device": "Agent 2", "busy_ms": 4.0, "idle_ms": 3.0}])
    );
    assert_eq!(pick(&digest["gpu"], "memcpy_ms idle_host_ms"), json!([1.0, 2.0]));
    assert_eq!(csv().json("7_hip_api_trace.csv --step batch"), digest);
    assert_eq!(csv().json(". --step batch"), digest);
}

#[test]
fn every_format_gives_the_same_digest() {
    let expected = csv().json("7_kernel_trace.csv --step batch");
    for (folder, format) in [(results(&[process(7)]), "rocprofv3-json"), (rocpd(&["a"]), "rocpd")] {
        assert_eq!(
            folder.json(". --step batch"),
            with(expected.clone(), json!({"format": format}))
        );
    }
}

#[test]
fn ids_are_private_to_their_process() {
    let mut late = process(9);
    late["buffer_records"]["hip_api"] = json!([]);
    let gpu = &results(&[process(7), late]).json(".")["gpu"];
    assert_eq!(pick(&gpu["launch"], "linked unlinked"), json!([2, 2]));
    assert_eq!(rows(&gpu["devices"], "device"), json!([["Agent 2"]]));
    assert_eq!(rocpd(&["a", "b"]).json(".")["gpu"]["kernel_calls"], 2);
}

#[test]
fn a_cut_file_keeps_its_whole_records() {
    let folder = Folder::new().file("cut.csv", format!("{KERNELS}\"gemm<1"));
    let text = json!({"rocprofiler-sdk-tool": [process(7)]}).to_string();
    let folder = folder.file("cut.json", &text[..text.find("marker_api").unwrap()]);
    for file in ["cut.csv", "cut.json"] {
        let digest = folder.json(file);
        assert_eq!(digest["gpu"]["kernel_ms"], 3.0);
        assert_eq!(rows(&digest["warnings"], "code"), json!([["truncated"]]));
    }
    let damaged = folder.file("bad.csv", format!("{KERNELS}gemm\nk,Agent 2,1,2,3\n"));
    assert_has(&damaged.error("bad.csv"), "bad.csv: line 3: ");
}

#[test]
fn a_spreadsheets_row_of_totals_is_no_kernel() {
    let digest =
        Folder::new().file("t.csv", format!("{KERNELS},Total,2,9000000,9900000\n")).json("t.csv");
    assert_eq!(digest["window_ms"], 3.0);
    assert_eq!(rows(&digest["warnings"], "code count"), json!([["bad_event", 1]]));
}

#[test]
fn rpd_operations_are_named_and_linked() {
    let folder = Folder::new();
    let sql = "
        CREATE TABLE rocpd_string (id, string);
        INSERT INTO rocpd_string VALUES (1, ''), (2, 'gemm'), (3, 'CopyDeviceToHost'), (4, 'launch');
        CREATE TABLE rocpd_op (id, gpuId, queueId, start, end, description_id, opType_id);
        INSERT INTO rocpd_op VALUES (1, 2, 0, 2000, 5000, 2, 1), (2, 2, 0, 6000, 7000, 1, 3),
                                    (3, 2, 0, NULL, 7000, 2, 1);
        CREATE TABLE rocpd_api (id, pid, tid, start, end, apiName_id);
        INSERT INTO rocpd_api VALUES (5, 7, 7, 0, 1000, 4);
        CREATE TABLE rocpd_api_ops (api_id, op_id);
        INSERT INTO rocpd_api_ops VALUES (5, 1), (5, 1);";
    Connection::open(folder.path("t.rpd")).unwrap().execute_batch(sql).unwrap();
    let digest = folder.json("t.rpd");
    assert_eq!(pick(&digest["gpu"], "compute_ms memcpy_ms kernel_calls"), json!([0.003, 0.001, 1]));
    assert_eq!(pick(&digest["gpu"]["launch"], "linked delay_max_ms"), json!([1, 0.002]));
    assert_eq!(rows(&digest["warnings"], "code count"), json!([["bad_event", 1]]));

    Connection::open(folder.path("other.db")).unwrap().execute_batch("CREATE TABLE t (x)").unwrap();
    assert_has(&folder.error("other.db"), "other.db: at byte 0: not a timeline trace");
}
