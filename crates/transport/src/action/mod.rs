//! ROS 2's action protocol: three services and two topics.

mod client;
mod outcome;
mod reason;
mod records;
mod resumed;
mod server;
mod tracker;
mod wire;

pub use self::client::{ActionClient, Goal};
pub use self::outcome::{Ended, Ending, GoalError, Stage, Unconfirmed};
pub use self::server::{ActionServer, ActiveGoal, GoalRequest};
pub(crate) use self::tracker::Tracker;
pub use self::wire::GoalId;
