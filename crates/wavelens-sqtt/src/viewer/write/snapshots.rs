//! Copies of the source files, which the viewer shows beside the listing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::output::Destination;
use crate::viewer::SNAPSHOTS;
use crate::{Dispatch, Error, Totals};

/// A capture can name any path and the folder is made for sharing, so only source is copied.
const SOURCE_EXTENSIONS: [&str; 26] = [
    "c", "cc", "cl", "cpp", "cu", "cuh", "cxx", "f", "f90", "h", "hh", "hip", "hpp", "hxx", "inc",
    "inl", "jl", "ll", "mlir", "mojo", "py", "rs", "s", "tcc", "ttgir", "ttir",
];
const LARGEST_SOURCE_BYTES: u64 = 16 << 20;
/// Deeper paths would not fit the nesting that JSON readers allow.
const DEEPEST_PATH: usize = 100;

/// The source file `original` on this machine. A relative path starts at the capture's folder.
fn local_source(original: &str, dispatch: &Dispatch) -> Option<PathBuf> {
    // Links are resolved first, so that none can disguise a file.
    let path = dispatch.engines[0].path.parent()?.join(original).canonicalize().ok()?;
    is_source_file(&path).then_some(path)
}

/// Whether `path` is a file of source code, by its extension and size.
pub fn is_source_file(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    SOURCE_EXTENSIONS.contains(&&*extension)
        && path.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_SOURCE_BYTES)
}

/// Copies the files that the listing names, and returns those that came from outside the capture.
///
/// A copy that came with the capture is preferred, as the original may have changed since.
pub(super) fn write_snapshots(
    folder: &Destination,
    dispatch: &Dispatch,
    totals: &Totals,
) -> Result<Vec<PathBuf>, Error> {
    let frames = totals.lines().flat_map(|(line, _)| line.source.frames());
    let originals: BTreeSet<&str> = frames.map(|frame| frame.file.as_str()).collect();
    let captured: BTreeMap<String, PathBuf> = dispatch.source_snapshots().into_iter().collect();
    let (mut tree, mut copied, mut local) = (Map::new(), 0, Vec::new());
    for original in originals {
        let parts: Vec<_> =
            Path::new(original).iter().map(|part| part.to_string_lossy().into_owned()).collect();
        let Some(from) =
            captured.get(original).cloned().or_else(|| local_source(original, dispatch))
        else {
            continue;
        };
        let (Some((name, parents)), Ok(text)) = (parts.split_last(), fs::read(&from)) else {
            continue;
        };
        let node = parents.iter().try_fold(&mut tree, |node, parent| {
            node.entry(parent).or_insert_with(|| Map::new().into()).as_object_mut()
        });
        if let Some(node) = node.filter(|_| parts.len() <= DEEPEST_PATH) {
            let copy = format!("source_{copied}_{name}");
            folder.write(&copy, |out| out.write_all(&text))?;
            node.insert(name.clone(), Value::String(copy));
            copied += 1;
            local.extend((!captured.contains_key(original)).then_some(from));
        }
    }
    if copied > 0 {
        folder.write(SNAPSHOTS, |out| Ok(serde_json::to_writer(out, &tree)?))?;
    }
    Ok(local)
}
