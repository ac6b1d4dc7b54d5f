//! Tables of whole numbers, such as `[[106216,1,0,4,1],[106220,2,0,4,2]]`, of which a viewer folder
//! holds gigabytes.

use super::cursor::{Cursor, Stop};
use super::error::{JsonError, JsonFault};
use super::reader::JsonReader;
use crate::digits::last_digits;

/// A plain row is looked for in this many bytes.
const WINDOW_BYTES: usize = 160;

impl JsonReader<'_> {
    /// Reads rows of the array that was [entered](Self::enter) into `rows`, until that holds `most`.
    /// Returns whether the array may have more.
    ///
    /// `convert` gets a row's first `N` cells, and further cells are passed over. Its error is a
    /// sentence on what is wrong with them.
    #[inline]
    pub fn integer_rows<const N: usize, T>(
        &mut self,
        rows: &mut Vec<T>,
        most: usize,
        convert: impl Fn([i64; N]) -> Result<T, String>,
    ) -> Result<bool, JsonError> {
        while rows.len() < most {
            if !self.has_next(b']')? {
                return Ok(false);
            }
            let Some(cells) = self.record(any_row)? else {
                return Err(
                    self.invalid(format!("expected a row that begins with {N} whole numbers"))
                );
            };
            rows.push(convert(cells).map_err(|cause| self.invalid(cause))?);
            let mut rest = self.unread();
            while rows.len() < most
                && let Some((cells, length)) = rest.first_chunk().and_then(plain_row)
                && let Ok(row) = convert(cells)
            {
                rows.push(row);
                rest = &rest[length..];
            }
            self.advance(self.unread().len() - rest.len());
        }
        Ok(true)
    }

    /// Passes over the value of a key. An array that holds only numbers and arrays is not parsed:
    /// its brackets are counted, which is many times as fast.
    pub fn skip_table(&mut self) -> Result<(), JsonError> {
        let mut open = 0;
        while self.peek()? == b'[' || open > 0 {
            let unread = self.unread();
            // The next key, or the end of the object, comes after the array's last bracket.
            let end = memchr::memchr3(b'"', b'{', b'}', unread).unwrap_or(unread.len());
            let count = |bracket| memchr::memchr_iter(bracket, &unread[..end]).count();
            let (opened, closed) = (open + count(b'['), count(b']'));
            if opened == closed {
                self.advance(memchr::memrchr(b']', &unread[..end]).map_or(0, |last| last + 1));
                return Ok(());
            }
            let is_all = end == unread.len();
            self.advance(end);
            let expected = JsonFault::Expected("as many closing brackets as opening ones");
            open = opened.checked_sub(closed).ok_or_else(|| self.fault(expected))?;
            if !is_all && self.peek()? == b'}' {
                return Err(self.fault(JsonFault::Expected("a closing bracket")));
            } else if !is_all {
                self.skip()?;
            }
        }
        self.skip()
    }
}

/// A row in any layout and notation.
fn any_row<const N: usize>(row: &mut Cursor<'_>) -> Result<Option<[i64; N]>, Stop> {
    let (mut cells, mut count, mut are_whole) = ([0; N], 0, true);
    row.array(|cell| {
        if let Some(value) = cells.get_mut(count) {
            let number = cell.scalar()?.integer();
            (*value, count, are_whole) =
                (number.unwrap_or(0), count + 1, are_whole && number.is_some());
        }
        Ok(())
    })?;
    Ok((are_whole && count == N).then_some(cells))
}

/// A comma and a row of just `N` unsigned numbers, with at most one blank after each comma; and
/// the length of that.
#[inline(always)]
fn plain_row<const N: usize>(text: &[u8; WINDOW_BYTES]) -> Option<([i64; N], usize)> {
    let mut at = match text {
        [b',', b'[', ..] => 2,
        [b',', b' ', b'[', ..] => 3,
        _ => return None,
    };
    let mut cells = [0; N];
    for (index, cell) in cells.iter_mut().enumerate() {
        let digit = |at: usize| Some(text.get(at)?.wrapping_sub(b'0')).filter(|&digit| digit < 10);
        // Rows begin with a time, which has many digits.
        let eight = u64::from_le_bytes(*text.get(at..)?.first_chunk()?);
        let leading = |count| Some((last_digits(eight << (64 - 8 * count), count)?, count));
        let long = if index == 0 { leading(7).or_else(|| leading(5)) } else { None };
        let (mut value, length) = match long.or_else(|| Some((digit(at)?.into(), 1))) {
            Some(start) => start,
            None if text[at] == b' ' => (digit(at + 1)?.into(), 2),
            None => return None,
        };
        at += length;
        let (end, mut more) = (if index + 1 == N { b']' } else { b',' }, 0);
        while *text.get(at)? != end {
            // With these 11 digits there are 18 at most, which cannot overflow.
            let digit = digit(at).filter(|_| more < 11)?;
            value = 10 * value + i64::from(digit);
            (at, more) = (at + 1, more + 1);
        }
        (*cell, at) = (value, at + 1);
    }
    Some((cells, at))
}
