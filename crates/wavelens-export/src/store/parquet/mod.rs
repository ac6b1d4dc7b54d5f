//! Rows into a folder of Parquet files, one for each table.

mod column;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use arrow_schema::Schema;
use parquet::arrow::arrow_writer::{ArrowRowGroupWriterFactory, ArrowWriter, ArrowWriterOptions};
use parquet::basic::{Compression, Encoding};
use parquet::errors::ParquetError;
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::ColumnPath;
use rayon::prelude::*;
use wavelens_api::tables::{Cell, FORMAT_VERSION, Kind, Store, Table};

use super::buffer::{Buffer, TEXT_BYTES, field, push_row};

const VERSION_KEY: &str = "wavelens.format_version";

/// A row group ends at this many rows, or when a column is full of text.
const GROUP_ROWS: usize = 1 << 18;

/// Whether the file at `path` is a table that wavelens wrote.
pub(crate) fn is_ours(path: &Path) -> bool {
    let footer = || ParquetMetaDataReader::new().parse_and_finish(&File::open(path).ok()?).ok();
    footer().is_some_and(|footer| {
        let pairs = footer.file_metadata().key_value_metadata();
        pairs.into_iter().flatten().any(|pair| pair.key == VERSION_KEY)
    })
}

/// The files of all tables. One is created when its first row group is full.
pub(crate) struct Files(Vec<TableFile>);

impl Files {
    pub fn new(folder: &Path, tables: &[&'static Table]) -> Self {
        let file = |&table: &&'static Table| TableFile {
            table,
            path: folder.join(format!("{}.parquet", table.name)),
            writer: None,
            buffers: table.columns.iter().map(Buffer::new).collect(),
            rows: 0,
        };
        Self(tables.iter().map(file).collect())
    }

    pub fn finish(self, with_empty_tables: bool) -> io::Result<()> {
        let is_wanted = |it: &TableFile| with_empty_tables || it.rows > 0 || it.writer.is_some();
        self.0.into_iter().filter(is_wanted).try_for_each(|file| file.finish().map_err(cause))
    }
}

impl Store for Files {
    fn append(&mut self, table: usize, cells: &[Cell<'_>]) -> io::Result<()> {
        let file = &mut self.0[table];
        let is_full = push_row(&mut file.buffers, cells);
        file.rows += 1;
        if file.rows == GROUP_ROWS || is_full {
            let mut writer = file.take_writer().map_err(cause)?;
            file.write_group(&mut writer).map_err(cause)?;
            file.writer = Some(writer);
        }
        Ok(())
    }
}

/// The operating system's own error, if it is one.
fn cause(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(inner) => io::Error::other(inner),
        other => io::Error::other(other),
    }
}

type Writer = (SerializedFileWriter<File>, ArrowRowGroupWriterFactory);

struct TableFile {
    table: &'static Table,
    path: PathBuf,
    writer: Option<Writer>,
    /// The rows of the next group.
    buffers: Vec<Buffer>,
    rows: usize,
}

impl TableFile {
    fn take_writer(&mut self) -> Result<Writer, ParquetError> {
        if let Some(writer) = self.writer.take() {
            return Ok(writer);
        }
        let schema = Schema::new(Vec::from_iter(self.table.columns.iter().map(field)));
        // Without Arrow's metadata, readers take a dictionary for plain text.
        let options = ArrowWriterOptions::new()
            .with_properties(properties(self.table))
            .with_schema_root(self.table.name.into())
            .with_skip_arrow_metadata(true);
        ArrowWriter::try_new_with_options(File::create_new(&self.path)?, schema.into(), options)?
            .into_serialized_writer()
    }

    /// Encodes the columns in parallel.
    fn write_group(&mut self, (file, factory): &mut Writer) -> Result<(), ParquetError> {
        let writers = factory.create_column_writers(file.flushed_row_groups().len())?;
        let (schema, properties) = (file.schema_descr(), file.properties());
        let writers = self.table.columns.par_iter().map(field).zip(writers);
        let buffers = self.buffers.par_iter_mut().zip(writers).with_max_len(1).enumerate();
        let chunks =
            buffers.map(|(at, (it, writer))| it.encode(schema.column(at), properties, writer));
        let chunks: Vec<_> = chunks.collect::<Result<_, _>>()?;
        let mut group = file.next_row_group()?;
        chunks.into_iter().try_for_each(|chunk| chunk.append_to(&mut group))?;
        self.rows = 0;
        group.close().map(drop)
    }

    fn finish(mut self) -> Result<(), ParquetError> {
        let mut writer = self.take_writer()?;
        if self.rows > 0 {
            self.write_group(&mut writer)?;
        }
        writer.0.finish()?;
        Ok(writer.0.inner().sync_all()?)
    }
}

fn properties(table: &Table) -> WriterProperties {
    let version = KeyValue::new(VERSION_KEY.into(), FORMAT_VERSION.to_string());
    let builder = WriterProperties::builder()
        .set_key_value_metadata(Some(vec![version]))
        .set_compression(Compression::SNAPPY)
        .set_dictionary_enabled(false)
        .set_dictionary_page_size_limit(2 * TEXT_BYTES)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_data_page_row_count_limit(GROUP_ROWS / 4);
    let builder = table.columns.iter().fold(builder, |builder, column| {
        let path = ColumnPath::from(column.name);
        match column.kind {
            // Times, addresses and keys differ little from one row to the next.
            Kind::Key | Kind::Reference | Kind::Integer => {
                builder.set_column_encoding(path, Encoding::DELTA_BINARY_PACKED)
            }
            Kind::Text | Kind::Json => builder
                .set_column_dictionary_enabled(path.clone(), true)
                .set_column_statistics_enabled(path, EnabledStatistics::None),
            Kind::Flag | Kind::Real => builder,
        }
    });
    builder.build()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use parquet::file::reader::{FileReader, SerializedFileReader};
    use parquet::record::Field;
    use proptest::prelude::*;

    use super::*;
    use wavelens_api::tables::Column;

    const TABLE: Table = Table {
        name: "t",
        columns: &[
            Column { name: "text", kind: Kind::Text, is_nullable: true },
            Column { name: "number", kind: Kind::Integer, is_nullable: true },
        ],
    };

    /// Each value is written as text and as a number, and must come back as both.
    fn assert_round_trip(values: &[Option<i64>]) {
        let folder = tempfile::tempdir().unwrap();
        let mut files = Files::new(folder.path(), &[&TABLE]);
        for (row, value) in values.iter().enumerate() {
            let text: Arc<str> = value.unwrap_or(0).to_string().into();
            let text = if row % 3 == 0 { Cell::Text(&text) } else { Cell::Shared(&text) };
            files
                .append(0, &value.map_or([Cell::Null; 2], |it| [text, Cell::Integer(it)]))
                .unwrap();
        }
        files.finish(true).unwrap();
        let path = folder.path().join("t.parquet");
        assert!(is_ours(&path));
        let reader = SerializedFileReader::new(File::open(path).unwrap()).unwrap();
        let read =
            reader.get_row_iter(None).unwrap().map(|row| match &row.unwrap().into_columns()[..] {
                [(_, Field::Null), (_, Field::Null)] => None,
                [(_, Field::Str(text)), (_, Field::Long(it))] if *text == it.to_string() => {
                    Some(*it)
                }
                other => panic!("{other:?}"),
            });
        assert!(read.eq(values.iter().copied()));
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(48))]

        #[test]
        fn runs_of_any_length_are_read_back(
            runs in prop::collection::vec((prop::option::of(-300..300_i64), 1..20_usize), 0..400),
        ) {
            let values = runs.into_iter().flat_map(|(value, rows)| vec![value; rows]);
            assert_round_trip(&Vec::from_iter(values));
        }
    }

    #[test]
    fn large_dictionaries_and_groups_without_values_are_read_back() {
        let rows = (0..GROUP_ROWS as i64 + 9).map(|row| (row < 70_000).then_some(row));
        assert_round_trip(&Vec::from_iter(rows));
    }
}
