//! Stalls in a trace that no edit was found for.

use wavelens_core::number;

use super::advice::{FEWER_BARRIERS, READ_AHEAD, SWIZZLE};
use super::wording::diagnoses;
use crate::rules::phrases::{Exposure, Wait, cycles, optional};

diagnoses! {
    SlowMemory { wait: Wait } => "Memory is slow to answer"
        seen("Waits for global memory {wait}.")
        advice("The load is early already. Look for cache misses, or data in another device's memory.");
    UnhiddenLatency { wait: Wait } => "Nothing hides the loop's round trip"
        seen("Waits for global memory {wait}. Earlier loads have no room, or gain little in the replay.")
        advice("Free the LDS or registers that another stage needs, with a smaller tile. If an address \
                comes from an earlier load, work on several such chains at once.");
    LoopWaitsForLoads { wait: Wait } => "The loop waits for its loads"
        seen("Waits for global memory {wait}.")
        advice("Issue the loads earlier: prefetch the next tile, or add a pipeline stage.");
    FewLoadsInFlight { wait: Wait } => "Each wave waits out a round trip"
        seen("Waits for global memory {wait}.")
        advice("Give each wave more elements, and load them all before the first is used.");
    SerialLoads { count: usize, pct: f64 } => "Loads are awaited one by one"
        seen("{count} loads are each waited for before the next is issued, which idles the SIMD for \
              {pct:.0}% of the time.")
        advice("Issue the loads together and wait once. Aliasing or a branch may keep them apart.")
        Hip("mark the pointers __restrict__.");
    LdsWaits { wait: Wait } => "The waves wait for LDS"
        seen("Waits for LDS {wait}.") advice("{READ_AHEAD}");
    LateArguments { wait: Wait, rounds: f64 } => "The waves wait for their arguments"
        seen("A wave fetches its scalars in {rounds} batches, one after another. The waits {wait}.")
        advice("Fetch all arguments at once, ahead of any branch, and pass by value what is now read \
                through a pointer.")
        Hip("-mllvm -amdgpu-kernarg-preload-count=16 has gfx942 and later preload them.");
    ScalarLoadsInLoop { wait: Wait } => "The loop waits for scalar loads"
        seen("Waits for scalar loads {wait}.")
        advice("Load what does not change before the loop, and the rest one iteration ahead.");
    UnevenWaves { pct: f64, slowest: String } => "Waves reach a barrier far apart"
        seen("Barriers idle the SIMD for {pct:.0}% of the time, with no wait for memory behind them. \
              The last wave to reach this one lost most time in {slowest}.")
        advice("{FEWER_BARRIERS}");
    UntracedLastWave { pct: f64 } => "A barrier waits for an untraced wave"
        seen("Barriers idle the SIMD for {pct:.0}% of the time. The last wave to reach this one ran on \
              a SIMD that was not traced.")
        advice("Look for work that only some waves of the workgroup do, and share it out. A trace with \
                another --att-simd-select shows what holds that wave.");
    ScatteredAccesses { exposure: Exposure, stall_cycles: f64, bytes: f64, capacity: f64 }
        => "The lanes' addresses seem scattered"
        seen("Accesses that stall at issue idle the SIMD for {exposure}; this one stalls {}. Yet a CU \
              has only {} in flight of the {} that it holds, so most of each cache line goes unused.",
             cycles(stall_cycles), number::bytes(bytes), number::bytes(capacity))
        advice("Let neighbouring lanes take neighbouring addresses. If the data must be transposed, \
                pass it through LDS.");
    IssueStalls { exposure: Exposure, stall_cycles: f64, rate: Option<f64> }
        => "The CU's path to memory is full"
        seen("Accesses that stall at issue idle the SIMD for {exposure}; this one stalls {}.{}",
             cycles(stall_cycles), optional(rate, |it| format!(" A CU moves {it:.1} bytes a cycle.")))
        advice("Ask for fewer bytes: keep what is read again in registers or LDS, or use larger tiles. \
                Earlier loads and more waves will not help.");
    SlowLdsReads { count: usize, spacing: f64 } => "LDS reads conflict"
        seen("{count} reads in a row issue {spacing:.0} cycles apart; without conflicts it is 16.")
        advice("{SWIZZLE}");
    LdsBurst { count: usize, queue: usize, pct: f64 } => "A burst overflows the LDS queue"
        seen("{count} LDS instructions come in a row. Those past the first {queue} expose \
              {pct:.0}% of the time.")
        advice("Interleave them with the matrix instructions.");
}
