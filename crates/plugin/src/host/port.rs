//! A plugin's ports, as the engine sees them.

use tickwood::{Context, Direction, Error, Input, Output, Port, PortValue, Result, Setup, Value};

use crate::abi;

/// A port as a plugin declares it.
pub(super) struct Declared {
    port: Port,
    value_type: u32,
}

impl Declared {
    pub(super) fn read(raw: &abi::Port) -> Result<Self, String> {
        // SAFETY: the header's promises.
        let [name, default, description] =
            [raw.name, raw.default_text, raw.description].map(|text| unsafe { abi::text(text) });
        let name = name.filter(|name| !name.is_empty()).ok_or("has a port without a name")?;
        let direction = match raw.direction {
            abi::INPUT => Direction::Input,
            abi::OUTPUT => Direction::Output,
            abi::INOUT => Direction::InOut,
            other => return Err(format!("gives port `{name}` the unknown direction {other}")),
        };
        // The interface has one integer and one real type, so a port must not fix its entry's
        // type: the entry may be shared with a port of any width.
        let port = Port::of::<Option<Input<Value>>>(&name).with_direction(direction);
        let port = match raw.value_type {
            abi::ANY => port,
            abi::BOOL => parsed_as::<bool>(port),
            abi::INT => parsed_as::<i64>(port),
            abi::REAL => parsed_as::<f64>(port),
            abi::TEXT => parsed_as::<String>(port),
            other => return Err(format!("gives port `{name}` the unknown type {other}")),
        };
        let port = default.into_iter().fold(port, Port::with_default);
        Ok(Self {
            port: port.with_description(description.unwrap_or_default()),
            value_type: raw.value_type,
        })
    }

    pub(super) fn name(&self) -> &str {
        &self.port.model().name
    }

    pub(super) fn port(&self) -> Port {
        self.port.clone()
    }

    pub(super) fn is_given(&self, setup: &mut Setup) -> bool {
        setup.port::<Option<Input<Value>>>(self.name()).is_some()
    }

    pub(super) fn bind(&self, setup: &mut Setup) -> Bound {
        let (name, direction) = (self.name(), self.port.model().direction);
        let reader = (direction != Direction::Output).then(|| -> Box<dyn Read> {
            match self.value_type {
                abi::BOOL => Box::new(setup.port::<Input<bool>>(name)),
                abi::INT => Box::new(setup.port::<Input<i64>>(name)),
                abi::REAL => Box::new(setup.port::<Input<f64>>(name)),
                abi::TEXT => Box::new(setup.port::<Input<String>>(name)),
                _ => Box::new(setup.port::<Input<Value>>(name)),
            }
        });
        let writer = (direction != Direction::Input).then(|| setup.port(name));
        Bound { name: name.to_owned(), reader, writer }
    }
}

fn parsed_as<T: PortValue>(port: Port) -> Port {
    port.parsed_by(T::type_name(), |text| T::parse(text).map(T::into_value))
}

/// An [`Input`] of any type.
trait Read: Send {
    fn try_read(&mut self, cx: &Context) -> Result<Option<Value>>;
    fn absence(&mut self, cx: &Context) -> Option<Error>;
}

impl<T: PortValue> Read for Input<T> {
    fn try_read(&mut self, cx: &Context) -> Result<Option<Value>> {
        Ok(self.try_get(cx)?.cloned().map(T::into_value))
    }

    fn absence(&mut self, cx: &Context) -> Option<Error> {
        self.get(cx).err()
    }
}

/// A port of one node.
pub(super) struct Bound {
    name: String,
    reader: Option<Box<dyn Read>>,
    writer: Option<Output<Value>>,
}

impl Bound {
    pub(super) fn read(&mut self, cx: &Context) -> Result<Option<Value>> {
        match &mut self.reader {
            Some(reader) => reader.try_read(cx),
            None => Err(self.fault("it is an output, and the plugin read it")),
        }
    }

    /// Why the port has no value.
    pub(super) fn absence(&mut self, cx: &Context) -> Option<Error> {
        self.reader.as_mut()?.absence(cx)
    }

    pub(super) fn write(&self, cx: &mut Context, value: Value) -> Result<()> {
        self.writer
            .as_ref()
            .ok_or_else(|| self.fault("it is an input, and the plugin wrote it"))?
            .set(cx, value)
    }

    pub(super) fn fault(&self, reason: &str) -> Error {
        Error::other(format!("port `{}`: {reason}", self.name))
    }
}
