//! Queries that another thread can stop.

use std::io;
use std::num::NonZeroUsize;

use rayon::ThreadPoolBuilder;
use wavelens_core::cancel::{self, Cancellation};

use crate::Error;

/// Runs `work`, which may open captures, query them and write outputs, until it ends or
/// `cancellation` is cancelled. Then it gives [`Error::Cancelled`], and leaves no unfinished output.
/// The captures stay usable.
///
/// The work gets `threads` threads of its own, by default one for each core. No thread outlives it,
/// so a process may fork between queries.
pub fn cancellable<T: Send>(
    cancellation: &Cancellation,
    threads: Option<NonZeroUsize>,
    work: impl FnOnce() -> T + Send,
) -> Result<T, Error> {
    let pool = ThreadPoolBuilder::new().num_threads(threads.map_or(0, NonZeroUsize::get));
    let obey = |thread: rayon::ThreadBuilder| {
        cancellation.bind_thread();
        thread.run();
    };
    let checked = || {
        cancel::check();
        work()
    };
    // As much as a program's main thread has.
    let outcome =
        pool.stack_size(8 << 20).build_scoped(obey, |it| it.install(|| cancel::catch(checked)));
    outcome.map_err(|cause| Error::Sink(io::Error::other(cause)))?.ok_or(Error::Cancelled)
}
