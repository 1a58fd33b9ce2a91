//! The built-in planner.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::interface::{Planner, PlannerError, PlanningProgress, Result, Supervisor};
use super::{repair, unset};
use crate::pddl::{Canonical, Task, Texts, restore};
use crate::plan::{Call, Plan, seconds};
use crate::state::State;
use crate::validate::Validator;

const STACK_BYTES: usize = 64 << 20;
/// The step that `ferroplan` appends to reach a goal that has alternatives.
const CLOSING_STEP: &str = "REACH-GOAL";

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
    fn plan(&mut self, task: &Task, from: &State, progress: PlanningProgress) -> Result<Plan> {
        if task.is_goal(from) {
            return Ok(Plan::default());
        }
        let supervisor =
            &mut Supervisor { began: Instant::now(), limit: self.time_limit, progress };
        let outcome = valid_plan(task, from, supervisor);
        // The steps that would do, if numbers without a value did not matter, show which one does.
        let ignored = task.unset_functions(from);
        if let Err(PlannerError::NoPlan(_)) = outcome
            && !ignored.is_empty()
        {
            let form = Canonical { late_invariants: true, ignored, with_metric: false };
            let steps = match search(write(&form, task, from)?, supervisor) {
                Err(PlannerError::Interrupted) => return Err(PlannerError::Interrupted),
                steps => steps.unwrap_or_default(),
            };
            if let Some(cause) = unset::first_read(task, from, &steps, &form.ignored) {
                return Err(PlannerError::Unset(cause));
            }
        }
        outcome
    }
}

fn write(form: &Canonical, task: &Task, from: &State) -> Result<Texts> {
    form.write(task, from).map_err(|error| PlannerError::Unusable(error.to_string()))
}

fn valid_plan(task: &Task, from: &State, supervisor: &mut Supervisor) -> Result<Plan> {
    let validator = Validator::new(task).starting_from(from);
    let form = |late_invariants| Canonical { late_invariants, ..Canonical::default() };
    let mut forms = vec![write(&form(true), task, from)?, write(&form(false), task, from)?];
    forms.dedup();
    let mut rejected = None;
    for texts in forms {
        let found = match search(texts, supervisor) {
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

/// Runs `ferroplan` for what is left of the time limit.
fn search(texts: Texts, supervisor: &mut Supervisor) -> Result<Plan> {
    let left = supervisor.limit.saturating_sub(supervisor.began.elapsed());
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
    let search = thread::Builder::new()
        .name("planner".into())
        .stack_size(STACK_BYTES)
        .spawn(move || ferroplan::solve(&texts.domain, &texts.problem, &options))
        .map_err(|error| unusable(&error))?;
    let finished = supervisor.wait(|| search.is_finished().then_some(()));
    // A search that is given up ends by itself at its next checkpoint.
    wanted.store(false, Ordering::Relaxed);
    finished?;
    let solution =
        search.join().map_err(|_| unusable(&"it panicked"))?.map_err(|error| unusable(&error))?;
    let Some(found) = solution.plan.filter(|_| solution.solved) else {
        return Err(explain(&solution.notes.join("; "), supervisor.limit));
    };
    let mut plan = Plan::default();
    for step in found.steps.iter().filter(|it| !it.action.eq_ignore_ascii_case(CLOSING_STEP)) {
        let call = Call::new(&restore(&step.action), step.args.iter().map(|it| restore(it)));
        plan.push(step.time.and_then(seconds), call, step.duration.and_then(seconds));
    }
    Ok(plan)
}

/// `ferroplan`'s notes are written for its developers.
fn explain(notes: &str, limit: Duration) -> PlannerError {
    if notes.contains("at the wall") {
        return PlannerError::TimeLimit(limit);
    }
    PlannerError::NoPlan(match notes.split_once("unsolvable at grounding: ") {
        Some((_, cause)) => restore(cause).to_lowercase(),
        None => "the built-in planner has run out of things to try".to_owned(),
    })
}
