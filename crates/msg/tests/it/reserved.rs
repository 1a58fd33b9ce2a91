//! The attributes that a leaf has itself, and the fields that are named like them.

use std::time::Duration;

use tickwood::Status::{Failure, Success};
use tickwood::{Blueprint, Registry, Tree};
use tickwood_msg::Declarations;
use tickwood_transport::msgs::{Acknowledgement, Bool, SetBool};
use tickwood_transport::{Bus, Service};

use crate::folder;

const NODES: &str = "
Put: {publish: slot, type: demo/Slot, latched: true}
Store: {publish: slot, type: demo/Slot, latched: true, ports: {slot: {field: name}}}
Get: {subscribe: slot, type: demo/Slot, latched: true}
Say: {publish: say, type: std_msgs/String, latched: true}
Hear: {subscribe: say, type: std_msgs/String, latched: true}
Lamp: {service: lamp, type: std_srvs/SetBool}
Route: {service: route, type: demo/Route}
";

struct Route;

impl Service for Route {
    const TYPE: &'static str = "demo/srv/Route";
    type Request = (String, String);
    type Response = (bool, u8);
}

fn load(bus: &Bus, body: &str) -> Result<Blueprint, String> {
    let (_folder, mut interfaces) = folder(&[
        ("demo/msg/Slot.msg", "string name\nbuiltin_interfaces/Duration hold"),
        (
            "demo/srv/Route.srv",
            "string server_name\nstring service_name\n---\nuint8 BUSY=4\nbool success\nuint8 error_code",
        ),
    ]);
    let mut registry = Registry::new();
    Declarations::from_text(NODES, &mut interfaces).unwrap().register(&mut registry, bus);
    let xml = format!(
        r#"<root BTCPP_format="4" main_tree_to_execute="M"><BehaviorTree ID="M"><Sequence>{body}</Sequence></BehaviorTree></root>"#
    );
    registry.load_text(&xml).map_err(|error| error.to_string())
}

fn tree(bus: &Bus, body: &str) -> Tree {
    load(bus, body).unwrap().instantiate()
}

fn text(tree: &Tree, key: &str) -> String {
    tree.blackboard().get(key).unwrap()
}

#[test]
fn the_name_attribute_gives_a_name_field_that_nothing_else_gives() {
    for (put, sent) in [
        (r#"<Put name="left"/>"#, "left"),
        (r#"<Put name="{slot}"/>"#, "top"),
        (r#"<Put name="left" message="hold: 1"/>"#, "left"),
        (r#"<Put name="{slot}" message="name: low"/>"#, "top"),
        (r#"<Put name="label" message="name: low"/>"#, "low"),
        (r#"<Put name="label" message_name="low"/>"#, "low"),
        (r#"<Put name="label" message_name=""/>"#, ""),
        (r#"<Put name="Put"/>"#, ""),
        (r#"<Store name="label" slot="low"/>"#, "low"),
    ] {
        let body = format!(
            r#"<Script code="slot := 'top'"/>{put}<Get name="{{got}}"/><Get name="label"/>"#
        );
        let blueprint = load(&Bus::local(), &body).unwrap();
        assert!(blueprint.warnings().is_empty(), "{put}");
        let mut tree = blueprint.instantiate();
        assert_eq!((tree.tick().unwrap(), text(&tree, "got").as_str()), (Success, sent), "{put}");
    }
}

#[test]
fn another_reserved_attribute_warns_unless_the_field_is_given() {
    let warnings = |body| format!("{:?}", load(&Bus::local(), body).unwrap().warnings());
    assert!(warnings(r#"<Route server_name="a"/>"#).contains("`request_server_name`"));
    assert_eq!(warnings(r#"<Route server_name="a" request_server_name="b"/>"#), "[]");
}

#[test]
fn a_field_keeps_the_port_that_would_name_the_server() {
    let bus = Bus::local();
    let _server = bus.serve::<Route>("route", |(_, service)| (service == "x", 4)).unwrap();
    let mut tree = tree(&bus, r#"<Route service_name="x"/><Route failure_reason="{why}"/>"#);
    assert_eq!(tree.tick().unwrap(), Failure);
    assert_eq!(text(&tree, "why"), "the server reported error 4 (BUSY)");
}

#[test]
fn service_name_picks_the_server_whose_words_become_the_reason() {
    let bus = Bus::local();
    let _servers = ["lamp", "left/lamp"].map(|name| {
        let refuse =
            move |_: Bool| Acknowledgement { success: false, message: format!("{name} is out") };
        bus.serve::<SetBool>(name, refuse).unwrap()
    });
    for (ports, reason) in [
        (r#"service_name="left/lamp""#, "left/lamp is out"),
        (r#"service_name="""#, "lamp is out"),
        (r#"service_name="a" server_name="b""#, "the ports name both `b` and `a`"),
    ] {
        let mut tree = tree(&bus, &format!(r#"<Lamp {ports} failure_reason="{{why}}"/>"#));
        assert_eq!((tree.tick().unwrap(), text(&tree, "why").as_str()), (Failure, reason));
    }
}

#[test]
fn topic_name_picks_the_topic() {
    let body = r#"<Script code="t := 'b'"/>
        <Say data="1"/><Say topic_name="a" data="2"/><Say topic_name="{t}" data="3"/>
        <Hear topic_name="__default__placeholder__" data="{x}"/>
        <Hear topic_name="a" data="{y}"/><Hear topic_name="{t}" data="{z}"/>"#;
    let mut tree = tree(&Bus::local(), body);
    assert_eq!(tree.tick().unwrap(), Success);
    assert_eq!(["x", "y", "z"].map(|key| text(&tree, key)), ["1", "2", "3"]);
}

#[test]
fn a_timeout_with_a_decimal_point_needs_its_unit() {
    let bus = Bus::local();
    for body in [
        r#"<Lamp server_timeout="5.0"/>"#,
        r#"<Hear max_age="5.0"/>"#,
        r#"<Script code="t := 5.0"/><Lamp server_timeout="{t}"/>"#,
        r#"<Lamp server_timeout="{t}" _onFailure="t = 5.0"/>"#,
        r#"<SubTree ID="S" t="5.0"/></Sequence></BehaviorTree>
           <BehaviorTree ID="S"><Sequence><Lamp server_timeout="{t}"/>"#,
    ] {
        assert!(load(&bus, body).unwrap_err().contains("write `5.0s` or `5.0ms`"), "{body}");
    }
    assert!(load(&bus, r#"<Lamp server_timeout="5.0s" wait_for_service_timeout="50"/>"#).is_ok());
    let mut tree = tree(&bus, r#"<Lamp failure_reason="{why}"/>"#);
    tree.blackboard_mut().set_text("server_timeout", "0.5").unwrap();
    assert_eq!(tree.tick().unwrap(), Failure);
    assert!(text(&tree, "why").contains("write `0.5s`"), "{}", text(&tree, "why"));
    tree.blackboard_mut().set_text("server_timeout", "5.0").unwrap();
    assert_eq!(tree.tick().unwrap(), Failure);
    assert!(text(&tree, "why").contains("write `5.0s`"), "{}", text(&tree, "why"));

    let computed = r#"<Script code="t := 2 * 250; t := 500"/><Lamp server_timeout="{t}"/>"#;
    let mut tree = self::tree(&bus, computed);
    assert!(tree.blackboard_mut().set_from_file("t", &5.0.into()).is_err());
    tree.blackboard_mut().set_from_file("t", &5.into()).unwrap();
}

#[test]
fn a_duration_field_takes_seconds_or_a_duration_from_an_entry() {
    let body = r#"<Script code="a := 2.5"/><Put hold="{a}"/><Get hold.sec="{x}"/>
        <Lamp server_timeout="{b}" _skipIf="true"/><Put hold="{b}"/><Get hold.sec="{y}"/>"#;
    let mut tree = tree(&Bus::local(), body);
    tree.blackboard_mut().set("b", Duration::from_secs(3)).unwrap();
    assert_eq!(tree.tick().unwrap(), Success);
    assert_eq!(["x", "y"].map(|key| tree.blackboard().get::<i32>(key).unwrap()), [2, 3]);
}
