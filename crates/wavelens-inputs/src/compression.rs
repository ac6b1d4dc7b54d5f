//! Undoes gzip and zstd. A file's first bytes tell which it is, whatever its name.

use std::io::{self, BufRead, BufReader, Read};
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::bufread::MultiGzDecoder;

const BUFFER_BYTES: usize = 64 << 10;
const HEAD_BYTES: usize = 1 << 10;
/// So much may be unpacked whatever the ratio. As rows of one short cell, it fills half a gigabyte.
pub(crate) const FREE_BYTES: u64 = 16 << 20;

/// The first bytes of the compressors' files that are known but not read.
const NOT_READ: [(&[u8], &str); 5] = [
    (b"\xfd7zXZ\0", "xz"),
    (b"BZh91AY&SY", "bzip2"),
    (b"\x04\x22\x4d\x18", "lz4"),
    (b"7z\xbc\xaf\x27\x1c", "7-Zip"),
    (b"Rar!\x1a\x07", "RAR"),
];

pub(crate) type Bytes = Box<dyn Read + Send>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // `pzstd` starts with a frame that holds no data.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    /// A file may unpack to this many times its size, so that a small one cannot ask for hours of
    /// work or all the memory. zstd gets more, as it stores a repeated kernel name in a few bytes.
    pub fn max_ratio(self) -> u64 {
        match self {
            Self::Gzip => 250,
            Self::Zstd => 1000,
        }
    }

    pub fn limit_passed(self) -> io::Error {
        let ratio = self.max_ratio();
        let cause = format!(
            "it unpacks to more than {ratio} times its size, which is the limit; if it is sound, \
             unpack it first"
        );
        io::Error::new(io::ErrorKind::FileTooLarge, cause)
    }
}

/// The bytes of `file`, and the compression that was undone.
///
/// A stream that is cut short gives all that it holds, then an error of the kind
/// [`io::ErrorKind::UnexpectedEof`], then its end. After any other fault every read fails, so that
/// damage cannot pass for the end of the file.
pub(crate) fn unpack(file: impl Read + Send + 'static) -> io::Result<(Bytes, Option<Compression>)> {
    let packed_bytes = Arc::new(AtomicU64::new(0));
    // Readers bring their own buffers, so that a plain file is copied only once.
    let mut file = BufReader::with_capacity(HEAD_BYTES, Counted(file, packed_bytes.clone()));
    let head = file.fill_buf()?;
    if let Some((_, name)) = NOT_READ.iter().find(|(magic, _)| head.starts_with(magic)) {
        return Err(io::Error::other(format!(
            "it is packed with {name}, which wavelens does not read; unpack it first"
        )));
    }
    let Some(compression) = Compression::of(head) else { return Ok((Box::new(file), None)) };
    let file = BufReader::with_capacity(BUFFER_BYTES, file);
    let decoder: Bytes = match compression {
        Compression::Gzip => Box::new(MultiGzDecoder::new(file)),
        Compression::Zstd => Box::new(zstd::Decoder::with_buffer(file)?),
    };
    let unpacked =
        Unpacked { decoder, compression, packed_bytes, bytes: 0, is_cut: false, fault: None };
    Ok((Box::new(unpacked), Some(compression)))
}

struct Counted<R>(R, Arc<AtomicU64>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        wavelens_core::cancel::check();
        self.0.read(into).inspect(|&count| _ = self.1.fetch_add(count as u64, Ordering::Relaxed))
    }
}

struct Unpacked {
    decoder: Bytes,
    compression: Compression,
    packed_bytes: Arc<AtomicU64>,
    bytes: u64,
    is_cut: bool,
    fault: Option<String>,
}

impl Read for Unpacked {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let allowed = self.compression.max_ratio() * self.packed_bytes.load(Ordering::Relaxed);
        if self.bytes > allowed.max(FREE_BYTES) {
            return Err(self.compression.limit_passed());
        }
        if let Some(fault) = &self.fault {
            return Err(io::Error::other(fault.clone()));
        }
        let format = if self.compression == Compression::Gzip { "gzip" } else { "zstd" };
        match self.decoder.read(into) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                let cut = io::Error::new(error.kind(), format!("the {format} file is cut short"));
                if mem::replace(&mut self.is_cut, true) { Ok(0) } else { Err(cut) }
            }
            Err(error) if error.raw_os_error().is_none() => {
                let fault = self.fault.insert(format!("the {format} file is damaged: {error}"));
                Err(io::Error::other(fault.clone()))
            }
            outcome => outcome.inspect(|&count| self.bytes += count as u64),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    const BOTH: [Compression; 2] = [Compression::Gzip, Compression::Zstd];

    fn packed(compression: Compression, text: &[u8]) -> Vec<u8> {
        if compression == Compression::Gzip {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            encoder.write_all(text).unwrap();
            return encoder.finish().unwrap();
        }
        let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
        encoder.include_checksum(true).unwrap();
        encoder.write_all(text).unwrap();
        encoder.finish().unwrap()
    }

    fn opened(bytes: Vec<u8>) -> Bytes {
        unpack(io::Cursor::new(bytes)).unwrap().0
    }

    #[test]
    fn a_bomb_is_refused_soon_after_the_allowance() {
        for compression in BOTH {
            let bomb = packed(compression, &vec![b' '; 1 << 20]).repeat(5000);
            let error = io::copy(&mut opened(bomb).take(5 * FREE_BYTES), &mut io::sink());
            assert_eq!(error.unwrap_err().to_string(), compression.limit_passed().to_string());
        }
    }

    #[test]
    fn a_wrong_checksum_fails_every_later_read() {
        for (compression, from_end) in BOTH.into_iter().zip([8, 1]) {
            let mut bytes = packed(compression, b"text");
            let checksum = bytes.len() - from_end;
            bytes[checksum] ^= 1;
            let mut source = opened(bytes);
            for _ in 0..2 {
                let error = source.read_to_end(&mut Vec::new()).unwrap_err();
                assert!(error.to_string().contains(" file is damaged"), "{error}");
            }
        }
    }

    #[test]
    fn a_cut_stream_gives_its_bytes_and_then_an_error() {
        let text: Vec<u8> = (0..200_000_u32).flat_map(u32::to_le_bytes).collect();
        for whole in BOTH.map(|compression| packed(compression, &text)) {
            for (cut, fault) in [(0, None), (3, Some(io::ErrorKind::UnexpectedEof))] {
                let mut read = Vec::new();
                let outcome = opened(whole[..whole.len() - cut].to_vec()).read_to_end(&mut read);
                assert_eq!(outcome.err().map(|error| error.kind()), fault);
                assert!(read == text);
            }
        }
    }
}
