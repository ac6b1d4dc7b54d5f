//! The formula language. Text is parsed into an [`Expr`], all expressions of an analysis are
//! compiled into one [`Graph`], and the graph is evaluated on a set of dispatches.

mod compile;
mod eval;
mod expr;
mod graph;
mod math;
mod parse;
#[cfg(test)]
mod tests;

pub(crate) use compile::{Compiler, Dialect, builtin_variable};
pub(crate) use eval::Evaluation;
pub(crate) use expr::{Expr, Function, Operator, Term};
pub(crate) use graph::{Graph, NodeId};
pub(crate) use math::{deviation, quantile};
pub(crate) use parse::{parse, parse_with};
