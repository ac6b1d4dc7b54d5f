use wavelens_core::Nanos;

use super::*;
use crate::{Counters, Rival, Timing};

/// A latency-bound kernel on 100 CUs, with these metrics besides.
fn counted(metrics: &[(&str, f64)]) -> Kernel {
    let waiting = [
        ("wave.dependency_wait_cycles", 80.0),
        ("wave.issue_wait_cycles", 0.0),
        ("wave.cycles", 100.0),
        ("valu.utilization", 10.0),
    ];
    let metrics =
        crate::Metrics::like(&Default::default(), waiting.iter().chain(metrics).copied().collect());
    let counters = Counters { metrics, compute_units: Some(100.0), ..Counters::default() };
    with_hbm(Kernel { counters: Some(counters.into()), ..Kernel::default() }, 5.0)
}

fn changed(mut kernel: Kernel, change: impl FnOnce(&mut Counters)) -> Kernel {
    change(kernel.counters.as_mut().unwrap());
    kernel
}

fn with_hbm(kernel: Kernel, pct: f64) -> Kernel {
    changed(kernel, |it| _ = it.bandwidth_pct.insert("HBM".into(), (pct, true)))
}

fn with_grid(kernel: Kernel, workgroups: u64) -> Kernel {
    changed(kernel, |it| {
        (it.launch.grid_size, it.launch.workgroup_size) = (Some(256 * workgroups), Some(256));
    })
}

fn lasting(kernel: Kernel, nanos: i64, time_pct: f64) -> Kernel {
    let timing = Timing { calls: 1, total: Nanos(nanos), ..Timing::default() };
    Kernel { timing: Some(timing), time_pct: Some(time_pct), ..kernel }
}

#[test]
fn bandwidth_bound() {
    assert_gain(&contrast("bandwidth-bound", [80.0, 69.0], |it| with_hbm(counted(&[]), it)), 1.25);
}

#[test]
fn compute_bound() {
    contrast("compute-bound", [71.0, 69.0], |it| counted(&[("valu.utilization", it)]));
    contrast("compute-bound", [51.0, 49.0], |it| counted(&[("mfma.utilization", it)]));
}

#[test]
fn latency_bound() {
    contrast("latency-bound", [51.0, 49.0], |it| counted(&[("wave.dependency_wait_cycles", it)]));
}

#[test]
fn waiting_waves_are_not_called_latency_bound_while_dram_may_be_full() {
    let kernel = changed(counted(&[]), |it| it.bandwidth_pct = [("L2".into(), (9.0, true))].into());
    assert_eq!(Assessment::of(&kernel).verdict, Verdict::Unknown);
}

#[test]
fn nor_while_a_pipe_may_be_full() {
    let verdict =
        |it| Assessment::of(&changed(counted(it), |it| it.has_unknown_pipe = true)).verdict;
    assert_eq!(verdict(&[]), Verdict::Unknown);
    assert_eq!(
        verdict(&[("instructions.mfma", 0.0), ("lds.utilization", 3.0)]),
        Verdict::LatencyBound
    );
}

#[test]
fn the_lds_is_a_pipe() {
    let kernel = |pct| counted(&[("lds.utilization", pct)]);
    assert_gain(&contrast("bandwidth-bound", [80.0, 61.0], kernel), 1.25);
    assert!(found("latency-bound", &kernel(61.0)).unwrap().message.contains("is LDS, at 61%"));
}

#[test]
fn a_peak_that_was_beaten_is_no_reason_to_stop_tuning() {
    let id = |kernel| found("bandwidth-bound", &kernel).unwrap().id;
    let at = |pct| with_hbm(counted(&[]), pct);
    assert_eq!(id(at(90.0)), "memory-at-roof");
    assert_eq!(id(at(110.0)), "memory-full");
    assert_eq!(id(changed(at(90.0), |it| it.outrun_peaks = vec!["HBM".into()])), "memory-full");
}

#[test]
fn small_grid() {
    assert_gain(&contrast("small-grid", [25, 100], |it| with_grid(counted(&[]), it)), 4.0);
}

#[test]
fn a_gain_is_bounded_by_the_shortest_dispatch_and_scaled_to_the_run() {
    let finding = found("small-grid", &lasting(with_grid(counted(&[]), 10), 10_000, 50.0)).unwrap();
    assert_gain(&finding, 5.0);
    assert!((finding.max_run_speedup.unwrap() - 5.0 / 3.0).abs() < 1e-9);
    assert_eq!(found("small-grid", &lasting(with_grid(counted(&[]), 10), 4000, 50.0)), None);
}

#[test]
fn tail() {
    // Two workgroups fit a CU, so a round has 200.
    let kernel = |workgroups| launched(with_grid(counted(&[]), workgroups), 256, 0, 256);
    assert_gain(&contrast("tail", [250, 390], kernel), 1.6);
}

#[test]
fn workgroup_shape() {
    contrast("workgroup-shape", [200, 256], |size| launched(counted(&[]), 32, 0, size));
}

#[test]
fn vgpr_limit() {
    let kernel = |valu| launched(counted(&[("valu.utilization", valu)]), 136, 0, 256);
    assert_gain(&contrast("vgpr-limit", [10.0, 90.0], kernel), 4.0 / 3.0);
}

#[test]
fn lds_limit() {
    let finding =
        contrast("lds-limit", [33 << 10, 8 << 10], |it| launched(counted(&[]), 32, it, 256));
    assert_gain(&finding, 2.0);
}

#[test]
fn a_far_step_of_two_resources_is_one_finding_without_a_gain() {
    let findings = Assessment::of(&launched(counted(&[]), 512, 40 << 10, 256)).findings;
    let findings = Vec::from_iter(findings.iter().map(|it| (it.rule, it.max_speedup)));
    assert_eq!(findings, [("vgpr-limit", None)]);
}

#[test]
fn occupancy_gap() {
    let kernel = |waves: f64| launched(counted(&[("wave.occupancy", 400.0 * waves)]), 32, 0, 256);
    assert_gain(&contrast("occupancy-gap", [2.0, 4.1], kernel), 4.0);
    assert_eq!(found("occupancy-gap", &lasting(kernel(2.0), 6000, 100.0)), None);
}

#[test]
fn spill() {
    contrast("spill", [3, 0], |spills| {
        let resources = wavelens_code::Resources {
            vgpr_spills: Some(spills),
            scratch_bytes: 64,
            ..Default::default()
        };
        let code = Code { resources: Some(resources), ..Code::default() };
        Kernel { code: Some(code), ..Kernel::default() }
    });
}

#[test]
fn a_full_address_unit_is_backpressure() {
    contrast("vmem-backpressure", [71.0, 69.0], |it| counted(&[("ta.utilization", it)]));
}

#[test]
fn uncoalesced_but_not_a_plain_copy_of_doubles() {
    contrast("uncoalesced", [64.0, 16.0], |lookups| {
        let unit = [("l1.coalescing", 25.0), ("ta.utilization", 60.0), ("ta.instructions", 1.0)];
        counted(&[&unit[..], &[("l1.accesses", lookups)]].concat())
    });
}

#[test]
fn a_short_scattered_copy_is_uncoalesced_too() {
    let unit = [("l1.coalescing", 25.0), ("ta.utilization", 4.0), ("ta.instructions", 1.0)];
    let kernel = counted(&[&unit[..], &[("l1.accesses", 64.0)]].concat());
    assert_eq!(found("uncoalesced", &kernel).unwrap().max_speedup, None);
}

#[test]
fn a_full_address_unit_has_three_causes() {
    let id = |instructions, lookups: f64, valu| {
        let unit = [("ta.utilization", 90.0), ("kernel.cycles", 1e6), ("valu.utilization", valu)];
        let accesses = [("ta.instructions", instructions), ("l1.accesses", instructions * lookups)];
        found("vmem-backpressure", &counted(&[&unit[..], &accesses].concat())).unwrap().id
    };
    assert_eq!(id(1e4, 16.0, 1.0), "held-accesses");
    assert_eq!(id(1e7, 2.0, 20.0), "many-narrow-accesses");
    assert_eq!(id(1e7, 16.0, 20.0), "address-unit-full");
}

#[test]
fn a_product_that_reads_its_operands_many_times() {
    // Two matrices of 10,000 by 10,000 take 0.4 GB. The dispatch lasts 1 ms.
    let kernel = |gigabytes: f64| {
        let rates = [("mfma.flops_bf16", 2e6), ("fabric.read_bandwidth", 1e3 * gigabytes)];
        let others = [("kernel.time", 1e6), ("mfma.utilization", 40.0), ("l2.hit_rate", 70.0)];
        with_hbm(counted(&[&rates[..], &others].concat()), 40.0)
    };
    let finding = contrast("cache-miss", [8.0, 4.0], kernel);
    assert!(finding.message.contains("8.0 GB from beyond L2, 20 times"), "{finding:?}");
    assert_gain(&finding, 2.5);
    // With so few FLOPs for a byte it may be skinny, unless another kernel shows that it is not.
    assert_eq!(found("cache-miss", &kernel(40.0)), None);
    let rival = Some(Rival { name: "library".into(), read_bytes: 2e9, speedup: 3.0 });
    let finding = found("cache-miss", &changed(kernel(40.0), |it| it.rival = rival)).unwrap();
    assert!(
        finding.message.ends_with("library does the same FLOPs with 2.0 GB, and is 3.00x as fast.")
    );
}

#[test]
fn a_stream_whose_writes_hit_is_still_a_stream() {
    contrast("cache-miss", [70.0, 99.0], |misses| {
        let l2 = [("l2.hit_rate", 30.0), ("l2.reads", 100.0), ("fabric.reads", misses)];
        with_hbm(counted(&l2), 60.0)
    });
}

#[test]
fn the_few_atomics_that_end_a_reduction_are_no_stall() {
    contrast("memory-stall", [1e6, 600.0], |writes| {
        counted(&[("l2.requests", 1e7), ("fabric.atomic_share", 50.0), ("fabric.writes", writes)])
    });
}

#[test]
fn cache_miss_but_not_a_stream() {
    contrast("cache-miss", [30.0, 4.0], |it| with_hbm(counted(&[("l2.hit_rate", it)]), 60.0));
}

#[test]
fn channel_hotspot() {
    contrast("channel-hotspot", [2.5, 1.9], |ratio| {
        changed(counted(&[("l2.requests", 1e6)]), |it| it.channel_imbalance = Some(ratio))
    });
}

#[test]
fn memory_stall() {
    let kernel = |pct| counted(&[("l2.requests", 1e6), ("l1.stall_on_l2_request", pct)]);
    contrast("memory-stall", [11.0, 9.0], kernel);
    assert_eq!(found("memory-stall", &with_hbm(kernel(11.0), 90.0)), None);
}

#[test]
fn bank_conflict() {
    let finding = contrast("bank-conflict", [50.0, 4.0], |conflicts| {
        let lds = [("lds.busy_cycles", 100.0), ("lds.utilization", 40.0)];
        counted(&[&lds[..], &[("lds.conflict_cycles", conflicts)]].concat())
    });
    assert_gain(&finding, 1.25);
}

#[test]
fn divergence() {
    contrast("divergence", [16.0, 33.0], |it| counted(&[("valu.active_threads", it)]));
}

#[test]
fn instruction_fetch_but_not_a_cold_cache() {
    let kernel = |requests| counted(&[("icache.hit_rate", 80.0), ("icache.requests", requests)]);
    contrast("instruction-fetch", [1e7, 1e4], kernel);
}

#[test]
fn a_compute_unit_of_rdna_has_two_simds_and_shares_its_workgroups() {
    // Two workgroups of 8 waves fit a workgroup processor, which is two of the 100 CUs.
    let demand = Demand {
        vgprs: 32,
        sgprs: None,
        lds_bytes: 65536,
        workgroup_size: 256,
        wave_size: 32,
        wgp_mode: true,
    };
    let kernel = |grid| {
        launched_on("gfx1151", with_grid(counted(&[("wave.occupancy", 800.0)]), grid), demand)
    };
    assert_eq!(kernel(1).waves_per_simd(), Some(4.0));
    assert_gain(&contrast("tail", [125, 300], kernel), 1.6);
}
