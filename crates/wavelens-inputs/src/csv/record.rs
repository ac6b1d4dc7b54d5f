//! Splits a line into cells, 64 bytes at a time. Counter files are millions of short numbers, and
//! a parser that decides byte by byte takes longer over them than all the analysis does.

use std::io::{self, BufRead, Read};
use std::ops::Range;

use crate::digits::last_digits;

/// A row longer than this has an unclosed quote.
pub(super) const MAX_ROW_BYTES: u64 = 16 << 20;
/// Room before the first cell, so that the 16 bytes that end any cell can be loaded.
const MARGIN: usize = 16;

#[derive(Default)]
pub(super) struct Record {
    text: Vec<u8>,
    /// Where the separator before each cell is, and the one after the last.
    bounds: Vec<usize>,
    /// How many lines have been read.
    pub lines: u64,
    pub has_line_end: bool,
}

impl Record {
    /// Reads the next row, which quotes may spread over several lines. False at the end.
    pub fn read(&mut self, source: &mut impl BufRead, separator: u8) -> io::Result<bool> {
        self.text.clear();
        self.text.resize(MARGIN, b' ');
        let (mut source, mut is_quoted, first_line) =
            (source.take(MAX_ROW_BYTES), false, self.lines + 1);
        loop {
            let start = self.text.len();
            let is_end = source.read_until(b'\n', &mut self.text)? == 0;
            if is_end && is_quoted || source.limit() == 0 {
                self.lines = first_line;
                let most = MAX_ROW_BYTES >> 20;
                let cause = format!("a quote is never closed, or the row is over {most} MB");
                return Err(io::Error::other(cause));
            } else if is_end {
                return Ok(false);
            }
            self.lines += 1;
            is_quoted = self.text[start..].iter().fold(is_quoted, |is, &byte| is ^ (byte == b'"'));
            if !is_quoted {
                self.has_line_end = self.text.ends_with(b"\n");
                self.split(separator);
                return Ok(true);
            }
        }
    }

    fn split(&mut self, separator: u8) {
        while self.text.pop_if(|byte| matches!(byte, b'\n' | b'\r')).is_some() {}
        self.text.push(separator);
        self.text.resize(self.text.len().next_multiple_of(64), b' ');
        self.bounds.clear();
        self.bounds.push(MARGIN - 1);
        let (mut quoted, mut last_quotes, mut doubled) = (0_u64, 0_u64, 0);
        for (block, bytes) in self.text.as_chunks::<64>().0.iter().enumerate() {
            let quotes = positions(bytes, b'"');
            // A bit for each byte that has an odd number of quotes up to it.
            let odd =
                [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, shift| bits ^ (bits << shift));
            quoted = odd ^ (quoted >> 63).wrapping_neg();
            doubled |= quotes & quoted & (quotes << 1 | last_quotes >> 63);
            last_quotes = quotes;
            let mut separators = positions(bytes, separator) & !quoted;
            self.bounds.extend((0..separators.count_ones()).map(|_| {
                let at = 64 * block + separators.trailing_zeros() as usize;
                separators &= separators.wrapping_sub(1);
                at
            }));
        }
        if doubled != 0 {
            (0..self.len()).for_each(|cell| self.undouble_quotes(cell));
        }
    }

    /// Turns `"a""b"` into `"a"b" `, which [`Self::cell`] reads as `a"b`.
    fn undouble_quotes(&mut self, cell: usize) {
        let (range, mut is_open) = (self.range(cell), false);
        let (mut kept, mut last) = (range.start, b' ');
        for at in range.clone() {
            let byte = std::mem::replace(&mut self.text[at], b' ');
            is_open ^= byte == b'"';
            if !(byte == b'"' && last == b'"' && is_open) {
                self.text[kept] = byte;
                kept += 1;
            }
            last = byte;
        }
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn size(&self) -> usize {
        self.bounds[self.len()] + 1 - MARGIN
    }

    #[inline]
    fn range(&self, cell: usize) -> Range<usize> {
        self.bounds[cell] + 1..self.bounds[cell + 1]
    }

    /// The cell without its quotes and surrounding white space.
    #[inline]
    pub fn cell(&self, cell: usize) -> &[u8] {
        match self.text[self.range(cell)].trim_ascii() {
            [b'"', inner @ .., b'"'] => inner.trim_ascii(),
            bare => bare,
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|cell| self.cell(cell))
    }

    /// The cell, if it is just 1 to 16 digits with or without `.0`.
    #[inline]
    pub fn count(&self, cell: usize) -> Option<f64> {
        let Range { start, end } = self.range(cell);
        let end = end - 2 * usize::from(self.text[..end].ends_with(b".0"));
        let sixteen = u128::from_le_bytes(*self.text[..end].last_chunk()?);
        let (high, low) = (sixteen as u64, (sixteen >> 64) as u64);
        let count = match end - start {
            length @ 1..=8 => last_digits(low, length)?,
            length @ 9..=16 => last_digits(high, length - 8)? * 100_000_000 + last_digits(low, 8)?,
            _ => return None,
        };
        Some(count as f64)
    }
}

/// A bit for each byte that is `wanted`.
#[inline]
fn positions(bytes: &[u8; 64], wanted: u8) -> u64 {
    // `array::map` is not inlined in every build, and then takes a byte at a time.
    let mut flags = *bytes;
    for flag in &mut flags {
        *flag = u8::from(*flag == wanted);
    }
    // The product gathers the low bit of each of eight bytes in its top byte.
    let gather =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | gather(eight))
}
