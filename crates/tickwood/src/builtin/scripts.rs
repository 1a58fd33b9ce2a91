//! `Script` runs a script, `ScriptCondition` tests one, and `Precondition` tests one before it
//! starts its child.

use std::any::Any;

use crate::{
    Action, Child, Code, Condition, Context, Decorator, Definition, Input, NodeKind, Outcome, Port,
    Ports, Result, Setup, State, Status,
    node::{ActionNode, ConditionNode, Header, Node, Route, Runtime},
    script::{Plain, Statement},
};

#[derive(Ports)]
struct Script {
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

/// A node that keeps its one statement, and asks the `general` node only where that has no answer.
struct Keeping<S, G, const IS_CONDITION: bool> {
    statement: S,
    general: G,
}

#[cold]
#[inline(never)]
fn tick_in_general(general: &mut impl Node, runtime: &mut Runtime, header: &mut Header) -> Status {
    general.tick(runtime, header)
}

impl<S: Statement, G: Node, const IS_CONDITION: bool> Node for Keeping<S, G, IS_CONDITION> {
    fn tick(&mut self, runtime: &mut Runtime, header: &mut Header) -> Status {
        match self.statement.run(&mut runtime.blackboard) {
            Some(number) => Outcome::from(number != 0.0 || !IS_CONDITION).into(),
            None => tick_in_general(&mut self.general, runtime, header),
        }
    }

    fn route(&self) -> Route {
        (&self.statement as &dyn Any).downcast_ref().copied().map_or(Route::Call, Route::Test)
    }

    fn state(&mut self, _: &mut State) {}
}

fn build_script(setup: &mut Setup) -> Box<dyn Node> {
    fn keeping(statement: impl Statement, script: Script) -> Box<dyn Node> {
        Box::new(Keeping::<_, _, false> { statement, general: ActionNode(script) })
    }
    let script = Script::bind(setup);
    match script.code.plain() {
        Some(&Plain::SetToConstant(assign)) => keeping(assign, script),
        Some(&Plain::SetToEntry(assign)) => keeping(assign, script),
        _ => Box::new(ActionNode(script)),
    }
}

fn build_condition(setup: &mut Setup) -> Box<dyn Node> {
    fn keeping(statement: impl Statement, condition: ScriptCondition) -> Box<dyn Node> {
        Box::new(Keeping::<_, _, true> { statement, general: ConditionNode(condition) })
    }
    let condition = ScriptCondition::bind(setup);
    match condition.code.plain() {
        Some(&Plain::Range(range)) => keeping(range, condition),
        Some(Plain::Clauses(all)) if let Some(pair) = all.as_pair() => keeping(pair, condition),
        Some(Plain::Clauses(all)) => keeping(all.clone(), condition),
        _ => Box::new(ConditionNode(condition)),
    }
}

fn synchronous(
    kind: NodeKind,
    ports: Vec<Port>,
    build: fn(&mut Setup) -> Box<dyn Node>,
) -> Definition {
    let mut definition = Definition::new(kind, ports, move |setup| Ok(build(setup)));
    definition.properties.synchronous = true;
    definition
}

pub(super) fn script_definition() -> Definition {
    synchronous(NodeKind::Action, Script::ports(), build_script)
}

pub(super) fn condition_definition() -> Definition {
    synchronous(NodeKind::Condition, ScriptCondition::ports(), build_condition)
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
