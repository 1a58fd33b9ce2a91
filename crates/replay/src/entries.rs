//! Blackboard entries, as they are noticed, saved and written back.

use std::collections::BTreeMap;

use tickwood::{
    Binding, Blackboard, Context, Direction, Entry, EntryId, Error, Json, NodeInfo, PortInfo,
    PortValue, Result, ScopeId, Type, Value,
};

use crate::format::{Inputs, Stored, Write};

/// Changes with every write and every removal.
type Mark = (u64, bool);

fn mark(entry: Entry<'_>) -> Mark {
    (entry.sequence(), entry.value().is_some())
}

/// Finds the entries that were written since it last looked.
#[derive(Default)]
pub(crate) struct Watch(Vec<Mark>);

impl Watch {
    pub(crate) fn look(&mut self, blackboard: &Blackboard) {
        self.0.clear();
        self.0.extend(blackboard.entries().map(mark));
    }

    /// The writes since the last look, made by `leaf` or else from outside.
    pub(crate) fn writes(&self, blackboard: &Blackboard, leaf: Option<NodeInfo<'_>>) -> Vec<Write> {
        let before = |entry: Entry<'_>| self.0.get(entry.id().index()).copied().unwrap_or_default();
        let describe = |entry: Entry<'_>| Write {
            port: leaf.and_then(|leaf| port_to(leaf, entry.id())),
            scope: entry.scope().index(),
            key: entry.key().to_owned(),
            type_name: if before(entry).1 { None } else { entry.type_name() },
            value: entry.value().map(Stored::of),
        };
        blackboard.entries().filter(|&entry| mark(entry) != before(entry)).map(describe).collect()
    }
}

fn port_to(leaf: NodeInfo<'_>, entry: EntryId) -> Option<String> {
    let mut ports = leaf.ports().filter(|port| port.direction() != Direction::Input);
    ports.find(|&port| entry_of(leaf, port) == Some(entry)).map(|port| port.name().to_owned())
}

/// The port's attribute, or else its default.
fn text_of<'a>(leaf: NodeInfo<'a>, port: PortInfo<'a>) -> Option<&'a str> {
    let given = leaf.attributes().iter().find(|attribute| attribute.name == port.name());
    given.map(|given| given.value.as_str()).or(port.model().default.as_deref())
}

/// The entry of a port that is given `{key}`. A replay's ports know nothing of scripts and bare
/// keys, so both sides take those as texts.
pub(crate) fn entry_of(leaf: NodeInfo<'_>, port: PortInfo<'_>) -> Option<EntryId> {
    let (Binding::Entry(entry) | Binding::Indirect(entry)) = port.binding() else { return None };
    let text = text_of(leaf, port)?;
    (text == "=" || text.trim_start().starts_with('{')).then_some(entry)
}

impl Stored {
    fn of(value: &Value) -> Self {
        match value {
            Value::Real(real) if !real.is_finite() => Self::NotFinite(real.to_string()),
            Value::Object(_) => Self::Object(value.to_json()),
            plain => Self::Plain(plain.to_json()),
        }
    }
}

impl Write {
    /// The entry of its scope and key. An edited tree may have fewer `scopes`.
    pub(crate) fn entry(&self, scopes: &[ScopeId], blackboard: &mut Blackboard) -> Option<EntryId> {
        Some(blackboard.entry_id(*scopes.get(self.scope)?, &self.key))
    }

    pub(crate) fn apply(&self, entry: EntryId, blackboard: &mut Blackboard) -> Result<()> {
        if let Some(type_name) = &self.type_name {
            blackboard.declare(entry, Type::named(type_name));
        }
        let value = match &self.value {
            None => {
                blackboard.unset(entry);
                return Ok(());
            }
            Some(Stored::Object(json)) => return blackboard.set_json(entry, json),
            Some(Stored::NotFinite(text)) => text.parse().map(Value::Real).map_err(Error::other)?,
            Some(Stored::Plain(json)) => Value::from_json(json).map_err(Error::other)?,
        };
        blackboard.set_entry(entry, value)
    }
}

/// What one leaf's input ports hold. They are read again only after their entries have changed.
#[derive(Default)]
pub(crate) struct InputReader {
    entries: Vec<EntryId>,
    marks: Vec<Mark>,
    inputs: Option<Inputs>,
}

impl InputReader {
    pub(crate) fn read(&mut self, cx: &Context) -> Inputs {
        let ports = || cx.node().ports().filter(|port| port.direction() != Direction::Output);
        if self.inputs.is_none() {
            self.entries = ports().filter_map(|port| entry_of(cx.node(), port)).collect();
        }
        let marks = || self.entries.iter().filter_map(|&it| cx.blackboard().entry(it)).map(mark);
        if let Some(inputs) = &self.inputs
            && marks().eq(self.marks.iter().copied())
        {
            return inputs.clone();
        }
        let text = |port: PortInfo<'_>| match entry_of(cx.node(), port) {
            Some(entry) => cx.blackboard().entry(entry)?.value().map(spelled),
            None => text_of(cx.node(), port).map(str::to_owned),
        };
        let texts = ports().filter_map(|port| Some((port.name().to_owned(), text(port)?)));
        self.marks = marks().collect();
        self.inputs.insert(texts.collect::<BTreeMap<_, _>>().into()).clone()
    }
}

/// Whether two calls have the same inputs. A blank one counts as none, as it does for most ports.
pub(crate) fn are_same(a: &Option<Inputs>, b: &Option<Inputs>) -> bool {
    fn given(inputs: &Option<Inputs>) -> impl Iterator<Item = (&String, &String)> {
        inputs.iter().flat_map(|inputs| inputs.iter()).filter(|(_, text)| !text.is_empty())
    }
    given(a).eq(given(b))
}

/// An object is spelled like the plain value that a replay has in its place.
fn spelled(value: &Value) -> String {
    match (value, value.to_json()) {
        (_, Json::String(text)) => text,
        (Value::Object(_), json) => {
            Value::from_json(&json).map(|it| it.to_string()).unwrap_or_default()
        }
        (plain, _) => plain.to_string(),
    }
}
