//! One module for each command: its flags, and the call that runs it.

use crate::console::Console;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, console: &mut Console) -> anyhow::Result<()> {
        match self {}
    }
}
