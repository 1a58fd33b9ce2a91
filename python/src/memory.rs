//! What a class's `save_state` gives a checkpoint, and its `restore_state` gets back.

use pyo3::prelude::*;
use tickwood::{Json, Result, State};

use crate::error::{describe, other, raised};
use crate::keep::Kept;

/// The two hooks, which give and take JSON as a text.
pub(crate) struct Memory {
    save: Kept,
    restore: Kept,
    /// Listing a state cannot fail, so an exception waits for the node's next tick.
    fault: Option<PyErr>,
    saved: Json,
}

impl Memory {
    pub(crate) fn new(save: Kept, restore: Kept) -> Self {
        Self { save, restore, fault: None, saved: Json::Null }
    }

    pub(crate) fn list(&mut self, state: &mut State) {
        let listed = Python::attach(|py| {
            if state.is_restoring() {
                state.value(&mut self.saved);
                return self.restore.call1(py, (self.saved.to_string(),)).map(drop);
            }
            let saved = self.save.call0(py).and_then(|text| text.extract::<String>(py));
            let saved = saved.and_then(|text| text.parse().map_err(other));
            let saved = saved.map(|json| self.saved = json);
            state.value(&mut self.saved);
            saved
        });
        if let (Err(error), None) = (listed, &self.fault) {
            log::error!("a node's state cannot be kept: {}", describe(&error));
            self.fault = Some(error);
        }
    }

    pub(crate) fn check(&mut self) -> Result<()> {
        self.fault.take().map_or(Ok(()), |error| Err(raised(error)))
    }
}
