//! The topic `behavior_tree_log`.

use std::time::Duration;

use serde::Serialize;
use tickwood::{Blackboard, Error, Observer, Result, Status, Transition};
use tickwood_nav2_ros::Stack;
use tickwood_transport::msgs::Time;
use tickwood_transport::{Bus, Publisher, Qos};

#[derive(Clone, Serialize)]
#[serde(untagged)]
enum Change {
    /// Humble's, which has no UID.
    Named(Time, String, String, String),
    Numbered(Time, String, u16, String, String),
}

/// Publishes each tick's transitions, if it has any.
#[derive(Clone)]
pub(super) struct TreeLog {
    bus: Bus,
    publisher: Publisher<(Time, Vec<Change>)>,
    has_uids: bool,
    logs_idle: bool,
    changes: Vec<Change>,
}

impl TreeLog {
    pub(super) fn new(stack: &Stack, logs_idle: bool) -> Result<Self> {
        let [change] = stack.layouts("nav2_msgs/msg/BehaviorTreeStatusChange")?;
        let (bus, has_uids) = (stack.bus().clone(), change.empty().get("uid").is_some());
        let ros_type = "nav2_msgs/msg/BehaviorTreeLog";
        let publisher = bus.publisher_as("behavior_tree_log", ros_type, Qos::DEFAULT.unhurried());
        let publisher = publisher.map_err(Error::other)?;
        Ok(Self { bus, publisher, has_uids, logs_idle, changes: Vec::new() })
    }

    fn flush(&mut self) {
        let changes = std::mem::take(&mut self.changes);
        if !changes.is_empty()
            && let Err(why) = self.publisher.publish(&(self.bus.now().into(), changes))
        {
            log::debug!("a message of `behavior_tree_log` was not sent: {why}");
        }
    }
}

impl Observer for TreeLog {
    fn transition(&mut self, &Transition { node, from, to, .. }: &Transition<'_>) {
        if self.logs_idle || to != Status::Idle {
            let (time, name) = (self.bus.now().into(), node.name().to_owned());
            let (from, to) = (from.to_string(), to.to_string());
            self.changes.push(match self.has_uids {
                true => Change::Numbered(time, name, node.uid().get() as u16, from, to),
                false => Change::Named(time, name, from, to),
            });
        }
    }

    fn tick_ended(&mut self, _: Result<Status, &Error>, _: &Blackboard) {
        self.flush();
    }

    fn halted(&mut self, _: Duration, _: &Blackboard) {
        self.flush();
    }
}
