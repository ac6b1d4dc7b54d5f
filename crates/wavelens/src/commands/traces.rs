//! Finds thread traces, for the commands that read nothing else.

use std::path::PathBuf;

use wavelens_core::Note;
use wavelens_inputs::find_files;
use wavelens_sqtt::{Dispatch, Error, find_dispatches};

use crate::console::Console;

/// The dispatches under `paths`, of which there is at least one. It adds to `notes` and prints all.
pub fn find(
    paths: &[PathBuf],
    notes: &mut Vec<Note>,
    console: &mut Console,
) -> anyhow::Result<Vec<Dispatch>> {
    let spinner = console.spinner("Reading");
    let dispatches = find_dispatches(&find_files(paths, notes)?, notes);
    drop(spinner);
    console.notes(&*notes);
    if dispatches.is_empty() { Err(Error::no_trace(paths).into()) } else { Ok(dispatches) }
}
