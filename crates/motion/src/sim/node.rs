//! The simulated base, joined to its topics.

use std::time::Duration;

use tickwood_transport::msgs::{
    Bool, Covariance, Odometry, PoseWithCovariance, PoseWithCovarianceStamped, Twist, TwistStamped,
    TwistWithCovariance,
};
use tickwood_transport::{Bus, Error, Inbox, Publisher, Qos};

use crate::wire::{START_TOPIC, VELOCITY_TOPIC, map_header, send};
use crate::{Base, Mission, Pose};

/// `WaitStart` hears only what comes after it has started, so the signal is repeated.
const START_PERIOD: Duration = Duration::from_millis(100);

/// A [`Base`] that obeys `cmd_vel`, and publishes its pose, its odometry and the start signal.
pub struct SimulatedBase {
    bus: Bus,
    pub(super) base: Base,
    commands: Commands,
    poses: Publisher<PoseWithCovarianceStamped>,
    odometry: Publisher<Odometry>,
    start: Publisher<Bool>,
    next_start: Duration,
}

/// Like a real base, it takes one type.
enum Commands {
    Plain(Inbox<Twist>),
    Stamped(Inbox<TwistStamped>),
}

impl SimulatedBase {
    /// A base at the initial pose of `mission`, at time zero.
    pub fn new(bus: &Bus, mission: &Mission) -> Result<Self, Error> {
        Ok(Self {
            bus: bus.clone(),
            base: Base::new(mission.initial_pose, mission.simulator.clone()),
            commands: match bus.stamped_velocity() {
                Some(true) => Commands::Stamped(bus.inbox(VELOCITY_TOPIC, Qos::DEFAULT)?),
                _ => Commands::Plain(bus.inbox(VELOCITY_TOPIC, Qos::DEFAULT)?),
            },
            poses: bus.publisher(&mission.pursuit.pose_topic, Qos::DEFAULT)?,
            odometry: bus.publisher(&mission.pursuit.odometry_topic, Qos::DEFAULT)?,
            start: bus.publisher(START_TOPIC, Qos::DEFAULT)?,
            next_start: Duration::ZERO,
        })
    }

    /// The physical state.
    pub fn base(&self) -> &Base {
        &self.base
    }

    /// Moves on to `now` and publishes. Call it each control period, before the server's step.
    pub fn step(&mut self, now: Duration) {
        self.advance_to(now);
        let header = map_header(self.bus.now());
        let covariance = Covariance::default();
        let stated = |pose: Pose| PoseWithCovariance { pose: pose.into(), covariance };
        if let Some(pose) = self.base.measure().map(stated) {
            send(&self.poses, &PoseWithCovarianceStamped { header: header.clone(), pose });
        }
        let odometry = Odometry {
            header,
            child_frame_id: "base_link".into(),
            pose: stated(self.base.pose()),
            twist: TwistWithCovariance { twist: self.base.velocity().into(), covariance },
        };
        send(&self.odometry, &odometry);
        if now >= self.next_start {
            self.next_start = now.saturating_add(START_PERIOD);
            send(&self.start, &Bool { data: true });
        }
    }

    /// Takes the latest command, as if it had come at the previous call, and moves on to `now`.
    pub(super) fn advance_to(&mut self, now: Duration) {
        let latest = match &self.commands {
            Commands::Plain(inbox) => inbox.take_latest(),
            Commands::Stamped(inbox) => inbox.take_latest().map(|message| message.twist),
        };
        if let Some(command) = latest {
            self.base.command(command.into());
        }
        self.base.advance_to(now);
    }
}
