//! A scenario file, as it is written. Every time is in milliseconds, as in trees.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;
use tickwood::mock::{Mock, Step};
use tickwood::{Json, Status};

pub(crate) const VERSION: u32 = 1;

/// Each value knows its place, for messages.
pub(crate) type Table<T> = BTreeMap<String, Spanned<T>>;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct File {
    #[serde(rename = "version")]
    _version: u32,
    pub(crate) tree: Option<Spanned<PathBuf>>,
    pub(crate) mission: Option<Spanned<PathBuf>>,
    pub(crate) profile: Option<String>,
    pub(crate) main: Option<String>,
    #[serde(default)]
    pub(crate) models: Vec<Spanned<PathBuf>>,
    #[serde(default)]
    pub(crate) entries: Table<Json>,
    #[serde(default)]
    pub(crate) mocks: Table<MockSpec>,
    pub(crate) scenarios: Vec<Case>,
}

/// The part of a scenario file that sets a tree up, in a file of its own.
#[derive(Deserialize)]
pub(crate) struct Setup {
    #[serde(default)]
    pub(crate) entries: Table<Json>,
    pub(crate) mocks: Table<MockSpec>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a scenario, with a `name`")]
pub(crate) struct Case {
    pub(crate) name: Spanned<String>,
    pub(crate) main: Option<String>,
    #[serde(default)]
    pub(crate) entries: Table<Json>,
    #[serde(default)]
    pub(crate) mocks: Table<MockSpec>,
    #[serde(default)]
    pub(crate) simulator: Table<f64>,
    #[serde(default)]
    pub(crate) writes: Vec<Write>,
    pub(crate) limit: Option<Spanned<Millis>>,
    #[serde(default)]
    pub(crate) expect: Expect,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a write, such as `{at: 500, set: {charge: 0.1}}`")]
pub(crate) struct Write {
    pub(crate) at: Spanned<Millis>,
    pub(crate) set: Table<Json>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "expectations, such as `{status: FAILURE}`")]
pub(crate) struct Expect {
    pub(crate) status: Option<Spanned<Status>>,
    pub(crate) error: Option<Spanned<String>>,
    pub(crate) time: Option<Spanned<Window>>,
    pub(crate) entries: Table<Json>,
    pub(crate) script: Option<Spanned<String>>,
    pub(crate) always: Option<Spanned<String>>,
    pub(crate) order: Vec<Spanned<Pattern>>,
    pub(crate) count: Vec<Spanned<Pattern>>,
    pub(crate) never: Vec<Spanned<Pattern>>,
    pub(crate) pose: Option<Spanned<Place>>,
    pub(crate) at_rest: Option<Spanned<bool>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a pose, such as `{x: 1, y: 2}`")]
pub(crate) struct Place {
    pub(crate) x: f64,
    pub(crate) y: f64,
    pub(crate) theta: Option<f64>,
    pub(crate) within: Option<f64>,
}

/// A stretch of time, with both its ends.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a time span, such as `{from: 1000, to: 1500}`")]
pub(crate) struct Window {
    pub(crate) from: Option<Millis>,
    pub(crate) to: Option<Millis>,
}

impl Window {
    pub(crate) fn contains(self, time: Millis) -> bool {
        self.from.is_none_or(|from| from <= time) && self.to.is_none_or(|to| time <= to)
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.from, self.to) {
            (Some(from), Some(to)) if from == to => write!(f, " at {from}"),
            (Some(from), Some(to)) => write!(f, " between {from} and {to}"),
            (Some(from), None) => write!(f, " at {from} or later"),
            (None, Some(to)) => write!(f, " by {to}"),
            (None, None) => Ok(()),
        }
    }
}

/// Some of the events of a run.
#[derive(Debug, Deserialize)]
#[serde(try_from = "WrittenPattern")]
pub(crate) struct Pattern {
    pub(crate) what: Happening,
    pub(crate) node: String,
    pub(crate) inputs: BTreeMap<String, Json>,
    pub(crate) window: Window,
    pub(crate) times: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an event, such as `start: Dock`")]
struct WrittenPattern {
    start: Option<String>,
    halt: Option<String>,
    success: Option<String>,
    failure: Option<String>,
    #[serde(default)]
    with: BTreeMap<String, Json>,
    from: Option<Millis>,
    to: Option<Millis>,
    times: Option<usize>,
}

impl TryFrom<WrittenPattern> for Pattern {
    type Error = &'static str;

    fn try_from(written: WrittenPattern) -> Result<Self, Self::Error> {
        let WrittenPattern { start, halt, success, failure, with, from, to, times } = written;
        let kinds = [Happening::Start, Happening::Halt, Happening::Success, Happening::Failure];
        let nodes = kinds.into_iter().zip([start, halt, success, failure]);
        let mut given = nodes.filter_map(|(what, node)| Some((what, node?)));
        let (Some((what, node)), None) = (given.next(), given.next()) else {
            return Err("an event has exactly one of `start`, `halt`, `success` and `failure`");
        };
        if what != Happening::Start && !with.is_empty() {
            return Err("only a `start` has inputs");
        }
        if from.zip(to).is_some_and(|(from, to)| from > to) {
            return Err("`from` is after `to`");
        }
        Ok(Self { what, node, inputs: with, window: Window { from, to }, times })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{} {}", self.what, self.node)?;
        self.inputs.iter().try_for_each(|(port, value)| write!(f, " {port}={value}"))?;
        write!(f, "`{}", self.window)
    }
}

/// A time since the first tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Millis(pub(crate) u64);

impl From<std::time::Duration> for Millis {
    fn from(time: std::time::Duration) -> Self {
        Self(time.as_millis().try_into().unwrap_or(u64::MAX))
    }
}

impl From<Millis> for std::time::Duration {
    fn from(time: Millis) -> Self {
        Self::from_millis(time.0)
    }
}

impl fmt::Display for Millis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} ms", self.0))
    }
}

impl<'de> Deserialize<'de> for Millis {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let written = Json::deserialize(from)?;
        let refuse = || format!("a time is a whole number of milliseconds, not {written}");
        written.as_u64().map(Self).ok_or_else(|| D::Error::custom(refuse()))
    }
}

/// A mock in full, or just its status or its list of them.
#[derive(Debug)]
pub(crate) struct MockSpec(pub(crate) Mock);

impl<'de> Deserialize<'de> for MockSpec {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(MockVisitor).map(Self)
    }
}

struct MockVisitor;

impl<'de> Visitor<'de> for MockVisitor {
    type Value = Mock;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "a status, a list of statuses, or a mock such as `{statuses: [SUCCESS], delay: 500}`",
        )
    }

    fn visit_str<E: Error>(self, status: &str) -> Result<Mock, E> {
        Ok(Mock::returning([status.parse::<Status>().map_err(E::custom)?]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, steps: A) -> Result<Mock, A::Error> {
        Vec::<Step>::deserialize(SeqAccessDeserializer::new(steps)).map(Mock::returning)
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Mock, A::Error> {
        let mut mock = Mock::deserialize(MapAccessDeserializer::new(members))?;
        if mock.statuses.is_empty() && mock.from.is_empty() && mock.script.is_none() {
            mock.statuses.push(Status::Success.into());
        }
        Ok(mock)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Happening {
    Start,
    Halt,
    Success,
    Failure,
    Skip,
}

impl fmt::Display for Happening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["start", "halt", "success", "failure", "skip"][*self as usize])
    }
}
