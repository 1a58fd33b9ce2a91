//! A whole robot in one process.

use std::time::Duration;

use tickwood::Registry;
use tickwood_transport::{Bus, Error};

use crate::{GoalReport, Mission, PathProgress, Pose, PursuitServer, SimulatedBase, Velocity};

/// Braking that takes longer than this is not waited for.
const MAX_SETTLING: Duration = Duration::from_secs(60);

/// The true state of a [`SimulatedRobot`] at the start of a control period.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// The time.
    pub time: Duration,
    /// Where it is.
    pub pose: Pose,
    /// How it moves.
    pub velocity: Velocity,
    /// The path that it is driving.
    pub path: Option<i32>,
}

/// What a [`SimulatedRobot`] tells its watcher.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A control period begins.
    Sample(Sample),
    /// A goal has ended, with the robot as in the latest sample.
    Goal(GoalReport),
}

/// The pure-pursuit server and the simulated base, on an in-process bus.
///
/// It has no thread and reads no clock: advance it to the tree's time before each tick.
///
/// ```
/// use std::time::Duration;
/// use tickwood::{Pacer, Registry, Status, VirtualClock};
/// use tickwood_motion::{Mission, Pose, SimulatedRobot};
///
/// let mut mission = Mission::default();
/// mission.paths.insert(0, [Pose::new(2.0, 1.0, 0.0)]);
/// let (mut robot, mut registry) = (SimulatedRobot::new(&mission)?, Registry::new());
/// robot.register(&mut registry);
///
/// let xml = r#"<root BTCPP_format="4"><BehaviorTree><FollowPath path_index="0"/></BehaviorTree></root>"#;
/// let mut tree = registry.load_text(xml)?.instantiate().with_clock(VirtualClock::new());
/// let mut pacer = Pacer::new(Duration::from_millis(10));
/// while tree.tick()? == Status::Running {
///     pacer.wait(&tree);
///     robot.advance_to(tree.clock().now());
/// }
/// assert!(robot.pose().distance_to(Pose::new(2.0, 1.0, 0.0)) < 0.01);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct SimulatedRobot {
    bus: Bus,
    base: SimulatedBase,
    server: PursuitServer,
    period: Duration,
    next_step: Duration,
}

impl SimulatedRobot {
    /// The robot of `mission`, at time zero.
    pub fn new(mission: &Mission) -> Result<Self, Error> {
        let bus = Bus::local();
        mission.choose_velocity_type(&bus);
        Ok(Self {
            base: SimulatedBase::new(&bus, mission)?,
            server: PursuitServer::new(&bus, mission)?,
            bus,
            period: mission.pursuit.control_period(),
            next_step: Duration::ZERO,
        })
    }

    /// Adds the [mission nodes](crate::register), which then drive this robot.
    pub fn register(&self, registry: &mut Registry) {
        crate::register(registry, &self.bus);
    }

    /// The bus that carries its topics and its action.
    pub fn bus(&self) -> &Bus {
        &self.bus
    }

    /// The true pose.
    pub fn pose(&self) -> Pose {
        self.base.base().pose()
    }

    /// The true velocity.
    pub fn velocity(&self) -> Velocity {
        self.base.base().velocity()
    }

    /// How long ago it first touched the obstacle, if it has.
    pub fn since_contact(&self) -> Option<Duration> {
        self.base.base().since_contact()
    }

    /// Takes on that time from the run that this one resumes, so that an open gate stays open.
    pub fn set_since_contact(&mut self, since: Duration) {
        self.base.base.set_since_contact(since);
    }

    /// How far it has come on its latest path.
    pub fn progress(&self) -> Option<PathProgress> {
        self.server.controller.progress()
    }

    /// Takes on that progress from the run that this one resumes, so that no lap is driven twice.
    pub fn set_progress(&mut self, progress: PathProgress) {
        self.server.controller.set_progress(progress);
    }

    /// The latest command that it had taken when last advanced.
    pub fn last_command(&self) -> Velocity {
        self.base.base().last_command()
    }

    /// Whether it stands still, has no goal, and had no command under way when last advanced.
    pub fn is_at_rest(&self) -> bool {
        self.base.base().is_at_rest() && self.bus.unconfirmed().is_empty()
    }

    /// Runs every control period that begins by `now`.
    pub fn advance_to(&mut self, now: Duration) {
        self.advance_watched(now, drop);
    }

    /// The same, and tells `watcher` what happens.
    pub fn advance_watched(&mut self, now: Duration, mut watcher: impl FnMut(Event)) {
        while self.next_step <= now && self.next_step < Duration::MAX {
            self.step(&mut watcher);
        }
        self.base.advance_to(now);
    }

    /// After the tree has ended or was halted: runs on until the goals are cancelled and the robot
    /// has braked. A robot whose last command is not zero is left driving.
    pub fn settle(&mut self, mut watcher: impl FnMut(Event)) {
        let limit = self.next_step.saturating_add(MAX_SETTLING);
        self.step(&mut watcher);
        while self.next_step < limit && self.is_settling() {
            self.step(&mut watcher);
        }
    }

    fn is_settling(&self) -> bool {
        let base = self.base.base();
        let is_braking = base.last_command() == Velocity::ZERO && !base.is_at_rest();
        is_braking || !self.bus.unconfirmed().is_empty()
    }

    fn step(&mut self, watcher: &mut impl FnMut(Event)) {
        let time = self.next_step;
        self.next_step = time.saturating_add(self.period);
        self.base.step(time);
        let path = self.server.active_path();
        watcher(Event::Sample(Sample { time, pose: self.pose(), velocity: self.velocity(), path }));
        self.server.step(time).into_iter().map(Event::Goal).for_each(watcher);
        self.base.advance_to(time);
    }
}
