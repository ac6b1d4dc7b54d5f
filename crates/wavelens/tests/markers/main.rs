//! `wavelens markers`, and what `wavelens att` does for markers. Every capture here is synthetic.

mod addresses;
mod command;
#[path = "../common/mod.rs"]
mod common;
mod corpus;
mod packed;
mod scopes;
mod support;
mod timeline;
