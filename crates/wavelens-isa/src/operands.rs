//! The text after an opcode: operands between commas, and then modifiers between spaces.

pub(crate) fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

/// On text as short as an opcode, `str::contains` would call `memcmp` at every byte.
pub(crate) fn contains_any(text: &str, parts: &[&str]) -> bool {
    let contains = |part: &[u8]| {
        text.as_bytes().windows(part.len()).any(|own| own.iter().zip(part).all(|(a, b)| a == b))
    };
    parts.iter().any(|part| contains(part.as_bytes()))
}

/// Splits `text` at each `separator` that is outside all brackets.
fn split_outside_brackets(text: &str, separator: fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut depth = 0_u32;
    let parts = text.split(move |c| {
        match c {
            '[' | '(' => depth += 1,
            ']' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && separator(c)
    });
    parts.map(str::trim).filter(|part| !part.is_empty())
}

/// The operands, without the modifiers that follow the last.
pub(crate) fn operands(text: &str) -> impl Iterator<Item = &str> {
    split_outside_brackets(text, |c| c == ',')
        .filter_map(|part| split_outside_brackets(part, char::is_whitespace).next())
}

/// What follows `name:` among the modifiers, as the `16` of `offset:16`.
pub(crate) fn modifier<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.split_ascii_whitespace().find_map(|word| word.strip_prefix(name)?.strip_prefix(':'))
}

/// A decimal, hexadecimal or binary integer.
pub(crate) fn integer(word: &str) -> Option<i64> {
    let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
    let value = match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16),
        None if let Some(bits) = digits.strip_prefix("0b") => u64::from_str_radix(bits, 2),
        None => digits.parse(),
    };
    Some((value.ok()? as i64).wrapping_mul(sign))
}
