//! Reads PDDL, finds and validates plans, and executes them with as much concurrency as their
//! causal order allows.
//!
//! ```
//! use std::time::Duration;
//! use tickwood_plan::{EmbeddedPlanner, Mission, Pace, PlannedDurations, Source, Task};
//!
//! let domain = "(define (domain tea) (:predicates (hot))
//!     (:durative-action boil :parameters () :duration (= ?duration 90)
//!         :condition (and) :effect (at end (hot))))";
//! let problem = "(define (problem cup) (:domain tea) (:init) (:goal (hot)))";
//! let task = Task::parse(Source::new("domain", domain), &Source::new("problem", problem))?;
//!
//! let mut planner = EmbeddedPlanner::new(Duration::from_secs(60));
//! let mut mission = Mission::new(&task, &mut planner, Pace::Fast);
//! let plan = mission.plan(task.initial_state(), &mut ())?;
//! let debrief = mission.execute(plan, &mut PlannedDurations::default(), &mut ());
//!
//! debrief.result?;
//! assert_eq!(debrief.schedule.to_string(), "0.000: (boil)  [90.000]\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod atom;
#[cfg(feature = "performers")]
mod auction;
mod event;
mod executor;
mod formula;
mod gantt;
mod knowledge;
mod mission;
mod order;
mod pace;
mod pddl;
mod performer;
mod plan;
mod planner;
mod schedule;
mod source;
mod state;
mod status;
#[cfg(feature = "performers")]
mod trees;
mod validate;
mod world;

#[cfg(feature = "performers")]
pub use auction::{Auction, Patience};
pub use executor::Executor;
#[cfg(feature = "performers")]
pub use knowledge::register;
pub use knowledge::{Finding, InvalidFinding, Knowledge};
pub use mission::{Debrief, Mission, MissionError, Observer};
pub use pace::Pace;
pub use pddl::Task;
pub use performer::{Performers, PlannedDurations, Report, StepId};
pub use plan::{Call, Plan, Step};
pub use planner::{EmbeddedPlanner, ExternalPlanner, Planner, PlannerError, PlanningProgress};
pub use schedule::{Outcome, Record, Schedule};
pub use source::{ReadError, Source};
pub use state::State;
pub use status::{Failure, Status, StepEvent};
#[cfg(feature = "performers")]
pub use trees::{Trees, TreesError};
pub use validate::{InvalidPlan, ValidPlan, Validator};
pub use world::Violation;
