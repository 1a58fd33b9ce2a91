//! One step of a story. `web/run.js` reads the form in which it is serialised.

use std::sync::Arc;

use serde::ser::{SerializeSeq, Serializer};
use tickwood::{PortValue, Status, Value};

/// In the place of a node: the program around the tree.
pub(crate) const OUTSIDE: u32 = u32::MAX;
/// In the place of a node: someone at the viewer's page.
pub(crate) const PAGE: u32 = u32::MAX - 1;
/// In the place of a node: the source does not tell.
pub(crate) const UNKNOWN: u32 = u32::MAX - 2;

// Display codes. An idle node has its previous status, plus ten.
pub(super) const RUNNING: u8 = Status::Running as u8;
pub(super) const SUCCESS: u8 = Status::Success as u8;
pub(super) const FAILURE: u8 = Status::Failure as u8;
pub(super) const SKIPPED: u8 = Status::Skipped as u8;
pub(super) const ERROR: u8 = 5;
pub(super) const RESET: u8 = 10;
pub(super) const HALTED: u8 = RESET + RUNNING;

pub(super) const GUARDS: [&str; 4] = ["_failureIf", "_successIf", "_skipIf", "_while"];

/// A value or a reason is kept up to this many bytes.
pub(super) const TEXT_LEN: usize = 2048;

/// Times are in microseconds, and nodes are indices into the outline.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Event {
    pub(crate) time: u64,
    pub(crate) node: u32,
    pub(super) what: What,
}

/// A `cause` is the distance back to an earlier event, or 0 for none. `Also`, `Reason` and `Guard`
/// add to the `Status` or `Halt` before them. The variants are flat to keep an event at 32 bytes.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum What {
    Status {
        code: u8,
        cause: u32,
    },
    Halt {
        child: u32,
        cause: u32,
    },
    Also {
        cause: u32,
    },
    Reason(Arc<String>),
    /// An index into [`GUARDS`].
    Guard(u8),
    Number {
        entry: u32,
        value: f64,
    },
    /// `None` if the value was not copied, or has been forgotten.
    Json {
        entry: u32,
        text: Option<Arc<String>>,
    },
    Unset {
        entry: u32,
    },
    /// News of the source, such as a lost connection.
    Remark(Arc<String>),
}

/// What was written to an entry.
#[derive(Debug)]
pub(crate) enum Written {
    Unset,
    NotCopied,
    Number(f64),
    Json(String),
    /// It is spelled later, away from the tick thread.
    Value(Value),
}

impl Written {
    pub(crate) fn json(value: &serde_json::Value) -> Self {
        const EXACT: f64 = (1_u64 << 53) as f64;
        match value.as_f64().filter(|number| value.is_f64() || number.abs() < EXACT) {
            Some(number) => Self::Number(number),
            None => Self::Json(shortened(value.to_string())),
        }
    }

    pub(super) fn spell(&mut self) {
        match self {
            Self::Value(Value::Real(real)) if !real.is_finite() => {
                *self = Self::Json(real.to_string());
            }
            Self::Value(value) => *self = Self::json(&value.to_json()),
            _ => {}
        }
    }

    pub(super) fn into_event(mut self, entry: u32) -> What {
        self.spell();
        match self {
            Self::Unset => What::Unset { entry },
            Self::Number(value) => What::Number { entry, value },
            Self::Json(text) => What::Json { entry, text: Some(Arc::new(text)) },
            Self::NotCopied | Self::Value(_) => What::Json { entry, text: None },
        }
    }
}

pub(super) fn shortened(mut text: String) -> String {
    if text.len() > TEXT_LEN {
        text.truncate(text.floor_char_boundary(TEXT_LEN));
        text.push('…');
        text.shrink_to_fit();
    }
    text
}

impl Event {
    /// The entry that it writes.
    pub(super) fn entry(&self) -> Option<u32> {
        match self.what {
            What::Number { entry, .. } | What::Json { entry, .. } | What::Unset { entry } => {
                Some(entry)
            }
            _ => None,
        }
    }

    /// One list, with five items for each event: the time since the one before, the node, the
    /// kind, a number and a value.
    pub(crate) fn serialize_all<S: Serializer>(events: &[Self], out: S) -> Result<S::Ok, S::Error> {
        let mut list = out.serialize_seq(Some(5 * events.len()))?;
        let mut before = 0;
        for Self { time, node, what } in events {
            let (kind, number) = match *what {
                What::Status { code, cause } => (code, cause),
                What::Halt { cause, .. } => (20, cause),
                What::Also { cause } => (21, cause),
                What::Reason(_) => (22, 0),
                What::Guard(_) => (23, 0),
                What::Number { entry, .. } | What::Json { entry, .. } | What::Unset { entry } => {
                    (24, entry)
                }
                What::Remark(_) => (25, 0),
            };
            list.serialize_element(&(*time as i64).wrapping_sub(before))?;
            before = *time as i64;
            list.serialize_element(&(*node as i32))?;
            list.serialize_element(&kind)?;
            list.serialize_element(&number)?;
            match what {
                What::Status { .. } | What::Also { .. } => list.serialize_element(&0),
                What::Halt { child, .. } => list.serialize_element(child),
                What::Reason(text) | What::Remark(text) | What::Json { text: Some(text), .. } => {
                    list.serialize_element(text.as_str())
                }
                What::Guard(guard) => list.serialize_element(GUARDS[usize::from(*guard)]),
                What::Number { value, .. } => list.serialize_element(value),
                What::Json { text: None, .. } => list.serialize_element(&false),
                What::Unset { .. } => list.serialize_element(&()),
            }?;
        }
        list.end()
    }
}
