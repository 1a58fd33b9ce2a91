use crate::Sandbox;

const NODES: &str = include_str!("../../examples/ros-leaves/nodes.yaml");
const CLIMB: &str = include_str!("../../examples/ros-leaves/climb.xml");

#[test]
fn check_and_models_know_declared_ports() {
    let typo = CLIMB.replace("odom_only", "odom");
    let sandbox = Sandbox::with(&[("n.yaml", NODES), ("good.xml", CLIMB), ("bad.xml", &typo)]);
    assert_eq!(sandbox.run("check good.xml --ros-nodes n.yaml").code, 0);
    let bad = sandbox.run("check bad.xml --ros-nodes n.yaml");
    assert_eq!(bad.code, 1);
    assert!((bad.stdout + &bad.stderr).contains("expected `odom_only` or `ransac`"));
    let models = sandbox.run("models --ros-nodes n.yaml").stdout;
    assert!(models.contains(r#"ID="SetMapArea""#) && models.contains(r#"name="area""#), "{models}");
}

#[test]
fn declared_leaves_reach_the_simulator() {
    let nodes = "Drive: {action: follow_path, type: rogi_msgs/action/FollowPath}
Where: {subscribe: /localization_pose, type: geometry_msgs/msg/PoseWithCovarianceStamped}";
    let tree = r#"<root BTCPP_format="4"><BehaviorTree><Sequence>
        <Drive path_index="0"/>
        <Where pose.pose.position.x="{x}"/>
        <ScriptCondition code="x > 0.99 &amp;&amp; x &lt; 1.01"/>
    </Sequence></BehaviorTree></root>"#;
    let sandbox = Sandbox::with(&[
        ("n.yaml", nodes),
        ("m/tree/main.xml", tree),
        ("m/path/trajectory/0.csv", "0,0,0\n0.5,0,0\n1,0,0\n"),
        ("i/geometry_msgs/msg/PoseWithCovariance.msg", "Pose pose\nfloat64[36] covariance"),
        (
            "i/geometry_msgs/msg/PoseWithCovarianceStamped.msg",
            "std_msgs/Header header\nPoseWithCovariance pose",
        ),
    ]);
    let run = sandbox.run("run m --fast --time-limit 60 --ros-nodes n.yaml --interfaces i");
    assert_eq!(run.code, 0, "{run:?}");
}

#[test]
fn faulty_declarations_are_refused_before_anything_runs() {
    let unknown = "\nGo: {action: /go, type: a/action/Go}";
    let sandbox = Sandbox::with(&[("n.yaml", NODES), ("u.yaml", unknown), ("t.xml", CLIMB)]);
    for (options, cause) in [
        ("--ros-nodes u.yaml", "u.yaml:2: `Go`: `a/action/Go` is not"),
        ("--ros-nodes n.yaml --interfaces none", "none: no such folder"),
        ("--ros-nodes n.yaml --ros-nodes n.yaml", "is declared in n.yaml too"),
    ] {
        let run = sandbox.run(&format!("run t.xml --fast {options}"));
        assert!(run.code == 2 && run.stderr.contains(cause), "{run:?}");
    }
}

#[test]
fn interface_shows_and_encodes_a_type() {
    let sandbox = Sandbox::with(&[("i/a/srv/S.srv", "int8 A=3\nint16 n 2\n---\nstd_msgs/Bool b")]);
    let shown = sandbox.run("interface a/srv/S --interfaces i").stdout;
    assert_eq!(shown, "int8 A=3\nint16 n 2\n---\nstd_msgs/msg/Bool b\n  bool data\n");
    assert_eq!(sandbox.run("interface a/srv/S --interfaces i --encode A").stdout, "0300\n");
}

const LEAVES: &str = "Bump: {subscribe: /bump, type: std_msgs/msg/Bool}
Lane: {subscribe: /lane, type: nav_msgs/msg/Path}
Say: {publish: /say, type: std_msgs/msg/String}
Arm: {service: /arm, type: std_srvs/srv/SetBool}";

fn with_leaves(body: &str, command: &str) -> crate::Finished {
    let scenario = "version: 1\ntree: t.xml\nmocks: {Arm: SUCCESS}\nscenarios: [{name: a}]";
    let files = [("n.yaml", LEAVES), ("t.xml", &crate::run::tree(body)), ("s.yaml", scenario)];
    Sandbox::with(&files).run(&format!("{command} --ros-nodes n.yaml"))
}

#[test]
fn verify_and_check_report_no_run_that_a_declared_leaf_cannot_have() {
    for (leaf, can_cut, can_overlap) in [
        (r#"<ForceSuccess><Bump message_timeout="0ms"/></ForceSuccess>"#, false, false),
        (r#"<ForceSuccess><Bump message_timeout="5"/></ForceSuccess>"#, true, true),
        (r#"<Bump keep_message="true"/>"#, false, false),
        (r#"<Bump keep_message="true" max_age="50"/>"#, true, true),
        (r#"<Say data="on my way"/>"#, false, false),
        (r#"<Say data="{cut}"/>"#, true, false),
    ] {
        let body =
            format!(r#"<ReactiveSequence>{leaf}<Arm _onHalted="cut := 1"/></ReactiveSequence>"#);
        let run = with_leaves(&body, "verify t.xml --max-time 600 --set cut=0 --invariant !cut");
        assert_eq!(run.code, i32::from(can_cut), "{leaf}: {run:?}");
        let run = with_leaves(&body, "check t.xml");
        assert_eq!(run.stderr.contains("reactive-overlap"), can_overlap, "{leaf}: {run:?}");
    }
}

#[test]
fn a_port_that_cannot_read_a_messages_field_is_a_type_clash() {
    for (field, reader, code) in [
        ("poses", r#"<LoopDouble queue="{x}"><AlwaysSuccess/></LoopDouble>"#, 1),
        ("header", r#"<Sleep msec="{x}"/>"#, 1),
        ("poses", r#"<Arm data="{x}"/>"#, 1),
        ("header.stamp.sec", r#"<Sleep msec="{x}"/>"#, 0),
        ("header.frame_id", r#"<LoopInt queue="{x}"><AlwaysSuccess/></LoopInt>"#, 0),
    ] {
        let run = with_leaves(
            &format!(r#"<Sequence><Lane {field}="{{x}}"/>{reader}</Sequence>"#),
            "check t.xml",
        );
        assert_eq!((run.code, run.stderr.contains("type-clash")), (code, code == 1), "{run:?}");
    }
}

#[test]
fn a_mock_does_not_hide_a_misspelt_port() {
    for command in ["test s.yaml", "trace t.xml --ticks 1 --mocks s.yaml"] {
        let run = with_leaves(r#"<Arm date="true"/>"#, command);
        assert!(run.code == 0 && run.stderr.contains("`Arm` has no port `date`"), "{run:?}");
        assert!(run.stderr.contains("t.xml:1"), "{run:?}");
        assert_eq!(with_leaves(r#"<Arm data="true"/>"#, command).stderr, "");
    }
}

#[test]
fn check_warns_of_a_clean_up_that_a_halt_cuts_short() {
    for (on_halt, handler, warns) in [
        ("true", "<Sequence><Say data='x'/><Arm/></Sequence>", true),
        ("true", "<Delay delay_msec='5'><Say data='x'/></Delay>", true),
        ("true", "<Say data='x'/>", false),
        ("false", "<Arm/>", false),
    ] {
        let body = format!("<TryCatch catch_on_halt='{on_halt}'><Arm/>{handler}</TryCatch>");
        let run = with_leaves(&body, "check t.xml");
        assert_eq!(run.stderr.contains("cleanup-cut-short"), warns, "{handler}: {run:?}");
    }
}

#[test]
fn a_service_answers_only_as_it_ends_and_succeeds_only_with_success() {
    let (arm, watch) = (r#"<Arm success="{ok}"/>"#, r#"<Script code="seen := ok"/>"#);
    let cut_short = r#"<Timeout msec="5"><Arm success="{ok}" _onHalted="seen := !ok"/></Timeout>"#;
    for (body, code) in [
        (format!("<Sequence>{arm}{watch}</Sequence>"), 0),
        (format!("<Fallback>{arm}{watch}</Fallback>"), 1),
        (cut_short.to_owned(), 0),
    ] {
        let options = "--max-time 600 --set ok=false --set seen=true --invariant seen";
        let run = with_leaves(&body, &format!("verify t.xml {options}"));
        assert_eq!(run.code, code, "{body}: {run:?}");
    }
}
