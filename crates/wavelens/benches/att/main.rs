//! Times the commands that read thread traces beside AMD's decoder, on one engine's long trace.
//!
//! `cargo bench --bench att -- DECODER.so MEGABYTES CAPTURE...`

#[path = "../common/mod.rs"]
mod common;
mod grow;
mod peer;

use std::io::{self, Write};
use std::path::Path;
use std::{env, fs};

use anyhow::bail;

use self::common::measure;
use self::grow::Grown;
use self::peer::Peer;

const ROUNDS: usize = 3;

/// Each with the ratio to the peer that it should reach. JSON comes last, since the disk stays busy
/// with its gigabytes for a while.
const COMMANDS: [(&str, f64); 6] = [
    ("att in -o out --formats csv --threads 1", 5.0),
    ("att in -o out --formats csv --threads 2", 8.0),
    ("summary in --threads 2", 4.0),
    ("hotspots in --threads 2", 3.0),
    ("report in -o out.html --threads 2", 3.0),
    ("att in -o out --threads 2", 2.0),
];

fn main() -> anyhow::Result<()> {
    let arguments = common::arguments();
    let [decoder, megabytes, captures @ ..] = &arguments[..] else {
        bail!("usage: cargo bench --bench att -- DECODER.so MEGABYTES CAPTURE...");
    };
    let (peer, bytes) = (Peer::load(decoder.as_ref())?, megabytes.parse::<usize>()? * 1_000_000);
    let (home, mut out) = (env::current_dir()?, io::stdout());
    let heads = String::from_iter(COMMANDS.map(|(line, target)| format!(" `{line}`, {target}x |")));
    writeln!(out, "| Grown from | AMD, decoding |{heads} Peak memory |")?;
    writeln!(out, "|---|{}", "--:|".repeat(COMMANDS.len() + 2))?;
    for capture in captures {
        let (grown, scratch) = (Grown::from(capture, bytes)?, tempfile::tempdir()?);
        env::set_current_dir(&scratch)?;
        writeln!(out, "| {capture} | {} |", row(&peer, &grown)?)?;
        env::set_current_dir(&home)?;
    }
    Ok(())
}

fn row(peer: &Peer, grown: &Grown) -> anyhow::Result<String> {
    grown.write("in".as_ref(), 1)?;
    let decode = peer.decoder_of("in".as_ref(), &grown.trace)?;
    let (mut peer_s, mut best, mut peak_mb) = (f64::MAX, COMMANDS.map(|_| f64::MAX), 0.0_f64);
    for _ in 0..ROUNDS {
        peer_s = peer_s.min(decode()?);
        for ((line, _), best) in COMMANDS.iter().zip(&mut best) {
            let words = [env!("CARGO_BIN_EXE_wavelens")].into_iter().chain(line.split(' '));
            let cost = measure(&Vec::from_iter(words))?;
            (*best, peak_mb) = (best.min(cost.wall_s), peak_mb.max(cost.peak_mb));
            if Path::new("out").exists() {
                fs::remove_dir_all("out")?;
            }
        }
    }
    let cells = COMMANDS.iter().zip(best).map(|(&(_, target), seconds)| {
        let missed = if peer_s / seconds < target { " MISSED" } else { "" };
        format!(" {seconds:.2} s, {:.1}x{missed} |", peer_s / seconds)
    });
    Ok(format!("{peer_s:.2} s |{} {peak_mb:.0} MB", String::from_iter(cells)))
}
