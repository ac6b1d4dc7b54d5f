//! Works on engines or dispatches side by side.

use rayon::iter::IndexedParallelIterator;

/// Collects `outcomes`. The error is that of the first to have one, at any thread count.
pub fn collect_in_order<T: Send, E: Send, All: FromIterator<T>>(
    outcomes: impl IndexedParallelIterator<Item = Result<T, E>>,
) -> Result<All, E> {
    outcomes.collect::<Vec<_>>().into_iter().collect()
}
