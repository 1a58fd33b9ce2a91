//! The decorators, most of which decide when to plan again.

use std::sync::Arc;
use std::time::Duration;

use tickwood::{Child, Context, Decorator, Definition, Error, Result, State, Status};
use tickwood_nav2::Distro;
use tickwood_transport::msgs::Time;

use super::goals::{GOAL, GOALS, Seen};
use super::table::{BASE_FRAME, GLOBAL_FRAME, Nodes, Row};
use crate::data::Data;
use crate::io::Io;
use crate::ports::{Kind, input, output};
use crate::topic::Latest;
use crate::{Goals, Path, PoseStamped};

fn add<'a, D: Decorator>(
    nodes: &'a mut Nodes,
    row: Row<'_>,
    build: fn(Io) -> Result<D>,
) -> Option<&'a mut Definition> {
    nodes.add(row, |ports, bind| Definition::try_decorator(ports, move |it| build(bind(it)?)))
}

#[rustfmt::skip]
pub(super) fn add_to(nodes: &mut Nodes) {
    use Kind::{Pose, Real};
    add(nodes, ("DistanceController", "hjkl", "Runs its child again each time that the robot has moved a distance.", &[
        input("distance", Real, "The distance, in metres.").or("1.0"), GLOBAL_FRAME, BASE_FRAME,
    ]), |io| Ok(DistanceController { io, start: PoseStamped::default() }));
    add(nodes, ("SpeedController", "hjkl", "Runs its child again at a rate that grows with the robot's speed.", &[
        input("min_rate", Real, "The lowest rate, in Hz.").or("0.1"),
        input("max_rate", Real, "The highest rate, in Hz.").or("1.0"),
        input("min_speed", Real, "The speed for the lowest rate, in m/s.").or("0.0"),
        input("max_speed", Real, "The speed for the highest rate, in m/s.").or("0.5"),
        GOAL, GOALS,
    ]), |io| {
        io.stack.odometer()?;
        Ok(SpeedController { io, seen: Seen::default(), since: Duration::ZERO, period: 0.0 })
    });
    // With these defaults it reads nothing but its ports, even in Humble, and so can be verified.
    add(nodes, ("GoalUpdatedController", "hjkl", "Runs its child again whenever the goal changes.", &[
        GOAL.or("{goal}").only("hjkl"), GOALS.or("{goals}").only("hjkl"),
    ]), |io| Ok(GoalUpdatedController { io, seen: Seen::default() })).map(Definition::pure);
    add(nodes, ("PathLongerOnApproach", "hjkl", "Runs its child if the path grows much longer near the goal; else succeeds.", &[
        input("path", Kind::Path, "The path to watch."),
        input("prox_len", Real, "The old path's length below which the goal is near, in metres.").or("3.0"),
        input("length_factor", Real, "How many times longer the new path must be.").or("2.0"),
    ]), |io| Ok(PathLongerOnApproach { io, old: Arc::default() }));
    add(nodes, ("GoalUpdater", "hjkl", "Hands its child the goal, or a newer one from `goal_update`.", &[
        input("input_goal", Pose, "The original goal."),
        input("input_goals", Kind::Goals, "The original goals.").only("kl"),
        output("output_goal", Pose, "The newest goal."),
        output("output_goals", Kind::Goals, "The newest goals, perhaps from `goals_update`.").only("kl"),
    ]), GoalUpdater::new);
}

struct DistanceController {
    io: Io,
    start: PoseStamped,
}

impl Decorator for DistanceController {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        let starts = cx.status() == Status::Idle;
        let Some(robot) = self.io.robot(cx)? else {
            return child.halt(cx).map(|()| Status::Failure);
        };
        if starts {
            self.start = robot.clone();
        }
        cx.mark_running();
        let is_due = robot.distance_to(&self.start) >= self.io.real("distance", cx)?;
        if !(starts || is_due || child.status() == Status::Running) {
            return Ok(Status::Running);
        }
        let status = child.tick(cx)?;
        if status == Status::Success {
            self.start = robot;
        }
        Ok(status)
    }
}

struct SpeedController {
    io: Io,
    seen: Seen,
    since: Duration,
    period: f64,
}

impl Decorator for SpeedController {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        let (least, most) = (self.io.real("min_rate", cx)?, self.io.real("max_rate", cx)?);
        if !(least > 0.0 && most > 0.0) {
            return Err(Error::other("`min_rate` and `max_rate` must be above 0"));
        }
        let starts = self.seen.update(&self.io, cx) || cx.status() == Status::Idle;
        if starts {
            (self.since, self.period) = (cx.now(), 1.0 / most);
        }
        cx.mark_running();
        let is_due = cx.now().saturating_sub(self.since).as_secs_f64() >= self.period;
        if is_due {
            let (slow, fast) = (self.io.real("min_speed", cx)?, self.io.real("max_speed", cx)?);
            let share = (self.io.stack.odometer()?.smoothed_speed() - slow) / (fast - slow);
            let rate = (least + share * (most - least)).min(most).max(least);
            (self.since, self.period) = (cx.now(), 1.0 / rate);
        }
        let runs = starts || is_due || child.status() == Status::Running;
        if runs { child.tick(cx) } else { Ok(Status::Running) }
    }
}

struct GoalUpdatedController {
    io: Io,
    seen: Seen,
}

impl Decorator for GoalUpdatedController {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        let is_due = self.seen.update(&self.io, cx) || cx.status() == Status::Idle;
        cx.mark_running();
        if is_due || child.status() == Status::Running {
            child.tick(cx)
        } else {
            Ok(Status::Running)
        }
    }

    fn state(&mut self, state: &mut State) {
        state.has_no_locals();
        self.seen.0.iter_mut().for_each(|seen| state.value(seen));
    }
}

struct PathLongerOnApproach {
    io: Io,
    old: Arc<Path>,
}

impl Decorator for PathLongerOnApproach {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        let (old, new) = (&self.old, self.io.path("path", cx)?);
        let ends = old.poses.last().zip(new.poses.last());
        let is_detour = ends.is_some_and(|(old, new)| old.pose == new.pose)
            && old.poses.len() != new.poses.len()
            && old.length_from(0) < self.io.real("prox_len", cx)?
            && new.length_from(0) > self.io.real("length_factor", cx)? * old.length_from(0);
        cx.mark_running();
        let status = if is_detour { child.tick(cx)? } else { Status::Success };
        if status.is_finished() {
            self.old = new;
            // Nav2 leaves a running child, such as a `Wait`, behind when the short path returns.
            child.halt(cx)?;
        }
        Ok(status)
    }
}

struct GoalUpdater {
    io: Io,
    goal: Latest<PoseStamped>,
    /// From Kilted on.
    goals: Option<Latest<Goals>>,
}

impl GoalUpdater {
    fn new(io: Io) -> Result<Self> {
        let settings = io.stack.settings();
        let goal = Latest::from_now_on(&io, &settings.goal_updater_topic, PoseStamped::NAME)?;
        let goals = (io.distro() >= Distro::Kilted)
            .then(|| Latest::from_now_on(&io, &settings.goals_updater_topic, Goals::NAME));
        Ok(Self { goal, goals: goals.transpose()?, io })
    }
}

impl Decorator for GoalUpdater {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        let io = &self.io;
        let replaces = |new: Time, old: Time| {
            new != Time::default() && (new > old || new == old && io.distro() >= Distro::Kilted)
        };
        let given = io.message::<PoseStamped>("input_goal", cx)?;
        let stamp = given.as_ref().map(|it| it.header.stamp).unwrap_or_default();
        let newer = self.goal.get(io, cx)?.filter(|new| replaces(new.header.stamp, stamp));
        if let Some(goal) = newer.or(given.map(Arc::unwrap_or_clone)) {
            io.set_message("output_goal", cx, goal)?;
        }
        if let Some(updates) = &mut self.goals {
            let given = io.goals("input_goals", cx)?;
            let counts = |new: &Goals| {
                !new.goals.is_empty() && replaces(new.header.stamp, given.header.stamp)
            };
            let newer = updates.get(io, cx)?.filter(counts);
            io.set_goals("output_goals", cx, newer.unwrap_or(given))?;
        }
        child.tick(cx)
    }
}
