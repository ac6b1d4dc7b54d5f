//! Tells whether a dispatch holds a chosen kernel, at a fraction of the cost of analysing it.

use std::collections::BTreeSet;
use std::io;

use wavelens_core::{AtPath, KernelSelector, Pc};

use super::{Dispatch, TracedKernel};
use crate::{EngineFile, Error, Program, Record, Sink, Watermark, Wave};

impl Dispatch {
    /// Whether its trace can hold a kernel that `selector` chooses. One that cannot be read can.
    ///
    /// A viewer folder names its kernels. A raw trace is read without its code, up to the first
    /// launch of a chosen kernel.
    pub fn may_run(&self, selector: &KernelSelector) -> bool {
        if let Some(folder) = self.stored() {
            let listed = folder.listing().functions().iter().map(|function| function.start);
            let mut entries = folder.kernels().entries().chain(listed).chain([Pc::default()]);
            return entries.any(|entry| is_chosen(&self.kernel_in_library(entry), selector));
        }
        let mut launches = Launches { dispatch: self, selector, entries: BTreeSet::new() };
        let mut others = BTreeSet::new();
        self.engines.iter().any(|engine| launches.has_chosen(engine, &mut others))
    }
}

fn is_chosen(kernel: &TracedKernel, selector: &KernelSelector) -> bool {
    match &kernel.symbol {
        Some(symbol) => selector.matches([&**symbol]),
        None => selector.matches([&*kernel.demangled()]),
    }
}

/// Collects the entry points of waves. It ends the decoding as soon as the answer is yes.
struct Launches<'a> {
    dispatch: &'a Dispatch,
    selector: &'a KernelSelector,
    entries: BTreeSet<Pc>,
}

impl Launches<'_> {
    /// `others` are the kernels that are known not to be chosen.
    fn has_chosen(&mut self, engine: &EngineFile, others: &mut BTreeSet<TracedKernel>) -> bool {
        let Ok(health) = self.dispatch.replay_records(engine, self, &|_| ()) else { return true };
        // Only the whole trace tells where all code was loaded.
        let mut kernels = self.entries.iter().map(|&entry| self.dispatch.kernel_at(entry, &health));
        kernels.any(|kernel| others.insert(kernel.clone()) && is_chosen(&kernel, self.selector))
    }
}

impl Sink for Launches<'_> {
    fn wave(&mut self, _: &Wave, _: &Program, _: Watermark) -> Result<(), Error> {
        Ok(())
    }

    fn record(&mut self, record: Record) -> Result<(), Error> {
        let is_answered = match record {
            Record::Occupancy(change) if self.entries.insert(change.entry) => {
                is_chosen(&self.dispatch.kernel_in_library(change.entry), self.selector)
            }
            // Only its instructions tell the kernel of a wave that began before the trace.
            Record::EarlierLaunch(_) => true,
            _ => false,
        };
        let stop = || Err(io::Error::other("the answer is known")).at(&self.dispatch.capture);
        Ok(if is_answered { stop() } else { Ok(()) }?)
    }
}
