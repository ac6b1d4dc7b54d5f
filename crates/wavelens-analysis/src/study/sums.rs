//! Adds up the dispatches of each kernel while they are read.
//!
//! Which dispatches are of one kernel is decided only when all have been seen. So each is added to
//! the sum that it most likely belongs to. A sum that turns out to have just the dispatches of a
//! kernel is that kernel's, and any other kernel is added up in a second pass.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::dispatches::{TracedDispatch, map_ahead};
use super::index::KernelId;
use super::variant::Variant;
use crate::trace::Settings;
use crate::{Error, Trace};

struct Sum {
    /// That of its first dispatch.
    variant: Variant,
    /// The positions of its parts among all that were added.
    parts: Vec<usize>,
    trace: Trace,
}

#[derive(Default)]
pub(super) struct Sums {
    by_name: HashMap<String, Vec<Sum>>,
    added: usize,
}

impl Sums {
    /// Adds one kernel of one dispatch.
    pub fn add(&mut self, name: &str, variant: &Variant, trace: &Trace) {
        let sums = self.by_name.entry(name.to_owned()).or_default();
        match sums.iter_mut().find(|sum| sum.variant.is(variant)) {
            Some(sum) => {
                sum.parts.push(self.added);
                sum.trace.add_dispatch(trace);
            }
            None => sums.push(Sum {
                variant: variant.clone(),
                parts: vec![self.added],
                trace: trace.clone(),
            }),
        }
        self.added += 1;
    }

    /// The unfinished trace of each kernel of `dispatches`, whose kernels were added in order and
    /// have their ids now.
    pub fn by_kernel(
        self,
        dispatches: &[TracedDispatch],
        settings: &Settings,
    ) -> Result<BTreeMap<KernelId, Trace>, Error> {
        let ids = Vec::from_iter(dispatches.iter().flat_map(|it| &it.kernels).map(|it| it.id));
        let mut counts = HashMap::<KernelId, usize>::default();
        ids.iter().for_each(|&id| *counts.entry(id).or_default() += 1);
        let confirmed = |Sum { parts, trace, .. }| {
            let id = ids[parts[0]];
            (counts[&id] == parts.len() && parts.iter().all(|&at| ids[at] == id))
                .then_some((id, trace))
        };
        let mut traces =
            BTreeMap::from_iter(self.by_name.into_values().flatten().filter_map(confirmed));

        let is_open = |id: KernelId| !traces.contains_key(&id);
        let open = dispatches.iter().filter(|it| it.kernels.iter().any(|it| is_open(it.id)));
        let (open, mut added) = (Vec::from_iter(open), BTreeMap::<KernelId, Trace>::new());
        for (traced, own) in open.iter().zip(map_ahead(&open, |it| it.traces(settings))) {
            for (kernel, trace) in traced.kernels.iter().zip(own?).filter(|it| is_open(it.0.id)) {
                let sum = added.entry(kernel.id).and_modify(|sum| sum.add_dispatch(&trace));
                sum.or_insert_with(|| trace.into_owned());
            }
        }
        traces.append(&mut added);
        Ok(traces)
    }
}
