//! Groups files into dispatches.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use wavelens_code::ListingCache;
use wavelens_core::{AtPath, Note};
use wavelens_inputs::names::TraceName;
use wavelens_inputs::stream::read_head;
use wavelens_inputs::{Folder as Files, InputFile, Inventory, Kind};

use super::Dispatch;
use super::code::{self, is_code};
use super::libraries::{Libraries, distinct_listings};
use crate::decode::read_header;
use crate::viewer::Folder;
use crate::{EngineFile, Error, notes};

/// An agent and a dispatch.
type Numbers = (u64, u64);

/// Whether the dispatch with a number is wanted.
type IsWanted<'a> = &'a (dyn Fn(u64) -> bool + Sync);

/// The raw traces of one run.
struct Capture<'a> {
    first_file: &'a InputFile,
    /// By engine. A dispatch that is not wanted has none.
    traces: BTreeMap<Numbers, BTreeMap<u32, EngineFile>>,
}

/// The dispatches of `inventory`, in order of capture, agent and number.
///
/// A raw trace is preferred to the viewer folder that was made from it. A file that cannot be
/// used gives a note and is skipped.
pub fn find_dispatches(inventory: &Inventory, notes: &mut Vec<Note>) -> Vec<Dispatch> {
    find_numbered_dispatches(inventory, &[], notes)
}

/// Those that have one of these `numbers`, or all if there are none. The traces of the others are
/// not opened.
pub fn find_numbered_dispatches(
    inventory: &Inventory,
    numbers: &[u64],
    notes: &mut Vec<Note>,
) -> Vec<Dispatch> {
    let is_wanted = &|number| numbers.is_empty() || numbers.contains(&number);
    let captures = find_captures(inventory, is_wanted, notes);
    // A raw trace may need the listing in the folder of another dispatch.
    let is_needed = |files: &Files| {
        numbers.is_empty()
            || !captures.is_empty()
            || real_place(files).map_or(true, |place| is_wanted(folder_numbers(place).1))
    };
    let mut folders = find_folders(inventory, is_needed, notes);
    folders.retain(|folder| captures.is_empty() || !folder.is_ours());
    let mut folders = Unclaimed::new(folders);

    // Code that lies beside no trace was given for the sake of the one capture, if there is one.
    let files = inventory.files().iter();
    let indexes = files.clone().filter(|file| matches!(file.kind(), Kind::ViewerIndex { .. }));
    let places = captures.keys().map(|run| run.0).chain(indexes.map(|it| it.folder().path()));
    let taken: foldhash::HashSet<&Path> = places.collect();
    let is_loose =
        |file: &&InputFile| is_code(file.kind()) && !taken.contains(file.folder().path());
    let loose: Vec<InputFile> = files.filter(is_loose).cloned().collect();

    let mut dispatches = raw_dispatches(captures, &mut folders, &loose, notes);
    let mut decoded =
        decoded_dispatches(folders.all.into_iter().flatten().collect(), is_wanted, &loose, notes);
    decoded.sort_by(|a, b| (&a.capture, a.agent, a.number).cmp(&(&b.capture, b.agent, b.number)));
    dispatches.extend(decoded);
    super::builds::offer(inventory, &dispatches, notes);
    notes.par_extend(dispatches.par_iter().filter_map(|it| it.folder.as_ref()?.sources_note()));
    dispatches
}

fn raw_dispatches(
    captures: BTreeMap<(&Path, &str), Capture<'_>>,
    folders: &mut Unclaimed,
    loose: &[InputFile],
    notes: &mut Vec<Note>,
) -> Vec<Dispatch> {
    let loose = if captures.len() == 1 { loose } else { &[] };
    let places = Vec::from_iter(captures.keys().map(|run| run.0));
    let shared = BTreeSet::from_iter(places.windows(2).filter(|it| it[0] == it[1]).map(|it| it[0]));
    let (mut dispatches, mut code_files) = (Vec::new(), BTreeMap::new());
    for ((place, prefix), Capture { first_file, traces }) in captures {
        let beside = first_file.path().parent().unwrap_or(place);
        let decoded = |(numbers, engines)| (numbers, engines, folders.take(beside, numbers));
        let mut traces: Vec<(_, BTreeMap<_, _>, _)> = traces.into_iter().map(decoded).collect();
        let lacks_folder = traces.iter().any(|it| !it.1.is_empty() && it.2.is_none());
        let listed = traces.iter().filter(|it| lacks_folder || !it.1.is_empty());
        let listings = Vec::from_iter(listed.filter_map(|it| it.2.as_ref()?.listing_file()));
        traces.retain(|(_, engines, _)| !engines.is_empty());
        if traces.is_empty() {
            continue;
        }
        // A trace that is given alone still finds the code beside it.
        let files = code_files.entry(place).or_insert_with(|| first_file.folder().files(is_code));
        let mut library = code::library(prefix, !shared.contains(place), files, notes);
        if library.is_empty() {
            let names = library.name_tables([]);
            library =
                code::library(prefix, true, &[&distinct_listings(listings), loose].concat(), notes);
            library.add_name_tables(names);
        } else {
            listings.into_iter().for_each(|file| library.add_spare_listing(file));
        }
        let library = Arc::new(library);
        dispatches.extend(traces.into_iter().map(|((agent, number), engines, folder)| {
            let (capture, library) = (beside.join(prefix), Arc::clone(&library));
            let engines = engines.into_values().collect();
            Dispatch { agent, number, capture, engines, library, folder }
        }));
    }
    dispatches
}

fn decoded_dispatches(
    folders: Vec<Folder>,
    is_wanted: IsWanted<'_>,
    loose: &[InputFile],
    notes: &mut Vec<Note>,
) -> Vec<Dispatch> {
    let listings = ListingCache::default();
    let load = |mut folder: Folder, notes: &mut Vec<Note>| -> Result<_, Error> {
        let place = real_place(&folder.files)?.to_owned();
        if !is_wanted(folder_numbers(&place).1) {
            return Ok(None);
        }
        Ok(Some((folder.load(&listings, notes)?, folder, place)))
    };
    let loaded = folders.into_par_iter().map(|folder| {
        let mut notes = Vec::new();
        (load(folder, &mut notes).map_err(|it| notes.push(notes::trace_skipped(&it))), notes)
    });
    let (mut dispatches, mut libraries) = (Vec::new(), Libraries::new(loose));
    for (loaded, own_notes) in loaded.collect::<Vec<_>>() {
        notes.extend(own_notes);
        let Ok(Some((engines, folder, place))) = loaded else { continue };
        let (agent, number) = folder_numbers(&place);
        let capture = folder_of(folder.files.path()).to_owned();
        let library = libraries.of(&folder, folder_of(&place), notes);
        dispatches.push(Dispatch {
            agent,
            number,
            capture,
            engines,
            library,
            folder: Some(folder),
        });
    }
    dispatches
}

/// The path of a folder without links, so that `.` too has a name.
fn real_place(files: &Files) -> Result<&Path, Error> {
    Ok(files.real_location().at(files.path())?)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

fn find_folders(
    inventory: &Inventory,
    is_needed: impl Fn(&Files) -> bool + Sync,
    notes: &mut Vec<Note>,
) -> Vec<Folder> {
    // Shader data can be read without the index that lists it.
    let mut unlisted: BTreeMap<&Path, Vec<&InputFile>> = BTreeMap::new();
    for file in inventory.of_kind(Kind::ShaderData) {
        unlisted.entry(file.folder().path()).or_default().push(file);
    }
    let mut indexes = Vec::new();
    for index in inventory.files() {
        let Kind::ViewerIndex { has_trace, .. } = index.kind() else { continue };
        unlisted.remove(index.folder().path());
        indexes.extend(has_trace.then_some(index));
    }
    let needed = indexes.into_par_iter().filter(|index| is_needed(index.folder()));
    let mut folders = Vec::new();
    for opened in needed.map(Folder::open).collect::<Vec<_>>() {
        folders.extend(opened.map_err(|error| notes.push(notes::trace_skipped(&error))));
    }
    folders.extend(unlisted.values().map(|files| Folder::of_shader_data(files)));
    folders
}

fn find_captures<'a>(
    inventory: &'a Inventory,
    is_wanted: IsWanted<'_>,
    notes: &mut Vec<Note>,
) -> BTreeMap<(&'a Path, &'a str), Capture<'a>> {
    let files = Vec::from_iter(inventory.of_kind(Kind::ThreadTrace));
    let opened = files.par_iter().map(|file| {
        let name = TraceName::of(file.name())?;
        let engine = is_wanted(name.dispatch).then(|| engine_file(file, name.engine));
        Some((name, engine.transpose()))
    });
    let mut captures = BTreeMap::new();
    for (&file, opened) in files.iter().zip(opened.collect::<Vec<_>>()) {
        let mut skip = |why: &str| notes.push(notes::trace_skipped(&format!("{file}: {why}")));
        let Some((name, engine)) = opened else {
            skip(
                "its name has no engine number; expected <prefix>_<agent>_shader_engine_<n>_<dispatch>.att",
            );
            continue;
        };
        match engine {
            Ok(engine) => {
                let new = || Capture { first_file: file, traces: BTreeMap::new() };
                let capture = captures.entry(file.run()).or_insert_with(new);
                let engines = capture.traces.entry((name.agent, name.dispatch)).or_default();
                let Some(engine) = engine else { continue };
                if engines.values().any(|other| other.generation != engine.generation) {
                    skip("its header names another GPU than the other engines' do");
                } else if let Entry::Vacant(free) = engines.entry(name.engine) {
                    free.insert(engine);
                } else {
                    skip("another file has the same numbers");
                }
            }
            Err(error) => notes.push(notes::trace_skipped(&error)),
        }
    }
    captures
}

fn engine_file(file: &InputFile, number: u32) -> Result<EngineFile, Error> {
    Ok(EngineFile {
        number,
        path: file.path().to_owned(),
        bytes: file.bytes(),
        generation: read_header(file.path(), &read_head(file, 8)?)?.1,
        raw: Some(file.clone()),
    })
}

/// The viewer folders that no raw trace has been found for.
struct Unclaimed {
    all: Vec<Option<Folder>>,
    /// By the folder that holds them and by their numbers, their positions in `all`.
    places: BTreeMap<(Numbers, PathBuf), Vec<usize>>,
}

impl Unclaimed {
    fn new(folders: Vec<Folder>) -> Self {
        let mut places = BTreeMap::<_, Vec<_>>::new();
        for (at, path) in folders.iter().map(|folder| folder.files.path()).enumerate() {
            places.entry((folder_numbers(path), folder_of(path).to_owned())).or_default().push(at);
        }
        Self { all: folders.into_iter().map(Some).collect(), places }
    }

    /// rocprofv3 puts its viewer folder in its output folder, and the raw traces there or below it,
    /// as deep as the name after `-o` leads.
    fn take(&mut self, traces_at: &Path, numbers: Numbers) -> Option<Folder> {
        let places = traces_at.ancestors().filter_map(|it| self.places.get(&(numbers, it.into())));
        places.flatten().find_map(|&at| self.all[at].take()).map(Folder::without_engines)
    }
}

/// The agent and dispatch in `ui_output_agent_<agent>_dispatch_<dispatch>`; 0 where there is none.
fn folder_numbers(folder: &Path) -> Numbers {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let after =
        |word| name.rsplit_once(word)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    let trailing = || name.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    (after("agent_").unwrap_or(0), after("dispatch_").or_else(trailing).unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_give_their_numbers() {
        assert_eq!(folder_numbers(Path::new("ui_output_agent_585_dispatch_44_small")), (585, 44));
        assert_eq!(folder_numbers(Path::new("ui_output_gemm7")), (0, 7));
    }
}
