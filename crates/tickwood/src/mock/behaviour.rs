//! What one mock does.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use crate::{Json, Script, Status};

/// What a stand-in returns and writes. Give it one of `statuses`, `from` and `script`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a mock, such as {\"statuses\": [\"SUCCESS\"]}")]
#[non_exhaustive]
pub struct Mock {
    /// The results of successive ticks, in a cycle. Each node keeps its own place, also over a halt.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub statuses: Vec<Step>,
    /// The result from each time on, in milliseconds. Before the first it is RUNNING.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub from: BTreeMap<u64, Status>,
    /// A script that gives the result, such as `charge > 0.2 ? SUCCESS : FAILURE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    /// For how many milliseconds each run is RUNNING before it takes a result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delay: Option<u64>,
    /// What it writes to its ports whenever it returns SUCCESS.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub outputs: Map<String, Json>,
    /// A script to run when it returns SUCCESS.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_success: Option<String>,
    /// A script to run when it returns FAILURE.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_failure: Option<String>,
    /// A script to run after every result but RUNNING.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub post: Option<String>,
    /// Like BehaviorTree.CPP's `TestNode`, it repeats its result until it is reset.
    #[serde(skip)]
    pub(super) keeps_result: bool,
}

impl Mock {
    /// A mock that returns `statuses` in a cycle.
    pub fn returning(statuses: impl IntoIterator<Item = impl Into<Step>>) -> Self {
        Self { statuses: statuses.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Makes it write `value` to `port` whenever it returns SUCCESS.
    #[must_use]
    pub fn writing(mut self, port: &str, value: impl Into<Json>) -> Self {
        self.outputs.insert(port.to_owned(), value.into());
        self
    }

    /// Whether it only returns and writes what it lists: it has no script and no delay.
    pub fn is_plain(&self) -> bool {
        let scripts = [&self.script, &self.on_success, &self.on_failure, &self.post];
        scripts.into_iter().all(Option::is_none) && self.delay.is_none() && !self.keeps_result
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        let sources = [!self.statuses.is_empty(), !self.from.is_empty(), self.script.is_some()];
        if sources.into_iter().filter(|&given| given).count() != 1 {
            return Err("it needs exactly one of `statuses`, `from` and `script`".into());
        }
        let mut results = self.statuses.iter().map(|step| &step.status).chain(self.from.values());
        if results.any(|&status| status == Status::Idle) {
            return Err("a node cannot return IDLE".into());
        }
        let scripts = [&self.script, &self.on_success, &self.on_failure, &self.post];
        scripts.into_iter().flatten().try_for_each(|script| {
            Script::validate(script).map_err(|why| format!("{why}, in the script `{script}`"))
        })
    }
}

/// One tick of a mock: `"SUCCESS"`, or `{"status": "FAILURE", "outputs": {"error": 3}}`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Json", into = "Json")]
#[non_exhaustive]
pub struct Step {
    /// What it returns.
    pub status: Status,
    /// What it writes to its ports in this tick, whatever the status.
    pub outputs: Map<String, Json>,
}

impl From<Status> for Step {
    fn from(status: Status) -> Self {
        Self { status, outputs: Map::new() }
    }
}

impl TryFrom<Json> for Step {
    type Error = serde_json::Error;

    fn try_from(json: Json) -> Result<Self, Self::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Long {
            status: Status,
            #[serde(default)]
            outputs: Map<String, Json>,
        }

        if json.is_object() {
            Long::deserialize(json).map(|Long { status, outputs }| Self { status, outputs })
        } else {
            Status::deserialize(json).map(Self::from)
        }
    }
}

impl From<Step> for Json {
    fn from(Step { status, outputs }: Step) -> Self {
        if outputs.is_empty() {
            json!(status)
        } else {
            json!({"status": status, "outputs": outputs})
        }
    }
}
