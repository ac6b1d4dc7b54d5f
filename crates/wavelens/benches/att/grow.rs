//! Makes a long trace by repeating a real one.

use std::fs;
use std::path::Path;

use anyhow::Context;
use wavelens_core::Generation;
use wavelens_sqtt::{Dispatch, EngineFile, find_dispatches};

const GFX9_HEADER_BYTES: usize = 8;
/// By the low four bits of a token.
const GFX9_TOKEN_BYTES: [usize; 16] = [2, 8, 8, 4, 2, 6, 2, 2, 2, 2, 2, 8, 6, 4, 8, 6];
const GFX9_TIMESTAMP: u8 = 1;

pub fn open(capture: &Path) -> anyhow::Result<Vec<Dispatch>> {
    let inventory = wavelens_inputs::Inventory::take(&[capture])?;
    Ok(find_dispatches(&inventory, &mut Vec::new()))
}

/// The largest trace of a capture, made longer.
pub struct Grown {
    engine: EngineFile,
    pub trace: Vec<u8>,
}

/// The trace of `engine`, repeated until it has at least `bytes`.
fn repeat(engine: &EngineFile, bytes: usize) -> anyhow::Result<Vec<u8>> {
    let trace = fs::read(&engine.path)?;
    if engine.generation != Generation::Gfx9 {
        // Later generations count time in steps only, and allow a header anywhere.
        return Ok(trace.repeat(bytes.div_ceil(trace.len())));
    }
    let (header, tokens) = trace.split_at(GFX9_HEADER_BYTES);
    let (mut stamps, mut end) = (Vec::new(), 0);
    while let Some(token) = tokens
        .get(end)
        .and_then(|first| tokens.get(end..end + GFX9_TOKEN_BYTES[usize::from(first & 15)]))
    {
        if token[0] & 15 == GFX9_TIMESTAMP {
            stamps.push((end, u64::from_le_bytes(token.try_into()?)));
        }
        end += token.len();
    }
    // Timestamps are absolute, so each repeat's move on by the trace's span and a safe gap.
    let span = stamps
        .first()
        .zip(stamps.last())
        .map_or(0, |(first, last)| (last.1 >> 16) - (first.1 >> 16));
    let period = (span + (1 << 16)).next_multiple_of(4) << 16;
    let mut grown = header.to_vec();
    for round in 0..bytes.div_ceil(end) as u64 {
        let start = grown.len();
        grown.extend(&tokens[..end]);
        for &(at, stamp) in &stamps {
            grown[start + at..][..8]
                .copy_from_slice(&stamp.wrapping_add(round * period).to_le_bytes());
        }
    }
    Ok(grown)
}

impl Grown {
    pub fn from(capture: &str, bytes: usize) -> anyhow::Result<Self> {
        let engines =
            open(&std::path::absolute(capture)?)?.into_iter().flat_map(|dispatch| dispatch.engines);
        let engine = engines.rev().max_by_key(|engine| engine.bytes).context("no trace there")?;
        Ok(Self { trace: repeat(&engine, bytes)?, engine })
    }

    /// Writes a capture into `folder`: the original's code, and the trace for each of `engines`.
    pub fn write(&self, folder: &Path, engines: u32) -> anyhow::Result<()> {
        let Self { engine, trace } = self;
        fs::create_dir_all(folder)?;
        for entry in fs::read_dir(engine.path.with_file_name("."))? {
            let path = entry?.path();
            if path.is_file() && path.extension().is_none_or(|extension| extension != "att") {
                fs::copy(&path, folder.join(path.file_name().unwrap_or_default()))?;
            }
        }
        let name = engine.path.file_name().unwrap_or_default().to_string_lossy();
        let renamed = |number| {
            name.replace(&format!("engine_{}_", engine.number), &format!("engine_{number}_"))
        };
        Ok((0..engines).try_for_each(|number| fs::write(folder.join(renamed(number)), trace))?)
    }
}
