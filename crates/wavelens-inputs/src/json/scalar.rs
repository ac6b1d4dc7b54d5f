//! Strings and numbers as they are written, converted only on demand.

use std::borrow::Cow;

/// A value that is neither an object nor an array.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scalar<'a> {
    /// There is no such value, or it is not a scalar.
    #[default]
    Missing,
    /// A number, `true`, `false`, `null` or another bare word.
    Word(&'a [u8]),
    /// What stands between the quotes of a string without escapes.
    String(&'a [u8]),
    /// What stands between the quotes of a string with escapes.
    Escaped(&'a [u8]),
}

impl<'a> Scalar<'a> {
    /// The text in the file, without quotes.
    #[inline]
    pub fn as_written(self) -> &'a [u8] {
        match self {
            Self::Missing => &[],
            Self::Word(text) | Self::String(text) | Self::Escaped(text) => text,
        }
    }

    /// The content of a string. It need not be UTF-8.
    #[inline]
    pub fn string(self) -> Option<Cow<'a, [u8]>> {
        match self {
            Self::Missing | Self::Word(_) => None,
            Self::String(text) => Some(Cow::Borrowed(text)),
            Self::Escaped(text) => Some(Cow::Owned(unescape(text))),
        }
    }

    /// A whole number that is not negative, bare or in quotes.
    #[inline]
    pub fn unsigned(self) -> Option<u64> {
        unsigned(self.as_written()).or_else(|| self.whole_float()?.try_into().ok())
    }

    /// A whole number, bare or in quotes.
    #[inline]
    pub fn integer(self) -> Option<i64> {
        let exact = match self.as_written() {
            [b'-', digits @ ..] => unsigned(digits).and_then(|it| 0_i64.checked_sub_unsigned(it)),
            digits => unsigned(digits).and_then(|it| it.try_into().ok()),
        };
        exact.or_else(|| self.whole_float())
    }

    /// Such as `6.4e+13`, as tools that know only floats write it, if no digit can have been lost.
    #[cold]
    fn whole_float(self) -> Option<i64> {
        const EXACT_BELOW: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        let Self::Word(_) = self else { return None };
        self.float().filter(|it| it.fract() == 0.0 && it.abs() < EXACT_BELOW).map(|it| it as i64)
    }

    /// A finite number, bare or in quotes.
    pub fn float(self) -> Option<f64> {
        str::from_utf8(self.as_written()).ok()?.parse().ok().filter(|it: &f64| it.is_finite())
    }
}

#[inline]
fn unsigned(text: &[u8]) -> Option<u64> {
    let digits = text.strip_suffix(b".0").unwrap_or(text);
    if digits.is_empty() {
        return None;
    }
    digits.iter().try_fold(0_u64, |sum, byte| {
        let digit = byte.wrapping_sub(b'0');
        sum.checked_mul(10).filter(|_| digit < 10)?.checked_add(digit.into())
    })
}

fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    while !text.is_empty() {
        let (byte, length) = match *text {
            [b'\\', b'b', ..] => (0x08, 2),
            [b'\\', b'f', ..] => (0x0c, 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte @ (b'"' | b'\\' | b'/'), ..] => (byte, 2),
            _ if code_unit(text).is_some() => {
                let units: Vec<u16> = text.chunks(6).map_while(code_unit).collect();
                plain.extend(String::from_utf16_lossy(&units).bytes());
                text = &text[6 * units.len()..];
                continue;
            }
            _ => (text[0], 1),
        };
        plain.push(byte);
        text = &text[length..];
    }
    plain
}

/// The value of a leading `\uXXXX`.
fn code_unit(text: &[u8]) -> Option<u16> {
    let digits = text.strip_prefix(b"\\u")?.get(..4)?;
    digits.iter().try_fold(0, |sum, &digit| Some(sum << 4 | char::from(digit).to_digit(16)? as u16))
}
