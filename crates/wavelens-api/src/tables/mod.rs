//! All that a capture holds, as rows that stream into a [`Store`].

mod fill;
mod options;
mod schema;
mod table;

use wavelens_analysis::Study;
use wavelens_core::Note;
pub use wavelens_inputs::sqlite::{MAGIC as SQLITE_MAGIC, journal_paths};

use self::options::Options;
pub use self::schema::{FORMAT_VERSION, all, needed_for, totals};
pub use self::table::{Cell, Column, Kind, Store, Table, Tables};
use crate::{Capture, Error, Selection};

/// A capture that has been studied, ready to give its rows.
pub struct Rows {
    study: Study,
    options: Options,
}

impl Capture {
    /// Studies the capture for its tables.
    pub fn rows(&self, selection: &Selection) -> Result<Rows, Error> {
        let options =
            Options { kernels: selection.kernels.clone(), progress: self.progress.clone() };
        // Single samples and events find their kernel by its name.
        let apart = wavelens_analysis::Options {
            keeps_ranks_apart: true,
            by_launch: false,
            ..Default::default()
        };
        Ok(Rows { study: self.study(selection, apart)?, options })
    }
}

impl Rows {
    /// The state of the data.
    pub fn notes(&self) -> &[Note] {
        &self.study.notes
    }

    /// Fills `tables`, and returns the notes. Single instructions, samples and events are read from
    /// the files again.
    pub fn write(&self, tables: &mut Tables<'_>) -> Result<Vec<Note>, Error> {
        fill::study(tables, &self.study, &self.options)
    }
}
