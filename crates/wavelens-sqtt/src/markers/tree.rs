//! Sums one kernel's scopes and points as its waves pass them.

use std::cmp::Reverse;

use foldhash::HashMap;
use wavelens_code::MarkerKind;
use wavelens_core::Cycles;

use super::kernels::Marker;
use super::{Point, Scope};

/// Words that are not markers can look like any number of different scopes.
pub(super) const MOST_NODES: usize = 1 << 16;

/// A position in a [`Tree`].
pub(super) type NodeId = u32;
/// The parent of the outermost scopes.
pub(super) const SCOPES: NodeId = 0;
/// The parent of all points.
pub(super) const POINTS: NodeId = 1;

pub(super) struct Tree {
    /// Each with its parent, which comes before it. `children` stay empty until the end.
    nodes: Vec<(NodeId, Scope)>,
    by_id: HashMap<(NodeId, u32), NodeId>,
    /// Ids that have one name share a node.
    by_name: HashMap<(NodeId, String), NodeId>,
}

fn unvisited(name: String, marker: Option<&Marker>) -> Scope {
    Scope {
        name,
        kind: marker.map_or(MarkerKind::Function, |marker| marker.kind),
        source: marker.map(|marker| marker.source.clone()).unwrap_or_default(),
        calls: 0,
        stretches: 0,
        own: Cycles(0),
        total: Cycles(0),
        children: Vec::new(),
    }
}

impl Default for Tree {
    fn default() -> Self {
        let nodes = vec![(SCOPES, unvisited(String::new(), None)); 2];
        Self { nodes, by_id: HashMap::default(), by_name: HashMap::default() }
    }
}

impl Tree {
    /// Counts a visit to the marker `id` under `parent`, unless the tree has no room for it.
    #[inline]
    pub fn visit(&mut self, parent: NodeId, id: u32, marker: Option<&Marker>) -> Option<NodeId> {
        let known = self.by_id.get(&(parent, id)).copied();
        let node = known.or_else(|| self.add(parent, id, marker))?;
        self.nodes[node as usize].1.calls += 1;
        Some(node)
    }

    #[cold]
    fn add(&mut self, parent: NodeId, id: u32, marker: Option<&Marker>) -> Option<NodeId> {
        if self.by_id.len() >= MOST_NODES {
            return None;
        }
        let name = marker.map_or_else(|| format!("event#{id}"), |marker| marker.name.clone());
        let node = *self.by_name.entry((parent, name.clone())).or_insert_with(|| {
            self.nodes.push((parent, unvisited(name, marker)));
            self.nodes.len() as NodeId - 1
        });
        self.by_id.insert((parent, id), node);
        Some(node)
    }

    #[inline]
    pub fn scope(&self, node: NodeId) -> &Scope {
        &self.nodes[node as usize].1
    }

    #[inline]
    pub fn add_stretch(&mut self, node: NodeId, cycles: Cycles) {
        let scope = &mut self.nodes[node as usize].1;
        scope.own += cycles;
        scope.stretches += 1;
    }

    /// The outermost scopes, and the points.
    pub fn finish(mut self) -> (Vec<Scope>, Vec<Point>) {
        let mut roots = [Vec::new(), Vec::new()];
        while let Some((parent, mut scope)) = self.nodes.pop() {
            scope.total = scope.own + scope.children.iter().map(|child| child.total).sum();
            scope.children.sort_by_cached_key(|child| {
                (Reverse((child.total, child.calls)), child.name.clone())
            });
            match roots.get_mut(self.nodes.len()) {
                Some(root) => *root = scope.children,
                None => self.nodes[parent as usize].1.children.push(scope),
            }
        }
        let [scopes, points] = roots;
        let points = points.into_iter().map(|point| Point { name: point.name, hits: point.calls });
        (scopes, points.collect())
    }
}
