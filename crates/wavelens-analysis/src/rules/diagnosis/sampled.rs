//! Stalls that PC samples show.

use super::advice::{FEWER_BARRIERS, LESS_CODE, READ_AHEAD, USE_LATER};
use super::wording::diagnoses;
use crate::rules::phrases::Share;

const SPREAD_ACCESSES: &str =
    "Make fewer accesses, or spread them among other work. Deeper prefetch will not help.";

diagnoses! {
    SampledMemoryWaits { share: Share } => "The waves wait for memory"
        seen("{share} wait for global memory.")
        advice("Issue the loads earlier, or keep more of them in flight.");
    SampledLdsWaits { share: Share } => "The waves wait for LDS"
        seen("{share} wait for LDS.") advice("{READ_AHEAD}");
    SampledScalarWaits { share: Share } => "The waves wait for scalar loads"
        seen("{share} wait for scalar loads.")
        advice("Preload the kernel's arguments, and fetch scalars once, ahead of their use.");
    SampledBarriers { share: Share } => "The waves wait at a barrier"
        seen("{share} wait at a barrier.") advice("{FEWER_BARRIERS}");
    SampledIssueStalls { share: Share } => "Accesses stall at issue"
        seen("{share} find the memory pipe full.") advice("{SPREAD_ACCESSES}");
    SampledHazards { share: Share } => "Results are used too soon"
        seen("{share} wait for an earlier result.") advice("{USE_LATER}");
    SampledContention { share: Share } => "The waves compete for a pipe"
        seen("{share} lose their pipe to another wave.")
        advice("Execute fewer instructions on that pipe. More waves will not help.");
    SampledFetches { share: Share } => "Instructions arrive late"
        seen("{share} wait for their next instruction.") advice("{LESS_CODE}");
}
