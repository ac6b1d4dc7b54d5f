//! Short ids for kernels. Pages shorten names, and several builds may share one, so a name is not
//! enough to ask about a kernel.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use wavelens_core::KernelSelector;

const LEAST_DIGITS: usize = 6;

/// A kernel's name, and what tells it from others of that name.
pub type Identity = (String, Option<String>);

/// An id is a hash, so one from an earlier server never means another kernel.
#[derive(Default)]
pub struct Ids(Mutex<HashMap<String, Identity>>);

impl Ids {
    pub fn of(&self, kernel: Identity) -> String {
        let mut hasher = DefaultHasher::new();
        kernel.hash(&mut hasher);
        let (hash, mut known) = (format!("k{:016x}", hasher.finish()), self.known());
        let mut ids = (LEAST_DIGITS..hash.len()).map(|digits| &hash[..=digits]);
        let id = ids.find(|&id| known.get(id).is_none_or(|it| *it == kernel)).unwrap_or(&hash);
        known.insert(id.into(), kernel);
        id.into()
    }

    /// Puts a kernel's id into its `variant`, which every page shows beside its name.
    pub fn label(&self, name: &str, variant: &mut Option<String>) -> String {
        let id = self.of((name.into(), variant.clone()));
        *variant = Some(variant.as_ref().map_or(id.clone(), |variant| format!("{id}, {variant}")));
        id
    }

    /// What the argument `kernel` chooses: an id's kernel, or else those whose names hold it.
    pub fn choose(&self, kernel: Option<&str>) -> Choice {
        let kernel = kernel.filter(|it| !it.is_empty());
        let exact = kernel.and_then(|id| self.known().get(id).cloned());
        let selector = KernelSelector::new(exact.as_ref().map(|(name, _)| &**name).or(kernel));
        Choice { selector, exact }
    }

    fn known(&self) -> MutexGuard<'_, HashMap<String, Identity>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Choice {
    /// For the query. It also takes other builds, and longer names.
    pub selector: KernelSelector,
    exact: Option<Identity>,
}

impl Choice {
    /// Keeps the very kernel of an id; or else, as in another capture, those of its name.
    pub fn narrow<T>(&self, found: &mut Vec<T>, identity: impl Fn(&T) -> Identity) {
        let Some(exact) = &self.exact else { return };
        let likeness = |it: &T| {
            let other = identity(it);
            (other.0 == exact.0, other == *exact)
        };
        let best = found.iter().map(likeness).max();
        found.retain(|it| Some(likeness(it)) == best);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_gets_an_id_of_its_own() {
        let ids = Ids::default();
        let names = Vec::from_iter((0..20_000).map(|at| format!("gemm_{at}")));
        let given = Vec::from_iter(names.iter().map(|name| ids.of((name.clone(), None))));
        assert!(given.iter().any(|id| id.len() > 1 + LEAST_DIGITS), "no two hashes start alike");
        for (name, id) in names.iter().zip(&given) {
            assert_eq!(ids.choose(Some(id)).selector.patterns, [&**name]);
        }
    }
}
