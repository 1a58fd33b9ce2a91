//! The file: a [`Header`] and then one [`Frame`] per tick, each a line of JSON.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickwood::{Checkpoint, Json, NodeInfo, Status, Transition};

pub(crate) const FORMAT: &str = "tickwood-recording";
pub(crate) const VERSION: u64 = 2;
pub(crate) const MAX_LINE_MIB: u64 = 256;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Header {
    pub(crate) format: String,
    pub(crate) version: u64,
    /// The ID of the tree that ran.
    pub(crate) tree: String,
    pub(crate) files: Vec<SourceFile>,
    /// A `TreeNodesModel` of the recorded leaves, and of subtrees whose model is in none of `files`.
    pub(crate) models: String,
    /// The names that scripts and ports may use for numbers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) enums: BTreeMap<String, i64>,
    /// The ROS release that was chosen for the nodes whose rules depend on one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) distro: Option<String>,
    /// In document order; events number them from 1.
    pub(crate) nodes: Vec<Node>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SourceFile {
    pub(crate) name: String,
    pub(crate) text: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Node {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) path: String,
    pub(crate) parent: Option<u32>,
    /// Whether its calls are in the recording.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) recorded: bool,
    /// The ID of its model, if that is not its own: a stand-in has other ports than the real leaf.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) model: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) errors_as_failure: bool,
}

impl Node {
    pub(crate) fn of(node: NodeInfo<'_>) -> Self {
        Self {
            id: node.id().to_owned(),
            name: node.name().to_owned(),
            path: node.path(),
            parent: node.parent().map(|parent| parent.uid().get()),
            recorded: is_recorded(node),
            model: None,
            errors_as_failure: node.has_errors_as_failure(),
        }
    }

    /// The node numbered `uid`. The reader has checked the numbers in a file.
    pub(crate) fn at(nodes: &[Self], uid: u32) -> &Self {
        &nodes[uid as usize - 1]
    }
}

/// A substitute counts even if it is pure, since the XML does not tell that it ran.
pub(crate) fn is_recorded(node: NodeInfo<'_>) -> bool {
    (!node.is_pure() || node.is_substituted()) && node.is_leaf()
}

/// Whether a recording has calls of the node: its own, or its sensor's.
pub(crate) fn has_calls(node: NodeInfo<'_>) -> bool {
    is_recorded(node) || node.sensor_answers().is_some()
}

/// A tick, a halt of the whole tree, a tick with the halt that its error caused, a resume, an
/// edit, or the end.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Frame {
    /// The time of the tick, in nanoseconds.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) tick: Option<u64>,
    /// But for its time, the tick is the same as the one before.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) again: bool,
    /// What was written from outside before it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) writes: Vec<Write>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) events: Vec<Event>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) result: Option<Answer>,
    /// The time of the halt, in nanoseconds.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) halt: Option<u64>,
    /// The halt cut the clean-ups short.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) abort: bool,
    /// In a run with checkpoints, whether `AtMostOnce` nodes could go on in the tick.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) saved: Option<bool>,
    /// The time of what is neither a tick nor a halt, in nanoseconds.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) at: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) resume: Option<Arc<Checkpoint>>,
    /// An edit that was offered to the tree. The frame's events have the old tree's numbers.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) edit: Option<Arc<Header>>,
    /// The edit has taken over, so that later frames have its numbers.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) took_over: bool,
    /// The recording was closed in good order.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) end: bool,
}

impl Frame {
    pub(crate) fn time(&self) -> Duration {
        Duration::from_nanos(self.tick.or(self.at).or(self.halt).unwrap_or_default())
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    /// A node's status, before and after.
    Transition(u32, Status, Status),
    Call(Call),
}

impl Event {
    pub(crate) fn of(change: &Transition<'_>) -> Self {
        Self::Transition(change.node.uid().get(), change.from, change.to)
    }

    pub(crate) fn node(&self) -> u32 {
        let (Self::Transition(node, ..) | Self::Call(Call { node, .. })) = self;
        *node
    }

    pub(crate) fn as_call(&self) -> Option<&Call> {
        if let Self::Call(call) = self { Some(call) } else { None }
    }
}

/// The texts of a leaf's input ports, by name.
pub(crate) type Inputs = Arc<BTreeMap<String, String>>;

/// What the tree asked of a leaf, and what the leaf did.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    pub(crate) node: u32,
    pub(crate) hook: Hook,
    /// In a file, left out if they are those of the node's previous call.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) inputs: Option<Inputs>,
    /// The leaf made itself RUNNING before it answered.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) marked_running: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) writes: Vec<Write>,
    /// What the leaf said of its failure.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) reason: Option<String>,
    /// A halt that went well answers IDLE.
    pub(crate) answer: Answer,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Hook {
    Start,
    Poll,
    Halt,
}

impl Hook {
    /// What a tick is to a leaf in `status`.
    pub(crate) fn of_tick(status: Status) -> Self {
        if status == Status::Running { Self::Poll } else { Self::Start }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Answer {
    Error(String),
    /// An error that stands for FAILURE.
    Failed(String),
    #[serde(untagged)]
    Status(Status),
}

impl Answer {
    pub(crate) fn of(result: Result<Status, &tickwood::Error>) -> Self {
        match result {
            Ok(status) => Self::Status(status),
            Err(error) if error.means_failure() => Self::Failed(error.kind().to_string()),
            Err(error) => Self::Error(error.kind().to_string()),
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Write {
    /// The leaf's port that led to the entry. In an edited tree it may lead to another.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) port: Option<String>,
    /// The subtree instance that holds the entry, from 0 for the main tree.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) scope: usize,
    pub(crate) key: String,
    /// The entry's type, with its first value.
    #[serde(default, skip_serializing_if = "is_default", rename = "type")]
    pub(crate) type_name: Option<String>,
    /// `None` removes the entry.
    pub(crate) value: Option<Stored>,
}

/// A blackboard value, in a form that keeps its kind.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stored {
    Object(Json),
    /// A real that JSON cannot spell.
    NotFinite(String),
    #[serde(untagged)]
    Plain(Json),
}

pub(crate) fn nanos(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
