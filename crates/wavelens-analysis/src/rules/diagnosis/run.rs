//! Causes that hold up a whole run.

use wavelens_core::number::{duration, grouped};

use super::wording::diagnoses;
use crate::rules::phrases::optional;

diagnoses! {
    GpuStarved { pct: f64, host_pct: Option<f64>, calls: u64, mean_ns: f64 }
        => "The GPU waits for the host"
        seen("The GPU idles {pct:.0}% of the time{}, between {} kernels of {} on average.",
             optional(host_pct, |it| format!(" ({it:.0}% waiting for the host)")),
             grouped(calls), duration(mean_ns))
        advice("Fuse kernels, capture launches in a graph, or take work off the host.");
    ExposedCopies { pct: f64 } => "Copies hold up the GPU"
        seen("Copies with no kernel beside them take {pct:.0}% of the time.")
        advice("Copy from pinned memory on another stream, or keep the data on the GPU.");
    ExposedCollectives { pct: f64 } => "Collectives hold up the GPU"
        seen("Collectives with no compute beside them take {pct:.0}% of the time.")
        advice("Overlap them with compute. They include waiting for the slowest rank.");
    LateRank { pct: f64, rank: u64 } => "The ranks wait for rank {rank}"
        seen("Collectives with no compute beside them take {pct:.0}% of the time.")
        advice("They wait for rank {rank}, so find what holds it up first.");
}
