//! The long layout: a row for each dispatch and counter. It is streamed, since it repeats the
//! kernel's name hundreds of times for each dispatch.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use wavelens_inputs::csv::{Column, CsvError, CsvFile, Row};

use super::join::{Identity, Run};
use super::launch::LaunchColumns;
use super::pass_name;
use crate::table::{Dispatch, Table};

/// More than every counter of every channel. It bounds the table that a damaged file could ask for.
const MAX_COUNTERS: usize = 8192;

/// Gathers the values of one process into a table.
pub(super) struct RunBuilder {
    run: Run,
    pass: Arc<str>,
    rows: HashMap<(Identity, u32), usize>,
    /// Each dispatch lists its counters in the same order, so this is nearly always right.
    next_column: usize,
}

impl RunBuilder {
    pub fn new(file: &Path) -> Self {
        let table = Table::default();
        let run = Run { file: file.to_owned(), is_wide: false, repeated_values: 0, table };
        Self { run, pass: pass_name(file), rows: HashMap::new(), next_column: 0 }
    }

    pub fn table(&mut self) -> &mut Table {
        &mut self.run.table
    }

    /// The row of `dispatch`, which is added if it is new.
    pub fn row(&mut self, dispatch: Dispatch) -> usize {
        let dispatches = &mut self.run.table.dispatches;
        *self.rows.entry((Identity::recorded(&dispatch), dispatch.gpu)).or_insert_with(|| {
            dispatches.push(dispatch);
            dispatches.len() - 1
        })
    }

    /// Records a value. Of two for one counter and dispatch, the first stays.
    pub fn set(&mut self, row: usize, counter: &[u8], value: f64) -> Result<(), String> {
        let counters = &mut self.run.table.counters;
        let column = match counters.columns.get(self.next_column) {
            Some(next) if next.name.as_bytes() == counter => self.next_column,
            _ => counters.position(&String::from_utf8_lossy(counter), &self.pass),
        };
        if column >= MAX_COUNTERS {
            return Err(format!("more than {MAX_COUNTERS} different counters are named"));
        }
        self.next_column = column + 1;
        let values = &mut counters.columns[column].values;
        if values.len() <= row {
            values.resize(row + 1, f64::NAN);
        }
        if values[row].is_nan() {
            values[row] = value;
        } else if values[row] != value {
            self.run.repeated_values += 1;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Run {
        self.run.table.counters.pad(self.run.table.dispatches.len());
        self.run
    }
}

/// The cells that named the dispatch of the row before.
struct LastSeen(Vec<(Column, Vec<u8>)>);

impl LastSeen {
    /// Remembers `row`, and says whether it names another dispatch.
    fn update(&mut self, row: Row<'_>) -> bool {
        let mut is_new = false;
        for (column, last) in &mut self.0 {
            if row.bytes(*column) != last {
                row.bytes(*column).clone_into(last);
                is_new = true;
            }
        }
        is_new
    }
}

/// One run for each process in the file.
pub(super) fn read(mut file: CsvFile) -> Result<Vec<Run>, CsvError> {
    let launch = LaunchColumns::find(&file)?;
    file.require(&["Dispatch_ID"])?;
    let (name, value) = (file.require(&["Counter_Name"])?, file.require(&["Counter_Value"])?);
    let process = file.column(&["GUID", "Process_Id"]);
    let path = file.path().to_owned();
    let mut last = LastSeen(launch.identity().chain(process).map(|c| (c, Vec::new())).collect());
    let (mut builders, mut by_process) = (Vec::new(), HashMap::new());
    let (mut run, mut dispatch) = (0, 0);
    while let Some(row) = file.next_row()? {
        if last.update(row) || builders.is_empty() {
            let process = process.map_or(&[][..], |column| row.bytes(column));
            run = *by_process.entry(process.to_owned()).or_insert_with(|| {
                builders.push(RunBuilder::new(&path));
                builders.len() - 1
            });
            let found = launch.read(row, builders[run].table())?;
            dispatch = builders[run].row(found);
        }
        if row.bytes(name).is_empty() {
            return Err(row.error("Counter_Name is empty"));
        }
        let value = row.number(value)?.unwrap_or(f64::NAN);
        builders[run].set(dispatch, row.bytes(name), value).map_err(|cause| row.error(cause))?;
    }
    Ok(builders.into_iter().map(RunBuilder::finish).collect())
}
