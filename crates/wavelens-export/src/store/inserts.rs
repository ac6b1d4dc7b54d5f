//! Rows into the tables of a SQLite database, many to a statement.

use std::io;
use std::ops::Range;

use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Connection, params_from_iter};
use wavelens_api::tables::{Cell, Store, Table};

/// SQLite takes longer to start and end a statement than to add a row.
const ROWS_PER_STATEMENT: usize = 64;

/// A cell that waits for its statement.
enum Held {
    Plain(ValueRef<'static>),
    /// A part of [`Batch::text`].
    Text(Range<usize>),
}

/// The rows of one table that SQLite has not been given yet.
struct Batch<'a> {
    table: &'a Table,
    /// Adds [`ROWS_PER_STATEMENT`] rows.
    statement: String,
    cells: Vec<Held>,
    text: String,
}

fn statement(table: &Table, rows: usize) -> String {
    let row = format!("({})", vec!["?"; table.columns.len()].join(","));
    // With `OR FAIL`, SQLite need not be ready to undo the statement's earlier rows.
    format!("INSERT OR FAIL INTO {} VALUES {}", table.name, vec![row; rows].join(","))
}

impl Batch<'_> {
    fn push(&mut self, cell: Cell<'_>) {
        let mut hold = |text: &str| {
            self.text.push_str(text);
            Held::Text(self.text.len() - text.len()..self.text.len())
        };
        self.cells.push(match cell {
            Cell::Null => Held::Plain(ValueRef::Null),
            Cell::Integer(number) => Held::Plain(ValueRef::Integer(number)),
            Cell::Real(number) => Held::Plain(ValueRef::Real(number)),
            Cell::Text(text) => hold(text),
            Cell::Shared(text) => hold(text),
        });
    }

    fn insert(&mut self, connection: &Connection) -> io::Result<()> {
        let values = self.cells.iter().map(|cell| {
            ToSqlOutput::Borrowed(match cell {
                Held::Plain(value) => *value,
                Held::Text(span) => ValueRef::Text(&self.text.as_bytes()[span.clone()]),
            })
        });
        let insert = connection.prepare_cached(&self.statement);
        insert.and_then(|mut it| it.execute(params_from_iter(values))).map_err(io::Error::other)?;
        self.cells.clear();
        self.text.clear();
        Ok(())
    }
}

/// The connection keeps the statements prepared, since a prepared one cannot move to another thread.
pub(crate) struct Inserts<'a> {
    connection: &'a mut Connection,
    batches: Vec<Batch<'a>>,
}

impl<'a> Inserts<'a> {
    pub fn new(connection: &'a mut Connection, tables: &[&'a Table]) -> Self {
        connection.set_prepared_statement_cache_capacity(tables.len());
        let batch = |&table| Batch {
            table,
            statement: statement(table, ROWS_PER_STATEMENT),
            cells: Vec::new(),
            text: String::new(),
        };
        Self { connection, batches: tables.iter().map(batch).collect() }
    }

    /// Adds the rows that fill no whole statement.
    pub fn finish(self) -> io::Result<()> {
        for mut batch in self.batches.into_iter().filter(|it| !it.cells.is_empty()) {
            batch.statement = statement(batch.table, batch.cells.len() / batch.table.columns.len());
            batch.insert(self.connection)?;
        }
        Ok(())
    }
}

impl Store for Inserts<'_> {
    fn append(&mut self, table: usize, cells: &[Cell<'_>]) -> io::Result<()> {
        let batch = &mut self.batches[table];
        cells.iter().for_each(|&cell| batch.push(cell));
        if batch.cells.len() == ROWS_PER_STATEMENT * cells.len() {
            batch.insert(self.connection)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use wavelens_api::tables::{Column, Kind};

    use super::*;

    const TABLE: Table = Table {
        name: "t",
        columns: &[
            Column { name: "number", kind: Kind::Integer, is_nullable: false },
            Column { name: "word", kind: Kind::Text, is_nullable: true },
        ],
    };

    #[test]
    fn every_row_arrives_in_order_however_many_there_are() {
        for count in [0, 1, ROWS_PER_STATEMENT, 2 * ROWS_PER_STATEMENT + 1] {
            let row = |at: usize| (at as i64, (at % 3 != 1).then(|| "é".repeat(at % 5)));
            let rows = Vec::from_iter((0..count).map(row));
            let mut connection = Connection::open_in_memory().unwrap();
            connection.execute_batch("CREATE TABLE t (number, word)").unwrap();
            let mut inserts = Inserts::new(&mut connection, &[&TABLE]);
            for (number, word) in &rows {
                let word = word.as_deref().map_or(Cell::Null, Cell::Text);
                inserts.append(0, &[Cell::Integer(*number), word]).unwrap();
            }
            inserts.finish().unwrap();
            let mut query = connection.prepare("SELECT * FROM t").unwrap();
            let read = query.query_map([], |row| row.try_into()).unwrap();
            assert_eq!(read.collect::<Result<Vec<(i64, Option<String>)>, _>>().unwrap(), rows);
        }
    }
}
