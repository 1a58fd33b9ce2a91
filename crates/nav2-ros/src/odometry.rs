//! The robot's recent speeds.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tickwood_transport::msgs::{Odometry, Twist};
use tickwood_transport::{Bus, Error, Guard, Qos};

use crate::{Settings, lock};

/// Bounds the history of a publisher whose stamps stand still.
const MAX_SAMPLES: usize = 1000;

#[derive(Default)]
struct History {
    samples: VecDeque<(Duration, Twist)>,
    /// Forward, between the last two samples.
    acceleration: f64,
}

pub(crate) struct Odometer {
    bus: Bus,
    history: Arc<Mutex<History>>,
    _subscription: Guard,
}

impl Odometer {
    pub(crate) fn listen(bus: &Bus, settings: &Settings) -> Result<Self, Error> {
        let (topic, window) = (&settings.odom_topic, settings.filter_duration);
        let history = Arc::<Mutex<History>>::default();
        let (filled, qos) = (history.clone(), Qos::BEST_EFFORT.unhurried());
        let _subscription = bus.subscribe(topic, qos, move |odometry: Odometry| {
            let (time, twist) = (Duration::from(odometry.header.stamp), odometry.twist.twist);
            let mut history = lock(&filled);
            if let Some(&(then, before)) = history.samples.back().filter(|last| last.0 < time) {
                let change = twist.linear.x - before.linear.x;
                history.acceleration = change / (time - then).as_secs_f64();
            }
            history.samples.retain(|(then, _)| then.abs_diff(time) <= window);
            if history.samples.len() == MAX_SAMPLES {
                history.samples.pop_front();
            }
            history.samples.push_back((time, twist));
        })?;
        Ok(Self { bus: bus.clone(), history, _subscription })
    }

    fn history(&self) -> MutexGuard<'_, History> {
        self.bus.transport().catch_up();
        lock(&self.history)
    }

    pub(crate) fn latest(&self) -> Twist {
        self.history().samples.back().map(|sample| sample.1).unwrap_or_default()
    }

    pub(crate) fn acceleration(&self) -> f64 {
        self.history().acceleration
    }

    pub(crate) fn smoothed_speed(&self) -> f64 {
        let samples = &self.history().samples;
        let add = |(x, y), (_, twist): &(_, Twist)| (x + twist.linear.x, y + twist.linear.y);
        let (x, y): (f64, f64) = samples.iter().fold((0.0, 0.0), add);
        x.hypot(y) / samples.len().max(1) as f64
    }
}
