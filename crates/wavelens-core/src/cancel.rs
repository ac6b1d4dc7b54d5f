//! Stops long work from another thread.
//!
//! Cancelled work unwinds, as after a panic but with no message. An error would not do: readers
//! turn errors into notes and carry on with what is left, and so would give a partial answer.
//! Unwinding also removes unfinished outputs.

use std::cell::OnceCell;
use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

thread_local! {
    static OBEYED: OnceCell<Cancellation> = const { OnceCell::new() };
}

/// The switch that stops one piece of work. Its clones are the same switch.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

/// What unwinding carries.
struct Cancelled;

impl Cancellation {
    /// Asks the work to stop, and returns at once.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Makes the current thread, which must be the work's own, obey this switch from now on.
    pub fn bind_thread(&self) {
        OBEYED.with(|obeyed| _ = obeyed.set(self.clone()));
    }
}

/// Whether the work of this thread has been asked to stop.
pub fn is_requested() -> bool {
    OBEYED.with(|obeyed| obeyed.get().is_some_and(|it| it.0.load(Ordering::Relaxed)))
}

/// Unwinds to [`catch`] if it has. Any loop that can take long calls this, or reports progress.
pub fn check() {
    if is_requested() && !thread::panicking() {
        panic::resume_unwind(Box::new(Cancelled));
    }
}

/// The value of `work`, or `None` if it was stopped.
pub fn catch<T>(work: impl FnOnce() -> T) -> Option<T> {
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(value) => Some(value),
        Err(cause) if cause.is::<Cancelled>() => None,
        Err(cause) => panic::resume_unwind(cause),
    }
}

/// A reader that calls [`check`] before each read.
pub struct Checked<R>(pub R);

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        check();
        self.0.read(into)
    }
}
