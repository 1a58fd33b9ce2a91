//! The entries that a tree's nodes share.

mod by_hand;
mod content;
mod journal;
mod layout;
mod slot;

use std::{sync::Arc, time::Duration};

pub use journal::JournalMark;
pub use layout::{EntryId, ScopeId};
pub(crate) use layout::{Key, Layout};
pub(crate) use slot::Slot;
use slot::Writes;

use crate::{Error, ErrorKind, Json, PortValue, Result, Type, Value, value::number};

pub(crate) type Enums = foldhash::HashMap<String, i64>;

/// The entries of a tree and of all its subtrees, and of any trees that
/// [share](crate::SharedBlackboard) them.
///
/// Methods that take a key look it up in the main tree's scope; [`Blackboard::entry_id`] reaches
/// the others. Nodes use ports, which need no look-up. A clone is a backup.
#[derive(Clone, Debug)]
pub struct Blackboard {
    /// Shared with the blueprint until a new key is written.
    pub(crate) layout: Arc<Layout>,
    pub(crate) slots: Vec<Slot>,
    /// The scope of the main tree, or of the handle that has locked it.
    pub(crate) scope: ScopeId,
    pub(crate) writes: Writes,
    pub(crate) enums: Arc<Enums>,
    /// Buffers for the texts that scripts pass around.
    pub(crate) spare_texts: Vec<String>,
    /// Grows with the texts, and is counted anew when it reaches their limit.
    text_estimate: usize,
}

/// A view of one entry.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    id: EntryId,
    slot: &'a Slot,
    layout: &'a Layout,
}

impl<'a> Entry<'a> {
    /// Its identity.
    pub fn id(self) -> EntryId {
        self.id
    }

    /// The scope that holds it.
    pub fn scope(self) -> ScopeId {
        self.layout.owner(self.id).0
    }

    /// Its key in that scope.
    pub fn key(self) -> &'a str {
        self.layout.owner(self.id).1
    }

    /// Its value, once written.
    pub fn value(self) -> Option<&'a Value> {
        self.slot.value.as_ref()
    }

    /// The type that a port or a write has fixed.
    pub fn value_type(self) -> Option<Type> {
        self.slot.fixed
    }

    /// The name of that type.
    pub fn type_name(self) -> Option<String> {
        self.slot.fixed.map(|fixed| fixed.name())
    }

    /// How often it was written since it was created.
    pub fn sequence(self) -> u64 {
        self.slot.version - self.slot.born
    }

    /// The time of the tick in or after which it was last written.
    pub fn stamp(self) -> Duration {
        self.slot.stamp
    }
}

impl Blackboard {
    pub(crate) fn new(enums: Arc<Enums>) -> Self {
        Self {
            layout: Arc::new(Layout::new()),
            enums,
            scope: ScopeId::ROOT,
            slots: Vec::new(),
            writes: Writes::default(),
            spare_texts: Vec::new(),
            text_estimate: 0,
        }
    }

    pub(crate) fn key(&mut self, scope: ScopeId, name: &str) -> Key {
        match self.layout.find(scope, name) {
            Ok(key) => key,
            Err((owner, bare)) => Key {
                entry: self.add_entry(owner, bare),
                direct: owner == scope || name.starts_with('@'),
            },
        }
    }

    pub(crate) fn add_entry(&mut self, scope: ScopeId, name: &str) -> EntryId {
        let entry = self.layout_mut().add_entry(scope, name);
        if entry.index() == self.slots.len() {
            self.slots.push(Slot::default());
        }
        entry
    }

    /// Frees `scope` and its entries, and moves their values to `removed`.
    pub(crate) fn remove_scope(&mut self, scope: ScopeId, removed: &mut Vec<Value>) {
        for entry in self.layout_mut().remove_scope(scope) {
            removed.extend(self.slots[entry.index()].value.take());
            self.unset(entry);
        }
    }

    /// The scope in which its methods look up keys.
    pub fn scope(&self) -> ScopeId {
        self.scope
    }

    /// The number of the enum whose name is the text `value`.
    pub(crate) fn enum_named(&self, value: &Value) -> Option<Value> {
        self.enums.get(value.downcast_ref::<String>()?).map(|&int| Value::Int(int))
    }

    pub(crate) fn layout_mut(&mut self) -> &mut Layout {
        Arc::make_mut(&mut self.layout)
    }

    /// The entry that `key` means in `scope`, through remapping and `@`. A new key gets a new,
    /// empty entry.
    pub fn entry_id(&mut self, scope: ScopeId, key: &str) -> EntryId {
        self.key(scope, key).entry
    }

    /// The entry that `key` means in `scope`, if anything has named it.
    pub fn find(&self, scope: ScopeId, key: &str) -> Option<Entry<'_>> {
        self.entry(self.layout.find(scope, key).ok()?.entry)
    }

    /// A view of an entry; `None` if `id` is another tree's.
    pub fn entry(&self, id: EntryId) -> Option<Entry<'_>> {
        Some(Entry { id, slot: self.slot(id)?, layout: &self.layout })
    }

    /// Every entry of every scope, also those without a value.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let ids = (0..self.slots.len() as u32).map(EntryId);
        ids.filter(|&id| self.layout.has_entry(id)).filter_map(|id| self.entry(id))
    }

    /// Reads an entry as `T`.
    ///
    /// # Errors
    /// The entry has no value, or one that is no `T`.
    pub fn get<T: PortValue>(&self, key: &str) -> Result<T> {
        let value = self.find(self.scope, key).and_then(Entry::value);
        let value = value.ok_or_else(|| ErrorKind::Unset { key: key.to_owned() })?;
        value.to().map_err(|reason| ErrorKind::Type { key: key.to_owned(), reason }.into())
    }

    /// Writes an entry.
    ///
    /// # Errors
    /// The value does not convert to the entry's type.
    pub fn set(&mut self, key: &str, value: impl PortValue) -> Result<()> {
        let key = self.key(self.scope, key);
        self.write(key, value)
    }

    /// Writes an entry of any scope.
    ///
    /// # Errors
    /// The value does not convert to the entry's type.
    pub fn set_entry(&mut self, entry: EntryId, value: impl PortValue) -> Result<()> {
        self.write(Key { entry, direct: false }, value)
    }

    /// Writes what a person typed: as the entry's type if a port fixes one, and otherwise as a
    /// number, a truth value or a text, whichever it spells.
    ///
    /// # Errors
    /// The text does not parse, whole, as the entry's type.
    pub fn set_text(&mut self, key: &str, text: &str) -> Result<()> {
        let entry = self.entry_id(self.scope, key);
        self.set_entry_text(entry, text)
    }

    /// As [`Blackboard::set_text`], for an entry of any scope.
    ///
    /// # Errors
    /// The text does not parse, whole, as the entry's type.
    pub fn set_entry_text(&mut self, entry: EntryId, text: &str) -> Result<()> {
        let typed = Value::Text(text.to_owned());
        let value = match self.slot_mut(entry)?.fixed {
            Some(fixed) => {
                fixed.convert(&typed).and_then(|value| match number::loses(text, &value, fixed) {
                    true => Err(format!("`{text}` is no {}", fixed.name())),
                    false => Ok(value),
                })
            }
            None if text.starts_with(char::is_alphabetic) => {
                Ok(bool::parse(text).map_or(typed, Value::Bool))
            }
            None => Ok(number::whole_number(text).unwrap_or(typed)),
        };
        let value = value.map_err(|reason| self.type_error(entry, reason))?;
        self.overwrite(entry, &value)
    }

    /// Writes an entry from JSON, as its type if it has one. `null` removes its value.
    ///
    /// # Errors
    /// The JSON is not of the entry's type.
    pub fn set_json(&mut self, entry: EntryId, json: &Json) -> Result<()> {
        let slot = self.slot_mut(entry)?;
        if json.is_null() {
            slot.value.set(None);
            self.mark_written(entry);
            return Ok(());
        }
        let value = match slot.demands() {
            Some(fixed) => fixed.read_json(json),
            None => Value::from_json(json),
        };
        let value = value.map_err(|reason| self.type_error(entry, reason))?;
        self.overwrite(entry, &value)
    }

    /// The root entry `key` as a time, if it has a value.
    ///
    /// # Errors
    /// It is no time, or it is a real number that no port has typed, and so may mean seconds.
    pub fn timeout(&self, key: &str) -> Result<Option<Duration>> {
        let Some(entry) = self.find(ScopeId::ROOT, key) else { return Ok(None) };
        match (entry.value(), entry.type_name()) {
            (None, _) => Ok(None),
            (Some(Value::Real(number)), None) => Duration::parse(&format!("{number:?}"))
                .map(Some)
                .map_err(|why| Error::other(format!("the entry `{key}`: {why}"))),
            _ => self.get(key).map(Some),
        }
    }

    /// Like [`set_json`](Self::set_json), for a root entry that a user's file gives. As in a tree, a
    /// time with a decimal point needs its unit.
    ///
    /// # Errors
    /// The JSON is not of the entry's type.
    pub fn set_from_file(&mut self, key: &str, json: &Json) -> Result<()> {
        let entry = self.entry_id(ScopeId::ROOT, key);
        match json.is_f64() && self.slot_mut(entry)?.demands() == Some(Type::of::<Duration>()) {
            true => self.set_text(key, &json.to_string()),
            false => self.set_json(entry, json),
        }
    }

    /// Creates an entry, of `value_type` or of any. One that a port or a write has made keeps its type.
    pub fn declare(&mut self, entry: EntryId, value_type: Option<Type>) {
        if let Some(slot) = self.slots.get_mut(entry.index()) {
            slot.declare(value_type);
        }
    }

    /// Counts a write to an entry whose [`Opaque`](crate::Opaque) was changed in place.
    pub fn mark_written(&mut self, entry: EntryId) {
        if let Some(slot) = self.slots.get_mut(entry.index()) {
            slot.touch(entry, &mut self.writes);
        }
    }

    /// Forgets an entry's value and type.
    pub fn unset(&mut self, entry: EntryId) {
        if let Some(slot) = self.slots.get_mut(entry.index()) {
            *slot = Slot { version: slot.version, born: slot.version + 1, ..Slot::default() };
            slot.touch(entry, &mut self.writes);
        }
    }

    /// Starts the journal that [`Blackboard::written_since`] reads, unless it runs already.
    pub fn keep_journal(&mut self) {
        self.writes.journal.get_or_insert_default();
    }

    /// The entries that were written or removed since `mark`, each once, in the order of their last
    /// changes. `mark` moves to the present. The time it takes depends on these entries alone.
    pub fn written_since(
        &self,
        mark: &mut JournalMark,
    ) -> impl Iterator<Item = Entry<'_>> + use<'_> {
        let journal = self.writes.journal.as_deref();
        let written =
            journal.map(|journal| journal.since(std::mem::replace(mark, self.writes.mark)));
        written
            .into_iter()
            .flatten()
            .filter(|&id| self.layout.has_entry(id))
            .filter_map(|id| self.entry(id))
    }

    /// The entries that `scope` itself holds and that have a value, as a JSON object.
    pub fn to_json(&self, scope: ScopeId) -> Json {
        let entries = self.layout.owned_by(scope).filter_map(|id| self.entry(id));
        let mut pairs: Vec<_> =
            entries.filter_map(|entry| Some((entry.key(), entry.value()?.to_json()))).collect();
        pairs.sort_unstable_by_key(|(key, _)| *key);
        pairs.into_iter().collect()
    }

    /// Writes each member of a JSON object to the entry of its name in `scope`.
    ///
    /// # Errors
    /// `json` is no object, or a member is not of its entry's type. Nothing is written then.
    pub fn import_json(&mut self, scope: ScopeId, json: &Json) -> Result<()> {
        let members =
            json.as_object().ok_or_else(|| Error::other("a blackboard must be a JSON object"))?;
        let mut draft = self.clone();
        for (key, value) in members {
            let entry = draft.entry_id(scope, key);
            draft.set_json(entry, value)?;
        }
        *self = draft;
        Ok(())
    }

    /// Makes every entry what it is in `backup`, a clone of this blackboard or of that of another
    /// tree from the same blueprint. Each entry with a value counts as written anew.
    pub fn restore(&mut self, backup: &Self) {
        for entry in (0..self.slots.len() as u32).map(EntryId) {
            let (scope, key) = self.layout.owner(entry);
            if backup.find(scope, key).is_none_or(|saved| saved.value().is_none()) {
                self.unset(entry);
            }
        }
        for saved in backup.entries() {
            if !self.layout.has_scope(saved.scope()) {
                continue;
            }
            let entry = self.entry_id(saved.scope(), saved.key());
            let slot = &mut self.slots[entry.index()];
            (slot.declared, slot.fixed) = (saved.slot.declared, saved.slot.fixed);
            if saved.value().is_some() {
                slot.value.clone_from(&saved.slot.value);
                slot.touch(entry, &mut self.writes);
            }
        }
    }
}
