//! The leaves that listen to a topic: selectors, the battery and odometry.

use std::time::Duration;

use serde::Deserialize;
use tickwood::{Context, Leaf, Result, Status};
use tickwood_transport::Qos;
use tickwood_transport::msgs::Header;

use super::table::Nodes;
use crate::io::Io;
use crate::ports::{Kind, input, output};
use crate::topic::Latest;

/// Each selector's ID, releases, usual topic, and the ports of its default and its choice.
#[rustfmt::skip]
const SELECTORS: [[&str; 5]; 6] = [
    ["ControllerSelector", "hjkl", "controller_selector", "default_controller", "selected_controller"],
    ["GoalCheckerSelector", "hjkl", "goal_checker_selector", "default_goal_checker", "selected_goal_checker"],
    ["PathHandlerSelector", "l", "path_handler_selector", "default_path_handler", "selected_path_handler"],
    ["PlannerSelector", "hjkl", "planner_selector", "default_planner", "selected_planner"],
    ["ProgressCheckerSelector", "hjkl", "progress_checker_selector", "default_progress_checker", "selected_progress_checker"],
    ["SmootherSelector", "hjkl", "smoother_selector", "default_smoother", "selected_smoother"],
];
const BATTERY_TOPIC: &str = "/battery_status";
const CHARGING: u8 = 1;
/// No brake stops a robot as hard as this, in m/s².
const COLLISION: f64 = -10.0;

/// The start of `sensor_msgs/msg/BatteryState`.
#[derive(Clone, Deserialize)]
struct Battery {
    _header: Header,
    voltage: f32,
    _unused: [f32; 5],
    percentage: f32,
    status: u8,
}

#[rustfmt::skip]
pub(super) fn add_to(nodes: &mut Nodes) {
    use Kind::{Bool, Millis, Real, Text};
    for [id, releases, topic, default, selected] in SELECTORS {
        nodes.action_with((id, releases, "Gives the name last published on its topic, or else the default.", &[
            input("topic_name", Text, "The latched topic of names.").or(topic),
            input(default, Text, "The name to give until one is published."),
            output(selected, Text, "The name."),
        ]), move |io| {
            let mut names = Latest::<String>::new(io, ("topic_name", topic), "std_msgs/msg/String", Qos::LATCHED)?;
            let mut first_default = None;
            Ok(move |io: &Io, cx: &mut Context| {
                let published = names.get(io, cx)?.filter(|name| !name.is_empty());
                if published.is_some() || first_default.is_none() {
                    first_default = io.text(default, cx)?;
                }
                let Some(name) = published.or_else(|| first_default.clone()) else { return Ok(false) };
                io.set(selected, cx, name).map(|()| true)
            })
        });
    }
    let topic = input("battery_topic", Text, "The topic of `BatteryState`s.").or(BATTERY_TOPIC);
    nodes.condition_with(("IsBatteryLow", "hjkl", "Succeeds if the battery is at or below a limit.", &[
        topic,
        input("min_battery", Real, "The limit: a share from 0 to 1, or volts."),
        input("is_voltage", Bool, "Whether the limit is in volts.").or("false"),
    ]), |io| {
        let mut battery = battery(io)?;
        Ok(move |io: &Io, cx: &mut Context| {
            let Some(state) = battery.get(io, cx)? else { return Ok(false) };
            let level = if io.get("is_voltage", cx)? { state.voltage } else { state.percentage };
            Ok(f64::from(level) <= io.real("min_battery", cx)?)
        })
    });
    nodes.condition_with(("IsBatteryCharging", "hjkl", "Succeeds if the battery is charging.", &[topic]), |io| {
        let mut battery = battery(io)?;
        Ok(move |io: &Io, cx: &mut Context| Ok(battery.get(io, cx)?.is_some_and(|it| it.status == CHARGING)))
    });
    nodes.condition_with(("IsStuck", "hjkl", "Succeeds if the robot has just slowed faster than it can brake.", &[]), |io| {
        io.stack.odometer()?;
        Ok(|io: &Io, _: &mut Context| Ok(io.stack.odometer()?.acceleration() < COLLISION))
    });
    for (id, releases) in [("IsStopped", "k"), ("CheckStopStatus", "l")] {
        nodes.leaf((id, releases, "Fails if the robot moves, and succeeds once it has stood for a time.", &[
            input("velocity_threshold", Real, "The speed below which it stands.").or("0.01"),
            input("duration_stopped", Millis, "For how many milliseconds it must stand.").or("1000"),
        ]), |io| {
            io.stack.odometer()?;
            Ok(Standstill { io, since: Duration::ZERO })
        });
    }
}

fn battery(io: &Io) -> Result<Latest<Battery>> {
    let naming = ("battery_topic", BATTERY_TOPIC);
    Latest::new(io, naming, "sensor_msgs/msg/BatteryState", Qos::BEST_EFFORT)
}

struct Standstill {
    io: Io,
    since: Duration,
}

impl Leaf for Standstill {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        if cx.status() != Status::Running {
            self.since = cx.now();
        }
        let twist = self.io.stack.odometer()?.latest();
        let limit = self.io.real("velocity_threshold", cx)?;
        if ![twist.linear.x, twist.linear.y, twist.angular.z].iter().all(|it| it.abs() < limit) {
            return Ok(Status::Failure);
        }
        let is_long = cx.now().saturating_sub(self.since) > self.io.get("duration_stopped", cx)?;
        Ok(if is_long { Status::Success } else { Status::Running })
    }
}
