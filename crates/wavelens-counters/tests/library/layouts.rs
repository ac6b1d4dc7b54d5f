//! Every way of saving counters reduces to the same table.

use wavelens_counters::Value::Number;
use wavelens_counters::{Specs, Workload};

use crate::support::*;

const LONG: &str =
    "Dispatch_ID,Kernel_Name,Grid_Size,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value\n";
const ROCPROFV3: &str = "Dispatch_Id,Agent_Id,Process_Id,Kernel_Name,Counter_Name,Counter_Value\n";
const AGENTS: &str = "Node_Id,Agent_Type,Name,Cu_Count,Num_Xcc,Num_Shader_Banks\n\
                      0,CPU,EPYC,64,1,0\n2,GPU,gfx942,304,8,32\n3,GPU,gfx942,304,8,32\n4,GPU,gfx90a,104,1,8\n";

fn durations(workload: &Workload) -> Vec<Option<f64>> {
    workload.dispatches().iter().map(|dispatch| dispatch.duration_ns).collect()
}

#[test]
fn long_passes_keep_the_first_time_and_value_and_count_what_does_not_match() {
    let workload = load(&[
        ("results_pmc_perf_0.csv", &format!("{LONG}1,a,64,0,10,A,1e+01\n2,b,64,0,20,A,2.0\n")),
        (
            "results_pmc_perf_1.csv",
            &format!("{LONG}2,c,64,0,30,B,4\n1,a,64,0,99,B,3\n1,a,64,0,99,A,9\n"),
        ),
        ("pmc_perf.csv", "Kernel_Name,A\nignored,0\n"),
    ]);
    assert_eq!(durations(&workload), [10.0, 20.0, 30.0].map(Some));
    assert_eq!(each(&workload, "A"), [Some(10.0), Some(2.0), None]);
    assert_eq!(each(&workload, "B"), [Some(3.0), None, Some(4.0)]);
    assert!(workload.notes[0].message.starts_with("2 of 3 dispatches did not match"));
}

#[test]
fn passes_in_one_file_are_checked_for_a_match_too() {
    let workload = wide(&format!("{LONG}1,a,64,0,10,A,1\n2,b,64,0,20,A,2\n1,a,64,0,10,B,3\n"));
    assert!(workload.notes[0].message.starts_with("1 of 2 dispatches did not match"));
}

#[test]
fn unjoined_wide_passes_match_by_occurrence_and_average_their_times() {
    let header = "Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp,obj_1";
    let workload = load(&[
        (
            "pmc_perf_0.csv",
            &format!("{header},A\n0,a,0,10,0x1f,1\n1,b,0,10,0x1f,2\n2,a,0,10,0x1f,3\n"),
        ),
        (
            "pmc_perf_1.csv",
            &format!("{header},B\n0,b,0,30,0x1f,20\n1,a,0,11,0x1f,10\n2,a,0,10,0x1f,30\n"),
        ),
    ]);
    assert_eq!(durations(&workload), [10.5, 20.0, 10.0].map(Some));
    assert_eq!(each(&workload, "B / A"), [Some(10.0); 3]);
    assert_eq!(
        (Vec::from_iter(workload.counter_names()), &workload.notes),
        (vec!["A", "B"], &vec![])
    );
}

const OLD_LEVEL: &str =
    "M: {v: SUM(SQ_ACCUM_PREV_HIRES) / SUM(SQ_WAVES), coll_level: SQ_LEVEL_WAVES}";

fn old_level(workload: &Workload) -> Option<f64> {
    let analysis = analyse(workload, &panel("v: Value", OLD_LEVEL));
    analysis.evaluate(&everything(workload).rows).readings().next()?.headline().number()
}

#[test]
fn levels_answer_to_their_old_and_new_names_in_both_layouts() {
    let wide = load(&[
        ("pmc_perf.csv", "Kernel_Name,SQ_WAVES,SQ_ACCUM_PREV_HIRES\nshort,1,999\n"),
        ("SQ_LEVEL_WAVES.csv", "Kernel_Name,SQ_WAVES,SQ_ACCUM_PREV_HIRES\nshort<int>(),2,40\n"),
    ]);
    let long = load(&[(
        "pmc_perf.csv",
        &format!("{LONG}1,k,1,0,1,SQ_WAVES,2\n1,k,1,0,1,SQ_LEVEL_WAVES_ACCUM,40\n"),
    )]);
    for workload in [wide, long] {
        assert_eq!(evaluate(&workload, "SUM(SQ_LEVEL_WAVES_ACCUM)"), Number(40.0));
        assert_eq!(old_level(&workload), Some(20.0));
        assert!(!codes(&workload.notes).contains(&"unmatched_dispatches"));
    }
}

#[test]
fn a_side_file_with_other_launches_is_matched_by_kernel_unless_taken_as_recorded() {
    let files = [
        ("pmc_perf.csv", "Kernel_Name,A\na,1\nb,1\nc,1\n"),
        ("SQ_LEVEL_WAVES.csv", "Kernel_Name,SQ_ACCUM_PREV_HIRES\nb,20\na,10\n"),
    ];
    for (as_recorded, expected) in
        [(false, [Some(10.0), Some(20.0), None]), (true, [Some(20.0), Some(10.0), None])]
    {
        let workload =
            load_with(&files, &Specs { as_recorded, ..Specs::default() }).unwrap().remove(0);
        assert_eq!(each(&workload, "SQ_LEVEL_WAVES_ACCUM"), expected);
        assert_eq!(workload.notes[0].code, "unmatched_dispatches");
    }
}

fn multiplexed(policy: &str, rows: &[(&str, u32, &str)]) -> Workload {
    let row = |(id, (kernel, grid, counter))| format!("{id},{kernel},{grid},0,5,{counter},{id}\n");
    let rows: String = (1..).zip(rows.iter().copied()).map(row).collect();
    load(&[
        ("results_pmc_perf.csv", &format!("{LONG}{rows}")),
        ("profiling_config.yaml", &format!("iteration_multiplexing: {policy}\n")),
        ("perfmon/pmc_perf_0.yaml", ""),
        ("perfmon/SQ_LEVEL_WAVES.txt", ""),
    ])
}

#[test]
fn multiplexed_launches_borrow_from_their_round_and_then_from_before() {
    let rows = [
        ("k", 1, "A"),
        ("k", 1, "B"),
        ("rare", 1, "A"),
        ("k", 1, "A"),
        ("k", 1, "B"),
        ("k", 1, "A"),
    ];
    let workload = multiplexed("kernel_launch_params", &rows);
    assert_eq!(each(&workload, "A"), [Some(1.0), Some(1.0), None, Some(4.0), Some(4.0), Some(6.0)]);
    assert_eq!(each(&workload, "B"), [Some(2.0), Some(2.0), None, Some(5.0), Some(5.0), Some(5.0)]);
    assert_eq!(durations(&workload)[2], Some(5.0));
    assert!(workload.notes[1].message.ends_with("keep only their times: rare"));
}

#[test]
fn the_old_multiplexing_policy_groups_by_name_alone() {
    let rows = [("k", 1, "A"), ("k", 2, "B")];
    assert_eq!(each(&multiplexed("kernel", &rows), "A + B"), [Some(3.0); 2]);
    assert_eq!(each(&multiplexed("kernel_launch_params", &rows), "A"), [None; 2]);
    assert_eq!(each(&multiplexed("null", &rows), "A"), [Some(1.0), None]);
}

#[test]
fn rocprofv3_passes_are_joined_rank_by_rank() {
    let row = |gpu, process, counter, value| {
        format!("{ROCPROFV3}1,Agent {gpu},{process},k,{counter},{value}\n")
    };
    let workload = load(&[
        ("pmc_1/10_counter_collection.csv", &row(2, 10, "A", 1)),
        ("pmc_1/11_counter_collection.csv", &row(3, 11, "A", 2)),
        ("pmc_2/20_counter_collection.csv", &row(3, 20, "B", 20)),
        ("pmc_2/21_counter_collection.csv", &row(2, 21, "B", 10)),
        ("pmc_1/10_agent_info.csv", AGENTS),
    ]);
    assert_eq!(each(&workload, "B / A"), [Some(10.0); 2]);
    assert_eq!(codes(&workload.notes), ["several_processes", "untimed_dispatches"]);
    assert_eq!(codes(&everything(&workload).notes), ["several_gpus"]);
    assert_eq!(
        ["total_l2_chan", "sqc_per_gpu"].map(|name| workload.system.number(name)),
        [Some(128.0), Some(160.0)]
    );
}

#[test]
fn gpus_of_different_kinds_are_different_workloads() {
    let rows = format!("{ROCPROFV3}1,Agent 2,7,k,A,1\n2,Agent 4,7,k,A,2\n");
    let files = [("7_counter_collection.csv", &*rows), ("7_agent_info.csv", AGENTS)];
    let workloads = load_with(&files, &Specs::default()).unwrap();
    let parts: Vec<_> =
        workloads.iter().map(|w| (w.system.arch().unwrap(), each(w, "A"))).collect();
    assert_eq!(parts, [("gfx942", vec![Some(1.0)]), ("gfx90a", vec![Some(2.0)])]);
}

#[test]
fn a_gpu_that_counted_no_cycles_gives_a_note_and_not_a_stop() {
    let workload =
        wide("Kernel_Name,Start_Timestamp,End_Timestamp,GRBM_GUI_ACTIVE\nk,5,9,0\nk,9,5,8\n");
    assert_eq!(codes(&workload.notes), ["untimed_dispatches", "zero_active_cycles"]);
    assert_eq!(everything(&workload).kernels[0].durations.unwrap().sum_ns, 4.0);
}

#[test]
fn timestamps_that_a_spreadsheet_rounded_cost_only_the_times() {
    let workload = wide("Kernel_Name,Start_Timestamp,End_Timestamp,A\nk,8.1097E+14,8.1097E+14,7\n");
    assert_eq!((durations(&workload), each(&workload, "A")), (vec![None], vec![Some(7.0)]));
    assert!(workload.notes[0].message.contains("pmc_perf.csv: line 2: Start_Timestamp is"));
}

#[test]
fn many_rows_arrive_in_order() {
    let rows: String = (0..200).map(|row| format!("k,{row},{}\n", 2 * row)).collect();
    let workload = wide(&format!("Kernel_Name,A,B\n{rows}"));
    assert_eq!(
        each(&workload, "A + B"),
        Vec::from_iter((0..200).map(|row| Some(f64::from(3 * row))))
    );
}

#[test]
fn faults_name_their_place() {
    let error = |text: &str| load_error(&[("pmc_perf.csv", text)]);
    assert!(
        error("Kernel_Name,SQ_WAVES\nk,x\n")
            .ends_with("pmc_perf.csv: line 2: SQ_WAVES is \"x\", which is not a number")
    );
    assert!(
        error(&format!("{LONG}1,k,-4,0,1,A,1\n"))
            .ends_with("line 2: -4 is not a possible size or count")
    );
    let (rows, agents) = (
        format!("{ROCPROFV3}1,Agent 2,7,k,A,1\n"),
        AGENTS.replace(',', ";").replace("104", "1.040"),
    );
    let files = [("7_counter_collection.csv", &*rows), ("7_agent_info.csv", &*agents)];
    assert!(load_error(&files).contains("line 5: Cu_Count is"));
    assert!(error(LONG).contains("no kernel dispatch was recorded"));
}
