use wavelens_samples::{Counts, Mean, StallReason};

use super::*;
use crate::{Basis, Instruction, Profile, Samples};

/// Of 1,000 stalled samples, `count` are at `text` for `reason` with the whole SIMD idle.
fn sampled(text: &str, reason: StallReason, count: u64) -> Kernel {
    let line = |text: &str, reason, samples, idle| Instruction {
        isa: wavelens_isa::Instruction::parse(text),
        cost: samples as f64,
        sampled: Counts {
            samples,
            issue_rate: Mean { sum: 0, count: samples },
            simd_idle: Mean { sum: idle, count: samples },
            stall_reasons: [(reason, samples)].into(),
            ..Counts::default()
        },
        ..Instruction::default()
    };
    let rest = line("s_sleep 1", StallReason::SleepWait, 1000 - count, 0);
    let lines = vec![rest, line(text, reason, count, count)];
    let counts = lines.iter().map(|line| &line.sampled).sum();
    let profile =
        Profile { basis: Basis::Samples, whole: 1000.0, instructions: lines, loops: Vec::new() };
    Kernel {
        samples: Some(Samples { profile, counts, ..Samples::default() }.into()),
        ..Kernel::default()
    }
}

#[test]
fn each_stall_reason_has_its_rule_and_threshold() {
    for (rule, text, reason, threshold) in [
        ("global-wait", "s_waitcnt vmcnt(0)", StallReason::Waitcnt, 400),
        ("lds-wait", "s_waitcnt lgkmcnt(0)", StallReason::Waitcnt, 400),
        ("barrier", "s_barrier", StallReason::BarrierWait, 200),
        ("vmem-backpressure", "global_load_dword v0", StallReason::ArbiterWinExStall, 200),
        ("hazard", "v_add_f32 v0", StallReason::AluDependency, 200),
        ("loop-overhead", "v_add_f32 v0", StallReason::ArbiterNotWin, 200),
        ("instruction-fetch", "v_add_f32 v0", StallReason::NoInstructionAvailable, 100),
    ] {
        let kernel = |count| sampled(text, reason.clone(), count);
        let finding = contrast(rule, [threshold + 10, threshold - 10], kernel);
        assert_eq!(finding.place.instruction.as_deref(), Some(text));
    }
}

#[test]
fn a_share_comes_with_its_error_and_bounds_the_gain() {
    let finding = found("barrier", &sampled("s_barrier", StallReason::BarrierWait, 500)).unwrap();
    assert!(finding.message.starts_with("50% ± 3 "), "{finding:?}");
    assert_gain(&finding, 2.0);
}

#[test]
fn samples_give_the_occupancy_only_on_gfx9() {
    let mut kernel = sampled("s_barrier", StallReason::BarrierWait, 1);
    kernel.samples.as_mut().unwrap().counts.waves = Mean { sum: 8, count: 1 };
    let on = |gpu| Kernel { gpu: Gpu::named(gpu), ..kernel.clone() }.waves_per_simd();
    assert_eq!(["gfx942", "gfx1201"].map(on), [Some(2.0), None]);
}
