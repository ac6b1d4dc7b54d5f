//! Causes in a kernel's arithmetic, and in the shape of its code.

use wavelens_core::counted;
use wavelens_core::number::whole;
use wavelens_isa::Unit;

use super::advice::{AVOID_SPILLS, HIP_SPILLS, LESS_CODE, TRITON_SPILLS, USE_LATER};
use super::wording::diagnoses;
use crate::rules::phrases::{Portion, name, optional};

diagnoses! {
    SpillsInLoop { pct: f64, vgprs: Option<u32> } => "Registers spill in a loop"
        seen("Scratch accesses in a loop, and what waits for them, take {pct:.0}% of the time.{}",
             optional(vgprs, |it| format!(" The compiler spilled {}.", counted(it, "VGPR"))))
        advice("{AVOID_SPILLS}") Triton("{TRITON_SPILLS}") Hip("{HIP_SPILLS}");
    MatrixRests { pct: f64, other_pct: f64, unit: Unit, others: f64, matrices: f64 }
        => "The matrix pipe rests during other work"
        seen("The matrix pipe runs for {pct:.0}% of the main loop, and rests during other work for \
              {other_pct:.0}%. An iteration has {} for {}.",
             counted(whole(others), &format!("{} instruction", name(unit))), counted(whole(matrices), "matrix one"))
        advice("Cut that work, or interleave it with matrix instructions that do not depend on it, \
                such as the next tile's.")
        Hip("__builtin_amdgcn_sched_group_barrier sets the order.");
    Hazards { pct: f64 } => "Results are used too soon"
        seen("s_nop and dependent matrix instructions idle the SIMD for {pct:.0}% of the time.")
        advice("{USE_LATER}");
    NoMatrix { fma_pct: f64 } => "The matrix pipe is unused"
        seen("{fma_pct:.0}% of the vector instructions are FMAs, and none is a matrix instruction.")
        advice("If this is a matrix product, use MFMA or WMMA, or a library that does.");
    HalfRateMatrix { pct: f64 } => "The matrix instruction runs at half rate"
        seen("Instructions of half the possible depth keep the matrix pipe {pct:.0}% busy.")
        advice("Use the shape with the longer K, which does twice the work in a cycle.");
    LargeMatrixShape { pct: f64 } => "The 32x32 shape draws more power"
        seen("32x32 instructions keep the matrix pipe {pct:.0}% busy.")
        advice("Try the 16x16 shape, which tends to win on MI300X.");
    AccidentalFp64 { portion: Portion } => "FP32 values are computed in FP64"
        seen("FP64 instructions on FP32 values {portion}.")
        advice("Keep the constants and functions in FP32.")
        Hip("write literals with f, and call the float versions of functions.");
    AccumulatorMoves { portion: Portion } => "Accumulators move between register files"
        seen("Moves to and from AGPRs {portion}.")
        advice("Keep accumulators in one register file throughout the loop.");
    AddressArithmetic { portion: Portion } => "The loop recomputes its addresses"
        seen("Moves and integer arithmetic {portion}.")
        advice("Work out each lane's offsets before the loop, and advance only a scalar base in it.")
        Triton("add the step to the base pointer instead of to the tensor of offsets.");
    IdleLanes { lanes: f64, wave_size: f64 } => "Lanes diverge"
        seen("Vector instructions run with {lanes:.0} of {wave_size} lanes active on average.")
        advice("Give the lanes of a wave like work, or select instead of branching.");
    ShortLoop { iterations: f64, pct: f64, exposed_pct: f64 } => "The main loop is short"
        seen("A wave makes only {}, so the code around the loops takes {pct:.0}% of the time. The SIMD \
              idles there for {exposed_pct:.0}%.", counted(iterations, "iteration"))
        advice("Give each workgroup several tiles, as a persistent kernel does, and load the next one \
                while storing the last.");
    LargeLoop { kib: f64, cache_kib: f64 } => "The loop outgrows the instruction cache"
        seen("The main loop runs {kib:.0} KiB of code; the cache holds {cache_kib}.")
        advice("{LESS_CODE}");
}
