//! `AssertFact`, `RetractFact` and `SetFunction` tell whoever executes the plan what the robot found.

use std::sync::Arc;

use tickwood::{
    Binding, Blueprint, Context, Diagnostic, Diagnostics, Error, Input, Outcome, Port, Registry,
    Result, Value,
};
use tickwood_leaves::{ServiceLeaf, service_as};
use tickwood_transport::{Bus, Guard, Service};

use super::services::{self, ADD_FACT, ADD_FUNCTION, AffectNode, Answer, Node, REMOVE_FACT};
use super::{Knowledge, words};
use crate::pddl::Symbol;
use crate::source::is_name;

const NODES: [(&str, &str, Symbol, &str); 3] = [
    ("AssertFact", ADD_FACT, Symbol::Predicate, "Tells the planner that a fact is true."),
    ("RetractFact", REMOVE_FACT, Symbol::Predicate, "Tells the planner that a fact is false."),
    ("SetFunction", ADD_FUNCTION, Symbol::Function, "Tells the planner a function's value."),
];

/// The name and the type of the port for the atom.
fn port_of(symbol: Symbol) -> (&'static str, &'static str) {
    match symbol {
        Symbol::Predicate => ("fact", "PDDL fact"),
        Symbol::Function => ("function", "PDDL function"),
    }
}

/// Adds `AssertFact`, `RetractFact` and `SetFunction`. They call PlanSys2's problem expert on `bus`,
/// or the [`Knowledge`] that [serves](Knowledge::serve) there. On an in-process bus that has neither
/// yet, they succeed without an effect, so that an action's tree can be tried without a plan.
pub fn register(registry: &mut Registry, bus: &Bus) {
    // Of two servers on an in-process bus, the earlier one answers.
    let stand_in = bus.transport().is_local().then(|| services::serve(bus, |_, _| Ok(())).ok());
    let stand_in = Arc::new(stand_in.flatten().unwrap_or_default());
    for (id, service, symbol, description) in NODES {
        let ((port, type_name), stand_in) = (port_of(symbol), stand_in.clone());
        let atom = Port::of::<Input<Value>>(port)
            .parsed_by(type_name, |text| template(text).map(|_| Value::Text(text.to_owned())))
            .reading_keys(keys)
            .with_description(
                "A name and its objects, in parentheses. `{key}` stands for an entry.",
            );
        let value = Port::of::<Input<f64>>("value").with_description("Its value.");
        let has_value = symbol == Symbol::Function;
        let ports = [atom].into_iter().chain(has_value.then_some(value)).collect();
        let definition = service_as(bus, service, AffectNode::TYPE, ports, move |setup| Tell {
            atom: setup.port(port),
            value: has_value.then(|| setup.port("value")),
            reason: None,
            _stand_in: stand_in.clone(),
        });
        registry.add(id, definition).description(description).gives_way(None);
    }
}

fn key_in(word: &str) -> Option<&str> {
    word.strip_prefix('{')?.strip_suffix('}').filter(|key| !key.is_empty())
}

fn template(text: &str) -> Result<Vec<&str>, String> {
    words(text, |word| is_name(word) || key_in(word).is_some())
}

fn keys(text: &str) -> Vec<String> {
    template(text).into_iter().flatten().filter_map(key_in).map(str::to_owned).collect()
}

struct Tell {
    atom: Input<Value>,
    value: Option<Input<f64>>,
    reason: Option<String>,
    _stand_in: Arc<Vec<Guard>>,
}

impl ServiceLeaf for Tell {
    type Service = AffectNode;

    fn request(&mut self, cx: &mut Context) -> Result<Node> {
        let text = self.atom.get(cx)?.to_string();
        // Braces in data name no entries.
        let words =
            if self.atom.entry().is_some() { words(&text, is_name) } else { template(&text) };
        let words = words.map_err(Error::other)?.into_iter().map(|word| filled(word, cx));
        let value = self.value.as_mut().map(|value| value.get(cx).copied()).transpose()?;
        if let Some(value) = value.filter(|value| !value.is_finite()) {
            return Err(Error::other(format!("{value} is no value for a function")));
        }
        Ok(Node::new(words.collect::<Result<_>>()?, value))
    }

    fn response(&mut self, answer: Answer, _: &mut Context) -> Result<Outcome> {
        self.reason = Some(answer.error_info).filter(|reason| !reason.is_empty());
        Ok(answer.success.into())
    }

    fn failure_reason(&mut self) -> Option<String> {
        self.reason.take()
    }
}

fn filled(word: &str, cx: &Context) -> Result<String> {
    let Some(key) = key_in(word) else { return Ok(word.to_owned()) };
    let value = cx.blackboard().find(cx.node().scope(), key).and_then(|entry| entry.value());
    match value.map(Value::to_string) {
        Some(name) if is_name(&name) => Ok(name),
        Some(other) => Err(Error::other(format!("entry `{key}`: `{other:.80}` is no PDDL name"))),
        None => Err(Error::other(format!("entry `{key}` has no value"))),
    }
}

impl Knowledge {
    /// Refuses a tree that spells out a predicate, a function or an object that the task lacks. Such a
    /// node often runs only after a failure, when it would be too late to learn of it.
    pub fn check(&self, tree: &Blueprint) -> Result<(), Diagnostics> {
        let mut faults = Vec::new();
        for node in tree.nodes() {
            let Some(&(_, _, symbol, _)) = NODES.iter().find(|(id, ..)| *id == node.id()) else {
                continue;
            };
            let type_name = Some(port_of(symbol).1);
            let port = node.ports().find(|it| it.model().type_name.as_deref() == type_name);
            let Some(Binding::Literal(text)) = port.map(|it| it.binding()) else { continue };
            let text = text.to_lowercase();
            let words = template(&text).unwrap_or_default();
            let mut words = words.into_iter().map(|word| key_in(word).is_none().then_some(word));
            if let Some(Some(name)) = words.next()
                && let Err(why) = self.vocabulary.check_atom(symbol, name, words)
            {
                faults.push(Diagnostic::error("bad-literal", why).at(node.span()));
            }
        }
        if faults.is_empty() { Ok(()) } else { Err(faults.into_iter().collect()) }
    }
}
