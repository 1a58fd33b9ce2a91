//! The leaf that does what the explorer chooses, and pauses the tick where a choice is still open.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tickwood::{Context, Leaf, NodeId, Result, State, Status, mock::write_output};

use crate::leaf_model::{LeafModel, Phase};

/// A leaf's step, as a place in its model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    pub(crate) node: NodeId,
    pub(crate) step: u32,
}

/// A leaf that waits for a choice.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Open {
    pub(crate) node: NodeId,
    pub(crate) phase: Phase,
}

/// What the explorer and the stand-ins tell each other about one tick.
#[derive(Default)]
pub(crate) struct Decisions {
    /// The choices still to be acted out, the next one last.
    pub(crate) choices: Vec<Choice>,
    /// The leaf that found no choice left for it.
    pub(crate) open: Option<Open>,
    /// If set, leaves make open choices themselves, so as to end the tick soon, and list them here.
    pub(crate) improvised: Option<Vec<Choice>>,
    /// Each leaf and port that has found its entry without a value.
    pub(crate) unset_inputs: BTreeSet<(NodeId, usize)>,
}

#[derive(Clone, Default)]
pub(crate) struct SharedDecisions(Arc<Mutex<Decisions>>);

impl SharedDecisions {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Decisions> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct StandIn {
    pub(crate) leaf_model: LeafModel,
    pub(crate) decisions: SharedDecisions,
    /// Whether a property is about this node.
    pub(crate) is_watched: bool,
    pub(crate) must_succeed: bool,
}

impl Leaf for StandIn {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        let (mut decisions, uid) = (self.decisions.lock(), cx.node().uid());
        // A halt goes on after an error, and may tick further leaves.
        if decisions.open.is_some() {
            return Ok(Status::Failure);
        }
        for (index, (_, entry)) in self.leaf_model.needs.iter().enumerate() {
            if cx.blackboard().entry(*entry).is_none_or(|entry| entry.value().is_none()) {
                decisions.unset_inputs.insert((uid, index));
            }
        }
        let phase =
            Phase { is_start: cx.status() != Status::Running, must_succeed: self.must_succeed };
        let step = match self.leaf_model.steps.as_slice() {
            [only] => only,
            steps => {
                match decisions.choices.pop().and_then(|choice| steps.get(choice.step as usize)) {
                    Some(step) => step,
                    None if let Some(improvised) = &mut decisions.improvised => {
                        let mut choices = self.leaf_model.choices(phase);
                        let runs = |&step: &usize| steps[step].status == Status::Running;
                        let step = choices.clone().find(runs).or(choices.next()).unwrap_or(0);
                        improvised.push(Choice { node: uid, step: step as u32 });
                        &steps[step]
                    }
                    None => {
                        decisions.open = Some(Open { node: uid, phase });
                        return Err(cx.pause());
                    }
                }
            }
        };
        step.outputs.iter().try_for_each(|(port, value)| write_output(cx, port, value))?;
        self.must_succeed |= self.leaf_model.keeps_succeeding && step.status == Status::Success;
        Ok(step.status)
    }

    fn state(&mut self, state: &mut State) {
        if self.leaf_model.keeps_succeeding {
            state.field(&mut self.must_succeed);
        }
        if !self.is_watched && self.leaf_model.starts.is_none() {
            state.ignores_own_status();
        }
    }

    fn is_stateless(&self) -> bool {
        !self.leaf_model.keeps_succeeding
    }
}
