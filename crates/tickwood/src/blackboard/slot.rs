//! The storage of one entry, and the rules for writing it.

use std::{hint::cold_path, time::Duration};

use super::{Blackboard, EntryId, JournalMark, Key, content::Content, journal::Journal};
use crate::{Error, ErrorKind, PortValue, Result, Value, limits, value::Type};

#[derive(Clone, Debug, Default)]
pub(crate) struct Slot {
    pub(crate) value: Content,
    /// Counts changes and never goes back, so that ports can keep what they converted.
    pub(crate) version: u64,
    /// The version at which the entry was last removed.
    pub(crate) born: u64,
    pub(crate) stamp: Duration,
    /// The type of the first typed port or write.
    pub(crate) fixed: Option<Type>,
    /// A declared entry can be assigned with `=`, even before it has a value.
    pub(crate) declared: bool,
}

/// What each write is noted with.
#[derive(Clone, Debug, Default)]
pub(crate) struct Writes {
    /// The time of the current tick.
    pub(crate) now: Duration,
    pub(super) journal: Option<Box<Journal>>,
    /// The journal's present. Observed trees read it around every node.
    pub(crate) mark: JournalMark,
}

impl Slot {
    /// Counts a change of this slot, which is that of `entry`.
    #[inline]
    pub(crate) fn touch(&mut self, entry: EntryId, writes: &mut Writes) {
        self.version += 1;
        self.stamp = writes.now;
        if let Some(journal) = &mut writes.journal {
            journal.note(entry, &mut writes.mark);
        }
    }

    /// Declares the entry, unless it exists already.
    pub(crate) fn declare(&mut self, fixed: Option<Type>) {
        if !self.declared {
            (self.declared, self.fixed) = (true, fixed);
        }
    }

    /// Text converts on every read, so an entry of text takes any value.
    pub(crate) fn demands(&self) -> Option<Type> {
        self.fixed.filter(|fixed| !fixed.is_text())
    }

    fn text_bytes(&self) -> usize {
        self.value.as_ref().and_then(Value::downcast_ref).map_or(0, String::capacity)
    }
}

#[cold]
fn foreign_entry() -> Error {
    Error::other("the entry belongs to another tree")
}

impl Blackboard {
    #[inline]
    pub(crate) fn slot(&self, entry: EntryId) -> Option<&Slot> {
        self.slots.get(entry.index())
    }

    #[inline]
    pub(crate) fn slot_mut(&mut self, entry: EntryId) -> Result<&mut Slot> {
        self.slots.get_mut(entry.index()).ok_or_else(foreign_entry)
    }

    #[inline]
    pub(crate) fn value(&self, entry: EntryId) -> Option<&Value> {
        self.slot(entry)?.value.as_ref()
    }

    /// Changes the entry where it lies, if it holds exactly a `T`.
    #[inline]
    pub(crate) fn update<T: PortValue, R>(
        &mut self,
        entry: EntryId,
        change: impl FnOnce(&mut T) -> R,
    ) -> Option<R> {
        let slot = self.slots.get_mut(entry.index())?;
        let result = slot.value.change(|value| value.as_mut()?.downcast_mut().map(change))?;
        slot.touch(entry, &mut self.writes);
        Some(result)
    }

    #[inline]
    pub(crate) fn write<T: PortValue>(&mut self, key: Key, value: T) -> Result<()> {
        if let Some(slot) = self.slots.get_mut(key.entry.index())
            && slot.value.as_ref().and_then(Value::downcast_ref::<T>).is_some()
        {
            slot.value.change(|own| own.as_mut()?.downcast_mut().map(|stored| *stored = value));
            slot.touch(key.entry, &mut self.writes);
            return Ok(());
        }
        cold_path();
        self.store(key, value.into_value(), Type::fixed::<T>())
    }

    /// Writes a value that came from a port of type `from`, converted to the entry's type.
    pub(crate) fn store(&mut self, key: Key, mut value: Value, from: Option<Type>) -> Result<()> {
        let slot = self.slot_mut(key.entry)?;
        slot.declare(from.filter(|from| !from.is_text()));
        if let Some(fixed) = slot.demands().filter(|&fixed| Some(fixed) != from) {
            value = fixed.convert(&value).map_err(|reason| self.type_error(key.entry, reason))?;
        }
        let slot = &mut self.slots[key.entry.index()];
        // As in BehaviorTree.CPP, a typed entry that holds a real stays real, unless remapped.
        let model = slot.value.as_ref().filter(|_| key.direct && slot.fixed.is_some());
        slot.value.set(Some(model.and_then(|model| value.stored_like(model)).unwrap_or(value)));
        slot.touch(key.entry, &mut self.writes);
        Ok(())
    }

    /// Like [`Self::store`], but reuses the entry's storage where no conversion is due.
    pub(crate) fn store_copy(&mut self, key: Key, value: &Value, from: Option<Type>) -> Result<()> {
        let slot = self.slot_mut(key.entry)?;
        slot.declare(from);
        if value.as_number().is_none() && slot.demands().is_none_or(|fixed| Some(fixed) == from) {
            return self.overwrite(key.entry, value);
        }
        self.store(key, value.clone(), from)
    }

    /// Writes a copy of `value` as it is.
    pub(crate) fn overwrite(&mut self, entry: EntryId, value: &Value) -> Result<()> {
        let slot = self.slots.get_mut(entry.index()).ok_or_else(foreign_entry)?;
        let before = slot.text_bytes();
        slot.value.change(|own| match own {
            Some(stored) => stored.clone_from(value),
            empty => *empty = Some(value.clone()),
        });
        slot.declared = true;
        slot.touch(entry, &mut self.writes);
        let growth = slot.text_bytes().saturating_sub(before);
        self.text_estimate += growth;
        if self.text_estimate > limits::BLACKBOARD_TEXT_BYTES {
            self.text_estimate = self.slots.iter().map(Slot::text_bytes).sum();
            if self.text_estimate > limits::BLACKBOARD_TEXT_BYTES {
                return Err(ErrorKind::BlackboardFull.into());
            }
        }
        Ok(())
    }

    /// `value` as the type `wanted`. A text may also name an enum.
    pub(crate) fn convert(&self, value: &Value, wanted: Type) -> Result<Value, String> {
        wanted.convert(value).or_else(|why| wanted.convert(&self.enum_named(value).ok_or(why)?))
    }

    #[cold]
    pub(crate) fn type_error(&self, entry: EntryId, reason: String) -> Error {
        ErrorKind::Type { key: self.layout.owner(entry).1.to_owned(), reason }.into()
    }

    #[cold]
    pub(crate) fn unset_error(&self, entry: EntryId) -> Error {
        ErrorKind::Unset { key: self.layout.owner(entry).1.to_owned() }.into()
    }
}
