//! Opens rocpd and other SQLite databases without changing them or adding files beside them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, OpenFlags};
pub use rusqlite::{Result as SqlResult, Row, types::ValueRef};

use crate::scratch;
use crate::{AtPath, FileError};

/// The first bytes of every SQLite database.
pub const MAGIC: &[u8] = b"SQLite format 3\0";

/// Files in which SQLite keeps changes that the database itself does not show yet.
const JOURNALS: [&str; 2] = ["-wal", "-journal"];

/// A database that is open for reading.
pub struct Database {
    path: PathBuf,
    connection: Connection,
    /// Declared after the connection, so that it is removed after that has closed.
    _private_copy: Option<scratch::Folder>,
}

impl Database {
    /// Opens `path`.
    ///
    /// SQLite must write in order to apply a journal, such as a killed profiler leaves. A database
    /// that has one is therefore read from a temporary copy.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let mut head = Vec::new();
        File::open(path).at(path)?.take(MAGIC.len() as u64 + 2).read_to_end(&mut head).at(path)?;
        if !head.starts_with(MAGIC) {
            return Err(io::Error::other("not an SQLite database")).at(path);
        }
        let real = fs::canonicalize(path).at(path)?;
        let private_copy = copy_if_journaled(&real).at(path)?;
        // SQLite would read the missing end of a page as zeros. A journal has whole pages anew.
        if private_copy.is_none()
            && !fs::metadata(&real).at(path)?.len().is_multiple_of(page_bytes(&head))
        {
            return Err(io::Error::other("the database is cut short within a page")).at(path);
        }
        let connection = match &private_copy {
            Some(folder) => Connection::open(folder.path().join("copy")),
            None => open_immutable(&real),
        };
        let connection = connection.map_err(io::Error::other).at(path)?;
        // A recursive view need never end, and no profiler writes one.
        connection.authorizer(Some(|context: AuthContext<'_>| match context.action {
            AuthAction::Recursive => Authorization::Deny,
            _ => Authorization::Allow,
        }));
        Ok(Self { path: path.to_owned(), connection, _private_copy: private_copy })
    }

    /// The column names of a table or view; none if there is no such table.
    pub fn columns(&self, table: &str) -> Result<Vec<String>, FileError> {
        let names = || -> SqlResult<_> {
            let mut query = self.connection.prepare("SELECT name FROM pragma_table_info(?1)")?;
            query.query_map([table], |row| row.get(0))?.collect()
        };
        names().map_err(|cause| self.error(cause))
    }

    /// Whether there is a table or view of this name.
    pub fn has_table(&self, table: &str) -> Result<bool, FileError> {
        Ok(!self.columns(table)?.is_empty())
    }

    /// Runs the query `sql` and hands over its rows one at a time.
    pub fn for_each_row(
        &self,
        sql: &str,
        mut each: impl FnMut(&Row<'_>) -> SqlResult<()>,
    ) -> Result<(), FileError> {
        let mut run = || {
            let mut query = self.connection.prepare(sql)?;
            let mut rows = query.query([])?;
            while let Some(row) = rows.next()? {
                each(row)?;
            }
            Ok(())
        };
        run().map_err(|cause| self.error(cause))
    }

    fn error(&self, cause: rusqlite::Error) -> FileError {
        let cause = match cause {
            // Its own text would quote the whole query.
            rusqlite::Error::SqlInputError { msg, .. } => msg,
            other => other.to_string(),
        };
        let cause = io::Error::other(format!("cannot read the database: {cause}"));
        FileError { path: self.path.clone(), cause }
    }
}

/// The page size that follows the magic in `head`, where 1 stands for 64 KiB.
fn page_bytes(head: &[u8]) -> u64 {
    match head[MAGIC.len()..] {
        [0, 1] => 1 << 16,
        [high, low] => u16::from_be_bytes([high, low]).into(),
        _ => u64::MAX,
    }
}

/// Even read-only, SQLite would put `-shm` and `-wal` files beside a database in WAL mode.
fn open_immutable(path: &Path) -> SqlResult<Connection> {
    let escaped = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags)
}

fn copy_if_journaled(path: &Path) -> io::Result<Option<scratch::Folder>> {
    let beside = |suffix: &str| {
        let mut name = path.as_os_str().to_owned();
        name.push(suffix);
        PathBuf::from(name)
    };
    let holds_changes = |suffix: &&str| fs::metadata(beside(suffix)).is_ok_and(|it| it.len() > 0);
    let Some(journal) = JOURNALS.into_iter().find(holds_changes) else { return Ok(None) };
    let folder = scratch::Folder::new_in(&std::env::temp_dir())?;
    for suffix in ["", journal] {
        // `fs::copy` would carry over read-only permissions.
        let mut copy = File::create_new(folder.path().join(format!("copy{suffix}")))?;
        io::copy(&mut File::open(beside(suffix))?, &mut copy)?;
    }
    Ok(Some(folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn snapshot(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect();
        files.sort();
        files
    }

    fn values(path: &Path, table: &str) -> Result<Vec<i64>, FileError> {
        let mut values = Vec::new();
        Database::open(path)?.for_each_row(&format!("SELECT x FROM {table}"), |row| {
            values.push(row.get(0)?);
            Ok(())
        })?;
        Ok(values)
    }

    #[test]
    fn reads_rows_with_and_without_a_journal_and_leaves_the_folder_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("100% a#b.db");
        let writer = Connection::open(&path).unwrap();
        let sql = "PRAGMA journal_mode = WAL; CREATE TABLE t (x); INSERT INTO t VALUES (7)";
        writer.execute_batch(sql).unwrap();
        for writer in [Some(writer), None] {
            let before = snapshot(folder.path());
            assert_eq!(before.len(), if writer.is_some() { 3 } else { 1 });
            assert_eq!(values(&path, "t").unwrap(), [7]);
            assert_eq!(snapshot(folder.path()), before);
        }
        let database = Database::open(&path).unwrap();
        assert_eq!(database.columns("t").unwrap(), ["x"]);
        assert!(!database.has_table("u").unwrap());
    }

    #[test]
    fn unusable_databases_are_errors_that_name_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.db");
        let endless = "CREATE VIEW v AS WITH RECURSIVE r(x) AS (SELECT 1 UNION ALL SELECT x FROM r)
                       SELECT x FROM r";
        Connection::open(&path).unwrap().execute_batch(endless).unwrap();
        assert!(values(&path, "v").unwrap_err().to_string().contains("a.db: cannot read"));
        let whole = fs::read(&path).unwrap();
        fs::write(&path, &whole[..whole.len() - 9]).unwrap();
        assert!(values(&path, "v").unwrap_err().to_string().contains("a.db: the database is cut"));
        fs::write(&path, "text").unwrap();
        let error = values(&path, "v").unwrap_err().to_string();
        assert!(error.ends_with("a.db: not an SQLite database"));
    }
}
