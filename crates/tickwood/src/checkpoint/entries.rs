//! Entries, as they are copied, stored and brought back.

use serde::{Deserialize, Serialize};

use super::CheckpointError;
use crate::{Blackboard, Blueprint, Json, PortValue, ScopeId, Type, Value, blackboard::Slot};

/// An entry as the tick thread hands it over.
pub(super) struct CopiedEntry {
    pub(super) scope: ScopeId,
    pub(super) key: String,
    pub(super) slot: Slot,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredEntry {
    /// Its place among the tree's scopes; `None` is the root of a shared blackboard, above them.
    scope: Option<usize>,
    pub(super) key: String,
    is_declared: bool,
    #[serde(rename = "type")]
    type_name: Option<String>,
    writes: u64,
    pub(super) value: Option<Stored>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stored {
    Plain(Json),
    /// A real that JSON cannot spell.
    NotFinite(String),
    Object(Json),
    /// The description of a value that would not come back as it is.
    Lost(String),
}

impl StoredEntry {
    pub(super) fn of(entry: &CopiedEntry, scope: Option<usize>, blueprint: &Blueprint) -> Self {
        let CopiedEntry { key, slot, .. } = entry;
        // A new tree knows only the types that its ports give.
        let port_type = || {
            let loaded = &blueprint.loaded;
            let first = loaded.blackboard.find(loaded.structure.scopes[scope?].id, key)?;
            slot.demands().filter(|&fixed| first.value_type() == Some(fixed))
        };
        let store = |value: &Value| match (value, value.to_json()) {
            (Value::Real(real), Json::Null) => Stored::NotFinite(real.to_string()),
            (Value::Object(_), json) if comes_back(&json, port_type()) => Stored::Object(json),
            (Value::Object(_), _) => Stored::Lost(value.describe()),
            (_, json) => Stored::Plain(json),
        };
        Self {
            scope,
            key: key.clone(),
            is_declared: slot.declared,
            type_name: slot.fixed.map(Type::name),
            writes: slot.version - slot.born,
            value: slot.value.as_ref().map(store),
        }
    }

    pub(super) fn restore(
        &self,
        blueprint: &Blueprint,
        blackboard: &mut Blackboard,
    ) -> Result<(), CheckpointError> {
        let refusal = |reason| CheckpointError::Entry { key: self.key.clone(), reason };
        let scope = self.scope.map_or(Some(ScopeId::ROOT), |scope| blueprint.scopes().nth(scope));
        let scope = scope.ok_or_else(|| refusal("the tree has no such subtree".into()))?;
        let entry = blackboard.entry_id(scope, &self.key);
        let slot = &mut blackboard.slots[entry.index()];
        let fixed = self.type_name.as_ref().and_then(|name| {
            slot.fixed.filter(|own| own.name() == *name).or(Type::named(name)).or(slot.fixed)
        });
        let read = |stored: &Stored| match (stored, fixed.filter(|fixed| !fixed.is_text())) {
            (Stored::Object(json), Some(fixed)) => fixed.read_json(json),
            (Stored::Object(json) | Stored::Plain(json), _) => Value::from_json(json),
            (Stored::NotFinite(text), _) => text.parse().map(Value::Real).map_err(|_| text.clone()),
            (Stored::Lost(what), _) => slot.value.as_ref().cloned().ok_or_else(|| {
                format!("it held {what}, which cannot be stored; write the entry before the resume")
            }),
        };
        let value = self.value.as_ref().map(read).transpose().map_err(refusal)?;
        slot.value.set(value);
        (slot.declared, slot.fixed) = (self.is_declared, fixed);
        slot.touch(entry, &mut blackboard.writes);
        slot.version = slot.version.max(self.writes);
        slot.born = slot.version - self.writes;
        Ok(())
    }
}

fn comes_back(json: &Json, port_type: Option<Type>) -> bool {
    match port_type {
        // A foreign type without a JSON form shows its name.
        Some(known) if *json == format!("<{}>", known.name()) => false,
        Some(known) => known.read_json(json).is_ok_and(|value| value.to_json() == *json),
        // Ports convert a list or a structure when they read it. A text may be only for show.
        None => !json.is_string() && !json.is_null(),
    }
}
