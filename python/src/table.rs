//! A table as an Arrow C stream. A thread writes its rows a few batches ahead of the reader.

use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, ThreadId};

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use wavelens_api::tables::Table;
use wavelens_api::{Cancellation, cancellable};
use wavelens_export::arrow;

use crate::work::receive;

const BATCHES_AHEAD: usize = 4;

/// The end of the table is a message too, so that a writer's panic cannot pass for it.
type Message = Result<Option<RecordBatch>, String>;

/// A studied capture, and which of its tables to give.
#[pyclass(frozen)]
#[derive(Clone)]
pub struct Rows {
    rows: Arc<wavelens_api::tables::Rows>,
    table: &'static Table,
    threads: Option<NonZeroUsize>,
}

impl Rows {
    pub fn new(
        rows: wavelens_api::tables::Rows,
        table: &'static Table,
        threads: Option<NonZeroUsize>,
    ) -> Self {
        Self { rows: rows.into(), table, threads }
    }

    fn start(self, cancellation: Cancellation) -> Receiver<Message> {
        let (sender, receiver) = mpsc::sync_channel(BATCHES_AHEAD);
        thread::spawn(move || {
            let send =
                |batch| sender.send(Ok(Some(batch))).map_err(|_| io::ErrorKind::BrokenPipe.into());
            let write = || arrow::stream(&self.rows, self.table, send);
            let outcome = cancellable(&cancellation, self.threads, write).flatten();
            _ = sender.send(outcome.map(|()| None).map_err(|error| error.to_string()));
        });
        receiver
    }
}

#[pymethods]
impl Rows {
    /// The names of the columns.
    fn columns(&self) -> Vec<&'static str> {
        self.table.columns.iter().map(|column| column.name).collect()
    }

    /// A new stream of all rows, in the capsule that Arrow's libraries take.
    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let (rows, owner) = (self.clone(), thread::current().id());
        let (receiver, cancellation, has_ended) = Default::default();
        let reader = Reader { rows, owner, receiver, cancellation, has_ended };
        PyCapsule::new_with_value(
            py,
            FFI_ArrowArrayStream::new(Box::new(reader)),
            c"arrow_array_stream",
        )
    }
}

struct Reader {
    rows: Rows,
    /// Only this thread may ask for the GIL. It may be holding it while it waits for another.
    owner: ThreadId,
    /// Writing starts at the first batch, since some readers open a stream only for its schema.
    receiver: Option<Receiver<Message>>,
    cancellation: Cancellation,
    has_ended: bool,
}

impl Reader {
    fn receive(&mut self) -> Message {
        let start = || self.rows.clone().start(self.cancellation.clone());
        let receiver = self.receiver.get_or_insert_with(start);
        let message = match thread::current().id() == self.owner {
            true => Python::attach(|py| {
                // A stream can only fail with a message, so Python gets the signal again.
                let again = || py.import("_thread")?.call_method0("interrupt_main");
                receive(py, receiver)
                    .map_err(|error| error.to_string())
                    .inspect_err(|_| _ = again())
            })?,
            false => receiver.recv().ok(),
        };
        message.ok_or("the table broke off, by a fault in wavelens")?
    }
}

impl Iterator for Reader {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let message = (!self.has_ended).then(|| self.receive())?;
        self.has_ended = matches!(message, Ok(None));
        message.map_err(|message| ArrowError::ExternalError(message.into())).transpose()
    }
}

impl RecordBatchReader for Reader {
    fn schema(&self) -> SchemaRef {
        arrow::schema(self.rows.table)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.cancellation.cancel();
    }
}
