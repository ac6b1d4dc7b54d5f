//! All formulas of an analysis as one graph, in which a term that many share is one node.

use std::collections::HashMap;

use super::math::{Map, Reduce};
use crate::Value;
use crate::column::Column;
use crate::workload::CounterId;

pub(crate) type NodeId = usize;

/// A node's operands come before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    /// The bits of a number that is the same for any dispatches.
    Constant(u64),
    /// Index into [`Graph::absences`].
    Absent(usize),
    /// Index into [`Graph::columns`].
    Column(usize),
    Map(Map, NodeId, NodeId),
    If(NodeId, NodeId, NodeId),
    Clamp(NodeId, NodeId),
    Reduce(Reduce, NodeId),
    Quantile(NodeId, NodeId),
    RatioOfSums(NodeId, NodeId),
}

impl Node {
    pub fn operands(self) -> impl Iterator<Item = NodeId> {
        let (operands, count) = match self {
            Self::Constant(_) | Self::Absent(_) | Self::Column(_) => ([0; 3], 0),
            Self::Reduce(_, a) => ([a, 0, 0], 1),
            Self::Map(_, a, b)
            | Self::Clamp(a, b)
            | Self::Quantile(a, b)
            | Self::RatioOfSums(a, b) => ([a, b, 0], 2),
            Self::If(a, b, c) => ([a, b, c], 3),
        };
        operands.into_iter().take(count)
    }
}

/// A value for each dispatch.
#[derive(Debug)]
pub(super) enum Series {
    Counter(CounterId),
    /// A column of the launches, such as their durations.
    Launches(Column),
}

#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub(super) nodes: Vec<Node>,
    /// For each node, whether it has an element for each dispatch.
    pub(super) is_vector: Vec<bool>,
    /// For each node, the last node that reads it.
    pub(super) last_use: Vec<NodeId>,
    pub(super) columns: Vec<Series>,
    /// Why formulas have no value whatever the dispatches.
    pub(super) absences: Vec<Value>,
    has_clamp: Vec<bool>,
    known: HashMap<Node, NodeId>,
}

impl Graph {
    /// Adds `node`, unless it is there already or its result is known now.
    pub(super) fn add(&mut self, node: Node) -> NodeId {
        if let Some(absent) = node.operands().find(|&operand| self.is_absent(operand)) {
            return absent;
        }
        if let Node::Map(map, a, b) = node
            && let (Some(a), Some(b)) = (self.as_constant(a), self.as_constant(b))
        {
            return self.constant(map.apply((a, b)));
        }
        let id = *self.known.entry(node).or_insert(self.nodes.len());
        if id == self.nodes.len() {
            self.is_vector.push(match node {
                Node::Column(_) => true,
                Node::Map(..) | Node::If(..) | Node::Clamp(..) => {
                    node.operands().any(|operand| self.is_vector[operand])
                }
                _ => false,
            });
            let inherits_clamp = node.operands().any(|operand| self.has_clamp[operand]);
            self.has_clamp.push(inherits_clamp || matches!(node, Node::Clamp(..)));
            self.last_use.push(id);
            node.operands().for_each(|operand| self.last_use[operand] = id);
            self.nodes.push(node);
        }
        id
    }

    pub(super) fn constant(&mut self, value: f64) -> NodeId {
        self.add(Node::Constant(value.to_bits()))
    }

    pub(super) fn absent(&mut self, reason: Value) -> NodeId {
        self.absences.push(reason);
        self.add(Node::Absent(self.absences.len() - 1))
    }

    pub(super) fn column(&mut self, values: Series) -> NodeId {
        self.columns.push(values);
        self.add(Node::Column(self.columns.len() - 1))
    }

    pub(super) fn is_absent(&self, id: NodeId) -> bool {
        matches!(self.nodes[id], Node::Absent(_))
    }

    pub(super) fn as_constant(&self, id: NodeId) -> Option<f64> {
        if let Node::Constant(bits) = self.nodes[id] { Some(f64::from_bits(bits)) } else { None }
    }

    /// The noise clamps that `id` depends on.
    pub fn clamps_under(&self, id: NodeId) -> Vec<NodeId> {
        let (mut reached, mut next) = (Vec::from_iter(self.has_clamp[id].then_some(id)), 0);
        while let Some(&id) = reached.get(next) {
            // A snap's second operand moves it by no more than rounding.
            let counted = if matches!(self.nodes[id], Node::Map(Map::Snap, ..)) { 1 } else { 3 };
            for operand in self.nodes[id].operands().take(counted) {
                if self.has_clamp[operand] && !reached.contains(&operand) {
                    reached.push(operand);
                }
            }
            next += 1;
        }
        reached.retain(|&id| matches!(self.nodes[id], Node::Clamp(..)));
        reached
    }
}
