//! Planners: one built in, and any that runs as a command.

mod embedded;
mod external;
mod interface;
mod repair;
mod unset;

pub use self::embedded::EmbeddedPlanner;
pub use self::external::ExternalPlanner;
pub use self::interface::{Planner, PlannerError, PlanningProgress};
