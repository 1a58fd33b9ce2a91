//! The performer's side of `actions_hub` and `performers_status`.

use tickwood_action::hub::{ActionPerformerStatus as Status, Kind};
use tickwood_action::{State, Transition};

use crate::rig::{Rig, ms};

const DRIVE: &str = r#"<Drive to="{arg1}"/>"#;
const TO_HALL: &str = "move r2d2 hall";
const TO_DOCK: &str = "move r2d2 dock";

#[test]
fn a_confirmed_bid_gets_feedback_each_period_and_then_a_finish() {
    let mut rig = Rig::new(r#"<Sleep msec="250"/>"#);
    rig.start(TO_HALL);
    rig.advance(ms(99));
    assert_eq!(rig.heard(), []);
    rig.advance(ms(301));

    let heard = rig.heard();
    let kinds: Vec<_> = heard.iter().map(|message| message.kind).collect();
    assert_eq!(kinds, [Kind::Feedback, Kind::Feedback, Kind::Feedback, Kind::Finish]);
    assert!(heard.iter().all(|message| message.to_string() == "(move r2d2 hall)"));
    assert_eq!(heard[0].status, "BTAction behavior tree returned RUNNING");
    assert_eq!((heard[3].success, heard[3].completion), (true, 1.0));
    assert_eq!(rig.states(), [Status::RUNNING, Status::READY]);
    assert!(rig.bids_for(TO_DOCK));
}

#[test]
fn it_bids_only_for_its_action_and_its_specialized_arguments() {
    let cases = [
        ("move r2d2 a dock", true),
        ("MOVE R2D2 b dock", true),
        ("move  a dock", true),
        ("move r2d2", true),
        ("move c3po a dock", false),
        ("move r2d2 a hall", false),
        ("charge r2d2 a dock", false),
    ];
    for (call, expected) in cases {
        let mut rig = Rig::with(DRIVE, |action, _| {
            action.settings_mut().specialized_arguments =
                ["r2d2", "", "dock"].map(String::from).into();
        });
        assert_eq!(rig.bids_for(call), expected, "{call}");
    }
}

#[test]
fn it_bids_only_while_inactive() {
    let mut rig = Rig::unconfigured(DRIVE, |_, _| {});
    assert!(!rig.bids_for(TO_HALL));
    rig.performer.change_state(Transition::Configure).unwrap();
    rig.start(TO_HALL);
    rig.advance(ms(10_000));
    assert!(!rig.bids_for(TO_DOCK));
}

#[test]
fn a_bid_holds_until_it_is_rejected_or_cancelled() {
    for answer in [Kind::Reject, Kind::Cancel] {
        let mut rig = Rig::new(DRIVE);
        assert!(rig.bids_for(TO_HALL));
        rig.send(answer, "someone_else", TO_HALL);
        rig.send(answer, "mover", TO_DOCK);
        assert!(!rig.bids_for(TO_HALL) && !rig.bids_for(TO_DOCK));
        rig.send(answer, "mover", TO_HALL);
        assert!(rig.bids_for(TO_DOCK));
    }
}

#[test]
fn a_bid_that_nobody_answers_expires() {
    let mut rig = Rig::new(DRIVE);
    assert!(rig.bids_for(TO_HALL));
    rig.advance(ms(2999));
    assert!(!rig.bids_for(TO_DOCK));
    rig.advance(ms(1));
    assert!(rig.bids_for(TO_DOCK));
}

#[test]
fn of_two_late_confirmations_the_first_runs_and_the_second_is_handed_back() {
    let mut rig = Rig::new(DRIVE);
    assert!(rig.bids_for(TO_HALL));
    rig.advance(ms(5000));
    assert!(rig.bids_for(TO_DOCK));
    rig.send(Kind::Confirm, "mover", TO_HALL);
    rig.send(Kind::Confirm, "mover", TO_DOCK);
    rig.advance(ms(100));
    let finish = rig.finish();
    assert_eq!(
        (&*finish.to_string(), finish.success, finish.completion),
        ("(move r2d2 dock)", false, 0.0)
    );
    assert_eq!(rig.robot.moves(), ["drive to hall"]);
}

#[test]
fn nothing_runs_without_a_bid_of_its_own_or_runs_twice() {
    let mut rig = Rig::new("<AlwaysSuccess/>");
    rig.send(Kind::Confirm, "mover", TO_HALL);
    assert!(rig.bids_for(TO_HALL));
    rig.send(Kind::Confirm, "someone_else", TO_HALL);
    rig.send(Kind::Confirm, "mover", TO_DOCK);
    assert_eq!(rig.performer.action().state(), State::Inactive);
    for _ in 0..3 {
        rig.send(Kind::Confirm, "mover", TO_HALL);
        rig.advance(ms(500));
    }
    assert!(rig.finish().success);
}

#[test]
fn a_cancel_halts_at_once_and_sends_no_finish() {
    let mut rig = Rig::new(DRIVE);
    rig.start(TO_HALL);
    rig.advance(ms(100));
    rig.send(Kind::Cancel, "someone_else", TO_HALL);
    assert_eq!(rig.robot.moves(), ["drive to hall"]);
    rig.heard();

    rig.send(Kind::Cancel, "mover", TO_HALL);
    assert_eq!(rig.robot.moves(), ["drive to hall", "stop"]);
    assert_eq!(rig.states(), [Status::RUNNING, Status::READY]);
    rig.advance(ms(5000));
    assert_eq!(rig.heard(), []);
    assert!(rig.bids_for(TO_DOCK));
}

#[test]
fn a_cancel_of_another_step_halts_too_but_tells_the_executor() {
    let mut rig = Rig::new(DRIVE);
    rig.start(TO_HALL);
    rig.advance(ms(100));
    rig.send(Kind::Cancel, "mover", TO_DOCK);
    assert_eq!(rig.robot.moves(), ["drive to hall", "stop"]);
    assert_eq!(rig.finish().to_string(), "(move r2d2 hall)");
}

#[test]
fn withdrawing_a_lapsed_bid_does_not_halt_the_running_action() {
    let mut rig = Rig::new(DRIVE);
    assert!(rig.bids_for(TO_DOCK));
    rig.advance(ms(5000));
    rig.start(TO_HALL);
    rig.advance(ms(100));
    rig.send(Kind::Cancel, "mover", TO_DOCK);
    assert_eq!(rig.robot.moves(), ["drive to hall"]);
}

#[test]
fn no_failure_invites_another_auction() {
    for (body, cause) in
        [("<AlwaysFailure/>", "FAILURE"), (r#"<Drive to="{arg7}"/>"#, "arg7"), ("<Drve/>", "Drve")]
    {
        let mut rig = Rig::new(body);
        rig.start(TO_HALL);
        rig.advance(ms(100));
        let finish = rig.finish();
        assert_eq!((finish.success, finish.completion), (false, 1.0));
        assert!(finish.status.contains(cause), "{}", finish.status);
        assert!(rig.bids_for(TO_HALL));
    }
}

#[test]
fn an_action_that_is_stopped_from_outside_is_reported_as_failed() {
    for transition in [Transition::Deactivate, Transition::Shutdown] {
        let mut rig = Rig::new(DRIVE);
        rig.start(TO_HALL);
        rig.advance(ms(100));
        rig.performer.change_state(transition).unwrap();
        assert_eq!(rig.robot.moves(), ["drive to hall", "stop"]);
        assert!(!rig.finish().success);
    }
}

#[test]
fn any_message_is_made_fit_to_send() {
    let mut rig = Rig::with(r#"<Script code="out_msg := essay"/>"#, |action, _| {
        let essay = tickwood::Value::Text("ä\0".repeat(10_000));
        action.settings_mut().entries = vec![("essay".to_owned(), essay)];
    });
    rig.start(TO_HALL);
    rig.advance(ms(100));
    assert_eq!(rig.finish().status, "ä".repeat(4096));
}

#[test]
fn a_slow_tree_still_gives_feedback_every_second() {
    let mut rig = Rig::with(DRIVE, |action, _| action.settings_mut().rate = 0.1);
    rig.start(TO_HALL);
    rig.advance(ms(9500));
    assert_eq!(rig.heard().len(), 9);
    assert_eq!(rig.robot.moves(), [""; 0]);
}

#[test]
fn missed_ticks_are_not_made_up_for() {
    let mut rig = Rig::new(DRIVE);
    rig.start(TO_HALL);
    rig.robot.clock.advance(ms(1000));
    rig.advance(ms(99));
    assert_eq!(rig.heard().len(), 1);
}

#[test]
fn the_status_goes_out_every_second_while_configured() {
    let mut rig = Rig::unconfigured(DRIVE, |action, _| {
        action.settings_mut().specialized_arguments = vec!["r2d2".to_owned()];
        action.settings_mut().rate = 0.0;
    });
    rig.advance(ms(2000));
    assert!(rig.states().is_empty());
    rig.performer.change_state(Transition::Configure).unwrap_err();
    assert_eq!(rig.states(), [Status::FAILURE]);

    rig.performer.inbox().change_settings(|settings| settings.rate = 5.0);
    rig.advance(ms(0));
    rig.performer.change_state(Transition::Configure).unwrap();
    rig.advance(ms(3000));
    let statuses = rig.statuses();
    assert_eq!(statuses.len(), 4);
    let Status { state, action, specialized_arguments, node_name, .. } = &statuses[3];
    assert_eq!((*state, &**action, &**node_name), (Status::READY, "move", "mover"));
    assert_eq!(specialized_arguments, &["r2d2"]);

    rig.performer.change_state(Transition::Cleanup).unwrap();
    rig.advance(ms(3000));
    assert_eq!(rig.states(), [Status::NOT_READY]);
}

#[test]
fn a_step_is_halted_when_its_executor_is_gone_unless_a_setting_says_otherwise() {
    for halts in [true, false] {
        let prepare = |action: &mut tickwood_action::BtAction, _: &_| {
            action.settings_mut().halt_on_executor_loss = halts;
        };
        let mut rig = Rig::with(r#"<Drive to="{arg1}"/>"#, prepare);
        rig.start("move r2d2 hall");
        rig.advance(ms(100));
        rig.replace_executor();
        rig.advance(ms(100));
        assert_eq!(rig.robot.moves().last().unwrap(), if halts { "stop" } else { "drive to hall" });
        assert_eq!(rig.heard().iter().any(|message| message.kind == Kind::Finish), halts);
    }
}

#[test]
fn a_step_ends_only_after_its_clean_up() {
    let finally = |work| format!(r#"<Finally timeout="500">{work}<Drive to="base"/></Finally>"#);
    let mut rig = Rig::new(&finally(DRIVE));
    rig.start(TO_HALL);
    rig.advance(ms(100));
    rig.send(Kind::Cancel, "mover", TO_HALL);
    assert_eq!(rig.robot.moves(), ["drive to hall", "stop", "drive to base"]);
    assert!(!rig.bids_for(TO_DOCK));
    rig.advance(ms(500));
    assert!(rig.bids_for(TO_DOCK));

    let mut rig = Rig::new(&finally(r#"<Drive to="{nowhere}"/>"#));
    rig.start(TO_HALL);
    rig.advance(ms(600));
    assert!(rig.heard().iter().all(|message| message.kind == Kind::Feedback));
    rig.advance(ms(200));
    assert!(rig.finish().status.contains("`nowhere` has no value"));
}

#[test]
fn an_error_in_the_clean_up_of_a_halted_step_is_its_status() {
    for (to, expected) in [("base", "the tree was halted"), ("{nowhere}", "`nowhere` has no value")]
    {
        let robot = crate::rig::Robot::new(&format!(
            r#"<Finally><Drive to="hall"/><Timeout msec="100"><Delay delay_msec="50"><Drive to="{to}"/></Delay></Timeout></Finally>"#
        ));
        let mut action = robot.configured();
        action.activate(&["r2d2"]).unwrap();
        action.tick().unwrap();
        action.tree_mut().unwrap().handle().halt();
        let ending = (0..10).find_map(|_| {
            robot.clock.advance(ms(30));
            match action.tick().unwrap() {
                tickwood_action::Progress::Finished { success, status, .. } => {
                    Some((success, status))
                }
                _ => None,
            }
        });
        let (success, status) = ending.unwrap();
        assert!(!success && status.contains(expected), "{status}");
        assert_eq!(robot.moves()[..2], ["drive to hall", "stop"]);
    }
}
