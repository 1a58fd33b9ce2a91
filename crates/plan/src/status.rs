//! What an executor tells of its plan and steps.

use std::time::Duration;

use crate::knowledge::Finding;
use crate::performer::StepId;
use crate::plan::Call;
use crate::schedule::Record;
use crate::world::Violation;

/// Why a plan stopped short of its goal.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// A performer gave up, vanished or took too long.
    #[error("step {0}, {1}, failed: {2}")]
    Performer(StepId, Call, String),
    /// Steps ended in an order that leaves a condition false.
    #[error("step {0}, {1}, failed: {2}")]
    Violation(StepId, Call, Violation),
    /// Every step ended, but in an order that leaves the goal false.
    #[error("every step ended, but the goal {0}")]
    Goal(String),
    /// The caller cancelled the plan.
    #[error("the plan was cancelled")]
    Cancelled,
}

/// Where an execution stands.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Status {
    /// Call [`Executor::advance`](crate::Executor::advance) again at this time, or earlier.
    Running(Duration),
    /// The goal is true.
    Succeeded,
    /// The running steps have been cancelled, and the effects of their starts taken back.
    Failed(Failure),
}

/// Something that happened to a step.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum StepEvent {
    /// It started at this time.
    Started(StepId, Call, Duration),
    /// Its performer says that this fraction is done.
    Progress(StepId, Call, f32),
    /// Some performer has found this, and at this time it became part of the state.
    Found(Finding, Duration),
    /// It is over, one way or another.
    Ended(StepId, Record),
}
