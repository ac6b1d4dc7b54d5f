//! A model's GPU time by operator, shape, module, line, step, phase or collective.

pub mod blocks;
mod csv;
mod modules;
mod page;

pub use self::csv::csv_table;
pub use self::modules::{Folded, fold, stacks};
pub use self::page::page;
