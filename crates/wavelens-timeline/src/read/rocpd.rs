//! rocprofv3's SQLite database, through the views that cover its per-run tables.

use foldhash::HashMap;
use wavelens_inputs::FileError;
use wavelens_inputs::sqlite::{Database, Row};

use super::feed::{Feed, Record, agent_label};
use super::sql::{bytes, integer, record};
use crate::event::{Lane, Thread};
use crate::remarks::UNKNOWN_NAME;

pub(super) fn read(database: &Database, feed: &mut Feed<'_>) -> Result<(), FileError> {
    let mut reader = Reader { database, runs: HashMap::default() };
    reader.kernels(feed)?;
    if database.has_table("rocpd_memory_copy")? {
        reader.copies(feed)?;
    }
    if database.has_table("rocpd_region")? {
        reader.regions(feed)?;
    }
    Ok(())
}

struct Reader<'a> {
    database: &'a Database,
    /// The place of each `guid`. A merged database has several, and ids repeat among them.
    runs: HashMap<Vec<u8>, usize>,
}

/// The first column of a query that is particular to its table.
const OWN: usize = 5;

impl Reader<'_> {
    fn kernels(&mut self, feed: &mut Feed<'_>) -> Result<(), FileError> {
        const TABLE: &str = "rocpd_kernel_dispatch";
        let columns = format!(
            "r.agent_id, {}, {}, symbol.display_name IS NULL",
            self.column_or_null(TABLE, "r", "queue_id")?,
            self.column_or_null(TABLE, "r", "stream_id")?,
        );
        let name = "coalesce(symbol.display_name, 'kernel ' || r.kernel_id)";
        let joins = [("rocpd_info_kernel_symbol", "symbol", "kernel_id")];
        self.for_each(TABLE, name, &columns, &joins, |record, row| {
            feed.tally.add(UNKNOWN_NAME, usize::from(integer(row, OWN + 3) == Some(1)));
            let lane = Lane { queue: integer(row, OWN + 1), stream: integer(row, OWN + 2) };
            feed.kernel(record, &agent_label(integer(row, OWN)), lane);
        })
    }

    fn copies(&mut self, feed: &mut Feed<'_>) -> Result<(), FileError> {
        let (columns, joins) =
            ("r.src_agent_id, r.dst_agent_id", [("rocpd_string", "s", "name_id")]);
        self.for_each("rocpd_memory_copy", "s.string", columns, &joins, |record, row| {
            feed.copy(record, &agent_label(integer(row, OWN)), &agent_label(integer(row, OWN + 1)));
        })
    }

    fn regions(&mut self, feed: &mut Feed<'_>) -> Result<(), FileError> {
        // A ROCTx range is named after the function that opened it; its message is in the event.
        let extra = self.column_or_null("rocpd_event", "event", "extdata")?;
        let name = format!(
            "coalesce(CASE WHEN {extra} <> '{{}}' AND json_valid({extra})
                      THEN json_extract({extra}, '$.message') END, s.string)"
        );
        let joins = [
            ("rocpd_string", "s", "name_id"),
            ("rocpd_info_process", "process", "pid"),
            ("rocpd_info_thread", "thread", "tid"),
        ];
        let columns = "coalesce(process.pid, r.pid), coalesce(thread.tid, r.tid)";
        self.for_each("rocpd_region", &name, columns, &joins, |record, row| {
            feed.call(record, &Thread::numbered(integer(row, OWN), integer(row, OWN + 1)));
        })
    }

    /// Reads `table` as `r`. Each join is a table, its alias, and the column of `r` with its id.
    fn for_each(
        &mut self,
        table: &str,
        name: &str,
        columns: &str,
        joins: &[(&str, &str, &str)],
        mut each: impl FnMut(Record<'_>, &Row<'_>),
    ) -> Result<(), FileError> {
        let run = self.column_or_null(table, "r", "guid")?;
        let mut sql = format!(
            "SELECT {name}, r.start, r.end, event.stack_id, {run}, {columns} FROM {table} r"
        );
        for (other, alias, id) in [("rocpd_event", "event", "event_id")].iter().chain(joins) {
            let other_run = self.column_or_null(other, alias, "guid")?;
            sql += &format!(" LEFT JOIN {other} {alias} ON {alias}.id = r.{id}");
            sql += &format!(" AND coalesce({other_run} = {run}, true)");
        }
        self.database.for_each_row(&sql, |row| {
            let run = bytes(row, OWN - 1).unwrap_or_default();
            let place = self.runs.get(run).copied().unwrap_or_else(|| {
                self.runs.insert(run.to_owned(), self.runs.len());
                self.runs.len() - 1
            });
            let record = record(row);
            let correlation = record.correlation.map(|id| id.in_process(place));
            each(Record { correlation, ..record }, row);
            Ok(())
        })
    }

    /// Columns vary by release.
    fn column_or_null(&self, table: &str, alias: &str, column: &str) -> Result<String, FileError> {
        let is_there = self.database.columns(table)?.iter().any(|name| name == column);
        Ok(if is_there { format!("{alias}.{column}") } else { "NULL".into() })
    }
}
