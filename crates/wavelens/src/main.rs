//! The command line: arguments in, one library call, exit status out.

mod commands;
mod console;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::console::Console;

/// The exit status for unusable input or flags.
const UNUSABLE: u8 = 2;

/// Reads what AMD's GPU profilers leave on disk and says why a kernel is slow.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Use at most N threads [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

fn run(cli: Cli, console: &mut Console) -> anyhow::Result<()> {
    let threads = cli.threads.map_or(0, NonZeroUsize::get);
    rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?;
    cli.command.run(console)?;
    Ok(console.out().flush()?)
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let mut console = Console::new();
    match run(cli, &mut console) {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) if console.is_closed() => ExitCode::SUCCESS,
        Err(error) => {
            console.error(&error);
            ExitCode::from(UNUSABLE)
        }
    }
}
