//! Times `wavelens report` against `wavelens summary`, and gives the size of each page.
//!
//! ```sh
//! cargo bench --bench report -- CAPTURE...
//! cargo bench --bench report -- --grow MEGABYTES CAPTURE...
//! ```
//!
//! With `--grow`, the largest engine of each thread trace is repeated up to that size.

mod common;
#[path = "att/grow.rs"]
mod grow;

use std::io::{self, Write};

use self::grow::Grown;

const WAVELENS: &str = env!("CARGO_BIN_EXE_wavelens");

fn main() -> anyhow::Result<()> {
    let arguments = common::arguments();
    let (megabytes, captures) = match &arguments[..] {
        [flag, megabytes, captures @ ..] if flag == "--grow" => {
            (Some(megabytes.parse::<usize>()?), captures)
        }
        captures => (None, captures),
    };
    for capture in captures {
        let scratch = tempfile::tempdir()?;
        let (grown, page) = (scratch.path().join("grown"), scratch.path().join("report.html"));
        if let Some(megabytes) = megabytes {
            Grown::from(capture, megabytes * 1_000_000)?.write(&grown, 1)?;
        }
        let input = if megabytes.is_some() { grown.to_string_lossy() } else { capture.into() };
        let out = page.to_string_lossy();
        let runs = [
            ("summary", vec![WAVELENS, "summary", &input]),
            ("report", vec![WAVELENS, "report", &input, "-o", &out]),
        ];
        common::compare(capture, if megabytes.is_some() { 1 } else { 5 }, &runs)?;
        writeln!(io::stdout(), "  the page has {:.2} MB", page.metadata()?.len() as f64 / 1e6)?;
    }
    Ok(())
}
