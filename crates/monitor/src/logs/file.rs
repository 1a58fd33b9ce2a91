//! A log that was read back.

use std::time::{Duration, SystemTime};

use tickwood::Status;

use crate::transition::from_code;
use crate::{Outline, Transition};

/// The contents of a `.btlog` or `.db3` file, written by tickwood or by BehaviorTree.CPP 4.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LogFile {
    /// The tree.
    pub outline: Outline,
    /// When the log starts. A `.db3` starts at its first transition, and may have none.
    pub started: Option<SystemTime>,
    /// Every transition, in order.
    pub transitions: Vec<Transition>,
    /// Whether its end is missing, as after a crash: the last record is partial or damaged, or a
    /// `.db3` was never closed and stops in mid-run.
    pub truncated: bool,
    /// How many sessions the file holds. Only a `.db3` can hold more than one.
    pub sessions: usize,
}

impl LogFile {
    pub(super) fn new(outline: Outline, started: Option<SystemTime>) -> Self {
        Self { outline, started, transitions: Vec::new(), truncated: false, sessions: 1 }
    }

    /// Takes records of time, uid and status code, up to the first that makes no sense.
    pub(super) fn extend(&mut self, records: impl Iterator<Item = Option<(Duration, u32, u8)>>) {
        let mut statuses = vec![Status::Idle; self.outline.nodes.len()];
        for record in records {
            let transition = record.and_then(|(time, uid, code)| {
                let to = from_code(code)?;
                let from = std::mem::replace(&mut statuses[self.outline.index_of(uid)?], to);
                Some(Transition { time, uid, from, to })
            });
            self.transitions.extend(transition);
            if transition.is_none() {
                self.truncated = true;
                return;
            }
        }
    }
}

/// The index of the wanted session, or else of the last.
pub(super) fn choose_session(wanted: Option<usize>, sessions: usize) -> Result<usize, String> {
    match wanted.unwrap_or(sessions) {
        _ if sessions == 0 => Err("the log holds no tree".to_owned()),
        number if (1..=sessions).contains(&number) => Ok(number - 1),
        number => Err(format!("there is no session {number}; the log has {sessions}")),
    }
}
