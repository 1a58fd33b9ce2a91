//! Blackboard entries, as they are noticed, saved and written back.

use std::collections::{BTreeMap, HashSet};

use tickwood::{
    Binding, Blackboard, Context, Direction, Entry, EntryId, Error, JournalMark, Json, NodeInfo,
    PortInfo, PortValue, Result, ScopeId, Type, Value,
};

use crate::format::{Inputs, Stored, Write};

/// Changes with every write and every removal.
type Mark = (u64, bool);

fn mark(entry: Entry<'_>) -> Mark {
    (entry.sequence(), entry.value().is_some())
}

/// Reads the blackboard's journal.
#[derive(Default)]
pub(crate) struct Watch {
    seen: JournalMark,
    /// A type is saved only with the write that gives an entry its first value.
    with_value: HashSet<EntryId>,
}

impl Watch {
    /// For a tree that starts from `blackboard`.
    pub(crate) fn new(blackboard: &Blackboard) -> Self {
        let with_value = blackboard.entries().filter(|entry| entry.value().is_some());
        Self { seen: JournalMark::default(), with_value: with_value.map(Entry::id).collect() }
    }

    /// Each entry written since the last look, and whether it had no value before.
    fn look<'a>(&mut self, blackboard: &'a Blackboard) -> impl Iterator<Item = (Entry<'a>, bool)> {
        blackboard.written_since(&mut self.seen).map(|entry| match entry.value() {
            Some(_) => (entry, self.with_value.insert(entry.id())),
            None => (entry, !self.with_value.remove(&entry.id())),
        })
    }

    /// Passes over the writes that a replay makes by itself.
    pub(crate) fn skip(&mut self, blackboard: &Blackboard) {
        self.look(blackboard).for_each(drop);
    }

    /// The writes since the last look, made by `leaf` or else from outside.
    pub(crate) fn writes(
        &mut self,
        blackboard: &Blackboard,
        leaf: Option<NodeInfo<'_>>,
    ) -> Vec<Write> {
        let describe = |(entry, is_first): (Entry<'_>, bool)| Write {
            port: leaf.and_then(|leaf| port_to(leaf, entry.id())),
            scope: entry.scope().index(),
            key: entry.key().to_owned(),
            type_name: if is_first { entry.type_name() } else { None },
            value: entry.value().map(Stored::of),
        };
        self.look(blackboard).map(describe).collect()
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
