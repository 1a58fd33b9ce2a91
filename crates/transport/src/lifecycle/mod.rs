//! The ROS 2 lifecycle: its states and transitions, its services, and the bond with a manager.

mod bond;
mod graph;
mod services;

use std::fmt;

pub use self::bond::Bond;
pub use self::services::{Request, Services};

/// A state in which a node rests. The numbers are those of `lifecycle_msgs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// New, or cleaned up.
    Unconfigured = 1,
    /// Configured, but not at work.
    Inactive = 2,
    /// At work.
    Active = 3,
    /// Shut down for good.
    Finalized = 4,
}

/// A request to change [`State`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transition {
    /// From unconfigured to inactive.
    Configure,
    /// From inactive to unconfigured.
    Cleanup,
    /// From inactive to active.
    Activate,
    /// From active to inactive.
    Deactivate,
    /// From any other state to finalized.
    Shutdown,
}

impl State {
    const ALL: [Self; 4] = [Self::Unconfigured, Self::Inactive, Self::Active, Self::Finalized];

    /// The transitions that are legal in this state.
    pub fn transitions(self) -> &'static [Transition] {
        match self {
            Self::Unconfigured => &[Transition::Configure, Transition::Shutdown],
            Self::Inactive => &[Transition::Cleanup, Transition::Activate, Transition::Shutdown],
            Self::Active => &[Transition::Deactivate, Transition::Shutdown],
            Self::Finalized => &[],
        }
    }
}

impl Transition {
    /// Where the transition ends if it succeeds.
    pub fn goal(self) -> State {
        match self {
            Self::Cleanup => State::Unconfigured,
            Self::Configure | Self::Deactivate => State::Inactive,
            Self::Activate => State::Active,
            Self::Shutdown => State::Finalized,
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Unconfigured => "unconfigured",
            Self::Inactive => "inactive",
            Self::Active => "active",
            Self::Finalized => "finalized",
        })
    }
}

impl fmt::Display for Transition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Configure => "configure",
            Self::Cleanup => "cleanup",
            Self::Activate => "activate",
            Self::Deactivate => "deactivate",
            Self::Shutdown => "shutdown",
        })
    }
}
