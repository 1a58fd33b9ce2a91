//! The `follow_path` server, as its clients and its topics' subscribers see it.

use std::task::{Poll, Waker};
use std::time::Duration;

use tickwood::Status;
use tickwood_motion::{
    Abort, Event, FollowPathAction, FollowPathGoal, GoalEnd, Mission, ParameterValue, Pose,
    PursuitServer, SimulatedRobot,
};
use tickwood_transport::action::{Ending, Goal, GoalError, GoalId};
use tickwood_transport::msgs::{Float64, Int32, Path, Pose2D, Twist};
use tickwood_transport::{Action, Bus, Inbox, Message, Qos};

use crate::{rig, shapes};

const PERIOD: Duration = Duration::from_millis(10);

/// Path 0 is straight, 1 is empty and 2 is a single point.
fn mission() -> Mission {
    let mut mission = Mission::default();
    mission.paths.insert(0, shapes::straight());
    mission.paths.insert(1, []);
    mission.paths.insert(2, [Pose::new(0.0, 1.0, 0.0)]);
    mission
}

fn send(bus: &Bus, path_index: i32) -> Goal<FollowPathAction> {
    let client = bus.action_client(FollowPathAction::NAME).unwrap();
    client.send(&FollowPathGoal { path_index }).unwrap()
}

fn outcome(goal: &Goal<FollowPathAction>) -> Result<(Ending, bool), GoalError> {
    let Poll::Ready(outcome) = goal.poll(Waker::noop()) else { panic!("the goal still runs") };
    outcome.map(|ended| (ended.ending, ended.result.success))
}

fn listen<T: Message>(bus: &Bus, topic: &str) -> Inbox<T> {
    bus.inbox(topic, Qos::DEFAULT).unwrap()
}

fn indices(inbox: &Inbox<Int32>) -> Vec<i32> {
    std::iter::from_fn(|| inbox.take()).map(|index| index.data).collect()
}

fn ends_until(robot: &mut SimulatedRobot, time: Duration) -> Vec<GoalEnd> {
    let mut ends = Vec::new();
    robot.advance_watched(time, |event| {
        if let Event::Goal(report) = event {
            ends.push(report.end);
        }
    });
    ends
}

#[test]
fn arrival_publishes_zero_velocity_and_no_index() {
    let mut robot = SimulatedRobot::new(&mission()).unwrap();
    let bus = robot.bus().clone();
    let (velocity, index) =
        (listen::<Twist>(&bus, "/cmd_vel"), listen(&bus, "/current_follow_path_index"));
    let (path, distance) =
        (listen::<Path>(&bus, "/pure_pursuit_path"), listen::<Float64>(&bus, "/distance_to_goal"));
    let goal = send(&bus, 0);
    robot.advance_to(Duration::ZERO);
    assert_eq!(path.take().unwrap().poses.len(), 61);
    assert_eq!(distance.take().unwrap().data, 3.0);
    assert_eq!(velocity.take().unwrap().linear.x, 1.0);

    assert_eq!(ends_until(&mut robot, Duration::from_secs(6)), [GoalEnd::Arrived]);
    assert_eq!(outcome(&goal), Ok((Ending::Succeeded, true)));
    assert_eq!(velocity.take_latest(), Some(Twist::default()));
    assert_eq!(indices(&index), [0, -1]);
    assert!(robot.is_at_rest());
}

#[test]
fn a_goal_is_rejected_with_its_reason() {
    let mut robot = SimulatedRobot::new(&mission()).unwrap();
    let goals = [7, -1, 1, 0, 2].map(|path| send(robot.bus(), path));
    let reasons = [
        "there is no path 7; the paths are numbered 0-2",
        "there is no path -1; the paths are numbered 0-2",
        "path 1 has no points",
        "the server is busy with path 0",
    ];
    assert_eq!(ends_until(&mut robot, PERIOD), reasons.map(|why| GoalEnd::Rejected(why.into())));
    for (rejected, reason) in [0, 1, 2, 4].into_iter().zip(reasons) {
        assert_eq!(outcome(&goals[rejected]), Err(GoalError::Rejected(Some(reason.into()))));
    }
    assert!(goals[3].poll(Waker::noop()).is_pending());
}

#[test]
fn a_cancelled_goal_stops_the_robot() {
    let mut robot = SimulatedRobot::new(&mission()).unwrap();
    let (goal, index) = (send(robot.bus(), 0), listen(robot.bus(), "/current_follow_path_index"));
    robot.advance_to(Duration::from_secs(1));
    goal.cancel();
    robot.settle(drop);
    assert_eq!(outcome(&goal), Ok((Ending::Canceled, false)));
    assert_eq!(indices(&index), [0, -1]);
    assert!(robot.is_at_rest());
    assert!((0.9..1.1).contains(&robot.pose().x), "{}", robot.pose());
}

#[test]
fn a_goal_right_after_a_halt_is_driven_whenever_the_halt_comes() {
    for msec in [1, 10, 15, 20, 500] {
        let mut robot = SimulatedRobot::new(&mission()).unwrap();
        let xml = format!(
            r#"<Fallback><Timeout msec="{msec}"><FollowPath path_index="0"/></Timeout><FollowPath path_index="2"/></Fallback>"#
        );
        let mut rig = rig(robot.bus(), &xml);
        let mut ticks = (1..2000).map(|step| {
            let status = rig.tick();
            rig.advance(PERIOD / 2);
            robot.advance_to(PERIOD / 2 * step);
            status
        });
        assert_eq!(
            ticks.find(|&status| status != Status::Running),
            Some(Status::Success),
            "{msec}"
        );
        assert!(robot.pose().distance_to(Pose::new(0.0, 1.0, 0.0)) < 0.01);
    }
}

#[test]
fn a_stale_pose_or_a_blocked_robot_aborts_with_zero_velocity() {
    let dropout = [("pose_dropout.start_sec", 1.0), ("pose_dropout.duration_sec", 99.0)];
    let wall = [("obstacle.x", 2.0), ("obstacle.radius", 0.5)];
    for (settings, cause) in [(dropout, Abort::StalePose), (wall, Abort::Blocked)] {
        let mut mission = mission();
        for (name, value) in settings {
            mission.simulator.set(name, &ParameterValue::Double(value)).unwrap();
        }
        let mut robot = SimulatedRobot::new(&mission).unwrap();
        let (goal, velocity) = (send(robot.bus(), 0), listen::<Twist>(robot.bus(), "/cmd_vel"));
        assert_eq!(ends_until(&mut robot, Duration::from_secs(6)), [GoalEnd::Aborted(cause)]);
        assert_eq!(outcome(&goal), Ok((Ending::Aborted, false)));
        assert_eq!(velocity.take_latest(), Some(Twist::default()));
    }
}

#[test]
fn it_drives_on_a_planar_pose_and_stops_the_robot_when_dropped() {
    let bus = Bus::local();
    let mut server = PursuitServer::new(&bus, &mission()).unwrap();
    let (goal, velocity) = (send(&bus, 2), listen::<Twist>(&bus, "/cmd_vel"));
    let poses = bus.publisher("/robot_pose", Qos::DEFAULT).unwrap();
    poses.publish(&Pose2D { x: 0.0, y: 3.0, theta: 0.0 }).unwrap();
    server.set_parameter("path.follow.velocity.max_linear", &ParameterValue::Double(0.4)).unwrap();
    server.step(PERIOD);
    assert_eq!(velocity.take().unwrap().linear.y, -0.4);
    drop(server);
    assert_eq!(velocity.take(), Some(Twist::default()));
    assert_eq!(outcome(&goal), Ok((Ending::Aborted, false)));
}

#[test]
fn a_long_path_is_shown_thinned_with_its_ends() {
    let mut mission = Mission::default();
    mission.paths.insert(0, shapes::sampled(100_000, |s| (s, 0.0, 0.0)));
    let mut robot = SimulatedRobot::new(&mission).unwrap();
    let (_goal, shown) = (send(robot.bus(), 0), listen::<Path>(robot.bus(), "/pure_pursuit_path"));
    robot.advance_to(Duration::ZERO);
    let xs: Vec<f64> = shown.take().unwrap().poses.iter().map(|it| it.pose.position.x).collect();
    assert_eq!((xs.len(), xs[0], xs[2000]), (2001, 0.0, 1.0));
}

#[test]
fn a_rejection_names_the_listed_file_that_is_absent() {
    let list = "/**: {ros__parameters: {input.csv.follow_path_files: [absent.csv]}}";
    let mission = crate::load(&[("control/config.yaml", list)], None).unwrap();
    let mut robot = SimulatedRobot::new(&mission).unwrap();
    let _goal = send(robot.bus(), 0);
    let reason = ends_until(&mut robot, PERIOD)[0].to_string();
    assert!(reason.ends_with("absent.csv does not exist"), "{reason}");
}

#[test]
fn a_new_server_does_not_send_a_resumed_goal_back_to_the_start() {
    for (is_resumed, x, least_x) in [(true, 2.8, 2.8), (true, 1.5, 1.5), (false, 2.8, 0.5)] {
        let mut mission = mission();
        mission.initial_pose = Pose::new(x, 0.0, 0.0);
        let mut robot = SimulatedRobot::new(&mission).unwrap();
        let bus = robot.bus().clone();
        if is_resumed {
            let (name, ros_type) = (FollowPathAction::NAME, FollowPathAction::TYPE);
            bus.cancel_inherited(name, ros_type, GoalId([7; 16])).unwrap();
        }
        let (goal, mut least) = (send(&bus, 0), x);
        robot.advance_watched(Duration::from_secs(20), |event| {
            if let Event::Sample(sample) = event {
                least = sample.pose.x.min(least);
            }
        });
        assert_eq!(outcome(&goal), Ok((Ending::Succeeded, true)));
        assert!((least - least_x).abs() < 0.4, "from {x}, it went back to {least}");
    }
}
