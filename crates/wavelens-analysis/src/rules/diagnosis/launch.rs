//! Causes in a kernel's grid, registers and LDS.

use wavelens_core::counted;

use super::advice::{AVOID_SPILLS, HIP_SPILLS, TRITON_SPILLS};
use super::wording::diagnoses;
use crate::rules::phrases::Step;

diagnoses! {
    SmallGrid { workgroups: f64, units: f64 } => "The grid leaves CUs idle"
        seen("The grid has {} for {units} CUs.", counted(workgroups, "workgroup"))
        advice("Make more workgroups: smaller tiles, split-K, or several problems in one launch.");
    PartialRound { workgroups: f64, at_once: f64 } => "The last round of workgroups is not full"
        seen("{workgroups} workgroups take {:.2} rounds of {at_once}, so the last round leaves \
              CUs idle.", workgroups / at_once)
        advice("Make the grid a multiple of {at_once}, or use a persistent kernel.");
    SlowEngine { ratio: f64 } => "The workgroups are uneven"
        seen("The slowest shader engine runs {ratio:.1} times as long as the mean one.")
        advice("Even out the work of the workgroups, or start the longest ones first.");
    UnusedLanes { size: u32, lanes: f64, wave_size: u32 } => "The workgroup leaves lanes unused"
        seen("A workgroup of {} leaves {} of its {lanes} lanes unused.",
             counted(size, "work-item"), lanes - f64::from(size))
        advice("Make the workgroup a multiple of {wave_size}.");
    UnevenSimds { waves: u32, each: f64 } => "The SIMDs hold different numbers of waves"
        seen("Workgroups of {} load the four SIMDs unevenly, with {each} waves each.",
             counted(waves, "wave"))
        advice("Make the workgroup a multiple of 256.");
    TooManyVgprs { vgprs: u32, step: Step } => "Registers limit the waves"
        seen("{vgprs} VGPRs {step}.")
        advice("Set waves_per_eu or launch bounds, or load straight to LDS. Check that nothing \
                spills.");
    TooMuchLds { bytes: u32, step: Step } => "LDS limits the waves"
        seen("{bytes} LDS bytes {step}.")
        advice("Use smaller tiles, or swizzle instead of padding.");
    FewWaves { measured: f64, limit: f64, launched: u64 } => "Too few waves are launched"
        seen("A SIMD holds {measured:.1} waves on average, where {limit} would fit: a shader \
              engine launched only {}.", counted(launched, "wave"))
        advice("Launch more workgroups: smaller tiles, split-K, or several problems at once. If there \
                is no more work, fuse this kernel with a neighbour.");
    EmptySlots { measured: f64, limit: f64 } => "Wave slots stay empty"
        seen("A SIMD holds {measured:.1} waves on average, where {limit} would fit.")
        advice("Launch more waves, or make each live longer so that launching keeps up.");
    Spills { vgprs: u32 } => "Registers spill"
        seen("The compiler spilled {} to scratch memory.", counted(vgprs, "VGPR"))
        advice("{AVOID_SPILLS}") Triton("{TRITON_SPILLS}") Hip("{HIP_SPILLS}");
}
