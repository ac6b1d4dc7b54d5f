//! `wavelens._native`: runs the program's commands inside Python, and streams tables through Arrow.
//! The classes that users see are in `python/wavelens`.

mod table;
mod work;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::LazyLock;

use pyo3::prelude::*;
use wavelens::embedded;
use wavelens_api::Cache;

use crate::table::Rows;
use crate::work::interruptible;

/// The program's own, so that a call takes as long as its command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static CACHE: LazyLock<Cache> = LazyLock::new(Cache::default);

/// Runs the program, and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| wavelens::main(arguments))
}

/// Fails unless `paths` can be opened.
#[pyfunction]
fn open(py: Python<'_>, paths: Vec<PathBuf>, threads: Option<NonZeroUsize>) -> PyResult<()> {
    interruptible(py, threads, || Ok(CACHE.open(paths).map(drop)?))
}

/// Runs one command in each of its `forms`, and returns what each printed, with its notes.
#[pyfunction]
fn run(
    py: Python<'_>,
    forms: Vec<Vec<OsString>>,
    threads: Option<NonZeroUsize>,
) -> PyResult<Vec<(Vec<u8>, Vec<String>)>> {
    let all = interruptible(py, threads, || embedded::run(&CACHE, &forms))?;
    Ok(all.into_iter().map(|printed| (printed.out, printed.notes)).collect())
}

/// The names of all tables.
#[pyfunction]
fn table_names() -> Vec<&'static str> {
    wavelens_api::tables::all().into_iter().map(|table| table.name).collect()
}

/// Studies the capture that `arguments` name, for the table `name`.
#[pyfunction]
fn rows(
    py: Python<'_>,
    name: &str,
    arguments: Vec<OsString>,
    threads: Option<NonZeroUsize>,
) -> PyResult<(Rows, Vec<String>)> {
    let table = wavelens_api::tables::all().into_iter().find(|table| table.name == name);
    let table = table.ok_or_else(|| pyo3::exceptions::PyKeyError::new_err(name.to_owned()))?;
    let rows = interruptible(py, threads, || embedded::rows(&CACHE, &arguments))?;
    let notes = rows.notes().iter().map(|note| note.message.clone()).collect();
    Ok((Rows::new(rows, table, threads), notes))
}

/// Forgets all that has been read, and removes the unpacked files of archives.
#[pyfunction]
fn clear_cache() {
    CACHE.clear();
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Rows, clear_cache, main, open, rows, run, table_names};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
