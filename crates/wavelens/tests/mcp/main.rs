//! Drives `wavelens mcp` over its standard input and output, as an agent's client does.

#[path = "../manual/captures.rs"]
mod captures;
mod client;
#[cfg(unix)]
mod confinement;
mod protocol;
mod tools;
