//! Opens a file, finds its header and separator, and streams its rows.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::record::Record;
use super::{Column, CsvError, Row};
use crate::stream::{Reading, open_bytes};

const SEPARATORS: [u8; 4] = *b",;\t|";
const BUFFER_BYTES: usize = 1 << 16;
/// The header must be among this many lines, so that a file of another kind is refused quickly.
const MAX_HEADER_LINE: u64 = 32;
const MAX_HEADER_BYTES: u64 = 4 << 20;

type Bytes = Box<dyn Read + Send>;

/// An open CSV file, positioned after its header.
pub struct CsvFile {
    pub(super) path: PathBuf,
    pub(super) names: Vec<String>,
    pub(super) separator: u8,
    pub(super) record: Record,
    header_line: u64,
    text: BufReader<Bytes>,
}

impl CsvFile {
    /// Opens `path`. Its header is the first line that has a column named as one of `markers`.
    pub fn open(path: &Path, markers: &[&str]) -> Result<Self, CsvError> {
        Self::open_with(path, markers, &Reading::default())
    }

    /// As [`Self::open`], for a file whose reading is followed.
    pub fn open_with(path: &Path, markers: &[&str], reading: &Reading) -> Result<Self, CsvError> {
        let fail = |cause: String| CsvError { path: path.to_owned(), line: None, cause };
        let mut text = open_text(path, reading).map_err(|error| fail(error.to_string()))?;
        for header_line in 1..=MAX_HEADER_LINE {
            let mut line = Vec::new();
            let read = text.by_ref().take(MAX_HEADER_BYTES).read_until(b'\n', &mut line);
            if read.map_err(|error| fail(error.to_string()))? == 0 && header_line == 1 {
                return Err(fail("the file is empty".into()));
            }
            if line.trim_ascii().contains(&b'\r') {
                return Err(fail("lines end in a bare CR; save the file with LF or CRLF".into()));
            }
            if let Some(separator) = header_separator(&line, markers) {
                let mut record = Record::default();
                record.lines = header_line - 1;
                record.read(&mut &line[..], separator).map_err(|error| fail(error.to_string()))?;
                let (path, names) = (path.to_owned(), column_names(&record));
                return Ok(Self { path, names, separator, record, header_line, text });
            }
        }
        Err(fail(format!("found no header row with a column named {}", markers.join(" or "))))
    }

    /// The file that is being read.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Every column, with its name as the header spells it.
    pub fn columns(&self) -> impl Iterator<Item = (Column, &str)> {
        self.names.iter().enumerate().map(|(at, name)| (Column(at), name.as_str()))
    }

    /// The column with the first of `names` that the header has, in any letter case and with
    /// spaces or underscores.
    pub fn column(&self, names: &[&str]) -> Option<Column> {
        let find = |wanted: &&str| self.names.iter().position(|name| same_name(name, wanted));
        names.iter().find_map(find).map(Column)
    }

    /// As [`Self::column`], but a missing column is an error.
    pub fn require(&self, names: &[&str]) -> Result<Column, CsvError> {
        self.column(names).ok_or_else(|| CsvError {
            path: self.path.clone(),
            line: Some(self.header_line),
            cause: format!("the header has no column named {}", names.join(" or ")),
        })
    }

    /// The next row. Blank rows and repeats of the header are passed over.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>, CsvError> {
        loop {
            match self.record.read(&mut self.text, self.separator) {
                Ok(true) if self.is_blank_from(0) || self.repeats_header() => {}
                Ok(true) => break,
                Ok(false) => return Ok(None),
                Err(error) => return Err(self.error(error.to_string())),
            }
        }
        let (found, expected) = (self.record.len(), self.names.len());
        if found < expected || (found > expected && !self.is_blank_from(expected)) {
            return Err(self.error(format!(
                "the row has {found} fields but the header has {expected}; \
                 the file is cut short or damaged"
            )));
        }
        Ok(Some(Row { file: self }))
    }

    /// The next row, of a file that makes no sense without one.
    pub fn require_row(&mut self) -> Result<Row<'_>, CsvError> {
        let missing = self.error("no row follows the header; the file is cut short".into());
        self.next_row()?.ok_or(missing)
    }

    pub(super) fn error(&self, cause: String) -> CsvError {
        CsvError { path: self.path.clone(), line: Some(self.record.lines), cause }
    }

    fn is_blank_from(&self, first: usize) -> bool {
        (first..self.record.len()).all(|cell| self.record.cell(cell).is_empty())
    }

    fn repeats_header(&self) -> bool {
        self.record.len() >= self.names.len()
            && self.record.cells().zip(&self.names).all(|(cell, name)| cell == name.as_bytes())
    }
}

fn open_text(path: &Path, reading: &Reading) -> io::Result<BufReader<Bytes>> {
    let bytes = open_bytes(path, reading).map_err(|error| error.cause)?;
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    Ok(BufReader::with_capacity(BUFFER_BYTES, Box::new(text)))
}

/// The separator, if `line` is the header.
fn header_separator(line: &[u8], markers: &[&str]) -> Option<u8> {
    let line = String::from_utf8_lossy(line);
    let is_marker =
        |cell: &str| markers.iter().any(|m| same_name(cell.trim().trim_matches('"').trim(), m));
    SEPARATORS.into_iter().find(|&separator| line.split(char::from(separator)).any(is_marker))
}

fn column_names(header: &Record) -> Vec<String> {
    let mut names: Vec<_> =
        header.cells().map(|name| String::from_utf8_lossy(name).into_owned()).collect();
    while names.pop_if(|name| name.is_empty()).is_some() {}
    names
}

fn same_name(a: &str, b: &str) -> bool {
    let fold =
        |byte: u8| if matches!(byte, b' ' | b'-') { b'_' } else { byte.to_ascii_lowercase() };
    a.len() == b.len() && a.bytes().map(fold).eq(b.bytes().map(fold))
}
