//! Microseconds in decimal text to whole nanoseconds. A float would do only for small times: at
//! today's epoch it resolves a quarter of a microsecond.

/// The nearest nanosecond, halves to even; `None` if `text` is no number or is too large.
#[inline]
pub(super) fn to_nanos(text: &[u8]) -> Option<i64> {
    usual(text).or_else(|| any(text))
}

/// Up to 16 digits, then up to three decimals.
#[inline]
fn usual(text: &[u8]) -> Option<i64> {
    let digit = |byte: u8| byte.is_ascii_digit().then(|| u64::from(byte - b'0'));
    let (whole, fraction) = match *text {
        [ref whole @ .., b'.', a, b, c] => (whole, digit(a)? * 100 + digit(b)? * 10 + digit(c)?),
        [ref whole @ .., b'.', a, b] => (whole, digit(a)? * 100 + digit(b)? * 10),
        [ref whole @ .., b'.', a] => (whole, digit(a)? * 100),
        _ => (text, 0),
    };
    if !(1..=16).contains(&whole.len()) {
        return None;
    }
    let whole = whole.iter().try_fold(0, |sum, &byte| Some(sum * 10 + digit(byte)?))?;
    (whole * 1000 + fraction).try_into().ok()
}

#[cold]
fn any(text: &[u8]) -> Option<i64> {
    let text = str::from_utf8(text).ok()?.trim();
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole.as_bytes(), fraction.as_bytes()].concat();
    if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
        return None;
    }
    // How many of the digits stand before the point once the unit is nanoseconds.
    let point = whole.len() as i64 + i64::from(exponent.parse::<i32>().ok()?) + 3;
    let Ok(point) = usize::try_from(point) else { return Some(0) };
    let (kept, dropped) = digits.split_at(point.min(digits.len()));
    let push = |sum: i64, digit: &u8| sum.checked_mul(10)?.checked_add((digit - b'0').into());
    let mut nanos = kept.iter().try_fold(0, push)?;
    if nanos > 0 {
        nanos = nanos.checked_mul(10_i64.checked_pow((point - kept.len()).try_into().ok()?)?)?;
    }
    let rounds_up = match dropped {
        [b'5', rest @ ..] => nanos % 2 == 1 || rest.iter().any(|&digit| digit != b'0'),
        [first, ..] => *first > b'5',
        [] => false,
    };
    Some(sign * nanos.checked_add(rounds_up.into())?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::to_nanos;

    #[test]
    fn rounds_to_the_nearest_nanosecond() {
        for (text, nanos) in [
            ("1712195495505582.988", 1_712_195_495_505_582_988),
            ("1.712195495505582988E+15", 1_712_195_495_505_582_988),
            ("10000.099999999999", 10_000_100),
            ("0.0005", 0),
            ("0.0015", 2),
            ("0.00050001", 1),
            ("-2.5", -2500),
            ("9e-4", 1),
            ("1e-99", 0),
            ("0e999999", 0),
        ] {
            assert_eq!(to_nanos(text.as_bytes()), Some(nanos), "{text}");
        }
        for text in ["", ".", "-", "null", "NaN", "1e99", "9999999999999999", "1.2.3", "1e"] {
            assert_eq!(to_nanos(text.as_bytes()), None, "{text}");
        }
    }

    proptest! {
        #[test]
        fn every_spelling_of_a_time_reads_back(nanos in 0..i64::MAX, shift in 0..63_u32) {
            let nanos = nanos >> shift;
            let plain = format!("{}.{:03}", nanos / 1000, nanos % 1000);
            for text in [format!("{plain}4"), format!("{nanos}e-3"), plain] {
                prop_assert_eq!(to_nanos(text.as_bytes()), Some(nanos));
            }
        }

        #[test]
        fn never_panics(text in "[-+.eE0-9]{0,30}") {
            prop_assert!(to_nanos(text.as_bytes()).is_none() || text.parse::<f64>().is_ok());
        }
    }
}
