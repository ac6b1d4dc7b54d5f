//! One table as Arrow's record batches, with no file.

use std::io;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Schema, SchemaRef};
use wavelens_api::Error;
use wavelens_api::tables::{self, Cell, Kind, Rows, Store, Table, Tables};

use super::buffer::{Buffer, Values, field, push_row};

const BATCH_ROWS: usize = 1 << 16;

/// The types of the columns of `table`. In a table with a row for every record, text is a
/// dictionary, as millions of rows repeat a few kernels' names.
pub fn schema(table: &Table) -> SchemaRef {
    let has_totals = tables::totals().iter().any(|it| it.name == table.name);
    let fields = table.columns.iter().map(|column| match column.kind {
        Kind::Text | Kind::Json if has_totals => field(column).with_data_type(DataType::Utf8),
        _ => field(column),
    });
    Schema::new(Vec::from_iter(fields)).into()
}

/// Hands `take` the rows of `table`, a batch at a time.
pub fn stream(
    rows: &Rows,
    table: &'static Table,
    take: impl FnMut(RecordBatch) -> io::Result<()> + Send,
) -> Result<(), Error> {
    let all = tables::needed_for(table);
    let mut store = Batches {
        wanted: all.iter().position(|it| it.name == table.name),
        schema: schema(table),
        buffers: table.columns.iter().map(Buffer::new).collect(),
        rows: 0,
        take,
    };
    rows.write(&mut Tables::new(&mut store, &all, table.name.as_ref()))?;
    store.flush().map_err(Error::Sink)
}

struct Batches<F> {
    wanted: Option<usize>,
    schema: SchemaRef,
    buffers: Vec<Buffer>,
    rows: usize,
    take: F,
}

impl<F: FnMut(RecordBatch) -> io::Result<()>> Batches<F> {
    fn flush(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.rows) == 0 {
            return Ok(());
        }
        let columns = self.buffers.iter_mut().zip(self.schema.fields());
        let arrays = columns.map(|(buffer, field)| array(buffer, field.data_type())).collect();
        (self.take)(RecordBatch::try_new(self.schema.clone(), arrays).map_err(io::Error::other)?)
    }
}

impl<F: FnMut(RecordBatch) -> io::Result<()> + Send> Store for Batches<F> {
    fn append(&mut self, table: usize, cells: &[Cell<'_>]) -> io::Result<()> {
        if self.wanted != Some(table) {
            return Ok(());
        }
        self.rows += 1;
        let is_full = push_row(&mut self.buffers, cells) || self.rows == BATCH_ROWS;
        if is_full { self.flush() } else { Ok(()) }
    }
}

/// Takes the rows out of `buffer`.
fn array(buffer: &mut Buffer, data_type: &DataType) -> ArrayRef {
    let levels = buffer.levels.as_deref();
    let array: ArrayRef = match &mut buffer.values {
        Values::Integers(values) => Arc::new(with_nulls::<_, Int64Array>(values, levels)),
        Values::Flags(values) => Arc::new(with_nulls::<_, BooleanArray>(values, levels)),
        Values::Reals(values) => Arc::new(with_nulls::<_, Float64Array>(values, levels)),
        Values::Texts(texts) if *data_type == DataType::Utf8 => {
            let texts = texts.take(levels);
            Arc::new(StringArray::from_iter(Vec::from_iter(
                texts.downcast_dict::<StringArray>().into_iter().flatten(),
            )))
        }
        Values::Texts(texts) => Arc::new(texts.take(levels)),
    };
    buffer.levels.iter_mut().for_each(Vec::clear);
    array
}

fn with_nulls<T, A: From<Vec<T>> + FromIterator<Option<T>>>(
    values: &mut Vec<T>,
    levels: Option<&[i16]>,
) -> A {
    let mut values = std::mem::replace(values, Vec::with_capacity(values.len())).into_iter();
    match levels.filter(|levels| levels.len() > values.len()) {
        Some(levels) => {
            levels.iter().map(|&level| if level == 0 { None } else { values.next() }).collect()
        }
        None => Vec::from_iter(values).into(),
    }
}
