//! Evaluates a graph on some dispatches, a whole column at a time. A column's memory is reused as
//! soon as its last reader has run.

use std::borrow::Cow;

use super::graph::{Graph, Node, NodeId, Series};
use super::math::{WithFunction, quantile, ratio_of_sums};
use crate::{Clamping, Value, Workload};

const EMPTY: Cow<'_, [f64]> = Cow::Borrowed(&[]);

#[derive(Clone, Copy)]
enum Operand<'a> {
    Scalar(f64),
    Vector(&'a [f64]),
}

impl Operand<'_> {
    fn at(self, row: usize) -> f64 {
        match self {
            Self::Scalar(value) => value,
            Self::Vector(values) => values[row],
        }
    }

    fn elements(&self) -> &[f64] {
        match self {
            Self::Scalar(value) => std::slice::from_ref(value),
            Self::Vector(values) => values,
        }
    }
}

/// Appends the results, broadcasting a scalar.
impl WithFunction for (Operand<'_>, Operand<'_>, &mut Vec<f64>) {
    type Output = ();
    fn call(self, f: impl Fn(f64, f64) -> f64) {
        match self {
            (Operand::Scalar(a), b, out) => out.extend(b.elements().iter().map(|&b| f(a, b))),
            (Operand::Vector(a), Operand::Scalar(b), out) => out.extend(a.iter().map(|&a| f(a, b))),
            (Operand::Vector(a), Operand::Vector(b), out) => {
                out.extend(a.iter().zip(b).map(|(&a, &b)| f(a, b)));
            }
        }
    }
}

/// The results of every node for one set of dispatches.
pub(crate) struct Evaluation<'g> {
    graph: &'g Graph,
    workload: &'g Workload,
    scalars: Vec<f64>,
    vectors: Vec<Cow<'g, [f64]>>,
    /// For each node, whether it reads a column that some of the dispatches lack.
    has_gaps: Vec<bool>,
    /// The clamps that removed a significant difference.
    pub clamps: Vec<(NodeId, Clamping)>,
}

impl<'g> Evaluation<'g> {
    /// `rows` must be in rising order.
    pub fn run(graph: &'g Graph, workload: &'g Workload, rows: &[usize]) -> Self {
        let nodes = graph.nodes.len();
        let mut this = Self {
            graph,
            workload,
            scalars: vec![f64::NAN; nodes],
            vectors: vec![EMPTY; nodes],
            has_gaps: vec![false; nodes],
            clamps: Vec::new(),
        };
        let mut spare: Vec<Vec<f64>> = Vec::new();
        for (id, &node) in graph.nodes.iter().enumerate() {
            this.step(id, rows, &mut spare);
            for done in node.operands().chain([id]).filter(|&done| graph.last_use[done] == id) {
                if let Cow::Owned(buffer) = std::mem::replace(&mut this.vectors[done], EMPTY) {
                    spare.push(buffer);
                }
            }
        }
        this
    }

    fn operand(&self, id: NodeId) -> Operand<'_> {
        match self.graph.is_vector[id] {
            true => Operand::Vector(&self.vectors[id]),
            false => Operand::Scalar(self.scalars[id]),
        }
    }

    fn step(&mut self, id: NodeId, rows: &[usize], spare: &mut Vec<Vec<f64>>) {
        let (node, is_vector) = (self.graph.nodes[id], self.graph.is_vector[id]);
        let mut out = spare.pop().unwrap_or_default();
        out.clear();
        self.has_gaps[id] = node.operands().any(|operand| self.has_gaps[operand]);
        if let Node::Column(column) = node {
            let column = match &self.graph.columns[column] {
                Series::Counter(counter) => &self.workload.counter(*counter).values,
                Series::Launches(values) => values,
            };
            self.vectors[id] = column.select(rows, &mut out);
            spare.extend(Some(out).filter(|unused| unused.capacity() > 0));
            self.has_gaps[id] = self.vectors[id].iter().fold(false, |any, v| any | v.is_nan());
            return;
        }
        let clamping =
            self.compute(node, if is_vector { rows.len() } else { 1 }, rows.len(), &mut out);
        self.clamps.extend((clamping.count > 0).then_some((id, clamping)));
        if is_vector {
            self.vectors[id] = Cow::Owned(out);
        } else {
            self.scalars[id] = out[0];
            spare.push(out);
        }
    }

    /// Puts the `length` elements of `node` into `out`.
    fn compute(&self, node: Node, length: usize, rows: usize, out: &mut Vec<f64>) -> Clamping {
        let mut clamping = Clamping::default();
        match node {
            Node::Constant(bits) => out.push(f64::from_bits(bits)),
            Node::Absent(_) | Node::Column(_) => out.push(f64::NAN),
            Node::Map(map, a, b) => map.apply((self.operand(a), self.operand(b), out)),
            Node::If(test, then, otherwise) => {
                let [test, then, otherwise] = [test, then, otherwise].map(|id| self.operand(id));
                let choose =
                    |row| if test.at(row) == 0.0 { otherwise.at(row) } else { then.at(row) };
                out.extend((0..length).map(choose));
            }
            Node::Clamp(difference, reference) => {
                let (difference, reference) = (self.operand(difference), self.operand(reference));
                out.extend(
                    (0..length).map(|row| clamping.clamp(difference.at(row), reference.at(row))),
                );
            }
            Node::Reduce(reduce, a) => out.push(reduce.apply(self.operand(a).elements())),
            Node::Quantile(a, q) => {
                out.extend(self.operand(a).elements().iter().filter(|value| !value.is_nan()));
                let result = quantile(out, self.scalars[q]);
                out.insert(0, result);
            }
            Node::RatioOfSums(parts, wholes) => {
                let (parts, wholes) = (self.operand(parts), self.operand(wholes));
                out.push(ratio_of_sums((0..rows).map(|row| (parts.at(row), wholes.at(row)))));
            }
        }
        clamping
    }

    /// The result of `id`, or why there is none.
    pub fn value(&self, id: NodeId) -> Value {
        match (self.graph.nodes[id], self.scalars[id]) {
            (Node::Absent(reason), _) => self.graph.absences[reason].clone(),
            // Adding 0 turns -0 into 0.
            (_, value) if value.is_finite() => Value::Number(value + 0.0),
            _ if self.graph.is_vector[id] => Value::Undefined,
            (Node::Constant(_), value) if value.is_nan() => Value::Undefined,
            _ if self.has_gaps[id] => Value::NotCollected(None),
            _ => Value::DivisorZero,
        }
    }
}
