//! One table, three renderings. Cells are plain text; each rendering escapes them.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use textwrap::core::display_width;
use wavelens_core::{CodeObjectId, Cycles, spreadsheet_text};

use crate::escape;

/// Text is not cut shorter than this to make a table fit.
const LEAST_ROOM: usize = 20;

/// What a cell can hold. `None` leaves it empty, and a number keeps all its digits.
pub trait Cell {
    /// As plain text.
    fn into_text(self) -> String;
}

macro_rules! cells {
    ($($type:ty),+ => $text:expr) => {$(
        impl Cell for $type {
            fn into_text(self) -> String {
                $text(self)
            }
        }
    )+};
}

cells!(String, &str, &String, Cow<'_, str> => String::from);
cells!(&Arc<str>, u32, u64, i64, usize, Cycles, CodeObjectId => |it| ToString::to_string(&it));
cells!(f64 => |it| zmij::Buffer::new().format(it).to_owned());

impl<C: Cell> Cell for Option<C> {
    fn into_text(self) -> String {
        self.map(C::into_text).unwrap_or_default()
    }
}

/// What a cell names, for the report to link to.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// A kernel, by its position in the capture.
    Kernel(usize),
    /// An instruction, by its position in the kernel.
    Instruction(usize),
    /// A loop, likewise.
    Loop(usize),
    /// Something that has no place in the report, by its full name.
    Named(String),
}

/// A column's heading and cells.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "TableColumn")]
struct Column {
    heading: String,
    is_number: bool,
    cells: Vec<String>,
    /// For each cell or for none, the length of the bar that the report draws under it.
    bars: Vec<Option<f64>>,
    /// For each cell or for none, what it names.
    targets: Vec<Option<Target>>,
}

/// Columns of equal length.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Table {
    columns: Vec<Column>,
}

/// A table in the making. Each column says how to get its cell from a row.
pub struct Builder<R> {
    rows: Vec<R>,
    table: Table,
}

impl<R: Copy> Builder<R> {
    /// Adds a column of names or other text, aligned left.
    pub fn text<C: Cell>(self, heading: &str, cell: impl FnMut(R) -> C) -> Self {
        self.column(heading, false, cell)
    }

    /// Adds a column of numbers, aligned right.
    pub fn number<C: Cell>(self, heading: &str, cell: impl FnMut(R) -> C) -> Self {
        self.column(heading, true, cell)
    }

    /// Gives the last column bars, which only the report draws.
    pub fn with_bars(mut self, length: impl FnMut(R) -> Option<f64>) -> Self {
        if let Some(column) = self.table.columns.last_mut() {
            column.bars = self.rows.iter().copied().map(length).collect();
        }
        self
    }

    /// Says what the cells of the last column name, which only the report uses.
    pub fn naming(mut self, target: impl FnMut(R) -> Option<Target>) -> Self {
        if let Some(column) = self.table.columns.last_mut() {
            column.targets = self.rows.iter().copied().map(target).collect();
        }
        self
    }

    /// Lets `add` add its columns only if `condition` holds.
    pub fn when(self, condition: bool, add: impl FnOnce(Self) -> Self) -> Self {
        if condition { add(self) } else { self }
    }

    /// Its rows.
    pub fn rows(&self) -> impl Iterator<Item = R> {
        self.rows.iter().copied()
    }

    /// The columns that a terminal of this `width` has left for one more cell.
    pub fn room(&self, width: usize) -> usize {
        let widest = |it: &Column| it.with_heading().map(|cell| on_terminal(cell).1).max();
        width
            .saturating_sub(self.table.columns.iter().filter_map(widest).map(|it| it + 2).sum())
            .max(LEAST_ROOM + 2)
            - 2
    }

    /// The table.
    pub fn build(self) -> Table {
        self.table
    }

    /// The table, without the columns in which no row has anything.
    pub fn without_empty_columns(mut self) -> Table {
        self.table.columns.retain(|column| column.cells.iter().any(|cell| !cell.is_empty()));
        self.table
    }

    fn column<C: Cell>(mut self, heading: &str, is_number: bool, cell: impl FnMut(R) -> C) -> Self {
        let cells = self.rows.iter().copied().map(cell).map(C::into_text).collect();
        self.table.columns.push(Column {
            heading: heading.into(),
            is_number,
            cells,
            ..Column::default()
        });
        self
    }
}

impl Column {
    fn with_heading(&self) -> impl Iterator<Item = &String> {
        [&self.heading].into_iter().chain(&self.cells)
    }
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
    /// Starts a table with a row for each of `rows`.
    pub fn of<R: Copy>(rows: impl IntoIterator<Item = R>) -> Builder<R> {
        Builder { rows: rows.into_iter().collect(), table: Self::default() }
    }

    /// Its columns, and then those of `other`, which must have the same rows.
    pub fn beside(mut self, other: Self) -> Self {
        self.columns.extend(other.columns);
        self
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.height() == 0
    }

    fn height(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }

    /// Aligned columns for a terminal, indented by two spaces.
    pub fn to_text(&self) -> String {
        let columns = Vec::from_iter(self.columns.iter().map(|column| {
            let cells = Vec::from_iter(column.with_heading().map(|cell| on_terminal(cell)));
            (cells.iter().map(|cell| cell.1).max().unwrap_or(0), cells, column.is_number)
        }));
        let mut text = Vec::new();
        for row in 0..=self.height() {
            let (mut end, mut gap) = (text.len(), 2);
            for (widest, cells, is_number) in &columns {
                let (cell, padding) = (&cells[row].0, widest - cells[row].1);
                let (before, after) = if *is_number { (padding, 0) } else { (0, padding) };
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
        let line = |cell: &dyn Fn(&Column) -> String| {
            format!("| {} |\n", Vec::from_iter(self.columns.iter().map(cell)).join(" | "))
        };
        let mut text = line(&|column| escape::markdown(&column.heading));
        text.extend(self.columns.iter().map(|it| if it.is_number { "|--:" } else { "|---" }));
        text.push_str("|\n");
        text.extend((0..self.height()).map(|row| line(&|it| escape::markdown(&it.cells[row]))));
        text
    }

    /// CSV with a header row. Text that starts like a spreadsheet formula stays text.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(self.columns.iter().map(|it| spreadsheet_text(&it.heading).into_owned()))?;
        self.finish_csv(csv, out)
    }

    /// The same without the header, to go on with a table that is too long to hold.
    pub fn append_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        self.finish_csv(csv::Writer::from_writer(Vec::new()), out)
    }

    fn finish_csv(&self, mut csv: csv::Writer<Vec<u8>>, out: &mut dyn Write) -> io::Result<()> {
        for row in 0..self.height() {
            for Column { cells, is_number, .. } in &self.columns {
                let cell = &cells[row];
                csv.write_field(
                    if *is_number { cell.into() } else { spreadsheet_text(cell) }.as_bytes(),
                )?;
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
        Table::of([-1_i64]).text("name", |_| "=cmd,\x1b").number("change", |it| it).build()
    }

    #[test]
    fn text_is_aligned_and_escaped() {
        assert_eq!(sample().to_text(), "  name         change\n  =cmd,\\u{1b}      -1\n");
    }

    #[test]
    fn wide_characters_line_up_and_empty_columns_can_go() {
        let table = Table::of([("行列", Some("x")), ("é", None)]);
        let table = table.text("a", |it| it.0).text("b", |_| "").text("c", |it| it.1);
        assert_eq!(table.without_empty_columns().to_text(), "  a     c\n  行列  x\n  é\n");
    }

    #[test]
    fn csv_defuses_formulas_but_not_negative_numbers() {
        let mut csv = Vec::new();
        sample().write_csv(&mut csv).unwrap();
        assert_eq!(csv, b"name,change\n\"'=cmd,\x1b\",-1\n");
    }
}
