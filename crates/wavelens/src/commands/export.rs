//! `wavelens export`

use std::env;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{bail, ensure};
use clap::ValueEnum;
use wavelens_core::{counted, number, scratch};
use wavelens_export::{Destination, Partition, Written};
use wavelens_output::escape;

use super::selection::SelectionFlags;
use crate::console::{Console, is_stdout};

const DATABASE_EXTENSIONS: [&str; 3] = ["db", "sqlite", "sqlite3"];

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// One file: rocprof-compute's analysis database, with tables of our own
    #[value(alias = "db")]
    Sqlite,
    /// A folder: the same tables, and every single instruction, sample and event
    Parquet,
}

/// Write any capture as SQLite (AMD's Optiq, SQL) or Parquet (data frames, Spark)
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wavelens export workloads/app/MI300X -o app.db
  wavelens export profile -o data --format parquet
  wavelens export rank3.json -o data --partition rank=3")]
pub struct Args {
    /// Files or folders with thread traces, counters, PC samples or timelines
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// The database file, or the dataset's folder. Only an earlier export is replaced
    #[arg(short, long, value_name = "OUT")]
    out: PathBuf,

    /// [default: sqlite for a name that ends in .db, parquet with --partition]
    #[arg(long)]
    format: Option<Format>,

    /// Write only this partition of a Parquet dataset, as in rank=3
    #[arg(long, value_name = "KEY=VALUE")]
    partition: Option<Partition>,

    #[command(flatten)]
    selection: SelectionFlags,
}

impl Args {
    pub fn run(self, console: &mut Console) -> anyhow::Result<()> {
        let mut destination = self.destination()?;
        // SQLite needs a file in which it can seek.
        let mut piped = None;
        if is_stdout(&self.out) && matches!(destination, Destination::Sqlite(_)) {
            ensure!(!io::stdout().is_terminal(), "a database is not text; pipe or redirect it");
            let folder = piped.insert(scratch::Folder::new_in(&env::temp_dir())?);
            destination = Destination::Sqlite(folder.path().join("export.db"));
        }
        destination.check()?;
        let rows = console.open(&self.paths)?.rows(&self.selection.selection())?;
        let written = destination.write(|tables| rows.write(tables))?;
        match piped {
            Some(_) => _ = io::copy(&mut File::open(&written.path)?, console.out())?,
            None => report(&written, console)?,
        }
        console.notes(&written.notes);
        Ok(())
    }

    fn destination(&self) -> anyhow::Result<Destination> {
        let extension = self.out.extension().unwrap_or_default();
        let is_database = is_stdout(&self.out)
            || DATABASE_EXTENSIONS.iter().any(|it| extension.eq_ignore_ascii_case(it));
        let implied = self.partition.as_ref().map(|_| Format::Parquet);
        match (self.format.or(is_database.then_some(Format::Sqlite)).or(implied), &self.partition) {
            (Some(Format::Sqlite), None) => Ok(Destination::Sqlite(self.out.clone())),
            (Some(Format::Sqlite), Some(_)) => {
                bail!("a database has no partitions; give -o a folder, with --format parquet")
            }
            (Some(Format::Parquet), partition) => {
                Ok(Destination::Parquet(self.out.clone(), partition.clone()))
            }
            (None, _) => bail!(
                "{}: the name does not tell the format; end it in .db, or add --format parquet",
                self.out.display()
            ),
        }
    }
}

fn report(Written { path, rows, .. }: &Written, console: &mut Console) -> io::Result<()> {
    let (out, path) = (console.out(), path.to_string_lossy());
    writeln!(
        out,
        "Wrote {} with rows to {}",
        counted(rows.len(), "table"),
        escape::terminal(&path)
    )?;
    rows.iter()
        .try_for_each(|(table, rows)| writeln!(out, "{:>13}  {table}", number::grouped(*rows)))
}
