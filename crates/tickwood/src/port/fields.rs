//! Ports that carry values.

use std::{hint::cold_path, marker::PhantomData};

use super::{Port, PortField, PortIndex, Setup};
use crate::{
    Context, Direction, EntryId, Error, ErrorKind, NodeId, PortValue, Result, Value,
    blackboard::Key, node::Runtime, structure::Bound,
};

/// A port that a node reads: a literal, parsed at load, or an entry.
#[derive(Debug)]
pub struct Input<T> {
    /// The literal, or the entry as it was at `version`.
    cached: Option<T>,
    /// For a literal, one that no blackboard has.
    entry: EntryId,
    version: u64,
    port: PortIndex,
}

impl<T: PortValue> Input<T> {
    /// The value. An entry is converted again only after it was written.
    ///
    /// # Errors
    /// The port is not given, its entry has no value, or that value is no `T`.
    #[inline(always)]
    pub fn get(&mut self, cx: &Context) -> Result<&T> {
        self.refresh(cx)?;
        self.cached.as_ref().ok_or_else(|| absence(self.port, self.entry(), cx))
    }

    /// Like [`Input::get`], but `None` if the port is not given or its entry has no value.
    ///
    /// # Errors
    /// The entry's value is no `T`.
    #[inline(always)]
    pub fn try_get(&mut self, cx: &Context) -> Result<Option<&T>> {
        self.refresh(cx)?;
        Ok(self.cached.as_ref())
    }

    /// The entry that it reads, unless it is a literal.
    pub fn entry(&self) -> Option<EntryId> {
        Some(self.entry).filter(|&entry| entry != EntryId::NONE)
    }

    /// Makes it a literal: what its entry holds now, or nothing if that is no `T`.
    pub fn freeze(&mut self, blackboard: &crate::Blackboard) {
        if let Some(entry) = self.entry() {
            self.entry = EntryId::NONE;
            self.cached = blackboard.value(entry).and_then(|value| value.to().ok());
        }
    }

    #[inline(always)]
    fn refresh(&mut self, cx: &Context) -> Result<()> {
        match cx.blackboard().slot(self.entry) {
            Some(slot) if slot.version != self.version => {
                cold_path();
                self.convert(slot.value.as_ref(), cx.runtime, cx.header.uid)?;
                self.version = slot.version;
                Ok(())
            }
            _ => Ok(()),
        }
    }

    #[inline(never)]
    fn convert(&mut self, value: Option<&Value>, runtime: &Runtime, node: NodeId) -> Result<()> {
        let Some(value) = value else {
            self.cached = None;
            return Ok(());
        };
        let same_type = value.downcast_ref::<T>().or((value as &dyn std::any::Any).downcast_ref());
        if let (Some(cached), Some(new)) = (&mut self.cached, same_type) {
            cached.clone_from(new);
            return Ok(());
        }
        let named = |why| runtime.blackboard.enum_named(value).ok_or(why)?.to();
        match value.to().or_else(named) {
            Ok(new) => self.cached = Some(new),
            Err(reason) => {
                let port = self.port.name(runtime.structure.info(node));
                return Err(runtime.blackboard.type_error(self.entry, reason).in_port(port));
            }
        }
        Ok(())
    }
}

/// Calls that are not inlined get the parts of a context, which can then stay in registers.
#[inline(always)]
pub(super) fn absence(port: PortIndex, entry: Option<EntryId>, cx: &Context) -> Error {
    absence_in(port, entry, cx.runtime, cx.header.uid)
}

#[cold]
#[inline(never)]
fn absence_in(port: PortIndex, entry: Option<EntryId>, runtime: &Runtime, node: NodeId) -> Error {
    let port = port.name(runtime.structure.info(node));
    match entry {
        Some(entry) => runtime.blackboard.unset_error(entry).in_port(port),
        None => ErrorKind::MissingPort { port: port.to_owned() }.into(),
    }
}

impl<T: PortValue> PortField for Input<T> {
    fn port(name: &str) -> Port {
        Port::typed::<T>(name, Direction::Input)
    }

    fn bind(setup: &mut Setup, name: &str) -> Self {
        let (port, bound) = setup.bound(name);
        let (cached, entry) = match bound {
            Bound::Literal(literal) => (literal.value.to().ok(), EntryId::NONE),
            Bound::Entry(key) | Bound::Indirect(key) => (None, key.entry),
            Bound::Absent | Bound::Script(_) => (None, EntryId::NONE),
        };
        Self { cached, entry, version: u64::MAX, port }
    }
}

/// A port that a node writes. If the tree gives it no entry, writes go nowhere.
#[derive(Debug)]
pub struct Output<T> {
    pub(crate) key: Option<Key>,
    port: PortIndex,
    value: PhantomData<fn(T)>,
}

impl<T: PortValue> Output<T> {
    /// Writes the entry.
    ///
    /// # Errors
    /// The entry has another type, to which the value does not convert.
    #[inline]
    pub fn set(&self, cx: &mut Context, value: T) -> Result<()> {
        let Some(key) = self.key else { return Ok(()) };
        cx.blackboard_mut()
            .write(key, value)
            .map_err(|error| error.in_port(self.port.name(cx.node())))
    }

    /// Writes a copy of `value` into the storage that the entry has already.
    ///
    /// # Errors
    /// As [`Output::set`].
    #[inline]
    pub fn set_from(&self, cx: &mut Context, value: &T) -> Result<()> {
        let Some(key) = self.key else { return Ok(()) };
        match cx.blackboard_mut().update(key.entry, |stored: &mut T| stored.clone_from(value)) {
            Some(()) => Ok(()),
            None => self.set(cx, value.clone()),
        }
    }

    /// Writes the entry when the tree next starts afresh, whether or not that run reaches this
    /// node. An error code thus never seems to belong to a later run.
    pub fn set_at_next_run(&self, cx: &mut Context, value: T) {
        if let Some(entry) = self.entry() {
            cx.runtime.resets.retain(|(earlier, _)| *earlier != entry);
            cx.runtime.resets.push((entry, value.into_value()));
        }
    }

    /// The entry that it writes, if the tree gives it one.
    pub fn entry(&self) -> Option<EntryId> {
        self.key.map(|key| key.entry)
    }
}

impl<T: PortValue> PortField for Output<T> {
    fn port(name: &str) -> Port {
        Port::typed::<T>(name, Direction::Output)
    }

    fn bind(setup: &mut Setup, name: &str) -> Self {
        let (port, bound) = setup.bound(name);
        let key = if let Bound::Entry(key) = bound { Some(*key) } else { None };
        Self { key, port, value: PhantomData }
    }
}

/// A port that a node reads and writes.
#[derive(Debug)]
pub struct InOut<T> {
    input: Input<T>,
    output: Output<T>,
}

impl<T: PortValue> InOut<T> {
    /// As [`Input::get`].
    ///
    /// # Errors
    /// As [`Input::get`].
    #[inline]
    pub fn get(&mut self, cx: &Context) -> Result<&T> {
        self.input.get(cx)
    }

    /// As [`Input::try_get`].
    ///
    /// # Errors
    /// As [`Input::try_get`].
    #[inline]
    pub fn try_get(&mut self, cx: &Context) -> Result<Option<&T>> {
        self.input.try_get(cx)
    }

    /// As [`Output::set`].
    ///
    /// # Errors
    /// As [`Output::set`].
    #[inline]
    pub fn set(&self, cx: &mut Context, value: T) -> Result<()> {
        self.output.set(cx, value)
    }

    /// Changes the value, without a copy if the entry holds a `T`.
    ///
    /// # Errors
    /// As [`Input::get`] and [`Output::set`].
    pub fn update<R>(
        &mut self,
        cx: &mut Context,
        mut change: impl FnMut(&mut T) -> R,
    ) -> Result<R> {
        if let Some(result) =
            self.entry().and_then(|entry| cx.blackboard_mut().update(entry, &mut change))
        {
            return Ok(result);
        }
        let mut value = self.get(cx)?.clone();
        let result = change(&mut value);
        self.set(cx, value).map(|()| result)
    }

    /// Its entry, unless it is a literal.
    pub fn entry(&self) -> Option<EntryId> {
        self.output.entry()
    }
}

impl<T: PortValue> PortField for InOut<T> {
    fn port(name: &str) -> Port {
        Port::typed::<T>(name, Direction::InOut)
    }

    fn bind(setup: &mut Setup, name: &str) -> Self {
        Self { input: setup.port(name), output: setup.port(name) }
    }
}
