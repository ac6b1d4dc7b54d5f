//! The folder of JSON files that rocprofv3 writes for AMD's Compute Viewer, and its stats CSV.

mod events;
mod files;
mod folder;
mod index;
mod json;
mod kernels;
mod replay;
mod sources;
pub(crate) mod write;

use std::path::Path;

pub(crate) use self::folder::Folder;
pub(crate) use self::json::read_json;
pub use self::sources::{is_source_file, source_snapshots};

/// The file that lists the others, and makes a folder a viewer folder.
pub(crate) const INDEX: &str = "filenames.json";
pub(crate) const LISTING: &str = "code.json";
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

/// The engine and the file's number in the name `shaderdata_<engine>_<n>.json`.
pub(crate) fn shader_data_numbers(path: &Path) -> Option<(u32, u32)> {
    let name = path.file_name()?.to_str()?.to_ascii_lowercase();
    let numbers = name.strip_prefix("shaderdata_")?.strip_suffix(".json")?;
    let (engine, number) = numbers.split_once('_')?;
    Some((engine.parse().ok()?, number.parse().ok()?))
}
