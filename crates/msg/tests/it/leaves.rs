use std::sync::{Arc, Mutex};
use std::time::Duration;

use tickwood::Status::{Failure, Running, Success};
use tickwood::{Registry, Tree};
use tickwood_msg::Declarations;
use tickwood_transport::action::ActionServer;
use tickwood_transport::msgs::*;
use tickwood_transport::{Action, Bus, Local, Qos};

use crate::folder;

const GO: &str = "uint8 FAST=2
geometry_msgs/Point target
uint8 gear 1
---
uint16 BLOCKED=204
uint16 error_code
geometry_msgs/Point[] track
---
float32 left";

const NODES: &str = "
Go: {action: go, type: demo/action/Go}
Chase: {action: go, type: demo/action/Go, resend_on_change: true}
Plan: {action: go, type: demo/action/Go, ports: {error_code_id: {field: error_code}}}
Drive: {publish: drive, type: geometry_msgs/msg/Twist}
Show: {publish: pose, type: geometry_msgs/msg/PoseStamped}
Say: {publish: say, type: std_msgs/msg/String, ports: {text: {field: data, default: hello}}}
Seen: {subscribe: seen, type: geometry_msgs/msg/Point, latched: true}
";

struct Go;

impl Action for Go {
    const TYPE: &'static str = "demo/action/Go";
    type Goal = (Point, u8);
    type Result = (u16, Vec<Point>);
    type Feedback = f32;
}

fn rig() -> (Bus, Registry, ActionServer<Go>) {
    let bus = Bus::new(Arc::new(Local::with_clock(|| Duration::from_secs(7))));
    let (_folder, mut interfaces) = folder(&[("demo/action/Go.action", GO)]);
    let mut registry = Registry::new();
    for yaml in [NODES, include_str!("../../../../examples/ros-leaves/nodes.yaml")] {
        Declarations::from_text(yaml, &mut interfaces).unwrap().register(&mut registry, &bus);
    }
    (bus.clone(), registry, bus.action_server("go").unwrap())
}

fn xml(body: &str) -> String {
    format!(
        r#"<root BTCPP_format="4"><BehaviorTree><Sequence>{body}</Sequence></BehaviorTree></root>"#
    )
}

fn tree(registry: &Registry, body: &str) -> Tree {
    registry.load_text(&xml(body)).unwrap().instantiate()
}

fn point(x: f64, y: f64) -> Point {
    Point { x, y, z: 0.0 }
}

#[test]
fn goal_feedback_and_result_pass_through_ports() {
    let (_bus, registry, server) = rig();
    let go = r#"<Go target="x: 1, y: 9" target.y="2" gear="FAST" left="{left}" track="{track}"/>"#;
    let mut tree = tree(&registry, go);
    assert_eq!(tree.tick().unwrap(), Running);
    let request = server.next_request().unwrap();
    assert_eq!(request.goal(), &(point(1.0, 2.0), 2));
    let goal = request.accept();
    goal.publish_feedback(&0.5).unwrap();
    assert_eq!((tree.tick().unwrap(), tree.blackboard().get("left").unwrap()), (Running, 0.5));
    goal.succeed(&(0, vec![point(3.0, 4.0)]));
    assert_eq!(tree.tick().unwrap(), Success);
    assert_eq!(tree.blackboard().get::<tickwood::Json>("track").unwrap()[0]["y"], 4.0);
}

#[test]
fn a_whole_message_passes_from_node_to_node() {
    let (bus, registry, server) = rig();
    let seen = bus.publisher_as("seen", "geometry_msgs/msg/Point", Qos::LATCHED).unwrap();
    seen.publish(&point(f64::INFINITY, 6.0)).unwrap();
    let mut tree = tree(&registry, r#"<Seen message="{p}"/><Go target="{p}"/>"#);
    assert_eq!(tree.tick().unwrap(), Running);
    assert_eq!(server.next_request().unwrap().goal(), &(point(f64::INFINITY, 6.0), 1));
}

#[test]
fn a_patrol_gets_its_waypoints_from_a_message() {
    let (_bus, registry, server) = rig();
    let body = r#"<Go result="{route}"/>
        <Script code="stops := route.track; sum := len(stops) + route.track[-1].y"/>
        <ForEach items="{stops}" item="{stop}"><Go target="{stop}" _skipIf="stop.x &lt; 0"/></ForEach>"#;
    let mut tree = tree(&registry, body);
    let mut visit = |result| {
        let request = (0..3).find_map(|_| tree.tick().ok().and_then(|_| server.next_request()));
        let request = request.unwrap();
        let target = request.goal().0;
        request.accept().succeed(&(0, result));
        target
    };
    let stops = [point(1.0, f64::INFINITY), point(-1.0, 0.0), point(3.0, 4.0)];
    visit(stops.to_vec());
    assert_eq!([visit(Vec::new()), visit(Vec::new())], [stops[0], stops[2]]);
    assert_eq!((tree.tick().unwrap(), tree.blackboard().get("sum").unwrap()), (Success, 7.0));
}

#[test]
fn a_bad_literal_stops_the_load_and_a_bad_entry_fails_the_node() {
    let (_bus, registry, server) = rig();
    let error = registry.load_text(&xml(r#"<Go gear="FASt"/>"#)).unwrap_err().to_string();
    assert!(error.contains("from 0 to 255; did you mean `FAST`?"), "{error}");
    for body in [r#"<Script code="g := 256"/><Go gear="{g}"/>"#, r#"<Go gear="{unset}"/>"#] {
        assert_eq!(tree(&registry, body).tick().unwrap(), Failure);
    }
    assert!(server.next_request().is_none());
}

#[test]
fn only_a_node_that_opted_in_resends_and_only_for_a_new_value() {
    for (id, resends) in [("Go", false), ("Chase", true)] {
        let (_bus, registry, server) = rig();
        let mut tree = tree(&registry, &format!(r#"<{id} target.x="{{x}}"/>"#));
        let mut goal_after = |x: f64| {
            tree.blackboard_mut().set("x", x).unwrap();
            assert_eq!(tree.tick().unwrap(), Running);
            server.next_request()
        };
        let _first = goal_after(1.0).unwrap().accept();
        assert!(goal_after(1.0).is_none());
        assert_eq!(goal_after(2.0).map(|request| request.goal().0.x), resends.then_some(2.0));
    }
}

#[test]
fn an_error_code_of_an_earlier_run_is_not_reported_for_the_next() {
    let (_bus, registry, server) = rig();
    let body =
        r#"<Plan name="plan" error_code_id="{a}"/><Plan name="follow" error_code_id="{b}"/>"#;
    let mut tree = tree(&registry, body);
    let mut run = |codes: &[Option<u16>]| {
        for code in codes {
            assert_eq!(tree.tick().unwrap(), Running);
            let request = server.next_request().unwrap();
            match code {
                Some(0) => request.accept().succeed(&(0, vec![])),
                Some(code) => request.accept().abort(&(*code, vec![])),
                None => request.reject(),
            }
        }
        assert_eq!(tree.tick().unwrap(), Failure);
        ["a", "b"].map(|key| tree.blackboard().get::<u16>(key).unwrap())
    };
    assert_eq!(run(&[Some(0), Some(103)]), [0, 103]);
    assert_eq!(run(&[Some(204)]), [204, 0]);
    assert_eq!(run(&[Some(0), None]), [0, 0]);
}

#[test]
fn scripts_know_a_nodes_constants() {
    let (_bus, registry, _server) = rig();
    assert_eq!(
        tree(&registry, r#"<ScriptCondition code="Go_BLOCKED == 204"/>"#).tick().unwrap(),
        Success
    );
}

#[test]
fn publishers_fill_in_defaults_and_stamps() {
    let (bus, registry, _server) = rig();
    let drive = bus.inbox::<Twist>("drive", Qos::DEFAULT).unwrap();
    let poses = bus.inbox::<PoseStamped>("pose", Qos::DEFAULT).unwrap();
    let said = bus.inbox::<Text>("say", Qos::DEFAULT).unwrap();
    let body = r#"<Drive linear.x="0.2" angular="0;0;1"/><Show header.frame_id="1"/>
        <Show header.stamp.sec="3"/><Say/><Say text="a: b; c"/><Say text=""/>"#;
    assert_eq!(tree(&registry, body).tick().unwrap(), Success);
    assert_eq!(drive.take().map(|twist| (twist.linear.x, twist.angular.z)), Some((0.2, 1.0)));
    let header = Header { stamp: Time { sec: 7, nanosec: 0 }, frame_id: "1".into() };
    assert_eq!(poses.take(), Some(PoseStamped { header, pose: Pose::default() }));
    assert_eq!(poses.take().unwrap().header.stamp.sec, 3);
    assert_eq!([(); 3].map(|()| said.take().unwrap().data), ["hello", "a: b; c", ""]);
}

#[test]
fn the_examples_set_bool_leaves_map_their_words() {
    let (bus, registry, _server) = rig();
    let heard = Arc::new(Mutex::new(Vec::new()));
    let _servers = ["/localization/set_ransac_enabled", "/map/set_level_1"].map(|name| {
        let heard = heard.clone();
        let answer = move |request: Bool| {
            heard.lock().unwrap().push((&name[1..4], request.data));
            Acknowledgement {
                success: name.contains("ransac") || !request.data,
                message: "no map".into(),
            }
        };
        bus.serve::<SetBool>(name, answer).unwrap()
    });
    let body = r#"<SetLocalizationMode mode="RANSAC"/><SetLocalizationMode mode="odom_only"/>
        <SetMapArea area="ground"/><SetMapArea area="Level_1" message="{why}"/>"#;
    let mut climb = tree(&registry, body);
    assert_eq!(climb.tick().unwrap(), Failure);
    assert_eq!(climb.blackboard().get::<String>("why").unwrap(), "no map");
    assert_eq!(tree(&registry, "<SetMapArea/>").tick().unwrap(), Failure);
    assert_eq!(
        *heard.lock().unwrap(),
        [("loc", true), ("loc", false), ("map", false), ("map", true)]
    );
}

#[test]
fn a_declared_stop_message_follows_any_other_when_the_branch_stops() {
    let (bus, mut registry, _server) = rig();
    let (_folder, mut interfaces) = folder(&[("demo/action/Go.action", GO)]);
    let pump = "Pump: {publish: pump, type: std_msgs/msg/Float64, stop: {data: -1}}";
    Declarations::from_text(pump, &mut interfaces).unwrap().register(&mut registry, &bus);
    let inbox = bus.inbox::<Float64>("pump", Qos::DEFAULT).unwrap();
    for (body, expected) in [
        (r#"<Pump data="3"/><AlwaysFailure/>"#, &[3.0, -1.0][..]),
        (r#"<Pump data="3"/><Pump data="-1"/>"#, &[3.0, -1.0]),
        (r#"<Pump data="3" keep_command="true"/>"#, &[3.0]),
    ] {
        tree(&registry, body).tick().unwrap();
        let heard: Vec<_> = std::iter::from_fn(|| inbox.take()).map(|it| it.data).collect();
        assert_eq!(heard, expected, "{body}");
    }
    for (faulty, cause) in [
        (pump.replace("data", "date"), "`stop`: "),
        (pump.replace("publish", "subscribe"), "publishers only"),
    ] {
        let error = Declarations::from_text(&faulty, &mut interfaces).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
