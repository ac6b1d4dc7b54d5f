//! Decides which memory instruction held up each wait.

use wavelens_isa::Counter;
use wavelens_sqtt::waitcnt::{Release, Tracker};
use wavelens_sqtt::{Category, Execution, Program, Wave};

use crate::Blame;
use crate::thresholds::LONGEST_NEAR_ACCESS;
use crate::trace::Cause;

/// A memory instruction that may have held up a wait.
struct Suspect {
    blame: Blame,
    cause: Cause,
    /// Its operation had surely finished before the wait ended.
    is_stale: bool,
}

#[derive(Default)]
pub(super) struct Waits {
    tracker: Tracker,
    /// Those of the latest wait.
    suspects: Vec<Suspect>,
}

impl Waits {
    /// Tells `on_share` of each share of each wait of `wave`, in order: the wait's index among the
    /// instructions, what it was for, and the blame without exposed cycles.
    pub fn share_out(
        &mut self,
        wave: &Wave,
        program: &Program,
        mut on_share: impl FnMut(usize, Cause, Blame),
    ) {
        let (Self { tracker, suspects }, mut latest) = (self, 0);
        tracker.walk(wave, program, |release| {
            if release.wait != latest {
                settle(suspects, |cause, blame| on_share(latest, cause, blame));
                latest = release.wait;
            }
            add_suspects(suspects, release, &wave.instructions[release.wait]);
        });
        settle(suspects, |cause, blame| on_share(latest, cause, blame));
    }
}

fn add_suspects(suspects: &mut Vec<Suspect>, release: Release<'_>, wait: &Execution) {
    let newest = release.operations.iter().max_by_key(|(number, _)| number);
    let newest = newest.map_or(&[][..], std::slice::from_ref);
    let culprits = if release.is_ordered { newest } else { release.operations };
    for (_, operation) in culprits {
        let cause = match (release.counter, operation.category) {
            (_, Category::Lds) => Cause::LdsWait,
            (
                Counter::Lds | Counter::Scalar,
                Category::Smem | Category::Message | Category::Immediate,
            ) => Cause::ScalarWait,
            _ => Cause::GlobalWait,
        };
        let is_stale =
            cause != Cause::GlobalWait && (wait.end() - operation.issue()).0 > LONGEST_NEAR_ACCESS;
        let blame = Blame {
            access: operation.id.index(),
            waits: 1.0 / culprits.len() as f64,
            exposed_cycles: 0.0,
            stall_cycles: wait.duration_cycles.into(),
            lead_cycles: (wait.time - operation.issue()).0 as f64,
            operations: release.operations.len() as f64,
        };
        suspects.push(Suspect { blame, cause, is_stale });
    }
}

/// Splits one wait among its `suspects`, and empties them.
fn settle(suspects: &mut Vec<Suspect>, mut on_share: impl FnMut(Cause, Blame)) {
    if suspects.iter().any(|it| it.cause == Cause::GlobalWait) {
        suspects.retain(|it| !it.is_stale);
    }
    let Some(first) = suspects.first().map(|it| it.cause) else { return };
    let cause = if suspects.iter().all(|it| it.cause == first) { first } else { Cause::MixedWait };
    let total: f64 = suspects.iter().map(|it| it.blame.waits).sum();
    for Suspect { mut blame, .. } in suspects.drain(..) {
        blame.waits /= total;
        blame.stall_cycles *= blame.waits;
        blame.lead_cycles *= blame.waits;
        blame.operations *= blame.waits;
        on_share(cause, blame);
    }
}
