//! Derives the values of a table's row from the one definition of its metric.

use std::sync::Arc;

use super::{Cell, Metric, PERCENT_OF_PEAK};
use crate::formula::{Expr, Function, Operator, Term};

/// The values that a table shows for each metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Columns {
    Value,
    Avg,
    Range,
    Spread,
    Quartiles,
    Peak,
    MeasuredPeak,
    TheoreticalPeak,
}

impl Cell {
    pub(crate) fn new(name: &str, formula: Term) -> Self {
        Self { name: name.into(), formula }
    }

    /// `Min`, `Q1`, `Median`, `Q3` and `Max` of a value for each dispatch.
    pub(super) fn quartiles(each: &Term) -> Vec<Self> {
        let at =
            |name, q| Self::new(name, Expr::call(Function::Quantile, [each, &Expr::number(q)]));
        let of = |name, function| Self::new(name, Expr::call(function, [each]));
        let (min, max) = (of("Min", Function::Min), of("Max", Function::Max));
        vec![min, at("Q1", 0.25), at("Median", 0.5), at("Q3", 0.75), max]
    }
}

impl Metric {
    /// Gives this the cells that `columns` derive from `definition`.
    pub(crate) fn define(
        mut self,
        definition: Term,
        columns: Columns,
        peak: Option<&Term>,
    ) -> Self {
        let each = Expr::call(Function::Each, [&definition]);
        let overall = |name| Cell::new(name, Expr::call(Function::Overall, [&definition]));
        let of = |name, function| Cell::new(name, Expr::call(function, [&each]));
        let peak = |name| Cell::new(name, peak.cloned().unwrap_or_else(|| Arc::new(Expr::None)));
        let range = || vec![overall("Avg"), of("Min", Function::Min), of("Max", Function::Max)];
        self.cells = match columns {
            Columns::Value => vec![overall("Value")],
            Columns::Avg => vec![overall("Avg")],
            Columns::Range => range(),
            Columns::Spread => [range(), vec![of("Std Dev", Function::Std)]].concat(),
            Columns::Quartiles => [vec![overall("Avg")], Cell::quartiles(&each)].concat(),
            Columns::Peak => vec![overall("Avg"), peak("Peak")],
            Columns::MeasuredPeak => vec![overall("Value"), peak("Peak (Empirical)")],
            Columns::TheoreticalPeak => vec![overall("Value"), peak("Peak")],
        };
        self.add_percent_of_peak();
        self.is_normalized = matches!(&*definition, Expr::Binary(Operator::Divide, _, by) if by.is_variable("denom"));
        self.definition = Some(definition);
        self
    }

    /// Adds `Percent of Peak`, if there is a value and a peak.
    pub(super) fn add_percent_of_peak(&mut self) {
        if let Some(value) = self.position(&["Avg", "Value"])
            && let Some(peak) = self.position(&["Peak", "Peak (Empirical)"])
        {
            let scaled =
                Expr::binary(&Expr::number(100.0), Operator::Multiply, &self.cells[value].formula);
            let percent = Expr::binary(&scaled, Operator::Divide, &self.cells[peak].formula);
            self.cells.push(Cell::new(PERCENT_OF_PEAK, percent));
        }
    }
}
