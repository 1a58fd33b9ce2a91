//! Rescues a plan that has the right steps at the wrong times. `ferroplan` may schedule a
//! step before the conditional or numeric effect that it needs.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::formula::GroundAction;
use crate::pddl::{EXPANSION_LIMIT, Task};
use crate::plan::Plan;
use crate::state::{State, Write};
use crate::world::World;

/// How many steps may be tried in all, which bounds the search through their orders.
const ATTEMPTS: usize = 100_000;

/// Steps of `plan`, one after another, in an order that reaches the goal. Execution lets the
/// independent ones overlap again.
pub(super) fn one_by_one(task: &Task, from: &State, plan: &Plan) -> Option<Plan> {
    let mut budget = EXPANSION_LIMIT;
    let ground = plan.entries.iter().map(|entry| task.ground(&entry.call, &mut budget).ok());
    let actions: Vec<_> = ground.map(|action| action.map(Arc::new)).collect::<Option<_>>()?;
    let mut world = World::new(from.clone());
    let mut taken: Vec<(usize, Vec<Write>)> = Vec::new();
    let mut unused = BTreeSet::from_iter(0..actions.len());
    let mut next = 0;
    for _ in 0..ATTEMPTS {
        let Some(&step) = unused.range(next..).next() else {
            let (step, writes) = taken.pop()?;
            world.state.revert(&writes);
            unused.insert(step);
            next = step + 1;
            continue;
        };
        let Some(writes) = perform(&mut world, step, &actions[step]) else {
            next = step + 1;
            continue;
        };
        taken.push((step, writes));
        unused.remove(&step);
        next = 0;
        if task.is_goal(&world.state) {
            let mut repaired = Plan::default();
            for (step, _) in taken {
                repaired.push(None, plan.entries[step].call.clone(), None);
            }
            return Some(repaired);
        }
    }
    None
}

/// Runs one step from its start to its end, or changes nothing.
fn perform(world: &mut World, step: usize, action: &Arc<GroundAction>) -> Option<Vec<Write>> {
    let duration = if action.durative { action.default_duration(&world.state).ok()? } else { 0.0 };
    let mut writes = world.start(step, action, duration).ok()?;
    let Some(at_end) = world.check_invariants([step]).ok().and_then(|()| world.end(step).ok())
    else {
        world.abandon(step);
        return None;
    };
    world.close(step);
    writes.extend(at_end);
    Some(writes)
}
