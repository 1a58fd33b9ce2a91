//! The lifecycle as `lifecycle_msgs` describes it, with a passing state inside each transition.

use serde::{Deserialize, Serialize};

use super::{State, Transition};

/// The layout of both `lifecycle_msgs/msg/State` and `lifecycle_msgs/msg/Transition`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Labelled {
    id: u8,
    label: String,
}

/// `lifecycle_msgs/msg/TransitionDescription`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Edge {
    transition: Labelled,
    start: Labelled,
    goal: Labelled,
}

/// How a passing state is left. The number is added to the ID of its first exit.
#[derive(Clone, Copy)]
enum Exit {
    Success = 0,
    Failure = 1,
    Error = 2,
}

/// A passing state.
#[derive(Clone, Copy)]
struct Passage {
    id: u8,
    label: &'static str,
    first_exit: u8,
    on_success: State,
    on_failure: State,
}

const fn passage(
    id: u8,
    label: &'static str,
    first_exit: u8,
    on_success: State,
    on_failure: State,
) -> Passage {
    Passage { id, label, first_exit, on_success, on_failure }
}

const CONFIGURING: Passage = passage(10, "configuring", 10, State::Inactive, State::Unconfigured);
const CLEANING_UP: Passage = passage(11, "cleaningup", 20, State::Unconfigured, State::Inactive);
const SHUTTING_DOWN: Passage = passage(12, "shuttingdown", 50, State::Finalized, State::Finalized);
const ACTIVATING: Passage = passage(13, "activating", 30, State::Active, State::Inactive);
const DEACTIVATING: Passage = passage(14, "deactivating", 40, State::Inactive, State::Active);
const ERROR_PROCESSING: Passage =
    passage(15, "errorprocessing", 60, State::Unconfigured, State::Finalized);
const PASSAGES: [Passage; 6] =
    [CONFIGURING, CLEANING_UP, SHUTTING_DOWN, ACTIVATING, DEACTIVATING, ERROR_PROCESSING];

impl Labelled {
    fn new(id: u8, label: impl ToString) -> Self {
        Self { id, label: label.to_string() }
    }

    /// The transition that this request means in `state`, if it is legal there. A label overrides
    /// the ID, as in rclcpp.
    pub(crate) fn meaning_in(&self, state: State) -> Option<Transition> {
        state.transitions().iter().copied().find(|&transition| {
            let own = entry(state, transition).transition;
            if self.label.is_empty() { own.id == self.id } else { own.label == self.label }
        })
    }
}

impl std::fmt::Display for Labelled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.label.is_empty() { self.id.fmt(f) } else { write!(f, "{:?}", self.label) }
    }
}

impl From<State> for Labelled {
    fn from(state: State) -> Self {
        Self::new(state as u8, state)
    }
}

impl From<Passage> for Labelled {
    fn from(passage: Passage) -> Self {
        Self::new(passage.id, passage.label)
    }
}

impl Passage {
    fn of(transition: Transition) -> Self {
        match transition {
            Transition::Configure => CONFIGURING,
            Transition::Cleanup => CLEANING_UP,
            Transition::Activate => ACTIVATING,
            Transition::Deactivate => DEACTIVATING,
            Transition::Shutdown => SHUTTING_DOWN,
        }
    }

    fn exit(self, exit: Exit) -> Edge {
        let (label, goal) = match exit {
            Exit::Success => ("transition_success", self.on_success.into()),
            Exit::Failure => ("transition_failure", self.on_failure.into()),
            Exit::Error if self.id == ERROR_PROCESSING.id => {
                ("transition_error", State::Finalized.into())
            }
            Exit::Error => ("transition_error", ERROR_PROCESSING.into()),
        };
        Edge {
            transition: Labelled::new(self.first_exit + exit as u8, label),
            start: self.into(),
            goal,
        }
    }
}

fn entry(start: State, transition: Transition) -> Edge {
    let id = match transition {
        Transition::Configure => 1,
        Transition::Cleanup => 2,
        Transition::Activate => 3,
        Transition::Deactivate => 4,
        Transition::Shutdown => 4 + start as u8,
    };
    Edge {
        transition: Labelled::new(id, transition),
        start: start.into(),
        goal: Passage::of(transition).into(),
    }
}

/// The two edges that a transition takes.
pub(super) fn route(start: State, transition: Transition, succeeded: bool) -> [Edge; 2] {
    [
        entry(start, transition),
        Passage::of(transition).exit(if succeeded { Exit::Success } else { Exit::Failure }),
    ]
}

pub(super) fn edges_from(state: State) -> Vec<Edge> {
    state.transitions().iter().map(|&transition| entry(state, transition)).collect()
}

pub(super) fn edges() -> Vec<Edge> {
    let exits = |passage: Passage| {
        [Exit::Success, Exit::Failure, Exit::Error].map(|exit| passage.exit(exit))
    };
    State::ALL
        .into_iter()
        .flat_map(edges_from)
        .chain(PASSAGES.into_iter().flat_map(exits))
        .collect()
}

pub(super) fn states() -> Vec<Labelled> {
    let known = State::ALL.map(Labelled::from).into_iter().chain(PASSAGES.map(Labelled::from));
    [Labelled::new(0, "unknown")].into_iter().chain(known).collect()
}
