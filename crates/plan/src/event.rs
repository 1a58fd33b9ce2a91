//! The starts and ends of steps, as a simulation of the plan meets them.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::state::Write;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum EventKind {
    /// Several steps start as one event if each keeps another's invariant true.
    Start(Vec<usize>),
    End(usize),
}

/// An event as it took place in the simulation.
pub(crate) struct Event {
    pub(crate) kind: EventKind,
    pub(crate) time: Duration,
    pub(crate) writes: Vec<Write>,
    /// The open steps whose invariants read what it wrote.
    pub(crate) watchers: BTreeSet<usize>,
}
