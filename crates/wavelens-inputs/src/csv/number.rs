//! Numbers as profilers write them (`12`, `12.0`, `1e+06`) and as spreadsheets rewrite them.

use std::borrow::Cow;
use std::cell::Cell;

/// A number whose whole part is exact.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Decimal {
    /// The part before the point.
    pub whole: i64,
    /// The part after it, with the number's sign.
    pub fraction: f64,
}

impl Decimal {
    /// `self - earlier`, exact even where a float could hold neither of them.
    pub fn since(self, earlier: Self) -> f64 {
        self.whole.saturating_sub(earlier.whole) as f64 + (self.fraction - earlier.fraction)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Fault {
    #[error("which is not a number")]
    NotANumber,
    #[error("which is too large")]
    TooLarge,
    #[error("so a spreadsheet has rounded it; use the profiler's own file")]
    Rounded,
    #[error("which may be thousands or a fraction; save numbers without digit grouping")]
    Ambiguous,
    #[error("and the file has commas both for thousands and for fractions; save it with points")]
    MixedCommas,
}

/// What is known of how one file writes its numbers.
pub(super) struct Notation {
    commas_separate: bool,
    has_decimal_comma: Cell<bool>,
    has_assumed_thousands: Cell<bool>,
}

impl Notation {
    pub fn new(separator: u8) -> Self {
        let (has_decimal_comma, has_assumed_thousands) = Default::default();
        Self { commas_separate: separator == b',', has_decimal_comma, has_assumed_thousands }
    }
}

const MISSING: [&str; 8] = ["", "n/a", "na", "nan", "-nan", "none", "null", "#n/a"];
/// A spreadsheet keeps this many digits of a number.
const SPREADSHEET_DIGITS: usize = 15;
/// With a small e and fewer digits than this, an id or a time is not a float printed in full.
const FEWEST_FLOAT_DIGITS: usize = 11;

pub(super) fn float(cell: &[u8], notation: &Notation) -> Result<Option<f64>, Fault> {
    if let Some(whole) = digits(cell.strip_suffix(b".0").unwrap_or(cell)) {
        return Ok(Some(whole as f64));
    }
    let Some(text) = plain(cell, notation)? else { return Ok(None) };
    let value = finite(&text)?;
    // Profilers write a small e, and spreadsheets a capital one.
    if text.contains('E') && shown_digits(&text) < whole_digits(value).min(SPREADSHEET_DIGITS) {
        return Err(Fault::Rounded);
    }
    Ok(Some(value))
}

#[inline]
pub(super) fn decimal(cell: &[u8], notation: &Notation) -> Result<Option<Decimal>, Fault> {
    if let Some(whole) = digits(cell) {
        return Ok(Some(Decimal { whole, fraction: 0.0 }));
    }
    let Some(text) = plain(cell, notation)? else { return Ok(None) };
    let value = finite(&text)?;
    if value.abs() >= i64::MAX as f64 {
        return Err(Fault::TooLarge);
    }
    match text.split_once('.').map_or(&*text, |(whole, _)| whole).parse() {
        // A fraction was printed from a float, and the float is the truth: ….8 may stand for ….75.
        Ok(whole) if value.fract() == 0.0 && !text.contains(['e', 'E']) => {
            Ok(Some(Decimal { whole, fraction: 0.0 }))
        }
        _ if is_rounded(&text, value) => Err(Fault::Rounded),
        _ => Ok(Some(Decimal { whole: value as i64, fraction: value.fract() })),
    }
}

/// Nearly every cell is a short run of digits.
#[inline]
fn digits(cell: &[u8]) -> Option<i64> {
    if cell.is_empty() || cell.len() > 18 {
        return None;
    }
    cell.iter()
        .try_fold(0, |sum, byte| byte.is_ascii_digit().then(|| sum * 10 + i64::from(byte - b'0')))
}

fn finite(text: &str) -> Result<f64, Fault> {
    let value: f64 = text.parse().map_err(|_| Fault::NotANumber)?;
    if value.is_finite() { Ok(value) } else { Err(Fault::TooLarge) }
}

fn is_rounded(text: &str, value: f64) -> bool {
    let (shown, whole) = (shown_digits(text), whole_digits(value));
    if text.contains('E') {
        shown < whole
    } else {
        whole > FEWEST_FLOAT_DIGITS && shown < FEWEST_FLOAT_DIGITS
    }
}

fn shown_digits(text: &str) -> usize {
    text.bytes().take_while(|byte| !matches!(byte, b'e' | b'E')).filter(u8::is_ascii_digit).count()
}

fn whole_digits(value: f64) -> usize {
    (value.abs() as u128).checked_ilog10().map_or(0, |log| log as usize + 1)
}

/// The cell with a decimal point and no digit grouping, or `None` if it holds no value.
fn plain<'a>(cell: &'a [u8], notation: &Notation) -> Result<Option<Cow<'a, str>>, Fault> {
    let text = str::from_utf8(cell).map_err(|_| Fault::NotANumber)?;
    if MISSING.iter().any(|word| text.eq_ignore_ascii_case(word)) {
        return Ok(None);
    }
    let is_mark = |c: char| matches!(c, '.' | ',' | ' ' | '\'' | '\u{a0}' | '\u{202f}');
    let Some(last) = text.chars().rfind(|&c| is_mark(c)) else { return Ok(Some(text.into())) };
    if last == '.' && notation.commas_separate && text.matches(is_mark).count() == 1 {
        return Ok(Some(text.into()));
    }
    let parts: Vec<&str> = text.trim_start_matches('-').split(is_mark).collect();
    let is_grouped = |parts: &[&str]| {
        (1..=3).contains(&parts[0].len())
            && !parts[0].starts_with('0')
            && parts[1..].iter().all(|part| part.len() == 3)
    };
    let could_be_point = matches!(last, '.' | ',') && text.matches(last).count() == 1;
    let could_be_group = is_grouped(&parts) && text.matches(last).count() == parts.len() - 1;
    let has_point = match (could_be_point, could_be_group) {
        // Where commas separate the fields, the decimal mark is nearly always a point.
        (true, true) if notation.commas_separate => {
            notation.has_assumed_thousands.set(true);
            false
        }
        (true, true) => return Err(Fault::Ambiguous),
        (true, false) if parts.len() == 2 || is_grouped(&parts[..parts.len() - 1]) => true,
        (false, true) => false,
        _ => return Err(Fault::NotANumber),
    };
    notation.has_decimal_comma.update(|has| has || has_point && last == ',');
    if notation.has_decimal_comma.get() && notation.has_assumed_thousands.get() {
        return Err(Fault::MixedCommas);
    }
    let keep =
        |c: char| if has_point && c == last { Some('.') } else { (!is_mark(c)).then_some(c) };
    Ok(Some(text.chars().filter_map(keep).collect()))
}
