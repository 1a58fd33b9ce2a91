//! Mocks files, and BehaviorTree.CPP's files of substitution rules.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    num::NonZeroU64,
    path::Path,
    sync::Arc,
    time::Duration,
};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{Error, MapAccess, Visitor},
    ser::SerializeMap,
};
use serde_json::Map;
use tickwood_source::Comments;
use tickwood_xml::MAX_FILE_BYTES;

use super::{Mock, Mocks, Selector};
use crate::{Diagnostic, Json, Status};

const VERSION: u32 = 1;

/// What happens just before one tick of a [`Trace`](super::Trace).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Moment {
    /// The tick, from 1.
    pub tick: NonZeroU64,
    /// Its time, written in milliseconds, instead of 10 ms after the tick before.
    #[serde(default, with = "milliseconds", skip_serializing_if = "Option::is_none")]
    pub time: Option<Duration>,
    /// What is written to the main tree's entries.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub set: Map<String, Json>,
    /// Whether the tree is then halted, so that the tick is the first of its clean-ups.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub halt: bool,
}

impl Moment {
    /// A moment at which nothing happens yet, before the tick that follows `earlier` others.
    pub fn after_ticks(earlier: u64) -> Self {
        Self {
            tick: NonZeroU64::MIN.saturating_add(earlier),
            time: None,
            set: Map::new(),
            halt: false,
        }
    }
}

mod milliseconds {
    use super::*;

    pub(super) fn serialize<S: Serializer>(
        time: &Option<Duration>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        time.map(|time| time.as_nanos() as f64 / 1e6).serialize(to)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Option<Duration>, D::Error> {
        match f64::deserialize(from)? {
            millis if millis >= 0.0 => {
                Ok(Some(Duration::from_nanos((millis * 1e6).round() as u64)))
            }
            _ => Err(D::Error::custom("a time cannot be negative")),
        }
    }
}

/// One of `TestNodeConfigs`. As in BehaviorTree.CPP, other members are ignored.
#[derive(Serialize, Deserialize)]
struct TestNode {
    return_status: Option<Status>,
    return_status_script: Option<String>,
    async_delay: Option<i64>,
    success_script: Option<String>,
    failure_script: Option<String>,
    post_script: Option<String>,
}

impl From<TestNode> for Mock {
    fn from(node: TestNode) -> Self {
        let given = |script: Option<String>| script.filter(|script| !script.trim().is_empty());
        let script = given(node.return_status_script);
        Self {
            delay: node.async_delay.and_then(|delay| delay.try_into().ok()),
            on_success: given(node.success_script),
            on_failure: given(node.failure_script),
            post: given(node.post_script),
            keeps_result: true,
            script: script.clone(),
            ..Self::returning(node.return_status.filter(|_| script.is_none()))
        }
    }
}

impl From<&Mock> for TestNode {
    fn from(mock: &Mock) -> Self {
        Self {
            return_status: mock.statuses.first().map(|step| step.status),
            return_status_script: mock.script.clone(),
            async_delay: mock.delay.and_then(|delay| delay.try_into().ok()),
            success_script: mock.on_success.clone(),
            failure_script: mock.on_failure.clone(),
            post_script: mock.post.clone(),
        }
    }
}

impl Mocks {
    /// Reads a mocks file, or a file of BehaviorTree.CPP's substitution rules.
    ///
    /// # Errors
    /// The file cannot be read, or is neither. The message has its name and the line.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Diagnostic> {
        let path = path.as_ref();
        let fault = |why: &dyn fmt::Display| {
            Diagnostic::error(
                "bad-mock",
                format!("cannot read the mocks in `{}`: {why}", path.display()),
            )
        };
        let text = tickwood_source::read(path, MAX_FILE_BYTES)
            .and_then(|text| text.strict(Comments::None))
            .map_err(|why| fault(&why))?;
        text.parse().map_err(|why: serde_json::Error| {
            match text.lines().nth(why.line().saturating_sub(1)) {
                // `expected value` alone does not show that a comment or NaN is at fault.
                Some(line) if why.is_syntax() => {
                    fault(&format_args!("{why}; `{:.60}` is not JSON", line.trim()))
                }
                _ => fault(&why),
            }
        })
    }
}

/// Reads the text of a file.
impl std::str::FromStr for Mocks {
    type Err = serde_json::Error;

    fn from_str(json: &str) -> Result<Self, Self::Err> {
        serde_json::from_str(json.trim_start_matches('\u{feff}'))
    }
}

impl<'de> Deserialize<'de> for Mocks {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Members)
    }
}

struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Mocks;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object whose keys are node IDs")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Mocks, A::Error> {
        let mut mocks = Mocks::new();
        let mut keys = BTreeSet::new();
        let mut test_nodes = BTreeMap::<String, TestNode>::new();
        let mut rules = BTreeMap::<String, String>::new();
        while let Some(key) = members.next_key::<String>()? {
            if !keys.insert(key.clone()) {
                return Err(A::Error::custom(format!("`{key}` is given twice")));
            }
            match key.as_str() {
                "TestNodeConfigs" => test_nodes = members.next_value()?,
                "SubstitutionRules" => rules = members.next_value()?,
                "@timeline" => mocks.timeline = members.next_value()?,
                "@version" => match members.next_value()? {
                    VERSION => {}
                    other => {
                        return Err(A::Error::custom(format!("version {other} is not {VERSION}")));
                    }
                },
                _ if key.starts_with('@') => {
                    return Err(A::Error::custom(format!(
                        "`{key}` is not `@version` or `@timeline`"
                    )));
                }
                _ => {
                    let fault =
                        |why: &dyn fmt::Display| A::Error::custom(format!("mock `{key}`: {why}"));
                    let mock: Mock = members.next_value().map_err(|why| fault(&why))?;
                    mock.validate().map_err(|why| fault(&why))?;
                    mocks.insert(&key, mock);
                }
            }
        }
        let mut configured = BTreeMap::new();
        for (name, node) in test_nodes {
            if node.return_status.is_none() && node.return_status_script.is_none() {
                let message = format!("`{name}` needs `return_status` or `return_status_script`");
                return Err(A::Error::custom(message));
            }
            configured.insert(name, Arc::new(Mock::from(node)));
        }
        for (filter, target) in rules {
            match configured.get(&target) {
                Some(mock) => drop(mocks.mocks.insert(Selector::Filter(filter), Arc::clone(mock))),
                None => mocks.aliases.push((Selector::Filter(filter), target)),
            }
        }
        mocks.timeline.sort_by_key(|moment| moment.tick);
        if !mocks.timeline.iter().filter_map(|moment| moment.time).is_sorted() {
            return Err(A::Error::custom("the times of `@timeline` go backwards"));
        }
        Ok(mocks)
    }
}

/// Writes a mocks file.
impl Serialize for Mocks {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut members = to.serialize_map(None)?;
        members.serialize_entry("@version", &VERSION)?;
        let mut test_nodes = BTreeMap::new();
        let aliases = self.aliases.iter().map(|(filter, id)| (filter.to_string(), id.clone()));
        let mut rules: BTreeMap<_, _> = aliases.collect();
        for (selector, mock) in &self.mocks {
            if let Selector::Filter(filter) = selector {
                let name = format!("for {filter}");
                test_nodes.insert(name.clone(), TestNode::from(&**mock));
                rules.insert(filter.clone(), name);
            } else {
                members.serialize_entry(&selector.to_string(), &**mock)?;
            }
        }
        if !rules.is_empty() {
            members.serialize_entry("TestNodeConfigs", &test_nodes)?;
            members.serialize_entry("SubstitutionRules", &rules)?;
        }
        if !self.timeline.is_empty() {
            members.serialize_entry("@timeline", &self.timeline)?;
        }
        members.end()
    }
}
