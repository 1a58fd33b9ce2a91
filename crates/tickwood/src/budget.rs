//! Naming the synchronous nodes that hold up a tick.

use std::{collections::BTreeMap, time::Duration};

use crate::{Blackboard, Clock, NodeId, NodeInfo, Observer, RealClock, Status};

/// An [`Observer`] that names each synchronous node which takes more than a share of the tick
/// period. A node's first overrun is also a warning in the log.
pub struct TickBudget {
    limit: Duration,
    clock: Box<dyn Clock>,
    started: Option<Duration>,
    overruns: BTreeMap<(NodeId, String), Overrun>,
}

/// A node that went over its [`TickBudget`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Overrun {
    /// The node's path.
    pub path: String,
    /// How often.
    pub count: u64,
    /// Its longest tick.
    pub worst: Duration,
}

impl TickBudget {
    /// A budget of `share`, from 0 to 1, of `period`, in real time.
    pub fn new(period: Duration, share: f64) -> Self {
        let limit = Duration::try_from_secs_f64(period.as_secs_f64() * share.max(0.0))
            .unwrap_or(Duration::MAX);
        Self { limit, clock: Box::new(RealClock::new()), started: None, overruns: BTreeMap::new() }
    }

    /// Makes it measure by `clock`.
    #[must_use]
    pub fn with_clock(self, clock: impl Clock) -> Self {
        Self { clock: Box::new(clock), ..self }
    }

    /// The nodes that went over, in document order.
    pub fn overruns(&self) -> impl Iterator<Item = &Overrun> {
        self.overruns.values()
    }
}

impl Observer for TickBudget {
    fn outlasts_reload(&self) -> bool {
        true
    }

    fn follows_nodes(&self) -> bool {
        true
    }

    fn node_started(&mut self, node: NodeInfo<'_>, _: Status, _: &Blackboard) {
        self.started = node.is_synchronous().then(|| self.clock.now());
    }

    fn node_ended(&mut self, node: NodeInfo<'_>, _: Status, _: &Blackboard) {
        let Some(started) = self.started.take() else { return };
        let (taken, limit) = (self.clock.now().saturating_sub(started), self.limit);
        if taken > limit {
            let overrun = self.overruns.entry((node.uid(), node.path())).or_insert_with(|| {
                log::warn!(
                    "{}: `{}` took {taken:.1?}, over its budget of {limit:.1?}",
                    node.span(),
                    node.path()
                );
                Overrun { path: node.path(), count: 0, worst: taken }
            });
            (overrun.count, overrun.worst) = (overrun.count + 1, overrun.worst.max(taken));
        }
    }
}
