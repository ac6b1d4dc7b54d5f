//! Cells of a query's row. SQLite lets any cell hold any type, and a wrong one counts as missing.

use wavelens_inputs::sqlite::Row;

use super::feed::Record;
use crate::event::Correlation;

/// From the first four columns: name, start, end and correlation id.
pub(super) fn record<'a>(row: &'a Row<'_>) -> Record<'a> {
    let correlation = Correlation::new(integer(row, 3).map(i64::cast_unsigned));
    Record { name: bytes(row, 0), start: integer(row, 1), end: integer(row, 2), correlation }
}

pub(super) fn integer(row: &Row<'_>, column: usize) -> Option<i64> {
    row.get_ref(column).ok()?.as_i64().ok()
}

pub(super) fn bytes<'a>(row: &'a Row<'_>, column: usize) -> Option<&'a [u8]> {
    row.get_ref(column).ok()?.as_bytes().ok()
}
