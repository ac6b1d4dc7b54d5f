//! One module for each command: its flags, and the call that runs it.

mod att;
mod communication;
mod counters;
mod demo;
mod diff;
mod digest;
mod export;
mod format;
mod hotspots;
mod isa;
mod markers;
mod mcp;
mod ops;
mod report;
mod samples;
mod schema;
mod selection;
mod shell;
mod specs;
mod summary;
mod whatif;

pub use self::diff::TooSlow;
pub use self::selection::SelectionFlags;
use crate::console::Console;

#[derive(clap::Subcommand)]
pub enum Command {
    Summary(summary::Args),
    Hotspots(hotspots::Args),
    Whatif(whatif::Args),
    Diff(diff::Args),
    Report(report::Args),
    Att(att::Args),
    Markers(markers::Args),
    /// Turn hardware counters (rocprof-compute, rocprofv3 --pmc) into metrics and a roofline
    #[command(visible_alias = "analyze")]
    Counters(Box<counters::Flags>),
    /// Turn a timeline trace (PyTorch, JAX, rocprofv3, rpd, frames) into one page
    Digest(digest::Args),
    Ops(ops::Args),
    Samples(samples::Args),
    Isa(isa::Args),
    Export(export::Args),
    Mcp(mcp::Args),
    Demo(demo::Args),
    Schema(schema::Args),
    Completions(shell::Completions),
    Man(shell::Man),
}

impl Command {
    pub fn run(self, console: &mut Console) -> anyhow::Result<()> {
        match self {
            Self::Summary(args) => args.run(console),
            Self::Hotspots(args) => args.run(console),
            Self::Whatif(args) => args.run(console),
            Self::Diff(args) => args.run(console),
            Self::Att(args) => args.run(console),
            Self::Counters(flags) => counters::run(&flags, console),
            Self::Digest(args) => digest::run(args, console),
            Self::Markers(args) => args.run(console),
            Self::Ops(args) => args.run(console),
            Self::Report(args) => args.run(console),
            Self::Samples(args) => args.run(console),
            Self::Isa(args) => args.run(console),
            Self::Export(args) => args.run(console),
            Self::Mcp(args) => args.run(),
            Self::Demo(args) => args.run(console),
            Self::Schema(args) => args.run(console),
            Self::Completions(args) => args.run(console),
            Self::Man(args) => args.run(),
        }
    }
}
