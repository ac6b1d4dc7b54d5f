//! Times programs side by side. Needs GNU time, for CPU time and peak memory.

#![allow(dead_code, reason = "each benchmark uses a part")]

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, ensure};

#[derive(Clone, Copy)]
pub struct Cost {
    pub wall_s: f64,
    pub cpu_s: f64,
    pub peak_mb: f64,
}

/// The benchmark's arguments, without the one that cargo adds.
pub fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|arg| arg != "--bench").collect()
}

/// Runs the labelled commands in turn, `rounds` times. Prints the fastest run of each, with its
/// wall time as a multiple of the first command's.
pub fn compare(title: &str, rounds: usize, runs: &[(&str, Vec<&str>)]) -> anyhow::Result<()> {
    let mut best = vec![Cost { wall_s: f64::MAX, cpu_s: 0.0, peak_mb: 0.0 }; runs.len()];
    for _ in 0..rounds {
        for ((_, words), best) in runs.iter().zip(&mut best) {
            let cost = measure(words)?;
            if cost.wall_s < best.wall_s {
                *best = cost;
            }
        }
    }
    let mut out = io::stdout().lock();
    writeln!(out, "{title}, best of {rounds}")?;
    for ((label, _), Cost { wall_s, cpu_s, peak_mb }) in runs.iter().zip(&best) {
        let ratio = wall_s / best[0].wall_s;
        writeln!(
            out,
            "  {label:20}{wall_s:6.3} s {ratio:5.2}x {cpu_s:6.2} s CPU {peak_mb:6.0} MB"
        )?;
    }
    Ok(())
}

pub fn measure(words: &[&str]) -> anyhow::Result<Cost> {
    let start = Instant::now();
    let mut time = Command::new("time");
    time.args(["-f", "%U %S %M"]).args(words).stdout(Stdio::null());
    let output = time.output().context("cannot run GNU time")?;
    let wall_s = start.elapsed().as_secs_f64();
    let report = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{words:?} failed: {report}");
    let line = report.lines().last().context("no report from time")?;
    let figures = line.split(' ').map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    Ok(Cost { wall_s, cpu_s: figures[0] + figures[1], peak_mb: figures[2] * 1024.0 / 1e6 })
}
