//! `wavelens markers`, and what `wavelens att` does for markers. Every capture here is synthetic.

mod addresses;
mod command;
mod corpus;
mod packed;
mod scopes;
mod support;
mod timeline;
