//! Times `wavelens summary` on real captures, and beside AMD's decoder on longer ones grown from them.
//!
//! `cargo bench --bench summary -- DECODER.so MEGABYTES CAPTURE...`

mod common;
#[path = "att/grow.rs"]
mod grow;
#[path = "att/peer.rs"]
mod peer;

use std::io::{self, Write};

use anyhow::bail;

use self::common::measure;
use self::grow::Grown;
use self::peer::Peer;

const WAVELENS: &str = env!("CARGO_BIN_EXE_wavelens");
const ROUNDS: usize = 3;

fn main() -> anyhow::Result<()> {
    let arguments = common::arguments();
    let [decoder, megabytes, captures @ ..] = &arguments[..] else {
        bail!("usage: cargo bench --bench summary -- DECODER.so MEGABYTES CAPTURE...");
    };
    let (peer, bytes) = (Peer::load(decoder.as_ref())?, megabytes.parse::<usize>()? * 1_000_000);
    let mut out = io::stdout();
    writeln!(out, "| Capture | As it is | Grown: AMD, decoding | Summary | Ratio | Peak memory |")?;
    writeln!(out, "|---|--:|--:|--:|--:|--:|")?;
    captures.iter().try_for_each(|capture| {
        Ok(writeln!(out, "| {capture} | {} |", row(&peer, capture, bytes)?)?)
    })
}

fn row(peer: &Peer, capture: &str, bytes: usize) -> anyhow::Result<String> {
    let (grown, scratch) = (Grown::from(capture, bytes)?, tempfile::tempdir()?);
    grown.write(scratch.path(), 1)?;
    let decode = peer.decoder_of(scratch.path(), &grown.trace)?;
    let (mut best, mut peak_mb) = ([f64::MAX; 3], 0.0_f64);
    for _ in 0..ROUNDS {
        let long =
            measure(&[WAVELENS, "summary", &scratch.path().to_string_lossy(), "--threads=1"])?;
        let times = [measure(&[WAVELENS, "summary", capture])?.wall_s, decode()?, long.wall_s];
        best = std::array::from_fn(|at| best[at].min(times[at]));
        peak_mb = peak_mb.max(long.peak_mb);
    }
    let [real_s, peer_s, long_s] = best;
    let ratio = peer_s / long_s;
    Ok(format!("{real_s:.2} s | {peer_s:.2} s | {long_s:.2} s | {ratio:.1}x | {peak_mb:.0} MB"))
}
