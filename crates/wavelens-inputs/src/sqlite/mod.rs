//! Opens rocpd and other SQLite databases without changing them or adding files beside them.

mod cells;
mod journal;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::{fs, io};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode, OpenFlags};
pub use rusqlite::{Result as SqlResult, Row};
use wavelens_core::cancel;
use wavelens_core::{AtPath, FileError};

pub use self::cells::{bytes, integer};
use self::journal::PrivateCopy;
pub use self::journal::journal_paths;
use crate::file::InputFile;
use crate::stream::read_head;

/// The first bytes of every SQLite database.
pub const MAGIC: &[u8] = b"SQLite format 3\0";

/// The most that one cell may take.
const MAX_VALUE_BYTES: i32 = 64 << 20;
/// How many steps of SQLite's machine a query may take for each byte of the database. A profiler's
/// tables need about one, but views can multiply rows without end.
const MAX_STEPS_PER_BYTE: u64 = 200;
const STEPS_PER_CHECK: u16 = 10_000;

/// A database that is open for reading.
pub struct Database {
    file: InputFile,
    connection: Connection,
    bytes: u64,
    /// Declared after the connection, so that it is removed after that has closed.
    _private_copy: Option<PrivateCopy>,
}

impl Database {
    /// Opens `file`.
    ///
    /// SQLite must write in order to apply a journal, such as a killed profiler leaves. A database
    /// that has one is therefore read from a temporary copy.
    pub fn open(file: &InputFile) -> Result<Self, FileError> {
        let (path, head) = (file.path(), read_head(file, MAGIC.len() as u64 + 2)?);
        if !head.starts_with(MAGIC) {
            return Err(io::Error::other("not an SQLite database")).at(path);
        }
        let real = fs::canonicalize(file.seekable()?).at(path)?;
        let private_copy = PrivateCopy::if_journaled(file).at(path)?;
        // SQLite would read the missing end of a page as zeros. A journal has whole pages anew.
        if private_copy.is_none()
            && !fs::metadata(&real).at(path)?.len().is_multiple_of(page_bytes(&head))
        {
            return Err(io::Error::other("the database is cut short within a page")).at(path);
        }
        let connection = match &private_copy {
            Some(copy) => Connection::open(copy.path()),
            None => open_immutable(&real),
        };
        let connection = connection.map_err(explain).at(path)?;
        let bytes = distrust(&connection).map_err(explain).at(path)?;
        Ok(Self { file: file.clone(), connection, bytes, _private_copy: private_copy })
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
        let mut checks_left = MAX_STEPS_PER_BYTE * self.bytes / u64::from(STEPS_PER_CHECK);
        let is_spent = move || {
            checks_left = checks_left.saturating_sub(1);
            checks_left == 0 || cancel::is_requested()
        };
        self.connection.progress_handler(STEPS_PER_CHECK.into(), Some(is_spent));
        let mut run = || {
            let mut query = self.connection.prepare(sql)?;
            let mut rows = query.query([])?;
            while let Some(row) = rows.next()? {
                each(row)?;
            }
            Ok(())
        };
        // Nothing may unwind through SQLite, so it is only interrupted.
        run().inspect_err(|_| cancel::check()).map_err(|cause| self.error(cause))
    }

    fn error(&self, cause: rusqlite::Error) -> FileError {
        FileError { path: self.file.path().to_owned(), cause: explain(cause) }
    }
}

fn explain(cause: rusqlite::Error) -> io::Error {
    let cause = match (cause.sqlite_error_code(), cause) {
        (Some(ErrorCode::OperationInterrupted), _) => format!(
            "its views take more than {MAX_STEPS_PER_BYTE} steps for each byte of the file, \
             which is the limit"
        ),
        (Some(ErrorCode::TooBig), _) => {
            format!("one value takes more than {} MiB, which is the limit", MAX_VALUE_BYTES >> 20)
        }
        (Some(ErrorCode::DatabaseCorrupt), _) => "it is cut short or damaged".into(),
        // Its own text would quote the whole query.
        (_, rusqlite::Error::SqlInputError { msg, .. }) => msg,
        (_, other) => other.to_string(),
    };
    io::Error::other(format!("cannot read the database: {cause}"))
}

/// Takes SQLite's precautions for a file from anywhere, and returns the size of the database.
fn distrust(connection: &Connection) -> SqlResult<u64> {
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
    connection.pragma_update(None, "cell_size_check", true)?;
    // A recursive view need never end, and no profiler writes one.
    connection.authorizer(Some(|context: AuthContext<'_>| match context.action {
        AuthAction::Recursive => Authorization::Deny,
        _ => Authorization::Allow,
    }));
    let number = |name| connection.pragma_query_value(None, name, |row| row.get::<_, u32>(0));
    Ok(u64::from(number("page_count")?) * u64::from(number("page_size")?))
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
