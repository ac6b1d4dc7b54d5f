//! A counter's values once they have been read: small, and shared among workloads.

use std::borrow::Cow;
use std::sync::Arc;

/// Stands for NaN among narrow values.
const GAP: u32 = u32::MAX;

/// The values of some dispatches that follow each other.
#[derive(Clone, Debug)]
enum Values {
    /// Most counters are whole numbers below four billion.
    Narrow(Arc<[u32]>),
    Wide(Arc<[f64]>),
}

/// One counter over all dispatches. It is NaN for a dispatch that it was not collected for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Column {
    /// Each with its first row, in order. Every rank of a job has its own.
    parts: Vec<(usize, Values)>,
}

#[inline]
fn widen(value: u32) -> f64 {
    if value == GAP { f64::NAN } else { value.into() }
}

impl From<Vec<f64>> for Column {
    fn from(values: Vec<f64>) -> Self {
        // Adding 2^52 leaves a whole number in the low bits. Unlike a cast, that is done many at a time.
        let narrowed = |value: f64| {
            if value.is_nan() { GAP } else { (value + 4_503_599_627_370_496.0).to_bits() as u32 }
        };
        let is_kept =
            |value: f64| value.is_nan() | (widen(narrowed(value)).to_bits() == value.to_bits());
        let values = match values.iter().fold(true, |all, &value| all & is_kept(value)) {
            true => Values::Narrow(values.iter().copied().map(narrowed).collect()),
            false => Values::Wide(values.into()),
        };
        Self { parts: vec![(0, values)] }
    }
}

impl Values {
    #[inline]
    fn get(&self, row: usize) -> f64 {
        match self {
            Self::Narrow(values) => values.get(row).map_or(f64::NAN, |&value| widen(value)),
            Self::Wide(values) => values.get(row).copied().unwrap_or(f64::NAN),
        }
    }
}

impl Column {
    pub fn bytes(&self) -> usize {
        let bytes = |(_, values): &(usize, Values)| match values {
            Values::Narrow(all) => size_of_val(&**all),
            Values::Wide(all) => size_of_val(&**all),
        };
        self.parts.iter().map(bytes).sum()
    }

    /// Puts the values of `other` below these, from `first_row` on. Nothing is copied.
    pub fn append(&mut self, first_row: usize, other: &Self) {
        self.parts.extend(other.parts.iter().map(|(first, it)| (first_row + first, it.clone())));
    }

    /// The values of `rows`, which must be in rising order. They are put into `buffer`, which is
    /// then taken, unless they can be borrowed.
    pub fn select(&self, mut rows: &[usize], buffer: &mut Vec<f64>) -> Cow<'_, [f64]> {
        buffer.clear();
        let mut next = 0;
        while let Some(&row) = rows.first() {
            next += count_leading(&self.parts[next..], |(first, _)| *first <= row);
            let end = self.parts.get(next).map_or(usize::MAX, |(first, _)| *first);
            let own;
            (own, rows) = rows.split_at(count_leading(rows, |&row| row < end));
            let Some((first, values)) = self.parts[..next].last() else {
                buffer.resize(own.len(), f64::NAN);
                continue;
            };
            let (span, is_all) =
                (row - first..own[own.len() - 1] + 1 - first, buffer.is_empty() && rows.is_empty());
            let is_span = span.len() == own.len();
            match values {
                Values::Wide(all) if is_span && is_all && span.end <= all.len() => {
                    return all[span].into();
                }
                Values::Narrow(all) if is_span && span.end <= all.len() => {
                    buffer.extend(all[span].iter().copied().map(widen));
                }
                _ => buffer.extend(own.iter().map(|row| values.get(row - first))),
            }
        }
        std::mem::take(buffer).into()
    }
}

/// [`slice::partition_point`] where the answer is often 1, as when a kernel ran once on each rank.
#[inline]
fn count_leading<T>(items: &[T], is_leading: impl Fn(&T) -> bool) -> usize {
    match items {
        [first, second, ..] if is_leading(first) && !is_leading(second) => 1,
        _ => items.partition_point(is_leading),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn ranks() -> impl Strategy<Value = Vec<(usize, Vec<f64>)>> {
        let odd = prop::sample::select(vec![
            f64::NAN,
            -0.0,
            -1.0,
            0.5,
            4294967295.0,
            4294967296.0,
            1e300,
        ]);
        let value = prop_oneof![9 => any::<u32>().prop_map(f64::from), 1 => odd];
        prop::collection::vec((0..3_usize, prop::collection::vec(value, 0..8)), 0..4)
    }

    proptest! {
        #[test]
        fn any_rows_of_any_ranks_come_back_as_they_were(ranks in ranks(), chosen: u64, are_all: bool) {
            let (mut column, mut plain) = (Column::default(), Vec::new());
            for (gap, values) in ranks {
                plain.extend(vec![f64::NAN; gap]);
                column.append(plain.len(), &values.clone().into());
                plain.extend(values);
            }
            plain.push(f64::NAN);
            let rows = Vec::from_iter((0..plain.len()).filter(|row| are_all || chosen >> row & 1 == 1));
            let expected = Vec::from_iter(rows.iter().map(|&row| plain[row]));
            prop_assert_eq!(format!("{:?}", column.select(&rows, &mut vec![7.0])), format!("{expected:?}"));
        }
    }
}
