//! The two topics on which PlanSys2's executor and its performers meet.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickwood_transport::Message;

/// How many messages either topic queues. Both are reliable and volatile.
pub const DEPTH: usize = 100;

/// What an [`ActionExecution`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "i16", into = "i16")]
#[non_exhaustive]
pub enum Kind {
    /// The executor looks for a performer.
    Request = 1,
    /// A performer bids.
    Response = 2,
    /// The executor accepts a bid.
    Confirm = 3,
    /// The executor declines a bid.
    Reject = 4,
    /// The performer is at work.
    Feedback = 5,
    /// The performer is done.
    Finish = 6,
    /// The executor calls the action off.
    Cancel = 7,
}

impl From<Kind> for i16 {
    fn from(kind: Kind) -> Self {
        kind as Self
    }
}

impl TryFrom<i16> for Kind {
    type Error = String;

    fn try_from(number: i16) -> Result<Self, String> {
        use Kind::*;
        let kinds = [Request, Response, Confirm, Reject, Feedback, Finish, Cancel];
        let kind = kinds.into_iter().find(|kind| *kind as i16 == number);
        kind.ok_or_else(|| format!("{number} is no type of ActionExecution"))
    }
}

/// One step of an auction or of its action. The fields are in wire order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ActionExecution {
    /// The field that ROS 2 calls `type`.
    pub kind: Kind,
    /// The requester's bare node name in a request, and the performer's in all else.
    pub node_id: String,
    /// The PDDL action.
    pub action: String,
    /// Its ground arguments.
    pub arguments: Vec<String>,
    /// In a finish, whether the action succeeded.
    pub success: bool,
    /// Progress, from 0 to 1.
    pub completion: f32,
    /// Free text.
    pub status: String,
}

impl Message for ActionExecution {
    const TYPE: &str = "plansys2_msgs/msg/ActionExecution";
}

impl ActionExecution {
    /// The topic, relative to the node's namespace.
    pub const TOPIC: &str = "actions_hub";

    /// A message with no success, completion or status.
    pub fn new(kind: Kind, node_id: &str, action: &str, arguments: &[String]) -> Self {
        Self {
            kind,
            node_id: node_id.to_owned(),
            action: action.to_owned(),
            arguments: arguments.to_vec(),
            success: false,
            completion: 0.0,
            status: String::new(),
        }
    }

    /// Whether the message concerns this ground action. Nothing else ties it to a request.
    pub fn is_about(&self, action: &str, arguments: &[String]) -> bool {
        self.action == action && self.arguments == arguments
    }
}

/// The ground action, as in a plan: `(move r2d2 a b)`.
impl fmt::Display for ActionExecution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}", self.action.escape_debug())?;
        self.arguments.iter().try_for_each(|argument| write!(f, " {}", argument.escape_debug()))?;
        f.write_str(")")
    }
}

/// A performer's heartbeat. The fields are in wire order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ActionPerformerStatus {
    /// When it was sent: seconds and nanoseconds.
    pub status_stamp: (i32, u32),
    /// One of the constants of this type.
    pub state: i8,
    /// The PDDL action on offer.
    pub action: String,
    /// The arguments that the performer insists on, by position. An empty one matches any.
    pub specialized_arguments: Vec<String>,
    /// The performer's bare node name.
    pub node_name: String,
}

impl Message for ActionPerformerStatus {
    const TYPE: &str = "plansys2_msgs/msg/ActionPerformerStatus";
}

impl ActionPerformerStatus {
    /// The topic, relative to the node's namespace.
    pub const TOPIC: &str = "performers_status";
    /// How often a configured performer sends it.
    pub const PERIOD: Duration = Duration::from_secs(1);

    /// Not configured.
    pub const NOT_READY: i8 = 0;
    /// Waiting for work.
    pub const READY: i8 = 1;
    /// At work.
    pub const RUNNING: i8 = 2;
    /// Could not be configured.
    pub const FAILURE: i8 = 4;
}
