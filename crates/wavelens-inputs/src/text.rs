//! Small text files, read whole.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{AtPath, FileError};

/// The text of `path`: UTF-8, or what its byte-order mark says.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    let mut text = String::new();
    let file = File::open(path).at(path)?;
    let mut decoded =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    decoded.read_to_string(&mut text).at(path)?;
    Ok(text)
}
