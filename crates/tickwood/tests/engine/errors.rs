use tickwood::{
    Action, Context, ErrorKind, Input, OrFail, Outcome, Ports, Result, Status, Status::*,
};

use crate::Bench;

#[test]
fn an_error_halts_every_running_node_and_names_its_own() {
    let bench = Bench::new();
    let subtree = r#"<BehaviorTree ID="Dock"><Drive name="fails-in-poll"/></BehaviorTree>"#;
    let body = r#"<Parallel><Drive name="a"/><SubTree ID="Dock" name="docking"/></Parallel>"#;
    let mut tree = bench.blueprint(body, subtree).instantiate();

    let error = tree.tick().unwrap_err();

    assert_eq!(error.path(), Some("docking/fails-in-poll"));
    assert!(error.to_string().starts_with("<text>:1:"), "{error}");
    assert!(error.to_string().ends_with("motor fault"), "{error}");
    let expected = ["start a", "start fails-in-poll", "halt a", "halt fails-in-poll"];
    assert_eq!(bench.journal.take(), expected);
    assert!(tree.statuses().iter().all(|&status| status == Idle));
}

#[test]
fn a_run_that_fails_to_start_is_not_halted() {
    let bench = Bench::new();
    bench.tree(r#"<Drive name="fails-in-start"/>"#).tick().unwrap_err();
    assert_eq!(bench.journal.take(), ["start fails-in-start"]);
}

#[test]
fn a_panic_halts_the_tree_and_ends_its_ticks() {
    let bench = Bench::new();
    let mut tree =
        bench.tree(r#"<Parallel><Drive name="a"/><Drive name="panics-in-poll"/></Parallel>"#);

    let error = tree.tick().unwrap_err();

    assert_eq!(error.path(), Some("panics-in-poll"));
    assert!(matches!(error.kind(), ErrorKind::Panic(text) if text.contains("wheel fell off")));
    assert_eq!(bench.journal.take()[2..], ["halt a", "halt panics-in-poll"]);
    assert!(matches!(tree.tick().unwrap_err().kind(), ErrorKind::Poisoned));
}

#[test]
fn a_broken_halt_hook_keeps_no_other_node_running() {
    for broken in ["fails-in-halt", "panics-in-halt"] {
        let bench = Bench::new();
        let mut tree = bench.tree(&format!(
            r#"<Parallel><Inverter><Drive name="{broken}"/></Inverter><Inverter><Drive name="b"/></Inverter></Parallel>"#
        ));
        tree.tick().unwrap();
        bench.journal.take();

        assert_eq!(tree.halt().unwrap_err().path(), Some(broken));
        drop(tree);
        assert_eq!(bench.journal.take(), [&format!("halt {broken}"), "halt b"]);
    }
}

#[test]
fn a_node_can_opt_to_fail_instead() {
    for name in ["fails-in-poll", "panics-in-poll"] {
        let mut bench = Bench::new();
        bench.registry.add("Drive", bench.drive()).errors_as_failure();
        let mut tree = bench.tree(&format!(
            r#"<Fallback><Drive name="{name}" _onFailure="failed := true"/><Drive name="b"/></Fallback>"#
        ));

        assert_eq!(tree.tick().unwrap(), Running);
        assert_eq!(
            bench.journal.take(),
            [&format!("start {name}"), &format!("halt {name}"), "start b"]
        );
        assert!(tree.blackboard().get::<bool>("failed").unwrap());
        assert_eq!(tree.tick().unwrap(), Running);
    }
}

#[test]
fn scripts_see_what_a_node_changed_before_its_panic() {
    #[derive(Ports)]
    struct Drain {
        charge: tickwood::InOut<f64>,
    }

    impl tickwood::Action for Drain {
        fn tick(&mut self, cx: &mut tickwood::Context) -> tickwood::Result<tickwood::Outcome> {
            self.charge.update(cx, |charge| {
                *charge = 0.0;
                panic!("drained")
            })
        }
    }

    let mut bench = Bench::new();
    bench.registry.add_action::<Drain>("Drain").errors_as_failure();
    let mut tree = bench.tree(
        r#"<Fallback><Drain charge="{charge}"/><ScriptCondition code="charge == 0"/></Fallback>"#,
    );
    tree.blackboard_mut().set("charge", 0.8).unwrap();

    assert_eq!(tree.tick().unwrap(), tickwood::Status::Success);
}

#[derive(Ports)]
struct Gentle {
    speed: Input<f64>,
}

impl Action for Gentle {
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        Ok((*self.speed.get(cx).or_fail()? > 0.0).into())
    }
}

#[test]
fn an_unreadable_port_can_mean_failure() {
    let mut bench = Bench::new();
    bench.registry.add_action::<Gentle>("Gentle");
    for guard in ["", r#"_post="done := 1""#] {
        let mut tree =
            bench.tree(&format!(r#"<Inverter><Gentle speed="{{speed}}" {guard}/></Inverter>"#));
        assert_eq!(tree.tick().unwrap(), Success);
        tree.blackboard_mut().set("speed", 1.0).unwrap();
        assert_eq!(tree.tick().unwrap(), Failure);
    }
}

#[test]
fn running_from_a_synchronous_node_is_an_error_that_names_it() {
    let mut bench = Bench::new();
    bench.registry.add_fn("Dynamic", |()| Outcome::try_from(Running));
    let error = bench.tree("<Inverter><Dynamic/></Inverter>").tick().unwrap_err();
    assert_eq!(error.path(), Some("Dynamic::2"));
    assert!(matches!(error.kind(), ErrorKind::NotSynchronous(Status::Running)));
}

#[test]
fn an_error_in_a_condition_names_the_node_that_carries_it() {
    let bench = Bench::new();
    for attribute in ["_skipIf", "_while", "_onSuccess"] {
        let body =
            format!(r#"<Sequence><AlwaysSuccess name="x" {attribute}="nothing"/></Sequence>"#);
        assert_eq!(bench.tree(&body).tick().unwrap_err().path(), Some("x"), "{attribute}");
    }
}

#[test]
fn the_tree_halt_hook_runs_only_for_unfinished_work() {
    let mut bench = Bench::new();
    let journal = bench.journal.clone();
    bench
        .registry
        .add_fn("Push", |()| Ok(Outcome::Success))
        .on_tree_halt(move || journal.note("stop"));

    let ends = |rest: &str| {
        let _ = bench.tree(&format!("<Sequence><Push/><Push/>{rest}</Sequence>")).tick();
        bench.journal.take().iter().filter(|event| *event == "stop").count()
    };
    assert_eq!(ends(""), 0);
    assert_eq!(ends("<Drive/>"), 1);
    assert_eq!(ends(r#"<Script code="x := nothing"/>"#), 1);
}
