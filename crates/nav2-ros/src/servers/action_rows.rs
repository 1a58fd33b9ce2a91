//! Nav2's actions.

use tickwood::Json;
use tickwood_nav2::Distro;

use super::action::ActionRow;
use crate::ports::Kind::{Bool, Code, Goals, Int, Message, Path, Pose, Poses, Real, Text};
use crate::ports::When::{Feedback, SuccessOrAbort, SuccessOrEmpty};
use crate::ports::{Kind, PortRow, input, output};

const USUAL: ActionRow = ActionRow {
    id: "",
    releases: "hjkl",
    about: "",
    server: "",
    canceller: None,
    ports: &[],
    coded: "jkl",
    timeout_code: 0,
    resends: false,
    recovers: false,
    adjust: None,
    abort_fails: |_, _| Ok(true),
};

const DURATION: Kind = Message("builtin_interfaces::msg::Duration");
const ROUTE: Kind = Message("nav2_msgs::msg::Route");
const ALLOWANCE: PortRow =
    input("time_allowance", Real, "The seconds that it may take.").or("10.0");
const BLIND: PortRow =
    input("disable_collision_checks", Bool, "Whether to ignore obstacles.").or("false").only("kl");
const PLANNER: PortRow = input("planner_id", Text, "The planner to use.");
const START: PortRow = input("start", Pose, "Where to start, if not at the robot.");
const PLAN: PortRow = output("path", Path, "The path; empty after a failure.").when(SuccessOrEmpty);
const TREE: PortRow = input("behavior_tree", Text, "The tree that the navigator is to run.");
const DOCK_TYPE: PortRow = input("dock_type", Text, "The dock's plugin.");
const DOCKED: PortRow = output("success", Bool, "Whether it worked.").when(SuccessOrAbort);
const START_ID: PortRow = input("start_id", Code, "The graph's node to start at.");
const GOAL_ID: PortRow = input("goal_id", Code, "The graph's node to reach.");
const ROUTE_GOAL: PortRow = input("goal", Pose, "The pose to reach, with `use_poses`.");
const USE_START: PortRow = input("use_start", Bool, "Whether `start` counts.");
const USE_POSES: PortRow =
    input("use_poses", Bool, "Whether poses count, and not IDs.").or("false");

#[rustfmt::skip]
pub(super) const ROWS: &[ActionRow] = &[
    ActionRow {
        id: "ComputePathToPose", server: "compute_path_to_pose", timeout_code: 207, adjust: Some(from_start),
        about: "Plans a path to a pose.",
        ports: &[
            input("goal", Pose, "The pose to reach.").required(), START, USE_START.only("jkl"), PLANNER, PLAN,
            input("viapoints", Poses, "Poses to pass on the way.").only("l"),
        ], ..USUAL
    },
    ActionRow {
        id: "ComputePathThroughPoses", server: "compute_path_through_poses", timeout_code: 307, adjust: Some(from_start),
        about: "Plans a path through several poses.",
        ports: &[
            input("goals", Goals, "The poses, in order.").required(), START, PLANNER, PLAN,
            output("last_reached_index", Int, "The last goal of a partial path, or -1.").when(SuccessOrEmpty).only("l"),
        ], ..USUAL
    },
    ActionRow {
        id: "SmoothPath", server: "smooth_path", timeout_code: 502,
        about: "Smooths a path.",
        ports: &[
            input("unsmoothed_path", Path, "The path.").field("path").required(),
            input("smoother_id", Text, "The smoother to use."),
            input("max_smoothing_duration", Real, "The seconds that it may take.").or("3.0"),
            input("check_for_collisions", Bool, "Whether to check the new path.").or("false"),
            output("smoothed_path", Path, "The new path.").field("path"),
            output("smoothing_duration", Real, "The seconds that it took."),
            output("was_completed", Bool, "Whether it finished in time."),
        ], ..USUAL
    },
    ActionRow {
        id: "FollowPath", server: "follow_path", canceller: Some("CancelControl"), timeout_code: 107, resends: true,
        about: "Drives along a path, and takes up each new one on the way.",
        ports: &[
            input("path", Path, "The path.").required(),
            input("controller_id", Text, "The controller to use."),
            input("goal_checker_id", Text, "The goal checker to use."),
            input("progress_checker_id", Text, "The progress checker to use.").only("jkl"),
            input("path_handler_id", Text, "The path handler to use.").only("l"),
            output("tracking_feedback", Message("nav2_msgs::msg::TrackingFeedback"), "How well it keeps to the path.")
                .when(Feedback).only("l"),
        ], ..USUAL
    },
    ActionRow {
        id: "Spin", server: "spin", canceller: Some("CancelSpin"), timeout_code: 701, recovers: true,
        about: "Turns on the spot.",
        ports: &[
            input("spin_dist", Real, "The angle, in radians.").or("1.57").field("target_yaw"), ALLOWANCE, BLIND,
            input("is_recovery", Bool, "Whether it counts as a recovery.").or("true").field(""),
        ], ..USUAL
    },
    ActionRow {
        id: "BackUp", server: "backup", canceller: Some("CancelBackUp"), timeout_code: 711, recovers: true,
        about: "Drives straight backwards.",
        ports: &[
            input("backup_dist", Real, "The distance, in metres.").or("0.15").field("target.x"),
            input("backup_speed", Real, "The speed, in m/s.").or("0.025").field("speed"), ALLOWANCE, BLIND,
        ], ..USUAL
    },
    ActionRow {
        id: "DriveOnHeading", server: "drive_on_heading", canceller: Some("CancelDriveOnHeading"), timeout_code: 721,
        about: "Drives straight ahead.",
        ports: &[
            input("dist_to_travel", Real, "The distance, in metres.").or("0.15").field("target.x"),
            input("speed", Real, "The speed, in m/s.").or("0.025"), ALLOWANCE, BLIND,
        ], ..USUAL
    },
    ActionRow {
        id: "Wait", server: "wait", canceller: Some("CancelWait"), coded: "kl", timeout_code: 741, adjust: Some(positive_time),
        recovers: true,
        about: "Has the behavior server wait.",
        ports: &[input("wait_duration", Real, "The time, in seconds.").or("1").field("time")], ..USUAL
    },
    ActionRow {
        id: "AssistedTeleop", server: "assisted_teleop", canceller: Some("CancelAssistedTeleop"), timeout_code: 731, recovers: true,
        abort_fails: |io, cx| io.get("is_recovery", cx),
        about: "Lets a person drive, and keeps the robot off obstacles.",
        ports: &[ALLOWANCE, input("is_recovery", Bool, "Whether it counts as a recovery, and an abort is a failure.").or("false").field("")], ..USUAL
    },
    ActionRow {
        id: "NavigateToPose", server: "navigate_to_pose", timeout_code: 9003,
        about: "Has a navigator drive to a pose.",
        ports: &[input("goal", Pose, "The pose to reach.").field("pose").required(), TREE], ..USUAL
    },
    ActionRow {
        id: "NavigateThroughPoses", server: "navigate_through_poses", timeout_code: 9103,
        about: "Has a navigator drive through several poses.",
        ports: &[input("goals", Goals, "The poses, in order.").field("poses").required(), TREE], ..USUAL
    },
    ActionRow {
        id: "ComputeRoute", releases: "jkl", server: "compute_route", timeout_code: 404, adjust: Some(by_ids_or_poses),
        about: "Finds a route on the graph.",
        ports: &[
            START_ID, GOAL_ID, START, ROUTE_GOAL, USE_START.or("false"), USE_POSES, PLAN,
            output("route", ROUTE, "The route's nodes and edges.").when(SuccessOrEmpty),
            output("planning_time", DURATION, "The time that it took.").when(SuccessOrEmpty),
        ], ..USUAL
    },
    ActionRow {
        id: "ComputeAndTrackRoute", releases: "jkl", server: "compute_and_track_route", timeout_code: 404,
        canceller: Some("CancelComputeAndTrackRoute"), resends: true, adjust: Some(by_ids_or_poses),
        about: "Finds a route on the graph, and follows the robot's progress along it.",
        ports: &[
            START_ID, GOAL_ID, START, ROUTE_GOAL, USE_START.or("false"), USE_POSES,
            output("execution_duration", DURATION, "The time that it took.").when(SuccessOrEmpty),
            output("execution_time", DURATION, "Another name for `execution_duration`.")
                .field("execution_duration").when(SuccessOrEmpty).only("k"),
            output("last_node_id", Code, "The node last passed.").when(Feedback),
            output("next_node_id", Code, "The node ahead.").when(Feedback),
            output("current_edge_id", Code, "The edge between them.").when(Feedback),
            output("route", ROUTE, "The route's nodes and edges.").when(Feedback),
            output("path", Path, "The route as a path.").when(Feedback),
            output("rerouted", Bool, "Whether the route has just changed.").when(Feedback),
        ], ..USUAL
    },
    ActionRow {
        id: "DockRobot", releases: "jkl", server: "dock_robot", timeout_code: 907, adjust: Some(by_dock_id_or_pose),
        about: "Drives into a dock.",
        ports: &[
            input("use_dock_id", Bool, "Whether `dock_id` counts, and not the pose and type.").or("true"),
            input("dock_id", Text, "The dock's name."),
            input("dock_pose", Pose, "Where the dock is."), DOCK_TYPE,
            input("max_staging_time", Real, "The seconds allowed to reach the staging pose.").or("1000.0"),
            input("navigate_to_staging_pose", Bool, "Whether to drive there first.").or("true"), DOCKED,
            output("num_retries", Code, "How often it tried again.").when(SuccessOrAbort),
        ], ..USUAL
    },
    ActionRow {
        id: "UndockRobot", releases: "jkl", server: "undock_robot", timeout_code: 907,
        about: "Leaves a dock.",
        ports: &[DOCK_TYPE, input("max_undocking_time", Real, "The seconds that it may take.").or("30.0"), DOCKED], ..USUAL
    },
    ActionRow {
        id: "FollowObject", releases: "l", server: "follow_object", canceller: Some("CancelFollowObject"), timeout_code: 904,
        about: "Follows something that moves.",
        ports: &[
            input("pose_topic", Text, "The topic of its poses.").or("dynamic_pose"),
            input("tracked_frame", Text, "Its frame, in the place of a topic."),
            input("max_duration", Real, "The seconds to follow it for; 0 is for ever.").or("0.0"),
            output("total_elapsed_time", DURATION, "The time that it took.").when(SuccessOrAbort),
        ], ..USUAL
    },
];

fn remove(goal: &mut Json, names: &[&str]) {
    if let Some(fields) = goal.as_object_mut() {
        fields.retain(|name, _| !names.contains(&name.as_str()));
    }
}

/// A `start` counts unless `use_start` is false.
fn from_start(goal: &mut Json, _: Distro) {
    if goal["use_start"] == false {
        remove(goal, &["start"]);
    }
    goal["use_start"] = goal.get("start").is_some().into();
}

fn by_ids_or_poses(goal: &mut Json, _: Distro) {
    match (goal["use_poses"] == true, goal["use_start"] == true) {
        (true, true) => remove(goal, &["start_id", "goal_id"]),
        (true, false) => remove(goal, &["start_id", "goal_id", "start"]),
        (false, _) => remove(goal, &["goal", "start", "use_start"]),
    }
}

fn by_dock_id_or_pose(goal: &mut Json, _: Distro) {
    match goal["use_dock_id"] == false {
        true => remove(goal, &["dock_id"]),
        false => remove(goal, &["dock_pose", "dock_type", "max_staging_time"]),
    }
}

/// Humble waits for whole seconds.
fn positive_time(goal: &mut Json, distro: Distro) {
    let seconds = goal["time"].as_f64().unwrap_or(0.0).abs();
    goal["time"] = if distro == Distro::Humble { seconds.trunc() } else { seconds }.into();
}
