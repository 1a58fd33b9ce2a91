//! How far a goal has come, and how it has ended.

use std::fmt;

use super::GoalId;
use crate::cdr;

/// How far a goal has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Not sent: there is no server, or an earlier goal is still stopping.
    WaitServer,
    /// Sent, and neither accepted nor rejected yet.
    WaitGoal,
    /// Accepted.
    WaitResult,
    /// Over.
    Done,
}

/// How a server ended a goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It reached the goal.
    Succeeded,
    /// It stopped on request.
    Canceled,
    /// It gave up.
    Aborted,
}

/// A server's last word on a goal.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ended<R> {
    /// The goal's final status.
    pub ending: Ending,
    /// The result message.
    pub result: R,
    /// Why it was aborted, if the server [says so](super::ActiveGoal::abort_because).
    pub reason: Option<String>,
}

/// Why a goal has no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GoalError {
    /// The server said no, and [perhaps why](super::GoalRequest::reject_because).
    #[error("{}", .0.as_deref().unwrap_or("the server rejected the goal"))]
    Rejected(Option<String>),
    /// It was cancelled before it had been sent.
    #[error("the goal was cancelled before it was sent")]
    Withdrawn,
    /// The server has another type or QoS.
    #[error("{0}")]
    Mismatch(String),
    /// The server went away or forgot the goal, or the goal could not be sent.
    #[error("{0}")]
    Lost(String),
    /// The server's answer could not be decoded.
    #[error("the server's answer is malformed: {0}")]
    Malformed(cdr::Error),
}

/// A goal that may still be running.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unconfirmed {
    /// The action's name.
    pub action: String,
    /// The action's type.
    pub ros_type: String,
    /// The goal.
    pub id: GoalId,
}

impl fmt::Display for Unconfirmed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "goal {} of `{}`", self.id, self.action)
    }
}
