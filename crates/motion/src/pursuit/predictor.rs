//! Latency compensation.

use std::collections::VecDeque;

use crate::{Pose, Velocity};

/// The commands that the measured pose does not show yet.
///
/// Predicting from the last command alone feeds it back into the next one, which then reverses
/// every period near the goal. Integrating all commands under way does not.
#[derive(Default)]
pub(super) struct Predictor {
    /// Each command with the time at which it was sent, oldest first.
    sent: VecDeque<(f64, Velocity)>,
}

impl Predictor {
    pub(super) fn record(&mut self, now: f64, command: Velocity) {
        if self.last() != command {
            self.sent.push_back((now, command));
        }
    }

    pub(super) fn last(&self) -> Velocity {
        self.sent.back().map_or(Velocity::ZERO, |&(_, command)| command)
    }

    /// Where the commands sent between `since` and `now` lead from `pose`.
    pub(super) fn predict(&mut self, mut pose: Pose, since: f64, now: f64) -> Pose {
        while self.sent.get(1).is_some_and(|&(sent_at, _)| sent_at <= since) {
            self.sent.pop_front();
        }
        let ends = self.sent.iter().skip(1).map(|&(sent_at, _)| sent_at).chain([now]);
        for (&(start, command), end) in self.sent.iter().zip(ends) {
            pose = pose.advanced(command, (end - start.max(since)).max(0.0));
        }
        pose
    }
}
