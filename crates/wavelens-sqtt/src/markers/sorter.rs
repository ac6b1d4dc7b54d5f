//! Sorts any number of records in fixed memory: sorted runs go to a temporary file and are merged.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use tempfile::SpooledTempFile;
use wavelens_core::FileError;

use crate::Error;

/// Records sort as tuples of these numbers.
pub(super) type Item = [i64; 3];

const ITEM_BYTES: usize = size_of::<Item>();
const RUN_ITEMS: usize = if cfg!(test) { 1000 } else { 1 << 18 };
const READ_ITEMS: usize = if cfg!(test) { 64 } else { 1024 };
const IN_MEMORY_BYTES: usize = 256 << 10;

pub(super) fn spool_error(cause: io::Error) -> Error {
    Error::Output(FileError { path: std::env::temp_dir(), cause })
}

pub(super) struct Sorter {
    pending: Vec<Item>,
    sorted: Sorted,
}

/// Items that can be read in order, any number of times.
pub(super) struct Sorted {
    file: SpooledTempFile,
    /// Each a range of item numbers in the file.
    runs: Vec<Range<usize>>,
    last: Item,
}

impl Default for Sorter {
    fn default() -> Self {
        let file = SpooledTempFile::new(IN_MEMORY_BYTES);
        Self { pending: Vec::new(), sorted: Sorted { file, runs: Vec::new(), last: [0; 3] } }
    }
}

impl Sorter {
    #[inline]
    pub fn push(&mut self, item: Item) -> io::Result<()> {
        self.pending.push(item);
        if self.pending.len() == RUN_ITEMS { self.spill() } else { Ok(()) }
    }

    pub fn finish(mut self) -> io::Result<Sorted> {
        self.spill()?;
        Ok(self.sorted)
    }

    fn spill(&mut self) -> io::Result<()> {
        // Traces are nearly in order, which the stable sort makes use of.
        self.pending.sort();
        let (Some(&first), Some(&last)) = (self.pending.first(), self.pending.last()) else {
            return Ok(());
        };
        let Sorted { file, runs, last: last_written } = &mut self.sorted;
        let start = runs.last().map_or(0, |run| run.end);
        match runs.last_mut() {
            Some(run) if *last_written <= first => run.end += self.pending.len(),
            _ => runs.push(start..start + self.pending.len()),
        }
        *last_written = last;
        let mut out = BufWriter::with_capacity(IN_MEMORY_BYTES, file);
        for item in self.pending.drain(..) {
            out.write_all(item.map(i64::to_ne_bytes).as_flattened())?;
        }
        out.flush()
    }
}

/// The part of a run that is still to be merged.
struct RunReader {
    unread: Range<usize>,
    items: Vec<Item>,
    at: usize,
}

impl RunReader {
    /// Its next items, of which there are none only at its end.
    fn peek(&mut self, file: &mut SpooledTempFile) -> io::Result<&[Item]> {
        if self.at == self.items.len() {
            let count = self.unread.len().min(READ_ITEMS);
            let mut bytes = vec![0; count * ITEM_BYTES];
            file.seek(SeekFrom::Start((self.unread.start * ITEM_BYTES) as u64))?;
            file.read_exact(&mut bytes)?;
            let items = bytes.as_chunks().0.as_chunks().0.iter();
            self.items = items.map(|numbers: &[_; 3]| numbers.map(i64::from_ne_bytes)).collect();
            (self.unread.start, self.at) = (self.unread.start + count, 0);
        }
        Ok(&self.items[self.at..])
    }
}

impl Sorted {
    pub fn for_each(&mut self, mut take: impl FnMut(Item) -> io::Result<()>) -> io::Result<()> {
        let reader =
            |run: &Range<usize>| RunReader { unread: run.clone(), items: Vec::new(), at: 0 };
        let mut readers: Vec<_> = self.runs.iter().map(reader).collect();
        let mut heads = BinaryHeap::new();
        for (run, reader) in readers.iter_mut().enumerate() {
            heads.extend(reader.peek(&mut self.file)?.first().map(|&item| Reverse((item, run))));
        }
        while let Some(Reverse((_, run))) = heads.pop() {
            // Runs seldom overlap, so all that comes before the next run's head goes at once.
            let reader = &mut readers[run];
            let items = reader.peek(&mut self.file)?;
            let due = heads.peek().map_or(items.len(), |Reverse((next, _))| {
                items.partition_point(|item| item <= next)
            });
            for &item in &items[..due] {
                take(item)?;
            }
            reader.at += due;
            heads.extend(reader.peek(&mut self.file)?.first().map(|&item| Reverse((item, run))));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_runs_on_disk_come_back_in_order_every_time() {
        let scattered = (0..30_500).map(|n: i64| [n * 7919 % 1013 - 500, n, -n]);
        let mut items: Vec<Item> = scattered.chain((0..3000).map(|n| [600 + n, 0, 0])).collect();
        let mut sorter = Sorter::default();
        items.iter().try_for_each(|&item| sorter.push(item)).unwrap();
        let mut sorted = sorter.finish().unwrap();
        assert!(sorted.file.is_rolled());
        items.sort();
        for _ in 0..2 {
            let mut read = Vec::new();
            let take = |item| {
                read.push(item);
                Ok(())
            };
            sorted.for_each(take).unwrap();
            assert_eq!(read, items);
        }
    }
}
