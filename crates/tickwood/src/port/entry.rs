//! Ports that name entries.

use super::{Input, Port, PortField, PortIndex, Role, Setup, fields::absence};
use crate::{
    Context, Direction, EntryId, PortValue, Result, Value, blackboard::Key, structure::Bound,
};

/// A port that names the entry which the node writes: `goal` is that entry, and `{which}` is the
/// one whose key stands in `which`.
#[derive(Debug)]
pub struct EntryName(Source);

#[derive(Debug)]
enum Source {
    Literal(Key),
    Entry(Input<String>),
}

impl EntryName {
    #[inline]
    pub(crate) fn key(&mut self, cx: &mut Context) -> Result<Key> {
        match &mut self.0 {
            Source::Literal(key) => Ok(*key),
            Source::Entry(name) => {
                let (name, scope) = (name.get(cx)?, cx.node().scope());
                Ok(cx.blackboard_mut().key(scope, name))
            }
        }
    }

    /// The entry that a literal names.
    pub(crate) fn fixed_entry(&self) -> Option<EntryId> {
        if let Source::Literal(key) = &self.0 { Some(key.entry) } else { None }
    }

    /// The entry that is named now. A new key makes a new entry.
    ///
    /// # Errors
    /// As [`Input::get`].
    pub fn entry(&mut self, cx: &mut Context) -> Result<EntryId> {
        Ok(self.key(cx)?.entry)
    }

    /// Writes the entry that is named now.
    ///
    /// # Errors
    /// As [`Input::get`] and [`Output::set`](crate::Output::set).
    pub fn set_from<T: PortValue>(&mut self, cx: &mut Context, value: &T) -> Result<()> {
        let key = self.key(cx)?;
        match cx.blackboard_mut().update(key.entry, |stored: &mut T| stored.clone_from(value)) {
            Some(()) => Ok(()),
            None => cx.blackboard_mut().write(key, value.clone()),
        }
    }
}

impl PortField for EntryName {
    fn port(name: &str) -> Port {
        Port { role: Role::EntryName, ..Port::typed::<Value>(name, Direction::InOut) }
    }

    fn bind(setup: &mut Setup, name: &str) -> Self {
        Self(match setup.bound(name).1 {
            Bound::Entry(key) => Source::Literal(*key),
            _ => Source::Entry(setup.port(name)),
        })
    }
}

/// A port that names an entry which the node watches: `goal` and `{goal}` are both that entry.
#[derive(Debug)]
pub struct EntryRef {
    pub(crate) entry: Option<EntryId>,
    port: PortIndex,
}

impl EntryRef {
    /// The entry.
    ///
    /// # Errors
    /// The port is not given.
    #[inline]
    pub fn entry(&self, cx: &Context) -> Result<EntryId> {
        self.entry.ok_or_else(|| absence(self.port, None, cx))
    }
}

impl PortField for EntryRef {
    fn port(name: &str) -> Port {
        Port { role: Role::EntryRef, ..Port::typed::<Value>(name, Direction::Input) }
    }

    fn bind(setup: &mut Setup, name: &str) -> Self {
        let (port, bound) = setup.bound(name);
        Self { entry: if let Bound::Entry(key) = bound { Some(key.entry) } else { None }, port }
    }
}
