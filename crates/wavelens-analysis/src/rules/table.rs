//! Every rule, with the checks that can make it fire.

use super::finding::{Capturing, Verdict};
use super::observation::Outcome;
use super::run::{self, Run};
use super::subject::Subject;
use super::traced::edits::edit;
use super::traced::{accesses, code, edits, waits};
use super::{bound, compiled, counted, launch, sampled};
use crate::EditKind::*;

// Several inputs serve most rules. These name the one that serves best.
const TRACE: &Capturing = &Capturing {
    what: "a thread trace with its code, for which rocprofv3 needs AMD's decoder library",
    command: "rocprofv3 --att --kernel-include-regex NAME -d OUT -- APP",
};
const COUNTERS: &Capturing =
    &Capturing { what: "all counters", command: "rocprof-compute profile -n NAME -- APP" };
pub(super) const TIMELINE: &Capturing =
    &Capturing { what: "a timeline", command: "rocprofv3 --runtime-trace -d OUT -- APP" };

type Check = fn(&Subject<'_>) -> Outcome;

pub(super) struct Rule {
    pub id: &'static str,
    pub needs: &'static Capturing,
    /// Each of these that fires gives a finding.
    pub edits: &'static [Check],
    /// If none does, the first of these to fire gives one.
    pub checks: &'static [Check],
}

const fn rule(id: &'static str, needs: &'static Capturing, checks: &'static [Check]) -> Rule {
    Rule { id, needs, edits: &[], checks }
}

impl Rule {
    const fn cured_by(self, edits: &'static [Check]) -> Self {
        Self { edits, ..self }
    }
}

/// The first of these to fire gives the verdict.
pub(super) const VERDICTS: [(Verdict, Rule); 3] = {
    const fn of(verdict: Verdict, checks: &'static [Check]) -> (Verdict, Rule) {
        (verdict, rule(verdict.name(), COUNTERS, checks))
    }
    use bound::*;
    [
        of(Verdict::BandwidthBound, &[counted_bandwidth, counted_lds, traced_bandwidth]),
        of(Verdict::ComputeBound, &[counted_compute, traced_compute, sampled_compute]),
        of(Verdict::LatencyBound, &[traced_latency, counted_latency, sampled_latency]),
    ]
};

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    rule("small-grid", COUNTERS, &[launch::small_grid]),
    rule("tail", COUNTERS, &[launch::partial_round, launch::slow_engine]).cured_by(&[|it| edit(it, Balance)]),
    rule("workgroup-shape", COUNTERS, &[launch::unused_lanes, launch::uneven_simds]),
    rule("vgpr-limit", COUNTERS, &[launch::vgpr_limit]).cured_by(&[edits::fewer_vgprs]),
    rule("lds-limit", COUNTERS, &[launch::lds_limit]).cured_by(&[edits::less_lds]),
    rule("occupancy-gap", COUNTERS, &[launch::occupancy_gap]),
    rule("spill", TRACE, &[code::spills_in_loop, compiled::spills, launch::spills]).cured_by(&[|it| edit(it, RemoveSpills)]),
    rule("global-wait", TRACE, &[waits::global, sampled::memory_waits])
        .cured_by(&[|it| edit(it, AddStage), |it| edit(it, HoistLoads)]),
    rule("full-drain", TRACE, &[waits::serial_loads, compiled::draining_wait, compiled::serial_loads]).cured_by(&[|it| edit(it, RelaxWait)]),
    rule("lds-wait", TRACE, &[waits::lds, sampled::lds_waits]).cured_by(&[|it| edit(it, PrefetchLds)]),
    rule("scalar-wait", TRACE, &[waits::scalar, sampled::scalar_waits]),
    rule("barrier", TRACE, &[waits::barrier, sampled::barriers]).cured_by(&[|it| edit(it, PingPong)]),
    rule("vmem-backpressure", TRACE, &[accesses::issue_stalls, sampled::issue_stalls, counted::held_accesses, counted::address_unit])
        .cured_by(&[|it| edit(it, SpreadLoads)]),
    rule("narrow-access", TRACE, &[compiled::narrow]).cured_by(&[edits::widen]),
    rule("uncoalesced", COUNTERS, &[counted::scattered_lanes, counted::small_reads, accesses::scattered]),
    rule("cache-miss", COUNTERS, &[counted::operands_reread, counted::cache_misses]),
    rule("channel-hotspot", COUNTERS, &[counted::hot_channel]),
    rule("memory-stall", COUNTERS, &[counted::memory_stall]),
    rule("bank-conflict", COUNTERS, &[counted::bank_conflicts, accesses::slow_lds_reads]),
    rule("lds-burst", TRACE, &[accesses::lds_burst]),
    rule("mfma-starved", TRACE, &[code::matrix_rests]),
    rule("hazard", TRACE, &[code::hazards, sampled::hazards]),
    rule("matrix-choice", COUNTERS, &[code::no_matrix, code::matrix_shape, counted::no_matrix, compiled::half_rate]),
    rule("loop-overhead", TRACE, &[code::overhead, sampled::contention, compiled::fp64]),
    rule("divergence", COUNTERS, &[sampled::idle_lanes, counted::idle_lanes]),
    rule("prologue-epilogue", TRACE, &[code::short_loop]),
    rule("instruction-fetch", TRACE, &[sampled::fetches, code::large_loop, counted::fetch_misses]),
];

type RunRule = (&'static str, fn(&Run<'_>) -> Outcome);

/// The rules about a whole run.
pub(super) const RUN_RULES: [RunRule; 2] =
    [("launch-bound", run::launch_bound), ("exposed-communication", run::exposed_communication)];

/// The id of every rule.
pub fn rule_ids() -> impl Iterator<Item = &'static str> {
    let of_kernels = VERDICTS.iter().map(|(_, rule)| rule).chain(RULES);
    of_kernels.map(|rule| rule.id).chain(RUN_RULES.map(|rule| rule.0))
}
