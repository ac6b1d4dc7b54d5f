//! The envelope of every `--json` result.

use std::io::{self, Write};

use serde::Serialize;

/// Raised when a key changes its meaning or goes away. New keys do not raise it.
pub const SCHEMA: u32 = 1;

/// Writes the fields of `result`, which must be a struct or a map, after `"schema"`.
pub fn write(out: &mut dyn Write, result: &impl Serialize) -> io::Result<()> {
    #[derive(Serialize)]
    struct Envelope<'a, T> {
        schema: u32,
        #[serde(flatten)]
        result: &'a T,
    }
    serde_json::to_writer_pretty(&mut *out, &Envelope { schema: SCHEMA, result })?;
    writeln!(out)
}
