//! How numbers and times are shown.

use std::str::FromStr;

use wavelens_counters::Value;

use crate::page::Markup;

/// A unit to show times in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeUnit {
    pub(super) name: &'static str,
    pub(super) nanos: f64,
}

impl TimeUnit {
    const ALL: [Self; 4] = [
        Self { name: "s", nanos: 1e9 },
        Self { name: "ms", nanos: 1e6 },
        Self { name: "us", nanos: 1e3 },
        Self { name: "ns", nanos: 1.0 },
    ];
}

impl FromStr for TimeUnit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|unit| unit.name == text).ok_or("write s, ms, us or ns")
    }
}

/// How text is laid out.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// Aligned columns or Markdown.
    pub markup: Markup,
    /// Digits after the point.
    pub decimals: usize,
    /// `None` picks a unit that suits the times.
    pub time_unit: Option<TimeUnit>,
    /// How many kernels a table lists; `None` lists all, under their full names.
    pub max_kernels: Option<usize>,
}

impl Style {
    /// Only 0 is shown as 0: what is too small for the digits gets an exponent.
    pub(super) fn number(&self, number: f64) -> String {
        let scaled = (number.abs() * 10_f64.powi(self.decimals as i32)).round();
        if number == 0.0 {
            return "0".into();
        } else if !(1.0..1e30).contains(&scaled) {
            return format!("{number:.1e}");
        }
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(scaled as u128);
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(self.decimals));
        let mut text = String::with_capacity(24);
        text.push_str(if number < 0.0 { "-" } else { "" });
        text.push_str(if whole.is_empty() { "0" } else { "" });
        for (at, digit) in whole.chars().enumerate() {
            text.extend((at > 0 && (whole.len() - at).is_multiple_of(3)).then_some(','));
            text.push(digit);
        }
        text.extend((self.decimals > 0).then_some('.'));
        text.extend(std::iter::repeat_n('0', self.decimals - fraction.len()));
        text + fraction
    }

    pub(super) fn optional(&self, number: Option<f64>) -> String {
        number.map_or("-".into(), |number| self.number(number))
    }

    /// The number divided by `scale`, or why there is none.
    pub(super) fn value(&self, value: &Value, scale: f64) -> String {
        value.number().map_or_else(|| value.to_string(), |number| self.number(number / scale))
    }

    /// The chosen unit, or else the largest in which `nanos` is at least 1.
    pub(super) fn time_unit_for(&self, nanos: f64) -> TimeUnit {
        let fitting = TimeUnit::ALL.into_iter().find(|unit| nanos >= unit.nanos);
        self.time_unit.or(fitting).unwrap_or(TimeUnit::ALL[3])
    }

    /// The unit to show in place of `unit`, and what to divide by for it.
    pub(super) fn unit<'a>(&self, unit: &'a str) -> (&'a str, f64) {
        match self.time_unit {
            Some(time) if unit == "ns" || unit == "Nanoseconds" => (time.name, time.nanos),
            _ => (unit, 1.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_zero_is_shown_as_zero() {
        let style = Style { markup: Markup::Text, decimals: 2, time_unit: None, max_kernels: None };
        let shown = [0.0, 0.00031, -0.05, 1234567.891, 1e30].map(|number| style.number(number));
        assert_eq!(shown, ["0", "3.1e-4", "-0.05", "1,234,567.89", "1.0e30"]);
    }
}
