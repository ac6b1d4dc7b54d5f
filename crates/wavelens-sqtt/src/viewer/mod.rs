//! The folder of JSON files that rocprofv3 writes for AMD's Compute Viewer, and its stats CSV.

mod events;
mod folder;
mod kernels;
mod replay;
pub(crate) mod write;

use std::path::Path;

use serde::de::DeserializeOwned;

pub(crate) use self::folder::Folder;
pub use self::folder::source_snapshots;
pub use self::write::is_source_file;
use crate::Error;

/// The file that lists the others, and makes a folder a viewer folder.
pub(crate) const INDEX: &str = "filenames.json";
const LISTING: &str = "code.json";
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
    let numbers = path.file_name()?.to_str()?.strip_prefix("shaderdata_")?.strip_suffix(".json")?;
    let (engine, number) = numbers.split_once('_')?;
    Some((engine.parse().ok()?, number.parse().ok()?))
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    serde_json::from_str(&wavelens_inputs::read_text(path)?)
        .map_err(|cause| Error::Json { path: path.to_owned(), cause })
}
