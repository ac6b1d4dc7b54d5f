//! Compares with a folder that rocprofv3 wrote. It needs captures that are not ours to ship:
//! `WAVELENS_CORPUS=DIR cargo test --test att -- --ignored`

use std::collections::HashMap;
use std::{env, fs};

use serde_json::Value;

use crate::*;

/// The `waitcnt` of a wave file, with each line number replaced by its instruction's text.
fn waits(folder: &Path, name: &str) -> Vec<(Value, Vec<Value>)> {
    let listing = json(&folder.join("code.json"));
    let texts: HashMap<_, _> =
        listing["code"].as_array().unwrap().iter().map(|row| (&row[2], &row[0])).collect();
    let wave = json(&folder.join(name));
    let entries = wave["wave"]["waitcnt"].as_array().unwrap().iter().map(|entry| {
        (
            texts[&entry[0]].clone(),
            entry[1].as_array().unwrap().iter().map(|line| texts[&line[0]].clone()).collect(),
        )
    });
    entries.collect()
}

#[test]
#[ignore = "needs a real capture and rocprofv3's folder for it"]
fn waits_and_states_equal_rocprofv3s() {
    let corpus = env::var("WAVELENS_CORPUS").unwrap();
    let raw = format!("{corpus}/att/gfx950-wave_gemm_perf/input");
    let theirs =
        Path::new(&corpus).join("viewer/gfx950-wave_gemm_perf/ui_output_agent_32617_dispatch_3");
    let out = tempfile::tempdir().unwrap();
    streams(&mut wavelens(out.path(), &["att", &raw, "-o", "."]), 0);
    let ours = out.path().join(theirs.file_name().unwrap());
    let (mut waves, mut states) = (0, 0);
    for entry in fs::read_dir(&theirs).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if name.starts_with("wstates") {
            assert_eq!(json(&ours.join(&name)), json(&theirs.join(&name)), "{name}");
            states += 1;
        } else if name.contains("_wv") {
            assert_eq!(waits(&ours, &name), waits(&theirs, &name), "{name}");
            waves += 1;
        }
    }
    assert!(waves > 0 && states > 0);
}
