//! Ports whose types are known only at run time.

use super::{Port, PortField, PortIndex, Setup, fields::absence};
use crate::{
    Context, Direction, EntryId, Error, Result, Type, Value, blackboard::Key, structure::Bound,
};

/// A port of the type that [`Port::with_type`] gave it, or else of any, for a bridge to another
/// language. It reads and writes [`Value`]s, converted as a typed port would.
#[derive(Debug)]
pub struct DynamicPort {
    fixed: Option<Type>,
    read_as: Option<Type>,
    key: Option<Key>,
    /// The literal, or the entry as it was at `version`.
    cached: Option<Value>,
    version: u64,
    port: PortIndex,
}

impl DynamicPort {
    /// Converts what it reads from an entry to `value_type`, which the entry need not have.
    #[must_use]
    pub fn reading_as(self, value_type: Type) -> Self {
        Self { read_as: Some(value_type), ..self }
    }

    /// As [`Input::try_get`](crate::Input::try_get).
    ///
    /// # Errors
    /// The entry's value is not of the port's type.
    pub fn try_get(&mut self, cx: &Context) -> Result<Option<&Value>> {
        let blackboard = cx.blackboard();
        if let Some(entry) = self.entry()
            && let Some(slot) = blackboard.slot(entry).filter(|slot| slot.version != self.version)
        {
            let read = match (&*slot.value, self.read_as) {
                (Some(value), Some(wanted)) => blackboard.convert(value, wanted).map(Some),
                (value, _) => Ok(value.clone()),
            };
            let name = || self.port.name(cx.node());
            self.cached = read.map_err(|why| blackboard.type_error(entry, why).in_port(name()))?;
            self.version = slot.version;
        }
        Ok(self.cached.as_ref())
    }

    /// The error that tells why [`DynamicPort::try_get`] found no value.
    pub fn absence(&self, cx: &Context) -> Error {
        absence(self.port, self.entry(), cx)
    }

    /// As [`Output::set`](crate::Output::set).
    ///
    /// # Errors
    /// The value is not of the port's type, or not of its entry's.
    pub fn set(&self, cx: &mut Context, value: Value) -> Result<()> {
        let Some(key) = self.key else { return Ok(()) };
        let blackboard = cx.blackboard_mut();
        let typed = match self.fixed {
            Some(fixed) => {
                fixed.convert(&value).map_err(|why| blackboard.type_error(key.entry, why))
            }
            None => Ok(value),
        };
        let written = typed.and_then(|value| blackboard.store(key, value, self.fixed));
        written.map_err(|error| error.in_port(self.port.name(cx.node())))
    }

    /// Its entry, unless it is a literal.
    pub fn entry(&self) -> Option<EntryId> {
        self.key.map(|key| key.entry)
    }
}

impl PortField for DynamicPort {
    fn port(name: &str) -> Port {
        Port::typed::<Value>(name, Direction::InOut)
    }

    fn bind(setup: &mut Setup, name: &str) -> Self {
        let (port, bound) = setup.bound(name);
        let fixed = setup.node().ports().nth(port.0 as usize).and_then(|info| info.port.fixed);
        let (cached, key) = match bound {
            Bound::Literal(literal) => (Some(literal.value.clone()), None),
            Bound::Entry(key) => (None, Some(*key)),
            _ => (None, None),
        };
        Self { fixed, read_as: fixed, key, cached, version: u64::MAX, port }
    }
}
