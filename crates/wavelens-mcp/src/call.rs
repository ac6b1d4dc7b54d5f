//! A tool call as an answer suggests it.

use std::fmt;

use serde_json::Value;

/// It is written as the tool's name and then its arguments in JSON.
#[derive(Clone)]
pub struct Call {
    tool: &'static str,
    arguments: Vec<(&'static str, Value)>,
}

impl Call {
    pub fn new(tool: &'static str) -> Self {
        Self { tool, arguments: Vec::new() }
    }

    /// The same arguments for another tool.
    pub fn to(&self, tool: &'static str) -> Self {
        Self { tool, ..self.clone() }
    }

    /// Sets an argument. `None` and an empty list leave it out.
    pub fn with(mut self, name: &'static str, value: impl Into<Value>) -> Self {
        let value = Some(value.into()).filter(|it| !it.is_null() && *it != Value::Array(vec![]));
        self.arguments.retain(|(known, _)| *known != name);
        self.arguments.extend(value.map(|value| (name, value)));
        self
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments = self.arguments.iter().map(|(name, value)| format!("\"{name}\": {value}"));
        write!(f, "{} {{{}}}", self.tool, Vec::from_iter(arguments).join(", "))
    }
}
