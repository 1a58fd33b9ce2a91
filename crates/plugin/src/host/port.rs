//! A plugin's ports, as the engine sees them.

use tickwood::{Direction, DynamicPort, Port, Setup, Type};

use crate::abi;

/// A port as a plugin declares it.
pub(super) struct Declared {
    pub(super) port: Port,
    value_type: Option<Type>,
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
        let value_type = match raw.value_type {
            abi::ANY => None,
            abi::BOOL => Some(Type::of::<bool>()),
            abi::INT => Some(Type::of::<i64>()),
            abi::REAL => Some(Type::of::<f64>()),
            abi::TEXT => Some(Type::of::<String>()),
            other => return Err(format!("gives port `{name}` the unknown type {other}")),
        };
        // The interface has one integer and one real type, so a port must not fix its entry's
        // type: the entry may be shared with a port of any width.
        let mut port = Port::of::<Option<DynamicPort>>(&name).with_direction(direction);
        if let Some(wanted) = value_type {
            port = port.parsed_by(wanted.name(), move |text| wanted.parse(text));
        }
        let port = default.into_iter().fold(port, Port::with_default);
        Ok(Self { port: port.with_description(description.unwrap_or_default()), value_type })
    }

    pub(super) fn name(&self) -> &str {
        &self.port.model().name
    }

    pub(super) fn bind(&self, setup: &mut Setup) -> DynamicPort {
        self.value_type.into_iter().fold(setup.port(self.name()), DynamicPort::reading_as)
    }
}
