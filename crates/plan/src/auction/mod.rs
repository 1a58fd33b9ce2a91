//! Finds performers through PlanSys2's auction on `actions_hub`.

mod patience;
mod requester;

use std::time::Duration;

use tickwood_action::hub::{ActionExecution, ActionPerformerStatus, DEPTH};
use tickwood_transport::{Bus, Error, Inbox, Publisher, Qos};

pub use self::patience::Patience;
use self::requester::Requester;
use crate::performer::{Performers, Report, StepId};
use crate::plan::Step;

const POLL_PERIOD: Duration = Duration::from_millis(5);
/// A longer gap between polls is this process's own stall, which no performer is blamed for.
const LONGEST_GAP: Duration = Duration::from_millis(500);

/// Gives each step to the first PlanSys2 performer that bids for it, and to no other.
pub struct Auction {
    requester: Requester,
    hub: Publisher<ActionExecution>,
    news: Inbox<ActionExecution>,
    statuses: Inbox<ActionPerformerStatus>,
    last_poll: Duration,
    /// The time spent listening, by which all waits are measured.
    listened: Duration,
}

impl Auction {
    /// Joins the hub. Requests carry `node_name`.
    pub fn new(node_name: &str, bus: &Bus, patience: Patience) -> Result<Self, Error> {
        let qos = Qos::DEFAULT.with_depth(DEPTH);
        // A whole fleet writes to these, and a finish must not be pushed out by feedback.
        let deep = qos.with_depth(100 * DEPTH);
        Ok(Self {
            requester: Requester::new(node_name, patience),
            news: bus.inbox(ActionExecution::TOPIC, deep)?,
            statuses: bus.inbox(ActionPerformerStatus::TOPIC, deep)?,
            hub: bus.publisher(ActionExecution::TOPIC, qos)?,
            last_poll: Duration::ZERO,
            listened: Duration::ZERO,
        })
    }

    /// A message that cannot be sent is as one that is lost, which the time limits cover.
    fn flush(&mut self) {
        for message in self.requester.outbox.drain(..) {
            if let Err(error) = self.hub.publish(&message) {
                log::warn!("cannot publish on {}: {error}", ActionExecution::TOPIC);
            }
        }
    }
}

impl Performers for Auction {
    fn claim(&mut self, id: StepId, step: &Step, _now: Duration) -> bool {
        self.requester.claim(id, &step.call, self.listened)
    }

    fn start(&mut self, id: StepId, _step: &Step, _now: Duration) {
        self.requester.confirm(id, self.listened);
        self.flush();
    }

    fn cancel(&mut self, id: StepId, _now: Duration) {
        self.requester.cancel(id, self.listened);
        self.flush();
    }

    fn poll(&mut self, now: Duration, reports: &mut Vec<Report>) {
        self.listened += now.saturating_sub(self.last_poll).min(LONGEST_GAP);
        self.last_poll = now;
        while let Some(news) = self.news.take() {
            self.requester.hear(&news, self.listened);
        }
        while let Some(status) = self.statuses.take() {
            self.requester.hear_status(status, self.listened);
        }
        self.requester.watch(self.listened);
        self.requester.request(self.listened);
        self.flush();
        reports.append(&mut self.requester.reports);
    }

    fn next_poll(&self) -> Option<Duration> {
        Some(self.last_poll + POLL_PERIOD)
    }

    fn is_stopping(&self) -> bool {
        self.requester.is_stopping(self.listened)
    }
}
