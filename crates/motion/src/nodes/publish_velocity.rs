//! A synchronous action that is given something at registration, and cleans up after a halt.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use tickwood::{Action, Context, Definition, Error, Input, Outcome, Ports, Result};
use tickwood_transport::msgs::Twist;
use tickwood_transport::{Bus, Publisher, Qos};

use crate::Velocity;
use crate::wire::VELOCITY_TOPIC;

#[derive(Ports)]
struct Speeds {
    /// Metres per second, forwards.
    #[port(default = 0)]
    linear_x: Input<f64>,
    /// Radians per second, anticlockwise.
    #[port(default = 0)]
    angular_z: Input<f64>,
}

struct PublishVelocity {
    speeds: Speeds,
    wheels: Arc<Wheels>,
}

impl Action for PublishVelocity {
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        let Speeds { linear_x, angular_z } = &mut self.speeds;
        self.wheels.drive(Velocity::new(*linear_x.get(cx)?, 0.0, *angular_z.get(cx)?))?;
        Ok(Outcome::Success)
    }
}

pub(super) fn definition(bus: Bus) -> Definition {
    let wheels =
        Arc::new(Wheels { bus, publisher: OnceLock::new(), are_turning: AtomicBool::new(false) });
    let shared = wheels.clone();
    let mut definition = Definition::action(Speeds::ports(), move |setup| {
        // Only a tree with this node is a publisher of the topic, and it is one before it ticks.
        shared.publisher();
        PublishVelocity { speeds: Speeds::bind(setup), wheels: shared.clone() }
    });
    // The node itself is never halted, as it is never RUNNING, but the robot may still be moving.
    definition.on_tree_halt(move || wheels.stop());
    definition
}

struct Wheels {
    bus: Bus,
    publisher: OnceLock<Result<Publisher<Twist>, tickwood_transport::Error>>,
    are_turning: AtomicBool,
}

impl Wheels {
    fn publisher(&self) -> &Result<Publisher<Twist>, tickwood_transport::Error> {
        self.publisher.get_or_init(|| self.bus.publisher(VELOCITY_TOPIC, Qos::DEFAULT))
    }

    fn drive(&self, velocity: Velocity) -> Result<()> {
        if !velocity.is_finite() {
            return Err(Error::other("`linear_x` and `angular_z` must be finite"));
        }
        self.publisher().clone()?.publish(&velocity.into())?;
        self.are_turning.store(velocity != Velocity::ZERO, Ordering::Relaxed);
        Ok(())
    }

    fn stop(&self) {
        if self.are_turning.load(Ordering::Relaxed)
            && let Err(error) = self.drive(Velocity::ZERO)
        {
            log::error!("the robot may still be moving: {error}");
        }
    }
}
