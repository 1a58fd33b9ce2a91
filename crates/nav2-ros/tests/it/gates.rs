use tickwood::Status::{Running, Success};
use tickwood_nav2::Distro::{Humble, Jazzy, Kilted, Lyrical};
use tickwood_transport::msgs::{Empty, Trigger};

use super::*;

/// Counts in `{runs}` how often the decorator runs its child.
fn counting(robot: &Robot, decorator: &str) -> Rig {
    let id = decorator.split(' ').next().unwrap();
    let mut rig = robot.rig(&format!(
        r#"<PipelineSequence><{decorator}><Script code="runs+=1"/></{id}><Hang/></PipelineSequence>"#
    ));
    rig.set("runs", 0);
    rig
}

fn wait(rig: &mut Rig, millis: u64) {
    rig.advance(ms(millis));
}

fn aim(rig: &mut Rig, x: f64) {
    rig.set("goal", json!(at(x)));
}

#[test]
fn distance_is_measured_from_the_last_success() {
    let (robot, xs) = (Robot::new(Jazzy), [0.0, 0.9, 1.0, 1.9, 2.5]);
    let mut rig = counting(&robot, "DistanceController");
    assert_eq!(values(&mut rig, "runs", xs, |_, x| robot.stand_at(x)), [1, 1, 2, 2, 3]);
    let mut rig = watching(&robot, "<DistanceTraveled/>");
    assert_eq!(values(&mut rig, "ok", xs, |_, x| robot.stand_at(x)), [0, 0, 1, 0, 1]);
}

#[test]
fn the_rate_starts_at_its_highest_and_then_follows_the_speed() {
    let robot = Robot::new(Jazzy);
    let mut rig = counting(&robot, r#"SpeedController min_rate="0.25" max_rate="0.75""#);
    robot.drive(0, 0.25);
    assert_eq!(values(&mut rig, "runs", [0, 1333, 1, 1999, 1], wait), [1, 1, 2, 2, 3]);
    assert_eq!(values(&mut rig, "runs", [5.0, 5.0], aim), [4, 4]);
}

#[test]
fn a_changed_goal_is_noticed_once() {
    for distro in [Humble, Lyrical] {
        let (robot, goals) = (Robot::new(distro), [1.0, 1.0, 2.0, 2.0]);
        assert_eq!(
            values(&mut counting(&robot, "GoalUpdatedController"), "runs", goals, aim),
            [1, 1, 2, 2]
        );
        assert_eq!(values(&mut watching(&robot, "<GoalUpdated/>"), "ok", goals, aim), [0, 0, 1, 0]);
        assert_eq!(
            after(&mut robot.rig("<GoalUpdated/>"), goals, aim),
            "FFFF",
            "each tick is a new run"
        );
        assert_eq!(after(&mut robot.rig("<GlobalUpdatedGoal/>"), goals, aim), "SFSF");
    }
}

#[test]
fn timers_expire_once_a_period() {
    let robot = Robot::new(Jazzy);
    let mut rig = watching(&robot, "<TimeExpired/>");
    assert_eq!(values(&mut rig, "ok", [5000, 999, 1, 999, 1], wait), [0, 0, 1, 0, 1]);
    let mut rig = robot.rig(r#"<PathExpiringTimer path="{path}"/>"#);
    assert_eq!(after(&mut rig, [5000, 999, 1, 999], wait), "FFSF");
    rig.set("path", path(&[1.0]));
    assert_eq!(after(&mut rig, [1, 999, 1], wait), "FFS");
}

#[test]
fn a_detour_near_the_goal_runs_the_child_until_the_short_path_is_back() {
    let mut rig = Robot::new(Jazzy)
        .rig(r#"<PathLongerOnApproach path="{path}"><Hang/></PathLongerOnApproach>"#);
    let paths: [&[f64]; 6] = [
        &[4.0, 0.0],
        &[4.0, 9.0, 0.0],
        &[2.0, 0.0],
        &[2.0, 2.5, 0.0],
        &[2.0, 0.0],
        &[2.0, 5.0, 0.0],
    ];
    assert_eq!(after(&mut rig, paths, |rig, xs| rig.set("path", path(xs))), "SSSSSR");
    rig.set("path", path(&[2.0, 0.0]));
    assert_eq!(rig.tick(), Success);
    assert_eq!(rig.halted(), ["Hang"]);
}

#[test]
fn an_update_with_the_goals_own_stamp_counts_from_kilted_on() {
    for (distro, expected) in [(Jazzy, [1.0, 1.0, 3.0]), (Kilted, [1.0, 2.0, 3.0])] {
        let robot = Robot::new(distro);
        let mut rig = robot
            .rig(r#"<GoalUpdater input_goal="{goal}" output_goal="{out}"><Hang/></GoalUpdater>"#);
        rig.set("goal", json!(stamped(50, at(1.0))));
        let seen = [(49, 9.0), (50, 2.0), (51, 3.0)].map(|(millis, x)| {
            robot.publish(
                "goal_update",
                "geometry_msgs/msg/PoseStamped",
                Qos::DEFAULT,
                stamped(millis, at(x)),
            );
            rig.tick();
            entry(&mut rig, "out")["pose"]["position"]["x"].clone()
        });
        assert_eq!(seen, expected);
    }
}

#[test]
fn a_pause_halts_the_work_and_a_resume_starts_it_again() {
    let robot = Robot::new(Lyrical);
    let mut rig = robot.rig(
        r#"<PauseResumeController pause_service_name="pause" resume_service_name="resume">
            <Hang name="work"/><Hang name="paused"/><Script code="pauses+=1"/></PauseResumeController>"#,
    );
    rig.set("pauses", 0);
    rig.tick();
    let granted = ["resume", "pause", "pause", "resume"].map(|service| {
        let client = robot.stack.bus().client::<Trigger>(service).unwrap();
        let mut call = client.call(&Empty {}).unwrap();
        assert_eq!([rig.tick(), rig.tick()], [Running; 2]);
        call.poll(std::task::Waker::noop()).map(|answer| answer.unwrap().success)
    });
    assert_eq!(granted, [false, true, false, true].map(std::task::Poll::Ready));
    assert_eq!(rig.halted(), ["work", "paused"]);
    assert_eq!(rig.get::<i32>("pauses"), 1);
}
