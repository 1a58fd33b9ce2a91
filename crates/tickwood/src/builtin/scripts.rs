//! `Script` runs a script, `ScriptCondition` tests one, and `Precondition` tests one before it
//! starts its child.

use crate::{
    Action, Child, Code, Condition, Context, Decorator, Definition, Input, NodeKind, Outcome,
    Ports, Result, Setup, State, Status,
    node::{ConditionNode, Header, Node, Runtime},
    script::Predicate,
};

#[derive(Ports)]
pub(super) struct Script {
    /// The script to run.
    code: Code,
}

impl Action for Script {
    #[inline(always)]
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        self.code.run(cx).map(|()| Outcome::Success)
    }

    fn state(&mut self, _: &mut State) {}
}

#[derive(Ports)]
struct ScriptCondition {
    /// The script whose last statement decides.
    code: Code,
}

impl Condition for ScriptCondition {
    #[inline(always)]
    fn check(&mut self, cx: &mut Context) -> Result<bool> {
        self.code.holds(cx)
    }

    fn state(&mut self, _: &mut State) {}
}

/// A `ScriptCondition` that holds its predicate, and runs its script only if that cannot answer.
struct Guard<P> {
    predicate: P,
    general: ConditionNode<ScriptCondition>,
}

impl<P> Guard<P> {
    #[cold]
    #[inline(never)]
    fn tick_in_general(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status {
        self.general.tick(runtime, header)
    }
}

impl<P: Predicate> Node for Guard<P> {
    fn tick(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status {
        match self.predicate.check(&runtime.blackboard.slots) {
            Some(truth) => Outcome::from(truth).into(),
            None => self.tick_in_general(runtime, header),
        }
    }

    fn state(&mut self, _: &mut State) {}
}

fn build_condition(setup: &mut Setup) -> Result<Box<dyn Node>> {
    let general = ConditionNode(ScriptCondition::bind(setup));
    let script = general.0.code.literal();
    Ok(if let Some(predicate) = script.and_then(|it| it.as_range()).cloned() {
        Box::new(Guard { predicate, general })
    } else if let Some(predicate) = script.and_then(|it| it.as_clauses()).cloned() {
        Box::new(Guard { predicate, general })
    } else {
        Box::new(general)
    })
}

pub(super) fn condition_definition() -> Definition {
    let mut definition =
        Definition::new(NodeKind::Condition, ScriptCondition::ports(), build_condition);
    definition.properties.synchronous = true;
    definition
}

#[derive(Ports)]
#[state(has_no_locals)]
pub(super) struct Precondition {
    /// The script that must hold for the child to start.
    #[port(name = "if")]
    condition: Code,
    /// The status to return if it does not.
    #[port(name = "else", default = "FAILURE")]
    otherwise: Input<Status>,
    /// As in BehaviorTree.CPP, only the child's result clears this: a halt does not.
    admitted: bool,
}

impl Decorator for Precondition {
    #[inline(always)]
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        if !self.admitted && !self.condition.holds(cx)? {
            return self.otherwise.get(cx).copied();
        }
        let status = child.tick(cx)?;
        self.admitted = !status.is_finished();
        Ok(status)
    }
}
