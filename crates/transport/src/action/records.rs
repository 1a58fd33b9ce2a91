//! What a client knows of its goals, and which requests that makes due.

use std::collections::{BTreeMap, VecDeque};
use std::task::Waker;

use super::{Ended, GoalError, GoalId, Stage};
use crate::cdr::Body;
use crate::commands::Moment;
use crate::{Availability, Guard};

/// How many goals of a lost server are remembered, to be cancelled should it come back.
const MAX_ORPHANS: usize = 64;

pub(super) type Outcome = Result<Ended<Body>, GoalError>;

#[derive(Default)]
pub(super) struct State {
    pub(super) last_key: u64,
    pub(super) last_added: Moment,
    /// Whether a goal was inherited, and none has been added since.
    pub(super) is_resuming: bool,
    /// In the order of sending.
    pub(super) goals: BTreeMap<u64, Record>,
    /// Each with whether a request to cancel it is due.
    pub(super) orphans: VecDeque<(GoalId, bool)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cancel {
    Unwanted,
    Wanted,
    Sent,
    Refused,
}

pub(super) struct Record {
    pub(super) id: GoalId,
    pub(super) stage: Stage,
    pub(super) cancel: Cancel,
    /// Empty once sent.
    request: Vec<u8>,
    /// Whether a later goal has given up waiting for it to stop. It then holds up no other.
    pub(super) is_overdue: bool,
    pub(super) is_clean_up: bool,
    /// An earlier process sent it, so its server may have yet to be found.
    is_inherited: bool,
    is_result_requested: bool,
    pub(super) is_abandoned: bool,
    pub(super) feedback: Option<Body>,
    pub(super) outcome: Option<Outcome>,
    pub(super) waker: Option<Waker>,
    pub(super) has_news: bool,
    pub(super) calls: Vec<Guard>,
}

impl Record {
    pub(super) fn new(id: GoalId, request: Vec<u8>) -> Self {
        Self {
            id,
            stage: Stage::WaitServer,
            cancel: Cancel::Unwanted,
            request,
            is_overdue: false,
            is_clean_up: false,
            is_inherited: false,
            is_result_requested: false,
            is_abandoned: false,
            feedback: None,
            outcome: None,
            waker: None,
            has_news: false,
            calls: Vec::new(),
        }
    }

    pub(super) fn inherited(id: GoalId) -> Self {
        let (stage, cancel) = (Stage::WaitResult, Cancel::Wanted);
        Self { stage, cancel, is_inherited: true, is_abandoned: true, ..Self::new(id, Vec::new()) }
    }

    pub(super) fn is_live(&self) -> bool {
        matches!(self.stage, Stage::WaitGoal | Stage::WaitResult)
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.is_live() && !self.is_overdue && matches!(self.cancel, Cancel::Wanted | Cancel::Sent)
    }

    pub(super) fn accept(&mut self) {
        if self.stage == Stage::WaitGoal {
            (self.stage, self.has_news) = (Stage::WaitResult, true);
        }
    }

    pub(super) fn end(&mut self, outcome: Outcome) {
        if self.stage != Stage::Done {
            (self.stage, self.has_news) = (Stage::Done, true);
            self.outcome.get_or_insert(outcome);
        }
    }

    pub(super) fn want_cancel(&mut self) {
        if self.stage == Stage::WaitServer {
            self.end(Err(GoalError::Withdrawn));
        } else if self.cancel != Cancel::Sent {
            self.cancel = Cancel::Wanted;
        }
    }
}

pub(super) enum Request {
    Goal(u64, Vec<u8>),
    Result(u64, GoalId),
    Cancel(u64, GoalId),
    CancelOrphan(GoalId),
}

impl State {
    pub(super) fn take_due(&mut self, server: &Availability) -> Vec<Request> {
        let mut due = Vec::new();
        if *server == Availability::Ready {
            let orphans = self
                .orphans
                .iter_mut()
                .filter_map(|(id, is_due)| std::mem::take(is_due).then_some(*id));
            due.extend(orphans.map(Request::CancelOrphan));
        }
        let mut is_any_stopping = false;
        for (&key, goal) in &mut self.goals {
            match (goal.stage, server) {
                (Stage::WaitServer, Availability::Mismatch(reason)) => {
                    goal.end(Err(GoalError::Mismatch(reason.clone())));
                }
                (Stage::WaitServer, Availability::Ready) if !is_any_stopping => {
                    (goal.stage, goal.has_news) = (Stage::WaitGoal, true);
                    due.push(Request::Goal(key, std::mem::take(&mut goal.request)));
                }
                (Stage::WaitResult, _) if !goal.is_inherited || *server == Availability::Ready => {
                    if goal.cancel == Cancel::Wanted {
                        goal.cancel = Cancel::Sent;
                        due.push(Request::Cancel(key, goal.id));
                    }
                    if !std::mem::replace(&mut goal.is_result_requested, true) {
                        due.push(Request::Result(key, goal.id));
                    }
                }
                _ => {}
            }
            is_any_stopping |= goal.is_stopping();
        }
        due
    }

    pub(super) fn lose(&mut self, key: u64, reason: String) {
        let Some(goal) = self.goals.get_mut(&key).filter(|goal| goal.is_live()) else { return };
        goal.end(Err(GoalError::Lost(reason)));
        if self.orphans.len() == MAX_ORPHANS {
            self.orphans.pop_front();
        }
        self.orphans.push_back((goal.id, true));
    }
}
