//! Runs the children that its `plan` names, in that order, until one fails.

use tickwood::{
    Child, Context, Control, Definition, Input, OrFail, PortValue, Ports, Result, State, Status,
};

use super::selection_plan::{PlanStep, SelectionPlan};

#[derive(Ports)]
struct ActionSelection {
    /// Steps such as `a:k=v,k=v; b`: a child's name or ID, and the entries to write before it runs.
    plan: Input<SelectionPlan>,
    /// The plan as it was at the start; a later change of the entry does not disturb the run.
    started: SelectionPlan,
    step: usize,
    /// The child of the current step, once that has begun.
    child: Option<usize>,
}

pub(super) fn definition() -> Definition {
    let keys = |text: &str| {
        let steps = SelectionPlan::parse(text).unwrap_or_default().steps;
        steps.iter().flat_map(|step| &step.entries).map(|(key, _)| key.clone()).collect()
    };
    let ports = ActionSelection::ports().into_iter().map(|plan| plan.writing_keys(keys));
    Definition::control(ports.collect(), ActionSelection::bind)
}

impl Control for ActionSelection {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        if self.child.is_none() {
            self.started = self.plan.get(cx).or_fail()?.clone();
        }
        cx.mark_running();
        while let Some(step) = self.started.steps.get(self.step) {
            if self.child.is_none() {
                self.child = begin(step, cx)?;
            }
            let Some(child) = self.child.and_then(|index| children.get_mut(index)) else { break };
            let status = child.tick(cx)?;
            if status == Status::Running {
                return Ok(status);
            }
            // A later step may name the same child.
            child.halt(cx)?;
            if status == Status::Failure {
                break;
            }
            (self.step, self.child) = (self.step + 1, None);
        }
        let is_complete = self.step == self.started.steps.len();
        self.halt(children, cx)?;
        Ok(if is_complete { Status::Success } else { Status::Failure })
    }

    fn halt(&mut self, _: &mut [Child], _: &mut Context) -> Result<()> {
        (self.step, self.child) = (0, None);
        Ok(())
    }

    fn state(&mut self, state: &mut State) {
        state.field(&mut self.step);
        state.field(&mut self.child);
        if self.child.is_some() {
            state.value(&mut self.started);
        }
    }
}

/// Finds the step's child, by name or else by ID, and writes its entries.
fn begin(step: &PlanStep, cx: &mut Context) -> Result<Option<usize>> {
    let node = cx.node();
    let by_name = node.children().position(|child| child.name() == step.child);
    let Some(index) = by_name.or_else(|| node.children().position(|c| c.id() == step.child)) else {
        log::warn!("{}: `{}` has no child `{}`", node.span(), node.path(), step.child);
        return Ok(None);
    };
    let scope = node.scope();
    for (key, value) in &step.entries {
        let entry = cx.blackboard_mut().entry_id(scope, key);
        cx.blackboard_mut().set_entry(entry, value.clone())?;
    }
    Ok(Some(index))
}
