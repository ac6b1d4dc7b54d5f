//! Times `wavelens samples` against a bare `serde_json` pass over the same results file.
//!
//! ```sh
//! cargo bench --bench samples -- RESULTS.json...
//! ```

mod common;

use std::io::{self, Write};
use std::{env, fs, hint};

use serde::{Deserialize, Deserializer};

const ROUNDS: usize = 5;
/// Makes this program the bare pass, so that both sides pay for starting a process.
const BARE: &str = "--bare";

#[derive(Deserialize)]
struct Results {
    #[serde(rename = "rocprofiler-sdk-tool")]
    processes: Vec<Process>,
}

#[derive(Deserialize)]
struct Process {
    buffer_records: Records,
}

#[derive(Deserialize)]
struct Records {
    pc_sample_host_trap: Vec<Unkept>,
    pc_sample_stochastic: Vec<Unkept>,
}

/// A sample that is parsed but not stored, which favours the bare pass. So does leaving out the
/// twenty flags of the pipes, which wavelens reads.
struct Unkept;

impl<'de> Deserialize<'de> for Unkept {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Sample { record: it, inst_index } = Sample::deserialize(deserializer)?;
        hint::black_box((it.pc.code_object_id, it.pc.code_object_offset, inst_index));
        hint::black_box((it.dispatch_id, it.exec_mask, it.wave_issued, it.wave_cnt));
        hint::black_box((it.inst_type, it.snapshot.stall_reason));
        Ok(Self)
    }
}

#[derive(Deserialize)]
struct Sample<'a> {
    #[serde(borrow)]
    record: Record<'a>,
    inst_index: i64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record<'a> {
    pc: Pc,
    dispatch_id: u64,
    exec_mask: u64,
    wave_issued: u8,
    wave_cnt: u32,
    inst_type: &'a str,
    #[serde(borrow)]
    snapshot: Snapshot<'a>,
}

#[derive(Default, Deserialize)]
struct Pc {
    code_object_id: u64,
    code_object_offset: u64,
}

#[derive(Default, Deserialize)]
struct Snapshot<'a> {
    stall_reason: &'a str,
}

fn bare_pass(path: &str) -> anyhow::Result<()> {
    let results: Results = serde_json::from_slice(&fs::read(path)?)?;
    for Process { buffer_records: records } in results.processes {
        hint::black_box(records.pc_sample_host_trap.len() + records.pc_sample_stochastic.len());
    }
    Ok(())
}

fn main() -> anyhow::Result<()> {
    let bench = env::current_exe()?.display().to_string();
    match &common::arguments()[..] {
        [flag, path] if flag == BARE => bare_pass(path),
        [] => Ok(writeln!(io::stderr(), "usage: cargo bench --bench samples -- RESULTS.json...")?),
        paths => paths.iter().try_for_each(|path| {
            let ours = vec![env!("CARGO_BIN_EXE_wavelens"), "samples", path];
            common::compare(
                path,
                ROUNDS,
                &[("bare pass", vec![&bench, BARE, path]), ("samples", ours)],
            )
        }),
    }
}
