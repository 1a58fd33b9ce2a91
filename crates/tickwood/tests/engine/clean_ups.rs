//! `Finally`.

use std::collections::BTreeSet;

use fastrand::Rng;
use tickwood::{
    Clock, Definition, Registry, Runner,
    Status::{self, Failure, Idle, Running, Success},
    mock::{CallKind, Mock, Mocks, Rig},
};

use crate::{Bench, Drive, ms, random_tree::random_tree};

const STOW: &str =
    r#"<Sequence><Leaf name="stow" plan="RRS"/><Script code="stowed := 1"/></Sequence>"#;

fn ticks<const N: usize>(rig: &mut Rig) -> [Status; N] {
    [(); N].map(|()| {
        rig.advance(ms(10));
        rig.tick()
    })
}

#[test]
fn it_gives_the_result_of_the_work_unless_the_clean_up_fails() {
    for (work, clean_up, result) in
        [("S", "RS", Success), ("F", "RS", Failure), ("S", "RF", Failure), ("S", "RK", Success)]
    {
        let xml = format!(r#"<Finally><Leaf plan="{work}"/><Leaf plan="{clean_up}"/></Finally>"#);
        let mut rig = Rig::new(&xml);
        assert_eq!(ticks(&mut rig), [Running, result, Running, result], "{xml}");
    }
}

#[test]
fn after_a_halt_the_clean_up_goes_on_beside_the_tree_and_the_run_waits_for_it() {
    let mut rig = Rig::new(&format!(
        r#"<Fallback><Timeout msec="10"><Finally><Hang/>{STOW}</Finally></Timeout>
             <Leaf name="charge" plan="S"/></Fallback>"#
    ));
    assert_eq!(ticks(&mut rig), [Running, Running]);
    assert_eq!(rig.started(), ["Hang", "charge", "stow"]);
    assert_eq!(ticks(&mut rig), [Running, Success]);
    assert_eq!((rig.get::<i32>("stowed"), rig.started().len()), (1, 3));
}

#[test]
fn a_halt_during_the_clean_up_neither_stops_nor_repeats_it() {
    let mut rig = Rig::new(&format!("<Finally><AlwaysSuccess/>{STOW}</Finally>"));
    rig.tick();
    rig.halt();
    ticks::<2>(&mut rig);
    assert!(!rig.tree_mut().is_cleaning_up());
    assert_eq!(rig.started(), ["stow"]);
    assert_eq!((rig.get::<i32>("stowed"), rig.halted().len()), (1, 0));
}

#[test]
fn it_does_not_start_again_before_its_clean_up_has_ended() {
    let mut rig = Rig::new(&format!(
        r#"<RetryUntilSuccessful num_attempts="2"><Sequence><Leaf plan="S"/>
             <Parallel><Finally><Hang/>{STOW}</Finally><Leaf plan="FRRRR"/></Parallel>
           </Sequence></RetryUntilSuccessful>"#
    ));
    let works = |rig: &mut Rig| rig.started().iter().filter(|name| **name == "Hang").count();
    ticks::<3>(&mut rig);
    assert_eq!(works(&mut rig), 1);
    ticks::<1>(&mut rig);
    assert_eq!(works(&mut rig), 2);
}

#[test]
fn inner_clean_ups_come_first_and_each_has_its_own_timeout() {
    let bench = Bench::new();
    let mut tree = bench.tree(
        r#"<Finally><Finally timeout="300"><Drive name="work"/><Drive name="inner"/></Finally>
             <Drive name="outer"/></Finally>"#,
    );
    tree.tick().unwrap();
    tree.halt_in(&mut (), ms(10)).unwrap();
    let order =
        ["start work", "halt work", "start inner", "halt inner", "start outer", "halt outer"];
    assert_eq!(
        (bench.journal.take(), bench.clock.now()),
        (order.map(String::from).into(), ms(10_300))
    );
}

#[test]
fn a_stepped_run_gives_its_result_only_after_the_clean_ups() {
    let mut rig = Rig::new(&format!("<Finally><Hang/>{STOW}</Finally>"));
    let (tree, mut runner) = (rig.tree_mut(), Runner::default());
    let step = |runner: &mut Runner, tree: &mut _| runner.step(tree, &mut ()).transpose().unwrap();
    assert_eq!((step(&mut runner, tree), runner.has_ended()), (None, false));

    runner.end(tree.halt().map(|()| Idle));
    assert_eq!([(); 3].map(|()| step(&mut runner, tree)), [None, None, Some(Idle)]);
    assert_eq!((step(&mut runner, tree), runner.has_ended()), (None, false));
    assert_eq!((rig.get::<i32>("stowed"), rig.started()), (1, vec!["Hang", "stow", "Hang"]));
}

#[test]
fn the_first_error_of_a_stepped_run_stands() {
    let (mut rig, mut runner) = (Rig::new("<Hang/>"), Runner::default());
    let error = |message| Err(tickwood::Error::other(message));
    for result in [Ok(Idle), error("first"), error("second"), Ok(Success)] {
        runner.end(result);
    }
    let error = runner.step(rig.tree_mut(), &mut ()).unwrap().unwrap_err();
    assert_eq!((error.kind().to_string(), rig.started()), ("first".to_owned(), vec![]));
}

#[test]
fn a_run_cleans_up_after_an_error_a_panic_and_an_interrupt() {
    for work in ["fails-in-poll", "panics-in-poll", "interrupted"] {
        let mut bench = Bench::new();
        let handle = std::sync::Arc::new(std::sync::OnceLock::<tickwood::Handle>::new());
        let known = handle.clone();
        bench.registry.add_fn("Interrupt", move |()| {
            known.get().unwrap().interrupt();
            Ok(tickwood::Outcome::Success)
        });
        let mut tree = bench.tree(&format!(
            r#"<Finally><Parallel><Drive name="{work}"/><Interrupt/><Drive name="late"/></Parallel>
                 <Sequence><Sleep msec="70"/><Script code="stowed := 1"/></Sequence></Finally>"#
        ));
        tree.track_activity();
        handle.set(tree.handle()).unwrap();
        assert_eq!(tree.run(ms(10)).ok(), (work == "interrupted").then_some(Idle));
        assert_eq!((tree.blackboard().get("stowed").ok(), tree.status()), (Some(1), Idle));
        assert_eq!(bench.journal.take().len(), 2, "{work}");
    }
}

#[test]
fn a_clean_up_that_breaks_off_is_not_run_again_and_the_outer_one_still_runs() {
    for work in ["<AlwaysSuccess/>", r#"<Drive name="fails-in-start"/>"#] {
        let bench = Bench::new();
        let mut tree = bench.tree(&format!(
            r#"<Finally><Finally>{work}<Drive name="fails-in-poll"/></Finally>
                 <Script code="stowed := 1"/></Finally>"#
        ));
        assert!(tree.run(ms(10)).is_err());
        assert!(
            bench
                .journal
                .take()
                .ends_with(&["start fails-in-poll".into(), "halt fails-in-poll".into()])
        );
        assert_eq!(tree.blackboard().get("stowed").ok(), Some(1));
    }
}

#[test]
fn dropping_a_tree_waits_for_its_clean_ups_and_an_abort_does_not() {
    let bench = Bench::new();
    let body = r#"<Finally timeout="2s"><Drive name="work"/><Drive name="stow"/></Finally>"#;
    bench.tree(body).tick().unwrap();
    assert_eq!(bench.journal.take(), ["start work", "halt work", "start stow", "halt stow"]);
    let (mut tree, began) = (bench.tree(body), bench.clock.now());
    assert!(began >= ms(2000));
    tree.tick().unwrap();
    tree.halt().unwrap();
    tree.tick().unwrap();
    tree.handle().abort();
    assert_eq!((tree.run(ms(10)).unwrap(), bench.clock.now()), (Idle, began));
    assert_eq!(bench.journal.take(), ["start work", "halt work", "start stow", "halt stow"]);
}

#[test]
fn what_a_clean_up_sets_in_motion_outlasts_the_branches_above_it() {
    let mut bench = Bench::new();
    let journal = bench.journal.clone();
    let back_up = Definition::stateful(Vec::new(), move |setup| {
        let stopped = journal.clone();
        setup.on_branch_stop(move || stopped.note("zero"));
        Drive(journal.clone())
    });
    bench.registry.add("BackUp", back_up);
    let mut tree = bench.tree(
        r#"<ReactiveFallback><ReactiveSequence><ScriptCondition code="go"/>
             <Finally timeout="50"><Sleep msec="999"/><BackUp/></Finally></ReactiveSequence>
           <Sleep msec="999"/></ReactiveFallback>"#,
    );
    for go in [true, false, false, false] {
        tree.blackboard_mut().set("go", go).unwrap();
        tree.tick().unwrap();
    }
    assert_eq!(bench.journal.take(), ["start BackUp"]);
    bench.clock.advance(ms(50));
    tree.tick().unwrap();
    assert_eq!(bench.journal.take()[..2], ["halt BackUp", "zero"]);
}

/// A random tree in which `Finally` nodes stand for the leaf `C`, some within others. Each work
/// opens with `Begin`, and each clean-up with `Clean`.
pub(crate) fn tree_with_clean_ups(rng: &mut Rng, depth: usize, levels: usize) -> String {
    let file = random_tree(rng, depth, true);
    if levels == 0 {
        return file;
    }
    let mut part = |first: &str| {
        let file = tree_with_clean_ups(rng, 1, levels - 1);
        let node = file.split("BehaviorTree>").nth(1).unwrap().trim_end_matches("</").to_owned();
        format!("<Sequence><{first}/>{node}</Sequence>")
    };
    let opened = file.replace("<C ", r#"<Finally timeout="45" "#);
    let mut pieces = opened.split("</C>");
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |text, rest| text + &part("Begin") + &part("Clean") + "</Finally>" + rest)
}

pub(crate) fn registry() -> Registry {
    let mut registry = Registry::new();
    tickwood_nav2::register(&mut registry);
    registry.set_distro(Some("lyrical"));
    registry
}

pub(crate) fn random_mocks(rng: &mut Rng) -> Mocks {
    let mut mocks = Mocks::new();
    for id in ["A", "B", "C"] {
        let statuses = [Running, Running, Success, Failure];
        mocks.insert(id, Mock::returning((0..5).map(|_| rng.choice(statuses).unwrap())));
    }
    mocks.insert("Begin", Mock::returning([Success]));
    mocks.insert("Clean", Mock::returning([Success]));
    mocks
}

#[test]
fn each_started_finally_cleans_up_once_and_after_those_within_it() {
    let (mut cleaned, mut after_halts) = (0, 0);
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let xml = tree_with_clean_ups(&mut rng, 1 + seed as usize % 3, 3);
        let mut rig = Rig::with(registry(), &random_mocks(&mut rng), &xml);
        rig.set("n", 0.0);
        rig.set("place", 0);
        for _ in 0..3 {
            (0..rng.usize(1..9)).for_each(|_| _ = ticks::<1>(&mut rig));
            rig.halt();
            after_halts += usize::from(rig.tree_mut().is_cleaning_up());
        }
        rig.tree_mut().halt_in(&mut (), ms(10)).unwrap();
        assert!(rig.tree_mut().statuses().iter().all(|&status| status == Idle), "{xml}");

        let blueprint = rig.tree_mut().blueprint().clone();
        let (mut open, mut running) = (BTreeSet::new(), BTreeSet::new());
        for call in rig.calls() {
            assert_eq!(running.remove(&call.uid), call.call != CallKind::Start, "{xml}");
            running.extend((call.status == Some(Running)).then_some(call.uid));
            let leaf = blueprint.node(call.uid.get()).unwrap();
            let Some(finally) = leaf.parent().and_then(|it| it.parent()) else { continue };
            if leaf.id() == "Begin" {
                assert!(open.insert(finally.uid()), "{finally:?} starts again in {xml}");
            } else if leaf.id() == "Clean" {
                assert!(open.remove(&finally.uid()), "{finally:?} cleans up twice in {xml}");
                let work = finally.children().next().unwrap();
                assert!(!open.iter().chain(&running).any(|&it| work.contains(it)), "{xml}");
                cleaned += 1;
            }
        }
        assert!(open.is_empty() && running.is_empty(), "{open:?}, {running:?} in {xml}");
    }
    assert!(cleaned > 1000 && after_halts > 200, "{cleaned} clean-ups, {after_halts} halts");
}
