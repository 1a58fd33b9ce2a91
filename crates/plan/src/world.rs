//! The state together with the steps under way. Validation and execution share these rules.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use crate::atom::Atom;
use crate::formula::{Change, Effect, GroundAction, Update};
use crate::knowledge::{Finding, Is};
use crate::state::{State, Write};

/// Why a step cannot start, go on or end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Violation {
    /// The precondition of an instantaneous action is false.
    #[error("precondition {0}")]
    Precondition(String),
    /// An `at start` condition is false.
    #[error("at start condition {0}")]
    AtStart(String),
    /// An `over all` condition is false.
    #[error("over all condition {0}")]
    OverAll(String),
    /// An `at end` condition is false.
    #[error("at end condition {0}")]
    AtEnd(String),
    /// The duration is outside the domain's bounds.
    #[error("duration {0}")]
    Duration(String),
    /// An effect needs a number that does not exist.
    #[error("an effect cannot be applied: {0}")]
    Effect(String),
}

/// A step between its start and its end.
#[derive(Debug)]
struct Open {
    action: Arc<GroundAction>,
    duration: f64,
    /// Which effects at the end had their conditions at the start met.
    armed: Vec<bool>,
    writes: Vec<Write>,
}

#[derive(Debug)]
pub(crate) struct World {
    pub(crate) state: State,
    open: BTreeMap<usize, Open>,
    /// The open steps whose invariants read each atom.
    watchers: HashMap<Atom, BTreeSet<usize>>,
}

impl World {
    pub(crate) fn new(state: State) -> Self {
        Self { state, open: BTreeMap::new(), watchers: HashMap::new() }
    }

    /// Checks and applies a step's start. Its invariant is left to [`Self::check_invariants`].
    pub(crate) fn start(
        &mut self,
        step: usize,
        action: &Arc<GroundAction>,
        duration: f64,
    ) -> Result<Vec<Write>, Violation> {
        let unmet = if action.durative { Violation::AtStart } else { Violation::Precondition };
        action.start.condition.check(&self.state, duration).map_err(unmet)?;
        let armed = action.end.effects.iter().map(|e| e.remembered.holds(&self.state, duration));
        let armed = armed.collect::<Result<_, _>>().map_err(Violation::Effect)?;
        let writes = apply(&mut self.state, action.start.effects.iter(), duration)?;
        action.invariant.visit_atoms(&mut |atom| {
            self.watchers.entry(atom.clone()).or_default().insert(step);
        });
        let open = Open { action: action.clone(), duration, armed, writes: writes.clone() };
        self.open.insert(step, open);
        Ok(writes)
    }

    /// Checks and applies a step's end, but leaves it open until [`Self::close`].
    pub(crate) fn end(&mut self, step: usize) -> Result<Vec<Write>, Violation> {
        let Open { action, duration, armed, .. } = &self.open[&step];
        action.end.condition.check(&self.state, *duration).map_err(Violation::AtEnd)?;
        let effects = action.end.effects.iter().zip(armed).filter(|(_, armed)| **armed);
        apply(&mut self.state, effects.map(|(effect, _)| effect), *duration)
    }

    pub(crate) fn close(&mut self, step: usize) {
        let Some(open) = self.open.remove(&step) else { return };
        open.action.invariant.visit_atoms(&mut |atom| {
            self.watchers.get_mut(atom).map(|steps| steps.remove(&step));
        });
    }

    /// Closes a step that will never end, and takes back the effects of its start.
    pub(crate) fn abandon(&mut self, step: usize) {
        if let Some(open) = self.open.get(&step) {
            self.state.revert(&open.writes);
        }
        self.close(step);
    }

    /// Takes a finding into the state, where abandoning a step leaves it. Returns the open steps
    /// whose invariants read it.
    pub(crate) fn learn(&mut self, Finding { atom, is }: &Finding) -> BTreeSet<usize> {
        match *is {
            Is::Truth(is) => drop(self.state.set_fact(atom, is)),
            Is::Number(value) => drop(self.state.values.insert(atom.clone(), value)),
        }
        for open in self.open.values_mut() {
            open.writes.retain(|write| write.atom() != atom);
        }
        self.watchers.get(atom).cloned().unwrap_or_default()
    }

    /// The open steps whose invariants read something that `writes` wrote.
    pub(crate) fn watching(&self, writes: &[Write]) -> BTreeSet<usize> {
        let watchers = writes.iter().filter_map(|write| self.watchers.get(write.atom()));
        watchers.flatten().copied().collect()
    }

    /// Checks those of `steps` that are open.
    pub(crate) fn check_invariants(
        &self,
        steps: impl IntoIterator<Item = usize>,
    ) -> Result<(), (usize, Violation)> {
        steps.into_iter().try_for_each(|step| {
            let Some(Open { action, duration, .. }) = self.open.get(&step) else { return Ok(()) };
            let unmet = if action.durative { Violation::OverAll } else { Violation::Precondition };
            action.invariant.check(&self.state, *duration).map_err(|cause| (step, unmet(cause)))
        })
    }
}

fn apply<'a>(
    state: &mut State,
    effects: impl Iterator<Item = &'a Effect>,
    duration: f64,
) -> Result<Vec<Write>, Violation> {
    let mut changes = Vec::new();
    for effect in effects {
        if effect.guard.holds(state, duration).map_err(Violation::Effect)? {
            changes.push(&effect.change);
        }
    }
    state.apply(&changes, duration).map_err(Violation::Effect)
}

impl State {
    /// Makes simultaneous changes: amounts are read beforehand, and an add beats a delete.
    /// On an error nothing changes.
    fn apply(&mut self, changes: &[&Change], duration: f64) -> Result<Vec<Write>, String> {
        let mut updates = Vec::new();
        for change in changes {
            if let Change::Update(update, fluent, amount) = change {
                updates.push((*update, fluent, amount.value(self, duration)?));
            }
        }
        let mut writes = Vec::with_capacity(changes.len());
        for (update, fluent, amount) in updates {
            match self.update(update, fluent, amount) {
                Ok(write) => writes.push(write),
                Err(cause) => {
                    self.revert(&writes);
                    return Err(cause);
                }
            }
        }
        for is in [false, true] {
            for change in changes {
                let ((Change::Delete(fact), false) | (Change::Add(fact), true)) = (change, is)
                else {
                    continue;
                };
                writes.push(Write::Fact { fact: fact.clone(), was: self.set_fact(fact, is), is });
            }
        }
        Ok(writes)
    }

    fn update(&mut self, update: Update, fluent: &Atom, amount: f64) -> Result<Write, String> {
        let is = match update {
            Update::Assign => amount,
            Update::Increase => self.defined(fluent)? + amount,
            Update::Decrease => self.defined(fluent)? - amount,
            Update::ScaleUp => self.defined(fluent)? * amount,
            Update::ScaleDown => self.defined(fluent)? / amount,
        };
        if !is.is_finite() {
            return Err(format!("{fluent} would not be a finite number"));
        }
        let was = self.values.insert(fluent.clone(), is);
        let additive = matches!(update, Update::Increase | Update::Decrease);
        Ok(Write::Value { fluent: fluent.clone(), was, is, additive })
    }
}
