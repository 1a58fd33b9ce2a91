//! The `SubTree` node, and the scope that it opens.

use tickwood_xml::Element;

use super::{
    argument::key_in,
    expand::Expansion,
    template::{Reader, is_port},
};
use crate::{
    Child, Context, Decorator, Definition, Diagnostic, NodeId, NodeKind, PortValue, Result,
    ScopeId, State, Status, Value,
    value::{Type, number},
};

/// Returns what its tree's root returns.
struct SubTree;

impl Decorator for SubTree {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        if cx.status() == Status::Idle {
            cx.mark_running();
        }
        child.tick_holding([], cx)
    }

    fn state(&mut self, _: &mut State) {}
}

pub(super) fn definition() -> Definition {
    Definition {
        kind: NodeKind::SubTree,
        pure: true,
        ..Definition::decorator(Vec::new(), |_| SubTree)
    }
}

fn autoremap(element: &Element) -> Result<bool, String> {
    element.attribute("_autoremap").map_or(Ok(false), |attribute| bool::parse(&attribute.value))
}

impl Reader<'_> {
    pub(super) fn check_remaps(&mut self, element: &Element) {
        match (autoremap(element), element.attribute("_autoremap")) {
            (Ok(true), _) => return,
            (Err(why), Some(attribute)) => {
                let message = format!("cannot read `{}` as `_autoremap`: {why}", attribute.value);
                return self
                    .findings
                    .push(Diagnostic::error("bad-literal", message).at(&attribute.value_span));
            }
            _ => {}
        }
        let ports =
            self.document.subtree_model(&element.id).into_iter().flat_map(|model| &model.ports);
        for port in ports.filter(|port| port.default.as_ref().is_none_or(String::is_empty)) {
            if element.attribute(&port.name).is_none() {
                let message = format!(
                    "the model of `{}` has a port `{}` that is not given here",
                    element.id, port.name
                );
                self.findings
                    .push(Diagnostic::warning("model-mismatch", message).at(&element.span));
            }
        }
    }
}

impl<'a> Expansion<'a> {
    pub(super) fn open_scope(
        &mut self,
        element: &'a Element,
        uid: NodeId,
        outer: ScopeId,
    ) -> ScopeId {
        let inherits = autoremap(element).unwrap_or(false);
        let scope = self.plan.blackboard.layout_mut().add_scope(inherits.then_some(outer));
        self.plan.scopes.push(Some(uid));

        let given = element.attributes.iter().filter(|attribute| is_port(attribute));
        let model = (!inherits).then(|| self.reader.document.subtree_model(&element.id)).flatten();
        let defaults = model.into_iter().flat_map(|model| &model.ports).filter_map(|port| {
            let default = port.default.as_ref().filter(|default| !default.is_empty())?;
            element.attribute(&port.name).is_none().then_some((&port.name, default))
        });
        for (name, text) in
            given.map(|attribute| (&attribute.name, &attribute.value)).chain(defaults)
        {
            match key_in(text, name) {
                Some(key) => {
                    let entry = self.plan.blackboard.entry_id(outer, key);
                    self.plan.blackboard.layout_mut().remap(scope, name.as_str().into(), entry);
                }
                None => self.add_literal(scope, name, text),
            }
        }
        scope
    }

    /// A literal becomes an entry of the subtree's own: a number if it spells one.
    fn add_literal(&mut self, scope: ScopeId, name: &str, text: &'a str) {
        let entry = self.plan.blackboard.add_entry(scope, name);
        let value = number::whole_number(text).unwrap_or_else(|| Value::Text(text.to_owned()));
        let fixed = match value {
            Value::Int(int) if i32::try_from(int).is_ok() => Some(Type::of::<i32>()),
            Value::Int(_) => Some(Type::of::<i64>()),
            Value::Real(_) => Some(Type::of::<f64>()),
            _ => None,
        };
        if fixed.is_some() {
            self.types.note_literal(entry, text);
        }
        let slot = &mut self.plan.blackboard.slots[entry.index()];
        slot.declare(fixed);
        (slot.value, slot.version) = (Some(value), 1);
    }
}
