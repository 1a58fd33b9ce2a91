//! The decorators, most of which decide when to plan again.

use std::sync::Arc;
use std::time::Duration;

use tickwood::{Child, Context, Decorator, Definition, Error, Leaf, Result, Sensor, State, Status};
use tickwood_nav2::Distro;
use tickwood_transport::msgs::Time;

use super::goals::{GOAL, GOALS, Seen};
use super::table::{BASE_FRAME, GLOBAL_FRAME, Nodes, Row};
use crate::data::Data;
use crate::io::Io;
use crate::ports::{Kind, input, output};
use crate::topic::Latest;
use crate::{Goals, Path, PoseStamped};

/// Adds a decorator whose rule `build` makes around a sensor, which returns one of `answers`.
fn add<S: Leaf, D: Decorator>(
    nodes: &mut Nodes,
    row: Row<'_>,
    answers: &'static [Status],
    build: fn(Box<dyn Leaf>) -> D,
    sensor: fn(Io) -> Result<S>,
) {
    nodes.add(row, |ports, bind| {
        let sensor = Sensor::new(answers, move |setup| sensor(bind(setup)?));
        Definition::sensing_decorator(ports, sensor, build)
    });
}

#[rustfmt::skip]
pub(super) fn add_to(nodes: &mut Nodes) {
    use Kind::{Pose, Real};
    use Status::{Failure, Running, Success};
    add(nodes, ("DistanceController", "hjkl", "Runs its child again each time that the robot has moved a distance.", &[
        input("distance", Real, "The distance, in metres.").or("1.0"), GLOBAL_FRAME, BASE_FRAME,
    ]), &[Running, Success, Failure], Paced, |io| Ok(Distance { io, start: Default::default(), last: Default::default() }));
    add(nodes, ("SpeedController", "hjkl", "Runs its child again at a rate that grows with the robot's speed.", &[
        input("min_rate", Real, "The lowest rate, in Hz.").or("0.1"),
        input("max_rate", Real, "The highest rate, in Hz.").or("1.0"),
        input("min_speed", Real, "The speed for the lowest rate, in m/s.").or("0.0"),
        input("max_speed", Real, "The speed for the highest rate, in m/s.").or("0.5"),
        GOAL, GOALS,
    ]), &[Running, Success], Paced, |io| {
        io.stack.odometer()?;
        Ok(Speed { io, seen: Seen::default(), since: Duration::ZERO, period: 0.0 })
    });
    // With these defaults it reads nothing but its ports, even in Humble, and so can be verified.
    nodes.add(("GoalUpdatedController", "hjkl", "Runs its child again whenever the goal changes.", &[
        GOAL.or("{goal}").only("hjkl"), GOALS.or("{goals}").only("hjkl"),
    ]), |ports, bind| {
        Definition::try_decorator(ports, move |setup| Ok(GoalUpdatedController { io: bind(setup)?, seen: Seen::default() }))
    }).map(Definition::pure);
    add(nodes, ("PathLongerOnApproach", "hjkl", "Runs its child if the path grows much longer near the goal; else succeeds.", &[
        input("path", Kind::Path, "The path to watch."),
        input("prox_len", Real, "The old path's length below which the goal is near, in metres.").or("3.0"),
        input("length_factor", Real, "How many times longer the new path must be.").or("2.0"),
    ]), &[Success, Failure], PathLongerOnApproach, |io| Ok(Detour { io, old: Arc::default(), new: Arc::default() }));
    add(nodes, ("GoalUpdater", "hjkl", "Hands its child the goal, or a newer one from `goal_update`.", &[
        input("input_goal", Pose, "The original goal."),
        input("input_goals", Kind::Goals, "The original goals.").only("kl"),
        output("output_goal", Pose, "The newest goal."),
        output("output_goals", Kind::Goals, "The newest goals, perhaps from `goals_update`.").only("kl"),
    ]), &[Success], GoalUpdater, Updates::new);
}

/// Runs its child at the start, and again whenever its sensor succeeds. It fails if that does.
/// The sensor is halted each time that the child has succeeded.
struct Paced(Box<dyn Leaf>);

impl Decorator for Paced {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        let (starts, sensed) = (cx.status() == Status::Idle, self.0.tick(cx)?);
        if sensed == Status::Failure {
            return child.halt(cx).map(|()| sensed);
        }
        cx.mark_running();
        if !(starts || sensed == Status::Success || child.status() == Status::Running) {
            return Ok(Status::Running);
        }
        let status = child.tick(cx)?;
        if status == Status::Success {
            self.0.halt(cx)?;
        }
        Ok(status)
    }

    fn state(&mut self, state: &mut State) {
        state.has_no_locals();
    }
}

/// Succeeds once the robot is far from where it was at the start or the last halt.
struct Distance {
    io: Io,
    start: PoseStamped,
    last: PoseStamped,
}

impl Leaf for Distance {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        let Some(robot) = self.io.robot(cx)? else { return Ok(Status::Failure) };
        if cx.status() == Status::Idle {
            self.start = robot.clone();
        }
        self.last = robot;
        let is_due = self.last.distance_to(&self.start) >= self.io.real("distance", cx)?;
        Ok(if is_due { Status::Success } else { Status::Running })
    }

    fn halt(&mut self, _: &mut Context) -> Result<()> {
        self.start = self.last.clone();
        Ok(())
    }
}

/// Succeeds once a period, which shrinks as the robot speeds up, and for each new goal.
struct Speed {
    io: Io,
    seen: Seen,
    since: Duration,
    period: f64,
}

impl Leaf for Speed {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        let (least, most) = (self.io.real("min_rate", cx)?, self.io.real("max_rate", cx)?);
        if !(least > 0.0 && most > 0.0) {
            return Err(Error::other("`min_rate` and `max_rate` must be above 0"));
        }
        let starts = self.seen.update(&self.io, cx) || cx.status() == Status::Idle;
        if starts {
            (self.since, self.period) = (cx.now(), 1.0 / most);
        }
        let is_due = cx.now().saturating_sub(self.since).as_secs_f64() >= self.period;
        if is_due {
            let (slow, fast) = (self.io.real("min_speed", cx)?, self.io.real("max_speed", cx)?);
            let share = (self.io.stack.odometer()?.smoothed_speed() - slow) / (fast - slow);
            let rate = (least + share * (most - least)).min(most).max(least);
            (self.since, self.period) = (cx.now(), 1.0 / rate);
        }
        Ok(if starts || is_due { Status::Success } else { Status::Running })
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

/// Runs its child while its sensor succeeds, and halts that when it finishes.
struct PathLongerOnApproach(Box<dyn Leaf>);

impl Decorator for PathLongerOnApproach {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        let is_detour = self.0.tick(cx)? == Status::Success;
        cx.mark_running();
        let status = if is_detour { child.tick(cx)? } else { Status::Success };
        if status.is_finished() {
            self.0.halt(cx)?;
            // Nav2 leaves a running child, such as a `Wait`, behind when the short path returns.
            child.halt(cx)?;
        }
        Ok(status)
    }

    fn state(&mut self, state: &mut State) {
        state.has_no_locals();
    }
}

/// Succeeds if the path is much longer than it was at the last halt, and the goal was near then.
struct Detour {
    io: Io,
    old: Arc<Path>,
    new: Arc<Path>,
}

impl Leaf for Detour {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        self.new = self.io.path("path", cx)?;
        let Self { io, old, new } = self;
        let ends = old.poses.last().zip(new.poses.last());
        let is_detour = ends.is_some_and(|(old, new)| old.pose == new.pose)
            && old.poses.len() != new.poses.len()
            && old.length_from(0) < io.real("prox_len", cx)?
            && new.length_from(0) > io.real("length_factor", cx)? * old.length_from(0);
        Ok(if is_detour { Status::Success } else { Status::Failure })
    }

    fn halt(&mut self, _: &mut Context) -> Result<()> {
        self.old = self.new.clone();
        Ok(())
    }
}

struct GoalUpdater(Box<dyn Leaf>);

impl Decorator for GoalUpdater {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        self.0.tick(cx)?;
        child.tick(cx)
    }

    fn state(&mut self, state: &mut State) {
        state.has_no_locals();
    }
}

/// Writes the newest goals.
struct Updates {
    io: Io,
    goal: Latest<PoseStamped>,
    /// From Kilted on.
    goals: Option<Latest<Goals>>,
}

impl Updates {
    fn new(io: Io) -> Result<Self> {
        let settings = io.stack.settings();
        let goal = Latest::from_now_on(&io, &settings.goal_updater_topic, PoseStamped::NAME)?;
        let goals = (io.distro() >= Distro::Kilted)
            .then(|| Latest::from_now_on(&io, &settings.goals_updater_topic, Goals::NAME));
        Ok(Self { goal, goals: goals.transpose()?, io })
    }
}

impl Leaf for Updates {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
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
        Ok(Status::Success)
    }
}
