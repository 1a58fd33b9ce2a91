//! The built-in planner.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::{Planner, PlannerError, PlanningProgress, repair, supervise};
use crate::pddl::Task;
use crate::plan::{Call, Plan, seconds};
use crate::state::State;
use crate::validate::Validator;

const STACK_BYTES: usize = 64 << 20;
/// The step that `ferroplan` appends to reach a goal that has alternatives.
const CLOSING_STEP: &str = "reach-goal";

/// Plans in this process with `ferroplan`, on one thread.
#[derive(Clone, Debug)]
pub struct EmbeddedPlanner {
    time_limit: Duration,
}

impl EmbeddedPlanner {
    /// A planner that gives up after `time_limit`.
    pub fn new(time_limit: Duration) -> Self {
        Self { time_limit }
    }
}

impl Planner for EmbeddedPlanner {
    fn plan(
        &mut self,
        task: &Task,
        from: &State,
        progress: PlanningProgress,
    ) -> Result<Plan, PlannerError> {
        if task.is_goal(from) {
            return Ok(Plan::default());
        }
        let began = Instant::now();
        let validator = Validator::new(task).starting_from(from);
        let mut rejected = None;
        for domain in task.flat_domain_texts() {
            let found = match self.search(task, domain, from, began.elapsed(), progress) {
                Err(PlannerError::NoPlan(_)) if rejected.is_some() => break,
                found => found?,
            };
            let Err(fault) = validator.validate(&found) else { return Ok(found) };
            let repaired = repair::one_by_one(task, from, &found);
            if let Some(plan) = repaired.filter(|plan| validator.validate(plan).is_ok()) {
                return Ok(plan);
            }
            rejected = Some(format!("the built-in planner's attempt is invalid ({fault})"));
        }
        Err(PlannerError::NoPlan(rejected.unwrap_or_default()))
    }
}

impl EmbeddedPlanner {
    /// Runs `ferroplan` for what is left of the time limit after `spent`.
    fn search(
        &self,
        task: &Task,
        domain: String,
        from: &State,
        spent: Duration,
        progress: PlanningProgress,
    ) -> Result<Plan, PlannerError> {
        let left = self.time_limit.saturating_sub(spent);
        let unusable = |cause: &dyn std::fmt::Display| {
            PlannerError::Unusable(format!("the built-in planner cannot handle this task: {cause}"))
        };
        let wanted = Arc::new(AtomicBool::new(true));
        let options = ferroplan::Options {
            threads: 1,
            optimize: false,
            wall_ms: u32::try_from(left.as_millis().max(1)).ok().map(u64::from),
            should_continue: Some(wanted.clone()),
            ..ferroplan::Options::default()
        };
        let problem = task.problem_text(from);
        let search = thread::Builder::new()
            .name("planner".into())
            .stack_size(STACK_BYTES)
            .spawn(move || ferroplan::solve(&domain, &problem, &options))
            .map_err(|error| unusable(&error))?;
        let finished =
            supervise(self.time_limit, spent, progress, || search.is_finished().then_some(()));
        // A search that is given up ends by itself at its next checkpoint.
        wanted.store(false, Ordering::Relaxed);
        finished?;
        let solution = search
            .join()
            .map_err(|_| unusable(&"it panicked"))?
            .map_err(|error| unusable(&error))?;
        let Some(found) = solution.plan.filter(|_| solution.solved) else {
            return Err(self.explain(&solution.notes.join("; ")));
        };
        let mut plan = Plan::default();
        for step in found.steps {
            let call = Call::new(&step.action, &step.args);
            if call.action() == CLOSING_STEP && task.actions().all(|own| own != CLOSING_STEP) {
                continue;
            }
            plan.push(step.time.and_then(seconds), call, step.duration.and_then(seconds));
        }
        Ok(plan)
    }

    /// `ferroplan`'s notes are written for its developers.
    fn explain(&self, notes: &str) -> PlannerError {
        if notes.contains("at the wall") {
            return PlannerError::TimeLimit(self.time_limit);
        }
        PlannerError::NoPlan(match notes.split_once("unsolvable at grounding: ") {
            Some((_, cause)) => cause.to_owned(),
            None => "the built-in planner has run out of things to try".to_owned(),
        })
    }
}
