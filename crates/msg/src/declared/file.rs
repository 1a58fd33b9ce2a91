//! The YAML form of declarations.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU16;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_saphyr::Spanned;
use tickwood_transport::Qos;

use crate::{Error, Value, conform};

const VERSION: u32 = 1;

/// One node.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    action: Option<String>,
    service: Option<String>,
    publish: Option<String>,
    subscribe: Option<String>,
    #[serde(rename = "type")]
    pub(super) ros_type: String,
    pub(super) description: Option<String>,
    #[serde(default)]
    pub(super) ports: BTreeMap<String, Rename>,
    resend_on_change: Option<bool>,
    latched: Option<bool>,
    best_effort: Option<bool>,
    depth: Option<NonZeroU16>,
    /// The message that follows a publisher's others when their branch stops.
    pub(super) stop: Option<Value>,
}

/// Gives a field's port another name.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rename {
    pub(super) field: String,
    #[serde(default)]
    pub(super) values: BTreeMap<String, Value>,
    pub(super) default: Option<Value>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Role {
    Action { resends: bool },
    Service,
    Publish(Qos),
    Subscribe(Qos),
}

impl Role {
    /// The folder of its interface files.
    pub(super) fn kind(self) -> &'static str {
        match self {
            Self::Action { .. } => "action",
            Self::Service => "srv",
            Self::Publish(_) | Self::Subscribe(_) => "msg",
        }
    }
}

impl Entry {
    /// What the node does, and on which ROS name.
    pub(super) fn role(&self) -> Result<(Role, &str), String> {
        let mut qos = if self.latched == Some(true) { Qos::LATCHED } else { Qos::DEFAULT };
        qos.reliable = self.best_effort != Some(true);
        qos.depth = self.depth.map_or(qos.depth, |depth| depth.get().into());
        let (role, name) = match (&self.action, &self.service, &self.publish, &self.subscribe) {
            (Some(name), None, None, None) => {
                (Role::Action { resends: self.resend_on_change == Some(true) }, name)
            }
            (None, Some(name), None, None) => (Role::Service, name),
            (None, None, Some(name), None) => (Role::Publish(qos), name),
            (None, None, None, Some(name)) => (Role::Subscribe(qos), name),
            _ => {
                return Err(
                    "give exactly one of `action`, `service`, `publish` and `subscribe`".into()
                );
            }
        };
        if self.resend_on_change.is_some() && self.action.is_none() {
            return Err("`resend_on_change` is for actions only".into());
        }
        if self.stop.is_some() && self.publish.is_none() {
            return Err("`stop` is for publishers only".into());
        }
        if (self.latched.or(self.best_effort).is_some() || self.depth.is_some())
            && role.kind() != "msg"
        {
            return Err("`latched`, `best_effort` and `depth` are for topics only".into());
        }
        if !is_ros_name(name) {
            return Err(format!(
                "`{name}` is no ROS name: use letters, digits and `_`, between single slashes"
            ));
        }
        Ok((role, name))
    }
}

fn is_ros_name(name: &str) -> bool {
    let relative = name.strip_prefix("~/").or(name.strip_prefix('/')).unwrap_or(name);
    relative.split('/').all(|token| {
        token.starts_with(|c: char| !c.is_ascii_digit())
            && token.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}

/// Each node's ID, with its line, and its entry.
pub(super) fn parse(text: &str, file: &str) -> Result<Vec<(Spanned<String>, Entry)>, Error> {
    let parsed =
        serde_saphyr::from_str_with_options::<Option<Entries>>(text, conform::yaml_options());
    let entries = parsed.map_err(|error| {
        let line = error.location().map(|place| format!(":{}", place.line())).unwrap_or_default();
        Error::new(tickwood_source::yaml_cause(&error.to_string())).at(format_args!("{file}{line}"))
    })?;
    let Entries { version, nodes } = entries.unwrap_or_default();
    match version.filter(|version| version.value != VERSION) {
        Some(other) => Err(Error::new(format!("only version {VERSION} of this format is known"))
            .at(format_args!("{file}:{}", other.referenced.line()))),
        None => Ok(nodes),
    }
}

#[derive(Default)]
struct Entries {
    version: Option<Spanned<u32>>,
    nodes: Vec<(Spanned<String>, Entry)>,
}

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("lines such as `Say: {publish: /chatter, type: std_msgs/msg/String}`")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(id) = map.next_key::<Spanned<String>>()? {
            if id.value == "version" {
                self.version = Some(map.next_value()?);
            } else {
                self.nodes.push((id, map.next_value()?));
            }
        }
        Ok(self)
    }
}
