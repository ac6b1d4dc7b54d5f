//! The arithmetic of the language. NaN stands for a missing element throughout.

use super::expr::Operator;

/// An operation on two numbers, applied element by element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Map {
    Operator(Operator),
    Min,
    Max,
    Round,
    Mod,
    /// Ignores its second operand.
    Truncate,
    /// A quotient that is missing unless the divisor is above 0.
    Share,
    /// The second operand if they differ only by rounding, else the first.
    Snap,
}

/// Something to do with the function behind a [`Map`]. Each use is compiled on its own, so that
/// loops over dispatches are vectorised.
pub(super) trait WithFunction {
    type Output;
    fn call(self, function: impl Fn(f64, f64) -> f64) -> Self::Output;
}

impl WithFunction for (f64, f64) {
    type Output = f64;
    fn call(self, function: impl Fn(f64, f64) -> f64) -> f64 {
        function(self.0, self.1)
    }
}

impl Map {
    pub fn apply<W: WithFunction>(self, to: W) -> W::Output {
        match self {
            Self::Operator(Operator::Add) => to.call(|a, b| a + b),
            Self::Operator(Operator::Subtract) => to.call(|a, b| a - b),
            Self::Operator(Operator::Multiply) => to.call(|a, b| a * b),
            Self::Operator(Operator::Divide) => to.call(|a, b| a / b),
            Self::Operator(Operator::Equal) => to.call(|a, b| f64::from(a == b)),
            Self::Operator(Operator::NotEqual) => to.call(|a, b| f64::from(a != b)),
            Self::Operator(Operator::AtMost) => to.call(|a, b| f64::from(a <= b)),
            Self::Operator(Operator::AtLeast) => to.call(|a, b| f64::from(a >= b)),
            Self::Operator(Operator::Less) => to.call(|a, b| f64::from(a < b)),
            Self::Operator(Operator::Greater) => to.call(|a, b| f64::from(a > b)),
            Self::Min => to.call(|a, b| if a < b || a.is_nan() { a } else { b }),
            Self::Max => to.call(|a, b| if a > b || a.is_nan() { a } else { b }),
            Self::Round => to.call(|a, digits| {
                let scale = 10_f64.powf(digits);
                (a * scale).round_ties_even() / scale
            }),
            Self::Mod => to.call(|a, b| a - b * (a / b).floor()),
            Self::Truncate => to.call(|a, _| a.trunc()),
            Self::Share => to.call(|a, b| if b > 0.0 { a / b } else { f64::NAN }),
            Self::Snap => to.call(|a, b| if (a - b).abs() <= 1e-12 * a.abs() { b } else { a }),
        }
    }
}

/// An operation that turns a value for each dispatch into one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Reduce {
    Sum,
    Avg,
    Min,
    Max,
    Std,
}

impl Reduce {
    pub fn apply(self, values: &[f64]) -> f64 {
        match self {
            Self::Sum => sum_and_count(values).0,
            Self::Avg => mean(values),
            Self::Min => extreme(values, |value, best| value < best),
            Self::Max => extreme(values, |value, best| value > best),
            Self::Std => deviation(values),
        }
    }
}

/// Folds four interleaved runs of `values`, which do not wait for one another.
fn lanes(values: &[f64], start: f64, fold: impl Fn(f64, f64) -> f64) -> [f64; 4] {
    let mut lanes = [start; 4];
    let (blocks, rest) = values.as_chunks::<4>();
    for block in blocks {
        lanes = std::array::from_fn(|lane| fold(lanes[lane], block[lane]));
    }
    lanes.iter_mut().zip(rest).for_each(|(lane, &value)| *lane = fold(*lane, value));
    lanes
}

fn extreme(values: &[f64], is_better: impl Fn(f64, f64) -> bool) -> f64 {
    let first = values.iter().copied().find(|value| !value.is_nan()).unwrap_or(f64::NAN);
    let better = |best, value| if is_better(value, best) { value } else { best };
    lanes(values, first, better).into_iter().fold(first, better)
}

fn sum_and_count(values: &[f64]) -> (f64, f64) {
    let count = values.iter().filter(|value| !value.is_nan()).count();
    let sums = lanes(values, 0.0, |sum, value| sum + if value.is_nan() { 0.0 } else { value });
    (if count == 0 { f64::NAN } else { sums.iter().sum() }, count as f64)
}

fn mean(values: &[f64]) -> f64 {
    let (sum, count) = sum_and_count(values);
    sum / count
}

/// The sample deviation, which is 0 for one value.
pub(crate) fn deviation(values: &[f64]) -> f64 {
    let (sum, count) = sum_and_count(values);
    let known = values.iter().filter(|value| !value.is_nan());
    let squares: f64 = known.map(|value| (value - sum / count).powi(2)).sum();
    if count == 0.0 { f64::NAN } else { (squares / (count - 1.0).max(1.0)).sqrt() }
}

/// The ratio of the sums, over just the pairs that have a [`Map::Share`]. It therefore lies between
/// the least and the greatest share, and a pass that missed a dispatch cannot bias it.
pub(super) fn ratio_of_sums(pairs: impl Iterator<Item = (f64, f64)>) -> f64 {
    let shares = pairs.filter(|&(part, whole)| whole > 0.0 && !part.is_nan());
    let (parts, wholes) = shares.fold((0.0, 0.0), |sums, pair| (sums.0 + pair.0, sums.1 + pair.1));
    parts / wholes
}

/// Interpolates at position `q * (n - 1)`. `values` must hold no NaN, and are reordered.
pub(crate) fn quantile(values: &mut [f64], q: f64) -> f64 {
    if values.is_empty() || !(0.0..=1.0).contains(&q) {
        return f64::NAN;
    }
    let position = q * (values.len() - 1) as f64;
    let (_, &mut below, rest) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    match position.fract() {
        0.0 => below,
        weight => below + weight * (Reduce::Min.apply(rest) - below),
    }
}
