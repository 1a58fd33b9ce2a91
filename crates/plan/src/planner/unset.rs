//! Finds the function whose missing value keeps a plan from working.

use std::collections::BTreeSet;

use crate::atom::Atom;
use crate::formula::{Change, Condition, Update};
use crate::pddl::{EXPANSION_LIMIT, Task};
use crate::plan::{Call, Plan};
use crate::source::ReadError;
use crate::state::State;

/// Names the first fluent that `plan` or the goal reads, though neither `from` nor an earlier step
/// gives it a value. `functions` are those that may lack one.
pub(super) fn first_read(
    task: &Task,
    from: &State,
    plan: &Plan,
    functions: &BTreeSet<&str>,
) -> Option<ReadError> {
    let mut assigned = BTreeSet::new();
    let blame = |read: &[&Atom], assigned: &BTreeSet<Atom>, call: Option<&Call>| {
        let fluent = read.iter().find(|it| {
            functions.contains(it.name())
                && !from.values.contains_key(**it)
                && !assigned.contains(**it)
        })?;
        let reader = call.map_or("the goal".to_owned(), Call::to_string);
        Some(task.blame(call, format!("{fluent} has no value in :init, but {reader} needs it")))
    };
    let mut budget = EXPANSION_LIMIT;
    for entry in &plan.entries {
        let action = task.ground(&entry.call, &mut budget).ok()?;
        let (at_start, at_end) = (&action.duration, &action.invariant);
        for (snap, also) in [(&action.start, at_start), (&action.end, at_end)] {
            let mut read = [atoms(&snap.condition), atoms(also)].concat();
            for effect in &snap.effects {
                read.extend([&effect.remembered, &effect.guard].into_iter().flat_map(atoms));
                if let Change::Update(update, fluent, amount) = &effect.change {
                    read.extend((*update != Update::Assign).then_some(fluent));
                    amount.visit_atoms(&mut |atom| read.push(atom));
                }
            }
            if let Some(cause) = blame(&read, &assigned, Some(&entry.call)) {
                return Some(cause);
            }
            assigned.extend(snap.effects.iter().map(|effect| effect.change.target().clone()));
        }
    }
    blame(&atoms(task.goal()), &assigned, None)
}

fn atoms(condition: &Condition) -> Vec<&Atom> {
    let mut atoms = Vec::new();
    condition.visit_atoms(&mut |atom| atoms.push(atom));
    atoms
}
