//! A SQLite database: its tables, indexes and views.

use std::io;
use std::path::Path;

use rusqlite::Connection;
use wavelens_api::tables::{Column, FORMAT_VERSION, Kind, SQLITE_MAGIC, Table};

const APPLICATION_ID: [u8; 4] = *b"WVLN";
const APPLICATION_ID_OFFSET: usize = 68;

/// Whether a file that starts with `head` is a database that wavelens wrote.
pub(crate) fn is_ours(head: &[u8]) -> bool {
    let id = head.get(APPLICATION_ID_OFFSET..).unwrap_or_default();
    head.starts_with(SQLITE_MAGIC) && id.starts_with(&APPLICATION_ID)
}

/// A database that is being written. Nobody sees it before it is whole, so it has no journal.
pub(crate) struct Database(pub Connection);

impl Database {
    pub fn create(path: &Path, tables: &[&Table]) -> io::Result<Self> {
        // SQLite takes a relative name that begins with `file:` for a URI.
        let connection = Connection::open(std::path::absolute(path)?).map_err(io::Error::other)?;
        let definitions: String = tables.iter().map(|table| definition(table, tables)).collect();
        let id = i32::from_be_bytes(APPLICATION_ID);
        let database = Self(connection);
        database.run(&format!(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
             PRAGMA foreign_keys = OFF; PRAGMA application_id = {id};
             PRAGMA user_version = {FORMAT_VERSION}; BEGIN; {definitions}"
        ))?;
        database.run(include_str!("../schema/indexes.sql"))?;
        Ok(database)
    }

    /// Adds all that derives from the rows.
    pub fn finish(&self) -> io::Result<()> {
        self.run(include_str!("../schema/views.sql"))?;
        self.run(include_str!("../schema/optiq_1.sql"))?;
        self.run(include_str!("../schema/optiq_2.sql"))?;
        self.run("COMMIT")
    }

    fn run(&self, sql: &str) -> io::Result<()> {
        self.0.execute_batch(sql).map_err(io::Error::other)
    }
}

fn definition(table: &Table, all: &[&Table]) -> String {
    let column = |&Column { name, kind, is_nullable }: &Column| {
        let declared = match kind {
            Kind::Key => "INTEGER PRIMARY KEY",
            Kind::Reference | Kind::Integer => "INTEGER",
            Kind::Flag => "BOOLEAN",
            Kind::Real => "FLOAT",
            Kind::Text => "TEXT",
            Kind::Json => "JSON",
        };
        let required = if is_nullable { "" } else { " NOT NULL" };
        let is_owner = |key: &Column| {
            kind == Kind::Reference && key.kind == Kind::Key && name.ends_with(key.name)
        };
        let owners = all.iter().filter(|other| is_owner(&other.columns[0]));
        let owner = owners.max_by_key(|other| other.columns[0].name.len());
        let reference = owner.map(|it| format!(" REFERENCES {} ({})", it.name, it.columns[0].name));
        format!("\n    {name} {declared}{required}{}", reference.unwrap_or_default())
    };
    let columns: Vec<_> = table.columns.iter().map(column).collect();
    format!("CREATE TABLE {} ({}\n);", table.name, columns.join(","))
}
