//! The file: one JSON object with a label, a checksum and the run.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use tickwood_source::Comments;

use super::{CheckpointError, entries::StoredEntry};
use crate::{
    Blueprint, Json, Status,
    identity::{Labels, digest},
};

const FORMAT: &str = "tickwood-checkpoint";
pub(super) const VERSION: u64 = 1;
const MAX_BYTES: usize = 256 << 20;
/// The checksum covers what stands between this and the last brace.
const RUN: &str = r#""run":"#;

/// The state of a run between two ticks, from which a new tree can [go on](crate::Tree::resume).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub(super) tree: String,
    /// The root's result, once it has one.
    pub(super) ending: Option<Status>,
    /// Whether the clean-ups have ended too.
    pub(super) is_finished: bool,
    pub(super) goals: Vec<SentGoal>,
    pub(super) host_state: Json,
    /// Those that are not IDLE, or that remember something.
    pub(super) nodes: Vec<StoredNode>,
    pub(super) entries: Vec<StoredEntry>,
    pub(super) shape: Vec<Element>,
}

/// A goal that was sent to an action server, and was not known to have ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SentGoal {
    /// The action's name.
    pub action: String,
    /// The action's type.
    pub action_type: String,
    /// The goal's UUID.
    pub id: [u8; 16],
}

/// One node of the tree that ran: its label, its number of children and its signature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Element(pub(super) String, usize, String);

pub(super) fn shape(blueprint: &Blueprint, labels: &Labels) -> Vec<Element> {
    let nodes = blueprint.nodes().zip(labels.0.iter().cloned());
    nodes
        .map(|(node, label)| {
            Element(label, node.children().count(), format!("{:x}", node.signature()))
        })
        .collect()
}

/// Where a checkpoint is written before it replaces `file`.
pub(super) fn draft_of(file: &Path) -> PathBuf {
    file.with_added_extension("part")
}

impl Element {
    pub(super) fn has_tag_of(&self, other: &Self) -> bool {
        (&self.0, &self.2) == (&other.0, &other.2)
    }
}

/// What one node has [listed](crate::State).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct StoredNode {
    pub(super) path: String,
    /// Its place in the shape.
    pub(super) index: usize,
    pub(super) status: Status,
    /// It was RUNNING, with state that it does not list.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) restarts: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) fields: Vec<u128>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) values: Vec<Json>,
    /// The time that was left on each timer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) timers: Vec<Duration>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) seen: Vec<u64>,
}

impl Checkpoint {
    /// Reads a file that [`Checkpoints`](super::Checkpoints) wrote.
    ///
    /// # Errors
    /// It cannot be read, is no checkpoint, is of a later version, or is damaged.
    pub fn read(file: impl AsRef<Path>) -> Result<Self, CheckpointError> {
        Self::read_path(file.as_ref())
    }

    fn read_path(file: &Path) -> Result<Self, CheckpointError> {
        #[derive(Deserialize)]
        struct Label {
            format: String,
            version: u64,
            #[serde(default)]
            checksum: String,
        }

        let text = tickwood_source::read(file, MAX_BYTES).and_then(|it| it.strict(Comments::None));
        let text = text.map_err(|cause| CheckpointError::Read(file.to_owned(), cause))?;
        let damaged =
            |cause: &dyn ToString| CheckpointError::Damaged(file.to_owned(), cause.to_string());
        let opening = format!(r#"{{"format":"{FORMAT}""#);
        let checksum = match serde_json::from_str(&text) {
            Ok(Label { format, version: VERSION, checksum }) if format == FORMAT => checksum,
            Ok(Label { format, version, .. }) if format == FORMAT => {
                return Err(CheckpointError::Version(file.to_owned(), version));
            }
            Err(cause) if text.starts_with(&opening) || opening.starts_with(&*text) => {
                return Err(damaged(&cause));
            }
            _ => return Err(CheckpointError::NotACheckpoint(file.to_owned())),
        };
        let run = text.split_once(RUN).and_then(|(_, rest)| rest.trim_end().strip_suffix('}'));
        let run = run.filter(|run| format!("{:x}", digest(run.bytes())) == checksum);
        let run = run.ok_or_else(|| damaged(&"its checksum does not match"))?;
        serde_json::from_str(run).map_err(|cause| damaged(&cause))
    }

    /// After a power loss the file is whole: this checkpoint, or the one before.
    pub(super) fn write(&self, file: &Path) -> io::Result<()> {
        let run = serde_json::to_string(self)?;
        let checksum = digest(run.bytes());
        let text = format!(
            r#"{{"format":"{FORMAT}","version":{VERSION},"checksum":"{checksum:x}",{RUN}{run}}}"#
        ) + "\n";
        if text.len() > MAX_BYTES {
            return Err(io::Error::other(format!(
                "it is over the limit of {} MiB",
                MAX_BYTES >> 20
            )));
        }
        let draft = draft_of(file);
        let mut out = File::create(&draft)?;
        out.write_all(text.as_bytes())?;
        out.sync_all()?;
        fs::rename(&draft, file)?;
        if cfg!(unix) {
            File::open(file.with_file_name("."))?.sync_all()?;
        }
        Ok(())
    }

    /// How the run ended, if it has finished. A run that was halted has not.
    pub fn result(&self) -> Option<Status> {
        self.ending.filter(|_| self.is_finished)
    }

    /// The goals to cancel before the run goes on.
    pub fn goals(&self) -> &[SentGoal] {
        &self.goals
    }

    /// What the program has [added](super::Checkpoints::with_host_state), or else `null`.
    pub fn host_state(&self) -> &Json {
        &self.host_state
    }
}
