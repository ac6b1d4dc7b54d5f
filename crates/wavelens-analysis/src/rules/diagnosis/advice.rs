//! Advice that diagnoses in several files give.

pub(super) const AVOID_SPILLS: &str = "Keep fewer values live: use a smaller tile for each wave, or load operands closer to their use.";
pub(super) const TRITON_SPILLS: &str = "shrink the blocks, raise num_warps, or lower waves_per_eu.";
pub(super) const HIP_SPILLS: &str = "declare the workgroup size with __launch_bounds__, and index local arrays only with constants.";
pub(super) const READ_AHEAD: &str =
    "Read LDS a step ahead of its use, and put other work between a write and its read.";
pub(super) const FEWER_BARRIERS: &str =
    "Even out the waves' work, use fewer barriers, or exchange data across lanes instead.";
pub(super) const SWIZZLE: &str =
    "Swizzle the LDS layout with XOR, or pad its rows and check that occupancy holds.";
pub(super) const USE_LATER: &str =
    "Use independent accumulators, and put other work between a result and its use.";
pub(super) const LESS_CODE: &str =
    "Unroll and inline less, so that the hot code fits the instruction cache.";
