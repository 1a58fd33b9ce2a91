//! Exceptions as the engine's errors, and back.

use std::fmt;

use pyo3::exceptions::PyException;
use pyo3::{import_exception, prelude::*};
use tickwood::{Diagnostic, Diagnostics, ErrorKind};
use tickwood_runtime::{Exit, Failure};

import_exception!(tickwood._types, Error);
import_exception!(tickwood._types, LoadError);
import_exception!(tickwood._types, NodeError);
import_exception!(tickwood._types, StaleHandleError);

/// An exception on its way through the engine.
#[derive(Debug)]
struct Raised(PyErr);

/// With its traceback, as the command prints it.
impl fmt::Display for Raised {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&describe(&self.0))
    }
}

impl std::error::Error for Raised {}

/// The exception, and then its traceback.
pub(crate) fn describe(error: &PyErr) -> String {
    let described = Python::try_attach(|py| {
        let traceback = error.traceback(py).and_then(|traceback| traceback.format().ok());
        format!("{error}\n{}", traceback.unwrap_or_default()).trim_end().to_owned()
    });
    described.unwrap_or_else(|| "a Python exception".to_owned())
}

#[cold]
pub(crate) fn raised(error: PyErr) -> tickwood::Error {
    tickwood::Error::other(Raised(error))
}

/// A `NodeError` whose cause is the node's exception. Ctrl-C and `sys.exit` stay what they are.
#[cold]
pub(crate) fn node_error(py: Python<'_>, error: &tickwood::Error) -> PyErr {
    let cause = match error.kind() {
        ErrorKind::Other(other) => other.downcast_ref().map(|Raised(cause)| cause.clone_ref(py)),
        _ => None,
    };
    let what = match cause {
        Some(cause) if !cause.is_instance_of::<PyException>(py) => return cause,
        Some(ref cause) => cause.to_string(),
        None => error.kind().to_string(),
    };
    let message = match (error.path(), error.to_diagnostic().span) {
        (Some(path), Some(span)) => format!("{span}: in `{path}`: {what}"),
        _ => what,
    };
    let wrapped = NodeError::new_err((message, error.path().map(str::to_owned)));
    wrapped.set_cause(py, cause);
    wrapped
}

/// The arguments of a Python `Diagnostic`.
pub(crate) type Finding = (bool, &'static str, String, Option<String>, String);

pub(crate) fn findings<'a>(all: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<Finding> {
    let finding = |it: &Diagnostic| {
        let place = it.span.as_ref().map(ToString::to_string);
        (it.is_error(), it.code, it.message.clone(), place, it.to_string())
    };
    all.into_iter().map(finding).collect()
}

pub(crate) fn load_error(faults: impl Into<Diagnostics>) -> PyErr {
    let faults = faults.into();
    LoadError::new_err((faults.to_string(), findings(faults.iter())))
}

pub(crate) fn other(error: impl fmt::Display) -> PyErr {
    Error::new_err(format!("{error:#}"))
}

/// Input that the runtime has refused is a `LoadError`.
pub(crate) fn failure(failure: Failure) -> PyErr {
    match failure.findings() {
        Some(faults) => load_error(faults),
        None if failure.exit == Exit::Refused => LoadError::new_err(failure.to_string()),
        None => other(failure),
    }
}
