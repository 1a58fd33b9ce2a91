//! What is printed when a run is over.

use std::collections::VecDeque;
use std::fmt::{self, Display, Formatter};

use tickwood::{Blackboard, Json, ScopeId};
use tickwood_motion::{GoalEnd, GoalReport, Pose};

const MAX_GOALS: usize = 1_000;
const MAX_VALUE_CHARS: usize = 200;

/// The latest goals, each with the robot's true pose at its end and the pose that it aimed for.
#[derive(Default)]
pub(super) struct Goals {
    latest: VecDeque<(GoalReport, Option<(Pose, Pose)>)>,
    earlier: u64,
}

impl Goals {
    pub(super) fn add(&mut self, report: GoalReport, poses: Option<(Pose, Pose)>) {
        if self.latest.len() == MAX_GOALS {
            self.latest.pop_front();
            self.earlier += 1;
        }
        self.latest.push_back((report, poses));
    }
}

impl Display for Goals {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.earlier > 0 {
            writeln!(f, "{} earlier goals are not listed", self.earlier)?;
        }
        if !self.latest.is_empty() {
            writeln!(f, "path      time  position error  yaw error  outcome")?;
        }
        for (GoalReport { path, duration, end, .. }, poses) in &self.latest {
            write!(f, "{path:4}  ")?;
            match poses.filter(|_| !matches!(end, GoalEnd::Rejected(_))) {
                Some((robot, aim)) => {
                    let (seconds, mm) = (duration.as_secs_f64(), robot.distance_to(aim) * 1e3);
                    let degrees = robot.turn_to(aim).abs().to_degrees();
                    writeln!(f, "{seconds:6.2} s  {mm:11.1} mm  {degrees:8.2}°  {end}")?;
                }
                None => writeln!(f, "{:>8}  {:>14}  {:>9}  {end}", "-", "-", "-")?,
            }
        }
        Ok(())
    }
}

/// A line for each entry of the main tree.
pub(super) fn entries(blackboard: &Blackboard) -> String {
    let line = |(key, value): (&String, &Json)| {
        let value = value.to_string();
        let cut = if value.chars().nth(MAX_VALUE_CHARS).is_some() { "…" } else { "" };
        format!("{} = {value:.MAX_VALUE_CHARS$}{cut}\n", key.escape_debug())
    };
    blackboard.to_json(ScopeId::ROOT).as_object().into_iter().flatten().map(line).collect()
}
