//! Decides which code objects and listings belong to a capture.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use wavelens_code::{CodeLibrary, Listing, NameTables};
use wavelens_core::Note;
use wavelens_inputs::{InputFile, Kind};

use crate::notes;
use crate::viewer::read_json;

pub(super) fn is_code(kind: Kind) -> bool {
    matches!(kind, Kind::CodeObject | Kind::Listing | Kind::LoadAddresses)
}

/// The library of the traces named `prefix`, from the candidate `files`.
///
/// Several processes can share a folder, each with its own ids. So objects with another prefix
/// serve only if the traces are `alone` and have none of their own.
pub(super) fn library(
    prefix: &str,
    alone: bool,
    files: &[InputFile],
    notes: &mut Vec<Note>,
) -> CodeLibrary {
    let objects = files.iter().filter(|file| file.kind() == Kind::CodeObject);
    let (numbered, unnumbered): (Vec<_>, _) = objects.partition(|it| it.code_object_id().is_some());
    let mut by_prefix: BTreeMap<&str, Vec<&InputFile>> = BTreeMap::new();
    numbered.into_iter().for_each(|file| by_prefix.entry(file.run().1).or_default().push(file));
    let only_set = by_prefix.values().next().filter(|_| alone && by_prefix.len() == 1);
    let mut objects = by_prefix.get(prefix).or(only_set).cloned().unwrap_or_default();
    if objects.is_empty() && !files.iter().any(|file| file.kind() == Kind::Listing) {
        // Which of several ran, only the trace can tell.
        objects = Some(unnumbered).filter(|all| all.len() == 1).unwrap_or_default();
    }
    let mut library = CodeLibrary::default();
    for &file in &objects {
        notes.extend(library.add_object(file.code_object_id(), file).err());
    }
    for file in files {
        let added = match file.kind() {
            Kind::Listing => {
                Listing::open(file).map(|it| library.add_listing(it)).map_err(Into::into)
            }
            Kind::LoadAddresses => {
                read_json(file).map(|it| add_load_bases(&mut library, &objects, it))
            }
            _ => Ok(()),
        };
        notes.extend(added.err().map(|error| notes::code_file_skipped(&error)));
    }
    library
}

/// The name tables of the code objects among `files`, if they have any and are of one process.
pub(super) fn name_tables(files: &[InputFile], notes: &mut Vec<Note>) -> Option<NameTables> {
    let objects: Vec<_> =
        files.iter().filter(|file| file.code_object_id().is_some()).cloned().collect();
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
    objects: &[&InputFile],
    bases: BTreeMap<PathBuf, Address>,
) {
    let name = |path: &PathBuf| InputFile::from(path).name().to_owned();
    let by_name: BTreeMap<_, _> = bases.iter().map(|(path, base)| (name(path), base.0)).collect();
    for file in objects {
        if let (Some(id), Some(&base)) = (file.code_object_id(), by_name.get(file.name())) {
            library.add_load_base(id, base);
        }
    }
}
