//! The rows of one column that have not been handed on yet.

use arrow_schema::{DataType as ArrowType, Field};
use wavelens_api::tables::{Cell, Column, Kind};

use super::text::Texts;

/// Rows are handed on when a column has this much distinct text.
pub(super) const TEXT_BYTES: usize = 8 << 20;

pub(super) fn field(column: &Column) -> Field {
    let kind = match column.kind {
        Kind::Key | Kind::Reference | Kind::Integer => ArrowType::Int64,
        Kind::Flag => ArrowType::Boolean,
        Kind::Real => ArrowType::Float64,
        Kind::Text | Kind::Json => {
            ArrowType::Dictionary(ArrowType::UInt32.into(), ArrowType::Utf8.into())
        }
    };
    Field::new(column.name, kind, column.is_nullable)
}

pub(super) enum Values {
    Integers(Vec<i64>),
    Flags(Vec<bool>),
    Reals(Vec<f64>),
    Texts(Box<Texts>),
}

pub(super) struct Buffer {
    /// Those that are not null.
    pub values: Values,
    /// If the column can hold nulls: 1 for each row with a value, and 0 for each without.
    pub levels: Option<Vec<i16>>,
}

impl Buffer {
    pub fn new(column: &Column) -> Self {
        let values = match column.kind {
            Kind::Key | Kind::Reference | Kind::Integer => Values::Integers(Vec::new()),
            Kind::Flag => Values::Flags(Vec::new()),
            Kind::Real => Values::Reals(Vec::new()),
            Kind::Text | Kind::Json => Values::Texts(Box::default()),
        };
        Self { values, levels: column.is_nullable.then(Vec::new) }
    }

    /// Returns the size of the column's dictionary, if `cell` is text.
    #[inline]
    fn push(&mut self, cell: Cell<'_>) -> usize {
        if let Some(levels) = &mut self.levels {
            levels.push(i16::from(!matches!(cell, Cell::Null)));
        }
        match (&mut self.values, cell) {
            (Values::Integers(values), Cell::Integer(number)) => values.push(number),
            (Values::Flags(values), Cell::Integer(number)) => values.push(number != 0),
            (Values::Reals(values), Cell::Real(number)) => values.push(number),
            (Values::Texts(texts), Cell::Text(text)) => return texts.push(text),
            (Values::Texts(texts), Cell::Shared(text)) => return texts.push_shared(text),
            (_, cell) => debug_assert!(matches!(cell, Cell::Null)),
        }
        0
    }
}

/// Adds a row, and says whether the text of some column has outgrown [`TEXT_BYTES`].
#[inline]
pub(super) fn push_row(buffers: &mut [Buffer], cells: &[Cell<'_>]) -> bool {
    let text_bytes = buffers.iter_mut().zip(cells).map(|(buffer, &cell)| buffer.push(cell));
    text_bytes.fold(0, usize::max) > TEXT_BYTES
}
