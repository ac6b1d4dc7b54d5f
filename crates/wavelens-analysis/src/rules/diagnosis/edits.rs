//! Causes whose cure was replayed.

use wavelens_core::counted;
use wavelens_core::number::{self, grouped, whole};

use super::advice::{AVOID_SPILLS, HIP_SPILLS, TRITON_SPILLS};
use super::wording::diagnoses;
use crate::rules::phrases::{Cost, Drain, Exposure, Room, cycles, optional};

diagnoses! {
    DrainedPipeline { loads: u32, kept: Option<(u32, u64)>, drain: Drain }
        => "A wait undoes the pipeline"
        seen("{}This wait drains {} before LDS is read, though only a later read needs that data. \
              {drain}.", optional(kept, |(count, at)| format!(
             "The wait at {at:#x} keeps {} in flight. ", counted(count, "load"))), counted(loads, "load"))
        advice("Let those loads stay in flight. A compiler adds such a wait when it cannot tell that \
                the LDS read and the loads to LDS use different buffers.")
        Triton("give local_load the token of the async wait.")
        Hip("make each buffer a __shared__ array of its own, or read it with inline assembly.")
        Assembly("raise its count by {loads}.");
    EarlyWait { loads: u32, drain: Drain } => "A wait comes before its data is needed"
        seen("This wait drains {} whose data is not used until after the next wait or barrier. \
              {drain}.", counted(loads, "load"))
        advice("Wait where the data is used. Look for a branch around the load, a copy of its result \
                or an explicit wait, each of which pins the wait here.")
        Assembly("raise its count by {loads}, and wait again at the first use.");
    TooFewStages { cost: Cost, flight: Option<(f64, f64)>, room: Room } => "The pipeline is a stage short"
        seen("The loop waits {cost} for its loads.{}", optional(flight, |(bytes, trip)| format!(
             " A round trip takes {}, and a CU keeps only {} in flight.", cycles(trip), number::bytes(bytes))))
        advice("Issue the loads one iteration earlier. That takes {room}.")
        Triton("raise num_stages by one.")
        Hip("add a buffer, and load the next tile into it before working on this one.");
    LateLoads { count: usize, idle: Cost, earlier_cycles: f64 } => "The loads are issued late"
        seen("No load is in flight for {idle}. {} could go out {} of work sooner.",
             if count > 1 { format!("These {count}") } else { "This one".into() }, cycles(earlier_cycles))
        advice("Issue the loads as soon as their buffer is free, ahead of the other work. That takes \
                no more room.")
        Triton("the pipeliner places them, so this takes Gluon or an edit of the TTGIR.")
        Hip("move them up, and keep them there with __builtin_amdgcn_sched_barrier(0).");
    LoadBurst { count: usize, cost: Cost } => "The loads come in a burst"
        seen("These {count} loads overflow the CU's queue, and stall at issue for {cost}.")
        advice("Spread them evenly among the loop's other work. Deeper prefetch will not help.")
        Triton("split the tile into slices, each with its own load and dot.")
        Hip("interleave them with __builtin_amdgcn_sched_group_barrier.");
    LateLdsReads { count: usize, cost: Cost } => "LDS is read just before its use"
        seen("The waves wait {cost} for {}.", counted(count, "LDS read"))
        advice("Read the next operands from LDS before the arithmetic on the current ones.")
        Triton("that takes Gluon: load the next slice of K from shared memory ahead of each mfma.")
        Hip("keep two sets of operand registers, and fill one while the other is in use.");
    WavesInStep { waves: u32, barriers: u32, matrix_pct: Option<f64> } => "The waves of a SIMD run in step"
        seen("The {waves} waves of a SIMD load together and then compute together, so they hide \
              little of each other's stalls.{}",
             optional(matrix_pct, |it| format!(" The matrix pipe runs for {it:.0}% of the loop.")))
        advice("{}Start half of the waves one barrier late, so that one half loads while the other \
                computes.", if barriers > 1 { "" } else { "Put a barrier between the loads and the arithmetic. " })
        Triton("try TRITON_HIP_USE_BLOCK_PINGPONG=1, or Gluon's warp pipelining.")
        Hip("give that half an extra __builtin_amdgcn_s_barrier() before the loop, and the other one \
             after it.");
    NarrowAccesses { count: usize, bytes: u32, wider: u32 } => "Global accesses are narrow"
        seen("{count} accesses move as little as {} a lane, where one could move {wider}.",
             counted(bytes, "byte"))
        advice("Give each lane {wider} adjacent, aligned bytes.")
        Triton("state the alignment with tl.multiple_of and tl.max_contiguous.")
        Hip("use a vector type such as float4.");
    NarrowLdsAccesses { count: usize, bytes: u32, wider: u32 } => "LDS accesses are narrow"
        seen("{count} LDS accesses move as little as {} a lane, where one could move {wider}.",
             counted(bytes, "byte"))
        advice("Lay the data out so that each lane's values are adjacent in LDS, for instance by \
                shuffling them beforehand.");
    SpilledRegisters { vgprs: Option<u32>, loads: f64, stores: f64, exposure: Exposure }
        => "Registers spill"
        seen("{}A wave makes {} and {} in scratch memory. They idle the SIMD for {exposure}.",
             optional(vgprs, |it| format!("The compiler spilled {}. ", counted(it, "VGPR"))),
             counted(whole(loads), "load"), counted(whole(stores), "store"))
        advice("{AVOID_SPILLS}") Triton("{TRITON_SPILLS}") Hip("{HIP_SPILLS}");
    SpareVgprs { now: u32, waves: u32, vgprs: u32, bytes: u32 } => "Registers keep waves out"
        seen("A SIMD holds {}, too few to hide their stalls. {waves} would fit with {}{}.",
             counted(now, "wave"), counted(vgprs, "fewer VGPR"),
             optional((bytes > 0).then_some(bytes), |it| format!(" and {} less LDS", number::bytes(it.into()))))
        advice("Have the compiler aim for {waves} waves, and check that nothing spills.")
        Triton("set waves_per_eu={waves}.")
        Hip("pass {waves} as the second argument of __launch_bounds__.");
    SpareLds { now: u32, waves: u32, bytes: u32 } => "LDS keeps waves out"
        seen("A SIMD holds {}, too few to hide their stalls. {waves} would fit with {} less LDS.",
             counted(now, "wave"), number::bytes(bytes.into()))
        advice("Swizzle instead of padding, or let buffers that are not live together share their LDS.");
    UnevenWorkgroups { first: i64, last: i64 } => "The workgroups differ in length"
        seen("The first CU is done after {} cycles, and the last after {}.", grouped(first), grouped(last))
        advice("Start the longest workgroups first, or give each a long and a short piece of work.");
    IdleCus { first: i64, last: i64 } => "Some CUs finish early"
        seen("The first CU is done after {} cycles, and the last after {}.", grouped(first), grouped(last))
        advice("Choose tiles so that the grid is a multiple of what the GPU runs at once, or split the \
                last tiles among the idle CUs, as stream-K does.");
}
