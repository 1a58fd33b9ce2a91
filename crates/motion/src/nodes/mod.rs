//! The nodes of a mission.

mod action_selection;
mod compute_distance;
mod follow_path;
mod publish_velocity;
mod selection_plan;
mod set_blackboard_entry;
mod wait_start;

use tickwood::{Promise, Registry};
use tickwood_leaves as leaves;
use tickwood_transport::Bus;

use crate::FollowPathAction;
use crate::wire::VELOCITY_TOPIC;

/// Adds `FollowPath`, `FollowPathAction`, `WaitStart`, `ActionSelection`, `SetBlackboardEntry`,
/// `ComputeDistance` and `PublishVelocity`, which reach the robot through `bus`.
///
/// It waits for no server.
pub fn register(registry: &mut Registry, bus: &Bus) {
    for id in ["FollowPath", "FollowPathAction"] {
        registry
            .add(id, leaves::action::<follow_path::FollowPath>(bus, FollowPathAction::NAME))
            .description("Drives one of the mission's paths, and succeeds if the robot arrives.")
            // Navigation2 has a `FollowPath` too, with other ports.
            .shared_name();
    }
    registry
        .add("WaitStart", wait_start::definition(bus.clone()))
        .promise(Promise::NeverFails, |_| true)
        .description("Runs until `true` arrives on `/start`.");
    registry
        .add("ActionSelection", action_selection::definition())
        .description("Runs the children that its plan names, in that order, until one fails.")
        .pure();
    registry
        .add_action::<set_blackboard_entry::SetBlackboardEntry>("SetBlackboardEntry")
        .description("Writes a text to the entry of the given name.")
        .pure();
    registry
        .add_action::<compute_distance::ComputeDistance>("ComputeDistance")
        .description("Writes the planar distance between two poses.")
        .pure();
    registry
        .add(
            "PublishVelocity",
            leaves::velocity::<publish_velocity::PublishVelocity>(bus, VELOCITY_TOPIC),
        )
        .description("Publishes one velocity on `cmd_vel`, and a zero when its branch stops.");
}
