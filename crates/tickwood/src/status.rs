//! What a node reports.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// The state of a node. The numbers are those of BehaviorTree.CPP's logs.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(try_from = "String", into = "&'static str")]
#[repr(u8)]
pub enum Status {
    /// Not started, or reset by its parent. A node never returns it.
    #[default]
    Idle = 0,
    /// Started and not finished.
    Running = 1,
    /// Finished well.
    Success = 2,
    /// Finished badly.
    Failure = 3,
    /// Did not run. A node returns it, but keeps the status that it had.
    Skipped = 4,
}

impl Status {
    /// Every status, in the order of their numbers.
    pub const ALL: [Self; 5] =
        [Self::Idle, Self::Running, Self::Success, Self::Failure, Self::Skipped];

    /// Whether this is `Success` or `Failure`.
    #[inline]
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Success | Self::Failure)
    }

    /// The name used in XML, such as `SUCCESS`.
    pub fn as_str(self) -> &'static str {
        ["IDLE", "RUNNING", "SUCCESS", "FAILURE", "SKIPPED"][self as usize]
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A text that names no [`Status`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not SUCCESS, FAILURE, RUNNING or SKIPPED")]
pub struct UnknownStatus(String);

impl FromStr for Status {
    type Err = UnknownStatus;

    fn from_str(text: &str) -> Result<Self, UnknownStatus> {
        let named = |status: &Self| status.as_str().eq_ignore_ascii_case(text.trim());
        Self::ALL.into_iter().find(named).ok_or_else(|| UnknownStatus(text.to_owned()))
    }
}

impl TryFrom<String> for Status {
    type Error = UnknownStatus;

    fn try_from(text: String) -> Result<Self, UnknownStatus> {
        text.parse()
    }
}

impl From<Status> for &'static str {
    fn from(status: Status) -> Self {
        status.as_str()
    }
}

/// How an action ended. It cannot express RUNNING.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Outcome {
    /// The action did its job.
    Success = 2,
    /// It did not, and the tree decides what follows.
    Failure = 3,
}

impl From<bool> for Outcome {
    #[inline]
    fn from(success: bool) -> Self {
        if success { Self::Success } else { Self::Failure }
    }
}

impl From<Outcome> for Status {
    #[inline]
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Success => Self::Success,
            Outcome::Failure => Self::Failure,
        }
    }
}
