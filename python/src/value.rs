//! Python objects as blackboard values, and back.

use std::collections::VecDeque;
use std::sync::LazyLock;

use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};
use pyo3::{IntoPyObjectExt, intern, prelude::*};
use tickwood::{ForeignType, Json, Opaque, PortValue, Query, Type, Value};

use crate::keep::{Keeper, Kept};
use crate::message::{self, Message};

/// The one type of all objects. Ports check classes when they read, since a subclass must fit too.
static OBJECT: LazyLock<Type> = LazyLock::new(|| Type::foreign(Object));

struct Object;

/// An object on the blackboard, and the keeper for those of its parts that get there too.
struct Held(Kept, Keeper);

impl ForeignType for Object {
    fn name(&self) -> String {
        "Python object".to_owned()
    }

    fn parse(&self, text: &str, _: Type) -> Result<Value, String> {
        Ok(Value::Text(text.to_owned()))
    }

    fn to_json(&self, object: &Opaque) -> Option<Json> {
        let Held(object, _) = object.get()?;
        Python::try_attach(|py| {
            let text = py.import("tickwood._json")?.call_method1("encode", (object.bind(py),))?;
            text.extract::<String>()
        })?
        .ok()?
        .parse()
        .ok()
    }

    fn query(&self, object: &Opaque, query: Query<'_>) -> Option<Result<Value, String>> {
        let Held(object, keeper) = object.get()?;
        Python::try_attach(|py| part(object.bind(py), query, keeper))
    }
}

/// Finds the parts that the object's JSON has, but keeps them by identity.
fn part(object: &Bound<'_, PyAny>, query: Query<'_>, keeper: &Keeper) -> Result<Value, String> {
    let failed = |error: PyErr| error.to_string();
    if let Query::Whole = query {
        return Ok(from_python(object, keeper));
    }
    if let Ok(message) = object.cast_exact::<Message>() {
        return message.get().to_entry().query(query);
    }
    let json = object.py().import(intern!(object.py(), "tickwood._json")).map_err(failed)?;
    let parts = json.call_method1(intern!(object.py(), "parts"), (object,)).map_err(failed)?;
    if let Ok(fields) = parts.cast::<PyDict>() {
        let fields: Vec<_> = fields.iter().map(|(name, it)| (name.to_string(), it)).collect();
        let fields = fields.iter().map(|(name, it)| (name.as_str(), it));
        query.of_fields(fields, |field, rest| part(field, rest, keeper))
    } else if !parts.is_none() {
        let item = |place, rest: Query| part(&parts.get_item(place).map_err(failed)?, rest, keeper);
        query.of_list(parts.len().map_err(failed)?, item)
    } else if let Some(scalar) = scalar(object) {
        scalar.query(query)
    } else {
        let class = object.get_type().name().map_err(failed)?;
        Err(format!("a {class} is no dict, dataclass, message, list or array"))
    }
}

/// Numbers, texts and lists of them become the engine's own. All else is kept by identity.
pub(crate) fn from_python(object: &Bound<'_, PyAny>, keeper: &Keeper) -> Value {
    scalar(object)
        .or_else(|| list(object.cast_exact().ok()?))
        .or_else(|| Some(object.cast_exact::<Message>().ok()?.get().to_entry()))
        .unwrap_or_else(|| {
            Opaque::new(*OBJECT, Held(keeper.keep(object.clone()), keeper.clone())).into()
        })
}

fn scalar(object: &Bound<'_, PyAny>) -> Option<Value> {
    builtin_scalar(object).or_else(|| {
        let py = object.py();
        let modules = py.import(intern!(py, "sys")).ok()?.getattr(intern!(py, "modules")).ok()?;
        let numpy = modules.call_method1(intern!(py, "get"), (intern!(py, "numpy"),)).ok()?;
        let is_scalar = !numpy.is_none()
            && ["number", "bool_", "str_"].into_iter().any(|class| {
                numpy.getattr(class).and_then(|class| object.is_instance(&class)).unwrap_or(false)
            });
        builtin_scalar(&is_scalar.then(|| object.call_method0("item").ok())??)
    })
}

/// A subclass, such as an enum, would lose its class.
fn builtin_scalar(object: &Bound<'_, PyAny>) -> Option<Value> {
    if let Ok(real) = object.cast_exact::<PyFloat>() {
        Some(Value::Real(real.value()))
    } else if object.is_exact_instance_of::<PyInt>() {
        object.extract().ok().map(Value::Int)
    } else if let Ok(truth) = object.cast_exact::<PyBool>() {
        Some(Value::Bool(truth.is_true()))
    } else {
        Some(Value::Text(object.cast_exact::<PyString>().ok()?.to_str().ok()?.to_owned()))
    }
}

fn list(list: &Bound<'_, PyList>) -> Option<Value> {
    fn all<T: PortValue>(items: &[Value]) -> Option<Value> {
        let same: Option<Vec<T>> = items.iter().map(|item| item.downcast_ref().cloned()).collect();
        same.map(Vec::into_value)
    }
    let items: Vec<_> = list.iter().map(|item| scalar(&item)).collect::<Option<_>>()?;
    let same = [all::<f64>, all::<i64>, all::<String>, all::<bool>].iter().find_map(|f| f(&items));
    Some(same.unwrap_or_else(|| items.into_value()))
}

#[inline]
pub(crate) fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Real(real) => real.into_bound_py_any(py),
        Value::Int(int) => int.into_bound_py_any(py),
        Value::Bool(truth) => truth.into_bound_py_any(py),
        Value::Text(text) => text.into_bound_py_any(py),
        _ => object_to_python(py, value),
    }
}

fn object_to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    if let Some(Held(kept, _)) = value.downcast_ref().and_then(Opaque::get) {
        return Ok(kept.bind(py).clone());
    }
    if let Some(message) = tickwood_msg::Value::in_entry(value) {
        return message::to_python(py, &message, Vec::new());
    }
    // JSON would lose infinities, of which a laser scan is full.
    if let Some(reals) = value.downcast_ref::<Vec<f64>>() {
        return reals.into_bound_py_any(py);
    }
    if let Some(reals) = value.downcast_ref::<VecDeque<f64>>() {
        return Ok(PyList::new(py, reals)?.into_any());
    }
    if let Some(items) = value.downcast_ref::<Vec<Value>>() {
        let items: PyResult<Vec<_>> = items.iter().map(|item| to_python(py, item)).collect();
        return items?.into_bound_py_any(py);
    }
    py.import("json")?.call_method1("loads", (value.to_json().to_string(),))
}
