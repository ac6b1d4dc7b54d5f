//! The headline values of one kernel's metrics, held compactly.

use std::collections::BTreeMap;
use std::sync::Arc;

/// Metrics by their catalogue keys. One that was not collected is absent.
#[derive(Clone, Debug, Default)]
pub struct Metrics {
    /// Sorted. The kernels of a workload mostly have the same ones, and share them.
    keys: Arc<[String]>,
    /// NaN for one that was removed.
    values: Box<[f64]>,
}

impl Metrics {
    /// These `values`, under the keys of `other` if those are the same.
    pub(crate) fn like(other: &Self, values: BTreeMap<&str, f64>) -> Self {
        let keys = match other.keys.iter().eq(values.keys()) {
            true => other.keys.clone(),
            false => values.keys().map(|&key| key.to_owned()).collect(),
        };
        Self { keys, values: values.into_values().collect() }
    }

    fn position(&self, key: &str) -> Option<usize> {
        self.keys.binary_search_by(|it| it.as_str().cmp(key)).ok()
    }

    /// The value of the metric with this key.
    pub fn get(&self, key: &str) -> Option<f64> {
        Some(self.values[self.position(key)?]).filter(|value| !value.is_nan())
    }

    pub(crate) fn scale(&mut self, key: &str, factor: f64) {
        if let Some(at) = self.position(key) {
            self.values[at] *= factor;
        }
    }

    pub(crate) fn remove(&mut self, key: &str) {
        if let Some(at) = self.position(key) {
            self.values[at] = f64::NAN;
        }
    }

    pub(crate) fn remove_if(&mut self, is_gone: impl Fn(&str) -> bool) {
        let gone = self.keys.iter().zip(&mut self.values).filter(|(key, _)| is_gone(key));
        gone.for_each(|(_, value)| *value = f64::NAN);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_share_their_keys_and_keep_their_own_values() {
        let first = Metrics::like(&Metrics::default(), [("l2.hits", 1.0), ("time", 2.0)].into());
        let mut second = Metrics::like(&first, [("time", 4.0), ("l2.hits", 3.0)].into());
        let third = Metrics::like(&second, [("lds", 5.0), ("time", 6.0)].into());
        assert!(Arc::ptr_eq(&first.keys, &second.keys));
        second.remove_if(|key| key.starts_with("l2."));
        ["l2.hits", "lds", "time"].into_iter().for_each(|key| second.scale(key, 2.0));
        let read = |it: &Metrics| ["l2.hits", "lds", "time"].map(|key| it.get(key));
        assert_eq!(read(&first), [Some(1.0), None, Some(2.0)]);
        assert_eq!(read(&second), [None, None, Some(8.0)]);
        assert_eq!(read(&third), [None, Some(5.0), Some(6.0)]);
        second.remove("time");
        assert_eq!(read(&second), [None; 3]);
    }
}
