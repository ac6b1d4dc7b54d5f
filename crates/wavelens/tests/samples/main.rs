//! PC samples, from files on disk to typed results and printed pages. All fixtures are made up.

mod command;
#[path = "../common/mod.rs"]
mod common;
mod corpus;
mod damage;
mod forms;
mod listing;
mod results;
mod support;
