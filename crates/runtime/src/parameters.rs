//! What the nodes that run trees do alike with their ROS 2 parameters.

use std::ops::RangeInclusive;
use std::time::Duration;

use tickwood::{PortValue, Value};
use tickwood_ros::{Parameter, ParameterError, ParameterValue, Parameters};

type Result<T> = std::result::Result<T, ParameterError>;

/// Declares the parameters that were given but mean nothing to the node. They are for its leaves,
/// which find them on the blackboard. `own` are those that a misspelt one may have meant.
pub(crate) fn leftovers(
    parameters: &Parameters,
    own: &[impl AsRef<str>],
    ignored: &[&str],
) -> Result<Vec<(String, Value)>> {
    let mut entries = Vec::new();
    for (name, value) in parameters.undeclared() {
        parameters.declare(Parameter::new(name, value.clone()).read_only())?;
        if ignored.contains(&name.as_str()) {
            continue;
        }
        let is_near = |own: &&str| own.len() > 4 && strsim::osa_distance(own, name) <= 2;
        if let Some(meant) = own.iter().map(AsRef::as_ref).find(is_near) {
            log::warn!(
                "parameter `{name}` only becomes a blackboard entry; did you mean `{meant}`?"
            );
        }
        let value = match value {
            ParameterValue::Bool(truth) => truth.into_value(),
            ParameterValue::Integer(int) => int.into_value(),
            ParameterValue::Double(real) => real.into_value(),
            text_or_list => text_or_list.to_string().into_value(),
        };
        entries.push((name.clone(), value));
    }
    Ok(entries)
}

/// Reads parameters. The first reading of each declares it, with its default and its range.
pub(crate) struct Reader<'a> {
    parameters: &'a Parameters,
    /// Whether a change would have no effect, and so is refused.
    is_read_only: bool,
    names: Vec<String>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(parameters: &'a Parameters, is_read_only: bool) -> Self {
        Self { parameters, is_read_only, names: Vec::new() }
    }

    pub(crate) fn given(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.parameters.given().keys().map(String::as_str)
    }

    fn value(&mut self, name: &str, it: Parameter) -> Result<ParameterValue> {
        self.names.push(name.to_owned());
        let declared = if self.is_read_only { it.read_only() } else { it };
        self.parameters.get(name).map_or_else(|| self.parameters.declare(declared), Ok)
    }

    pub(crate) fn flag(&mut self, name: &str, default: bool) -> Result<bool> {
        Ok(self.value(name, Parameter::new(name, default))? == true.into())
    }

    pub(crate) fn text(&mut self, name: &str, default: &str) -> Result<String> {
        Ok(self.value(name, Parameter::new(name, default))?.to_string())
    }

    /// ROS cannot read an empty list from a file, so people write `[""]`.
    pub(crate) fn texts(&mut self, name: &str, default: &[&str]) -> Result<Vec<String>> {
        let default: Vec<_> = default.iter().map(ToString::to_string).collect();
        let value = self.value(name, Parameter::new(name, default))?;
        Ok(value.as_strings().into_iter().flatten().filter(|it| !it.is_empty()).cloned().collect())
    }

    /// A whole or a real number, as `default` is.
    pub(crate) fn number(
        &mut self,
        name: &str,
        default: impl Into<ParameterValue>,
        range: RangeInclusive<f64>,
    ) -> Result<f64> {
        let check = move |value: &ParameterValue| match value.as_f64() {
            Some(number) if range.contains(&number) => Ok(()),
            _ => Err(format!("it must be from {} to {}", range.start(), range.end())),
        };
        Ok(self.value(name, Parameter::new(name, default).check(check))?.as_f64().unwrap_or(0.0))
    }

    pub(crate) fn seconds(&mut self, name: &str, default: Duration) -> Result<Duration> {
        self.number(name, default.as_secs_f64(), 0.0..=86_400.0).map(Duration::from_secs_f64)
    }

    pub(crate) fn millis(&mut self, name: &str, default: i64) -> Result<Duration> {
        let millis = self.number(name, default, 0.0..=86_400_000.0)?;
        Ok(Duration::from_millis(millis as u64))
    }

    /// The [`leftovers`] of what has been read so far.
    pub(crate) fn leftovers(&self, ignored: &[&str]) -> Result<Vec<(String, Value)>> {
        leftovers(self.parameters, &self.names, ignored)
    }
}
