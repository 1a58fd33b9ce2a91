//! The libraries' warnings, as records of Python's logger `tickwood`.
//!
//! They wait in a queue: a thread that logs under a lock must not wait for the GIL.

use std::sync::Mutex;

use log::{Level, LevelFilter, Log, Metadata, Record};
use pyo3::prelude::*;

use crate::keep::lock;

const MAX_WAITING: usize = 1000;

struct Queue(Mutex<Vec<(Level, String)>>);

static QUEUE: Queue = Queue(Mutex::new(Vec::new()));

impl Log for Queue {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("tickwood")
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            let (message, mut waiting) = (record.args().to_string(), lock(&self.0));
            if waiting.len() < MAX_WAITING {
                waiting.push((record.level(), message));
            }
        }
    }

    fn flush(&self) {}
}

/// Under the command, which has a logger already, this does nothing.
pub(crate) fn start() {
    if log::set_logger(&QUEUE).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}

pub(crate) fn deliver(py: Python<'_>) -> PyResult<()> {
    let waiting = std::mem::take(&mut *lock(&QUEUE.0));
    for (level, message) in waiting {
        let method = match level {
            Level::Error => "error",
            Level::Warn => "warning",
            _ => "info",
        };
        let logger = py.import("logging")?.call_method1("getLogger", ("tickwood",))?;
        logger.call_method1(method, ("%s", message))?;
    }
    Ok(())
}
