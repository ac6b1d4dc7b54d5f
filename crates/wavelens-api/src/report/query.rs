//! What to put into a page, beyond what the capture holds.

use std::path::PathBuf;

use crate::Selection;

/// What to put into a page.
#[derive(Clone, Debug)]
pub struct ReportQuery {
    /// What to read.
    pub selection: Selection,
    /// Folders from which source files may be taken.
    pub source_roots: Vec<PathBuf>,
    /// About how many executed instructions the wave timeline may hold.
    pub wave_instructions: u64,
    /// The GPU whose peaks are the roofs of operators, if not the timeline's own.
    pub gpu: Option<String>,
}

impl Default for ReportQuery {
    fn default() -> Self {
        // As many as keep a page within a few megabytes.
        let wave_instructions = 2_000_000;
        Self {
            selection: Selection::default(),
            source_roots: Vec::new(),
            wave_instructions,
            gpu: None,
        }
    }
}
