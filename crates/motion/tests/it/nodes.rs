//! The mission nodes other than `FollowPath`.

use tickwood::Status::{Failure, Running, Success};
use tickwood::Value;
use tickwood::mock::Rig;
use tickwood_motion::Velocity;
use tickwood_transport::msgs::{Bool, Twist};
use tickwood_transport::{Bus, Qos};

use crate::rig;

fn offline(xml: &str) -> Rig {
    rig(&Bus::local(), xml)
}

#[test]
fn wait_start_runs_until_a_true_that_comes_after_its_start() {
    let bus = Bus::local();
    let (start, mut rig) =
        (bus.publisher("/start", Qos::DEFAULT).unwrap(), rig(&bus, "<WaitStart/>"));
    let say = |data| start.publish(&Bool { data }).unwrap();
    say(true);
    assert_eq!(rig.tick(), Running);
    say(false);
    assert_eq!(rig.tick(), Running);
    say(true);
    say(false);
    assert!(rig.tree_mut().next_wakeup().is_some());
    assert_eq!(rig.tick(), Success);
    say(true);
    assert_eq!(rig.tree_mut().next_wakeup(), None);
    assert_eq!(rig.tick(), Running);
}

#[test]
fn set_blackboard_entry_writes_text_or_fails() {
    let mut rig = offline(r#"<SetBlackboardEntry key="{which}" value="{what}"/>"#);
    assert_eq!(rig.tick(), Failure);
    rig.set("what", "007".to_owned());
    assert_eq!(rig.tick(), Failure);
    rig.set("which", "agent".to_owned());
    assert_eq!(rig.tick(), Success);
    assert_eq!(rig.get::<Value>("agent"), Value::Text("007".into()));
    assert_eq!(offline(r#"<SetBlackboardEntry key="k"/>"#).tick(), Failure);
    assert_eq!(offline(r#"<SetBlackboardEntry value="v"/>"#).tick(), Failure);
}

#[test]
fn compute_distance_is_planar_and_fails_on_an_unreadable_pose() {
    let distance_to = |pose: &str| {
        let mut rig = offline(&format!(
            r#"<Sequence><SetBlackboardEntry key="b" value="{pose}"/><ComputeDistance pose_a="1;1" pose_b="{{b}}" distance="{{d}}"/></Sequence>"#
        ));
        (rig.tick() == Success).then(|| rig.get::<f64>("d"))
    };
    assert_eq!(["4;5", " 4; 5; 3.1"].map(distance_to), [Some(5.0); 2]);
    assert_eq!(["4", "4;x", "1;2;3;4", "nan;0"].map(distance_to), [None; 4]);
    assert_eq!(offline(r#"<ComputeDistance pose_a="0;0" pose_b="{unset}"/>"#).tick(), Failure);
}

/// The velocities that one tick of `xml` publishes, and then those of dropping the tree.
fn published(xml: &str) -> [Vec<Velocity>; 2] {
    let bus = Bus::local();
    let inbox = bus.inbox::<Twist>("/cmd_vel", Qos::DEFAULT).unwrap();
    let heard = || std::iter::from_fn(|| inbox.take()).map(Velocity::from).collect();
    let mut rig = rig(&bus, &format!("<Sequence>{xml}</Sequence>"));
    drop(rig.tree_mut().tick());
    let ticked = heard();
    drop(rig);
    [ticked, heard()]
}

#[test]
fn publish_velocity_is_followed_by_zero_however_the_run_ends() {
    let go = r#"<PublishVelocity linear_x="0.5" angular_z="-1"/>"#;
    let (moving, zero) = (Velocity::new(0.5, 0.0, -1.0), Velocity::ZERO);
    assert_eq!(published(go), [vec![moving, zero], vec![]]);
    let kept = go.replace("/>", r#" keep_command="true"/>"#);
    assert_eq!(published(&kept), [vec![moving], vec![]]);
    assert_eq!(published(&format!("{kept}<Hang/>")), [vec![moving], vec![zero]]);
    assert_eq!(published(&format!("{go}<Hang/>")), [vec![moving], vec![zero]]);
    assert_eq!(published(&format!("{go}<PublishVelocity/><Hang/>")), [vec![moving, zero], vec![]]);
    for error in [
        r#"<Script code="x = y"/>"#,
        r#"<PublishVelocity linear_x="{unset}"/>"#,
        r#"<PublishVelocity angular_z="inf"/>"#,
    ] {
        assert_eq!(published(&format!("{go}{error}")), [vec![moving, zero], vec![]], "{error}");
    }
}

fn selection(plan: &str) -> Rig {
    offline(&format!(
        r#"<ActionSelection plan="{plan}">
             <Leaf name="quick" plan="S"/><Leaf name="slow" plan="RS"/><Leaf name="bad" plan="F"/>
             <Hang name="stuck"/><Script name="add" code="sum += n"/>
           </ActionSelection>"#
    ))
}

#[test]
fn action_selection_runs_its_steps_in_order() {
    let mut rig = selection("slow; add:sum=10,n=1; quick; add: n = 2 ;");
    assert_eq!([rig.tick(), rig.tick()], [Running, Success]);
    assert_eq!(rig.started(), ["slow", "quick"]);
    assert_eq!(rig.get::<i32>("sum"), 13);
    assert_eq!(selection(";").tick(), Success);
}

#[test]
fn action_selection_fails_at_a_missing_or_failing_child() {
    for plan in ["quick; nobody; slow", "quick; bad; slow"] {
        let mut rig = selection(plan);
        assert_eq!(rig.tick(), Failure);
        assert!(rig.started().contains(&"quick") && !rig.started().contains(&"slow"));
    }
    assert_eq!(selection("{unset}").tick(), Failure);
}

#[test]
fn action_selection_finds_a_child_by_id_and_rewinds_when_halted() {
    let mut rig = selection("{plan}");
    rig.set("plan", "quick; Hang".to_owned());
    assert_eq!(rig.tick(), Running);
    rig.halt();
    assert_eq!(rig.halted(), ["stuck"]);
    assert_eq!(rig.tick(), Running);
    rig.set("plan", "bad; bad".to_owned());
    assert_eq!(rig.tick(), Running, "a run keeps the plan that it began with");
    assert_eq!(rig.started(), ["quick", "stuck", "quick", "stuck"]);
}

#[test]
fn action_selection_types_its_values() {
    let mut rig = selection("quick:a=true,expand=2,wtt_back=0,time=3,b=3.0000001,c=3.5,d=left");
    assert_eq!(rig.tick(), Success);
    assert_eq!(
        ["a", "expand", "wtt_back", "time", "b", "c", "d"].map(|key| rig.get::<Value>(key)),
        [
            Value::Bool(true),
            Value::Bool(true),
            Value::Bool(false),
            Value::Real(3.0),
            Value::Int(3),
            Value::Real(3.5),
            Value::Text("left".into()),
        ]
    );
}
