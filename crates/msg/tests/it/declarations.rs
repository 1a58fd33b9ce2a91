use tickwood::Registry;
use tickwood_msg::{Declarations, Interfaces};
use tickwood_transport::Bus;

use crate::folder;

#[test]
fn a_fault_names_its_line_and_cause() {
    let set = "service: s, type: std_srvs/SetBool";
    for (entry, cause) in [
        ("A: {type: std_msgs/Bool}".to_owned(), "exactly one of"),
        ("A: {publsh: t, type: std_msgs/Bool}".into(), "unknown field `publsh`"),
        ("A: {publish: 'a b', type: std_msgs/Bool}".into(), "`a b` is no ROS name"),
        ("A: {action: a, type: std_srvs/srv/SetBool}".into(), "`package/action/Name`"),
        ("version: 2".into(), "only version 1"),
        (format!("First: {{{set}}}"), "duplicate"),
        (format!("Sequence: {{{set}}}"), "a built-in node has this ID"),
        (format!("A: {{{set}, latched: true}}"), "for topics only"),
        (format!("A: {{{set}, resend_on_change: true}}"), "for actions only"),
        (format!("A: {{{set}, ports: {{on: {{field: dat}}}}}}"), "did you mean `data`?"),
        (format!("A: {{{set}, ports: {{success: {{field: data}}}}}}"), "the name is taken"),
        (
            format!("A: {{{set}, ports: {{on: {{field: data, values: {{a: 7}}}}}}}}"),
            "true or false",
        ),
        (format!("A: {{{set}, ports: {{on: {{field: data, default: maybe}}}}}}"), "the default"),
    ] {
        let yaml = format!("First: {{{set}}}\n{entry}");
        let error =
            Declarations::from_text(&yaml, &mut Interfaces::new([])).unwrap_err().to_string();
        assert!(error.starts_with("<text>:2: ") && error.contains(cause), "{entry}: {error}");
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    for (yaml, ids) in [
        ("", 0),
        ("# none\n", 0),
        ("\u{feff}A:\r\n  publish: t\r\n\r\n  type: std_msgs/Bool\r\n", 1),
    ] {
        assert_eq!(
            Declarations::from_text(yaml, &mut Interfaces::new([])).unwrap().ids().count(),
            ids
        );
    }
}

#[test]
fn ports_whose_names_clash_get_a_prefix() {
    let action =
        "string name\nstd_msgs/Bool goal\n---\nint8 n\nint8 result\n---\nint8 n\nint8 left";
    let (_folder, mut interfaces) = folder(&[("p/action/A.action", action)]);
    let mut registry = Registry::new();
    let declared = Declarations::from_text("A: {action: a, type: p/A}", &mut interfaces).unwrap();
    declared.register(&mut registry, &Bus::local());
    let names: Vec<_> =
        registry.get("A").unwrap().model("A").ports.into_iter().map(|port| port.name).collect();
    let expected = "whole_goal goal_name goal goal.data whole_result n result feedback feedback_n left \
        server_name action_name wait_for_service_timeout server_timeout failure_reason result_timeout";
    assert_eq!(names.join(" "), expected);
}
