//! Times `wavelens export` in both formats, beside `summary`, which reads the same and writes nothing.
//!
//! ```sh
//! cargo bench --bench export -- CAPTURE...
//! ```

mod common;

use std::fs::{self, File};
use std::io::{self, Write};

use parquet::file::metadata::ParquetMetaDataReader;

const ROUNDS: usize = 3;

fn main() -> anyhow::Result<()> {
    let wavelens = env!("CARGO_BIN_EXE_wavelens");
    for capture in &common::arguments() {
        let folder = tempfile::tempdir()?;
        let dataset = folder.path().to_string_lossy();
        let database = format!("{dataset}/export.db");
        let runs = [
            ("summary", vec![wavelens, "summary", capture]),
            ("SQLite", vec![wavelens, "export", capture, "-o", &database]),
            ("Parquet", vec![wavelens, "export", capture, "-o", &dataset, "--format", "parquet"]),
        ];
        common::compare(capture, ROUNDS, &runs)?;

        let mut out = io::stdout().lock();
        writeln!(out, "  export.db: {:.0} MB", fs::metadata(&database)?.len() as f64 / 1e6)?;
        for entry in fs::read_dir(folder.path().join("tables"))? {
            let entry = entry?;
            let footer =
                ParquetMetaDataReader::new().parse_and_finish(&File::open(entry.path())?)?;
            let (rows, mb) =
                (footer.file_metadata().num_rows(), entry.metadata()?.len() as f64 / 1e6);
            if rows >= 100_000 {
                writeln!(out, "  {}: {rows} rows, {mb:.0} MB", entry.file_name().display())?;
            }
        }
    }
    Ok(())
}
