//! What the analysis of a trace is told.

use wavelens_core::Cycles;

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub hidden_latency: bool,
    pub counter_names: Vec<String>,
    pub counter_period: Cycles,
}
