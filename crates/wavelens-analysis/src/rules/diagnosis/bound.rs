//! The verdicts: what bounds a kernel.

use wavelens_core::number::{self, whole};
use wavelens_isa::Unit;

use super::wording::diagnoses;
use crate::Cause;
use crate::rules::phrases::{cycles, name, peak, shares};

const HIDE_LATENCY: &str =
    "Give the SIMDs other work to do while waves wait: more waves, or earlier loads.";

diagnoses! {
    DramAtRoof { pct: f64, peak_gbps: f64 } => "DRAM is at its roof"
        seen("Judged by the bytes that the waves ask for, DRAM runs at about {pct:.0}% of its {} GB/s, \
              near the most that it sustains.", whole(peak_gbps))
        advice("Only fewer bytes help: narrower types, larger tiles, or fusing with the next kernel. \
                Earlier loads and more waves will not.");
    FlightFull { bytes: f64, round_trip: f64 } => "A CU can hold no more loads"
        seen("A CU has {} of loads in flight, about all that it can hold, for a round trip of {}.",
             number::bytes(bytes), cycles(round_trip))
        advice("Load fewer bytes for the same work, by growing the tile's shorter side. Or shorten the \
                round trip, by keeping workgroups that share data on one L2.");
    MemoryFull { level: String, pct: f64, is_measured: bool } => "{level} is the limit"
        seen("{level} runs at {pct:.0}% of its {} peak bandwidth.", peak(is_measured))
        advice("Move fewer bytes: reuse data, fuse kernels, use narrower types.");
    MemoryAtRoof { level: String, pct: f64, is_measured: bool } => "{level} is at its roof"
        seen("{level} runs at {pct:.0}% of its {} peak bandwidth.", peak(is_measured))
        advice("Stop tuning the code; only moving fewer bytes helps.");
    LdsFull { pct: f64 } => "The LDS is the limit"
        seen("The LDS is busy {pct:.0}% of the time.")
        advice("Remove bank conflicts, read 16 bytes a lane, and keep more data in registers.");
    PipeFull { pipe: Unit, pct: f64 } => "Arithmetic is the limit"
        seen("The {} pipe is busy {pct:.0}% of the time.", name(pipe))
        advice("Do less arithmetic, or use cheaper types.");
    AlwaysWorking { pct: f64 } => "Instruction issue is the limit"
        seen("Some pipe of the SIMD works {pct:.0}% of the time.")
        advice("Execute fewer instructions.");
    PipesIdle { pct: f64, causes: Vec<(Cause, f64)> } => "The waves wait"
        seen("For {pct:.0}% of the time no pipe works{}.", shares(&causes))
        advice("{HIDE_LATENCY}");
    WavesWaiting { pct: f64, busiest: String, busiest_pct: f64 } => "The waves wait"
        seen("Waves wait {pct:.0}% of their life. The busiest pipe or level of memory is {busiest}, \
              at {}% of its peak.", busiest_pct.ceil())
        advice("{HIDE_LATENCY}");
    SimdsIdle { pct: f64 } => "The waves wait"
        seen("{pct:.0}% of the samples find the whole SIMD idle.")
        advice("{HIDE_LATENCY}");
    SamplesWaiting { pct: f64 } => "The waves wait"
        seen("{pct:.0}% of the samples are at a wait or a barrier.")
        advice("{HIDE_LATENCY}");
}
