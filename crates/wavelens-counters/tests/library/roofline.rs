//! Kernels under their roofs. The made-up GPU has 4,096 GB/s of HBM and, in theory, 1,245,184
//! GFLOP/s of BF16.

use wavelens_counters::{Roofline, Workload};

use crate::support::*;

const KERNELS: &str = "\
Kernel_Name,Start_Timestamp,End_Timestamp,SQ_INSTS_VALU_MFMA_MOPS_BF16,SQ_INSTS_VALU_MFMA_MOPS_F32,\
TCC_BUBBLE_sum,TCC_EA0_RDREQ_sum,TCC_EA0_RDREQ_32B_sum,TCC_EA0_WRREQ_sum,TCC_EA0_WRREQ_64B_sum
gemm,0,4000,4864000,0,8000,8000,0,0,0
stream,0,3000,3000,0,24000,24000,0,0,0
mixed,0,2000,608000,76000,0,0,0,0,0
copy,0,1000,0,0,8000,8000,0,16000,16000
";

fn limits(workload: &Workload) -> (Roofline, Vec<String>) {
    let roofline = Roofline::new(workload, &everything(workload).kernels);
    let limit = |k: &wavelens_counters::KernelRoofline| {
        format!("{} {:.1}", k.limiter.as_ref().unwrap(), k.percent_of_roof.unwrap())
    };
    let limits = roofline.kernels.iter().map(limit).collect();
    (roofline, limits)
}

#[test]
fn without_measurements_the_roofs_are_theoretical_and_a_note_says_so() {
    let (roofline, limits) = limits(&wide(KERNELS));
    assert_eq!(limits, ["MFMA BF16 50.0", "HBM 25.0", "MFMA BF16 25.0", "HBM 50.0"]);
    let stream = &roofline.kernels[1];
    assert_eq!((stream.gflops, stream.points[0].flops_per_byte), (Some(512.0), Some(0.5)));
    assert_eq!(stream.points[0].roof_gflops, Some(2048.0));
    assert_eq!(
        codes(&roofline.notes)[..3],
        ["counted_as_zero", "theoretical_peaks", "uncollected_level"]
    );
}

#[test]
fn measured_peaks_win_where_there_are_any() {
    let peaks = "device,HBMBw,hbmBwHigh,MFMABF16Flops\n0,2048,9999,0\n1,1,1,1\n";
    let workload =
        load(&[("sysinfo.csv", MI300X), ("pmc_perf.csv", KERNELS), ("roofline.csv", peaks)]);
    let (roofline, limits) = limits(&workload);
    assert_eq!(limits[..2], ["MFMA BF16 50.0", "HBM 50.0"]);
    let measured: Vec<_> =
        roofline.ceilings.iter().filter(|c| c.is_measured).map(|c| &c.name).collect();
    assert_eq!(measured, ["HBM"]);
}

#[test]
fn with_no_operation_collected_there_is_no_point_at_zero() {
    let workload =
        wide("Kernel_Name,Start_Timestamp,End_Timestamp,TCP_TOTAL_CACHE_ACCESSES_sum\nk,0,10,5\n");
    let kernel = Roofline::new(&workload, &everything(&workload).kernels).kernels.remove(0);
    assert_eq!(
        (kernel.gflops, kernel.limiter, kernel.points[0].flops_per_byte),
        (None, None, None)
    );
}
