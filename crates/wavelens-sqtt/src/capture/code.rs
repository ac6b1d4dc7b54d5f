//! Decides which code objects and listings belong to a capture.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use wavelens_code::{CodeLibrary, Listing, NameTables, object_id_in_name};
use wavelens_core::Note;
use wavelens_inputs::has_extension;

use super::names::{is_named, lowercase_name, object_prefix};
use crate::viewer::{LISTING, read_json};

const LOAD_ADDRESSES: &str = "load_addresses.json";

pub(super) fn is_code(path: &Path) -> bool {
    has_extension(path, &["out", "co", "hsaco"])
        || is_named(path, LISTING)
        || is_named(path, LOAD_ADDRESSES)
}

/// The code files in `folder`. A trace that is given alone still finds the code beside it.
pub(super) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder.join(".")).into_iter().flatten().flatten();
    let files = entries.map(|entry| folder.join(entry.file_name())).filter(|path| is_code(path));
    files.filter(|path| path.is_file()).collect::<BTreeSet<_>>().into_iter().collect()
}

/// The library of the traces named `prefix`, from the candidate `files`.
///
/// Several processes can share a folder, each with its own ids. So objects with another prefix
/// serve only if the traces are `alone` and have none of their own.
pub(super) fn library(
    prefix: &str,
    alone: bool,
    files: &[PathBuf],
    notes: &mut Vec<Note>,
) -> CodeLibrary {
    let mut by_prefix: BTreeMap<String, Vec<&PathBuf>> = BTreeMap::new();
    for path in files.iter().filter(|path| object_id_in_name(path).is_some()) {
        by_prefix.entry(object_prefix(path).unwrap_or_default()).or_default().push(path);
    }
    let only_set = by_prefix.values().next().filter(|_| alone && by_prefix.len() == 1);
    let mut objects = by_prefix.get(prefix).or(only_set).cloned().unwrap_or_default();
    let has_listing = files.iter().any(|path| is_named(path, LISTING));
    if objects.is_empty() && !has_listing {
        objects = files.iter().filter(|path| has_extension(path, &["co", "hsaco"])).collect();
        objects.retain(|path| object_id_in_name(path).is_none());
        if objects.len() > 1 {
            let advice =
                "name each <prefix>_<gfx>_code_object_id_<n>.out, with the id that the trace uses";
            let text =
                format!("{} code objects have no id and are skipped; {advice}", objects.len());
            notes.push(Note::new("code_object_skipped", text));
            objects.clear();
        }
    }
    let mut library = CodeLibrary::default();
    for path in &objects {
        notes.extend(library.add_object(object_id_in_name(path), path).err());
    }
    for path in files {
        let added = if is_named(path, LISTING) {
            Listing::open(path)
                .map(|listing| library.add_listing(listing))
                .map_err(crate::Error::from)
        } else if is_named(path, LOAD_ADDRESSES) {
            read_json(path).map(|bases| add_load_bases(&mut library, &objects, bases))
        } else {
            Ok(())
        };
        notes.extend(
            added.err().map(|error| Note::new("code_file_skipped", format!("skipped {error}"))),
        );
    }
    library
}

/// The name tables of the code objects among `files`, if they have any and are of one process.
pub(super) fn name_tables(files: &[PathBuf], notes: &mut Vec<Note>) -> Option<NameTables> {
    let objects: Vec<_> =
        files.iter().filter(|path| object_id_in_name(path).is_some()).cloned().collect();
    let library = library("", true, &objects, notes);
    let tables = library.name_tables([]);
    notes.extend(library.notes());
    (!tables.0.is_empty()).then_some(tables)
}

/// A number, or a string of hexadecimal digits after `0x`.
#[derive(Deserialize)]
#[serde(try_from = "serde_json::Value")]
struct Address(u64);

impl TryFrom<serde_json::Value> for Address {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        let hexadecimal = || {
            let text = value.as_str()?.trim().to_ascii_lowercase();
            u64::from_str_radix(text.strip_prefix("0x")?, 16).ok()
        };
        let expected = || format!("{value} is no address; expected a whole number or \"0x...\"");
        value.as_u64().or_else(hexadecimal).map(Self).ok_or_else(expected)
    }
}

fn add_load_bases(
    library: &mut CodeLibrary,
    objects: &[&PathBuf],
    bases: BTreeMap<PathBuf, Address>,
) {
    let by_name: BTreeMap<_, _> =
        bases.iter().map(|(name, base)| (lowercase_name(name), base.0)).collect();
    for path in objects {
        if let (Some(id), Some(&base)) =
            (object_id_in_name(path), by_name.get(&lowercase_name(path)))
        {
            library.add_load_base(id, base);
        }
    }
}
