//! ROS messages of declared leaves, read by attribute.

use std::sync::Arc;

use pyo3::exceptions::PyAttributeError;
use pyo3::types::PyBytes;
use pyo3::{IntoPyObjectExt, prelude::*};
use tickwood_msg::Value;

/// A ROS message of a declared leaf. Its fields are its attributes, and cannot be changed.
#[pyclass(frozen, module = "tickwood")]
pub(crate) struct Message {
    root: Arc<Value>,
    /// The way from `root` to this part, so that a look at a header copies no image.
    path: Vec<usize>,
}

fn part<'a>(root: &'a Value, path: &[usize]) -> &'a Value {
    path.iter().fold(root, |value, &index| match value {
        Value::Message(fields) => &fields.values()[index],
        Value::List(items) => &items[index],
        other => other,
    })
}

pub(crate) fn to_python<'py>(
    py: Python<'py>,
    root: &Arc<Value>,
    path: Vec<usize>,
) -> PyResult<Bound<'py, PyAny>> {
    match part(root, &path) {
        Value::Bool(truth) => truth.into_bound_py_any(py),
        Value::Int(int) => int.into_bound_py_any(py),
        Value::Float(real) => real.into_bound_py_any(py),
        Value::Text(text) => text.into_bound_py_any(py),
        Value::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        Value::SignedBytes(bytes) => bytes.into_bound_py_any(py),
        Value::List(items) => (0..items.len())
            .map(|index| to_python(py, root, [&path[..], &[index]].concat()))
            .collect::<PyResult<Vec<_>>>()?
            .into_bound_py_any(py),
        _ => Message { root: Arc::clone(root), path }.into_bound_py_any(py),
    }
}

impl Message {
    fn value(&self) -> &Value {
        part(&self.root, &self.path)
    }

    pub(crate) fn to_entry(&self) -> tickwood::Value {
        self.value().to_entry()
    }
}

#[pymethods]
impl Message {
    fn __getattr__<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let names = self.__dir__();
        let index = names.iter().position(|field| *field == name).ok_or_else(|| {
            PyAttributeError::new_err(format!("no field `{name}` among {}", names.join(", ")))
        })?;
        to_python(py, &self.root, [&self.path[..], &[index]].concat())
    }

    fn __dir__(&self) -> Vec<&str> {
        match self.value() {
            Value::Message(fields) => fields.iter().map(|(name, _)| name).collect(),
            _ => Vec::new(),
        }
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.value() == other.value()
    }

    fn __repr__(&self) -> String {
        format!("Message({})", self.value())
    }
}
