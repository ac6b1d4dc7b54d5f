//! The views of a database as CSV files for spreadsheets.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use rusqlite::Connection;
use rusqlite::types::ValueRef;
use wavelens_core::spreadsheet_text;

/// One of rocprof-compute's views.
pub(crate) struct View {
    name: &'static str,
    order: &'static str,
    /// How its header begins.
    start: &'static str,
}

pub(crate) const VIEWS: [View; 3] = [
    View {
        name: "kernel",
        order: "kernel_uuid",
        start: "kernel_uuid,workload_id,workload_name,kernel_name,dispatch_count,",
    },
    View {
        name: "kernel_metric",
        order: "value_uuid",
        start: "workload_id,workload_name,kernel_uuid,kernel_name,metric_uuid,",
    },
    View {
        name: "workload_metric",
        order: "value_uuid",
        start: "workload_id,workload_name,metric_uuid,metric_name,",
    },
];

impl View {
    pub fn file_name(&self) -> String {
        format!("{}.csv", self.name)
    }

    /// Whether the file at `path` holds this view.
    pub fn is_in(&self, path: &Path) -> bool {
        let mut head = vec![0; self.start.len()];
        let is_read = File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok();
        is_read && head == self.start.as_bytes()
    }

    pub fn write(&self, database: &Connection, path: &Path) -> io::Result<()> {
        let query = format!("SELECT * FROM compute_{}_view ORDER BY {}", self.name, self.order);
        let mut statement = database.prepare(&query).map_err(io::Error::other)?;
        let (mut out, columns) = (csv::Writer::from_path(path)?, statement.column_count());
        out.write_record(statement.column_names())?;
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next().map_err(io::Error::other)? {
            for column in 0..columns {
                out.write_field(field(row.get_ref_unwrap(column)).as_bytes())?;
            }
            out.write_record(None::<&[u8]>)?;
        }
        out.into_inner().map_err(|error| error.into_error())?.sync_all()
    }
}

fn field(value: ValueRef<'_>) -> Cow<'_, str> {
    match value {
        ValueRef::Integer(number) => number.to_string().into(),
        ValueRef::Real(number) => number.to_string().into(),
        other => spreadsheet_text(other.as_str().unwrap_or_default()),
    }
}
