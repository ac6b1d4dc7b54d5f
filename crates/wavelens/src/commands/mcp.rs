//! `wavelens mcp`

use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Serve these answers by the Model Context Protocol, on stdin and stdout
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  wavelens mcp\n  wavelens mcp profile/ ~/.triton/cache")]
pub struct Args {
    /// The only folders that it may read. Relative paths in calls start at the first
    #[arg(default_value = ".", value_name = "FOLDER")]
    folders: Vec<PathBuf>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        wavelens_mcp::serve(&self.folders, NonZeroUsize::new(rayon::current_num_threads()))
    }
}
