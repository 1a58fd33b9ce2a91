//! A hook's parameters as ports, and the conversion of what passes through them.

use std::time::Duration;

use pyo3::exceptions::{PyException, PyTypeError, PyValueError};
use pyo3::prelude::*;
use tickwood::{Direction, DynamicPort, Json, Port, PortValue, Setup, Type, Value};

use crate::keep::{Keeper, Kept};
use crate::value;

/// What `tickwood._ports` has read from an annotation and a default.
#[derive(FromPyObject)]
pub(crate) struct Spec<'py> {
    name: String,
    role: String,
    native: Option<String>,
    type_name: Option<String>,
    description: String,
    literal: Option<String>,
    is_optional: bool,
    default: Bound<'py, PyAny>,
    read: Option<Bound<'py, PyAny>>,
    write: Option<Bound<'py, PyAny>>,
}

/// What the hook is given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Value,
    Input,
    Output,
    InOut,
    Context,
}

/// A type that the engine has too.
#[derive(Clone, Copy)]
struct Native {
    value_type: Type,
    extract: fn(&Bound<'_, PyAny>) -> PyResult<Value>,
    /// Python has one `int` and one `list`, which must share entries with every width of number.
    fixes_entry: bool,
}

impl Native {
    fn named(name: &str) -> PyResult<Self> {
        fn of<T: PortValue + for<'py> FromPyObjectOwned<'py>>(fixes_entry: bool) -> Native {
            Native {
                value_type: Type::of::<T>(),
                extract: |object| object.extract().map(T::into_value).map_err(Into::into),
                fixes_entry,
            }
        }
        Ok(match name {
            "bool" => of::<bool>(true),
            "float" => of::<f64>(true),
            "str" => of::<String>(true),
            "timedelta" => of::<Duration>(true),
            "int" => of::<i64>(false),
            "list[bool]" => of::<Vec<bool>>(false),
            "list[float]" => of::<Vec<f64>>(false),
            "list[str]" => of::<Vec<String>>(false),
            "list[int]" => of::<Vec<i64>>(false),
            _ => return Err(PyValueError::new_err(format!("`{name}` is no native type"))),
        })
    }

    /// Refuses a literal such as `3.5` for an `int`, which the engine would cut short.
    fn parse(self, text: &str) -> Result<Value, String> {
        let value = self.value_type.parse(text)?;
        let is_cut = match value {
            Value::Int(int) => text.trim().parse() != Ok(int),
            _ => value.downcast_ref::<Vec<i64>>().is_some() && text.contains('.'),
        };
        if is_cut { Err("expected a whole number".to_owned()) } else { Ok(value) }
    }
}

pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) role: Role,
    native: Option<Native>,
    /// What an optional port gives when it has no value.
    pub(crate) default: Option<Kept>,
    read: Option<Kept>,
    write: Option<Kept>,
}

impl Parameter {
    /// The parameter, and its port unless it is the context.
    pub(crate) fn new(spec: Spec<'_>, keeper: &Keeper) -> PyResult<(Self, Option<Port>)> {
        let (role, direction) = match spec.role.as_str() {
            "Input" => (Role::Input, Some(Direction::Input)),
            "Output" => (Role::Output, Some(Direction::Output)),
            "InOut" => (Role::InOut, Some(Direction::InOut)),
            "Context" => (Role::Context, None),
            _ => (Role::Value, Some(Direction::Input)),
        };
        let parameter = Self {
            name: spec.name,
            role,
            native: spec.native.as_deref().map(Native::named).transpose()?,
            default: spec.is_optional.then(|| keeper.keep(spec.default)),
            read: spec.read.map(|read| keeper.keep(read)),
            write: spec.write.map(|write| keeper.keep(write)),
        };
        let port = direction.map(|direction| {
            let port = parameter.port(spec.type_name).with_direction(direction);
            spec.literal
                .into_iter()
                .fold(port, Port::with_default)
                .with_description(spec.description)
        });
        Ok((parameter, port))
    }

    fn port(&self, type_name: Option<String>) -> Port {
        let port = match self.default.is_some() || self.role == Role::Output {
            true => Port::of::<Option<DynamicPort>>(&self.name),
            false => Port::of::<DynamicPort>(&self.name),
        };
        match (self.native, type_name.zip(self.read.clone())) {
            (Some(native), _) if native.fixes_entry => port.with_type(native.value_type),
            (Some(native), _) => {
                port.parsed_by(native.value_type.name(), move |text| native.parse(text))
            }
            // The literal stays a text, so that no two ticks or trees share an object.
            (None, Some((name, read))) => port.parsed_by(name, move |text| {
                Python::attach(|py| match read.call1(py, (text,)) {
                    Ok(_) => Ok(Value::Text(text.to_owned())),
                    Err(error) => Err(error.value(py).to_string()),
                })
            }),
            (None, None) => port,
        }
    }

    pub(crate) fn bind(&self, setup: &mut Setup) -> DynamicPort {
        let port: DynamicPort = setup.port(&self.name);
        match self.native {
            Some(native) => port.reading_as(native.value_type),
            None => port,
        }
    }

    #[inline]
    pub(crate) fn to_python<'py>(
        &self,
        py: Python<'py>,
        value: &Value,
    ) -> PyResult<Bound<'py, PyAny>> {
        let object = value::to_python(py, value)?;
        let Some(read) = self.read.as_ref().filter(|_| !self.is_absent(&object)) else {
            return Ok(object);
        };
        read.bind(py).call1((object,)).map_err(|error| self.misfit(py, error))
    }

    #[inline]
    pub(crate) fn to_value(&self, object: &Bound<'_, PyAny>, keeper: &Keeper) -> PyResult<Value> {
        let value = match (self.native, &self.write) {
            _ if self.is_absent(object) => Ok(Json::Null.into_value()),
            (Some(native), _) => (native.extract)(object),
            (None, Some(write)) => (write.bind(object.py()).call1((object,)))
                .map(|object| value::from_python(&object, keeper)),
            (None, None) => Ok(value::from_python(object, keeper)),
        };
        value.map_err(|error| self.misfit(object.py(), error))
    }

    /// For an optional port, `None` stands for an entry without a value.
    #[inline]
    fn is_absent(&self, object: &Bound<'_, PyAny>) -> bool {
        self.default.is_some() && object.is_none()
    }

    #[cold]
    fn misfit(&self, py: Python<'_>, error: PyErr) -> PyErr {
        if !error.is_instance_of::<PyException>(py) {
            return error;
        }
        let message = format!("port `{}`: {}", self.name, error.value(py));
        let named = PyTypeError::new_err(message);
        named.set_cause(py, Some(error));
        named
    }
}
