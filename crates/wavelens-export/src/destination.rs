//! Where an export goes, and what it may replace there.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use wavelens_core::whole_file::{self, Staging};
use wavelens_core::{AtPath, Note};

use crate::Error;
use crate::store::csv::{SIGNATURE, VIEWS};
use crate::store::inserts::Inserts;
use crate::store::parquet::{self, Files};
use crate::store::sqlite::{self, Database};
use wavelens_api::tables::{self as schema, Store, Table, Tables, journal_paths};

/// The folder of a dataset without partitions. Only a folder of our own can be replaced in one step.
const WHOLE: &str = "tables";

/// One part of a dataset, written `rank=3`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition(String);

impl FromStr for Partition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let consists = |part: &str, signs: &str| {
            !part.is_empty()
                && part.chars().all(|it| it.is_ascii_alphanumeric() || signs.contains(it))
        };
        let (key, value) = text.split_once('=').unwrap_or_default();
        // Spark passes over folders that begin with `_`.
        if !consists(key, "_") || key.starts_with('_') || !consists(value, "_-.") {
            return Err("write KEY=VALUE in letters and digits, as in rank=3".into());
        }
        let has_column =
            |it: &&Table| it.columns.iter().any(|it| it.name.eq_ignore_ascii_case(key));
        match schema::all().into_iter().find(has_column) {
            Some(table) => {
                Err(format!("{} has a column {key} already; use another key", table.name))
            }
            None => Ok(Self(text.to_owned())),
        }
    }
}

/// A format, and the place for it.
#[derive(Clone, Debug)]
pub enum Destination {
    /// A database file.
    Sqlite(PathBuf),
    /// The folder of a dataset, and the partition of it to write.
    Parquet(PathBuf, Option<Partition>),
    /// A folder for one file of each of rocprof-compute's views.
    Csv(PathBuf),
}

/// What an export wrote.
#[derive(Clone, Debug)]
pub struct Written {
    /// The file, or the folder with the files.
    pub path: PathBuf,
    /// The tables that have rows, with how many.
    pub rows: Vec<(&'static str, u64)>,
    /// The state of the data, as the export records it.
    pub notes: Vec<Note>,
}

/// Writes the rows, and returns the notes on them.
trait Fill: FnOnce(&mut Tables<'_>) -> Result<Vec<Note>, wavelens_api::Error> {}
impl<F: FnOnce(&mut Tables<'_>) -> Result<Vec<Note>, wavelens_api::Error>> Fill for F {}

impl Destination {
    fn path(&self) -> PathBuf {
        match self {
            Self::Sqlite(path) | Self::Csv(path) => path.clone(),
            Self::Parquet(dataset, partition) => {
                dataset.join(partition.as_ref().map_or(WHOLE, |partition| &partition.0))
            }
        }
    }

    /// Fails if writing would replace anything but an earlier export. Writing checks this too; ask
    /// first so as to fail before a long read.
    pub fn check(&self) -> Result<(), Error> {
        let path = self.path();
        match self {
            _ if path.starts_with("-") => Err(Error::NotAStream),
            Self::Sqlite(_) => {
                check_file(&path, sqlite::is_ours).and_then(|()| check_journals(&path))
            }
            Self::Parquet(folder, _) | Self::Csv(folder) if folder.exists() && !folder.is_dir() => {
                Err(Error::Occupied { path: folder.clone() })
            }
            Self::Parquet(..) => check_tables(&path),
            Self::Csv(_) => {
                let is_signed = SIGNATURE.is_in(&whole_file::head(&path.join(SIGNATURE.file)));
                VIEWS.iter().try_for_each(|view| {
                    check_file(&path.join(view.file), |it| is_signed && view.is_in(it))
                })
            }
        }
    }

    /// Writes the rows that `fill` gives, whole or not at all.
    pub fn write(
        &self,
        fill: impl FnOnce(&mut Tables<'_>) -> Result<Vec<Note>, wavelens_api::Error>,
    ) -> Result<Written, Error> {
        self.check()?;
        let path = self.path();
        let beside = || whole_file::create_parents(&path).and_then(|()| Staging::beside(&path));
        match self {
            Self::Sqlite(_) => {
                let staging = beside().at(&path)?;
                let (_, written) = self.build_database(&staging.path(), fill)?;
                let file = File::options().write(true).open(staging.path());
                file.and_then(|file| file.sync_all()).at(&path)?;
                self.check()?;
                staging.publish().at(&path)?;
                Ok(written)
            }
            Self::Parquet(_, partition) => {
                let (staging, tables) = (beside().at(&path)?, schema::all());
                fs::create_dir(staging.path()).at(&path)?;
                let mut files = Files::new(&staging.path(), &tables);
                let written = self.fill(&mut files, &tables, fill)?;
                // Thousands of partitions would spend a cluster's quota of files on empty tables.
                files.finish(partition.is_none()).at(&path)?;
                self.check()?;
                staging.publish().at(&path)?;
                Ok(written)
            }
            Self::Csv(_) => {
                fs::create_dir_all(&path).at(&path)?;
                let staging = Staging::within(&path, SIGNATURE.file.as_ref()).at(&path)?;
                let staged = |name: &str| staging.folder().join(name);
                let (database, written) = self.build_database(&staged("export.db"), fill)?;
                for view in &VIEWS {
                    view.write(&database.0, &staged(view.file)).at(&path)?;
                }
                self.check()?;
                staging.publish_all(VIEWS.map(|view| view.file)).at(&path)?;
                Ok(written)
            }
        }
    }

    fn build_database(&self, file: &Path, fill: impl Fill) -> Result<(Database, Written), Error> {
        let (path, tables) = (self.path(), schema::totals());
        let mut database = Database::create(file, &tables).at(&path)?;
        let mut inserts = Inserts::new(&mut database.0, &tables);
        let written = self.fill(&mut inserts, &tables, fill)?;
        inserts.finish().at(&path)?;
        database.finish().at(&path)?;
        Ok((database, written))
    }

    fn fill(
        &self,
        store: &mut dyn Store,
        all: &[&Table],
        fill: impl Fill,
    ) -> Result<Written, Error> {
        let path = self.path();
        let mut tables = Tables::new(store, all, &path);
        let notes = fill(&mut tables)?;
        Ok(Written { rows: tables.into_counts(), path, notes })
    }
}

fn check_file(path: &Path, is_ours: impl FnOnce(&[u8]) -> bool) -> Result<(), Error> {
    let is_free = whole_file::is_replaceable(path, is_ours);
    if is_free { Ok(()) } else { Err(Error::Occupied { path: path.to_owned() }) }
}

fn check_journals(database: &Path) -> Result<(), Error> {
    let database = fs::canonicalize(database).unwrap_or_else(|_| database.to_owned());
    journal_paths(&database)
        .into_iter()
        .find(|it| it.exists())
        .map_or(Ok(()), |journal| Err(Error::InUse { journal }))
}

/// The folder is replaced as a whole, so all that it holds must be ours.
fn check_tables(folder: &Path) -> Result<(), Error> {
    if !folder.exists() {
        return Ok(());
    }
    for entry in fs::read_dir(folder).at(folder)? {
        let path = entry.at(folder)?.path();
        let is_table = |table: &&Table| path.ends_with(format!("{}.parquet", table.name));
        if !(path.is_file() && schema::all().iter().any(is_table) && parquet::is_ours(&path)) {
            return Err(Error::Occupied { path });
        }
    }
    Ok(())
}
