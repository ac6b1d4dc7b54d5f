//! Serves the answers of wavelens to coding agents, over the Model Context Protocol.
//!
//! A tool is a struct of arguments in `tools`, which makes one query and renders one page. `server`
//! speaks the protocol, `flags` words a page's hints for an agent, and `part` cuts it to size.

mod answer;
mod call;
mod flags;
mod ids;
mod part;
mod server;
mod state;
mod tool;
mod tools;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::server::Server;
use crate::state::State;

/// Answers on standard output what comes on standard input, until that ends. Each call gets
/// `threads` threads, by default one for each core.
///
/// It takes over the process, which from then on reads only under `folders` and works in the first.
pub fn serve(folders: &[PathBuf], threads: Option<NonZeroUsize>) -> anyhow::Result<()> {
    let folders = wavelens_api::confine_to(folders)?;
    folders.first().map(std::env::set_current_dir).transpose()?;
    let server = Server::new(Arc::new(State::default()), &folders, threads);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(running) => Ok(running.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    })
}
