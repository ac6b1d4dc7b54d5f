//! What the profilers' sources show that they can write.

use crate::support::*;

const ROCPROFV3: &str = "Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value\n";
/// A container that sees two of the machine's GPUs.
const AGENTS: &str = "Node_Id,Logical_Node_Id,Agent_Type,Name\n\
                      0,0,CPU,EPYC\n2,1,GPU,gfx942\n5,2,GPU,gfx90a\n";

#[test]
fn agents_are_found_under_each_of_rocprofv3s_numberings() {
    for (agent, arch) in [
        ("Agent 2", "gfx90a"),
        ("Agent 5", "gfx90a"),
        ("GPU 1", "gfx90a"),
        ("Agent 1", "gfx942"),
        ("GPU 0", "gfx942"),
    ] {
        let rows = format!("{ROCPROFV3}1,{agent},k,A,1\n");
        let workload = load(&[("7_counter_collection.csv", &rows), ("7_agent_info.csv", AGENTS)]);
        assert_eq!(workload.system.arch(), Some(arch), "{agent}");
    }
}

#[test]
fn one_number_for_gpus_of_two_machines_is_refused() {
    let rows = format!("{ROCPROFV3}1,Agent 1,k,A,1\n");
    let error = load_error(&[
        ("7_counter_collection.csv", &rows),
        ("7_agent_info.csv", AGENTS),
        ("8_counter_collection.csv", &rows),
        ("8_agent_info.csv", &AGENTS.replace("gfx942", "gfx950")),
    ]);
    assert!(error.contains("8_counter_collection.csv: GPU 1 is of another kind"), "{error}");
}

#[test]
fn a_converted_database_has_its_agents_and_streamed_counters_are_left_alone() {
    let rows = format!("{ROCPROFV3}1,Agent 1,k,A,1\n");
    let workload = load(&[
        ("out_counter_collection_trace.csv", &rows),
        ("out_agent_info.csv", AGENTS),
        ("out_spm_counter_collection_trace.csv", "Kernel_Name,Counter_Value,Timestamp\n"),
    ]);
    assert_eq!(workload.system.arch(), Some("gfx942"));
}

#[test]
fn rows_that_an_unescaped_quote_has_joined_are_refused() {
    let rows = format!("{ROCPROFV3}1,Agent 1,\"5\" tile\",A,1\n2,Agent 1,\"5\" tile\",A,2\n");
    assert!(load_error(&[("7_counter_collection.csv", &rows)]).contains("has joined rows"));
}

const COUNTERS: &str = "dispatch_id,gpu_id,kernel_id,counter_name,counter_value\n";
const DISPATCHES: &str = "dispatch_id,gpu_id,kernel_id,grid_size,start_timestamp,end_timestamp\n";
const SYMBOLS: &str = "kernel_id,kernel_name,kernel_short_name,arch_vgpr\n9,\"f(a, b)\",f,64\n";

/// One process, whose dispatch 2 finished first, 3 was not counted, and 4 was not recorded.
fn native(pass: u32, process: u32, gpu: u32, counter: &str, scale: u32) -> [(String, String); 3] {
    let instance = |(id, value)| format!("{id},{gpu},9,{counter},{}\n", value * scale);
    let values = [(2, 5), (1, 1), (1, 2), (2, 5), (4, 7)].map(instance).concat();
    let launches = [2, 1, 3].map(|id| format!("{id},{gpu},9,256,0,{id}0\n")).concat();
    let name = |kind| format!("{kind}_pmc_perf_{pass}_{process}.csv");
    [
        (name("counters"), format!("{COUNTERS}{values}")),
        (name("dispatch"), format!("{DISPATCHES}{launches}")),
        (name("kernel_symbols"), SYMBOLS.into()),
    ]
}

fn borrowed(files: &[(String, String)]) -> Vec<(&str, &str)> {
    files.iter().map(|(name, text)| (&**name, &**text)).chain([("sysinfo.csv", MI300X)]).collect()
}

#[test]
fn native_files_sum_instances_and_join_passes_rank_by_rank() {
    let runs = [(0, 10, 2, "A", 1), (0, 11, 3, "A", 2), (1, 20, 3, "B", 20), (1, 21, 2, "B", 10)];
    let files = runs.map(|(pass, process, gpu, name, by)| native(pass, process, gpu, name, by));
    let workload = load(&borrowed(files.as_flattened()));
    assert_eq!(each(&workload, "A"), [3.0, 10.0, 6.0, 20.0].map(Some));
    assert_eq!(each(&workload, "B / A"), [Some(10.0); 4]);
    let first = &workload.dispatches()[0];
    assert_eq!((workload.kernel_name(first), first.duration_ns), ("f(a, b)", Some(10.0)));
    assert_eq!((first.launch.grid_size, first.launch.vgprs), (Some(256), Some(64)));
    assert_eq!(workload.system.arch(), Some("gfx942"));
    let expected = ["unlisted_dispatches", "several_processes", "unverified_format"];
    assert_eq!(codes(&workload.notes)[3..], expected);
}

#[test]
fn native_counters_need_their_companions() {
    let error = load_error(&borrowed(&native(0, 10, 2, "A", 1)[..2]));
    assert!(error.contains("kernel_symbols_pmc_perf_0_10.csv.gz is missing"), "{error}");
}
