//! A velocity belongs to the branch that set it, and goes out in the type that the base takes.

use std::time::Duration;

use tickwood::Status::{Running, Success};
use tickwood::{Context, Input, Ports, Result};
use tickwood_leaves::{self as leaves, PublisherLeaf};
use tickwood_transport::msgs::{Header, Twist, TwistStamped, Vector3};
use tickwood_transport::{Inbox, Qos};

use crate::rig::{Rig, tick};

const HANG: &str = r#"<Sleep msec="1000000"/>"#;

fn forwards(x: f64) -> Twist {
    Twist { linear: Vector3 { x, ..Vector3::default() }, ..Twist::default() }
}

#[derive(Ports)]
struct Go {
    x: Input<f64>,
}

impl PublisherLeaf for Go {
    type Message = Twist;

    fn message(&mut self, cx: &mut Context) -> Result<Twist> {
        Ok(forwards(*self.x.get(cx)?))
    }
}

#[derive(Ports)]
struct Servo {}

impl PublisherLeaf for Servo {
    type Message = TwistStamped;

    fn message(&mut self, _: &mut Context) -> Result<TwistStamped> {
        let header = Header { frame_id: "tool".into(), ..Header::default() };
        Ok(TwistStamped { header, twist: forwards(1.0) })
    }
}

/// `Go` and `Auto` spell one topic in two ways.
fn rig() -> Rig {
    let mut rig = Rig::without_server();
    rig.registry.add("Go", leaves::publisher::<Go>(&rig.bus, "/cmd_vel", Qos::DEFAULT));
    rig.registry.add("Auto", leaves::velocity::<Go>(&rig.bus, "cmd_vel"));
    rig.registry.add("Servo", leaves::publisher::<Servo>(&rig.bus, "servo", Qos::DEFAULT));
    rig
}

fn base(rig: &Rig) -> impl Fn() -> Vec<f64> + use<> {
    let inbox = rig.bus.inbox::<Twist>("cmd_vel", Qos::DEFAULT).unwrap();
    move || std::iter::from_fn(|| inbox.take()).map(|twist| twist.linear.x).collect()
}

fn stamped_base(rig: &Rig, topic: &str) -> Inbox<TwistStamped> {
    rig.bus.inbox(topic, Qos::DEFAULT).unwrap()
}

/// The speeds of a first tick, of one 100 ms later, and of dropping the tree.
fn speeds(body: &str) -> [Vec<f64>; 3] {
    let rig = rig();
    let heard = base(&rig);
    let mut tree =
        rig.started(&format!("<Sequence><ForceSuccess>{body}</ForceSuccess>{HANG}</Sequence>"));
    let first = heard();
    rig.advance(100);
    assert_eq!(tick(&mut tree), Running);
    let second = heard();
    drop(tree);
    [first, second, heard()]
}

fn timed_out(steps: &str) -> String {
    format!(r#"<Timeout msec="50"><Sequence>{steps}{HANG}</Sequence></Timeout>"#)
}

#[test]
fn one_zero_follows_when_the_branch_is_halted_or_a_later_step_fails() {
    for go in [r#"<Go x="2"/>"#, r#"<Auto x="2"/>"#] {
        let fails = format!(r#"<Sequence>{go}<Sleep msec="50"/><AlwaysFailure/></Sequence>"#);
        for body in [timed_out(go), fails] {
            assert_eq!(speeds(&body), [vec![2.0], vec![0.0], vec![]], "{body}");
        }
    }
}

#[test]
fn a_branch_that_succeeds_hands_its_velocity_on() {
    let body = r#"<Sequence><Go x="2"/><Sleep msec="50"/></Sequence>"#;
    assert_eq!(speeds(body), [vec![2.0], vec![], vec![0.0]]);
}

#[test]
fn a_guard_stops_a_velocity_that_is_sent_on_every_tick() {
    let waits = format!(r#"<Fallback><ScriptCondition code="clear"/>{HANG}</Fallback><Go x="2"/>"#);
    for steps in [&waits, r#"<Go x="2" _while="clear"/>"#] {
        let rig = rig();
        let heard = base(&rig);
        let mut tree = rig.tree(&format!("<ReactiveSequence>{steps}{HANG}</ReactiveSequence>"));
        for (clear, expected) in [(true, &[2.0][..]), (false, &[0.0]), (false, &[])] {
            tree.blackboard_mut().set("clear", clear).unwrap();
            assert_eq!((tick(&mut tree), &heard()[..]), (Running, expected), "{steps}");
        }
    }
}

#[test]
fn a_loop_keeps_its_velocity_while_its_next_round_waits() {
    let body = r#"<Repeat num_cycles="3">
        <ReactiveSequence><Sleep msec="50"/><Go x="2"/></ReactiveSequence></Repeat>"#;
    assert_eq!(speeds(body), [vec![], vec![2.0], vec![0.0]]);
}

#[test]
fn a_branch_that_has_sent_its_own_zero_sends_no_other() {
    assert_eq!(speeds(&timed_out(r#"<Go x="2"/><Auto x="0"/>"#)), [vec![2.0, 0.0], vec![], vec![]]);
}

#[test]
fn an_old_branch_leaves_the_command_of_a_newer_one_alone() {
    let rig = rig();
    let heard = base(&rig);
    let mut tree = rig.tree(&format!(
        r#"<ReactiveFallback>
             <Sequence><ScriptCondition code="bump"/><Auto x="-1"/>{HANG}</Sequence>
             <Sequence><Go x="2"/>{HANG}</Sequence>
           </ReactiveFallback>"#
    ));
    for (bump, expected) in [(false, 2.0), (true, -1.0)] {
        tree.blackboard_mut().set("bump", bump).unwrap();
        assert_eq!((tick(&mut tree), heard()), (Running, vec![expected]));
    }
    tree.halt().unwrap();
    assert_eq!(heard(), [0.0]);
}

#[test]
fn a_tree_that_ends_leaves_the_command_of_another_tree_alone() {
    let rig = rig();
    let heard = base(&rig);
    let [old, new] =
        [1, 2].map(|x| rig.started(&format!(r#"<Sequence><Go x="{x}"/>{HANG}</Sequence>"#)));
    drop(old);
    assert_eq!(heard(), [1.0, 2.0]);
    drop(new);
    assert_eq!(heard(), [0.0]);
}

#[test]
fn a_kept_velocity_outlasts_all_but_a_halted_tree_or_a_stopped_bus() {
    let kept = r#"<Go x="2" keep_command="true"/>"#;
    assert_eq!(speeds(&timed_out(kept)), [vec![2.0], vec![], vec![0.0]]);

    let rig = rig();
    let heard = base(&rig);
    assert_eq!(tick(&mut rig.tree(kept)), Success);
    rig.bus.drain(Duration::ZERO);
    assert_eq!((heard(), rig.bus.is_driving()), (vec![2.0], true));
    rig.bus.withdraw_commands();
    assert_eq!((heard(), rig.bus.is_driving()), (vec![0.0], false));
}

#[test]
fn a_stamped_zero_has_the_frame_of_the_command_and_the_present_time() {
    let rig = rig();
    let arm = stamped_base(&rig, "servo");
    let mut tree = rig.started(&timed_out("<Servo/>"));
    rig.advance(100);
    tick(&mut tree);
    let header = Header { stamp: Duration::from_millis(100).into(), frame_id: "tool".into() };
    assert_eq!(arm.take_latest(), Some(TwistStamped { header, twist: Twist::default() }));
}

#[test]
fn a_velocity_goes_out_in_each_type_that_a_subscriber_takes() {
    let rig = rig();
    let mut tree = rig.tree(r#"<Auto x="2"/>"#);
    let stamped = stamped_base(&rig, "cmd_vel");
    rig.advance(7000);
    tick(&mut tree);
    let [go, stop] = [(); 2].map(|()| stamped.take().unwrap());
    assert_eq!((go.header.stamp.sec, go.header.frame_id.as_str()), (7, "base_link"));
    assert_eq!([go.twist, stop.twist], [forwards(2.0), Twist::default()]);

    let plain = base(&rig);
    tick(&mut tree);
    assert_eq!((plain(), stamped.take().map(|it| it.twist)), (vec![2.0, 0.0], Some(forwards(2.0))));
}

#[test]
fn a_chosen_type_overrides_the_subscribers() {
    for is_stamped in [false, true] {
        let rig = rig();
        rig.bus.set_stamped_velocity(is_stamped);
        let (plain, stamped) = (base(&rig), stamped_base(&rig, "cmd_vel"));
        tick(&mut rig.tree(r#"<Auto x="2"/>"#));
        assert_eq!([stamped.take().is_some(), plain().is_empty()], [is_stamped; 2]);
    }
}

#[test]
fn the_zero_of_a_cancelled_goal_does_not_replace_a_newer_velocity() {
    let nudge = format!(r#"<Sequence><ScriptCondition code="go"/><Go x="0.2"/>{HANG}</Sequence>"#);
    for is_still_wanted in [true, false] {
        let mut rig = rig();
        rig.serve();
        let heard = base(&rig);
        let mut tree = rig.tree(&format!("<ReactiveFallback>{nudge}<Act/></ReactiveFallback>"));
        tree.blackboard_mut().set("go", false).unwrap();
        tick(&mut tree);
        let goal = rig.accept();
        tree.blackboard_mut().set("go", true).unwrap();
        tick(&mut tree);
        assert_eq!(heard(), [0.2]);
        if !is_still_wanted {
            tree.halt().unwrap();
        }
        goal.canceled(&Default::default());
        assert_eq!(heard(), [if is_still_wanted { 0.2 } else { 0.0 }]);
    }
}

#[test]
fn a_velocity_that_a_goal_has_replaced_does_not_return_when_that_is_cancelled() {
    let mut rig = rig();
    rig.serve();
    let heard = base(&rig);
    let act = r#"<ForceSuccess><Timeout msec="5"><Act/></Timeout></ForceSuccess>"#;
    let mut tree = rig.started(&format!(r#"<Sequence><Go x="0.2"/>{act}{HANG}</Sequence>"#));
    let goal = rig.accept();
    rig.advance(5);
    tick(&mut tree);
    assert!(goal.is_cancel_requested());
    goal.canceled(&Default::default());
    assert_eq!(heard(), [0.2]);
}
