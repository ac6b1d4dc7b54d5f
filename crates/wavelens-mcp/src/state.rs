//! What the server keeps between calls.

use wavelens_api::{Cache, Capture};

use crate::ids::Ids;

#[derive(Default)]
pub struct State {
    captures: Cache,
    pub ids: Ids,
}

impl State {
    /// The capture at `path` and `more_paths`, with what earlier calls have read of it.
    pub fn open(&self, path: &str, more_paths: &[String]) -> anyhow::Result<Capture> {
        let paths = Vec::from_iter([path].into_iter().chain(more_paths.iter().map(|it| &**it)));
        anyhow::ensure!(!paths.contains(&""), "a path is empty; \".\" is the server's own folder");
        Ok(self.captures.open(paths)?)
    }

    pub fn forget_captures(&self) {
        self.captures.clear();
    }
}
