//! Python's `Status`, and what a hook's result means.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use tickwood::Status;

fn members(py: Python<'_>) -> PyResult<&'static [Py<PyAny>]> {
    static MEMBERS: PyOnceLock<Vec<Py<PyAny>>> = PyOnceLock::new();
    let members = MEMBERS.get_or_try_init(py, || {
        let class = py.import("tickwood._types")?.getattr("Status")?;
        Status::ALL.iter().map(|status| class.getattr(status.as_str()).map(Bound::unbind)).collect()
    });
    members.map(Vec::as_slice)
}

pub(crate) fn to_python(py: Python<'_>, status: Status) -> PyResult<Py<PyAny>> {
    Ok(members(py)?[status as usize].clone_ref(py))
}

pub(crate) fn of_member(object: &Bound<'_, PyAny>) -> PyResult<Option<Status>> {
    let index = members(object.py())?.iter().position(|member| object.is(member));
    Ok(index.map(|index| Status::ALL[index]))
}

/// Only an action may leave its result out: elsewhere that is a forgotten `return`.
#[inline]
pub(crate) fn of_result(result: &Bound<'_, PyAny>, is_action: bool) -> PyResult<Status> {
    if is_action && result.is_none() {
        return Ok(Status::Success);
    }
    if let Some(status) = of_member(result)? {
        return Ok(status);
    }
    match result.extract() {
        Ok(true) => Ok(Status::Success),
        Ok(false) => Ok(Status::Failure),
        Err(_) => Err(PyTypeError::new_err(format!(
            "the node returned {:.80}; expected {}True, False or a Status",
            result.repr()?.to_string(),
            if is_action { "None, " } else { "" },
        ))),
    }
}
