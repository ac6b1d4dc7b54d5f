//! `wavelens counters`, end to end. All captures here are made up.

mod filters;
mod formats;
mod rocpd;
mod support;
