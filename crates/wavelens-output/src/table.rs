//! One table, three renderings. Cells are plain text; each rendering escapes them.

use std::borrow::Cow;
use std::io::{self, Write};

use comfy_table::{CellAlignment, presets};
use wavelens_core::spreadsheet_text;

use crate::escape;

/// A column's heading and the kind of its cells.
#[derive(Clone, Debug)]
pub struct Column {
    heading: String,
    is_number: bool,
}

impl Column {
    /// A column of names or other text, aligned left.
    pub fn text(heading: impl Into<String>) -> Self {
        Self { heading: heading.into(), is_number: false }
    }

    /// A column of numbers that wavelens formatted, aligned right.
    pub fn number(heading: impl Into<String>) -> Self {
        Self { heading: heading.into(), is_number: true }
    }
}

/// Rows under a line of headings.
#[derive(Clone, Debug)]
pub struct Table {
    columns: Vec<Column>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A table with no rows yet.
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self { columns: columns.into_iter().collect(), rows: Vec::new() }
    }

    /// Adds a row, one cell for each column.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    fn headings(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.heading.as_str())
    }

    /// Aligned columns for a terminal, indented by two spaces.
    pub fn to_text(&self) -> String {
        let mut table = comfy_table::Table::new();
        table.load_preset(presets::NOTHING).set_header(self.headings().map(escape::terminal));
        for row in &self.rows {
            table.add_row(row.iter().map(|cell| escape::terminal(cell)));
        }
        for (shown, column) in table.column_iter_mut().zip(&self.columns) {
            shown.set_padding((2, 0));
            if column.is_number {
                shown.set_cell_alignment(CellAlignment::Right);
            }
        }
        table.trim_fmt() + "\n"
    }

    /// A GitHub-flavoured Markdown table.
    pub fn to_markdown(&self) -> String {
        fn line<'a>(cells: impl Iterator<Item = &'a str>) -> String {
            format!("| {} |\n", cells.map(escape::markdown).collect::<Vec<_>>().join(" | "))
        }
        let mut text = line(self.headings());
        text.extend(self.columns.iter().map(|c| if c.is_number { "|--:" } else { "|---" }));
        text.push_str("|\n");
        text.extend(self.rows.iter().map(|row| line(row.iter().map(String::as_str))));
        text
    }

    /// CSV with a header row. Text that starts like a spreadsheet formula stays text.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(self.headings().map(|heading| spreadsheet_text(heading).into_owned()))?;
        for row in &self.rows {
            for (cell, column) in row.iter().zip(&self.columns) {
                let cell = if column.is_number { Cow::from(cell) } else { spreadsheet_text(cell) };
                csv.write_field(cell.as_bytes())?;
            }
            csv.write_record(None::<&[u8]>)?;
        }
        // The csv crate would hide the kind of a write error, and a closed pipe must stay one.
        out.write_all(&csv.into_inner().map_err(|error| error.into_error())?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Table {
        let mut table = Table::new([Column::text("name"), Column::number("change")]);
        table.row(["=cmd,\x1b".into(), "-1".into()]);
        table
    }

    #[test]
    fn text_is_aligned_and_escaped() {
        assert_eq!(sample().to_text(), "  name         change\n  =cmd,\\u{1b}      -1\n");
    }

    #[test]
    fn csv_defuses_formulas_but_not_negative_numbers() {
        let mut csv = Vec::new();
        sample().write_csv(&mut csv).unwrap();
        assert_eq!(csv, b"name,change\n\"'=cmd,\x1b\",-1\n");
    }
}
