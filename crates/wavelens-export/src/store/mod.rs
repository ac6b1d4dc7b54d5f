//! The formats.

pub mod arrow;
mod buffer;
pub(crate) mod csv;
pub(crate) mod inserts;
pub(crate) mod parquet;
pub(crate) mod sqlite;
mod text;
