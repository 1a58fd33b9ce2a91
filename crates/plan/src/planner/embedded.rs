//! The built-in planner.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use super::{Planner, PlannerError, PlanningProgress, supervise};
use crate::pddl::Task;
use crate::plan::{Call, Plan, seconds};
use crate::state::State;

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
        let unusable = |cause: &dyn std::fmt::Display| {
            PlannerError::Unusable(format!("the built-in planner cannot handle this task: {cause}"))
        };
        let wanted = Arc::new(AtomicBool::new(true));
        let options = ferroplan::Options {
            threads: 1,
            optimize: false,
            wall_ms: u32::try_from(self.time_limit.as_millis()).ok().map(u64::from),
            should_continue: Some(wanted.clone()),
            ..ferroplan::Options::default()
        };
        let (domain, problem) = (task.flat_domain_text(), task.problem_text(from));
        let search = thread::Builder::new()
            .name("planner".into())
            .stack_size(STACK_BYTES)
            .spawn(move || ferroplan::solve(&domain, &problem, &options))
            .map_err(|error| unusable(&error))?;
        let finished = supervise(self.time_limit, progress, || search.is_finished().then_some(()));
        // A search that is given up ends by itself at its next checkpoint.
        wanted.store(false, Ordering::Relaxed);
        finished?;
        let solution = search
            .join()
            .map_err(|_| unusable(&"it panicked"))?
            .map_err(|error| unusable(&error))?;
        let Some(found) = solution.plan.filter(|_| solution.solved) else {
            return Err(PlannerError::NoPlan(solution.notes.join("; ")));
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
}
