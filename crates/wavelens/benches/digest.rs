//! Times `wavelens digest` against a bare `serde_json` pass over the same Chrome trace.
//!
//! ```sh
//! cargo bench --bench digest -- TRACE.json...
//! ```
//!
//! `TRACE.json.gz` is timed too if it is there.

mod common;

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;
use std::{env, fs, hint};

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

const ROUNDS: usize = 7;
/// Makes this program the bare pass, so that both sides pay for starting a process.
const BARE: &str = "--bare";

#[derive(Deserialize)]
struct Trace {
    #[serde(rename = "traceEvents")]
    events: Vec<Dropped>,
}

/// An event that is parsed but not kept, which makes the bare pass as fast as it can be.
struct Dropped;

impl<'de> Deserialize<'de> for Dropped {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Event { ph, name, cat, pid, tid, ts, dur, args } = Event::deserialize(deserializer)?;
        hint::black_box((ph, name, cat, pid, tid, ts, dur, args.correlation, args.batch));
        Ok(Self)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    ph: &'a str,
    #[serde(borrow)]
    name: Cow<'a, str>,
    cat: &'a str,
    /// Ids are numbers or strings.
    pid: IgnoredAny,
    tid: IgnoredAny,
    ts: f64,
    dur: f64,
    args: Args,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Args {
    correlation: u64,
    batch: u64,
}

fn compare(trace: &str) -> anyhow::Result<()> {
    let (bench, zipped) = (env::current_exe()?.display().to_string(), format!("{trace}.gz"));
    let wavelens = env!("CARGO_BIN_EXE_wavelens");
    let mut runs = vec![
        ("bare pass", vec![&*bench, BARE, trace]),
        ("digest", vec![wavelens, "digest", trace]),
    ];
    if Path::new(&zipped).exists() {
        runs.push(("digest of .gz", vec![wavelens, "digest", &zipped]));
        runs.push(("the same, 1 thread", vec![wavelens, "digest", &zipped, "--threads", "1"]));
    }
    common::compare(trace, ROUNDS, &runs)
}

fn main() -> anyhow::Result<()> {
    match &common::arguments()[..] {
        [flag, trace] if flag == BARE => {
            hint::black_box(serde_json::from_slice::<Trace>(&fs::read(trace)?)?.events.len());
            Ok(())
        }
        [] => Ok(writeln!(io::stderr(), "usage: cargo bench --bench digest -- TRACE.json...")?),
        traces => traces.iter().try_for_each(|trace| compare(trace)),
    }
}
