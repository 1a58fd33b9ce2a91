//! Flattens YAML into dotted keys, as ROS 2 does with parameter files.

use std::fmt;
use std::path::Path;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{Error, Spanned, UserMessageFormatter};

use super::ParameterValue;
use super::error::{ConfigError, Place, Problem};

/// One value of a YAML file.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) key: String,
    /// `None` after a bare `key:`, which may be a forgotten value or an empty section.
    pub(super) value: Option<ParameterValue>,
    pub(super) place: Place,
}

impl Entry {
    /// This entry with its key relative to `prefix`, if it lies under it.
    pub(super) fn under(&self, prefix: &str) -> Option<Self> {
        let key = self.key.strip_prefix(prefix)?.strip_prefix('.')?;
        Some(Self { key: key.to_owned(), value: self.value.clone(), place: self.place.clone() })
    }
}

pub(super) fn parse(text: &str, file: &Path) -> Result<Vec<Entry>, ConfigError> {
    let root = serde_saphyr::from_str(text).map_err(|error| {
        let line = error.location().map(|location| location.line());
        Place::new(file, line).error(match error.without_snippet() {
            Error::MultipleDocuments { .. } => Problem::SecondDocument,
            error => Problem::Yaml(error.render_with_formatter(&UserMessageFormatter)),
        })
    })?;
    if let Node::Value(_) = root {
        return Err(Place::new(file, None).error(Problem::NotAMapping));
    }
    let mut entries = Vec::new();
    flatten(root, String::new(), Place::new(file, None), &mut entries)?;
    Ok(entries)
}

fn flatten(
    node: Node,
    key: String,
    place: Place,
    entries: &mut Vec<Entry>,
) -> Result<(), ConfigError> {
    match node {
        Node::Empty => entries.push(Entry { key, value: None, place }),
        Node::Value(value) => entries.push(Entry { key, value: Some(value), place }),
        Node::Map(children) => {
            for (name, child) in children {
                let place = Place::new(&place.file, Some(name.referenced.line()));
                // `{max_linear:0.2}` would pass for an empty section.
                if matches!(child, Node::Empty) && name.value.contains(':') {
                    return Err(place.error(Problem::NoSpaceAfterColon(name.value)));
                }
                let key = if key.is_empty() { name.value } else { format!("{key}.{}", name.value) };
                flatten(child, key, place, entries)?;
            }
        }
    }
    Ok(())
}

enum Node {
    Empty,
    Value(ParameterValue),
    Map(Vec<(Spanned<String>, Node)>),
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Empty)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(Node::Value(ParameterValue::Bool(value)))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Node, E> {
        Ok(Node::Value(ParameterValue::Number(value as f64)))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Node, E> {
        Ok(Node::Value(ParameterValue::Number(value as f64)))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Node, E> {
        Ok(Node::Value(ParameterValue::Number(value)))
    }

    fn visit_str<E>(self, value: &str) -> Result<Node, E> {
        Ok(Node::Value(ParameterValue::Text(value.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Node, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = sequence.next_element()? {
            // Only lists of file names are read; other nodes' lists may hold anything.
            items.push(if let Node::Value(value) = item {
                value.to_string()
            } else {
                String::new()
            });
        }
        Ok(Node::Value(ParameterValue::List(items)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let mut children = Vec::new();
        while let Some(child) = map.next_entry()? {
            children.push(child);
        }
        Ok(Node::Map(children))
    }
}
