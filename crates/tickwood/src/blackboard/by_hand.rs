//! What loading and ticking do to a blackboard, for a bridge whose users do it by hand.

use std::{sync::Arc, time::Duration};

use super::{Blackboard, Entry, EntryId, Key, ScopeId};
use crate::{Result, Type, Value};

impl Entry<'_> {
    /// Whether a port or a write has created it. Otherwise it was only named, or was removed.
    #[inline]
    pub fn is_declared(self) -> bool {
        self.slot.declared
    }
}

impl Blackboard {
    /// Writes as a port of type `from` does: a new entry gets that type, and an older one converts.
    ///
    /// # Errors
    /// The value does not convert to the entry's type.
    #[inline]
    pub fn set_as(&mut self, entry: EntryId, value: Value, from: Option<Type>) -> Result<()> {
        self.store(Key { entry, direct: false }, value, from)
    }

    /// The value of the entry whose [index](EntryId::index) is `index`.
    #[inline]
    pub fn value_at(&self, index: u32) -> Option<&Value> {
        self.value(EntryId(index))
    }

    /// The common case of [`Blackboard::set_as`]: a number or a truth value replaces one of its own
    /// kind, and nothing needs converting. In any other case it does nothing, and gives false.
    #[inline(always)]
    pub fn replace_at(&mut self, index: u32, value: &Value, from: Type) -> bool {
        let Some(slot) = self.slots.get_mut(index as usize) else { return false };
        if slot.fixed.is_some_and(|fixed| fixed != from) {
            return false;
        }
        let replaced = slot.value.change(|own| {
            match (own, value) {
                (Some(Value::Real(old)), Value::Real(new)) => *old = *new,
                (Some(Value::Int(old)), Value::Int(new)) => *old = *new,
                (Some(Value::Bool(old)), Value::Bool(new)) => *old = *new,
                _ => return false,
            }
            true
        });
        if replaced {
            slot.touch(EntryId(index), &mut self.writes);
        }
        replaced
    }

    /// The entry whose [index](EntryId::index) is `index`.
    #[inline]
    pub fn entry_at(&self, index: u32) -> Option<Entry<'_>> {
        self.entry(EntryId(index))
    }

    /// Makes `key` mean `entry` in `scope`, as a subtree's attribute does.
    pub fn remap(&mut self, scope: ScopeId, key: &str, entry: EntryId) {
        self.layout_mut().remap(scope, key.into(), entry);
    }

    /// Makes `scope` share the keys of `outer`, which must outlive it, as `_autoremap` does.
    pub fn autoremap(&mut self, scope: ScopeId, outer: Option<ScopeId>) {
        self.layout_mut().inherit(scope, outer);
    }

    /// Sets the stamp of the writes that follow, until a tree sets its own time.
    pub fn set_time(&mut self, now: Duration) {
        self.writes.now = now;
    }

    /// Sets the enums of the scripts that follow, until a tree sets its own.
    pub fn set_enums(&mut self, enums: impl IntoIterator<Item = (String, i64)>) {
        self.enums = Arc::new(enums.into_iter().collect());
    }
}
