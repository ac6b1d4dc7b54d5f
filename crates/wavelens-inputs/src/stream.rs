//! Opens a large file, plain or gzipped, to be read once from start to end.

use std::fmt::Debug;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::{AtPath, FileError};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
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

/// Follows the reading of files, in bytes as they lie on disk.
pub trait Progress: Debug + Send + Sync {
    /// So many more bytes are going to be read.
    fn expect(&self, bytes: u64);
    /// So many more bytes have been read.
    fn advance(&self, bytes: u64);
}

/// The bytes of `path`, unzipped if they are gzip. A gzip stream that is cut short gives all that
/// it holds, then an error of the kind [`io::ErrorKind::UnexpectedEof`].
pub fn open_bytes(path: &Path, reading: &Reading) -> Result<Box<dyn Read + Send>, FileError> {
    let file = Watched { file: File::open(path).at(path)?, progress: reading.progress.clone() };
    let mut file = BufReader::with_capacity(64 << 10, file);
    if !file.fill_buf().at(path)?.starts_with(&GZIP_MAGIC) {
        return Ok(Box::new(file));
    }
    let bytes = MultiGzDecoder::new(file);
    Ok(if reading.unzip_ahead {
        Box::new(ReadAhead::start(bytes).at(path)?)
    } else {
        Box::new(bytes)
    })
}

/// As [`open_bytes`], with UTF-16 turned into UTF-8. A UTF-8 byte-order mark is kept, so that
/// offsets stay those of the file.
pub fn open_text(path: &Path, reading: &Reading) -> Result<impl Read + use<>, FileError> {
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).build(open_bytes(path, reading)?))
}

struct Watched {
    file: File,
    progress: Option<Arc<dyn Progress>>,
}

impl Read for Watched {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(into)?;
        if let Some(progress) = &self.progress {
            progress.advance(count as u64);
        }
        Ok(count)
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
        if self.current.fill_buf()?.is_empty()
            && let Ok(chunk) = self.chunks.recv()
        {
            self.current = io::Cursor::new(chunk?);
        }
        self.current.read(into)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::{Compression, write::GzEncoder};

    use super::*;

    #[test]
    fn a_cut_gzip_stream_gives_its_bytes_and_then_an_error() {
        let text: Vec<u8> = (0..200_000_u32).flat_map(u32::to_le_bytes).collect();
        let mut zipped = GzEncoder::new(Vec::new(), Compression::fast());
        zipped.write_all(&text).unwrap();
        let zipped = zipped.finish().unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        for unzip_ahead in [false, true] {
            let reading = &Reading { unzip_ahead, progress: None };
            for (cut, fault) in [(0, None), (4, Some(io::ErrorKind::UnexpectedEof))] {
                std::fs::write(&file, &zipped[..zipped.len() - cut]).unwrap();
                let mut read = Vec::new();
                let outcome = open_bytes(file.path(), reading).unwrap().read_to_end(&mut read);
                assert_eq!(outcome.err().map(|error| error.kind()), fault);
                assert!(read == text);
            }
        }
    }
}
