//! The library as its callers use it. All captures here are made up.

mod builtin;
mod language;
mod layouts;
mod panel_files;
mod roofline;
mod support;
mod warnings;
