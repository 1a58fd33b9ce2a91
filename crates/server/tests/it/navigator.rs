use serde_json::json;
use tickwood::{Action, Context, Outcome, Output, Ports, Registry};
use tickwood_nav2::Distro::{self, Humble, Jazzy, Kilted, Lyrical};
use tickwood_nav2_ros::{PoseStamped, Settings, Stack, TransformStamped, add_layouts};
use tickwood_server::{Destination, Navigator, NavigatorSettings};
use tickwood_transport::{Publisher, Qos};

use super::*;

const FAIL: &str = r#"<Sequence>
    <Script code="follow_path_error_code := 105; follow_path_error_msg := 'stuck'; compute_path_error_code := 208"/>
    <AlwaysFailure/>
</Sequence>"#;
/// Plans once, and arrives as soon as the goal changes. With the later goal it fails at once.
const LATE: &str = r#"<Sequence>
    <Inverter><ArePosesNear ref_pose="{goal}" target_pose="3;0;0"/></Inverter>
    <TruncatePath input_path="0;map;0;map;1;0;0;0;0;0;1;0;map;2;0;0;0;0;0;1" output_path="{path}" distance="0"/>
    <ReactiveFallback><ArePosesNear ref_pose="{goal}" target_pose="3;0;0"/><Sleep msec="3600000"/></ReactiveFallback>
</Sequence>"#;
const TREES: [(&str, &str); 8] = [
    ("Stuck", r#"<Jam reason="{why}"/>"#),
    ("Free", r#"<ScriptCondition code="why == ''"/>"#),
    ("Late", LATE),
    ("Drive", FOR_EVER),
    ("Fail", FAIL),
    ("Arrive", r#"<SubTree ID="Check" goal="{goal}"/>"#),
    ("Check", r#"<ArePosesNear ref_pose="{goal}" target_pose="3;0;0" tolerance="0.01"/>"#),
    (
        "Once",
        r#"<Sequence><Inverter><WasEntryUpdated entry="{seen}"/></Inverter><Script code="seen := 1"/></Sequence>"#,
    ),
];

/// Fails with a reason, as a ROS leaf does.
#[derive(Ports)]
struct Jam {
    reason: Output<String>,
}

impl Action for Jam {
    fn tick(&mut self, cx: &mut Context) -> tickwood::Result<Outcome> {
        self.reason.set_at_next_run(cx, String::new());
        self.reason.set(cx, "jammed".to_owned()).map(|()| Outcome::Failure)
    }
}

/// The robot is at x = 1, which is also the origin of `odom`.
struct Robot {
    to_pose: Client,
    through: Client,
    _server: Serving,
    _frames: Publisher<Vec<TransformStamped>>,
    trees: TempDir,
}

fn robot(distro: Distro, preempts_other: bool) -> Robot {
    let (bus, trees, mut interfaces) = (Bus::local(), folder(&TREES), Interfaces::new([]));
    let link = |parent, child: &str, x| {
        let PoseStamped { header, pose } = PoseStamped::planar(parent, x, 0.0, 0.0);
        TransformStamped { header, child_frame_id: child.into(), transform: pose }
    };
    let _frames =
        bus.publisher_as("/tf_static", TransformStamped::TOPIC_TYPE, Qos::LATCHED).unwrap();
    _frames.publish(&vec![link("map", "odom", 1.0), link("odom", "base_link", 0.0)]).unwrap();
    add_layouts(&mut interfaces, distro);
    let both = [Destination::Pose, Destination::Poses];
    let [to_pose, through] =
        both.map(|it| Client::new(&beside(&bus), it.action_name(), it.ros_type(), &mut interfaces));
    let folder = trees.path().to_owned();
    let _server = serve(&bus, move |server| {
        let (stack, mut registry) =
            (Stack::new(server.bus(), distro, interfaces, Settings::default()), Registry::new());
        stack.register(&mut registry);
        registry.add_action::<Jam>("Jam");
        for destination in both {
            let mut settings = NavigatorSettings::new(destination, distro);
            settings.default_tree = folder.join("Drive.xml").display().to_string();
            (settings.search_folders, settings.preempts_other) =
                (vec![folder.clone()], preempts_other);
            Navigator::new(&stack, &registry, settings).unwrap().offer(server).unwrap();
        }
    });
    Robot { to_pose, through, _server, _frames, trees }
}

impl Robot {
    fn go(&self, frame: &str, tree: &str) -> Goal<Untyped> {
        let pose = PoseStamped::planar(frame, 2.0, 0.0, 0.0);
        self.to_pose.send(json!({ "pose": pose, "behavior_tree": tree }))
    }

    fn tour(&self, tree: &str) -> Goal<Untyped> {
        let goals = [2.0, 4.0].map(|x| PoseStamped::planar("map", x, 0.0, 0.0));
        self.through.send(json!({ "poses": { "goals": goals }, "behavior_tree": tree }))
    }

    /// The error code of an aborted goal, or `None` for a rejected one.
    fn code(&self, goal: &Goal<Untyped>) -> Option<u64> {
        let (ending, result) = self.to_pose.try_result(goal).ok()?;
        assert_eq!(ending, Ending::Aborted);
        Some(result["error_code"].as_u64().unwrap_or(0))
    }
}

#[test]
fn each_release_reports_its_own_faults_in_its_own_way() {
    for (distro, unloadable, untransformable) in
        [(Jazzy, Some(0), Some(0)), (Kilted, Some(9001), Some(9002)), (Lyrical, Some(9001), None)]
    {
        let robot = robot(distro, false);
        assert_eq!(robot.code(&robot.go("map", "missing.xml")), unloadable, "{distro}");
        assert_eq!(robot.code(&robot.go("nowhere", "")), untransformable, "{distro}");
    }
}

#[test]
fn the_lowest_error_code_is_reported_once() {
    let robot = robot(Kilted, false);
    let (_, result) = robot.to_pose.result(&robot.go("map", "Fail"));
    assert_eq!(result, json!({ "error_code": 105, "error_msg": "stuck" }));
    assert_eq!(robot.code(&robot.go("map", "Arrive")), Some(0));
}

#[test]
fn a_goal_is_moved_to_the_global_frame_and_a_file_finds_its_subtrees() {
    let robot = robot(Jazzy, false);
    let file = robot.trees.path().join("Arrive.xml").display().to_string();
    assert_eq!(robot.to_pose.result(&robot.go("odom", &file)).0, Ending::Succeeded);
}

#[test]
fn humble_takes_a_goal_in_any_frame() {
    let robot = robot(Humble, false);
    let feedback = robot.to_pose.feedback(&robot.go("nowhere", ""));
    assert_eq!(feedback["current_pose"]["pose"]["position"]["x"], 1.0);
}

#[test]
fn entries_last_from_goal_to_goal() {
    let robot = robot(Jazzy, false);
    let endings = [(); 2].map(|()| robot.to_pose.result(&robot.go("map", "Once")).0);
    assert_eq!(endings, [Ending::Succeeded, Ending::Aborted]);
}

#[test]
fn a_leafs_reason_does_not_reach_the_next_goal() {
    let robot = robot(Jazzy, false);
    let endings = ["Stuck", "Free"].map(|tree| robot.to_pose.result(&robot.go("map", tree)).0);
    assert_eq!(endings, [Ending::Aborted, Ending::Succeeded]);
}

#[test]
fn the_other_navigator_is_aborted_rejected_or_preempts() {
    for (distro, is_rejected) in [(Jazzy, false), (Lyrical, true)] {
        let robot = robot(distro, false);
        let tour = robot.tour("");
        assert_eq!(robot.code(&robot.go("map", "")).is_none(), is_rejected);
        assert_eq!(tour.stage(), Stage::WaitResult);
    }
    let robot = robot(Lyrical, true);
    let (tour, goal) = (robot.tour(""), robot.go("map", ""));
    assert_eq!(robot.through.result(&tour).0, Ending::Aborted);
    robot.to_pose.feedback(&goal);
}

#[test]
fn pending_waypoints_end_as_the_goal_does() {
    let robot = robot(Kilted, false);
    let states = |message: Json| {
        [0, 1].map(|index| message["waypoint_statuses"][index]["waypoint_status"].as_u64())
    };
    assert_eq!(states(robot.through.result(&robot.tour("Once")).1), [Some(1); 2]);
    let tour = robot.tour("");
    assert_eq!(states(robot.through.feedback(&tour)), [Some(0); 2]);
    tour.cancel();
    assert_eq!(states(robot.through.result(&tour).1), [Some(3); 2]);
}

#[test]
fn reaching_the_older_goal_is_no_success_for_the_one_that_took_over() {
    for distro in [Jazzy, Lyrical] {
        let robot = robot(distro, false);
        let older = robot.go("map", "Late");
        assert_eq!(robot.to_pose.feedback(&older)["distance_remaining"], 1.0);
        assert_eq!(robot.to_pose.result(&robot.go("odom", "Late")).0, Ending::Aborted);
    }
}

#[test]
fn a_goal_that_cannot_start_does_not_preempt_the_other_navigator() {
    let robot = robot(Kilted, true);
    let tour = robot.tour("");
    assert_eq!(robot.code(&robot.go("map", "missing.xml")), Some(9001));
    assert_eq!(robot.code(&robot.go("nowhere", "")), Some(9002));
    tour.cancel();
    assert_eq!(robot.through.result(&tour).0, Ending::Canceled);
}
