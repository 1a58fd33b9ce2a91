use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use tickwood::Status::{Failure, Running, Success};
use tickwood_nav2::Distro::{Humble, Jazzy, Kilted, Lyrical};
use tickwood_nav2_ros::Layout;
use tickwood_transport::action::{ActionServer, ActiveGoal};
use tickwood_transport::cdr::Body;
use tickwood_transport::raw::Responder;
use tickwood_transport::{Action, Guard};

use super::*;

struct AnyAction;

impl Action for AnyAction {
    const TYPE: &'static str = "";
    type Goal = Body;
    type Result = Answer;
    type Feedback = Answer;
}

#[derive(Default)]
struct Answer(Option<(Layout, Json)>);

impl<'de> Deserialize<'de> for Answer {
    fn deserialize<D: serde::Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        unreachable!("a server reads no answer")
    }
}

impl Serialize for Answer {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some((layout, fields)) = &self.0 else { return serializer.serialize_unit() };
        layout.fit(fields).unwrap().serialize(serializer)
    }
}

struct Server(ActionServer<AnyAction>, [Layout; 3]);

impl Server {
    fn new(robot: &Robot, name: &str, id: &str) -> Self {
        let ros_type = format!("nav2_msgs/action/{id}");
        Self(
            robot.stack.bus().action_server_as(name, &ros_type).unwrap(),
            robot.stack.layouts(&ros_type).unwrap(),
        )
    }

    fn accept(&self) -> (Json, ActiveGoal<AnyAction>) {
        let request = self.0.next_request().unwrap();
        (self.1[0].decode(request.goal().reader()).unwrap(), request.accept())
    }

    fn result(&self, fields: Json) -> Answer {
        Answer(Some((self.1[1].clone(), fields)))
    }
}

/// Keeps each request until the test answers it.
struct Service(Arc<Mutex<Vec<(Json, Responder)>>>, Layout, #[expect(dead_code)] Guard);

impl Service {
    fn new(robot: &Robot, name: &str, ros_type: &str) -> Self {
        let [request, response] = robot.stack.layouts(ros_type).unwrap();
        let calls = Arc::new(Mutex::new(Vec::new()));
        let kept = calls.clone();
        let guard = robot.stack.bus().transport().serve(
            name,
            ros_type,
            Arc::new(move |body, respond, _| {
                kept.lock().unwrap().push((request.decode(body).unwrap(), respond))
            }),
        );
        Self(calls, response, guard.unwrap())
    }

    fn answer(&self, fields: Json) -> Json {
        let (request, respond) = self.0.lock().unwrap().pop().unwrap();
        respond(&cdr::to_bytes(&self.1.fit(&fields).unwrap()).unwrap()).unwrap();
        request
    }
}

#[track_caller]
fn assert_has(message: &Json, fields: &Json) {
    for (pointer, value) in fields.as_object().unwrap() {
        assert_eq!(message.pointer(&format!("/{pointer}")), Some(value), "{pointer} of {message}");
    }
}

fn with_inputs(robot: &Robot, node: &str) -> Rig {
    let mut rig = robot.rig(&format!("<{node}/>"));
    rig.set("p", json!(at(2.0)));
    rig.set("ps", poses(&[1.0, 2.0]));
    rig.set("path", path(&[1.0, 2.0]));
    rig
}

#[test]
#[rustfmt::skip]
fn each_action_sends_its_goal_and_a_halt_cancels_it() {
    for (distro, name, node, fields) in [
        (Jazzy, "spin", "Spin", json!({ "target_yaw": f64::from(1.57_f32), "time_allowance/sec": 10 })),
        (Lyrical, "backup", r#"BackUp backup_speed="0.5" disable_collision_checks="true""#,
            json!({ "target/x": 0.15, "speed": 0.5, "disable_collision_checks": true })),
        (Humble, "drive_on_heading", r#"DriveOnHeading dist_to_travel="2""#, json!({ "target/x": 2.0 })),
        (Humble, "wait", r#"Wait wait_duration="2.5""#, json!({ "time": { "sec": 2, "nanosec": 0 } })),
        (Jazzy, "wait", r#"Wait wait_duration="-2.5""#, json!({ "time": { "sec": 2, "nanosec": 500_000_000 } })),
        (Jazzy, "other", r#"AssistedTeleop server_name="other""#, json!({ "time_allowance/sec": 10 })),
        (Humble, "compute_path_to_pose", r#"ComputePathToPose goal="{p}" start="{p}""#, json!({ "use_start": true })),
        (Jazzy, "compute_path_to_pose", r#"ComputePathToPose goal="{p}" start="{p}" use_start="false""#,
            json!({ "use_start": false, "goal/pose/position/x": 2.0 })),
        (Lyrical, "compute_path_to_pose", r#"ComputePathToPose goal="{p}" use_start="true" viapoints="{ps}""#,
            json!({ "use_start": false, "viapoints": poses(&[1.0, 2.0]) })),
        (Jazzy, "compute_path_through_poses", r#"ComputePathThroughPoses goals="{ps}""#, json!({ "goals": poses(&[1.0, 2.0]) })),
        (Kilted, "navigate_through_poses", r#"NavigateThroughPoses goals="{ps}""#, json!({ "poses/goals": poses(&[1.0, 2.0]) })),
        (Humble, "navigate_to_pose", r#"NavigateToPose goal="{p}" behavior_tree="b""#, json!({ "pose": at(2.0), "behavior_tree": "b" })),
        (Jazzy, "smooth_path", r#"SmoothPath unsmoothed_path="{path}""#, json!({ "path": path(&[1.0, 2.0]), "max_smoothing_duration/sec": 3 })),
        (Lyrical, "follow_path", r#"FollowPath path="{path}" path_handler_id="h""#, json!({ "path_handler_id": "h" })),
        (Jazzy, "compute_route", r#"ComputeRoute goal_id="4" use_start="true""#, json!({ "goal_id": 4, "use_start": false })),
        (Kilted, "compute_and_track_route", r#"ComputeAndTrackRoute goal_id="4" goal="{p}" use_poses="true""#,
            json!({ "goal_id": 0, "goal": at(2.0) })),
        (Jazzy, "dock_robot", r#"DockRobot dock_id="a" dock_type="b""#, json!({ "dock_id": "a", "dock_type": "" })),
        (Jazzy, "undock_robot", "UndockRobot", json!({ "max_undocking_time": 30.0 })),
        (Lyrical, "follow_object", "FollowObject", json!({ "pose_topic": "dynamic_pose" })),
    ] {
        for halts_early in [false, true] {
            let robot = Robot::new(distro);
            let server = Server::new(&robot, name, node.split(' ').next().unwrap());
            let mut rig = with_inputs(&robot, node);
            assert_eq!(rig.tick(), Running, "{node}");
            if halts_early {
                rig.halt();
            }
            let (goal, active) = server.accept();
            assert_has(&goal, &fields);
            assert_eq!(active.is_cancel_requested(), halts_early, "{node}");
            rig.halt();
            assert!(active.is_cancel_requested(), "{node}");
        }
    }
}

#[test]
fn an_abort_fails_with_its_code_and_a_cancel_succeeds_without_a_path() {
    let robot = Robot::new(Kilted);
    let server = Server::new(&robot, "compute_path_to_pose", "ComputePathToPose");
    let mut rig = with_inputs(
        &robot,
        r#"ComputePathToPose goal="{p}" path="{out}" error_code_id="{code}" error_msg="{why}""#,
    );
    let result =
        server.result(json!({ "path": path(&[4.0]), "error_code": 208, "error_msg": "walled in" }));
    type End = fn(ActiveGoal<AnyAction>, &Answer);
    let cases: [(End, _, &[f64], _, _); 3] = [
        (ActiveGoal::succeed, Success, &[4.0], 0, ""),
        (ActiveGoal::abort, Failure, &[], 208, "walled in"),
        (ActiveGoal::canceled, Success, &[], 0, ""),
    ];
    for (end, status, planned, code, why) in cases {
        rig.tick();
        let active = server.accept().1;
        if code == 0 && planned.is_empty() {
            let mut canceller = robot.rig(r#"<CancelSpin server_name="compute_path_to_pose"/>"#);
            assert_eq!(canceller.tick(), Success);
            assert!(active.is_cancel_requested());
        }
        end(active, &result);
        assert_eq!(rig.tick(), status);
        assert_eq!(xs(&entry(&mut rig, "out")), planned);
        assert_eq!((entry(&mut rig, "code"), entry(&mut rig, "why")), (json!(code), json!(why)));
    }
}

#[test]
fn each_canceller_reaches_its_own_server() {
    for (id, name, action) in [
        ("CancelControl", "follow_path", r#"FollowPath path="{path}""#),
        ("CancelSpin", "spin", "Spin"),
        ("CancelBackUp", "backup", "BackUp"),
        ("CancelWait", "wait", "Wait"),
        ("CancelDriveOnHeading", "drive_on_heading", "DriveOnHeading"),
        ("CancelAssistedTeleop", "assisted_teleop", "AssistedTeleop"),
        ("CancelComputeAndTrackRoute", "compute_and_track_route", "ComputeAndTrackRoute"),
        ("CancelFollowObject", "follow_object", "FollowObject"),
    ] {
        let robot = Robot::new(Lyrical);
        let server = Server::new(&robot, name, action.split(' ').next().unwrap());
        let mut sender = with_inputs(&robot, action);
        sender.tick();
        let active = server.accept().1;
        assert_eq!(with_inputs(&robot, id).tick(), Success);
        assert!(active.is_cancel_requested(), "{id}");
    }
}

#[test]
fn aborted_teleoperation_fails_only_as_a_recovery() {
    for (is_recovery, status) in [(false, Success), (true, Failure)] {
        let robot = Robot::new(Jazzy);
        let server = Server::new(&robot, "assisted_teleop", "AssistedTeleop");
        let mut rig = robot.rig(&format!(r#"<AssistedTeleop is_recovery="{is_recovery}"/>"#));
        rig.tick();
        server.accept().1.abort(&server.result(Json::Null));
        assert_eq!(rig.tick(), status);
    }
}

#[test]
fn silence_and_rejection_have_codes_in_the_releases_that_give_them() {
    for (distro, silent, rejected) in [(Jazzy, 9, 9), (Kilted, 701, 9), (Lyrical, 701, 1)] {
        let robot = Robot::new(distro);
        let server = Server::new(&robot, "spin", "Spin");
        let mut rig = robot.rig(r#"<Spin server_timeout="20" error_code_id="{code}"/>"#);
        rig.set("code", 9);
        rig.tick();
        server.0.next_request().unwrap().reject();
        assert_eq!((rig.tick(), rig.get::<i32>("code")), (Failure, rejected));
        rig.set("code", 9);
        assert_eq!(after(&mut rig, [0, 19, 1], |rig, it| rig.advance(ms(it))), "RRF");
        assert_eq!(rig.get::<i32>("code"), silent);
        assert!(server.accept().1.is_cancel_requested(), "a late goal must not run");
    }
}

#[test]
fn a_missing_server_or_goal_is_a_failure() {
    let robot = Robot::new(Jazzy);
    for xml in ["<Spin/>", r#"<ClearEntireCostmap service_name="clear"/>"#] {
        assert_eq!(after(&mut robot.rig(xml), [0, 4999, 1], |rig, it| rig.advance(ms(it))), "RRF");
    }
    assert_eq!(robot.rig(r#"<NavigateToPose goal="{unset}"/>"#).tick(), Failure);
}

#[test]
fn a_new_path_replaces_the_goal_but_the_same_or_an_empty_one_does_not() {
    let robot = Robot::new(Lyrical);
    let server = Server::new(&robot, "follow_path", "FollowPath");
    let mut rig = with_inputs(&robot, r#"FollowPath path="{path}" tracking_feedback="{f}""#);
    rig.tick();
    let first = server.accept().1;
    let feedback = json!({ "tracking_feedback": { "speed": 0.5 } });
    first.publish_feedback(&Answer(Some((server.1[2].clone(), feedback)))).unwrap();
    let set = |rig: &mut Rig, xs: &[f64]| rig.set("path", path(xs));
    assert_eq!(after(&mut rig, [&[1.0, 2.0][..], &[]], set), "RR");
    assert_eq!(entry(&mut rig, "f")["speed"], 0.5);
    assert!(server.0.next_request().is_none());
    assert_eq!(after(&mut rig, [&[3.0][..]], set), "R");
    assert!(!first.is_cancel_requested(), "the robot must not stop in between");
    let (goal, second) = server.accept();
    assert_eq!(xs(&goal["path"]), [3.0]);
    assert_eq!(after(&mut rig, [0, 999], |rig, it| rig.advance(ms(it))), "RR");
    assert!(!first.is_cancel_requested(), "its server will end it");
    assert_eq!(after(&mut rig, [1], |rig, it| rig.advance(ms(it))), "R");
    assert!(first.is_cancel_requested(), "a server of several goals must not run both");
    rig.halt();
    assert!(first.is_cancel_requested() && second.is_cancel_requested());
    assert_eq!(entry(&mut rig, "f")["speed"], 0.0);
}

#[test]
#[rustfmt::skip]
fn each_service_node_sends_its_request_and_judges_the_answer() {
    for (distro, node, ros_type, fields, answer, status) in [
        (Humble, "ClearEntireCostmap", "ClearEntireCostmap", json!({}), json!({}), Success),
        (Lyrical, r#"ClearEntireCostmap plugins="a;b""#, "ClearEntireCostmap", json!({ "plugins": ["a", "b"] }), json!({ "success": false }), Failure),
        (Jazzy, "ClearCostmapAroundRobot", "ClearCostmapAroundRobot", json!({ "reset_distance": 1.0 }), json!({}), Success),
        (Jazzy, r#"ClearCostmapExceptRegion reset_distance="3""#, "ClearCostmapExceptRegion", json!({ "reset_distance": 3.0 }), json!({}), Success),
        (Jazzy, r#"ClearCostmapAroundPose pose="{p}""#, "ClearCostmapAroundPose", json!({ "pose": at(2.0) }), json!({}), Success),
        (Jazzy, "ReinitializeGlobalLocalization", "", json!({}), json!({}), Success),
        (Lyrical, "ToggleCollisionMonitor", "Toggle", json!({ "enable": true }), json!({ "success": false }), Success),
        (Kilted, r#"IsPathValid path="{path}""#, "IsPathValid", json!({ "max_cost": 253 }), json!({ "is_valid": true }), Success),
        (Lyrical, r#"ValidatePath path="{path}""#, "IsPathValid", json!({ "max_cost": 254 }), json!({ "is_valid": true }), Failure),
        (Lyrical, r#"CheckPoseOccupancy pose="{p}""#, "GetCosts", json!({ "poses": poses(&[2.0]) }), json!({ "success": true, "costs": [254] }), Success),
        (Lyrical, r#"CheckPoseOccupancy pose="{p}""#, "GetCosts", json!({}), json!({ "success": true, "costs": [255] }), Failure),
    ] {
        let robot = Robot::new(distro);
        let ros_type = if ros_type.is_empty() { "std_srvs/srv/Empty".into() } else { format!("nav2_msgs/srv/{ros_type}") };
        let service = Service::new(&robot, "it", &ros_type);
        let mut rig = with_inputs(&robot, &format!(r#"{node} service_name="it""#));
        assert_eq!(rig.tick(), Running, "{node}");
        assert_has(&service.answer(answer), &fields);
        assert_eq!(rig.tick(), status, "{node}");
    }
}

#[test]
fn blocked_goals_are_dropped_and_blocked_poses_are_named() {
    let robot = Robot::new(Lyrical);
    let costs =
        Service::new(&robot, "/global_costmap/get_cost_global_costmap", "nav2_msgs/srv/GetCosts");
    let mut rig =
        with_inputs(&robot, r#"RemoveInCollisionGoals input_goals="{ps}" output_goals="{out}""#);
    rig.tick();
    costs.answer(json!({ "success": true, "costs": [254, 255] }));
    assert_eq!((rig.tick(), xs(&entry(&mut rig, "out"))), (Success, vec![2.0]));

    let checker = Service::new(&robot, "is_path_valid", "nav2_msgs/srv/IsPathValid");
    let mut rig = with_inputs(&robot, r#"ValidatePath path="{path}" collision_poses="{out}""#);
    rig.tick();
    checker.answer(json!({ "success": true, "invalid_pose_indices": [1, 7, -1] }));
    assert_eq!((rig.tick(), xs(&entry(&mut rig, "out"))), (Failure, vec![2.0]));
}

#[test]
fn a_question_guards_a_sibling_without_restarting_it_while_answers_are_fresh() {
    let robot = Robot::new(Jazzy);
    let checker = Service::new(&robot, "is_path_valid", "nav2_msgs/srv/IsPathValid");
    let mut rig =
        robot.rig(r#"<ReactiveSequence><IsPathValid path="{path}"/><Hang/></ReactiveSequence>"#);
    rig.tick();
    for _ in 0..5 {
        checker.answer(json!({ "is_valid": true }));
        assert_eq!(after(&mut rig, [30, 30, 30], |rig, it| rig.advance(ms(it))), "RRR");
    }
    assert!(rig.halted().is_empty());
    assert_eq!(after(&mut rig, [201], |rig, it| rig.advance(ms(it))), "R");
    assert_eq!(rig.halted(), ["Hang"]);
}

#[test]
fn a_shared_timeout_that_may_mean_seconds_is_refused() {
    for (timeout, is_refused) in [("5.0", true), ("5000", false)] {
        let robot = Robot::new(Jazzy);
        let _server = Server::new(&robot, "spin", "Spin");
        let mut rig = robot.rig("<Spin/>");
        rig.tree_mut().blackboard_mut().set_text("server_timeout", timeout).unwrap();
        assert_eq!(rig.tree_mut().tick().is_err(), is_refused, "{timeout}");
    }
}

#[test]
fn a_cancelled_goal_that_never_ends_delays_only_the_next_one() {
    let robot = Robot::new(Jazzy);
    let (server, mut rig) = (Server::new(&robot, "spin", "Spin"), robot.rig("<Spin/>"));
    rig.tick();
    let _stuck = server.accept().1;
    rig.halt();
    assert_eq!(after(&mut rig, [0, 999], |rig, it| rig.advance(ms(it))), "RR");
    assert!(server.0.next_request().is_none());
    rig.advance(ms(1));
    for _ in 0..2 {
        rig.tick();
        server.accept().1.succeed(&server.result(Json::Null));
        assert_eq!(rig.tick(), Success);
    }
}
