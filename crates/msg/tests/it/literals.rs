//! The literals of Nav2's trees.

use crate::message;

fn assert_same(fields: &str, literal: &str, by_name: &str) {
    let message = message(fields).unwrap();
    assert_eq!(message.parse(literal).unwrap(), message.parse(by_name).unwrap(), "{literal}");
}

#[test]
fn poses_and_paths_are_read_in_order_with_stamps_in_nanoseconds() {
    let (a, b) = ("2500000001;odom;1;2;3;0;0;1;0", "0;map;4;5;6;0;0;0;1");
    let named_a = "{header: {stamp: {sec: 2, nanosec: 500000001}, frame_id: odom}, \
        pose: {position: {x: 1, y: 2, z: 3}, orientation: {z: 1, w: 0}}}";
    let named_b = "{header: {frame_id: map}, pose: {position: {x: 4, y: 5, z: 6}}}";
    let (both, named_both) = (format!("{a};\n  {b};"), format!("[{named_a}, {named_b}]"));
    let path = |poses: &str| format!("p: {{header: {{frame_id: map}}, poses: {poses}}}");
    assert_same("geometry_msgs/PoseStamped p", a, &format!("p: {named_a}"));
    assert_same(
        "geometry_msgs/PoseStamped[] p",
        &format!("p: '{both}'"),
        &format!("p: {named_both}"),
    );
    assert_same("nav_msgs/Path p", &format!("0;map;{both}"), &path(&named_both));
    assert_same("nav_msgs/Path p", "0;map", &path("[]"));
    let status = "uint8 status\ngeometry_msgs/PoseStamped p\nstring why";
    assert_same(
        status,
        &format!("3;{b};stuck: door"),
        &format!("status: 3, p: {named_b}, why: 'stuck: door'"),
    );
    assert_same(status, &format!("1;{b};"), &format!("status: 1, p: {named_b}"));
    assert_same("float64 x", r#"json:{"__type": "demo::msg::M", "x": 2}"#, "x: 2");
}

#[test]
fn a_cell_too_few_or_too_many_is_refused_with_the_form() {
    for (fields, literal) in [
        ("geometry_msgs/PoseStamped p", "0;map;1;2;0;0;0;1"),
        ("geometry_msgs/PoseStamped p", "0;map;1;2;0;0;0;0;1;7"),
        ("geometry_msgs/PoseStamped[] p", "p: 0;map;1;2;0;0;0;0;1;0;map"),
        ("nav_msgs/Path p", "0;map;0;map;1;2"),
    ] {
        let error = message(fields).unwrap().parse(literal).unwrap_err().to_string();
        assert!(error.contains("stamp;frame_id;x;y;z;x;y;z;w"), "{literal}: {error}");
    }
}

#[test]
fn a_duration_is_in_seconds() {
    let field = "builtin_interfaces/Duration d";
    for (literal, sec, nanosec) in [
        ("10", 10, 0),
        ("0.3", 0, 300_000_000),
        ("-0.25", -1, 750_000_000),
        ("1.5s", 1, 500_000_000),
        ("20ms", 0, 20_000_000),
        ("3;7", 3, 7),
    ] {
        assert_same(
            field,
            &format!("d: {literal}"),
            &format!("d: {{sec: {sec}, nanosec: {nanosec}}}"),
        );
    }
    for literal in ["d: .inf", "d: 1e30", "d: soon"] {
        assert!(message(field).unwrap().parse(literal).is_err(), "{literal}");
    }
}
