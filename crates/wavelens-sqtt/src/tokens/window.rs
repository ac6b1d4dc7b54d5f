//! A view that slides over a trace, so that memory does not grow with the file.

use std::io::{self, Read};

use crate::Progress;

const CAPACITY: usize = 256 << 10;

/// Zeros after the data, which let a token be loaded as whole words wherever it begins.
const PADDING: usize = 32;

pub(crate) struct Window<'a> {
    reader: &'a mut dyn Read,
    on_progress: Progress<'a>,
    /// The data, then [`PADDING`].
    buffer: Vec<u8>,
    offset: u64,
    is_last: bool,
}

impl<'a> Window<'a> {
    pub fn new(reader: &'a mut dyn Read, on_progress: Progress<'a>) -> io::Result<Self> {
        let mut window =
            Self { reader, on_progress, buffer: vec![0; PADDING], offset: 0, is_last: false };
        window.slide(0)?;
        Ok(window)
    }

    /// Drops the first `consumed` bytes and reads on.
    pub fn slide(&mut self, consumed: usize) -> io::Result<()> {
        self.buffer.truncate(self.len());
        self.buffer.drain(..consumed);
        self.offset += consumed as u64;
        let wanted = CAPACITY - self.buffer.len();
        let read = self.reader.take(wanted as u64).read_to_end(&mut self.buffer)?;
        self.is_last = read < wanted;
        self.buffer.extend([0; PADDING]);
        (self.on_progress)(read as u64);
        Ok(())
    }

    /// The bytes of data in view.
    pub fn len(&self) -> usize {
        self.buffer.len() - PADDING
    }

    /// Whether the view reaches to the end of the file.
    pub fn is_last(&self) -> bool {
        self.is_last
    }

    /// Where byte `at` of the view lies in the file.
    pub fn offset_of(&self, at: usize) -> u64 {
        self.offset + at as u64
    }

    /// The data and its padding.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.buffer
    }
}

/// The eight bytes from `at` on, least significant first.
#[inline]
pub(super) fn word(bytes: &[u8], at: usize) -> u64 {
    bytes.get(at..at + 8).and_then(<[u8]>::first_chunk).map_or(0, |word| u64::from_le_bytes(*word))
}
