//! A [`Report`] as one HTML page that needs no server and no network. The script in `page/src`
//! draws it.
//!
//! ```
//! let folder = tempfile::tempdir()?;
//! wavelens_api::write_example(folder.path())?;
//! let report = wavelens_api::Capture::open([folder.path()])?.report(&Default::default(), None)?;
//! let mut page = Vec::new();
//! wavelens_report::write(&mut page, &report)?;
//! assert!(wavelens_report::is_report(&page));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod details;
mod html;
mod operators;
mod words;

use std::io::{self, Write};

use rayon::prelude::*;
use schemars::JsonSchema;
use wavelens_api::report::{ReadingEntry, Report};
use wavelens_api::schema::{self, Form};

pub use self::html::is_report;
use self::words::Words;

/// The JSON parts of a page.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "the parts are packed one by one")]
struct PageData {
    data: Report,
    words: Words,
    tables: Vec<ReadingEntry>,
}

/// The form of the data inside the page, from which the script's types are generated.
pub const FORM: Form = Form { command: "report", schema: schema::of::<PageData> };

/// Writes the page. Waves and counter tables are packed apart, to be unpacked only when shown.
pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let (waves, tables) = (Vec::from_iter(report.waves()), Vec::from_iter(report.tables()));
    let data = rayon::iter::once(report).map(|it| ("data".to_owned(), html::pack_json(it)));
    let words =
        rayon::iter::once(report).map(|it| ("words".to_owned(), html::pack_json(&Words::of(it))));
    let waves =
        waves.par_iter().enumerate().map(|(at, it)| (format!("waves-{at}"), html::pack(it)));
    let tables = tables.par_iter().map(|(at, it)| (format!("tables-{at}"), html::pack_json(it)));
    html::write(out, &data.chain(words).chain(waves).chain(tables).collect::<Vec<_>>())
}
