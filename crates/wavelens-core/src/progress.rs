//! How long work reports how far it has come.

use std::fmt::Debug;
use std::sync::Arc;

/// Follows the reading of files, in bytes as they lie on disk.
pub trait Progress: Debug + Send + Sync {
    /// So many more bytes are going to be read.
    fn announce(&self, bytes: u64);
    /// So many more bytes have been read.
    fn advance(&self, bytes: u64);
}

/// With nobody to follow it, nothing is reported. Either way, cancelled work stops here.
impl Progress for Option<Arc<dyn Progress>> {
    fn announce(&self, bytes: u64) {
        self.iter().for_each(|progress| progress.announce(bytes));
    }

    fn advance(&self, bytes: u64) {
        crate::cancel::check();
        self.iter().for_each(|progress| progress.advance(bytes));
    }
}
