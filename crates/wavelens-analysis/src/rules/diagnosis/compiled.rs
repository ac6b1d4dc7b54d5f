//! Flaws that show in code that was only read.

use wavelens_core::counted;

use super::advice::{AVOID_SPILLS, HIP_SPILLS, TRITON_SPILLS};
use super::wording::diagnoses;
use crate::rules::phrases::optional;

diagnoses! {
    WaitDrainsLoads { loads: usize, kept_at: u64 } => "A wait undoes the pipeline"
        seen("This wait drains {} to LDS before LDS is read, with no barrier between. The wait \
              before the barrier, at {kept_at:#x}, leaves loads in flight.", counted(loads, "load"))
        advice("Let those loads stay in flight. A compiler adds such a wait when it cannot tell that \
                the LDS read and the loads to LDS use different buffers.")
        Triton("give local_load the token of the async wait.")
        Hip("make each buffer a __shared__ array of its own, or read it with inline assembly.");
    LoadsAwaitedSingly { count: usize } => "Loads are awaited one by one"
        seen("{count} loads are each waited for before the next is issued, though none needs \
              another's result.")
        advice("Issue the loads together and wait once. Aliasing or a branch may keep them apart.")
        Hip("mark the pointers __restrict__.");
    ScratchInLoop { count: usize, vgprs: Option<u32> } => "Registers spill in a loop"
        seen("The loop has {}.{}", counted(count, "scratch instruction"),
             optional(vgprs, |it| format!(" The compiler spilled {}.", counted(it, "VGPR"))))
        advice("{AVOID_SPILLS}") Triton("{TRITON_SPILLS}") Hip("{HIP_SPILLS}");
    Fp64InCode { count: usize } => "FP32 values are computed in FP64"
        seen("{count} FP64 instructions widen FP32 values and narrow the results again.")
        advice("Keep the constants and functions in FP32.")
        Hip("write literals with f, and call the float versions of functions.");
    HalfRateInCode { count: usize } => "The matrix instruction runs at half rate"
        seen("The loop has {} of half the possible depth.", counted(count, "matrix instruction"))
        advice("Use the shape with the longer K, which does twice the work in a cycle.");
}
