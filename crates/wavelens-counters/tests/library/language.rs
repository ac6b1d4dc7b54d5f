//! What formulas compute.

use wavelens_counters::Value::{DivisorZero, NotCollected, Number, Undefined, UnknownSpec};
use wavelens_counters::{Analysis, Request, Workload};

use crate::support::*;

fn sample() -> Workload {
    wide(
        "Kernel_Name,Start_Timestamp,End_Timestamp,C,DIVISOR,EMPTY,GRBM_GUI_ACTIVE,SQ_BUSY_CU_CYCLES,SQ_WAVES\n\
         k,13386742234691895,13386742234692895,10,2,,80,10,1\n\
         k,13386742234693895,13386742234694896,20,0,,160,0,2\n\
         k,13386742234695895,13386742234696894,30,5,,240,80,3\n",
    )
}

#[test]
fn a_counter_is_a_vector_that_sums() {
    assert_eq!(each(&sample(), "C"), [10.0, 20.0, 30.0].map(Some));
    assert_eq!(evaluate(&sample(), "SUM(C)"), Number(60.0));
    assert_eq!(evaluate(&sample(), "C"), Undefined);
}

#[test]
fn variables_come_from_sysinfo_and_mix_with_aggregates() {
    assert_eq!(evaluate(&sample(), "$numCUs * 2"), Number(128.0));
    assert_eq!(evaluate(&sample(), "AVG(C) + $numCUs"), Number(84.0));
    assert_eq!(evaluate(&sample(), "$nothing"), UnknownSpec("nothing".into()));
}

#[test]
fn none_has_no_value_and_no_warning() {
    assert_eq!(evaluate_noted(&sample(), "None"), (Undefined, vec![]));
}

#[test]
fn the_sum_of_an_empty_column_has_no_value() {
    assert_eq!(evaluate(&sample(), "SUM(EMPTY)"), NotCollected(None));
}

#[test]
fn a_vector_keeps_its_gaps_in_place() {
    let workload = wide("Kernel_Name,C\nk,1\nk,\nk,3\n");
    assert_eq!(each(&workload, "C * 2"), [Some(2.0), None, Some(6.0)]);
    assert_eq!(evaluate(&workload, "AVG(C * Dispatch_ID)"), Number(3.0));
}

#[test]
fn an_unknown_counter_has_no_value_even_in_a_branch_not_taken() {
    assert_eq!(evaluate(&sample(), "SUM(NOPE)"), NotCollected(Some("NOPE".into())));
    assert_eq!(evaluate(&sample(), "1 if True else NOPE"), NotCollected(Some("NOPE".into())));
}

#[test]
fn mentioning_none_does_not_cancel_a_result() {
    let guarded = "C / DIVISOR if DIVISOR != 0 else None";
    assert_eq!(each(&sample(), guarded), [Some(5.0), None, Some(6.0)]);
    assert_eq!(evaluate(&sample(), &format!("AVG({guarded})")), Number(5.5));
    assert_eq!(evaluate(&sample(), "10 if True else None"), Number(10.0));
}

#[test]
fn dividing_by_zero_has_no_value_and_no_warning() {
    for formula in ["SUM(C) / SUM(0 * C)", "SUM(0 * C) / SUM(0 * C)", "1 / 0", "AVG(C / DIVISOR)"] {
        assert_eq!(evaluate_noted(&sample(), formula), (DivisorZero, vec![]), "{formula}");
    }
    assert_eq!(evaluate(&sample(), "0 / 0").number(), None);
    assert_eq!(evaluate(&sample(), "MIN(C / DIVISOR)"), Number(5.0));
}

#[test]
fn built_in_variables_use_the_per_xcd_ones() {
    assert_eq!(each(&sample(), "$GRBM_GUI_ACTIVE_PER_XCD"), [10.0, 20.0, 30.0].map(Some));
    // The mean of 4 * busy / cycles is 4.9, which rounds to 5: 5 / 32 * 8 + 5 is 6.25.
    assert_eq!(evaluate(&sample(), "$numActiveCUs"), Number(6.0));
}

#[test]
fn built_in_variables_aggregate_counters_and_use_one_another() {
    let workload = sample();
    assert_eq!(evaluate(&workload, "SUM($GRBM_GUI_ACTIVE_PER_XCD)"), Number(60.0));
    assert_eq!(evaluate(&workload, "$kernelBusyCycles"), Number(2000.0));
    assert_eq!(evaluate(&workload, "$hbmBandwidth"), Number(4096.0));
    let catalogue = catalogue(&workload, &panel("v: Value", "M: {v: 2 * SUM($denom)}"));
    for (unit, expected) in
        [("per_kernel", 6.0), ("per_wave", 12.0), ("per_cycle", 120.0), ("per_second", 6e-6)]
    {
        let request = Request { normalization: unit.parse().unwrap(), ..Request::default() };
        let analysis = Analysis::new(&workload, &catalogue, &request).unwrap();
        let values = analysis.evaluate(&everything(&workload).rows);
        let value = values.readings().next().unwrap().headline().number().unwrap();
        assert!((value / expected - 1.0).abs() < 1e-12, "{unit}: {value}");
    }
}

#[test]
fn definitions_that_divide_sums_get_the_newer_count_of_active_cus() {
    // The ratio of the sums is 6: 6 / 32 * 8 + 6 is 7.5.
    assert_eq!(evaluate(&sample(), "$numActiveCUs + 0 * SUM($denom)"), Number(7.0));
}

#[test]
fn timestamps_are_subtracted_as_integers() {
    assert_eq!(
        each(&sample(), "End_Timestamp - Start_Timestamp"),
        [1000.0, 1001.0, 999.0].map(Some)
    );
}

#[test]
fn functions_work_as_in_python() {
    let workload = sample();
    for (formula, expected) in [
        ("MEDIAN(C)", 20.0),
        ("STD(C)", 10.0),
        ("STD(7)", 0.0),
        ("SUM(7) + AVG(1)", 8.0),
        ("QUANTILE(C, 0.25)", 15.0),
        ("ROUND(2.5, 0) + ROUND(0.375, 2)", 2.38),
        ("TO_INT(-2.7)", -2.0),
        ("MOD(-1, 3)", 2.0),
        ("SUM(MAX(C, 15)) + MIN(2, 1)", 66.0),
        ("SUM(C >= 20)", 2.0),
    ] {
        assert_eq!(evaluate(&workload, formula), Number(expected), "{formula}");
    }
    assert_eq!(evaluate(&workload, "SUM(MAX(EMPTY, 0))").number(), None);
    assert_eq!(evaluate(&workload, "CONCAT(1, 'a')"), Undefined);
}

#[test]
fn the_longest_formula_that_parses_also_evaluates() {
    assert_eq!(
        evaluate(&sample(), &format!("SUM({}C)", "C + ".repeat(1490))),
        Number(60.0 * 1491.0)
    );
}
