//! What all planners have in common.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use crate::pddl::Task;
use crate::plan::Plan;
use crate::source::ReadError;
use crate::state::State;

/// Told, many times a second, how long planning has taken. Breaking stops the planner.
pub type PlanningProgress<'a> = &'a mut dyn FnMut(Duration) -> ControlFlow<()>;

pub(super) type Result<T> = std::result::Result<T, PlannerError>;

/// Finds plans. They are validated afterwards, so a planner need not be trusted.
pub trait Planner {
    /// Plans from the state `from` to the task's goal.
    fn plan(&mut self, task: &Task, from: &State, progress: PlanningProgress) -> Result<Plan>;
}

/// Why there is no plan.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlannerError {
    /// The planner gave up, perhaps saying why.
    #[error("no plan was found{}{}", if .0.is_empty() { "" } else { ": " }, .0)]
    NoPlan(String),
    /// The steps that would reach the goal need a function that has no value.
    #[error("no plan was found: {0}")]
    Unset(ReadError),
    /// The time limit passed.
    #[error("no plan was found within the time limit of {0:?}")]
    TimeLimit(Duration),
    /// The progress callback stopped it.
    #[error("planning was interrupted")]
    Interrupted,
    /// The planner cannot be run, or cannot handle the task.
    #[error("{0}")]
    Unusable(String),
    /// The planner wrote something that is not a plan.
    #[error(transparent)]
    Output(#[from] ReadError),
}

/// Keeps the searches for one plan to their time limit, and reports on them.
pub(super) struct Supervisor<'a> {
    pub(super) began: Instant,
    pub(super) limit: Duration,
    pub(super) progress: PlanningProgress<'a>,
}

impl Supervisor<'_> {
    /// Waits for `result` to give a value.
    pub(super) fn wait<T>(&mut self, mut result: impl FnMut() -> Option<T>) -> Result<T> {
        loop {
            match (result(), self.began.elapsed()) {
                (Some(value), _) => return Ok(value),
                (_, elapsed) if (self.progress)(elapsed).is_break() => {
                    return Err(PlannerError::Interrupted);
                }
                (_, elapsed) if elapsed >= self.limit => {
                    return Err(PlannerError::TimeLimit(self.limit));
                }
                _ => std::thread::sleep(Duration::from_millis(5)),
            }
        }
    }
}
