//! What users of other BT performers have run into.

use tickwood::{Context, Outcome, Output, Ports, Result};
use tickwood_action::hub::Kind;
use tickwood_leaves::{self as leaves, ActionLeaf};
use tickwood_transport::Action;
use tickwood_transport::action::ActionServer;

use crate::rig::{Rig, ms};

const STEP: &str = "move r2d2 hall";

struct Navigate;

impl Action for Navigate {
    const TYPE: &str = "test_msgs/action/Navigate";
    type Goal = ();
    type Result = ();
    type Feedback = f64;
}

#[derive(Ports)]
struct Go {
    progress: Output<f64>,
}

impl ActionLeaf for Go {
    type Action = Navigate;

    fn goal(&mut self, _: &mut Context) -> Result<()> {
        Ok(())
    }

    fn feedback(&mut self, progress: f64, cx: &mut Context) -> Result<()> {
        self.progress.set(cx, progress)
    }

    fn result(&mut self, (): (), _: &mut Context) -> Result<Outcome> {
        Ok(Outcome::Success)
    }
}

fn without_server(body: &str) -> Rig {
    Rig::with(body, |action, bus| {
        action.registry_mut().add("Go", leaves::action::<Go>(bus, "navigate"));
        action.settings_mut().wait_for_service_timeout = ms(30_000);
    })
}

/// A performer whose tree has been ticked once.
fn started(body: &str) -> (Rig, ActionServer<Navigate>) {
    let mut rig = without_server(body);
    let server = rig.bus.action_server("navigate").unwrap();
    rig.start(STEP);
    rig.advance(ms(100));
    (rig, server)
}

#[test]
fn a_performer_takes_more_work_after_a_failure() {
    let (mut rig, server) = started("<Go/>");
    server.next_request().unwrap().accept().abort(&());
    rig.advance(ms(100));
    assert!(!rig.finish().success);

    rig.start(STEP);
    rig.advance(ms(100));
    server.next_request().unwrap().accept().succeed(&());
    rig.advance(ms(100));
    assert!(rig.finish().success);
}

#[test]
fn an_action_leaf_holds_up_neither_its_sibling_nor_the_feedback() {
    let (mut rig, server) =
        started(r#"<Parallel><Go progress="{completion}"/><Drive to="hall"/></Parallel>"#);
    assert_eq!(rig.robot.moves(), ["drive to hall"]);
    let goal = server.next_request().unwrap().accept();
    for progress in [0.25, 0.5, 0.75] {
        rig.heard();
        goal.publish_feedback(&progress).unwrap();
        rig.advance(ms(100));
        let heard: Vec<_> =
            rig.heard().iter().map(|message| (message.kind, message.completion)).collect();
        assert_eq!(heard, [(Kind::Feedback, progress as f32 / 2.0)]);
    }
}

#[test]
fn a_goal_that_the_server_cancels_is_no_success() {
    let (mut rig, server) = started("<Go/>");
    server.next_request().unwrap().accept().canceled(&());
    rig.advance(ms(100));
    assert!(!rig.finish().success);
}

#[test]
fn a_cancel_before_the_goal_is_accepted_still_stops_it() {
    let (mut rig, server) = started("<Go/>");
    let request = server.next_request().unwrap();
    rig.send(Kind::Cancel, "mover", STEP);
    assert!(request.accept().is_cancel_requested());
}

#[test]
fn the_late_result_of_a_cancelled_step_does_not_finish_the_next() {
    let (mut rig, server) = started("<Go/>");
    let old = server.next_request().unwrap().accept();
    rig.send(Kind::Cancel, "mover", STEP);
    rig.start(STEP);
    rig.advance(ms(300));
    old.succeed(&());
    rig.advance(ms(300));
    assert!(rig.heard().iter().all(|message| message.kind == Kind::Feedback));

    server.next_request().unwrap().accept().abort(&());
    rig.advance(ms(100));
    assert!(!rig.finish().success);
}

#[test]
fn the_reason_for_one_failure_is_not_reported_for_the_next() {
    let body = r#"<Fallback>
        <Go failure_reason="{why}" _failureIf="arg1 == 'nowhere'"/>
        <AlwaysFailure _post="out_msg := 'because: ' .. why"/>
    </Fallback>"#;
    let (mut rig, server) = started(body);
    server.next_request().unwrap().reject();
    rig.advance(ms(100));
    assert!(rig.finish().status.contains("reject"));

    rig.start("move r2d2 nowhere");
    rig.advance(ms(100));
    assert_eq!(rig.finish().status, "because: ");
}

#[test]
fn an_absent_server_fails_the_step_after_the_configured_wait() {
    let mut rig = without_server("<Go/>");
    rig.start(STEP);
    rig.advance(ms(30_000));
    assert!(rig.heard().iter().all(|message| message.kind == Kind::Feedback));
    rig.advance(ms(100));
    assert!(!rig.finish().success);
}
