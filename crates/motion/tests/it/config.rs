//! The mission folder: sections, profiles and validation.

use tickwood_motion::{Mission, ParameterValue, Pose};

use crate::load;

const CONTROL: &str = "control/config.yaml";

fn control(follow: &str) -> String {
    format!(
        "simple_pure_pursuit:\n  ros__parameters:\n    path:\n      follow:\n        {follow}\n"
    )
}

fn number(mission: &Mission, name: &str) -> f64 {
    match mission.pursuit.get(&format!("path.follow.{name}")) {
        Some(ParameterValue::Double(number)) => number,
        other => panic!("{other:?}"),
    }
}

#[test]
fn every_file_is_optional() {
    let mission = load(&[(CONTROL, "# nothing yet\n"), ("initial_pose.yaml", "")], None).unwrap();
    assert!(mission.tree_file.ends_with("tree/main.xml"));
    assert_eq!(mission.initial_pose, Pose::default());
    assert_eq!(mission.pursuit, Default::default());
    assert_eq!(mission.paths.iter().count(), 0);
}

#[test]
fn the_state_section_and_initial_pose_are_read() {
    let state = "state_node:\n  ros__parameters:\n    tree_path: tree/b.xml\n    move_index: 4\n";
    for pose in ["initial_pose: {x: 1, y: -2.5, yaw: 90}", "x: 1.0\ny: -2.5\nyaw: 90.0"] {
        let mission =
            load(&[("state/config.yaml", state), ("initial_pose.yaml", pose)], None).unwrap();
        assert!(mission.tree_file.ends_with("tree/b.xml"));
        assert_eq!(mission.move_index, 4);
        assert_eq!(mission.initial_pose, Pose::new(1.0, -2.5, std::f64::consts::FRAC_PI_2));
        assert_eq!(mission.warnings, [""; 0]);
    }
}

#[test]
fn every_way_of_writing_a_parameter_gives_the_same_value() {
    for text in [
        control("lookahead_distance: 0.25"),
        control("lookahead_distance: '0.25'  # metres"),
        control("{lookahead_distance: 2.5e-1}"),
        format!("\u{feff}---\n{}", control("lookahead_distance: .25")).replace('\n', "\r\n"),
        "/**:\n  ros__parameters:\n    path.follow.lookahead_distance: 0.25".into(),
        "/r1/simple_pure_pursuit: {ros__parameters: {path.follow: {lookahead_distance: 0.25}}}"
            .into(),
        control("{lookahead_distance: 9, lookahead_distance: 0.25}"),
        control("lookahead_distance: 9") + "---\n" + &control("lookahead_distance: 0.25"),
        control("lookahead_distance: 0.25") + &control("gain: {rotate: 2}"),
        control("lookahead_distance: 9")
            + "/*: {ros__parameters: {path.follow.lookahead_distance: 0.25}}",
        "/**: {simple_pure_pursuit: {ros__parameters: {path.follow.lookahead_distance: 0.25}}}"
            .into(),
        "r1: {simple_pure_pursuit: {ros__parameters: {path.follow.lookahead_distance: 0.25}}}"
            .into(),
        control("lookahead_distance: 0.25") + "motors:\n  ros__parameters:\n    ids: [{a: 1}, [2]]",
    ] {
        let mission = load(&[(CONTROL, &text)], None).unwrap();
        assert_eq!(number(&mission, "lookahead_distance"), 0.25, "{text}");
        assert_eq!(mission.warnings, [""; 0]);
    }
}

#[test]
fn a_profile_replaces_a_section_and_then_merges_over_it() {
    let files = [
        (CONTROL, control("{lookahead_distance: 0.2, gain: {rotate: 2}}")),
        ("control/sim/config.yaml", control("{lookahead_distance: 0.3, gain: {lateral: 0.9}}")),
        ("sim.yaml", control("lookahead_distance: 0.4")),
    ];
    let values = |profile| {
        let mission = load(&files, profile).unwrap();
        ["lookahead_distance", "gain.rotate", "gain.lateral"].map(|name| number(&mission, name))
    };
    assert_eq!(values(None), [0.2, 2.0, 0.5]);
    assert_eq!(values(Some("sim")), [0.4, 1.0, 0.9]);
    assert!(load(&files, Some("smi")).unwrap_err().to_string().contains("no profile `smi`"));
}

#[test]
fn launch_overrides_replace_whole_top_level_keys() {
    for section in ["control", "pure_pursuit"] {
        let base = control("lookahead_distance: 0.2") + "    control_period_ms: 20\n";
        let overrides = format!(
            "launch:\n  components:\n    {section}:\n      simple_pure_pursuit:\n        \
             enabled: true\n        parameters: {{path: {{follow: {{gain: {{rotate: 3}}}}}}}}"
        );
        let mission = load(&[(CONTROL, base), ("real.yaml", overrides)], None).unwrap();
        assert_eq!(number(&mission, "gain.rotate"), 3.0);
        assert_eq!(number(&mission, "lookahead_distance"), 0.5);
        assert_eq!(mission.pursuit.control_period().as_millis(), 20);
    }
}

#[test]
fn settings_without_effect_are_warned_of() {
    for (text, expected) in [
        (control("lookahed_distance: 1"), "did you mean `path.follow.lookahead_distance`"),
        (control("max_linear: 1"), "did you mean `path.follow.velocity.max_linear`"),
        (control("colour: red"), "config.yaml:5: unknown parameter `path.follow.colour`"),
        (control("lookahead_distance: 1").replace("ros__", "ros_"), "has no effect"),
        (control("lookahead_distance: 1").replace("simple_", ""), "has no effect"),
    ] {
        let warnings = load(&[(CONTROL, text)], None).unwrap().warnings;
        assert!(matches!(&warnings[..], [only] if only.contains(expected)), "{warnings:?}");
    }
    let retired = control("stop: {bang_bang: {max_acceleration: 2.0}}");
    assert_eq!(load(&[(CONTROL, retired)], None).unwrap().warnings, [""; 0]);
}

#[test]
fn a_bad_value_is_an_error_with_its_line() {
    for (follow, expected) in [
        ("stop: {mode: pseudo_acceleration_ff}", "one of distance_interpolation, velocity_ff"),
        ("stop: {bang_bang: {p_gain: 0}}", "must be a positive number"),
        ("velocity: {max_linear: -1}", "zero or more"),
        ("velocity: {max_linear:0.2}", "`max_linear:0.2` is one word"),
        ("velocity: {max_angular: 1, max_linear:\u{a0}0.2}", "plain space after the colon"),
        ("velocity: {max_linear: .nan}", "nan"),
        ("lookahead_distance: 0,5", "not `0,5`"),
        ("lookahead_distance: [1]", "not `[1]`"),
        ("lookahead_distance: {min: 1}: 2", ""),
        ("graph: {enabled: 2}", "true or false"),
        ("velocity:\n          max_linear:0.2", "`max_linear:0.2` is one word"),
        ("lookahead_distance: [1, a]", "only numbers"),
    ] {
        let error = load(&[(CONTROL, control(follow))], None).expect_err(follow);
        assert_eq!(error.line(), Some(5), "{error}");
        assert!(error.to_string().to_lowercase().contains(expected), "{error}");
    }
}

#[test]
fn paths_are_numbered_by_file_name_or_by_the_list() {
    let files = [
        ("path/trajectory/0.csv", "1,0,0"),
        ("path/trajectory/40.CSV", "2,0,0"),
        ("path/trajectory/notes.csv", "?"),
    ];
    let mission = load(&files, None).unwrap();
    assert_eq!(mission.paths.iter().map(|(index, _)| index).collect::<Vec<_>>(), [0, 40]);

    let list = "/**: {ros__parameters: {input.csv.follow_path_files: [absent.csv, b.csv]}}";
    let mission = load(&[(CONTROL, list), ("b.csv", "3,0,0"), files[0]], None).unwrap();
    assert_eq!(mission.paths.iter().collect::<Vec<_>>(), [(1, &[Pose::new(3.0, 0.0, 0.0)][..])]);

    let blank = r#"/**: {ros__parameters: {input.csv.follow_path_files: [""]}}"#;
    assert!(load(&[(CONTROL, blank), files[0]], None).unwrap().paths.get(0).is_some());

    let twice = load(&[files[0], ("path/trajectory/00.csv", "")], None);
    assert!(twice.unwrap_err().to_string().contains("both path 0"));
}

#[test]
fn a_forgotten_value_is_an_error_but_an_empty_section_is_not() {
    let file = |rest| format!("simple_pure_pursuit:\n  ros__parameters:\n{rest}");
    let load = |rest| load(&[("control/config.yaml", file(rest))], None);
    let error = load("    path.follow.velocity:\n      max_linear:\n").unwrap_err().to_string();
    assert!(error.contains("config.yaml:4: `path.follow.velocity.max_linear` has no value"));
    for section in ["", "    path.follow.velocity:\n"] {
        assert_eq!(load(section).unwrap().warnings, [""; 0]);
    }
}

#[test]
fn a_yaml_file_is_found_by_either_extension_and_in_any_case() {
    let slow = control("velocity: {max_linear: 0.2}");
    for (file, profile) in [
        ("control/config.yml", None),
        ("Control/Config.YAML", None),
        ("real.yml", None),
        ("SIM.yml", Some("sim")),
        ("control/sim.yml", Some("sim")),
        ("control/Sim/config.yml", Some("sim")),
    ] {
        let mission = load(&[(file, &slow)], profile).unwrap();
        assert_eq!(number(&mission, "velocity.max_linear"), 0.2, "{file}");
    }
    assert_eq!(load(&[("Initial_Pose.yml", "x: 2")], None).unwrap().initial_pose.x, 2.0);

    let both = load(&[(CONTROL, &slow), ("control/config.yml", &slow)], None);
    assert!(both.unwrap_err().to_string().contains("config.yml are two spellings"));
}

#[test]
fn stray_bytes_are_an_error_only_in_a_value_that_is_used() {
    let others = b"# caf\xe9\nradio: {ros__parameters: {name: caf\xe9}}";
    assert_eq!(load(&[(CONTROL, others)], None).unwrap().warnings, [""; 0]);
    let ours = load(&[(CONTROL, b"/**: {ros__parameters: {odometry_topic: caf\xe9}}")], None);
    assert!(ours.unwrap_err().to_string().contains(":1: `odometry_topic` is not UTF-8"));
}

#[test]
fn a_robot_does_not_take_another_robots_section() {
    let folder = tempfile::tempdir().unwrap();
    let limit = |namespace, sections: [&str; 2]| {
        let section = |prefix, limit| {
            format!("{prefix}{}", control(&format!("velocity: {{max_linear: {limit}}}")))
        };
        let text = section(sections[0], 0.2) + &section(sections[1], 0.9);
        std::fs::write(folder.path().join("real.yaml"), text).unwrap();
        let mission = Mission::load_in(namespace, folder.path(), None);
        mission.map(|mission| number(&mission, "velocity.max_linear")).map_err(|e| e.to_string())
    };
    assert_eq!(limit("/r1", ["/r1/", "/r2/"]), Ok(0.2));
    assert_eq!(limit("/", ["", "/r2/"]), Ok(0.2));
    assert_eq!(limit("/r2", ["", "/r2/"]), Ok(0.9));
    assert_eq!(limit("/", ["/**/", "/r2/"]), Ok(0.9));
    assert!(limit("/", ["/r1/", "/r2/"]).unwrap_err().contains("two namespaces"));
}

#[test]
fn either_node_chooses_the_type_of_cmd_vel() {
    for (file, node) in
        [("control", "simple_pure_pursuit"), ("state", "state_node"), ("control", "/**")]
    {
        let yaml = format!("{node}:\n  ros__parameters:\n    enable_stamped_cmd_vel: true");
        let mission = crate::load(&[(&format!("{file}/config.yaml"), yaml)], None).unwrap();
        assert_eq!(mission.warnings, [""; 0]);
        let robot = tickwood_motion::SimulatedRobot::new(&mission).unwrap();
        assert_eq!(robot.bus().stamped_velocity(), Some(true));
    }
}
