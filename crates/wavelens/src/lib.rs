//! The command line: arguments in, one library call, exit status out. It is a library so that the
//! Python module can run the same commands.

mod commands;
mod console;
pub mod embedded;
mod help;
#[cfg(unix)]
mod signals;
mod version;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::Path;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser};

use crate::commands::{Command, TooSlow};
use crate::console::Console;

/// The exit status for unusable input or flags.
const UNUSABLE: u8 = 2;

/// Reads what AMD's GPU profilers leave on disk and says why a kernel is slow.
#[derive(Parser)]
#[command(
    version,
    disable_version_flag = true,
    arg_required_else_help = true,
    max_term_width = 100
)]
#[command(
    override_usage = "wavelens <COMMAND> [OPTIONS]\n       wavelens <PATH>...    (short for summary)"
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    /// Print the version
    #[arg(short = 'V', long)]
    version: bool,

    /// With --version, also say which disassembler serves which GPUs
    #[arg(long, requires = "version")]
    verbose: bool,

    /// Use at most N threads [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

/// A path where a command should be means `summary`. Any other word may be a misspelt command.
fn parse(mut arguments: Vec<OsString>) -> Cli {
    let matches = help::grouped(Cli::command()).try_get_matches_from(&arguments);
    matches.and_then(|it| Cli::from_arg_matches(&it)).unwrap_or_else(|error| {
        let word = error.get(ContextKind::InvalidSubcommand).map(ToString::to_string);
        let is_path = word.is_some_and(|word| {
            word == "-" || word.contains(['/', '.']) || Path::new(&word).exists()
        });
        if error.kind() != ErrorKind::InvalidSubcommand || !is_path {
            error.exit();
        }
        arguments.insert(1, "summary".into());
        Cli::parse_from(arguments)
    })
}

fn run(cli: Cli, console: &mut Console) -> anyhow::Result<()> {
    #[cfg(unix)]
    signals::clean_up_on_interrupt()?;
    let threads = cli.threads.map_or(0, NonZeroUsize::get);
    rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?;
    match cli.command {
        _ if cli.version => version::write(console.out(), cli.verbose)?,
        Some(command) => command.run(console)?,
        None => anyhow::bail!("name a command or a path; --help lists the commands"),
    }
    Ok(console.out().flush()?)
}

/// Runs the program, once in a process, and returns its exit status. Its name leads the `arguments`.
pub fn main(arguments: Vec<OsString>) -> u8 {
    let cli = parse(arguments);
    let mut console = Console::new();
    match run(cli, &mut console) {
        Ok(()) => 0,
        Err(error) if error.is::<TooSlow>() => {
            console.error(&error);
            1
        }
        Err(_) if console.is_closed() => 0,
        Err(error) => {
            console.error(&error);
            UNUSABLE
        }
    }
}
