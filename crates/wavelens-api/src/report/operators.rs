//! The groupings of `ops` that the page shows.

use wavelens_analysis::operators::{By, OperatorTable, Peaks};
use wavelens_core::Note;
use wavelens_timeline::Digest;

/// One grouping of a run's GPU time.
pub struct Grouped {
    /// Its rows.
    pub table: OperatorTable,
    /// What the traces lack for it.
    pub notes: Vec<Note>,
}

/// A run's GPU time in three groupings.
pub struct Groupings {
    /// By operator and shape.
    pub shapes: Grouped,
    /// By module.
    pub modules: Grouped,
    /// By step.
    pub steps: Grouped,
}

impl Groupings {
    /// None if the run has no GPU work.
    pub(super) fn of(digest: &Digest, roof: Option<Peaks>) -> Option<Self> {
        digest.gpu()?;
        let grouped = |by| {
            let table = OperatorTable::of(digest, by, roof);
            Grouped { notes: table.notes(digest), table }
        };
        let (shapes, (modules, steps)) = rayon::join(
            || grouped(By::Shape),
            || rayon::join(|| grouped(By::Module), || grouped(By::Step)),
        );
        Some(Self { shapes, modules, steps })
    }
}
