//! A view that slides over a trace, so that memory does not grow with the file.

use std::io::{self, Read};

use crate::Progress;
use crate::boxed::boxed;

/// Few enough that their tokens and records stay in the second-level cache. It is a power of two,
/// so that masking a position spares the hot loops a bounds check.
const VIEW_BYTES: usize = 32 << 10;

/// Zeros after the data, which let a token be loaded as whole words wherever it begins.
const PADDING: usize = 64;

pub(crate) struct Window<'a> {
    reader: &'a mut (dyn Read + Send),
    on_progress: Progress<'a>,
    buffer: Box<[u8; 2 * VIEW_BYTES + PADDING]>,
    len: usize,
    offset: u64,
    is_last: bool,
    /// The zeros at the end of what has been read.
    pub trailing_zeros: u64,
}

impl<'a> Window<'a> {
    pub fn new(reader: &'a mut (dyn Read + Send), on_progress: Progress<'a>) -> io::Result<Self> {
        let mut window = Self {
            reader,
            on_progress,
            buffer: boxed(),
            len: 0,
            offset: 0,
            is_last: false,
            trailing_zeros: 0,
        };
        window.slide(0)?;
        Ok(window)
    }

    /// Drops the first `consumed` bytes and reads on.
    pub fn slide(&mut self, consumed: usize) -> io::Result<()> {
        self.buffer.copy_within(consumed..self.len, 0);
        (self.len, self.offset) = (self.len - consumed, self.offset + consumed as u64);
        while self.len < VIEW_BYTES && !self.is_last {
            let read = match self.reader.read(&mut self.buffer[self.len..VIEW_BYTES]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                read => read?,
            };
            let zeros =
                self.buffer[self.len..][..read].iter().rev().take_while(|&&it| it == 0).count();
            self.trailing_zeros =
                zeros as u64 + if zeros == read { self.trailing_zeros } else { 0 };
            (self.len, self.is_last) = (self.len + read, read == 0);
            (self.on_progress)(read as u64);
        }
        self.buffer[self.len..][..PADDING].fill(0);
        Ok(())
    }

    /// The data in view.
    pub fn data(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the view reaches to the end of the file.
    pub fn is_last(&self) -> bool {
        self.is_last
    }

    /// Where byte `at` of the view lies in the file.
    pub fn offset_of(&self, at: usize) -> u64 {
        self.offset + at as u64
    }

    /// Loads the eight bytes from a position on, least significant first.
    #[inline(always)]
    pub fn word(&self, at: usize) -> u64 {
        self.buffer[at..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word))
    }

    /// The same for positions that count from `first`.
    #[inline(always)]
    pub fn words_from(&self, first: usize) -> impl Fn(usize) -> u64 + Copy {
        let bytes: &[u8; VIEW_BYTES + 8] =
            self.buffer[first..].first_chunk().expect("the buffer holds a view more");
        #[inline(always)]
        move |at| bytes[at % VIEW_BYTES..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word))
    }
}
