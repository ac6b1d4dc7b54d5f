//! Encodes one column of a row group.

use std::fs::File;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::Field;
use bytes::Bytes;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, compute_leaves};
use parquet::column::writer::{ColumnCloseResult, ColumnWriterImpl};
use parquet::data_type::{BoolType, DataType, DoubleType, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::WriterPropertiesPtr;
use parquet::file::writer::{SerializedPageWriter, SerializedRowGroupWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use crate::store::buffer::{Buffer, Values};

/// An encoded column. Numbers do not go through Arrow, whose arrays would be allocated anew for
/// each row group.
pub(super) enum Chunk {
    Numbers(Bytes, ColumnCloseResult),
    Texts(ArrowColumnChunk),
}

impl Chunk {
    pub fn append_to(self, group: &mut SerializedRowGroupWriter<'_, File>) -> Result<()> {
        match self {
            Self::Numbers(bytes, chunk) => group.append_column(&bytes, chunk),
            Self::Texts(chunk) => chunk.append_to_row_group(group),
        }
    }
}

impl Buffer {
    /// Turns the rows into a column chunk, and forgets them.
    pub(super) fn encode(
        &mut self,
        column: ColumnDescPtr,
        properties: &WriterPropertiesPtr,
        (field, mut writer): (Field, ArrowColumnWriter),
    ) -> Result<Chunk> {
        let levels = self.levels.as_deref();
        let chunk = match &mut self.values {
            Values::Integers(it) => numbers::<Int64Type>(it, levels, column, properties),
            Values::Flags(it) => numbers::<BoolType>(it, levels, column, properties),
            Values::Reals(it) => numbers::<DoubleType>(it, levels, column, properties),
            Values::Texts(texts) => {
                let leaves = compute_leaves(&field, &(Arc::new(texts.take(levels)) as ArrayRef))?;
                leaves.iter().try_for_each(|leaf| writer.write(leaf))?;
                writer.close().map(Chunk::Texts)
            }
        };
        self.levels.iter_mut().for_each(Vec::clear);
        chunk
    }
}

fn numbers<T: DataType>(
    values: &mut Vec<T::T>,
    levels: Option<&[i16]>,
    column: ColumnDescPtr,
    properties: &WriterPropertiesPtr,
) -> Result<Chunk> {
    let mut out = TrackedWrite::new(Vec::new());
    let pages = Box::new(SerializedPageWriter::new(&mut out));
    let mut writer = ColumnWriterImpl::<T>::new(column, properties.clone(), pages);
    writer.write_batch(values, levels, None)?;
    values.clear();
    let chunk = writer.close()?;
    Ok(Chunk::Numbers(out.into_inner()?.into(), chunk))
}
