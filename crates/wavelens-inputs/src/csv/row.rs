//! The cells of one row, as text or numbers.

use std::borrow::Cow;

use super::number::{self, Decimal, Fault};
use super::{Column, CsvError, CsvFile};

/// One row of a [`CsvFile`]. It has a cell for every [`Column`] of that file.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub(super) file: &'a CsvFile,
}

impl<'a> Row<'a> {
    /// The cell without its quotes and surrounding white space.
    #[inline]
    pub fn bytes(self, column: Column) -> &'a [u8] {
        self.file.record.cell(column.0)
    }

    /// The cell as text.
    pub fn text(self, column: Column) -> Cow<'a, str> {
        let bytes = self.bytes(column);
        str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from)
    }

    /// The cell as a number, or `None` if it is empty, `N/A`, `NaN` or the like.
    #[inline]
    pub fn number(self, column: Column) -> Result<Option<f64>, CsvError> {
        number::float(self.bytes(column), &self.file.notation).map_err(|f| self.fault(column, f))
    }

    /// Appends [`Self::number`] for each of `columns`, with NaN for `None`. Faster for wide rows.
    pub fn append_numbers(self, columns: &[Column], out: &mut Vec<f64>) -> Result<(), CsvError> {
        let first = out.len();
        out.resize(first + columns.len(), f64::NAN);
        for (slot, &column) in out[first..].iter_mut().zip(columns) {
            *slot = match self.file.record.count(column.0) {
                Some(count) => count,
                None => self.number(column)?.unwrap_or(f64::NAN),
            };
        }
        Ok(())
    }

    /// The cell with its whole part exact, as timestamps above 2^53 need, or `None` if it is empty.
    #[inline]
    pub fn decimal(self, column: Column) -> Result<Option<Decimal>, CsvError> {
        number::decimal(self.bytes(column), &self.file.notation).map_err(|f| self.fault(column, f))
    }

    /// The exact whole part of a cell that must not be empty.
    #[inline]
    pub fn integer(self, column: Column) -> Result<i64, CsvError> {
        let decimal = self.decimal(column)?.ok_or_else(|| self.fault(column, Fault::NotANumber))?;
        Ok(decimal.whole)
    }

    /// Whether [`Self::decimal`] fails because a spreadsheet cut the cell to a few digits.
    pub fn is_rounded(self, column: Column) -> bool {
        number::decimal(self.bytes(column), &self.file.notation) == Err(Fault::Rounded)
    }

    /// About how many bytes the row takes in an uncompressed file.
    pub fn size(self) -> usize {
        self.file.record.size()
    }

    /// The line on which the row ends, counted from 1.
    pub fn line(self) -> u64 {
        self.file.record.lines
    }

    /// An error that names this row's file and line.
    pub fn error(self, cause: impl Into<String>) -> CsvError {
        self.file.error(cause.into())
    }

    #[cold]
    fn fault(self, column: Column, fault: Fault) -> CsvError {
        let shown: String = self.text(column).chars().take(40).collect();
        self.error(format!("{} is {shown:?}, {fault}", self.file.header.names[column.0]))
    }
}
