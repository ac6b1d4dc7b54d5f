//! Times `wavelens att` beside AMD's decoder, on long traces grown from real captures.
//!
//! `cargo bench --bench att -- DECODER.so MEGABYTES CAPTURE...`

#[path = "../common/mod.rs"]
mod common;
mod grow;
mod peer;

use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::bail;

use self::common::{Cost, measure};
use self::grow::Grown;
use self::peer::Peer;

const WAVELENS: &str = env!("CARGO_BIN_EXE_wavelens");
const ROUNDS: usize = 5;

fn main() -> anyhow::Result<()> {
    let arguments = common::arguments();
    let [decoder, megabytes, captures @ ..] = &arguments[..] else {
        bail!("usage: cargo bench --bench att -- DECODER.so MEGABYTES CAPTURE...");
    };
    let (peer, bytes) = (Peer::load(decoder.as_ref())?, megabytes.parse::<usize>()? * 1_000_000);
    let mut out = io::stdout();
    writeln!(
        out,
        "| Grown from | AMD, decoding | CSV | Ratio | CSV and JSON | Peak memory | 2 threads / 2 processes |"
    )?;
    writeln!(out, "|---|--:|--:|--:|--:|--:|--:|")?;
    captures.iter().try_for_each(|capture| {
        Ok(writeln!(out, "| {capture} | {} |", row(&peer, capture, bytes)?)?)
    })
}

fn att(capture: &Path, out: &str, formats: &str, threads: &str) -> anyhow::Result<Cost> {
    let out = capture.with_file_name(out);
    let (input, output) = (capture.to_string_lossy(), out.to_string_lossy());
    let cost = measure(&[
        WAVELENS,
        "att",
        &input,
        "-o",
        &output,
        "--formats",
        formats,
        "--threads",
        threads,
    ])?;
    std::fs::remove_dir_all(&out)?;
    Ok(cost)
}

fn two_processes(capture: &Path) -> anyhow::Result<f64> {
    let start = Instant::now();
    std::thread::scope(|scope| {
        let other = scope.spawn(|| att(capture, "other", "csv", "1"));
        att(capture, "out", "csv", "1").and(other.join().expect("the thread does not panic"))
    })?;
    Ok(start.elapsed().as_secs_f64())
}

fn row(peer: &Peer, capture: &str, bytes: usize) -> anyhow::Result<String> {
    let (grown, scratch) = (Grown::from(capture, bytes)?, tempfile::tempdir()?);
    let (one, two) = (scratch.path().join("one"), scratch.path().join("two"));
    grown.write(&one, 1)?;
    grown.write(&two, 2)?;
    let decode = peer.decoder_of(&one, &grown.trace)?;

    let mut best = [f64::MAX; 4];
    for _ in 0..ROUNDS {
        let times = [
            decode()?,
            att(&one, "out", "csv", "1")?.wall_s,
            att(&two, "out", "csv", "2")?.wall_s,
            two_processes(&one)?,
        ];
        best = std::array::from_fn(|at| best[at].min(times[at]));
    }
    // These come last, since the disk stays busy with their gigabytes after they end.
    let (mut json_s, mut peak_mb) = (f64::MAX, 0.0_f64);
    for _ in 0..ROUNDS {
        let json = att(&one, "out", "json,csv", "1")?;
        (json_s, peak_mb) = (json_s.min(json.wall_s), peak_mb.max(json.peak_mb));
    }
    let [peer_s, csv_s, threads_s, processes_s] = best;
    let (ratio, scaling) = (peer_s / csv_s, 100.0 * processes_s / threads_s);
    Ok(format!(
        "{peer_s:.2} s | {csv_s:.2} s | {ratio:.1}x | {json_s:.2} s | {peak_mb:.0} MB | {scaling:.0}%"
    ))
}
