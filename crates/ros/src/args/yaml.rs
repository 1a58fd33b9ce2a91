//! Parameter files, and the values given to `-p`, which are YAML too.

use std::fmt;
use std::path::Path;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_saphyr::options::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

use super::{ArgsError, Override};
use crate::ParameterValue;

const SECTION: &str = "ros__parameters";

enum Yaml {
    Null,
    Value(ParameterValue),
    /// A list that no parameter can hold. It is an error only under `ros__parameters`.
    MixedList,
    Map(Vec<(String, Yaml)>),
}

const MIXED_LIST: &str = "a list must hold only booleans, only numbers or only strings";

/// Reads a parameter file. Wildcard sections come first, so that specific ones beat them.
pub(super) fn read(path: &Path) -> Result<Vec<Override>, ArgsError> {
    let refuse = |reason: String| ArgsError::ParamsFile { path: path.to_owned(), reason };
    let text = std::fs::read_to_string(path).map_err(|error| refuse(error.to_string()))?;
    // YAML would take the whole line for text, and the setting would be lost.
    if let Some(line) = text.lines().position(has_no_break_space_after_key) {
        return Err(refuse(format!("line {}: a no-break space follows the colon", line + 1)));
    }
    let mut overrides = Vec::new();
    collect_nodes(parse(&text).map_err(refuse)?, "", &mut overrides).map_err(refuse)?;
    overrides.sort_by_key(|given| !given.nodes.contains('*'));
    Ok(overrides)
}

fn has_no_break_space_after_key(line: &str) -> bool {
    line.split_once(':').is_some_and(|(key, rest)| !key.contains('#') && rest.starts_with('\u{a0}'))
}

/// Types the text of a `-p` argument. What is neither a scalar nor a list stays text.
pub(super) fn value(text: &str) -> Result<ParameterValue, String> {
    let is_list = text.starts_with('[');
    let is_quoted = text.starts_with(['"', '\'']);
    match parse(text) {
        Ok(Yaml::Value(ParameterValue::String(_))) if !is_quoted => Ok(text.into()),
        Ok(Yaml::Value(value)) => Ok(value),
        Ok(Yaml::MixedList) => Err(MIXED_LIST.to_owned()),
        Err(reason) if is_list => Err(reason),
        Ok(Yaml::Null | Yaml::Map(_)) | Err(_) => Ok(text.into()),
    }
}

fn parse(text: &str) -> Result<Yaml, String> {
    // ROS 2 lets a repeated key replace the earlier one, and real files rely on it.
    let options = serde_saphyr::options! {
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| error.to_string())
}

/// Descends through namespaces and node names to each `ros__parameters`.
fn collect_nodes(yaml: Yaml, nodes: &str, out: &mut Vec<Override>) -> Result<(), String> {
    let entries = match yaml {
        Yaml::Map(entries) => entries,
        Yaml::Null => return Ok(()),
        _ if nodes.is_empty() => return Err(format!("expected `NODE: {{{SECTION}: …}}`")),
        _ => return Err(format!("`{}` is not under `NODE: {SECTION}:`", &nodes[1..])),
    };
    for (key, child) in entries {
        match child {
            _ if key != SECTION => collect_nodes(child, &format!("{nodes}/{key}"), out)?,
            _ if nodes.is_empty() => {
                return Err(format!("`{SECTION}` needs a node name or `/**` above it"));
            }
            Yaml::Map(entries) => collect_values(entries, nodes, "", out)?,
            Yaml::Null => {}
            _ => return Err(format!("`{SECTION}` must hold `name: value` pairs")),
        }
    }
    Ok(())
}

fn collect_values(
    entries: Vec<(String, Yaml)>,
    nodes: &str,
    prefix: &str,
    out: &mut Vec<Override>,
) -> Result<(), String> {
    for (key, child) in entries {
        let name = format!("{prefix}{key}");
        match child {
            Yaml::Value(value) => out.push(Override { nodes: nodes.to_owned(), name, value }),
            Yaml::Map(entries) => collect_values(entries, nodes, &format!("{name}."), out)?,
            Yaml::MixedList => return Err(format!("parameter `{name}`: {MIXED_LIST}")),
            Yaml::Null => return Err(format!("parameter `{name}` has no value")),
        }
    }
    Ok(())
}

fn list(items: &[Yaml]) -> Option<ParameterValue> {
    fn all<T>(items: &[Yaml], get: impl Fn(&ParameterValue) -> Option<T>) -> Option<Vec<T>> {
        let item = |item: &Yaml| if let Yaml::Value(value) = item { get(value) } else { None };
        items.iter().map(item).collect()
    }
    all(items, |value| value.as_str().map(str::to_owned))
        .map(ParameterValue::StringArray)
        .or_else(|| all(items, ParameterValue::as_bool).map(ParameterValue::BoolArray))
        .or_else(|| all(items, ParameterValue::as_i64).map(ParameterValue::IntegerArray))
        .or_else(|| all(items, ParameterValue::as_f64).map(ParameterValue::DoubleArray))
}

impl<'de> Deserialize<'de> for Yaml {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(YamlVisitor)
    }
}

struct YamlVisitor;

impl<'de> Visitor<'de> for YamlVisitor {
    type Value = Yaml;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a parameter value")
    }

    fn visit_unit<E>(self) -> Result<Yaml, E> {
        Ok(Yaml::Null)
    }

    fn visit_none<E>(self) -> Result<Yaml, E> {
        Ok(Yaml::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Yaml, E> {
        Ok(Yaml::Value(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Yaml, E> {
        Ok(Yaml::Value(value.into()))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Yaml, E> {
        self.visit_i64(value.try_into().map_err(|_| E::custom("the integer is too large"))?)
    }

    fn visit_f64<E>(self, value: f64) -> Result<Yaml, E> {
        Ok(Yaml::Value(value.into()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Yaml, E> {
        Ok(Yaml::Value(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Yaml, A::Error> {
        let items = std::iter::from_fn(|| sequence.next_element().transpose());
        Ok(list(&items.collect::<Result<Vec<_>, _>>()?).map_or(Yaml::MixedList, Yaml::Value))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Yaml, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Yaml::Map)
    }
}
