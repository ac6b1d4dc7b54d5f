//! One table, three renderings. Cells are plain text; each rendering escapes them.

use std::borrow::Cow;
use std::io::{self, Write};

use textwrap::core::display_width;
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
    /// Row after row.
    cells: Vec<String>,
}

/// A cell as a terminal shows it, and its width there. Every metric of every kernel is some 500,000
/// cells, nearly all plain.
fn on_terminal(cell: &str) -> (Cow<'_, str>, usize) {
    if cell.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return (cell.into(), cell.len());
    }
    let text = escape::terminal(cell);
    let width = display_width(&text);
    (text, width)
}

impl Table {
    /// A table with no rows yet.
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self { columns: columns.into_iter().collect(), cells: Vec::new() }
    }

    /// Adds a row, one cell for each column.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        let end = self.cells.len() + self.columns.len();
        self.cells.extend(cells);
        debug_assert_eq!(self.cells.len(), end);
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// Leaves out each column in which no row has anything.
    pub fn without_empty_columns(self) -> Self {
        let is_used = |at: usize| self.rows().any(|row| !row[at].is_empty());
        let used: Vec<bool> = (0..self.columns.len()).map(is_used).collect();
        fn keep<T>(items: Vec<T>, used: &[bool]) -> Vec<T> {
            let marked = items.into_iter().zip(used.iter().cycle());
            marked.filter_map(|(item, is_used)| is_used.then_some(item)).collect()
        }
        Self { columns: keep(self.columns, &used), cells: keep(self.cells, &used) }
    }

    fn headings(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.heading.as_str())
    }

    fn rows(&self) -> impl Iterator<Item = &[String]> {
        self.cells.chunks(self.columns.len().max(1))
    }

    /// Aligned columns for a terminal, indented by two spaces.
    pub fn to_text(&self) -> String {
        let all = self.headings().chain(self.cells.iter().map(String::as_str));
        let cells: Vec<_> = all.map(on_terminal).collect();
        let mut widths = vec![0; self.columns.len()];
        let rows = cells.chunks(widths.len().max(1));
        for row in rows.clone() {
            row.iter().zip(&mut widths).for_each(|(cell, widest)| *widest = cell.1.max(*widest));
        }
        let mut text = Vec::new();
        for row in rows {
            let (mut end, mut gap) = (text.len(), 2);
            for (((cell, width), widest), column) in row.iter().zip(&widths).zip(&self.columns) {
                let padding = widest - width;
                let (before, after) = if column.is_number { (padding, 0) } else { (0, padding) };
                text.resize(text.len() + gap + before, b' ');
                text.extend_from_slice(cell.as_bytes());
                end = if cell.is_empty() { end } else { text.len() };
                gap = after + 2;
            }
            text.truncate(end);
            text.push(b'\n');
        }
        String::from_utf8(text).expect("text and spaces are text")
    }

    /// A GitHub-flavoured Markdown table.
    pub fn to_markdown(&self) -> String {
        fn line<'a>(cells: impl Iterator<Item = &'a str>) -> String {
            format!("| {} |\n", cells.map(escape::markdown).collect::<Vec<_>>().join(" | "))
        }
        let mut text = line(self.headings());
        text.extend(self.columns.iter().map(|c| if c.is_number { "|--:" } else { "|---" }));
        text.push_str("|\n");
        text.extend(self.rows().map(|row| line(row.iter().map(String::as_str))));
        text
    }

    /// CSV with a header row. Text that starts like a spreadsheet formula stays text.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(self.headings().map(|heading| spreadsheet_text(heading).into_owned()))?;
        for row in self.rows() {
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
    fn wide_characters_line_up_and_empty_columns_can_go() {
        let mut table = Table::new(["a", "b", "c"].map(Column::text));
        table.row(["行列", "", "x"].map(String::from));
        table.row(["é", "", ""].map(String::from));
        assert_eq!(table.without_empty_columns().to_text(), "  a     c\n  行列  x\n  é\n");
    }

    #[test]
    fn csv_defuses_formulas_but_not_negative_numbers() {
        let mut csv = Vec::new();
        sample().write_csv(&mut csv).unwrap();
        assert_eq!(csv, b"name,change\n\"'=cmd,\x1b\",-1\n");
    }
}
