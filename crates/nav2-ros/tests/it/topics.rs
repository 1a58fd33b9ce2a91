use tickwood::Status::Failure;
use tickwood_nav2::Distro::{Jazzy, Kilted, Lyrical};

use super::*;

#[test]
fn a_selector_gives_its_default_until_a_name_is_published() {
    for (id, word) in [
        ("Controller", "controller"),
        ("GoalChecker", "goal_checker"),
        ("PathHandler", "path_handler"),
        ("Planner", "planner"),
        ("ProgressChecker", "progress_checker"),
        ("Smoother", "smoother"),
    ] {
        let robot = Robot::new(Lyrical);
        assert_eq!(robot.rig(&format!("<{id}Selector/>")).tick(), Failure);
        let mut rig = robot
            .rig(&format!(r#"<{id}Selector default_{word}="usual" selected_{word}="{{it}}"/>"#));
        rig.tick();
        assert_eq!(entry(&mut rig, "it"), "usual");
        robot.publish(
            &format!("{word}_selector"),
            "std_msgs/msg/String",
            Qos::LATCHED,
            "other".to_owned(),
        );
        rig.tick();
        assert_eq!(entry(&mut rig, "it"), "other");
    }
}

#[test]
fn the_battery_is_low_at_its_limit_and_charges_in_one_state() {
    let report = |robot: &Robot, (volts, share, status): (f32, f32, u8)| {
        let rest =
            (0_u8, 0_u8, true, vec![4.0_f32], Vec::<f32>::new(), "rear".to_owned(), String::new());
        let state = (Header::default(), volts, [0.0_f32; 5], share, status, rest);
        robot.publish("/battery_status", "sensor_msgs/msg/BatteryState", Qos::DEFAULT, state);
    };
    for (xml, expected) in [
        (r#"<IsBatteryLow min_battery="0.25"/>"#, "FSF"),
        (r#"<IsBatteryLow min_battery="11" is_voltage="true"/>"#, "FFS"),
        ("<IsBatteryCharging/>", "SFF"),
    ] {
        let robot = Robot::new(Jazzy);
        let mut rig = robot.rig(xml);
        assert_eq!(rig.tick(), Failure);
        let states = [(12.0, 0.5, 1), (12.0, 0.25, 2), (11.0, 1.0, 4)];
        assert_eq!(after(&mut rig, states, |_, state| report(&robot, state)), expected);
        assert_eq!(robot.rig(xml).tick(), rig.tick(), "a new tree knows the last state");
    }
}

#[test]
fn stuck_is_a_stop_harder_than_braking() {
    let robot = Robot::new(Jazzy);
    let speeds = [(0, 2.0), (100, 2.0), (200, 1.5), (300, 0.0), (400, 0.0)];
    assert_eq!(
        after(&mut robot.rig("<IsStuck/>"), speeds, |_, (at, it)| robot.drive(at, it)),
        "FFFSF"
    );
}

#[test]
fn standing_still_takes_its_time() {
    for (distro, xml) in [(Kilted, "<IsStopped/>"), (Lyrical, "<CheckStopStatus/>")] {
        let robot = Robot::new(distro);
        let step = |rig: &mut Rig, (millis, speed)| {
            rig.advance(ms(millis));
            robot.drive(0, speed);
        };
        let steps = [(0, 0.0), (900, 0.01), (900, 0.0), (1000, 0.0), (1, 0.0)];
        assert_eq!(after(&mut robot.rig(xml), steps, step), "RFRRS");
    }
}
