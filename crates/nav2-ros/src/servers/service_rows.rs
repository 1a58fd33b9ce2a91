//! Nav2's services.

use serde::Deserialize;
use tickwood::{Context, Json, Result};

use super::request::count_recovery;
use super::service::{ServiceRow, USUAL};
use crate::data::Stored;
use crate::io::Io;
use crate::nodes::Statuses;
use crate::ports::Kind::{self, Bool, Int, Path, Pose, Poses, Real, Text, Texts};
use crate::ports::{PortRow, input, output};
use crate::{Goals, PoseStamped};

/// The cost of a cell that nothing has seen.
const UNKNOWN: f64 = 255.0;

const PLUGINS: PortRow = input("plugins", Texts, "The layers to clear, if not all.").only("l");
const REACH: PortRow = input("reset_distance", Real, "The region's size, in metres.").or("1.0");
const PATH: PortRow = input("path", Path, "The path to check.").required();
const MAX_COST: PortRow = input("max_cost", Int, "The highest cost that a valid path may cross.");
const WARY: PortRow =
    input("consider_unknown_as_obstacle", Bool, "Whether unseen cells are obstacles.").or("false");
const THRESHOLD: PortRow =
    input("cost_threshold", Real, "The least cost of an obstacle.").or("254.0").field("");
const FOOTPRINT: PortRow =
    input("use_footprint", Bool, "Whether the whole footprint counts.").or("true");

/// Before Lyrical the response has no `success`.
const CLEAR: ServiceRow = ServiceRow {
    adjust: |_, io, cx| count_recovery(io, cx).map(|()| true),
    judge: |_, response, _, _| Ok(response["success"] != false),
    ..USUAL
};
const CHECK_PATH: ServiceRow = ServiceRow {
    ros_type: "nav2_msgs/srv/IsPathValid",
    service: "is_path_valid",
    is_question: true,
    judge: is_valid,
    ..USUAL
};
const GET_COSTS: ServiceRow = ServiceRow {
    ros_type: "nav2_msgs/srv/GetCosts",
    service: "/global_costmap/get_cost_global_costmap",
    ..USUAL
};

#[rustfmt::skip]
pub(super) const ROWS: &[ServiceRow] = &[
    ServiceRow {
        id: "ClearEntireCostmap", ros_type: "nav2_msgs/srv/ClearEntireCostmap",
        about: "Clears a costmap.", ports: &[PLUGINS], ..CLEAR
    },
    ServiceRow {
        id: "ClearCostmapAroundRobot", ros_type: "nav2_msgs/srv/ClearCostmapAroundRobot",
        about: "Clears a costmap near the robot.", ports: &[REACH, PLUGINS], ..CLEAR
    },
    ServiceRow {
        id: "ClearCostmapExceptRegion", ros_type: "nav2_msgs/srv/ClearCostmapExceptRegion",
        about: "Clears a costmap, except near the robot.", ports: &[REACH, PLUGINS], ..CLEAR
    },
    ServiceRow {
        id: "ClearCostmapAroundPose", releases: "jl", ros_type: "nav2_msgs/srv/ClearCostmapAroundPose",
        about: "Clears a costmap near a pose.", ports: &[input("pose", Pose, "The region's centre."), REACH, PLUGINS], ..CLEAR
    },
    ServiceRow {
        id: "ReinitializeGlobalLocalization", ros_type: "std_srvs/srv/Empty",
        about: "Has AMCL spread its particles over the whole map.", ..USUAL
    },
    ServiceRow {
        id: "ToggleCollisionMonitor", releases: "l", ros_type: "nav2_msgs/srv/Toggle",
        about: "Turns the collision monitor on or off.",
        ports: &[input("enable", Bool, "Whether to turn it on.").or("true")], ..USUAL
    },
    ServiceRow {
        id: "IsPathValid", releases: "hjk", about: "Succeeds if no obstacle is on the path.",
        ports: &[PATH, MAX_COST.or("253").only("k"), WARY.only("k")], ..CHECK_PATH
    },
    ServiceRow {
        id: "ValidatePath", releases: "l", about: "Succeeds if no obstacle is on the path.",
        ports: &[
            PATH, MAX_COST.or("254"), WARY,
            input("layer_name", Text, "The costmap's layer to check, if not all."),
            input("footprint", Text, "The footprint to check, if not the robot's."),
            input("stop_at_first_collision", Bool, "Whether to look no further than the first.").or("true"),
            input("max_lookahead_distance", Real, "How far to check, in metres; -1 is to the end.").or("-1.0"),
            output("collision_poses", Poses, "The poses that are blocked."),
        ], ..CHECK_PATH
    },
    ServiceRow {
        id: "CheckPoseOccupancy", releases: "l", is_question: true, about: "Succeeds if an obstacle is at the pose.",
        ports: &[input("pose", Pose, "The pose to check.").required(), THRESHOLD, FOOTPRINT, WARY.field("")],
        adjust: |request, _, _| {
            request["poses"] = Json::Array(vec![request["pose"].take()]);
            Ok(true)
        },
        judge: |_, response, io, cx| Ok(response["success"] == true && is_obstacle(&response["costs"][0], io, cx)?),
        ..GET_COSTS
    },
    ServiceRow {
        id: "RemoveInCollisionGoals", releases: "kl", about: "Drops the goals at which there is an obstacle.",
        ports: &[
            input("input_goals", Kind::Goals, "The goals.").field("poses"), THRESHOLD, FOOTPRINT, WARY.field(""),
            output("output_goals", Kind::Goals, "Those that are free."), Statuses::INPUT, Statuses::OUTPUT,
        ],
        adjust: has_goals, judge: keep_free_goals, ..GET_COSTS
    },
];

fn is_valid(request: &Json, response: &Json, io: &Io, cx: &mut Context) -> Result<bool> {
    if response["success"] == false {
        return Ok(false);
    }
    let is_valid = response["is_valid"] == true;
    let indices = response["invalid_pose_indices"].as_array().filter(|_| !is_valid);
    let blocked = indices.into_iter().flatten().filter_map(|index| {
        PoseStamped::deserialize(&request["path"]["poses"][index.as_u64()? as usize]).ok()
    });
    io.set("collision_poses", cx, Stored::entry(blocked.collect::<Vec<_>>())).map(|()| is_valid)
}

fn is_obstacle(cost: &Json, io: &Io, cx: &Context) -> Result<bool> {
    let cost = cost.as_f64().unwrap_or(UNKNOWN);
    Ok((cost != UNKNOWN || io.get(WARY.name, cx)?) && cost >= io.real(THRESHOLD.name, cx)?)
}

fn has_goals(_: &mut Json, io: &Io, cx: &mut Context) -> Result<bool> {
    let given = io.goals("input_goals", cx)?;
    if given.goals.is_empty() {
        return io.set_goals("output_goals", cx, given).map(|()| false);
    }
    Ok(true)
}

fn keep_free_goals(request: &Json, response: &Json, io: &Io, cx: &mut Context) -> Result<bool> {
    let given = Goals::deserialize(&request["poses"]).unwrap_or_default();
    if response["success"] != true {
        return io.set_goals("output_goals", cx, given).map(|()| false);
    }
    let (mut free, mut statuses) = (Goals::default(), Statuses::read(io, cx)?);
    for (index, goal) in given.goals.into_iter().enumerate() {
        if !is_obstacle(&response["costs"][index], io, cx)? {
            free.goals.push(goal);
        } else if !statuses.mark(&goal, Statuses::SKIPPED) {
            return Ok(false);
        }
    }
    statuses.write(io, cx)?;
    io.set_goals("output_goals", cx, free).map(|()| true)
}
