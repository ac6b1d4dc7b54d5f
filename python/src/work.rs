//! Runs work without the GIL, in such a way that Ctrl-C stops it.

use std::num::NonZeroUsize;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use pyo3::prelude::*;
use wavelens::embedded::Failure;
use wavelens_api::{Cancellation, cancellable};

pyo3::import_exception!(wavelens.errors, Error);

/// How long a signal may wait for its handler.
const PATIENCE: Duration = Duration::from_millis(50);

/// The next message, or none if the sender has gone. Python's signal handlers run meanwhile.
pub fn receive<T: Send>(py: Python<'_>, from: &mut Receiver<T>) -> PyResult<Option<T>> {
    loop {
        let from = &mut *from;
        let received = py.detach(move || from.recv_timeout(PATIENCE));
        py.check_signals()?;
        if !matches!(received, Err(RecvTimeoutError::Timeout)) {
            return Ok(received.ok());
        }
    }
}

/// The value of `work`. When this returns, the work has ended and has left no unfinished output.
pub fn interruptible<T: Send>(
    py: Python<'_>,
    threads: Option<NonZeroUsize>,
    work: impl FnOnce() -> Result<T, Failure> + Send,
) -> PyResult<T> {
    let (cancellation, (alive, mut is_alive)) = (&Cancellation::default(), mpsc::channel::<()>());
    thread::scope(|scope| {
        let worker = scope.spawn(move || {
            let _alive = alive;
            cancellable(cancellation, threads, work)?
        });
        let signalled = receive(py, &mut is_alive).inspect_err(|_| cancellation.cancel());
        let outcome = py.detach(|| worker.join()).unwrap_or_else(|it| panic::resume_unwind(it));
        signalled?;
        outcome.map_err(|Failure { message, notes }| Error::new_err((message, notes)))
    })
}
