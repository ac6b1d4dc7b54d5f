//! Causes that only counters show.

use wavelens_core::number::grouped;

use super::advice::{LESS_CODE, SWIZZLE};
use super::wording::diagnoses;
use crate::Rival;
use crate::rules::phrases::{optional, size};

const COALESCE: &str = "Let neighbouring lanes take neighbouring addresses, 16 bytes each.";

diagnoses! {
    AddressUnitFull { pct: f64 } => "The address unit is full"
        seen("The unit that takes memory instructions is occupied {pct:.0}% of the time.")
        advice("Make fewer accesses: keep what is used again in registers or LDS.");
    ManyNarrowAccesses { pct: f64, lookups: f64 } => "Narrow accesses fill the address unit"
        seen("The unit that takes memory instructions is occupied {pct:.0}% of the time. A mean one \
              makes {lookups:.1} cache lookups, where 16 bytes a lane would make 16.")
        advice("Move the same data with fewer instructions, of 16 aligned bytes a lane.");
    HeldAccesses { cycles: f64 } => "Accesses hang while memory rests"
        seen("Each memory instruction holds its unit for {} cycles, though caches and memory are \
              idle. That is how page faults look.", grouped(cycles as u64))
        advice("Allocate the data on the GPU, or touch or prefetch its pages before the kernel.");
    OperandsReread { bytes: f64, times: f64, rival: Option<Rival> } => "The operands are read many times over"
        seen("A dispatch reads {} from beyond L2, {times:.0} times the operands of a square product \
              with its FLOPs.{}", size(bytes), optional(rival, |it| format!(
                  " {:.24}{} does the same FLOPs with {}, and is {:.2}x as fast.",
                  it.name, if it.name.len() > 24 { "…" } else { "" }, size(it.read_bytes), it.speedup)))
        advice("Map workgroups to tiles so that those on one XCD share rows and columns in its L2 \
                (in Triton, GROUP_SIZE_M and a remap of the program id), or use larger tiles.");
    ScatteredLanes { lookups: f64 } => "The lanes' addresses are scattered"
        seen("An access looks up {lookups:.0} cache lines on average, where contiguous lanes take \
              at most 16.")
        advice("{COALESCE}");
    SmallReads { pct: f64 } => "Reads use parts of cache lines"
        seen("{pct:.0}% of the reads from memory fetch only 32 bytes.") advice("{COALESCE}");
    CacheMisses { cache: &'static str, hit_pct: f64, next: &'static str, next_pct: f64, bytes: Option<f64> }
        => "{cache} misses"
        seen("{cache} hits {hit_pct:.0}% of its requests, and the misses keep {next} at \
              {next_pct:.0}% of its peak.{}", optional(bytes, |it| format!(" A dispatch reads {} from there.", size(it))))
        advice("If data is read again, tile for the cache and keep workgroups that share it on one \
                die.");
    HotChannel { ratio: f64 } => "One L2 channel takes most requests"
        seen("The busiest L2 channel gets {ratio:.1} times the requests of the mean one.")
        advice("Pad strides that are multiples of 512 bytes, or remap workgroups to tiles.");
    RemoteReads { pct: f64 } => "Data comes from another device"
        seen("{pct:.0}% of the reads past L2 go to another device or the host.")
        advice("Keep the data in this GPU's memory.");
    Atomics { pct: f64 } => "Atomics go out to memory"
        seen("{pct:.0}% of the writes past L2 are atomics.")
        advice("Reduce within the workgroup before the atomic.");
    WritesStall { pct: f64 } => "Writes back up in L2"
        seen("For {pct:.0}% of its time, L2 cannot pass writes on to memory.")
        advice("Write less, or in whole cache lines.");
    RequestsStall { pct: f64 } => "Requests back up in L1"
        seen("For {pct:.0}% of its time, L1 cannot send requests to L2.")
        advice("Make fewer, wider accesses, or reuse data in LDS.");
    TagConflicts { pct: f64, are_writes: bool } => "Addresses conflict in L1"
        seen("For {pct:.0}% of its time, L1 stalls on tag conflicts of {}.",
             if are_writes { "writes" } else { "reads" })
        advice("Pad strides that are powers of two.");
    BankConflicts { pct: f64, busy_pct: f64 } => "LDS banks conflict"
        seen("Bank conflicts take {pct:.0}% of the cycles of the LDS, which is {busy_pct:.0}% busy.")
        advice("{SWIZZLE}");
    FetchMisses { hit_pct: f64 } => "The instruction cache misses"
        seen("The instruction cache hits only {hit_pct:.0}% of its requests.") advice("{LESS_CODE}");
}
