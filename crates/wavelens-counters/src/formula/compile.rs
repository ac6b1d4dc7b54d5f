//! Binds the names in formulas to one workload's columns and properties, and builds the graph.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use super::expr::{Expr, Function, Operator, Term};
use super::graph::{Graph, Node, NodeId, Series};
use super::math::{Map, Reduce};
use super::parse::parse;
use crate::table::{ACCUMULATOR, Dispatch, Level};
use crate::{Normalization, Value, Workload};

/// Whose definitions are being compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Ours, which find a counter under any of its names.
    Builtin,
    /// AMD's up to 3.6, which average ratios.
    AverageOfRatios,
    /// AMD's from 3.7, which divide sums.
    RatioOfSums,
}

/// The definition of `$name`, if it is not a property of the system.
pub(crate) fn builtin_variable(name: &str, dialect: Dialect, per: Normalization) -> Option<Term> {
    let text: Cow<'_, str> = match name {
        "GRBM_GUI_ACTIVE_PER_XCD" | "GRBM_COUNT_PER_XCD" | "GRBM_SPI_BUSY_PER_XCD" => {
            format!("{} / $num_xcd", name.trim_end_matches("_PER_XCD")).into()
        }
        "numActiveCUs" => {
            let busy = match dialect {
                Dialect::Builtin => "OVERALL(4 * SQ_BUSY_CU_CYCLES / $GRBM_GUI_ACTIVE_PER_XCD)",
                Dialect::AverageOfRatios => "AVG(4 * SQ_BUSY_CU_CYCLES / $GRBM_GUI_ACTIVE_PER_XCD)",
                Dialect::RatioOfSums => {
                    "SUM(4 * SQ_BUSY_CU_CYCLES) / SUM($GRBM_GUI_ACTIVE_PER_XCD)"
                }
            };
            let (busy, slots) = (format!("ROUND({busy}, 0)"), "$max_waves_per_cu");
            format!("TO_INT(MIN({busy} / {slots} * 8 + MIN(MOD({busy}, {slots}), 8), $cu_per_gpu))")
                .into()
        }
        "kernelBusyCycles" => {
            "ROUND(AVG((End_Timestamp - Start_Timestamp) / 1000 * $max_sclk), 0)".into()
        }
        "hbmBandwidth" => "$max_mclk / 1000 * 32 * $num_memory_channels".into(),
        "denom" => match per {
            Normalization::PerKernel => "Dispatch_Unit",
            Normalization::PerWave => "SQ_WAVES",
            Normalization::PerCycle => "$GRBM_GUI_ACTIVE_PER_XCD",
            Normalization::PerSecond => "(End_Timestamp - Start_Timestamp) / 1e9",
        }
        .into(),
        _ => return None,
    };
    Some(parse(&text).expect("the definitions above are well formed"))
}

/// The name under which the exact difference of the timestamps is a column.
const DURATION: &str = "End_Timestamp - Start_Timestamp";

fn launch_column(name: &str) -> Option<fn(&Dispatch) -> Option<f64>> {
    Some(match name {
        DURATION => |d| d.duration_ns,
        "Dispatch_Unit" => |_| Some(1.0),
        "Dispatch_ID" => |d| Some(d.id as f64),
        "GPU_ID" => |d| Some(d.gpu.into()),
        "Grid_Size" => |d| d.launch.grid_size.map(|size| size as f64),
        "Workgroup_Size" => |d| d.launch.workgroup_size.map(f64::from),
        "LDS_Per_Workgroup" => |d| d.launch.lds_bytes.map(f64::from),
        "Scratch_Per_Workitem" => |d| d.launch.scratch_bytes.map(f64::from),
        "Arch_VGPR" => |d| d.launch.vgprs.map(f64::from),
        "Accum_VGPR" => |d| d.launch.agprs.map(f64::from),
        "SGPR" => |d| d.launch.sgprs.map(f64::from),
        "Start_Timestamp" => |d| d.start.map(|start| start.0 as f64),
        "End_Timestamp" => |d| Some(d.start?.0 as f64 + d.duration_ns?),
        _ => return None,
    })
}

/// What a bare name means in the metric at hand.
#[derive(Clone, Copy, Default)]
struct Scope<'a> {
    level: Option<&'a str>,
    channel: Option<usize>,
}

pub(crate) struct Compiler<'w> {
    workload: &'w Workload,
    dialect: Dialect,
    normalization: Normalization,
    names: HashMap<String, NodeId>,
    pub graph: Graph,
    /// The counters whose absence made `COLLECTED` leave a term out.
    pub counted_as_zero: BTreeSet<String>,
}

impl<'w> Compiler<'w> {
    pub fn new(workload: &'w Workload, dialect: Dialect, normalization: Normalization) -> Self {
        let (names, graph, counted_as_zero) = Default::default();
        Self { workload, dialect, normalization, names, graph, counted_as_zero }
    }

    pub fn compile(&mut self, expr: &Expr, level: Option<&str>, channel: Option<usize>) -> NodeId {
        self.node(expr, Scope { level, channel })
    }

    fn node(&mut self, expr: &Expr, scope: Scope<'_>) -> NodeId {
        match expr {
            Expr::Number(value) => self.graph.constant(*value),
            Expr::None => self.graph.constant(f64::NAN),
            Expr::Text(_) => self.graph.absent(Value::Undefined),
            Expr::Column(name) => self.column(name, scope),
            Expr::ChannelColumn(name) => match scope.channel {
                Some(channel) => self.column(&format!("{name}[{channel}]"), scope),
                None => self.graph.absent(Value::Undefined),
            },
            Expr::Variable(name) => self.cached(format!("${name}"), |this| this.variable(name)),
            _ if expr.is_duration() => self.column(DURATION, scope),
            Expr::Binary(operator, a, b) => {
                let (a, b) = (self.node(a, scope), self.node(b, scope));
                self.graph.add(Node::Map(Map::Operator(*operator), a, b))
            }
            Expr::If { test, then, otherwise } => {
                let [test, then, otherwise] = [test, then, otherwise].map(|e| self.node(e, scope));
                self.graph.add(Node::If(test, then, otherwise))
            }
            Expr::Call(function, arguments) => self.call(*function, arguments, scope),
        }
    }

    fn cached(&mut self, key: String, make: impl FnOnce(&mut Self) -> NodeId) -> NodeId {
        if let Some(&id) = self.names.get(&key) {
            return id;
        }
        let id = make(self);
        self.names.insert(key, id);
        id
    }

    fn variable(&mut self, name: &str) -> NodeId {
        if let Some(definition) = builtin_variable(name, self.dialect, self.normalization) {
            return self.node(&definition, Scope::default());
        }
        let value = match name.strip_suffix("_empirical_peak") {
            Some(peak) => self.workload.measured_peak(peak),
            None => self.workload.system.number(name),
        };
        match value {
            Some(value) => self.graph.constant(value),
            None => self.graph.absent(Value::UnknownSpec(name.into())),
        }
    }

    fn column(&mut self, name: &str, scope: Scope<'_>) -> NodeId {
        let key = scope.level.map_or_else(|| name.to_owned(), |level| format!("{level}.{name}"));
        self.cached(key, |this| match this.values(name, scope.level) {
            Some(values) => this.graph.column(values),
            None => this.graph.absent(Value::NotCollected(Some(name.into()))),
        })
    }

    fn values(&self, name: &str, level: Option<&str>) -> Option<Series> {
        let workload = self.workload;
        let side_file = level.and_then(|level| workload.level(level));
        if let Some(side_file) = side_file.filter(|_| name == DURATION) {
            return Some(Series::Launches(workload.levels[side_file].durations_ns.clone().into()));
        }
        if let Some(value) = launch_column(name) {
            let values = workload.dispatches().iter().map(|d| value(d).unwrap_or(f64::NAN));
            return Some(Series::Launches(Vec::from_iter(values).into()));
        }
        let counter = match (level, side_file) {
            (Some(level), _) if name == ACCUMULATOR => workload.find(&format!("{level}_ACCUM")),
            (_, Some(side_file)) if Level::keeps(name) => workload.find_in_level(side_file, name),
            _ if self.dialect == Dialect::Builtin => workload.find_by_any_name(name),
            _ => workload.find(name),
        };
        counter.map(Series::Counter)
    }

    fn call(&mut self, function: Function, arguments: &[Term], scope: Scope<'_>) -> NodeId {
        let node = match (function, arguments) {
            (Function::Concat, _) => return self.graph.absent(Value::Undefined),
            (Function::Overall, [ratio]) => return self.overall(ratio, scope),
            (Function::Each, [ratio]) => return self.each(ratio, scope),
            (Function::Channels, [term]) => {
                // Built anew for each outer channel, nested sums would take exponential time.
                let key = format!("{:?}.CHANNELS({term})", scope.level);
                return self.cached(key, |this| this.over_channels(term, scope));
            }
            (Function::Either, [first, second]) => {
                let first = self.node(first, scope);
                let second = self.graph.is_absent(first).then(|| self.node(second, scope));
                return second.filter(|&second| !self.graph.is_absent(second)).unwrap_or(first);
            }
            (Function::NotNegative, [difference, _]) if self.workload.is_as_recorded => {
                return self.node(difference, scope);
            }
            (Function::Collected, terms) => return self.collected(terms, scope),
            (_, [a]) => match (function, self.node(a, scope)) {
                (Function::Sum, a) => Node::Reduce(Reduce::Sum, a),
                (Function::Min, a) => Node::Reduce(Reduce::Min, a),
                (Function::Max, a) => Node::Reduce(Reduce::Max, a),
                (Function::Std, a) => Node::Reduce(Reduce::Std, a),
                (Function::Median, a) => Node::Quantile(a, self.graph.constant(0.5)),
                (Function::ToInt, a) => Node::Map(Map::Truncate, a, a),
                (_, a) => Node::Reduce(Reduce::Avg, a),
            },
            _ => match (function, self.node(&arguments[0], scope), self.node(&arguments[1], scope))
            {
                (Function::Min, a, b) => Node::Map(Map::Min, a, b),
                (Function::Max, a, b) => Node::Map(Map::Max, a, b),
                (Function::Round, a, b) => Node::Map(Map::Round, a, b),
                (Function::Mod, a, b) => Node::Map(Map::Mod, a, b),
                (Function::Quantile, a, q) => Node::Quantile(a, q),
                (_, difference, reference) => Node::Clamp(difference, reference),
            },
        };
        self.graph.add(node)
    }

    fn each(&mut self, ratio: &Expr, scope: Scope<'_>) -> NodeId {
        let Expr::Binary(Operator::Divide, part, whole) = ratio else {
            return self.node(ratio, scope);
        };
        let (part, whole) = (self.node(part, scope), self.node(whole, scope));
        self.graph.add(Node::Map(Map::Share, part, whole))
    }

    fn overall(&mut self, ratio: &Expr, scope: Scope<'_>) -> NodeId {
        let each = self.each(ratio, scope);
        let mean = match self.graph.nodes[each] {
            _ if !self.graph.is_vector[each] => return each,
            Node::Map(Map::Share, part, whole) => self.ratio_of_sums(part, whole),
            _ => self.graph.add(Node::Reduce(Reduce::Avg, each)),
        };
        // Rounding alone must not push the mean of equal values past them.
        [Reduce::Min, Reduce::Max].into_iter().fold(mean, |mean, reduce| {
            let bound = self.graph.add(Node::Reduce(reduce, each));
            self.graph.add(Node::Map(Map::Snap, mean, bound))
        })
    }

    /// A clamp is applied once, to the sums, since clamping each dispatch would bias them upward.
    fn ratio_of_sums(&mut self, part: NodeId, whole: NodeId) -> NodeId {
        let node = match self.graph.nodes[part] {
            Node::Map(times @ Map::Operator(Operator::Multiply), factor, part)
                if self.graph.as_constant(factor).is_some() =>
            {
                Node::Map(times, factor, self.ratio_of_sums(part, whole))
            }
            Node::Clamp(difference, reference) => Node::Clamp(
                self.ratio_of_sums(difference, whole),
                self.ratio_of_sums(reference, whole),
            ),
            _ => Node::RatioOfSums(part, whole),
        };
        self.graph.add(node)
    }

    fn over_channels(&mut self, term: &Expr, scope: Scope<'_>) -> NodeId {
        let terms: Vec<_> = (0..self.workload.collected_channels().max(1))
            .map(|channel| self.node(term, Scope { channel: Some(channel), ..scope }))
            .collect();
        self.sum_of_present(&terms).unwrap_or(terms[0])
    }

    fn collected(&mut self, terms: &[Term], scope: Scope<'_>) -> NodeId {
        let terms: Vec<_> = terms.iter().map(|term| self.node(term, scope)).collect();
        let Some(sum) = self.sum_of_present(&terms) else { return terms[0] };
        for term in terms {
            if let Node::Absent(reason) = self.graph.nodes[term]
                && let Value::NotCollected(Some(counter)) = &self.graph.absences[reason]
            {
                self.counted_as_zero.insert(counter.to_string());
            }
        }
        sum
    }

    fn sum_of_present(&mut self, terms: &[NodeId]) -> Option<NodeId> {
        let is_present = |&term: &NodeId| {
            !self.graph.is_absent(term) && !self.graph.as_constant(term).is_some_and(f64::is_nan)
        };
        let present: Vec<_> = terms.iter().copied().filter(is_present).collect();
        let add = |sum, term| self.graph.add(Node::Map(Map::Operator(Operator::Add), sum, term));
        present.into_iter().reduce(add)
    }
}
