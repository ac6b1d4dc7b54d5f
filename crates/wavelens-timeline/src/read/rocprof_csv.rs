//! rocprofv3's CSV files: the kernel trace, and the copies and calls that share its prefix.

use std::fs;
use std::path::{Path, PathBuf};

use wavelens_inputs::AtPath;
use wavelens_inputs::csv::{Column, CsvError, CsvFile, Row};

use super::feed::{Feed, Record};
use crate::event::{Correlation, Lane, Thread};
use crate::remarks::TRUNCATED;
use crate::{Error, plain_name};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Table {
    Kernels,
    Copies,
    Calls,
}

/// Reads `path`, which may be any of a run's trace files, and the others of that run.
pub(super) fn read(path: &Path, feed: &mut Feed<'_>) -> Result<(), Error> {
    for (table, file) in files_of_run(path)? {
        if file != path && fs::metadata(&file).at(&file)?.len() == 0 {
            feed.tally.count(TRUNCATED);
            continue;
        }
        let mut file = CsvFile::open(&file, &["Start_Timestamp"])?;
        match table {
            Table::Kernels => read_kernels(&mut file, feed)?,
            Table::Copies => read_copies(&mut file, feed)?,
            Table::Calls => read_calls(&mut file, feed)?,
        }
    }
    Ok(())
}

/// The run's prefix in a file name, and what the file holds.
fn split_name(name: &str) -> Option<(&str, Table)> {
    const DOMAINS: [&str; 6] = ["hip", "hsa", "marker", "rccl", "rocdecode", "rocjpeg"];
    if let Some(rest) = name.strip_suffix("_api_trace.csv") {
        let known = DOMAINS.iter().find_map(|domain| rest.strip_suffix(domain));
        let prefix = known.unwrap_or(rest.trim_end_matches(|it: char| it.is_ascii_alphabetic()));
        return Some((prefix, Table::Calls));
    }
    let copies = name.strip_suffix("memory_copy_trace.csv").map(|it| (it, Table::Copies));
    copies.or(name.strip_suffix("kernel_trace.csv").map(|it| (it, Table::Kernels)))
}

fn files_of_run(path: &Path) -> Result<Vec<(Table, PathBuf)>, Error> {
    let name = plain_name(path);
    let Some((prefix, table)) = split_name(&name) else {
        return Ok(vec![(Table::Kernels, path.to_owned())]);
    };
    let folder = path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
    let mut files = vec![(table, path.to_owned())];
    for entry in fs::read_dir(folder).at(folder)? {
        let other = path.with_file_name(entry.at(folder)?.file_name());
        let other_name = plain_name(&other);
        if let Some((_, table)) = split_name(&other_name).filter(|it| it.0 == prefix)
            && other_name != name
        {
            files.push((table, other));
        }
    }
    files.sort();
    // A file and its zipped copy are one.
    files.dedup_by_key(|(_, file)| plain_name(file));
    Ok(files)
}

fn read_kernels(file: &mut CsvFile, feed: &mut Feed<'_>) -> Result<(), CsvError> {
    let (queue, stream) = (file.column(&["Queue_Id"]), file.column(&["Stream_Id"]));
    let agent = file.require(&["Agent_Id"])?;
    for_each_record(file, "Kernel_Name", feed, |feed, record, row| {
        let lane = Lane { queue: number(row, queue)?, stream: number(row, stream)? };
        feed.kernel(record, &row.text(agent), lane);
        Ok(())
    })
}

fn read_copies(file: &mut CsvFile, feed: &mut Feed<'_>) -> Result<(), CsvError> {
    let source = file.require(&["Source_Agent_Id"])?;
    let destination = file.require(&["Destination_Agent_Id"])?;
    for_each_record(file, "Direction", feed, |feed, record, row| {
        feed.copy(record, &row.text(source), &row.text(destination));
        Ok(())
    })
}

fn read_calls(file: &mut CsvFile, feed: &mut Feed<'_>) -> Result<(), CsvError> {
    let (pid, tid) = (file.column(&["Process_Id"]), file.require(&["Thread_Id"])?);
    for_each_record(file, "Function", feed, |feed, record, row| {
        feed.call(record, &Thread::numbered(number(row, pid)?, number(row, Some(tid))?));
        Ok(())
    })
}

fn for_each_record(
    file: &mut CsvFile,
    name_column: &str,
    feed: &mut Feed<'_>,
    each: impl Fn(&mut Feed<'_>, Record<'_>, Row<'_>) -> Result<(), CsvError>,
) -> Result<(), CsvError> {
    let (name, correlation) = (file.require(&[name_column])?, file.column(&["Correlation_Id"]));
    let (start, end) = (file.require(&["Start_Timestamp"])?, file.require(&["End_Timestamp"])?);
    let fault = loop {
        let row = match file.next_row() {
            Ok(Some(row)) => row,
            Ok(None) => return Ok(()),
            Err(fault) => break fault,
        };
        let record = Record {
            name: Some(row.bytes(name)).filter(|name| !name.is_empty()),
            start: number(row, Some(start))?,
            end: number(row, Some(end))?,
            correlation: Correlation::new(number(row, correlation)?.map(i64::cast_unsigned)),
        };
        each(feed, record, row)?;
    };
    // Only the last row can have been broken by a cut.
    if !matches!(file.next_row(), Ok(None)) {
        return Err(fault);
    }
    feed.tally.count(TRUNCATED);
    Ok(())
}

fn number(row: Row<'_>, column: Option<Column>) -> Result<Option<i64>, CsvError> {
    let Some(column) = column else { return Ok(None) };
    Ok(row.decimal(column)?.map(|decimal| decimal.whole))
}
