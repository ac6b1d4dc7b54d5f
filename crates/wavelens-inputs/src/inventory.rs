//! The one pass that says what some paths hold.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use wavelens_core::{AtPath, FileError, Note, counted};

use crate::file::InputFile;
use crate::folder::Folder;
use crate::identify::{identify, is_worth_a_look};
use crate::kind::Kind;
use crate::walk::Walk;
use crate::{archive, notes, pipe};

/// An archive in an archive is opened, as CI systems zip whatever they are given. A third is not.
const MAX_ARCHIVE_DEPTH: u32 = 2;
/// So many unreadable files get a note each, and the rest are counted.
const FAULTS_NAMED: usize = 10;

/// What some paths hold: files, folders at any depth, archives, pipes and `-` for standard input.
#[derive(Clone, Debug, Default)]
pub struct Inventory {
    paths: Vec<PathBuf>,
    files: Vec<InputFile>,
    untaken: usize,
    notes: Vec<Note>,
    /// The names of the runs that collected counters, by folder.
    counter_runs: HashMap<PathBuf, HashSet<String>>,
    /// The folders in which rocprof-compute ran a program once for each pass.
    workloads: HashSet<PathBuf>,
}

impl Inventory {
    /// Finds and identifies the files under `paths`. Only the start of a likely file is read.
    ///
    /// A given path that cannot be read is an error. Anything unreadable below it gives a note,
    /// unless there is nothing else to read.
    pub fn take(paths: &[impl AsRef<Path>]) -> Result<Self, FileError> {
        let paths = Vec::from_iter(paths.iter().map(|path| path.as_ref().to_owned()));
        let mut search = Search::default();
        // Named files come first, so that one that also lies in a given folder counts as named.
        let named = paths.iter().map(|path| search.named(path)).collect::<Result<Vec<_>, _>>()?;
        let named: Vec<_> = named.par_iter().map(|file| file.as_ref().map(identify)).collect();
        for (path, file) in paths.iter().zip(named) {
            match file.transpose()? {
                Some(file) if file.kind() == Kind::Archive => search.add_archive(&file, 0)?,
                Some(file) => search.files.push(file),
                None if path.is_dir() => search.add_folder(&Folder::at(path), 0)?,
                None => {}
            }
        }
        let Search { files, mut walk, notes, .. } = search;
        if !walk.faults.is_empty() && !files.iter().any(|file| file.kind().is_profile()) {
            return Err(walk.faults.swap_remove(0));
        }
        let mut inventory = Self { paths, untaken: walk.passed_over, notes, ..Self::default() };
        inventory.notes.extend(walk.faults.iter().take(FAULTS_NAMED).map(notes::unreadable_path));
        let more = walk.faults.len().saturating_sub(FAULTS_NAMED);
        inventory.notes.extend((more > 0).then(|| notes::more_unreadable(more)));
        inventory.keep(files);
        Ok(inventory)
    }

    /// Drops compressed copies, and accounts for the files that no reader takes.
    fn keep(&mut self, files: Vec<InputFile>) {
        let mut seen = HashSet::default();
        let is_copy = files.iter().map(|file| {
            file.kind().is_taken() && !seen.insert((file.folder().path().as_os_str(), file.name()))
        });
        let mut is_copy = Vec::from_iter(is_copy).into_iter();
        self.files = files;
        let copies = Vec::from_iter(self.files.extract_if(.., |_| is_copy.next() == Some(true)));
        let untaken = self.files.iter().filter(|file| !file.kind().is_taken());
        self.untaken += untaken.clone().count();
        let (archives, mut others): (Vec<_>, Vec<_>) =
            untaken.partition(|file| file.kind() == Kind::Archive);
        others.retain(|file| {
            !file.is_named() && is_worth_a_look(file.path().file_name().unwrap_or_default())
        });
        self.notes.extend(notes::same_capture(&Vec::from_iter(&copies)));
        self.notes.extend(notes::about(&archives, notes::archive_skipped));
        self.notes.extend(notes::about(&others, notes::compressed_skipped));
        for file in self.files.iter().filter(|file| file.kind().counter_layout().is_some()) {
            let (folder, run) = file.run();
            let runs = self.counter_runs.entry(folder.to_owned()).or_default();
            if runs.is_empty() && file.folder().location().join("perfmon").is_dir() {
                self.workloads.insert(folder.to_owned());
            }
            runs.insert(run.to_owned());
        }
    }

    /// The paths as they were given.
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// The same for a message: `a.json, out`.
    pub fn title(&self) -> String {
        Vec::from_iter(self.paths.iter().map(|path| path.to_string_lossy())).join(", ")
    }

    /// The files, in name order under each path. Those that their names rule out are not listed,
    /// and companions need not be.
    pub fn files(&self) -> &[InputFile] {
        &self.files
    }

    /// The files of one `kind`.
    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &InputFile> {
        self.files.iter().filter(move |file| file.kind() == kind)
    }

    /// The one file that was named, or else the only one of `kind`, which messages call `what`.
    pub fn only(&self, kind: Kind, what: &str) -> Result<&InputFile, FileError> {
        let cause = match (&self.files[..], &Vec::from_iter(self.of_kind(kind))[..]) {
            (_, &[file]) => return Ok(file),
            ([file], _) if file.is_named() => return Ok(file),
            (_, []) => format!("no {what} there"),
            (_, all) => format!("found {}; name one, such as {}", counted(all.len(), what), all[0]),
        };
        Err(io::Error::other(cause)).at(self.title().as_ref())
    }

    /// How many files no reader takes.
    pub fn untaken(&self) -> usize {
        self.untaken
    }

    /// What was skipped, and why.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Whether `file` was written by a run that collected counters. Such a run serialises its
    /// kernels and may be one of many replays, so its timeline is not the program's.
    pub fn is_from_counter_run(&self, file: &InputFile) -> bool {
        let (folder, run) = file.run();
        self.counter_runs.get(folder).is_some_and(|runs| runs.contains(run))
            || self.workloads.iter().any(|workload| folder.starts_with(workload))
    }
}

/// The one file at `path`, for a flag that names one. It may be a pipe, or `-`.
pub fn take_file(path: &Path) -> Result<InputFile, FileError> {
    let mut file = pipe::save(path)?.unwrap_or_else(|| InputFile::from(path));
    file.is_named = true;
    identify(&file)
}

#[derive(Default)]
struct Search {
    walk: Walk,
    /// The folders of named files, so that each is listed once.
    folders: BTreeMap<PathBuf, Folder>,
    files: Vec<InputFile>,
    notes: Vec<Note>,
}

impl Search {
    /// The file at `path`, unless that is a folder or was given before.
    fn named(&mut self, path: &Path) -> Result<Option<InputFile>, FileError> {
        let mut file = match pipe::save(path)? {
            Some(saved) => saved,
            None if path.is_dir() || !self.walk.is_new(path.canonicalize().at(path)?) => {
                return Ok(None);
            }
            None => {
                fs::File::open(path).at(path)?;
                let above = path.parent().unwrap_or(path);
                let folder = self.folders.entry(above.into()).or_insert_with(|| Folder::at(above));
                InputFile::stored_at(path.to_owned(), path.to_owned(), folder.clone())
            }
        };
        file.is_named = true;
        Ok(Some(file))
    }

    fn add_archive(&mut self, archive: &InputFile, depth: u32) -> Result<(), FileError> {
        let folder = archive::open(archive, &mut self.notes)?;
        self.add_folder(&folder, depth + 1)
    }

    /// An archive beside a profile may be its copy, or large and unrelated. So those in `folder`
    /// are opened only if it holds no profile.
    fn add_folder(&mut self, folder: &Folder, depth: u32) -> Result<(), FileError> {
        let outcomes: Vec<_> = self.walk.files(folder)?.par_iter().map(identify).collect();
        let has_profile = outcomes.iter().flatten().any(|file| file.kind().is_profile());
        let opens_archives = !has_profile && depth < MAX_ARCHIVE_DEPTH;
        for outcome in outcomes {
            let added = outcome.and_then(|file| match file.kind() {
                Kind::Archive if opens_archives => self.add_archive(&file, depth),
                _ => {
                    self.files.push(file);
                    Ok(())
                }
            });
            self.walk.faults.extend(added.err());
        }
        Ok(())
    }
}
