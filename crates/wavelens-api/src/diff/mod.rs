//! What changed between two captures, and where.

mod series;

use wavelens_analysis::Options;
pub use wavelens_analysis::Unit;
pub use wavelens_analysis::diff::*;

pub use self::series::{History, Series, Version};
use crate::{Capture, Error, Selection};

impl Capture {
    /// Compares `after` with this capture. `selections` says what to read of each.
    pub fn diff(&self, after: &Self, selections: Both<&Selection>) -> Result<Comparison, Error> {
        let read = |capture: &Self, selection| {
            capture.study(selection, Options { predict: false, ..Options::default() })
        };
        let before =
            read(self, selections.before).map_err(Error::on_side("BEFORE"))?.into_baseline();
        Ok(Comparison::of(
            &before,
            &read(after, selections.after).map_err(Error::on_side("AFTER"))?,
        ))
    }
}

/// Those of the named `changes` whose speedup is below `ratio`, slowest first. It is an error if
/// none has a speedup.
pub fn slower_than<'a>(
    changes: impl Iterator<Item = (&'a str, &'a TimeChange)>,
    ratio: f64,
) -> Result<Vec<(f64, &'a str)>, Error> {
    let mut timed = Vec::from_iter(changes.filter_map(|(name, it)| Some((it.speedup?, name))));
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    timed.first().ok_or(Error::NothingTimed)?;
    timed.retain(|&(speedup, _)| speedup < ratio);
    Ok(timed)
}

/// Those of `kernels` that begin to spill or lose occupancy, each with which of the two. It is an
/// error if none has its code on both sides.
pub fn built_worse(kernels: &[KernelChange]) -> Result<Vec<(&str, &'static str)>, Error> {
    let has_resources = |it: &&KernelChange| it.resources.iter().any(|it| it.key == "vgprs");
    let judged = kernels.iter().filter(has_resources);
    let mut builds = judged.filter_map(|it| Some((&*it.name, it.build.as_ref()?))).peekable();
    builds.peek().ok_or(Error::NothingBuilt)?;
    let worse = builds.filter_map(|(name, it)| match (it.begins_to_spill, it.loses_occupancy) {
        (true, _) => Some((name, "begins to spill")),
        (_, true) => Some((name, "loses occupancy")),
        _ => None,
    });
    Ok(worse.collect())
}
