//! The requester's side of the protocol, as a state machine from messages to messages.
//!
//! A step is confirmed once, to one performer, and never offered again: the protocol cannot tell
//! a performer that did nothing from one that failed halfway or is cut off and still at work.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use tickwood_action::hub::{ActionExecution, ActionPerformerStatus, Kind};

use super::patience::Patience;
use crate::performer::{Report, StepId};
use crate::plan::Call;

/// How often an unanswered request or cancellation is repeated.
const REPEAT: Duration = Duration::from_millis(500);
/// How long to stay for a message that may be on its way: a late bid, or a finish that the
/// performer's status has overtaken.
const GRACE: Duration = Duration::from_millis(250);
/// A free performer that ignores requests for this long is taken to await an answer to a lost bid.
const STUCK: Duration = Duration::from_secs(2);
/// The most requests sent at once, so that they push no other message out of the topic's queue.
const BURST: usize = 16;

/// A step that has no performer yet.
struct Offer {
    call: Call,
    /// Since when no bid has come although none of our steps kept a candidate busy.
    since: Duration,
    next_request: Duration,
}

/// A performer's tie to a step.
struct Contract {
    /// `None` once the executor has stopped listening.
    step: Option<StepId>,
    call: Call,
    phase: Phase,
    /// The last sign that the performer is at work.
    heard: Duration,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// The bid is neither confirmed nor rejected.
    Held,
    Running,
    Cancelled {
        since: Duration,
        repeated: Duration,
        idle_since: Option<Duration>,
    },
}

#[derive(Default)]
pub(super) struct Requester {
    name: String,
    patience: Patience,
    offers: BTreeMap<StepId, Offer>,
    /// By the performer's name.
    contracts: BTreeMap<String, Contract>,
    /// When each call was last requested. Bids for other calls are another executor's business.
    requested: HashMap<Call, Duration>,
    last_request: Option<Duration>,
    /// The action of each performer that has lately said that it is free, and when.
    free: BTreeMap<String, (String, Duration)>,
    /// What each performer was doing when it fell silent.
    lost: HashMap<String, Call>,
    pub(super) outbox: Vec<ActionExecution>,
    pub(super) reports: Vec<Report>,
}

fn message(kind: Kind, node: &str, call: &Call) -> ActionExecution {
    ActionExecution::new(kind, node, call.action(), call.arguments())
}

impl Requester {
    pub(super) fn new(name: &str, patience: Patience) -> Self {
        Self { name: name.to_owned(), patience, ..Self::default() }
    }

    /// Offers the step unless that is under way, and says whether a bid is in hand.
    pub(super) fn claim(&mut self, step: StepId, call: &Call, now: Duration) -> bool {
        if self.contracts.values().any(|contract| contract.step == Some(step)) {
            return true;
        }
        let offer = || Offer { call: call.clone(), since: now, next_request: now };
        self.offers.entry(step).or_insert_with(offer);
        false
    }

    pub(super) fn confirm(&mut self, step: StepId, now: Duration) {
        for (performer, contract) in &mut self.contracts {
            if contract.step == Some(step) && contract.phase == Phase::Held {
                (contract.phase, contract.heard) = (Phase::Running, now);
                self.outbox.push(message(Kind::Confirm, performer, &contract.call));
            }
        }
    }

    pub(super) fn cancel(&mut self, step: StepId, now: Duration) {
        self.offers.remove(&step);
        self.contracts.retain(|performer, contract| {
            if contract.step != Some(step) {
                return true;
            }
            let held = contract.phase == Phase::Held;
            let kind = if held { Kind::Reject } else { Kind::Cancel };
            self.outbox.push(message(kind, performer, &contract.call));
            contract.phase = Phase::Cancelled { since: now, repeated: now, idle_since: None };
            !held
        });
    }

    pub(super) fn is_stopping(&self, now: Duration) -> bool {
        let awaited = |contract: &Contract| {
            contract.step.is_some() && matches!(contract.phase, Phase::Cancelled { .. })
        };
        self.contracts.values().any(awaited) || self.last_request.is_some_and(|at| now < at + GRACE)
    }

    pub(super) fn hear(&mut self, news: &ActionExecution, now: Duration) {
        let (performer, call) = (&news.node_id, Call::new(&news.action, &news.arguments));
        match news.kind {
            Kind::Response if self.requested.contains_key(&call) => self.bid(performer, call, now),
            Kind::Feedback | Kind::Finish => self.account(news, &call, now),
            _ => {}
        }
    }

    fn bid(&mut self, performer: &str, call: Call, now: Duration) {
        match self.contracts.get(performer) {
            // A rejection names no bid, so it would withdraw the one in hand.
            Some(contract) if contract.phase == Phase::Held => return,
            Some(_) => return self.outbox.push(message(Kind::Reject, performer, &call)),
            None => {}
        }
        let winner = self.offers.extract_if(.., |_, offer| offer.call == call).next();
        let Some((step, _)) = winner else {
            self.outbox.push(message(Kind::Reject, performer, &call));
            return self.hasten(call.action(), now);
        };
        self.lost.remove(performer);
        self.reports.push(Report::Assigned(step, performer.to_owned()));
        let contract = Contract { step: Some(step), call, phase: Phase::Held, heard: now };
        self.contracts.insert(performer.to_owned(), contract);
    }

    fn account(&mut self, news: &ActionExecution, call: &Call, now: Duration) {
        let performer = &news.node_id;
        if self.lost.get(performer) == Some(call) {
            self.recall(performer, now);
        }
        let at_work = |held: &&mut Contract| held.call == *call && held.phase != Phase::Held;
        let Some(contract) = self.contracts.get_mut(performer).filter(at_work) else {
            return;
        };
        contract.heard = now;
        let (step, running) = (contract.step, contract.phase == Phase::Running);
        if news.kind == Kind::Finish {
            self.contracts.remove(performer);
            self.hasten(call.action(), now);
        }
        let (who, status) = (performer.escape_debug(), news.status.escape_debug());
        self.reports.push(match (step, news.kind) {
            (Some(step), Kind::Finish) if news.success => Report::Succeeded(step),
            (None, Kind::Finish) if news.success => {
                return log::warn!("{who} finished {call} late, and the state does not show it");
            }
            (Some(step), Kind::Finish) if running => {
                let colon = if news.status.is_empty() { "" } else { ": " };
                Report::Failed(step, format!("{who} reports failure{colon}{status}"))
            }
            (Some(step), _) if running => Report::Progress(step, news.completion.clamp(0.0, 1.0)),
            _ => return,
        });
    }

    /// A performer that was given up for dead is back, and must not go on.
    fn recall(&mut self, performer: &str, now: Duration) {
        let Some(call) = self.lost.remove(performer) else { return };
        self.outbox.push(message(Kind::Cancel, performer, &call));
        let phase = Phase::Cancelled { since: now, repeated: now, idle_since: None };
        let contract = Contract { step: None, call, phase, heard: now };
        self.contracts.insert(performer.to_owned(), contract);
    }

    /// Only `RUNNING` is a sign of life: a performer that has restarted is alive, but its step is not.
    pub(super) fn hear_status(&mut self, status: ActionPerformerStatus, now: Duration) {
        let running = status.state == ActionPerformerStatus::RUNNING;
        if running {
            self.recall(&status.node_name, now);
        } else {
            self.lost.remove(&status.node_name);
        }
        if let Some(contract) = self.contracts.get_mut(&status.node_name) {
            if running {
                contract.heard = now;
            }
            if let Phase::Cancelled { idle_since, .. } = &mut contract.phase {
                *idle_since = (!running).then(|| idle_since.unwrap_or(now));
            }
        }
        if status.state == ActionPerformerStatus::READY {
            self.free.insert(status.node_name, (status.action, now));
        } else {
            self.free.remove(&status.node_name);
        }
    }

    /// A performer of `action` has come free, and has ignored the requests so far.
    fn hasten(&mut self, action: &str, now: Duration) {
        let waiting = self.offers.values_mut().filter(|offer| offer.call.action() == action);
        waiting.for_each(|offer| offer.next_request = now);
    }

    /// Acts on the time limits.
    pub(super) fn watch(&mut self, now: Duration) {
        let silence = self.patience.silence;
        self.requested.retain(|_, at| now - *at < silence.max(STUCK));
        self.free.retain(|_, (_, at)| now - *at < STUCK);
        self.contracts.retain(|performer, Contract { step, call, phase, heard }| {
            let who = performer.escape_debug();
            match phase {
                Phase::Held => {}
                Phase::Cancelled { idle_since: Some(since), .. } => return now < *since + GRACE,
                _ if now - *heard >= silence => {
                    self.outbox.push(message(Kind::Cancel, performer, call));
                    self.lost.insert(performer.clone(), call.clone());
                    let reason = format!("{who} has shown no sign of work for {silence:?}");
                    match step.filter(|_| *phase == Phase::Running) {
                        Some(step) => self.reports.push(Report::Failed(step, reason)),
                        None => log::warn!("{call} is cancelled, but {reason}"),
                    }
                    return false;
                }
                Phase::Running => {}
                Phase::Cancelled { since, repeated, .. } => {
                    if now >= *repeated + REPEAT {
                        *repeated = now;
                        self.outbox.push(message(Kind::Cancel, performer, call));
                    }
                    if now - *since >= silence && step.take().is_some() {
                        log::warn!("{call} is cancelled, but {who} is still at work");
                    }
                }
            }
            true
        });
        self.expire_offers(now);
    }

    fn expire_offers(&mut self, now: Duration) {
        let running = self.contracts.values().filter(|contract| contract.phase == Phase::Running);
        let busy: BTreeSet<_> = running.map(|contract| contract.call.action()).collect();
        let limit = self.patience.bid;
        self.offers.retain(|&step, Offer { call, since, .. }| {
            if busy.contains(call.action()) {
                *since = now;
            }
            if now - *since < limit {
                return true;
            }
            let reason = match unstopped(&self.contracts, call) {
                Some(who) => format!("{} has not stopped its earlier run", who.escape_debug()),
                None => format!("no performer of `{}` bid within {limit:?}", call.action()),
            };
            self.reports.push(Report::Failed(step, reason));
            false
        });
    }

    /// Sends the requests that are due.
    pub(super) fn request(&mut self, now: Duration) {
        let due = self.offers.values_mut().filter(|offer| {
            offer.next_request <= now && unstopped(&self.contracts, &offer.call).is_none()
        });
        for Offer { call, since, next_request } in due.take(BURST) {
            // PlanSys2's performers wait for ever for the answer to a bid, even to one that was
            // sent before they had discovered us, or to an executor that has gone.
            let stuck = self.free.extract_if(.., |performer, (action, _)| {
                now - *since >= STUCK
                    && action == call.action()
                    && !self.contracts.contains_key(performer)
            });
            self.outbox.extend(stuck.map(|(performer, _)| message(Kind::Reject, &performer, call)));
            self.outbox.push(message(Kind::Request, &self.name, call));
            self.requested.insert(call.clone(), now);
            (*next_request, self.last_request) = (now + REPEAT, Some(now));
        }
    }
}

/// The performer that may still be doing `call` although it was cancelled.
fn unstopped<'a>(contracts: &'a BTreeMap<String, Contract>, call: &Call) -> Option<&'a String> {
    let mut same = contracts.iter().filter(|(_, contract)| contract.call == *call);
    same.find(|(_, contract)| matches!(contract.phase, Phase::Cancelled { .. })).map(|(who, _)| who)
}
