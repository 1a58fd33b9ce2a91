//! Straight lines.

use serde::Deserialize;
use serde_json::json;
use tickwood::Json;
use tickwood_motion::Pose;
use tickwood_nav2_ros::{Path, PoseStamped};

/// The distance between a path's poses, which is Nav2's usual size of a cell.
const SPACING: f64 = 0.05;
/// How far the map reaches from its origin, in metres.
const MAP_RADIUS: f64 = 200.0;
/// How far the graph of a route is from the start and from the goal.
const OFF_GRAPH: f64 = 0.5;

/// Why there is no plan, as the last digit of a planner's error code.
#[derive(Clone, Copy)]
pub(crate) enum Unplanned {
    UnknownFrame = 2,
    OutsideMap = 4,
    NoGoals = 9,
}

pub(crate) fn planar(stamped: &PoseStamped) -> Pose {
    Pose::from(stamped.pose)
}

/// The poses in a field, which is one pose, a list or `Goals`. `map` and `odom` coincide.
pub(crate) fn poses(field: &Json) -> Result<Vec<Pose>, Unplanned> {
    let read = |json| {
        let stamped = PoseStamped::deserialize(json).map_err(|_| Unplanned::OutsideMap)?;
        match (stamped.header.frame_id.as_str(), planar(&stamped)) {
            ("map" | "odom", pose) if pose.x.hypot(pose.y) <= MAP_RADIUS => Ok(pose),
            ("map" | "odom", _) => Err(Unplanned::OutsideMap),
            _ => Err(Unplanned::UnknownFrame),
        }
    };
    match field.get("goals").unwrap_or(field) {
        Json::Null => Ok(Vec::new()),
        Json::Array(all) => all.iter().map(read).collect(),
        one => Ok(vec![read(one)?]),
    }
}

/// The start, and then the poses that a planner's or a navigator's goal asks for.
pub(crate) fn stops(goal: &Json, robot: Pose) -> Result<Vec<Pose>, Unplanned> {
    let mut stops = if goal["use_start"] == true { poses(&goal["start"])? } else { vec![robot] };
    for name in ["viapoints", "goal", "goals", "pose", "poses"] {
        stops.extend(poses(&goal[name])?);
    }
    if stops.len() < 2 { Err(Unplanned::NoGoals) } else { Ok(stops) }
}

/// The path through `stops`, which turns evenly from each one's heading to the next.
pub(crate) fn through(stops: &[Pose]) -> Path {
    let at = |x, y, yaw| PoseStamped::planar("map", x, y, yaw);
    let leg = |pair: &[Pose]| {
        let (from, to) = (pair[0], pair[1]);
        let steps = (from.distance_to(to) / SPACING).ceil().max(1.0);
        (0..steps as usize).map(move |step| {
            let along = |start: f64, change: f64| start + change * step as f64 / steps;
            let yaw = along(from.theta, from.turn_to(to));
            at(along(from.x, to.x - from.x), along(from.y, to.y - from.y), yaw)
        })
    };
    let end = stops.last().map(|end| at(end.x, end.y, end.theta));
    Path {
        header: at(0.0, 0.0, 0.0).header,
        poses: stops.windows(2).flat_map(leg).chain(end).collect(),
    }
}

/// A route of one edge. As on a real graph, it leaves a first and a last stretch to the planner.
pub(crate) fn route(start: Pose, goal: Pose) -> Json {
    let (sin, cos) = (goal.y - start.y).atan2(goal.x - start.x).sin_cos();
    let moved = |it: Pose, by: f64| Pose::new(it.x + by * cos, it.y + by * sin, it.theta);
    let ends = [moved(start, OFF_GRAPH), moved(goal, -OFF_GRAPH)];
    let [from, to] = ends.map(|end| json!({ "x": end.x, "y": end.y }));
    let path = through(&ends);
    json!({
        "route": {
            "header": path.header,
            "nodes": [{ "nodeid": 1, "position": from }, { "nodeid": 2, "position": to }],
            "edges": [{ "edgeid": 3, "start": from, "end": to }],
        },
        "path": path, "last_node_id": 1, "next_node_id": 2, "current_edge_id": 3,
    })
}
