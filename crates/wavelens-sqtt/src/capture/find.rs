//! Groups files into dispatches.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavelens_code::CodeLibrary;
use wavelens_core::Note;
use wavelens_inputs::AtPath;

use super::names::{TraceName, folder_numbers, has_extension, is_named};
use super::{Dispatch, EngineFile, code};
use crate::Error;
use crate::decode::read_header;
use crate::viewer::{Folder, INDEX, shader_data_numbers};

/// By folder and prefix; then by agent and dispatch; then by engine.
type Captures = BTreeMap<(PathBuf, String), BTreeMap<(u64, u64), BTreeMap<u32, EngineFile>>>;

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

/// The dispatches among `files`, in order of capture, agent and number.
///
/// A raw trace is preferred to the viewer folder that was made from it. A file that cannot be
/// used gives a note and is skipped.
pub fn find_dispatches(files: &[PathBuf], notes: &mut Vec<Note>) -> Vec<Dispatch> {
    let captures = find_captures(files, notes);
    let indexes = files.iter().filter(|path| is_named(path, INDEX));
    let opened = indexes.clone().map(|index| Folder::open(folder_of(index)));
    let mut folders: Vec<Folder> =
        opened.filter_map(|folder| folder.map_err(|e| notes.push(skipped(&e))).ok()).collect();
    folders.extend(folders_without_index(files));
    folders.retain(|folder| captures.is_empty() || !folder.is_ours());

    // Code that lies beside no trace was given for the sake of the one capture, if there is one.
    let taken: BTreeSet<&Path> =
        captures.keys().map(|(folder, _)| &**folder).chain(indexes.map(|i| folder_of(i))).collect();
    let is_loose = |path: &&PathBuf| code::is_code(path) && !taken.contains(folder_of(path));
    let loose: Vec<PathBuf> = files.iter().filter(is_loose).cloned().collect();

    let mut dispatches = Vec::new();
    for ((place, prefix), traces) in &captures {
        let mut decoded: Vec<_> =
            traces.keys().map(|&numbers| take_folder(&mut folders, place, numbers)).collect();
        let is_alone = captures.keys().filter(|(other, _)| other == place).count() == 1;
        let mut library = code::library(prefix, is_alone, &code::files_in(place), notes);
        if library.is_empty() {
            let mut elsewhere: Vec<_> =
                decoded.iter().flatten().map(Folder::listing_path).collect();
            elsewhere.extend(loose.iter().filter(|_| captures.len() == 1).cloned());
            let names = library.name_tables([]);
            library = code::library(prefix, true, &elsewhere, notes);
            library.add_name_tables(names);
        }
        let library = Arc::new(library);
        for ((&(agent, number), engines), folder) in traces.iter().zip(decoded.drain(..)) {
            let (capture, library) = (place.join(prefix), Arc::clone(&library));
            let engines = engines.values().cloned().collect();
            dispatches.push(Dispatch {
                agent,
                number,
                capture,
                engines,
                library,
                folder,
                is_raw: true,
            });
        }
    }
    let first_decoded = dispatches.len();
    for folder in folders {
        dispatches.extend(
            decoded_dispatch(folder, &loose, notes).map_err(|error| notes.push(skipped(&error))),
        );
    }
    dispatches[first_decoded..].sort_by_key(|d| (d.capture.clone(), d.agent, d.number));
    dispatches
}

fn skipped(error: &Error) -> Note {
    Note::new("trace_skipped", format!("skipped {error}"))
}

/// Shader data can be read without the index that lists it.
fn folders_without_index(files: &[PathBuf]) -> Vec<Folder> {
    let mut by_folder: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
    for path in files.iter().filter(|path| shader_data_numbers(path).is_some()) {
        by_folder.entry(folder_of(path)).or_default().push(path);
    }
    for index in files.iter().filter(|path| is_named(path, INDEX)) {
        by_folder.remove(folder_of(index));
    }
    by_folder.iter().map(|(folder, files)| Folder::of_shader_data(folder, files)).collect()
}

fn find_captures(files: &[PathBuf], notes: &mut Vec<Note>) -> Captures {
    let mut captures = Captures::new();
    for path in files.iter().filter(|path| has_extension(path, &["att"])) {
        let mut skip = |why: &str| {
            notes.push(Note::new("trace_skipped", format!("skipped {}: {why}", path.display())))
        };
        let Some(name) = TraceName::of(path) else {
            skip(
                "its name has no engine number; expected <prefix>_<agent>_shader_engine_<n>_<dispatch>.att",
            );
            continue;
        };
        match engine_file(path, name.engine) {
            Ok(engine) => {
                let capture =
                    captures.entry((folder_of(path).to_owned(), name.prefix)).or_default();
                let engines = capture.entry((name.agent, name.dispatch)).or_default();
                if engines.values().any(|other| other.generation != engine.generation) {
                    skip("its header names another GPU than the other engines' do");
                } else if engines.insert(name.engine, engine).is_some() {
                    skip("another file has the same numbers");
                }
            }
            Err(error) => notes.push(skipped(&error)),
        }
    }
    captures
}

fn engine_file(path: &Path, number: u32) -> Result<EngineFile, Error> {
    let file = File::open(path).at(path)?;
    let (bytes, mut start) = (file.metadata().at(path)?.len(), Vec::new());
    file.take(8).read_to_end(&mut start).at(path)?;
    Ok(EngineFile {
        number,
        path: path.to_owned(),
        bytes,
        generation: read_header(path, &start)?.1,
    })
}

/// rocprofv3 puts its viewer folder beside the raw traces, or a level above them.
fn take_folder(folders: &mut Vec<Folder>, traces_at: &Path, numbers: (u64, u64)) -> Option<Folder> {
    let is_near = |path: &Path| [traces_at, folder_of(traces_at)].contains(&folder_of(path));
    let at = folders
        .iter()
        .position(|folder| folder_numbers(folder.path()) == numbers && is_near(folder.path()))?;
    Some(folders.remove(at))
}

fn decoded_dispatch(
    mut folder: Folder,
    loose: &[PathBuf],
    notes: &mut Vec<Note>,
) -> Result<Dispatch, Error> {
    let engines = folder.load(notes)?;
    let mut library = CodeLibrary::default();
    library.add_listing(folder.listing().clone());
    let named = folder.path().canonicalize().at(folder.path())?;
    if folder.has_shader_data() && folder.listing().name_tables().0.is_empty() {
        let places = [code::files_in(&named), code::files_in(folder_of(&named)), loose.to_vec()];
        let found = places.iter().find_map(|files| code::name_tables(files, notes));
        library.add_name_tables(found.unwrap_or_default());
    }
    let ((agent, number), capture) = (folder_numbers(&named), folder_of(folder.path()).to_owned());
    Ok(Dispatch {
        agent,
        number,
        capture,
        engines,
        library: Arc::new(library),
        folder: Some(folder),
        is_raw: false,
    })
}
