//! The wide layout: a row for each dispatch and a column for each counter.

use std::fs;

use wavelens_inputs::csv::{Column, CsvError, CsvFile};

use super::join::Run;
use super::launch::LaunchColumns;
use super::pass_name;
use crate::table::Table;

/// Rows are turned into columns this many at a time, so that both stay in the cache.
const BLOCK_ROWS: usize = 64;
const MAX_RESERVED_ROWS: usize = 1 << 20;

/// Columns that the profilers write for themselves. A join numbers their repeats: `obj_3`.
const BOOKKEEPING: &str = "agent_id completens correlation_id dispatch_unit dispatchns \
    end_timestamp fbar guid index kernel_id key node obj pid process_id queue_id queue_index sig \
    start_timestamp thread_id tid unnamed: wave_size";

fn is_bookkeeping(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace([' ', '-'], "_");
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_' || c == '.');
    name.is_empty() || BOOKKEEPING.split(' ').any(|known| known == name)
}

/// Every hardware counter is named after its block, as in `SQ_WAVES`.
fn is_named_like_a_counter(name: &str) -> bool {
    name.split_once('_').is_some_and(|(block, _)| {
        (2..=4).contains(&block.len()) && !block.bytes().any(|byte| byte.is_ascii_lowercase())
    })
}

/// Reads the counters whose names pass `is_wanted`.
pub(super) fn read(mut file: CsvFile, is_wanted: fn(&str) -> bool) -> Result<Run, CsvError> {
    let launch = LaunchColumns::find(&file)?;
    let pass = pass_name(file.path());
    let candidates: Vec<(Column, String)> = file
        .columns()
        .filter(|&(column, name)| {
            !launch.contains(column) && !is_bookkeeping(name) && is_wanted(name)
        })
        .map(|(column, name)| (column, name.to_owned()))
        .collect();
    let (file_bytes, mut read_bytes) = (fs::metadata(file.path()).map_or(0, |it| it.len()), 0);
    let (mut table, mut columns, mut block) = (Table::default(), Vec::new(), Vec::new());
    while let Some(row) = file.next_row()? {
        if table.dispatches.is_empty() {
            for (column, name) in &candidates {
                let is_counter = is_named_like_a_counter(name) || row.number(*column).is_ok();
                if is_counter && table.counters.position(name, &pass) == columns.len() {
                    columns.push(*column);
                }
            }
        }
        let dispatch = launch.read(row, &mut table)?;
        table.dispatches.push(dispatch);
        row.append_numbers(&columns, &mut block)?;
        read_bytes += row.size() as u64;
        if table.dispatches.len() == BLOCK_ROWS {
            make_room(&mut table, (file_bytes / read_bytes) as usize);
        }
        if table.dispatches.len().is_multiple_of(BLOCK_ROWS) {
            move_into_columns(&mut block, &mut table);
        }
    }
    move_into_columns(&mut block, &mut table);
    Ok(Run { file: file.path().to_owned(), is_wide: true, repeated_values: 0, table })
}

/// Growing hundreds of columns side by side would copy them all many times, so their final length
/// is estimated from the first block, generously: room that is never written costs nothing.
fn make_room(table: &mut Table, blocks: usize) {
    let rows = (blocks * BLOCK_ROWS * 5 / 4).min(MAX_RESERVED_ROWS);
    table.dispatches.reserve_exact(rows);
    table.counters.columns.iter_mut().for_each(|column| column.values.reserve_exact(rows));
}

fn move_into_columns(block: &mut Vec<f64>, table: &mut Table) {
    let width = table.counters.columns.len();
    for (at, column) in table.counters.columns.iter_mut().enumerate() {
        column.values.extend(block.chunks_exact(width).map(|row| row[at]));
    }
    block.clear();
}
