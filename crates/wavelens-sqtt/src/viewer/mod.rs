//! The folder of JSON files that rocprofv3 writes for AMD's Compute Viewer, and its stats CSV.

mod clock;
mod events;
mod folder;
mod index;
mod json;
mod kernels;
mod long_wave;
mod occupancy;
mod releases;
mod replay;
mod side_files;
mod sources;
mod table;
mod wave_file;
mod waves;
pub(crate) mod write;

pub(crate) use wavelens_inputs::names::{LISTING, VIEWER_INDEX as INDEX};

pub(crate) use self::folder::Folder;
pub(crate) use self::json::read_json;
pub use self::sources::source_snapshots;

const OCCUPANCY: &str = "occupancy.json";
const REALTIME: &str = "realtime.json";
const SNAPSHOTS: &str = "snapshots.json";

/// The viewer's version of the format.
const VERSION: &str = "3.0.0";
/// In the index of a folder that wavelens wrote.
const GENERATOR: &str = "wavelens";

fn counters_file(engine: u32) -> String {
    format!("se{engine}_perfcounter.json")
}
