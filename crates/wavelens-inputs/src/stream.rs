//! Opens a file, plain or compressed, to be read once from start to end.

use std::fs::File;
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

use encoding_rs_io::DecodeReaderBytesBuilder;
use wavelens_core::{AtPath, FileError, Progress, cancel};

use crate::compression::{Compression, unpack};
use crate::file::InputFile;

const CHUNK_BYTES: usize = 256 << 10;
const CHUNKS_AHEAD: usize = 8;

/// How to read a file.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// Unzip on a thread of its own, which keeps a little ahead of the reader.
    pub unzip_ahead: bool,
    /// Who is told how far the reading has come.
    pub progress: Option<Arc<dyn Progress>>,
}

impl Reading {
    /// Announces one pass over `file`.
    pub fn expect(&self, file: &InputFile) {
        self.progress.announce(file.bytes());
    }

    /// Reports that `bytes` more have been read.
    pub fn advance(&self, bytes: u64) {
        self.progress.advance(bytes);
    }
}

/// The bytes of `file`, unpacked if they are gzip or zstd. A compressed file that is cut short
/// gives all that it holds, then an error of the kind [`io::ErrorKind::UnexpectedEof`].
pub fn open_bytes(file: &InputFile, reading: &Reading) -> Result<Box<dyn Read + Send>, FileError> {
    let open = || -> io::Result<Box<dyn Read + Send>> {
        Ok(match unpack(Watched(file.open()?, reading.clone()))? {
            (bytes, Some(_)) if reading.unzip_ahead => Box::new(ReadAhead::start(bytes)?),
            (bytes, _) => bytes,
        })
    };
    open().at(file.path())
}

/// As [`open_bytes`], with UTF-16 turned into UTF-8. A UTF-8 byte-order mark is kept, so that
/// offsets stay those of the file.
pub fn open_text(file: &InputFile, reading: &Reading) -> Result<impl Read + use<>, FileError> {
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).build(open_bytes(file, reading)?))
}

/// As [`open_text`], without the first `offset` bytes of the text.
pub(crate) fn open_text_at(file: &InputFile, offset: u64) -> Result<Box<dyn Read>, FileError> {
    let (mut stored, mut head) = (File::open(file.location()).at(file.path())?, [0; 4]);
    // UTF-16 begins with a byte-order mark, which is not ASCII.
    if stored.read_exact(&mut head).is_ok() && head.is_ascii() && Compression::of(&head).is_none() {
        stored.seek(SeekFrom::Start(offset)).at(file.path())?;
        return Ok(Box::new(stored));
    }
    let mut text = open_text(file, &Reading::default())?;
    io::copy(&mut text.by_ref().take(offset), &mut io::sink()).at(file.path())?;
    Ok(Box::new(text))
}

/// The first `count` bytes of `file`, or as many as it has before its end or a cut.
pub fn read_head(file: &InputFile, count: u64) -> Result<Vec<u8>, FileError> {
    let mut head = Vec::new();
    match open_bytes(file, &Reading::default())?.take(count).read_to_end(&mut head) {
        Err(cause) if cause.kind() != io::ErrorKind::UnexpectedEof => Err(cause).at(file.path()),
        _ => Ok(head),
    }
}

struct Watched(File, Reading);

impl Read for Watched {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.0.read(into).inspect(|&count| self.1.advance(count as u64))
    }
}

struct ReadAhead {
    chunks: Receiver<io::Result<Vec<u8>>>,
    current: io::Cursor<Vec<u8>>,
}

impl ReadAhead {
    /// The thread ends with the source, or when the reader is dropped.
    fn start(mut source: impl Read + Send + 'static) -> io::Result<Self> {
        let (sender, chunks) = sync_channel(CHUNKS_AHEAD);
        thread::Builder::new().spawn(move || {
            loop {
                let mut chunk = vec![0; CHUNK_BYTES];
                let outcome = source.read(&mut chunk);
                let is_last = !matches!(outcome, Ok(1..));
                chunk.truncate(*outcome.as_ref().unwrap_or(&0));
                if sender.send(outcome.map(|_| chunk)).is_err() || is_last {
                    break;
                }
            }
        })?;
        Ok(Self { chunks, current: io::Cursor::default() })
    }
}

impl Read for ReadAhead {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        cancel::check();
        if self.current.fill_buf()?.is_empty()
            && let Ok(chunk) = self.chunks.recv()
        {
            self.current = io::Cursor::new(chunk?);
        }
        self.current.read(into)
    }
}
