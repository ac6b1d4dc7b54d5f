//! A timeline trace as one page.

pub use wavelens_timeline::{Options as DigestQuery, *};

use crate::Capture;

impl Capture {
    /// Digests a trace, a folder with one for each rank, or a file of intervals.
    pub fn digest(&self, query: &DigestQuery) -> Result<Digest, crate::Error> {
        let query = DigestQuery {
            progress: self.progress.clone(),
            memory: self.memory.clone(),
            ..query.clone()
        };
        Ok(wavelens_timeline::digest(&self.inventory, &query)?)
    }
}
