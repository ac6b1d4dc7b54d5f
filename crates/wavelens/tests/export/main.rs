//! `wavelens export`, and `counters --output-format db|csv`.

#[path = "../common/mod.rs"]
mod common;
mod counters;
mod datasets;
mod profiles;
mod safety;
mod support;
