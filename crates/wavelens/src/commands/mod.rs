//! One module for each command: its flags, and the call that runs it.

mod digest;

use crate::console::Console;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Turn a timeline trace (PyTorch, JAX, rocprofv3, rpd, frames) into one page
    Digest(digest::Args),
}

impl Command {
    pub fn run(self, console: &mut Console) -> anyhow::Result<()> {
        match self {
            Self::Digest(args) => digest::run(args, console),
        }
    }
}
