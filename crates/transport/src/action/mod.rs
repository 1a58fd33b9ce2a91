//! ROS 2's action protocol: three services and two topics.

mod client;
mod reason;
mod records;
mod server;
mod tracker;
mod wire;

pub use self::client::{ActionClient, Ended, Ending, Goal, GoalError, Stage, Unconfirmed};
pub use self::server::{ActionServer, ActiveGoal, GoalRequest};
pub(crate) use self::tracker::Tracker;
pub use self::wire::GoalId;
