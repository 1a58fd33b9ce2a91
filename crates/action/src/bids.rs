//! A performer's offers that nobody has answered yet.

use std::collections::VecDeque;
use std::time::Duration;

use crate::hub::ActionExecution;

/// How long a bid keeps a performer from making another. Requests are repeated every second.
const HOLD: Duration = Duration::from_secs(3);
/// How many expired bids are remembered, so that a slow executor still gets an answer.
const REMEMBERED: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct Bids {
    /// The newest is last.
    open: VecDeque<ActionExecution>,
    held_until: Option<Duration>,
}

impl Bids {
    /// Records a bid, unless an earlier one still holds.
    pub(crate) fn place(&mut self, request: &ActionExecution, now: Duration) -> bool {
        if self.held_until.is_some_and(|until| now < until) {
            return false;
        }
        self.close(request);
        if self.open.len() == REMEMBERED {
            self.open.pop_front();
        }
        self.open.push_back(request.clone());
        self.held_until = Some(now.saturating_add(HOLD));
        true
    }

    /// Forgets the bid that `answer` is about, and says whether there was one.
    pub(crate) fn close(&mut self, answer: &ActionExecution) -> bool {
        let Some(index) =
            self.open.iter().position(|bid| answer.is_about(&bid.action, &bid.arguments))
        else {
            return false;
        };
        if index + 1 == self.open.len() {
            self.release();
        }
        self.open.remove(index);
        true
    }

    /// Lets the next request get a bid.
    pub(crate) fn release(&mut self) {
        self.held_until = None;
    }
}
