//! One module for each tool. A tool has the name of the command that gives the same answer.

mod counters;
mod diff;
mod digest;
mod hotspots;
mod isa;
mod ops;
mod shared;
mod summary;
mod whatif;

use crate::tool::Entry;

pub fn all() -> Vec<Entry> {
    vec![
        Entry::of::<summary::Arguments>(),
        Entry::of::<hotspots::Arguments>(),
        Entry::of::<whatif::Arguments>(),
        Entry::of::<diff::Arguments>(),
        Entry::of::<counters::Arguments>(),
        Entry::of::<digest::Arguments>(),
        Entry::of::<ops::Arguments>(),
        Entry::of::<isa::Arguments>(),
    ]
}
