//! What a finished leaf has left in force ends with its branch; and where a tick is.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use tickwood::{Action, Context, Definition, Handle, Outcome, Result, Status, Tree};

use crate::{Bench, ms};

struct Calls<F>(F);

impl<F: FnMut() + Send + 'static> Action for Calls<F> {
    fn tick(&mut self, _: &mut Context) -> Result<Outcome> {
        (self.0)();
        Ok(Outcome::Success)
    }
}

/// `On` switches a lamp on for as long as its branch lasts.
fn lamp_tree(body: &str) -> (Bench, Tree, impl Fn() -> bool + use<>) {
    let (mut bench, lamp) = (Bench::new(), Arc::new(AtomicBool::new(false)));
    let shared = lamp.clone();
    let on = Definition::action(Vec::new(), move |setup| {
        let (on, off) = (shared.clone(), shared.clone());
        setup.on_branch_stop(move || off.store(false, Relaxed));
        Calls(move || on.store(true, Relaxed))
    });
    bench.registry.add("On", on);
    let tree =
        bench.tree(&format!("<Sequence><ForceSuccess>{body}</ForceSuccess><Drive/></Sequence>"));
    (bench, tree, move || lamp.load(Relaxed))
}

/// Whether the lamp is on after a tick at the start, and after one 100 ms later.
fn lit(body: &str) -> [bool; 2] {
    let (bench, mut tree, is_on) = lamp_tree(body);
    [0, 100].map(|millis| {
        bench.clock.advance(ms(millis));
        assert_eq!(tree.tick().unwrap(), Status::Running);
        is_on()
    })
}

#[test]
fn a_branch_stops_when_it_is_halted_or_fails() {
    let wait = r#"<Sleep msec="50"/>"#;
    for body in [
        r#"<Timeout msec="50"><Sequence><Sequence><On/></Sequence><Drive/></Sequence></Timeout>"#
            .into(),
        format!("<Sequence><On/>{wait}<AlwaysFailure/></Sequence>"),
        format!(
            r#"<Parallel success_count="1">{wait}<Sequence><On/><Drive/></Sequence></Parallel>"#
        ),
        format!("<TryCatch><On/>{wait}<AlwaysFailure/><Drive/></TryCatch>"),
    ] {
        assert_eq!(lit(&body), [true, false], "{body}");
    }
}

#[test]
fn a_branch_stops_when_its_precondition_ends_it() {
    let (_bench, mut tree, is_on) = lamp_tree(r#"<Sequence _while="go"><On/><Drive/></Sequence>"#);
    for go in [true, false] {
        tree.blackboard_mut().set("go", go).unwrap();
        tree.tick().unwrap();
        assert_eq!(is_on(), go);
    }
}

#[test]
fn success_and_trouble_in_other_branches_stop_nothing() {
    for body in [
        r#"<Sequence><On/><Sleep msec="50"/></Sequence>"#,
        r#"<Sequence><On/><Inverter><Timeout msec="50"><Drive/></Timeout></Inverter></Sequence>"#,
        "<ReactiveSequence><Sequence><On/></Sequence><Drive/></ReactiveSequence>",
    ] {
        assert_eq!(lit(body), [true, true], "{body}");
    }
}

#[test]
fn every_end_of_the_tree_stops_every_branch() {
    let (bench, mut tree, is_on) = lamp_tree("<On/>");
    tree.tick().unwrap();
    assert!(is_on());
    drop(tree);
    assert!(!is_on());
    for last in [
        "<AlwaysSuccess/>",
        r#"<Drive name="fails-in-start"/>"#,
        r#"<Drive name="panics-in-poll"/>"#,
    ] {
        let mut tree = bench.tree(&format!("<Sequence><On/>{last}</Sequence>"));
        assert!(!matches!(tree.tick(), Ok(Status::Running)));
        assert!(!is_on(), "{last}");
    }
}

#[test]
fn a_handle_tells_which_node_is_at_work() {
    let (mut bench, handle) = (Bench::new(), Arc::new(OnceLock::<Handle>::new()));
    let (seen, journal) = (handle.clone(), bench.journal.clone());
    let look = Definition::action(Vec::new(), move |_| {
        let (seen, journal) = (seen.clone(), journal.clone());
        Calls(move || {
            journal.note(format!("{:?}", seen.get().unwrap().activity().map(|it| it.node)))
        })
    });
    bench.registry.add("Look", look);
    let mut tree = bench.tree("<Sequence><Look/><Inverter><Look/></Inverter></Sequence>");
    handle.set(tree.handle()).unwrap();
    tree.tick().unwrap();
    assert_eq!(bench.journal.take(), ["None", "None"]);
    tree.track_activity();
    tree.tick().unwrap();
    assert_eq!(bench.journal.take(), ["Some(Some(2))", "Some(Some(4))"]);
    assert_eq!(tree.handle().activity(), None);
}

#[test]
fn an_interrupt_starts_nothing_more_but_the_cleaning_up() {
    for is_wrapped in [false, true] {
        let (mut bench, handle) = (Bench::new(), Arc::new(OnceLock::<Handle>::new()));
        let shared = handle.clone();
        let interrupt = Definition::action(Vec::new(), move |_| {
            let handle = shared.clone();
            Calls(move || handle.get().unwrap().interrupt())
        });
        bench.registry.add("Interrupt", interrupt);
        let body = r#"<TryCatch catch_on_halt="true"><Interrupt/><Drive name="on"/><Drive name="home"/></TryCatch>"#;
        let blueprint = bench.blueprint(body, "");
        let mut tree = if is_wrapped {
            blueprint.instantiate_with(|setup, usual| usual.build_leaf(setup).map(Some)).unwrap()
        } else {
            blueprint.instantiate()
        };
        tree.track_activity();
        handle.set(tree.handle()).unwrap();
        assert_eq!(tree.tick().unwrap(), Status::Idle);
        assert_eq!(bench.journal.take(), ["start home", "halt home"]);
    }
}
