//! What a server does for one goal.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tickwood::Json;
use tickwood_motion::{Controller, Pose, PursuitParameters, Step, Velocity};
use tickwood_nav2_ros::Path;

use crate::{Robot, plan};

/// A spin's top speed, in rad/s.
const SPIN_SPEED: f64 = 1.0;
/// The controller's goal checker, in metres and radians.
const TOLERANCE: f64 = 0.05;
/// How many poses ahead of its last place the robot is sought on the path.
const SEARCHED: usize = 20;
/// How long docking, undocking and a person's driving take.
const A_WHILE: f64 = 1.0;
const FAILED_TO_MAKE_PROGRESS: u16 = 105;
const INVALID_PATH: u16 = 103;
const NO_VALID_GRAPH: u16 = 402;

pub(crate) enum Work {
    /// Ends in this result at that time.
    Wait {
        result: Json,
        until: Duration,
    },
    Follow {
        controller: Box<Controller>,
        points: Vec<Pose>,
        place: usize,
    },
    Track {
        feedback: Json,
        goal: Pose,
    },
    /// Moves at `command` until `left` metres or radians are used up.
    Move {
        command: Velocity,
        left: f64,
        last: Pose,
        deadline: Duration,
        timeout: u16,
    },
}

pub(crate) enum Progress {
    Going {
        command: Option<Velocity>,
        feedback: Json,
    },
    /// The result, or an error code.
    Ended(Result<Json, u16>),
}

fn number(json: &Json) -> f64 {
    json.as_f64().unwrap_or(0.0)
}

fn seconds(json: &Json) -> f64 {
    number(&json["sec"]) + number(&json["nanosec"]) / 1e9
}

impl Work {
    pub(crate) fn start(
        server: &str,
        goal: &Json,
        robot: Robot,
        pursuit: &PursuitParameters,
    ) -> Result<Self, u16> {
        let after = |seconds| {
            robot.now.saturating_add(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
        };
        let or_never =
            |json| Some(seconds(json)).filter(|it| *it > 0.0).map_or(Duration::MAX, after);
        let give = |result| Self::Wait { result, until: robot.now };
        let wait = |until| Self::Wait { result: Json::Null, until };
        let stops = |base: u16| plan::stops(goal, robot.pose).map_err(|why| base + why as u16);
        let go = |command, left: f64, timeout| {
            let deadline = or_never(&goal["time_allowance"]);
            Self::Move { command, left: left.abs(), last: robot.pose, deadline, timeout }
        };
        let follow = |path: Path| {
            let points: Vec<_> = path.poses.iter().map(plan::planar).collect();
            let mut controller = Box::new(Controller::new(pursuit.clone()));
            controller.observe_pose(robot.now, robot.pose);
            controller.follow(robot.now, &points);
            (!points.is_empty()).then_some(Self::Follow { controller, points, place: 0 })
        };
        let (distance, speed) = (number(&goal["target"]["x"]), number(&goal["speed"]).abs());
        Ok(match server {
            "compute_path_to_pose" => give(json!({ "path": plan::through(&stops(200)?) })),
            "compute_path_through_poses" => give(json!({ "path": plan::through(&stops(300)?) })),
            "smooth_path" => give(json!({ "path": goal["path"], "was_completed": true })),
            "compute_route" | "compute_and_track_route" => {
                let ends = stops(0).ok().filter(|_| goal["use_poses"] == true);
                let Some(&[start, goal]) = ends.as_deref() else { return Err(NO_VALID_GRAPH) };
                let route = plan::route(start, goal);
                if server == "compute_route" {
                    give(route)
                } else {
                    Self::Track { feedback: route, goal }
                }
            }
            "follow_path" => {
                Path::deserialize(&goal["path"]).ok().and_then(follow).ok_or(INVALID_PATH)?
            }
            "navigate_to_pose" | "navigate_through_poses" => {
                follow(plan::through(&stops(200)?)).ok_or(INVALID_PATH)?
            }
            "spin" => {
                let angle = number(&goal["target_yaw"]);
                go(Velocity::new(0.0, 0.0, SPIN_SPEED.copysign(angle)), angle, 701)
            }
            "backup" => go(Velocity::new(-speed, 0.0, 0.0), distance, 711),
            "drive_on_heading" => {
                go(Velocity::new(speed.copysign(distance), 0.0, 0.0), distance, 721)
            }
            "wait" => wait(after(seconds(&goal["time"]))),
            "follow_object" => wait(or_never(&goal["max_duration"])),
            _ => wait(after(A_WHILE)),
        })
    }

    pub(crate) fn step(&mut self, robot: Robot) -> Progress {
        let going = |command, feedback| Progress::Going { command, feedback };
        let done = Progress::Ended(Ok(Json::Null));
        match self {
            Self::Wait { result, until } if robot.now >= *until => {
                Progress::Ended(Ok(result.take()))
            }
            Self::Wait { .. } => going(None, Json::Null),
            Self::Track { goal, .. } if goal.distance_to(robot.pose) <= 2.0 * TOLERANCE => done,
            Self::Track { feedback, .. } => going(None, feedback.clone()),
            Self::Move { command, left, last, deadline, timeout } => {
                let before = std::mem::replace(last, robot.pose);
                *left -= match command.omega == 0.0 {
                    true => before.distance_to(robot.pose),
                    false => before.turn_to(robot.pose).abs(),
                };
                match (*left <= 0.0, robot.now >= *deadline) {
                    (true, _) => done,
                    (_, true) => Progress::Ended(Err(*timeout)),
                    _ => going(Some(*command), Json::Null),
                }
            }
            Self::Follow { controller, points, place } => {
                let distance = |at: &usize| points[*at].distance_to(robot.pose);
                let near = (*place..points.len()).take(SEARCHED);
                *place = near.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(*place);
                let (here, end) = (points[*place], points[points.len() - 1]);
                let is_there = *place + SEARCHED >= points.len()
                    && end.distance_to(robot.pose).max(end.turn_to(robot.pose).abs()) <= TOLERANCE;
                controller.observe_pose(robot.now, robot.pose);
                controller.observe_velocity(robot.now, robot.velocity);
                match controller.step(robot.now) {
                    _ if is_there => done,
                    Step::Arrived => done,
                    Step::Aborted(_) => Progress::Ended(Err(FAILED_TO_MAKE_PROGRESS)),
                    step => {
                        let next = points.get(*place + 1).unwrap_or(&here);
                        let (sin, cos) = (next.y - here.y).atan2(next.x - here.x).sin_cos();
                        let feedback = json!({ "tracking_feedback": {
                            "position_tracking_error":
                                cos * (robot.pose.y - here.y) - sin * (robot.pose.x - here.x),
                            "heading_tracking_error": here.turn_to(robot.pose),
                            "current_path_index": place,
                            "distance_to_goal": end.distance_to(robot.pose),
                            "speed": robot.velocity.speed(),
                        }});
                        going(if let Step::Drive(it) = step { Some(it) } else { None }, feedback)
                    }
                }
            }
        }
    }
}
