use std::collections::BTreeMap;

use tickwood_ros::{ArgsError, Names, ParameterValue, RosArgs};

fn names(args: &str) -> Names {
    RosArgs::parse(args.split_whitespace()).unwrap().names("pilot").unwrap()
}

/// The parameters of the node `pilot`, where `FILE` among `args` stands for a file of `yaml`.
fn parameters(args: &[&str], yaml: &str) -> Result<BTreeMap<String, ParameterValue>, ArgsError> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("params.yaml");
    std::fs::write(&file, yaml).unwrap();
    let args = RosArgs::parse(args.iter().map(|arg| arg.replace("FILE", file.to_str().unwrap())))?;
    Ok(args.parameters(&args.names("pilot")?))
}

#[test]
fn relative_and_private_names_follow_the_namespace() {
    let names = names("-r __ns:=/r1 -r __node:=nav");
    assert_eq!(names.full_name(), "/r1/nav");
    assert_eq!(names.topic("cmd_vel").unwrap(), "/r1/cmd_vel");
    assert_eq!(names.topic("/start").unwrap(), "/start");
    assert_eq!(names.service("~/get_state").unwrap(), "/r1/nav/get_state");
}

#[test]
fn the_first_matching_rule_wins_and_rules_do_not_chain() {
    let names = names(
        "-r other:a:=x -r /a:=b -r a:=c -r b:=d -r rosservice://e:=f -r pilot:rostopic://g:=~/h",
    );
    assert_eq!(names.topic("a").unwrap(), "/b");
    assert_eq!(
        (names.topic("e").unwrap(), names.service("e").unwrap()),
        ("/e".into(), "/f".into())
    );
    assert_eq!(names.topic("g").unwrap(), "/pilot/h");
}

#[test]
fn names_and_rules_may_hold_the_nodes_name_and_namespace() {
    let moved =
        names("-r __ns:=/r1 -r a:={node}/a -r /r1/{node}_b:={ns}/c -r d:=/all/{namespace}/d");
    let topics = ["a", "pilot_b", "d", "/{node}"].map(|name| moved.topic(name).unwrap());
    assert_eq!(topics, ["/r1/pilot/a", "/r1/c", "/all/r1/d", "/pilot"]);
    assert_eq!(names("").topic("{ns}/a").unwrap(), "/a");
    assert!(moved.topic("{robot}/a").is_err());
}

#[test]
fn remapping_an_action_moves_all_of_its_parts() {
    let names = names("-r go:=/base/go -r go/_action/status:=/own");
    assert_eq!(names.service("go/_action/send_goal").unwrap(), "/base/go/_action/send_goal");
    assert_eq!(names.topic("go/_action/feedback").unwrap(), "/base/go/_action/feedback");
    assert_eq!(names.topic("go/_action/status").unwrap(), "/own");
}

#[test]
fn bad_arguments_are_refused_by_name() {
    for (args, culprit) in [
        ("-r", "-r"),
        ("-r a=b", "a=b"),
        ("-r a:=b//c", "b//c"),
        ("-r __node:=1st", "1st"),
        ("-r __ns:=/a-b", "/a-b"),
        ("-p list:=[1,a]", "list"),
        ("--params-file absent.yaml", "absent.yaml"),
        ("--fast", "--fast"),
    ] {
        let message = RosArgs::parse(args.split(' ')).unwrap_err().to_string();
        assert!(message.contains(culprit), "{args}: {message}");
    }
    assert!(names("").topic("").is_err() && names("").topic("a b").is_err());
}

#[test]
fn what_a_launch_file_adds_is_accepted() {
    let names =
        names("--log-level info --ros-args -r __node:=a --disable-rosout-logs -e /x -r __ns:=/");
    assert_eq!(names.full_name(), "/a");
}

#[test]
fn values_on_the_command_line_are_typed_as_yaml() {
    for (text, value) in [
        ("true", true.into()),
        ("-3", ParameterValue::Integer(-3)),
        ("1e-3", 0.001.into()),
        (".inf", f64::INFINITY.into()),
        ("'7'", "7".into()),
        ("/trees/a b #1.xml", "/trees/a b #1.xml".into()),
        ("a: b", "a: b".into()),
        ("", "".into()),
        ("[1, 2.5]", vec![1.0, 2.5].into()),
        ("[r2d2, '']", vec!["r2d2".to_owned(), String::new()].into()),
    ] {
        assert_eq!(parameters(&["-p", &format!("v:={text}")], "").unwrap()["v"], value, "{text}");
    }
}

const SECTIONS: &str = "\
r1:
  pilot:
    ros__parameters: {own: 1, gain: {x: 2, y: 3}}
/**:
  ros__parameters: {own: 0, all: 0, all: 4}
/*/pilot:
  ros__parameters: {one_level: 5}
/**/other:
  ros__parameters: {foreign: 6}
pilot:
  ros__parameters: {root_only: 7}
";

#[test]
fn a_file_gives_a_node_the_sections_that_fit_and_the_later_one_wins() {
    let expected = [("own", 0), ("gain.x", 2), ("gain.y", 3), ("all", 4), ("one_level", 5)];
    let expected = expected.map(|(name, value)| (name.to_owned(), ParameterValue::Integer(value)));
    let as_saved_on_windows = format!("\u{feff}{}", SECTIONS.replace('\n', "\r\n"));
    for yaml in [SECTIONS, &as_saved_on_windows] {
        let given = parameters(&["-r", "__ns:=/r1", "--params-file", "FILE"], yaml).unwrap();
        assert_eq!(given, expected.clone().into());
    }
}

#[test]
fn a_later_argument_wins() {
    let args =
        ["-p", "all:=8", "--params-file", "FILE", "-p", "pilot:root_only:=9", "-p", "other:all:=1"];
    let given = parameters(&args, SECTIONS).unwrap();
    assert_eq!((given["all"].as_i64(), given["root_only"].as_i64()), (Some(4), Some(9)));
}

#[test]
fn a_malformed_file_is_refused_with_the_cause() {
    for (yaml, cause) in [
        ("pilot:\n  ros_parameters:\n    rate: 1", "`pilot.ros_parameters.rate` is not under"),
        ("ros__parameters: {rate: 1}", "needs a node name"),
        ("pilot:\n  ros__parameters:\n    rate:", "`rate` has no value"),
        ("pilot:\n  ros__parameters: [", "line 2"),
        ("pilot:\n  ros__parameters:\n    arm:\n      rate:\u{a0}1", "line 4: a no-break space"),
    ] {
        let message = parameters(&["--params-file", "FILE"], yaml).unwrap_err().to_string();
        assert!(message.contains("params.yaml") && message.contains(cause), "{message}");
    }
}
