//! Where a kernel loses time that nothing hides.

mod csv;
mod page;
mod phases;

pub use self::csv::csv_table;
pub use self::page::page;
pub use self::phases::write_phases;
