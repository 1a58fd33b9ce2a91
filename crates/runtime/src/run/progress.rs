//! One line on a terminal: the time, the pose and the running leaves.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use tickwood::{NodeInfo, Status, Tree};
use tickwood_motion::Pose;

use crate::console;

const REDRAW: Duration = Duration::from_millis(100);
/// A line that wraps could not be redrawn.
const WIDTH: usize = 79;

/// Dropping it erases the line.
pub(super) struct Progress {
    /// `None` where standard error is no terminal.
    due: Option<Instant>,
}

impl Progress {
    pub(super) fn new() -> Self {
        Self { due: io::stderr().is_terminal().then(Instant::now) }
    }

    pub(super) fn show(&mut self, tree: &mut Tree, pose: Option<Pose>) {
        if self.due.is_none_or(|due| Instant::now() < due) {
            return;
        }
        self.due = Some(Instant::now() + REDRAW);
        let mut line = format!("{:7.1} s  ", tree.clock().now().as_secs_f64());
        if let Some(Pose { x, y, theta }) = pose {
            line += &format!("x {x:6.2}  y {y:6.2}  yaw {:4.0}°  ", theta.to_degrees());
        }
        line += &Vec::from_iter(running_leaves(tree).map(NodeInfo::name).take(WIDTH)).join(", ");
        console::redraw(&line.chars().filter(|c| !c.is_control()).take(WIDTH).collect::<String>());
    }
}

pub(super) fn running_leaves(tree: &mut Tree) -> impl Iterator<Item = NodeInfo<'_>> {
    let statuses = tree.statuses();
    tree.blueprint()
        .nodes()
        .filter(move |it| it.is_leaf() && statuses[it.uid().index()] == Status::Running)
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.due.is_some() {
            console::redraw("");
        }
    }
}
