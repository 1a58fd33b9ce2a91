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
