//! Tables of metrics. Every metric of every kernel is some 500,000 cells, which [`Table`] would take
//! several times longer to align than it takes to compute them.

use std::io::{self, Write};

use crate::escape;
use crate::table::{Column, Table};

/// Some columns of labels, then columns of numbers, then one more of text.
pub(super) struct Grid {
    labels: usize,
    columns: usize,
    /// Row after row, the headings first.
    cells: Vec<String>,
}

impl Grid {
    pub fn new(labels: &[&str], numbers: impl IntoIterator<Item = String>, last: &str) -> Self {
        let cells: Vec<String> =
            labels.iter().map(|&label| label.into()).chain(numbers).chain([last.into()]).collect();
        Self { labels: labels.len(), columns: cells.len(), cells }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        let end = self.cells.len() + self.columns;
        self.cells.extend(cells);
        self.cells.resize(end, String::new());
    }

    pub fn is_empty(&self) -> bool {
        self.cells.len() == self.columns
    }

    fn is_number(&self, column: usize) -> bool {
        (self.labels..self.columns - 1).contains(&column)
    }

    pub fn to_table(&self) -> Table {
        let column = |(at, heading): (usize, &String)| {
            if self.is_number(at) { Column::number(heading) } else { Column::text(heading) }
        };
        let mut table = Table::new(self.cells[..self.columns].iter().enumerate().map(column));
        self.cells.chunks(self.columns).skip(1).for_each(|row| table.row(row.to_vec()));
        table
    }

    /// Writes what [`Table::to_text`] would.
    pub fn write_text(mut self, out: &mut dyn Write) -> io::Result<()> {
        let mut widths = vec![0; self.columns];
        for row in self.cells.chunks_mut(self.columns) {
            for (cell, width) in row.iter_mut().zip(&mut widths) {
                if !cell.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
                    *cell = escape::terminal(cell).into_owned();
                }
                *width = cell.chars().count().max(*width);
            }
        }
        let mut line = Vec::new();
        for row in self.cells.chunks(self.columns) {
            let mut gap = 2;
            for (at, (cell, width)) in row.iter().zip(&widths).enumerate() {
                let padding = width - cell.chars().count();
                let (before, after) = if self.is_number(at) { (padding, 0) } else { (0, padding) };
                line.resize(line.len() + gap + before, b' ');
                line.extend(cell.as_bytes());
                gap = after + 2;
            }
            line.truncate(line.trim_ascii_end().len());
            line.push(b'\n');
            out.write_all(&line)?;
            line.clear();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn looks_like_any_other_table() {
        let mut grid = Grid::new(&["Id", "Metric"], ["Avg".to_owned()], "Unit");
        grid.row(["15.1.3", "TA → \x1b", "1,000.00", "Cycles"].map(String::from));
        grid.row(["2", "b", "0"].map(String::from));
        let (expected, mut text) = (grid.to_table().to_text(), Vec::new());
        grid.write_text(&mut text).unwrap();
        assert_eq!(String::from_utf8(text).unwrap(), expected);
    }
}
