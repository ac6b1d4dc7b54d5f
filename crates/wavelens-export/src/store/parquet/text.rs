//! A column of text as a dictionary and its indices.
//!
//! The `parquet` crate would hash and compare the text of every row, and a kernel's name can take
//! kilobytes. Shared text is known here by its address, so its two pages are encoded here too.

use std::sync::Arc;

use foldhash::HashMap;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::ColumnDescPtr;

/// Bit-packed values come in groups of this many.
const GROUP: usize = 8;

#[derive(Default)]
pub(super) struct Texts {
    indices: Vec<u32>,
    /// Each distinct text after its length, as the dictionary page holds them.
    dictionary: Vec<u8>,
    by_text: HashMap<Box<str>, u32>,
    /// Holding the text keeps its address from being used again.
    by_address: HashMap<usize, (u32, Arc<str>)>,
}

impl Texts {
    /// Returns the size of the dictionary.
    pub fn push(&mut self, text: &str) -> usize {
        let index = self.index_of(text);
        self.indices.push(index);
        self.dictionary.len()
    }

    /// As [`Self::push`].
    #[inline]
    pub fn push_shared(&mut self, text: &Arc<str>) -> usize {
        let known = self.by_address.get(&text.as_ptr().addr()).map(|&(index, _)| index);
        let index = known.unwrap_or_else(|| self.meet(text));
        self.indices.push(index);
        self.dictionary.len()
    }

    #[cold]
    fn meet(&mut self, text: &Arc<str>) -> u32 {
        let index = self.index_of(text);
        self.by_address.insert(text.as_ptr().addr(), (index, Arc::clone(text)));
        index
    }

    fn index_of(&mut self, text: &str) -> u32 {
        self.by_text.get(text).copied().unwrap_or_else(|| {
            let index = self.by_text.len() as u32;
            self.by_text.insert(text.into(), index);
            self.dictionary.extend((text.len() as u32).to_le_bytes());
            self.dictionary.extend(text.as_bytes());
            index
        })
    }

    /// Writes a dictionary page and a data page, and forgets the rows.
    pub fn encode(
        &mut self,
        levels: Option<&[i16]>,
        column: ColumnDescPtr,
        mut pages: impl PageWriter,
    ) -> Result<ColumnCloseResult> {
        let (rows, data) = (levels.map_or(self.indices.len(), <[_]>::len), self.data(levels));
        let dictionary_page = Page::DictionaryPage {
            buf: compress(&self.dictionary)?,
            num_values: self.by_text.len() as u32,
            encoding: Encoding::PLAIN,
            is_sorted: false,
        };
        let data_page = Page::DataPage {
            buf: compress(&data)?,
            num_values: rows as u32,
            encoding: Encoding::RLE_DICTIONARY,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let first =
            pages.write_page(CompressedPage::new(dictionary_page, self.dictionary.len()))?;
        let second = pages.write_page(CompressedPage::new(data_page, data.len()))?;
        pages.close()?;
        self.clear();
        let metadata = ColumnChunkMetaData::builder(column)
            .set_compression(Compression::SNAPPY)
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, Encoding::RLE_DICTIONARY])
            .set_num_values(rows as i64)
            .set_dictionary_page_offset(Some(first.offset as i64))
            .set_data_page_offset(second.offset as i64)
            .set_total_compressed_size((first.compressed_size + second.compressed_size) as i64)
            .set_total_uncompressed_size(
                (first.uncompressed_size + second.uncompressed_size) as i64,
            );
        Ok(ColumnCloseResult {
            bytes_written: first.bytes_written + second.bytes_written,
            rows_written: rows as u64,
            metadata: metadata.build()?,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        })
    }

    fn data(&self, levels: Option<&[i16]>) -> Vec<u8> {
        let mut data = Vec::new();
        if let Some(levels) = levels {
            let mut runs = Vec::new();
            for run in levels.chunk_by(i16::eq) {
                put_varint(&mut runs, run.len() << 1);
                runs.push(run[0] as u8);
            }
            data.extend((runs.len() as u32).to_le_bytes());
            data.extend(runs);
        }
        // With indices of whole bytes, Snappy finds the passes of a loop to be the same.
        match self.by_text.len() {
            ..=0x100 => put_indices::<1>(&mut data, &self.indices),
            0x101..=0x1_0000 => put_indices::<2>(&mut data, &self.indices),
            _ => put_indices::<3>(&mut data, &self.indices),
        }
        data
    }

    fn clear(&mut self) {
        self.indices.clear();
        self.dictionary.clear();
        self.by_text.clear();
        self.by_address.clear();
    }
}

fn compress(page: &[u8]) -> Result<bytes::Bytes> {
    let compressed = snap::raw::Encoder::new().compress_vec(page);
    compressed.map(Into::into).map_err(|error| ParquetError::External(error.into()))
}

/// Parquet's hybrid of runs and bit-packed groups, after its width in bits.
fn put_indices<const BYTES: usize>(out: &mut Vec<u8>, mut indices: &[u32]) {
    let put = |out: &mut Vec<u8>, index: u32| out.extend_from_slice(&index.to_le_bytes()[..BYTES]);
    let run_of = |part: &[u32]| part.iter().take_while(|&&index| index == part[0]).count();
    out.push(8 * BYTES as u8);
    while let Some(&first) = indices.first() {
        let groups = indices.chunks(GROUP).take_while(|group| run_of(group) < group.len()).count();
        let taken = if groups == 0 { run_of(indices) } else { indices.len().min(groups * GROUP) };
        if groups == 0 {
            put_varint(out, taken << 1);
            put(out, first);
        } else {
            put_varint(out, groups << 1 | 1);
            indices[..taken].iter().for_each(|&index| put(out, index));
            (taken..groups * GROUP).for_each(|_| put(out, 0));
        }
        indices = &indices[taken..];
    }
}

fn put_varint(out: &mut Vec<u8>, mut number: usize) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}
