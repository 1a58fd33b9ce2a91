//! The names and layouts that all actions share.

use std::fmt;
use std::hash::{BuildHasher, RandomState};

use serde::{Deserialize, Serialize};

use crate::msgs::Time;

/// A goal's UUID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct GoalId(pub [u8; 16]);

impl GoalId {
    /// In a cancel request, names no goal in particular.
    pub(super) const NONE: Self = Self([0; 16]);

    pub(crate) fn random() -> Self {
        let keyed = RandomState::new();
        let [high, low] = [0, 1].map(|half: u8| u128::from(keyed.hash_one(half)));
        Self((high << 64 | low).to_le_bytes())
    }
}

impl fmt::Display for GoalId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

/// `action_msgs/msg/GoalStatus`.
pub(super) mod status {
    pub(crate) const UNKNOWN: i8 = 0;
    pub(crate) const ACCEPTED: i8 = 1;
    pub(crate) const EXECUTING: i8 = 2;
    pub(crate) const CANCELING: i8 = 3;
    pub(crate) const SUCCEEDED: i8 = 4;
    pub(crate) const CANCELED: i8 = 5;
    pub(crate) const ABORTED: i8 = 6;
}

/// The return codes of `action_msgs/srv/CancelGoal`.
pub(super) mod cancel {
    pub(crate) const ACCEPTED: i8 = 0;
    pub(crate) const REJECTED: i8 = 1;
    pub(crate) const UNKNOWN_GOAL: i8 = 2;
    pub(crate) const TERMINATED: i8 = 3;
}

pub(super) type GoalInfo = (GoalId, Time);
pub(super) type CancelResponse = (i8, Vec<GoalInfo>);
pub(super) type StatusArray = Vec<(GoalInfo, i8)>;

/// The name and type of one of an action's services or topics.
pub(super) struct Part {
    pub(super) name: String,
    pub(super) ros_type: String,
}

pub(super) struct Parts {
    pub(super) send_goal: Part,
    pub(super) get_result: Part,
    pub(super) cancel_goal: Part,
    pub(super) feedback: Part,
    pub(super) status: Part,
}

impl Parts {
    pub(super) fn of(action: &str, ros_type: &str) -> Self {
        let part = |name, ros_type| Part { name: format!("{action}/_action/{name}"), ros_type };
        Self {
            send_goal: part("send_goal", format!("{ros_type}_SendGoal")),
            get_result: part("get_result", format!("{ros_type}_GetResult")),
            cancel_goal: part("cancel_goal", "action_msgs/srv/CancelGoal".into()),
            feedback: part("feedback", format!("{ros_type}_FeedbackMessage")),
            status: part("status", "action_msgs/msg/GoalStatusArray".into()),
        }
    }
}
