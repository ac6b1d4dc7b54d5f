//! The rows of numbers that most of a folder's bytes are.
//!
//! A library returns each number as text of its own length, and copying that takes longer than
//! making it. Here the digits go straight into the output, four at a time.

use std::borrow::BorrowMut;
use std::fmt::Display;
use std::io::{self, Write};

use super::output::Out;

/// Holds the longest row: seven numbers of 20 bytes with their commas, and a store's overshoot.
const ROW_BYTES: usize = 256;
const GROUP: u64 = 10_000;

/// The four digits of each number below [`GROUP`].
static DIGITS: [[u8; 4]; GROUP as usize] = {
    let (mut table, mut number) = ([[0; 4]; GROUP as usize], 0);
    while number < table.len() {
        let (mut place, mut rest) = (4, number);
        while place > 0 {
            place -= 1;
            (table[number][place], rest) = (b'0' + (rest % 10) as u8, rest / 10);
        }
        number += 1;
    }
    table
};

/// The same without leading zeros, and how many are left.
static FIRST_DIGITS: [([u8; 4], u8); GROUP as usize] = {
    let (mut table, mut number) = ([(*b"0000", 1); GROUP as usize], 1);
    while number < table.len() {
        let count = number.ilog10() + 1;
        let digits = u32::from_le_bytes(DIGITS[number]) >> (8 * (4 - count));
        table[number] = (digits.to_le_bytes(), count as u8);
        number += 1;
    }
    table
};

/// A row while it is written. Its length is a byte, so no store needs a bounds check.
struct Text<'a> {
    bytes: &'a mut [u8; ROW_BYTES + 4],
    length: u8,
}

impl Text<'_> {
    #[inline(always)]
    fn put(&mut self, bytes: [u8; 4], count: u8) {
        if let Some(room) = self.bytes[usize::from(self.length)..].first_chunk_mut() {
            *room = bytes;
        }
        self.length += count;
    }

    #[inline(always)]
    fn first_group(&mut self, group: u64) {
        let (digits, count) = FIRST_DIGITS[group as usize];
        self.put(digits, count);
    }

    #[inline(always)]
    fn number(&mut self, number: i64) {
        let group = |power: u32| DIGITS[(number as u64 / GROUP.pow(power) % GROUP) as usize];
        if (number as u64) < GROUP {
            return self.first_group(number as u64);
        }
        match number {
            10_000..100_000_000 => {
                self.first_group(number as u64 / GROUP);
                self.put(group(0), 4);
            }
            100_000_000..1_000_000_000_000 => {
                self.first_group(number as u64 / GROUP.pow(2));
                self.put(group(1), 4);
                self.put(group(0), 4);
            }
            _ => self.length += any_number(number, &mut self.bytes[usize::from(self.length)..]),
        }
    }
}

#[cold]
fn any_number(number: i64, mut room: &mut [u8]) -> u8 {
    room.write(itoa::Buffer::new().format(number).as_bytes()).unwrap_or(0) as u8
}

/// The items of a JSON array, without its brackets.
pub(super) struct Items<O> {
    pub out: O,
    pub count: usize,
}

impl<O: BorrowMut<Out>> Items<O> {
    pub fn new(out: O) -> Self {
        Self { out, count: 0 }
    }

    /// Writes an item, after a comma unless it is the first.
    #[inline(always)]
    fn item(&mut self, write: impl FnOnce(&mut Text<'_>)) -> io::Result<()> {
        let comma = u8::from(self.count > 0);
        self.count += 1;
        self.out.borrow_mut().fill(
            #[inline(always)]
            |bytes| {
                let mut text = Text { bytes, length: 0 };
                text.put([b','; 4], comma);
                write(&mut text);
                text.length.into()
            },
        )
    }

    /// Begins an item, which the caller writes.
    #[inline]
    pub fn next(&mut self) -> io::Result<&mut Out> {
        self.item(|_| ())?;
        Ok(self.out.borrow_mut())
    }

    /// Writes the field `"key":[items]` of an object.
    pub fn list(
        &mut self,
        key: impl Display,
        write_items: impl FnOnce(&mut Out) -> io::Result<()>,
    ) -> io::Result<()> {
        let out = self.next()?;
        write!(out, r#""{key}":["#)?;
        write_items(out)?;
        out.put(b"]")
    }

    #[inline(always)]
    pub fn number(&mut self, number: i64) -> io::Result<()> {
        self.item(|text| text.number(number))
    }

    #[inline(always)]
    pub fn row<const N: usize>(&mut self, cells: [i64; N]) -> io::Result<()> {
        const { assert!(N <= 7) };
        self.item(
            #[inline(always)]
            |text| {
                for (at, &cell) in cells.iter().enumerate() {
                    text.put([if at == 0 { b'[' } else { b',' }; 4], 1);
                    text.number(cell);
                }
                text.put([b']'; 4], 1);
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::Destination;
    use super::*;

    proptest! {
        #[test]
        fn rows_are_what_a_json_library_writes(
            rows in prop::collection::vec(prop::array::uniform7((any::<i64>(), 0..64_u32)), 0..500),
        ) {
            let rows = Vec::from_iter(rows.iter().map(|row| row.map(|(number, shift)| number >> shift)));
            let mut items = Items::new(Destination { staged: None, shown: "".into() }.spool());
            rows.iter().for_each(|&row| items.row(row).unwrap());
            let text = io::read_to_string(items.out.read_back().unwrap()).unwrap();
            prop_assert_eq!(format!("[{text}]"), serde_json::to_string(&rows).unwrap());
        }
    }
}
