//! Walks values that may be larger than memory.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use wavelens_core::FileError;

use super::cursor::{Cursor, Reason, Stop};
use super::error::{JsonError, JsonFault, MAX_RECORD_BYTES};
use crate::file::InputFile;
use crate::stream::{Reading, open_text, open_text_at};

/// Small enough to stay in the processor's cache between being read and being parsed.
const BUFFER_BYTES: usize = 128 << 10;
/// Many files are small, and clearing a whole buffer would take longer than reading them.
const FIRST_BYTES: usize = 16 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A place in a stream of JSON, just before a value.
pub struct JsonReader<'s> {
    path: PathBuf,
    source: Box<dyn Read + 's>,
    buffer: Vec<u8>,
    /// The buffer grows to this size, and beyond it only for a record that needs that.
    usual_bytes: usize,
    /// The unread bytes are `buffer[at..filled]`.
    at: usize,
    filled: usize,
    /// How many bytes came before the buffer's first.
    passed: u64,
    depth: u32,
    is_exhausted: bool,
    /// The compressed stream ended early, though perhaps only after the last byte of text.
    is_source_cut: bool,
    /// A container has been entered, and none of its members asked for.
    is_at_first: bool,
}

impl<'s> JsonReader<'s> {
    /// Opens a plain or compressed file.
    pub fn open(file: &InputFile, reading: &Reading) -> Result<Self, FileError> {
        Ok(Self::new(file.path(), open_text(file, reading)?))
    }

    /// Opens `file` at an [`offset`](Self::offset) that an earlier reader of it gave.
    pub fn open_at(file: &InputFile, offset: u64) -> Result<Self, FileError> {
        Ok(Self { passed: offset, ..Self::new(file.path(), open_text_at(file, offset)?) })
    }

    /// Reads the text in `source`. `path` is for messages.
    pub fn new(path: &Path, source: impl Read + 's) -> Self {
        Self { usual_bytes: BUFFER_BYTES, ..Self::with_buffer(path, source, FIRST_BYTES) }
    }

    pub(crate) fn with_buffer(path: &Path, source: impl Read + 's, bytes: usize) -> Self {
        Self {
            path: path.to_owned(),
            source: Box::new(source),
            buffer: vec![0; bytes],
            usual_bytes: bytes,
            at: 0,
            filled: 0,
            passed: 0,
            depth: 0,
            is_exhausted: false,
            is_source_cut: false,
            is_at_first: false,
        }
    }

    /// How many bytes have been consumed.
    pub fn offset(&self) -> u64 {
        self.passed + self.at as u64
    }

    /// The first byte of the value, such as `{` or `[`.
    #[inline]
    pub fn peek(&mut self) -> Result<u8, JsonError> {
        loop {
            match self.buffer[..self.filled].get(self.at) {
                Some(byte) if byte.is_ascii_whitespace() => self.at += 1,
                Some(&byte) => return Ok(byte),
                None => self.refill()?,
            }
        }
    }

    /// Hands the value to `read` as a [`Cursor`].
    ///
    /// If the value runs past the buffer, `read` is stopped and called again with more of it. So
    /// it must change nothing until its last use of the cursor has succeeded.
    #[inline]
    pub fn record<T>(
        &mut self,
        mut read: impl FnMut(&mut Cursor<'_>) -> Result<T, Stop>,
    ) -> Result<T, JsonError> {
        loop {
            let bytes = &self.buffer[..self.filled];
            let mut cursor = Cursor { bytes, at: self.at, depth: self.depth };
            match read(&mut cursor) {
                Ok(value) => {
                    (self.at, self.depth) = (cursor.at, cursor.depth);
                    return Ok(value);
                }
                Err(Stop(Reason::OutOfBytes)) => self.refill()?,
                Err(stop) => return Err(self.error(cursor.at, stop.into())),
            }
        }
    }

    /// [`Self::record`] for each element of an array.
    pub fn records(
        &mut self,
        mut read: impl FnMut(&mut Cursor<'_>) -> Result<(), Stop>,
    ) -> Result<(), JsonError> {
        self.array(|json| json.record(&mut read))
    }

    /// As [`Self::records`], for an array of objects whose writer may not have escaped the quotes
    /// inside its strings. An object with such a string is passed over, and counted in `damaged`.
    pub fn records_despite_quotes(
        &mut self,
        damaged: &mut usize,
        mut read: impl FnMut(&mut Cursor<'_>) -> Result<(), Stop>,
    ) -> Result<(), JsonError> {
        self.records(|record| {
            let start = (record.at, record.depth);
            match read(record) {
                Err(Stop(Reason::NoComma | Reason::NoColon | Reason::NoKey))
                    if record.follows_quote() =>
                {
                    (record.at, record.depth) = start;
                    record.skip_damaged_object().map(|()| *damaged += 1)
                }
                outcome => outcome,
            }
        })
    }

    /// Calls `each` before the value of every key. A value that it leaves alone is skipped, and so
    /// is anything but an object.
    pub fn object(
        &mut self,
        mut each: impl FnMut(&mut Self, &str) -> Result<(), JsonError>,
    ) -> Result<(), JsonError> {
        if self.enter(b'{')? {
            while let Some(key) = self.next_key()? {
                self.consume(|json| each(json, &key))?;
            }
        }
        Ok(())
    }

    /// As [`Self::object`], for the elements of an array.
    pub fn array(
        &mut self,
        mut each: impl FnMut(&mut Self) -> Result<(), JsonError>,
    ) -> Result<(), JsonError> {
        if self.enter(b'[')? {
            while self.has_next(b']')? {
                self.consume(&mut each)?;
            }
        }
        Ok(())
    }

    /// Steps into the value if it begins with `opener`, which is `{` or `[`, and else passes over
    /// it. This is for a caller that must be able to pause, or has errors of its own.
    pub fn enter(&mut self, opener: u8) -> Result<bool, JsonError> {
        if self.peek()? != opener {
            return self.skip().map(|()| false);
        }
        self.record(|text| text.enter())?;
        self.is_at_first = true;
        Ok(true)
    }

    /// The next key of the object that was entered, or none at its end. The caller must read or
    /// skip its value.
    pub fn next_key(&mut self) -> Result<Option<String>, JsonError> {
        let key = |text: &mut Cursor<'_>| Ok(String::from_utf8_lossy(text.key()?).into_owned());
        self.has_next(b'}')?.then(|| self.record(key)).transpose()
    }

    /// Moves to the next member of the container, or past the `closer` that ends it.
    #[inline]
    pub(super) fn has_next(&mut self, closer: u8) -> Result<bool, JsonError> {
        if !std::mem::take(&mut self.is_at_first) {
            self.peek()?;
            self.record(|text| text.separator(closer))?;
        }
        self.peek()?;
        self.record(|text| text.leaves(closer)).map(|is_closed| !is_closed)
    }

    /// Passes over the value, however large.
    pub fn skip(&mut self) -> Result<(), JsonError> {
        let fits = self.record(|value| {
            let start = (value.at, value.depth);
            match value.skip() {
                Err(Stop(Reason::OutOfBytes)) => (value.at, value.depth) = start,
                outcome => return outcome.map(|()| true),
            }
            Ok(false)
        })?;
        if fits {
            return Ok(());
        }
        match self.peek()? {
            b'{' => self.object(|_, _| Ok(())),
            b'[' => self.array(|_| Ok(())),
            _ => self.record(|value| value.skip()),
        }
    }

    /// Checks that the file is whole and that only white space is left.
    pub fn end(&mut self) -> Result<(), JsonError> {
        match self.peek() {
            Ok(_) => Err(self.fault(JsonFault::Expected("the end of the file"))),
            Err(error) if error.is_cut_short() && !self.is_source_cut => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Whether the text so far stops between two values, and not for a fault of its compressed stream.
    pub fn ends_between_values(&self) -> bool {
        self.at == self.filled && !self.is_source_cut
    }

    /// An error with which a callback can end the walk once it has what it came for.
    pub fn halt(&self) -> JsonError {
        self.fault(JsonFault::Halted)
    }

    /// An error that says what is wrong with the value at this place.
    #[cold]
    pub fn invalid(&self, cause: impl Into<String>) -> JsonError {
        self.fault(JsonFault::Invalid(cause.into()))
    }

    pub(super) fn fault(&self, cause: JsonFault) -> JsonError {
        self.error(self.at, cause)
    }

    /// What the buffer holds from this place on.
    #[inline]
    pub(super) fn unread(&self) -> &[u8] {
        &self.buffer[self.at..self.filled]
    }

    #[inline]
    pub(super) fn advance(&mut self, bytes: usize) {
        self.at += bytes;
    }

    #[inline]
    fn consume(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<(), JsonError>,
    ) -> Result<(), JsonError> {
        let start = self.offset();
        read(self)?;
        if self.offset() == start { self.skip() } else { Ok(()) }
    }

    /// Keeps the unread bytes and fills the rest of the buffer, doubling it if they fill it.
    #[cold]
    fn refill(&mut self) -> Result<(), JsonError> {
        if self.is_exhausted {
            return Err(self.error(self.filled, JsonFault::CutShort));
        }
        if self.filled == self.buffer.len() && self.filled < self.usual_bytes {
            self.buffer.resize(2 * self.filled, 0);
        }
        self.buffer.copy_within(self.at..self.filled, 0);
        (self.passed, self.filled, self.at) = (self.offset(), self.filled - self.at, 0);
        if self.filled >= MAX_RECORD_BYTES {
            return Err(self.error(0, JsonFault::TooLong));
        }
        if self.filled == self.buffer.len() {
            self.buffer.resize(2 * self.filled, 0);
        }
        while self.filled < self.buffer.len() && !self.is_exhausted {
            match self.source.read(&mut self.buffer[self.filled..]) {
                Ok(0) => self.is_exhausted = true,
                Ok(count) => self.filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    (self.is_exhausted, self.is_source_cut) = (true, true);
                }
                Err(error) => return Err(self.error(self.filled, JsonFault::Unreadable(error))),
            }
        }
        if self.passed == 0 && self.buffer[..self.filled].starts_with(BYTE_ORDER_MARK) {
            self.at = BYTE_ORDER_MARK.len();
        }
        Ok(())
    }

    #[cold]
    fn error(&self, at: usize, cause: JsonFault) -> JsonError {
        JsonError { path: self.path.clone(), offset: self.passed + at as u64, cause }
    }
}
