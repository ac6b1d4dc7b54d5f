//! Decides which kernels are kept.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use wavelens_core::Note;

use crate::Error;
use crate::tally::{KernelEntry, Tally};

const CHOICES_SHOWN: usize = 5;
const CHOICE_WIDTH: usize = 60;

/// Texts of which a kernel's name, mangled or not, must hold one. Without any, all are kept.
pub(crate) struct Filter<'a>(pub &'a [String]);

impl Filter<'_> {
    pub fn keeps(&self, kernel: &KernelEntry) -> bool {
        self.0.is_empty() || self.0.iter().any(|pattern| matches(kernel, pattern))
    }

    /// Lets go of the kernels that never ran, but for those that alone match some pattern.
    pub fn narrow(&self, tallies: &mut [Tally], notes: &mut Vec<Note>) -> Result<(), Error> {
        let mut idle_patterns = Vec::new();
        for pattern in self.0.iter().filter(|_| !tallies.is_empty()) {
            let all = || tallies.iter().flat_map(|tally| &tally.kernels);
            let matching: Vec<_> = all().filter(|kernel| matches(kernel, pattern)).collect();
            if matching.is_empty() {
                let (pattern, choices) = (pattern.clone(), choices(all()));
                return Err(Error::NoSuchKernel { pattern, choices });
            }
            if !matching.iter().any(|kernel| kernel.ran()) {
                let text = format!("no kernel that matches {pattern:?} is known to have run");
                notes.push(Note::new("kernel_did_not_run", text));
                idle_patterns.push(pattern);
            }
        }
        for kernel in tallies.iter_mut().flat_map(|tally| &mut tally.kernels) {
            kernel.is_kept &= kernel.ran() || idle_patterns.iter().any(|it| matches(kernel, it));
        }
        Ok(())
    }
}

fn matches(kernel: &KernelEntry, pattern: &str) -> bool {
    kernel.name.iter().chain(&kernel.symbol).any(|name| name.contains(pattern))
}

fn choices<'a>(kernels: impl Iterator<Item = &'a KernelEntry>) -> String {
    let mut samples: BTreeMap<&str, u64> = BTreeMap::new();
    for (name, kernel) in
        kernels.filter_map(|it| Some((it.name.as_deref()?, it)).filter(|_| it.ran()))
    {
        *samples.entry(name).or_default() += kernel.samples();
    }
    let mut names: Vec<_> = samples.keys().collect();
    names.sort_by_key(|&name| Reverse(samples[name]));
    if names.is_empty() {
        return "the capture names no kernels; profile again with --kernel-trace".into();
    }
    let shown = names.iter().take(CHOICES_SHOWN);
    let mut shown: Vec<String> = shown.map(|it| it.chars().take(CHOICE_WIDTH).collect()).collect();
    if names.len() > CHOICES_SHOWN {
        shown.push(format!("and {} more", names.len() - CHOICES_SHOWN));
    }
    format!("these ran: {}", shown.join("; "))
}
