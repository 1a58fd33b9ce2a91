//! The `tickwood` command, with plugins in Python.

use std::ffi::OsString;
use std::path::Path;

use pyo3::prelude::*;
use tickwood_cli::{LoadError, Loaders};

use crate::error::describe;
use crate::registry::Registry;

/// Runs a command line, and gives its exit status. `load` gives the registry of a `.py` plugin.
#[pyfunction]
pub(crate) fn main(py: Python<'_>, args: Vec<OsString>, load: Py<PyAny>) -> u8 {
    let add_nodes = move |registry: &mut tickwood::Registry, file: &Path| {
        let added = Python::attach(|py| {
            load.bind(py).call1((file,))?.cast::<Registry>()?.get().add_to(registry);
            Ok(())
        });
        added.map_err(|error| LoadError::from(describe(&error)))
    };
    py.detach(|| tickwood_cli::main(args, Loaders::default().with("py", add_nodes)))
}
