//! Changes that a killed or running profiler has not yet settled in its database.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use wavelens_core::scratch;

use crate::compression::unpack;
use crate::file::InputFile;
use crate::paths::uncompressed_name;
use crate::stream::read_head;

const WRITE_AHEAD_LOG: &str = "-wal";
const ROLLBACK_JOURNAL: &str = "-journal";
/// A rollback journal ends in these bytes if it names a super-journal.
const JOURNAL_MAGIC: [u8; 8] = [0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7];

/// A database and its journal in a temporary folder, where SQLite is free to write.
pub(super) struct PrivateCopy(scratch::Folder);

impl PrivateCopy {
    /// `None` if `database` has no journal.
    pub fn if_journaled(database: &InputFile) -> io::Result<Option<Self>> {
        let Some((suffix, journal)) = journal_of(database) else { return Ok(None) };
        let copy = Self::make(database, suffix, &journal).map_err(|cause| {
            let what = format!("cannot copy it and its {suffix} file to the temporary folder");
            io::Error::new(cause.kind(), format!("{what}: {cause}"))
        })?;
        // After rolling back, SQLite deletes the super-journal, whatever file that is.
        if suffix == ROLLBACK_JOURNAL && names_super_journal(&beside(&copy.path(), suffix)) {
            return Err(io::Error::other(
                "its journal is of a transaction over several databases; \
                 if you trust it, open the database once with sqlite3",
            ));
        }
        Ok(Some(copy))
    }

    /// The copy of the database.
    pub fn path(&self) -> PathBuf {
        self.0.path().join("copy")
    }

    fn make(database: &InputFile, suffix: &str, journal: &InputFile) -> io::Result<Self> {
        let copy = Self(scratch::Folder::new_in(&std::env::temp_dir())?);
        for (suffix, file) in [("", database), (suffix, journal)] {
            // `fs::copy` would carry over read-only permissions.
            let mut target = File::create_new(beside(&copy.path(), suffix))?;
            io::copy(&mut unpack(file.open()?)?.0, &mut target)?;
        }
        Ok(copy)
    }
}

/// The journal that holds changes, with its suffix.
fn journal_of(database: &InputFile) -> Option<(&'static str, InputFile)> {
    // SQLite keeps it beside the file that a link leads to.
    let real = database.location().canonicalize().ok()?;
    let name = real.file_name()?.to_string_lossy();
    let (plain, compressed) = name.split_at(uncompressed_name(&name).len());
    [WRITE_AHEAD_LOG, ROLLBACK_JOURNAL].into_iter().find_map(|suffix| {
        let journal = real.with_file_name(format!("{plain}{suffix}{compressed}"));
        let journal = Some(journal).filter(|it| it.is_file())?;
        let journal = InputFile::stored_at(journal.clone(), journal, database.folder().clone());
        (!read_head(&journal, 1).is_ok_and(|head| head.is_empty())).then_some((suffix, journal))
    })
}

/// Where SQLite would keep the journals of `database`, of either kind.
pub fn journal_paths(database: &Path) -> [PathBuf; 2] {
    [WRITE_AHEAD_LOG, ROLLBACK_JOURNAL].map(|suffix| beside(database, suffix))
}

fn beside(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn names_super_journal(journal: &Path) -> bool {
    let mut end = [0; JOURNAL_MAGIC.len()];
    let read = File::open(journal).and_then(|mut file| {
        file.seek(SeekFrom::End(-(end.len() as i64)))?;
        file.read_exact(&mut end)
    });
    read.is_ok() && end == JOURNAL_MAGIC
}
