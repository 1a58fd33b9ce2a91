//! The record of what happened to mocks.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use serde::Serialize;
use serde_json::Map;

use crate::{Json, NodeId, NodeInfo, Status};

/// What happened to a mock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CallKind {
    /// It was ticked while not RUNNING.
    Start,
    /// It was ticked while RUNNING.
    Running,
    /// It was halted while RUNNING.
    Halt,
}

/// One tick or halt of a mock.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Call {
    /// The node's number.
    pub uid: NodeId,
    /// Its `name`, or else its ID.
    pub name: String,
    /// What happened.
    pub call: CallKind,
    /// What a tick returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// For a tick, each input port of the node's model, read as its type; `null` if that failed.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub inputs: Map<String, Json>,
}

impl Call {
    pub(super) fn new(node: NodeInfo<'_>, call: CallKind) -> Self {
        Self {
            uid: node.uid(),
            name: node.name().to_owned(),
            call,
            status: None,
            inputs: Map::new(),
        }
    }
}

/// The calls of all mocks that were registered together. It keeps none until it is asked to.
#[derive(Clone, Debug, Default)]
pub struct Calls(Arc<OnceLock<Mutex<Vec<Call>>>>);

impl Calls {
    /// Keeps the calls from now on.
    pub fn record(&self) {
        self.0.get_or_init(Mutex::default);
    }

    /// The calls since the last `take`, in order.
    pub fn take(&self) -> Vec<Call> {
        self.list().map(|mut calls| std::mem::take(&mut *calls)).unwrap_or_default()
    }

    pub(super) fn is_recording(&self) -> bool {
        self.0.get().is_some()
    }

    pub(super) fn push(&self, call: Call) {
        if let Some(mut calls) = self.list() {
            calls.push(call);
        }
    }

    fn list(&self) -> Option<MutexGuard<'_, Vec<Call>>> {
        Some(self.0.get()?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
