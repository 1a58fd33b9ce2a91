//! The nodes that work on goals.

use std::sync::Arc;

use serde::Deserialize;
use tickwood::{Context, Json, PortValue, Result, Status, Value};
use tickwood_nav2::Distro;

use super::table::{BASE_FRAME, GLOBAL_FRAME, Nodes};
use crate::io::Io;
use crate::ports::{Kind, PortRow, input, output};
use crate::{Goals, PoseStamped};

pub(super) const GOAL: PortRow =
    input("goal", Kind::Pose, "The goal to watch, if not `{goal}`.").only("jkl");
pub(super) const GOALS: PortRow =
    input("goals", Kind::Goals, "The goals to watch, if not `{goals}`.").only("jkl");

#[rustfmt::skip]
pub(super) fn add_to(nodes: &mut Nodes) {
    use Kind::{Goals, Int, Message, Pose, Real};
    let given = input("input_goals", Goals, "The goals.");
    let made = output("output_goals", Goals, "The new goals.");
    nodes.action(("RemovePassedGoals", "hjkl", "Drops the leading goals that the robot is near, but never the last.", &[
        given, made, GLOBAL_FRAME.only("hj"), BASE_FRAME, Statuses::INPUT, Statuses::OUTPUT,
        input("radius", Real, "How near counts as passed, in metres.").or("0.5"),
    ]), remove_passed);
    nodes.action(("AppendGoalPoseToGoals", "kl", "Adds a pose to the end of the goals.", &[
        given, made, input("goal_pose", Pose, "The pose to add."),
    ]), append);
    nodes.action(("GetNextFewGoals", "kl", "Takes the first goals, and fails if there is none.", &[
        given, made, input("num_goals", Int, "How many to take."),
    ]), take_few);
    nodes.action(("ExtractRouteNodesAsGoals", "kl", "Makes a goal of each node of a route.", &[
        input("route", Message("nav2_msgs::msg::Route"), "The route."),
        output("goals", Goals, "Its nodes."),
    ]), extract);
    nodes.action(("GetCurrentPose", "jkl", "Gives the robot's latest pose.", &[
        GLOBAL_FRAME, BASE_FRAME, output("current_pose", Pose, "The pose."),
    ]), |io: &Io, cx: &mut Context| match io.robot(cx)? {
        Some(pose) => io.set_message("current_pose", cx, pose).map(|()| true),
        None => Ok(false),
    });
    nodes.condition(("GoalReached", "hjkl", "Succeeds if the robot is within 0.25 m of the goal.", &[
        input("goal", Pose, "The goal."), GLOBAL_FRAME.only("hj"), BASE_FRAME,
    ]), is_reached);
    let mut seen = Seen::default();
    nodes.condition(("GoalUpdated", "hjkl", "Succeeds if the goal has changed since the node's last tick in this run.", &[
        GOAL, GOALS,
    ]), move |io: &Io, cx: &mut Context| Ok(seen.update(io, cx) && cx.status() != Status::Idle));
    let (mut seen, mut is_first) = (Seen::default(), true);
    nodes.condition(("GlobalUpdatedGoal", "hjkl", "Succeeds on its first tick ever, and whenever the goal has changed since its last.", &[
        GOAL, GOALS,
    ]), move |io: &Io, cx: &mut Context| Ok(seen.update(io, cx) | std::mem::take(&mut is_first)));
}

/// The goal and the goals as a node last saw them.
#[derive(Clone, Default)]
pub(super) struct Seen(pub(super) [Json; 2]);

impl Seen {
    /// Looks again, and tells whether they have changed.
    pub(super) fn update(&mut self, io: &Io, cx: &Context) -> bool {
        let look = |name| io.raw_or_entry(name, cx).map_or(Json::Null, Value::to_json);
        let before = std::mem::replace(&mut self.0, ["goal", "goals"].map(look));
        before != self.0
    }
}

/// What has become of each waypoint, if the tree keeps track of that.
pub(crate) struct Statuses(Option<Json>);

impl Statuses {
    const KIND: Kind = Kind::Message("std::vector<nav2_msgs::msg::WaypointStatus>");
    pub(crate) const INPUT: PortRow =
        input("input_waypoint_statuses", Self::KIND, "Each waypoint's state.").field("").only("kl");
    pub(crate) const OUTPUT: PortRow =
        output("output_waypoint_statuses", Self::KIND, "The new states.").only("kl");
    const PENDING: u8 = 0;
    const COMPLETED: u8 = 1;
    pub(crate) const SKIPPED: u8 = 2;

    pub(crate) fn read(io: &Io, cx: &Context) -> Result<Self> {
        io.json(Self::INPUT.name, cx).map(Self)
    }

    /// Marks the first pending waypoint at `goal`. It is a failure if there is none.
    pub(crate) fn mark(&mut self, goal: &PoseStamped, status: u8) -> bool {
        let Some(statuses) = &mut self.0 else { return true };
        let found = statuses.as_array_mut().into_iter().flatten().find(|it| {
            it["waypoint_status"] == Self::PENDING
                && PoseStamped::deserialize(&it["waypoint_pose"]).is_ok_and(|pose| pose == *goal)
        });
        found.map(|it| it["waypoint_status"] = status.into()).is_some()
    }

    pub(crate) fn write(self, io: &Io, cx: &mut Context) -> Result<()> {
        io.set(Self::OUTPUT.name, cx, self.0.unwrap_or(Json::Array(Vec::new())))
    }
}

/// Humble takes a goal to be in the global frame. Later releases use the goal's own.
fn robot_beside(goal: &PoseStamped, io: &Io, cx: &Context) -> Result<Option<PoseStamped>> {
    match io.distro() {
        Distro::Humble => io.robot(cx),
        _ => io.robot_in(&goal.header.frame_id, cx),
    }
}

fn is_reached(io: &Io, cx: &mut Context) -> Result<bool> {
    let Some(goal) = io.message::<PoseStamped>("goal", cx)? else { return Ok(false) };
    let tolerance = io.stack.settings().goal_reached_tol;
    Ok(robot_beside(&goal, io, cx)?.is_some_and(|robot| robot.distance_to(&goal) <= tolerance))
}

fn remove_passed(io: &Io, cx: &mut Context) -> Result<bool> {
    let mut all = io.goals("input_goals", cx)?;
    if let Some((last, earlier)) = all.goals.split_last() {
        let first = earlier.first().unwrap_or(last);
        let Some(robot) = robot_beside(first, io, cx)? else { return Ok(false) };
        let (radius, mut statuses) = (io.real("radius", cx)?, Statuses::read(io, cx)?);
        let passed = earlier.iter().take_while(|goal| goal.distance_to(&robot) <= radius).count();
        if !all.goals.drain(..passed).all(|goal| statuses.mark(&goal, Statuses::COMPLETED)) {
            return Ok(false);
        }
        statuses.write(io, cx)?;
    }
    io.set_goals("output_goals", cx, all).map(|()| true)
}

fn append(io: &Io, cx: &mut Context) -> Result<bool> {
    let mut all = io.goals("input_goals", cx)?;
    all.goals.push(Arc::unwrap_or_clone(io.pose("goal_pose", cx)?));
    io.set_goals("output_goals", cx, all).map(|()| true)
}

fn take_few(io: &Io, cx: &mut Context) -> Result<bool> {
    let mut all = io.goals("input_goals", cx)?;
    if all.goals.is_empty() {
        return Ok(false);
    }
    all.goals.truncate(io.get::<u32>("num_goals", cx)? as usize);
    io.set_goals("output_goals", cx, all).map(|()| true)
}

fn extract(io: &Io, cx: &mut Context) -> Result<bool> {
    let route = io.json("route", cx)?.unwrap_or_default();
    let mut all = Goals {
        header: Deserialize::deserialize(&route["header"]).unwrap_or_default(),
        goals: Vec::new(),
    };
    for node in route["nodes"].as_array().into_iter().flatten() {
        let [x, y] = ["x", "y"].map(|axis| node["position"][axis].as_f64().unwrap_or(0.0));
        let pose = PoseStamped::planar("", x, y, 0.0).pose;
        all.goals.push(PoseStamped { header: all.header.clone(), pose });
    }
    if all.goals.is_empty() {
        return Ok(false);
    }
    io.set_goals("goals", cx, all).map(|()| true)
}
