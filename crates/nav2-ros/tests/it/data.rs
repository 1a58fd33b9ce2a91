use serde_json::json;
use tickwood::Status::{Failure, Success};
use tickwood_nav2::Distro::{Humble, Jazzy, Kilted, Lyrical};

use super::*;

const LINE: [f64; 7] = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0];

/// The x values in `{out}` after a node has run on `{in}`, if it succeeds.
fn run(robot: &Robot, xml: &str, given: Json) -> Option<Vec<f64>> {
    let mut rig = robot.rig(xml);
    robot.stand_at(3.1);
    rig.set("in", given);
    (rig.tick() == Success).then(|| xs(&entry(&mut rig, "out")))
}

#[test]
fn truncating_keeps_two_poses_and_faces_the_old_end() {
    let robot = Robot::new(Jazzy);
    let xml = |by| {
        format!(r#"<TruncatePath distance="{by}" input_path="{{in}}" output_path="{{out}}"/>"#)
    };
    assert_eq!(run(&robot, &xml(2.0), path(&LINE)).unwrap(), LINE[..5]);
    assert_eq!(run(&robot, &xml(99.0), path(&LINE)).unwrap(), LINE[..2]);
    assert_eq!(run(&robot, &xml(1.0), path(&[])).unwrap(), [0.0; 0]);
    let mut rig = robot.rig(&xml(1.0));
    rig.set("in", path(&[2.0, 1.0, 0.0]));
    rig.tick();
    assert_eq!(entry(&mut rig, "out")["poses"][1]["pose"]["orientation"]["z"], 1.0);
}

#[test]
fn a_negative_distance_forward_means_all_only_in_lyrical() {
    let xml = |ahead| {
        format!(
            r#"<TruncatePathLocal distance_forward="{ahead}" distance_backward="1.5" input_path="{{in}}" output_path="{{out}}"/>"#
        )
    };
    assert_eq!(run(&Robot::new(Humble), &xml(2.0), path(&LINE)).unwrap(), LINE[2..6]);
    assert_eq!(run(&Robot::new(Kilted), &xml(-1.0), path(&LINE)).unwrap(), LINE[2..4]);
    assert_eq!(run(&Robot::new(Lyrical), &xml(-1.0), path(&LINE)).unwrap(), LINE[2..]);
}

#[test]
fn a_bounded_search_does_not_jump_to_the_way_back() {
    let robot = Robot::new(Lyrical);
    let xml = |reach| {
        format!(
            r#"<IsGoalNearby path="{{in}}" proximity_threshold="1.5" max_robot_pose_search_dist="{reach}"/>"#
        )
    };
    for (reach, expected) in [(-1.0, "SSFSS"), (1.0, "FFFSS")] {
        let mut rig = robot.rig(&xml(reach));
        rig.set("in", path(&[0.0, 1.0, 2.0, 1.0, 0.0]));
        assert_eq!(after(&mut rig, [0.0, 1.0, 2.0, 1.0, 0.0], |_, x| robot.stand_at(x)), expected);
    }
}

#[test]
fn paths_are_joined_and_picked_from_and_have_nav2s_literals() {
    let robot = Robot::new(Jazzy);
    let join = r#"<ConcatenatePaths input_path1="{in}" input_path2="0;map;0;map;9;0;0;0;0;0;1" output_path="{out}"/>"#;
    assert_eq!(run(&robot, join, path(&[1.0])).unwrap(), [1.0, 9.0]);
    assert_eq!(robot.rig("<ConcatenatePaths/>").tick(), Failure);
    for (index, x) in [(0, Some(0.0)), (-1, Some(6.0)), (-7, Some(0.0)), (7, None), (-8, None)] {
        let mut rig = robot
            .rig(&format!(r#"<GetPoseFromPath path="{{in}}" index="{index}" pose="{{out}}"/>"#));
        rig.set("in", path(&LINE));
        assert_eq!(rig.tick() == Success, x.is_some());
        assert_eq!(entry(&mut rig, "out")["pose"]["position"]["x"].as_f64(), x);
    }
}

#[test]
fn only_leading_goals_are_passed_and_never_the_last() {
    let xml = r#"<RemovePassedGoals input_goals="{in}" output_goals="{out}"/>"#;
    for distro in [Humble, Jazzy, Lyrical] {
        let robot = Robot::new(distro);
        assert_eq!(run(&robot, xml, poses(&[3.0, 5.0, 3.2, 6.0])).unwrap(), [5.0, 3.2, 6.0]);
        assert_eq!(run(&robot, xml, poses(&[3.0, 3.2])).unwrap(), [3.2]);
    }
}

#[test]
fn a_passed_waypoint_is_completed() {
    let robot = Robot::new(Kilted);
    let mut rig = robot.rig(
        r#"<RemovePassedGoals input_goals="{goals}" output_goals="{goals}"
            input_waypoint_statuses="{waypoint_statuses}" output_waypoint_statuses="{waypoint_statuses}"/>"#,
    );
    robot.stack.set_goals(rig.tree_mut().blackboard_mut(), vec![at(1.0), at(4.0)]).unwrap();
    assert_eq!(rig.tick(), Failure, "the robot's pose is not known");
    robot.stand_at(1.0);
    assert_eq!(rig.tick(), Success);
    let statuses = entry(&mut rig, "waypoint_statuses");
    assert_eq!([0, 1].map(|at| statuses[at]["waypoint_status"].clone()), [1, 0]);
}

#[test]
fn goals_are_appended_taken_and_extracted() {
    let robot = Robot::new(Kilted);
    let append = r#"<AppendGoalPoseToGoals input_goals="{in}" goal_pose="0;map;7;0;0;0;0;0;1" output_goals="{out}"/>"#;
    assert_eq!(run(&robot, append, poses(&[1.0])).unwrap(), [1.0, 7.0]);
    let take = r#"<GetNextFewGoals num_goals="2" input_goals="{in}" output_goals="{out}"/>"#;
    assert_eq!(run(&robot, take, poses(&LINE)).unwrap(), [0.0, 1.0]);
    assert_eq!(run(&robot, take, poses(&[])), None);
    let extract = r#"<ExtractRouteNodesAsGoals route="{in}" goals="{out}"/>"#;
    assert_eq!(
        run(&robot, extract, json!({ "nodes": [{ "position": { "x": 4.0 } }] })).unwrap(),
        [4.0]
    );
    assert_eq!(run(&robot, extract, json!({ "nodes": [] })), None);
    let literal = r#"<GetNextFewGoals num_goals="1" input_goals="0;map;0;map;8;0;0;0;0;0;1" output_goals="{out}"/>"#;
    assert_eq!(run(&robot, literal, Json::Null).unwrap(), [8.0]);
}

#[test]
fn humble_ignores_the_frame_of_a_goal() {
    for (distro, expected) in [(Humble, "SF"), (Jazzy, "FS")] {
        let robot = Robot::new(distro);
        let mut rig = robot.rig(r#"<GoalReached goal="0;dock;1;0;0;0;0;0;1"/>"#);
        robot.link("/tf_static", "dock", at(10.0));
        assert_eq!(after(&mut rig, [1.2, 11.2], |_, x| robot.stand_at(x)), expected);
    }
}

#[test]
fn poses_in_other_frames_are_compared_in_the_global_one() {
    let robot = Robot::new(Jazzy);
    let mut rig = robot.rig(
        r#"<Sequence><GetCurrentPose current_pose="{here}"/><TransformAvailable child="dock" parent="base_link"/>
            <ArePosesNear ref_pose="{here}" target_pose="0;dock;1;0;0;0;0;0;1"/></Sequence>"#,
    );
    assert_eq!(after(&mut rig, [11.0], |_, x| robot.stand_at(x)), "F");
    robot.link("/tf_static", "dock", at(10.0));
    assert_eq!(after(&mut rig, [10.4, 10.5], |_, x| robot.stand_at(x)), "FS");
}

#[test]
fn transforms_are_interpolated_and_tolerate_a_slightly_newer_pose() {
    let robot = Robot::new(Jazzy);
    let transforms = robot.stack.transforms().unwrap();
    let quarter = std::f64::consts::FRAC_PI_2;
    robot.link("/tf_static", "laser", PoseStamped::planar("base_link", 0.0, 0.0, quarter));
    robot.link("/tf", "base_link", stamped(21_000, at(1.0)));
    robot.link("/tf", "base_link", stamped(22_000, at(3.0)));
    let seen = |millis| {
        let pose = transforms
            .transform(&stamped(millis, PoseStamped::planar("laser", 5.0, 0.0, 0.0)), "map")?;
        Some([pose.pose.position.x, pose.pose.position.y].map(f64::round))
    };
    assert_eq!([21_500, 0, 22_100].map(seen), [[2.0, 5.0], [3.0, 5.0], [3.0, 5.0]].map(Some));
    assert_eq!([20_999, 22_101].map(seen), [None; 2]);
    robot.link("/tf", "base_link", stamped(1_000, at(7.0)));
    assert_eq!(seen(0), Some([7.0, 5.0]), "the clock was reset");
}

#[test]
fn recoveries_help_for_nav2s_codes_only() {
    let robot = Robot::new(Lyrical);
    for (node, codes) in [
        ("WouldAControllerRecoveryHelp", &[100, 104, 105, 106][..]),
        ("WouldAPlannerRecoveryHelp", &[200, 207, 208, 300, 307, 308]),
        ("WouldARouteRecoveryHelp", &[400, 404, 405]),
        ("WouldASmootherRecoveryHelp", &[500, 502, 503, 504]),
        (r#"AreErrorCodesPresent error_codes_to_check="7;301""#, &[7, 301]),
    ] {
        let mut rig = robot.rig(&format!(r#"<{node} error_code="{{code}}"/>"#));
        assert_eq!(rig.tick(), Failure);
        let helps = |code: &i32| {
            rig.set("code", *code);
            rig.tick() == Success
        };
        assert_eq!((0..600).filter(helps).collect::<Vec<_>>(), codes);
    }
}

#[test]
fn tracking_bounds_have_two_sides_and_hold_without_feedback() {
    let mut rig = Robot::new(Lyrical)
        .rig(r#"<IsWithinPathTrackingBounds max_error_right="0.2" max_error_heading="1" tracking_feedback="{f}"/>"#);
    assert_eq!(rig.tick(), Success);
    let errors = [(0.5, 0.0), (0.6, 0.0), (-0.2, 1.0), (-0.3, 0.0), (0.0, -1.1)];
    let set = |rig: &mut Rig, (aside, turned): (f64, f64)| {
        rig.set("f", json!({ "position_tracking_error": aside, "heading_tracking_error": turned }));
    };
    assert_eq!(after(&mut rig, errors, set), "SFSFF");
}

#[test]
fn the_initial_pose_flag_is_an_entry() {
    let mut rig = Robot::new(Humble).rig("<InitialPoseReceived/>");
    assert_eq!(
        after(&mut rig, [false, true], |rig, flag| rig.set("initial_pose_received", flag)),
        "FS"
    );
}
