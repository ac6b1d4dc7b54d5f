//! Runs commands inside another program, which gets what they would print.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use wavelens_api::Cache;
use wavelens_api::tables::Rows;

use crate::commands::{Command, SelectionFlags};
use crate::console::Console;
pub use crate::console::Printed;

/// What the program would have said before it exited.
#[derive(Debug)]
pub struct Failure {
    /// The error.
    pub message: String,
    /// What was skipped on the way to it.
    pub notes: Vec<String>,
}

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        let notes = error.downcast_ref().into_iter().flat_map(wavelens_api::Error::notes);
        let message = match error.downcast_ref::<clap::Error>().map(ToString::to_string) {
            // The paragraphs after the first are about the command line.
            Some(all) => all.trim_start_matches("error: ").split("\n\n").take(1).collect(),
            None => format!("{error:#}"),
        };
        Self { message, notes: notes.map(|note| note.message.clone()).collect() }
    }
}

#[derive(Parser)]
#[command(no_binary_name = true)]
struct Call {
    #[command(subcommand)]
    command: Command,
}

#[derive(Parser)]
#[command(no_binary_name = true)]
struct Choice {
    paths: Vec<PathBuf>,
    #[command(flatten)]
    selection: SelectionFlags,
}

/// Runs one command once for each of `forms`, which differ only in the format that they ask for.
/// Captures come from `cache`, so that only the first run reads them.
pub fn run(cache: &'static Cache, forms: &[Vec<OsString>]) -> Result<Vec<Printed>, Failure> {
    let mut console = Console::embedded(cache);
    let run = |arguments| {
        Call::try_parse_from(arguments)?.command.run(&mut console)?;
        Ok(console.take_printed())
    };
    forms.iter().map(run).collect()
}

/// The rows that `export` would write, given these paths and flags.
pub fn rows(cache: &Cache, arguments: &[OsString]) -> Result<Rows, Failure> {
    let Choice { paths, selection } = Choice::try_parse_from(arguments)?;
    Ok(cache.open(paths)?.rows(&selection.selection())?)
}
