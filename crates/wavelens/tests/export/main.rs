//! `wavelens export`, and `counters --output-format db|csv`.

mod counters;
mod datasets;
mod profiles;
mod safety;
mod support;
