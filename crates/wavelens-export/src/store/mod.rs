//! The formats.

pub(crate) mod csv;
pub(crate) mod parquet;
pub(crate) mod sqlite;
