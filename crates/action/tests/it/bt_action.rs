//! The action itself, without a bus.

use tickwood::{Definition, Leaf, Outcome, Setup, Value};
use tickwood_action::{BtAction, Error, Progress, State, Transition};

use crate::rig::{Robot, ms, perform};

const DRIVE: &str = r#"<Drive to="{arg0}"/>"#;

fn make(action: &mut BtAction, transition: Transition) -> Result<(), Error> {
    match transition {
        Transition::Configure => action.configure(),
        Transition::Cleanup => action.cleanup(),
        Transition::Activate => action.activate(&["hall"]),
        Transition::Deactivate => action.deactivate(),
        Transition::Shutdown => action.shutdown(),
    }
}

#[test]
fn it_is_built_from_a_name_with_or_without_a_rate() {
    let (plain, quick) = (BtAction::new("move"), BtAction::with_rate("move", ms(20)));
    assert_eq!((plain.action_name(), plain.period()), ("move", ms(200)));
    assert_eq!((quick.period(), quick.settings().rate), (ms(20), 50.0));
    assert_eq!(plain.bt_file().as_os_str(), "");
    assert!(plain.registry().get("Sequence").is_some());
}

#[test]
fn only_the_seven_legal_transitions_change_the_state() {
    use {State::*, Transition::*};
    let routes = [
        (Unconfigured, &[][..]),
        (Inactive, &[Configure]),
        (Active, &[Configure, Activate]),
        (Finalized, &[Shutdown]),
    ];
    let robot = Robot::new(DRIVE);
    let mut made = Vec::new();
    for (start, route) in routes {
        for transition in [Configure, Cleanup, Activate, Deactivate, Shutdown] {
            let mut action = robot.action();
            route.iter().for_each(|step| make(&mut action, *step).unwrap());
            match make(&mut action, transition) {
                Ok(()) => made.push((start, transition, action.state())),
                Err(error) => {
                    assert_eq!(
                        error.to_string(),
                        format!("cannot {transition} an action that is {start}")
                    );
                    assert_eq!(action.state(), start);
                }
            }
        }
    }
    let legal = [
        (Unconfigured, Configure, Inactive),
        (Unconfigured, Shutdown, Finalized),
        (Inactive, Cleanup, Unconfigured),
        (Inactive, Activate, Active),
        (Inactive, Shutdown, Finalized),
        (Active, Deactivate, Inactive),
        (Active, Shutdown, Finalized),
    ];
    assert_eq!(made, legal);
    assert!(matches!(robot.configured().tick(), Err(Error::NotActive(Inactive))));
}

#[test]
fn bad_settings_are_refused_and_can_be_put_right() {
    let robot = Robot::new("<AlwaysSuccess/>");
    let mut action = robot.action();
    let good = action.settings().clone();
    let mut refusal = |spoil: &dyn Fn(&mut tickwood_action::Settings)| {
        *action.settings_mut() = good.clone();
        spoil(action.settings_mut());
        action.configure().unwrap_err().to_string()
    };
    assert_eq!(refusal(&|it| it.action_name.clear()), "parameter `action_name` is not set");
    assert_eq!(refusal(&|it| it.bt_xml_file.clear()), "parameter `bt_xml_file` is not set");
    for rate in [0.0, -5.0, f64::NAN, f64::INFINITY] {
        assert!(
            refusal(&|it| it.rate = rate)
                .starts_with("parameter `rate` must be from 0.001 to 10000 Hz")
        );
    }
    assert!(refusal(&|it| it.plugins = vec!["absent".into()]).starts_with("plugin `absent`"));
    *action.settings_mut() = good;
    action.configure().unwrap();
    assert!(perform(&mut action, &[]).0);
}

#[test]
fn settings_wait_for_the_next_configure() {
    let robot = Robot::new(DRIVE);
    let mut action = robot.configured();
    action.settings_mut().action_name = "dock".to_owned();
    assert_eq!((action.action_name(), action.bt_file()), ("move", &*robot.file()));
    action.cleanup().and_then(|()| action.configure()).unwrap();
    assert_eq!(action.action_name(), "dock");
}

#[test]
fn a_tree_that_does_not_load_fails_only_that_activation() {
    let robot = Robot::new("<Drve/>");
    let mut action = robot.configured();
    let refusal = action.activate(&["hall"]).unwrap_err().to_string();
    assert!(refusal.contains("move.xml:1:") && refusal.contains("`Drve`"), "{refusal}");
    std::fs::remove_file(robot.file()).unwrap();
    assert!(matches!(action.activate(&["hall"]), Err(Error::Load(_))));
    robot.write_tree("<AlwaysSuccess/>");
    assert_eq!(
        perform(&mut action, &[]),
        (true, "BTAction behavior tree returned SUCCESS".to_owned())
    );
}

#[test]
fn arguments_and_messages_do_not_reach_the_next_run() {
    let robot = Robot::new(r#"<Script code="out_msg := arg2; completion := 0.5"/>"#);
    let mut action = robot.configured();
    assert_eq!(perform(&mut action, &["r2d2", "hall", "dock"]), (true, "dock".to_owned()));

    let (success, status) = perform(&mut action, &["r2d2", "hall"]);
    assert!(!success && status.contains("arg2"), "{status}");
    robot.write_tree(DRIVE);
    action.activate(&["hall"]).unwrap();
    let Ok(Progress::Running { completion, status, .. }) = action.tick() else { panic!() };
    assert_eq!((completion, &*status), (0.0, "BTAction behavior tree returned RUNNING"));
}

#[test]
fn other_entries_last_until_cleanup() {
    let robot = Robot::new(r#"<Script code="runs += 1; out_msg := runs"/>"#);
    let mut action = robot.action();
    action.settings_mut().entries = vec![("runs".to_owned(), Value::Int(0))];
    action.configure().unwrap();
    assert_eq!(perform(&mut action, &[]).1, "1");
    assert_eq!(perform(&mut action, &[]).1, "2");
    action.cleanup().and_then(|()| action.configure()).unwrap();
    assert_eq!(perform(&mut action, &[]).1, "1");
}

#[test]
fn an_entry_that_the_edited_tree_cannot_use_does_not_block_it() {
    let robot = Robot::new(r#"<Script code="pause := 'long'"/>"#);
    let mut action = robot.configured();
    assert!(perform(&mut action, &[]).0);
    robot.write_tree(r#"<Sequence><Script code="pause := 0"/><Sleep msec="{pause}"/></Sequence>"#);
    assert!(perform(&mut action, &[]).0);
}

#[test]
fn the_blackboard_holds_the_timeouts_in_milliseconds() {
    let code = "server_timeout == 5000 &amp;&amp; wait_for_service_timeout == 1000 &amp;&amp; bt_loop_duration == 100";
    let robot = Robot::new(&format!(r#"<ScriptCondition code="{code}"/>"#));
    assert!(perform(&mut robot.configured(), &[]).0);
}

#[test]
fn an_argument_converts_to_its_port_or_is_refused_by_name() {
    let robot = Robot::new(r#"<Repeat num_cycles="{arg0}"><AlwaysSuccess/></Repeat>"#);
    let mut action = robot.configured();
    assert!(action.activate(&["often"]).unwrap_err().to_string().contains("arg0"));
    assert!(perform(&mut action, &["1"]).0);
}

#[test]
fn completion_counts_the_actions_that_have_succeeded() {
    let robot = Robot::new(
        r#"<Sequence>
            <Sequence><Sleep msec="100"/><Sleep msec="100"/></Sequence>
            <Script code="completion := 0.5"/>
            <Sleep msec="100"/>
        </Sequence>"#,
    );
    let mut action = robot.configured();
    action.activate(&["r2d2"]).unwrap();
    let mut seen = Vec::new();
    while let Progress::Running { completion, .. } = action.tick().unwrap() {
        seen.push(completion);
        robot.clock.advance(ms(100));
    }
    assert_eq!(seen, [0.0, 0.25, 0.875]);
    assert_eq!(action.state(), State::Inactive);
}

#[test]
fn every_way_out_of_a_run_stops_the_robot_once() {
    let ways: [fn(BtAction); 4] = [
        |mut action| action.deactivate().unwrap(),
        |mut action| action.shutdown().unwrap(),
        drop,
        |mut action| {
            action.tree_mut().unwrap().handle().halt();
            assert!(matches!(action.tick(), Ok(Progress::Finished { success: false, .. })));
        },
    ];
    for leave in ways {
        let robot = Robot::new(DRIVE);
        let mut action = robot.configured();
        action.activate(&["hall"]).unwrap();
        action.tick().unwrap();
        leave(action);
        assert_eq!(robot.moves(), ["drive to hall", "stop"]);
    }
}

#[test]
fn a_panic_fails_the_run_stops_the_robot_and_leaves_the_action_usable() {
    let robot = Robot::new(r#"<Parallel><Drive to="hall"/><Crash/></Parallel>"#);
    let mut action = robot.configured();
    action
        .registry_mut()
        .add_fn("Crash", |()| -> tickwood::Result<Outcome> { panic!("no wheels") });
    let (success, status) = perform(&mut action, &[]);
    assert!(!success && status.contains("no wheels"), "{status}");
    assert_eq!(robot.moves(), ["drive to hall", "stop"]);

    let unbuildable = |_: &mut Setup| -> Box<dyn Leaf> { panic!("no parts") };
    action.registry_mut().add("Crash", Definition::leaf(Vec::new(), unbuildable));
    assert!(matches!(action.activate(&["r2d2"]), Err(Error::Panic)));
    robot.write_tree("<AlwaysSuccess/>");
    assert!(perform(&mut action, &[]).0);
}

#[test]
fn a_skipped_tree_waits_for_its_precondition() {
    let robot = Robot::new(r#"<AlwaysSuccess _skipIf="arg0 == 'wait'"/>"#);
    let mut action = robot.configured();
    action.activate(&["wait"]).unwrap();
    assert!(
        matches!(action.tick(), Ok(Progress::Running { status, .. }) if status.ends_with("SKIPPED"))
    );
    action.tree_mut().unwrap().handle().set("arg0", "go".to_owned());
    assert!(matches!(action.tick(), Ok(Progress::Finished { success: true, .. })));
}
