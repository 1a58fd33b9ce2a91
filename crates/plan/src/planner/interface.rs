//! What all planners have in common.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use crate::pddl::Task;
use crate::plan::Plan;
use crate::source::ReadError;
use crate::state::State;

/// Told, many times a second, how long planning has taken. Breaking stops the planner.
pub type PlanningProgress<'a> = &'a mut dyn FnMut(Duration) -> ControlFlow<()>;

/// Finds plans. They are validated afterwards, so a planner need not be trusted.
pub trait Planner {
    /// Plans from the state `from` to the task's goal.
    fn plan(
        &mut self,
        task: &Task,
        from: &State,
        progress: PlanningProgress,
    ) -> Result<Plan, PlannerError>;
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

/// Waits for `result` to give a value. The time already `spent` counts towards `limit`.
pub(super) fn supervise<T>(
    limit: Duration,
    spent: Duration,
    progress: PlanningProgress,
    mut result: impl FnMut() -> Option<T>,
) -> Result<T, PlannerError> {
    let began = Instant::now();
    loop {
        if let Some(value) = result() {
            return Ok(value);
        }
        let elapsed = spent + began.elapsed();
        if progress(elapsed).is_break() {
            return Err(PlannerError::Interrupted);
        }
        if elapsed >= limit {
            return Err(PlannerError::TimeLimit(limit));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}
