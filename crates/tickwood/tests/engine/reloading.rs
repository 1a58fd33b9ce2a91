//! Edits that take over a running tree.

use std::collections::BTreeSet;

use tickwood::{Blueprint, Definition, Reload, Reloaded, Status, Tree};

use crate::{Bench, Drive, checkpoints::RandomRun, ms};

fn offer(tree: &mut Tree, blueprint: &Blueprint) -> Reload {
    tree.reload(tree.reloader().prepare(blueprint).unwrap()).unwrap()
}

#[track_caller]
fn reload(tree: &mut Tree, blueprint: &Blueprint) -> Reloaded {
    match offer(tree, blueprint) {
        Reload::Done(reloaded) => reloaded,
        other => panic!("{other:?}"),
    }
}

/// `a` is a step that notes itself in `log` and succeeds, and `A` is one that runs for ever.
fn steps(control: &str, names: &str) -> String {
    let step = |name: char| match name.is_lowercase() {
        true => format!(r#"<Script code="log := log + '{name}'"/>"#),
        false => format!(r#"<Drive name="{name}"/>"#),
    };
    format!("<{control}>{}</{control}>", names.chars().map(step).collect::<String>())
}

fn started(bench: &Bench, body: &str, subtrees: &str) -> Tree {
    let mut tree = bench.blueprint(body, subtrees).instantiate().with_clock(bench.clock.clone());
    tree.track_activity();
    tree.blackboard_mut().set("log", String::new()).unwrap();
    (0..4).for_each(|_| assert_eq!(tree.tick().unwrap(), Status::Running));
    bench.journal.take();
    tree
}

#[test]
fn reloading_an_identical_file_at_any_tick_changes_no_trace() {
    let mut kept = 0;
    for seed in 0..400 {
        let (mut plain, mut reloaded) = (RandomRun::new(seed), RandomRun::new(seed));
        for tick in 0..14 {
            if (seed >> (tick % 4)) & 1 == 0 {
                let report = reload(&mut reloaded.tree, &reloaded.blueprint);
                assert_eq!(report.halted().count(), 0, "{}", plain.xml);
                kept += report.kept().count();
            }
            assert_eq!(reloaded.tick(), plain.tick(), "{}", plain.xml);
            assert_eq!(reloaded.journal.take(), plain.journal.take(), "{}", plain.xml);
        }
    }
    assert!(kept > 1000, "only {kept} running leaves were kept");
}

#[test]
fn after_any_edit_every_leaf_that_started_ends_once() {
    let edits = [
        ("<A ", "<B "),
        ("<B ", "<B name='b' "),
        ("</Fallback>", "<A/></Fallback>"),
        ("<Sequence >", "<Sequence><B/>"),
    ];
    let more = [
        ("Finally timeout=\"45\"", "ParallelAll"),
        ("n == 1", "n == 3"),
        ("Parallel ", "ParallelAll "),
    ];
    let mut halted = 0;
    for seed in 0..400 {
        for (old, new) in edits.into_iter().chain(more) {
            let mut run = RandomRun::new(seed);
            let mut edited = run.xml.replace(old, new);
            for (open, close, closed) in [
                ("<A ", "</A>", "</B>"),
                ("Finally ", "</Finally>", "</ParallelAll>"),
                ("Parallel ", "</Parallel>", "</ParallelAll>"),
            ] {
                edited = if old.starts_with(open) { edited.replace(close, closed) } else { edited };
            }
            let Some(edited) = run.registry.load_text(&edited).ok().filter(|_| edited != run.xml)
            else {
                continue;
            };
            (0..=seed % 5).for_each(|_| drop(run.tick()));
            let mut offered = offer(&mut run.tree, &edited);
            let report = loop {
                match offered {
                    Reload::Waiting(edit) => {
                        offered = (run.tick(), run.tree.reload(edit).unwrap()).1
                    }
                    Reload::Done(report) => break report,
                    other => panic!("{other:?}"),
                }
            };
            halted += report.halted().count();
            (0..6).for_each(|_| drop(run.tick()));
            run.tree.halt_in(&mut (), ms(10)).unwrap();
            // Numbers change, so leaves are only counted.
            let mut running = 0_i32;
            for event in run.journal.take() {
                running +=
                    i32::from(event.ends_with("RUNNING")) - i32::from(!event.starts_with("start"));
            }
            let statuses: BTreeSet<_> = run.tree.statuses().into_iter().collect();
            assert_eq!((running, statuses), (0, [Status::Idle].into()), "{old} in {}", run.xml);
        }
    }
    assert!(halted > 150, "only {halted} leaves were halted");
}

#[test]
fn a_sequence_stays_at_its_running_step_and_repeats_no_finished_one() {
    for (before, after, calls, log) in [
        ("abXc", "zabXc", "", "ab"),
        ("abXc", "bXcd", "", "ab"),
        ("aaXa", "aaaXa", "", "aa"),
        ("abXc", "baXc", "", "ab"),
        ("abXc", "abYc", "halt X,start Y", "ab"),
        ("abXY", "abcY", "halt X,start Y", "abc"),
        ("abXY", "aXbY", "", "ab"),
    ] {
        for control in ["Sequence", "SequenceWithMemory"] {
            let bench = Bench::new();
            let mut tree = started(&bench, &steps(control, before), "");
            reload(&mut tree, &bench.blueprint(&steps(control, after), ""));
            (0..3).for_each(|_| drop(tree.tick()));
            let now =
                (bench.journal.take().join(","), tree.blackboard().get::<String>("log").unwrap());
            assert_eq!(now, (calls.into(), log.into()), "{before} to {after}");
        }
    }
}

#[test]
fn a_parallel_keeps_its_finished_children_and_counts_them_anew() {
    let bench = Bench::new();
    let mut tree = started(&bench, &steps("Parallel", "abXY"), "");
    let report = reload(&mut tree, &bench.blueprint(&steps("Parallel", "aX"), ""));
    let names = (
        report.kept().map(|it| it.name()).collect(),
        report.halted().map(|it| it.name()).collect(),
    );
    assert_eq!(names, (vec!["X"], vec!["Y"]));
    assert_eq!(tree.tick().unwrap(), Status::Running);
    assert_eq!(tree.blackboard().get::<String>("log").unwrap(), "ab");
}

#[test]
fn an_edited_decorator_keeps_its_count_and_its_child_but_not_its_deadline() {
    let bench = Bench::new();
    let body = |cycles, limit| {
        format!(
            r#"<Parallel><Repeat num_cycles="{cycles}"><Script code="log := log + 'a'"/></Repeat>
                 <Timeout msec="{limit}"><Drive/></Timeout></Parallel>"#
        )
    };
    let mut tree = started(&bench, &body(100, 60_000), "");
    assert_eq!(reload(&mut tree, &bench.blueprint(&body(6, 50), "")).kept().count(), 1);
    assert_eq!(tree.run(ms(10)).unwrap(), Status::Failure);
    assert_eq!(tickwood::Clock::now(&bench.clock), ms(50));
    assert_eq!(tree.blackboard().get::<String>("log").unwrap(), "aaaaaa");
}

#[test]
fn a_subtree_keeps_its_entries_also_when_its_remapping_changes() {
    let bench = Bench::new();
    let inner = r#"<BehaviorTree ID="S"><Sequence><Script code="own := k"/>
        <Drive _while="own == 1" _onHalted="@seen := own * 10 + k"/></Sequence></BehaviorTree>"#;
    let body = |first: &str, k| {
        format!(r#"<Parallel>{first}<SubTree ID="S" name="s" k="{k}"/></Parallel>"#)
    };
    let mut tree = started(&bench, &body("", 1), inner);
    let other = r#"<SubTree ID="S" name="other" k="7" _skipIf="true"/>"#;
    assert_eq!(reload(&mut tree, &bench.blueprint(&body(other, 1), inner)).kept().count(), 1);
    assert_eq!(reload(&mut tree, &bench.blueprint(&body("", 2), inner)).halted().count(), 1);
    tree.tick().unwrap();
    tree.halt().unwrap();
    assert_eq!(tree.blackboard().get("seen").ok(), Some(12));
}

#[test]
fn an_edit_that_removes_a_finally_waits_for_its_clean_up() {
    let bench = Bench::new();
    let body = r#"<Parallel><Drive name="other"/><Finally timeout="20"><Drive name="work"/><Drive name="stow"/></Finally></Parallel>"#;
    let mut tree = started(&bench, body, "");
    let mut offered =
        offer(&mut tree, &bench.blueprint(r#"<Parallel><Drive name="other"/></Parallel>"#, ""));
    while let Reload::Waiting(edit) = offered {
        bench.clock.advance(ms(10));
        tree.tick().unwrap();
        offered = tree.reload(edit).unwrap();
    }
    assert!(matches!(offered, Reload::Done(it) if it.halted().map(|it| it.name()).eq(["work"])));
    assert_eq!(bench.journal.take(), ["halt work", "start stow", "halt stow"]);
}

#[test]
fn a_command_in_force_stays_with_its_node_and_ends_with_it() {
    let mut bench = Bench::new();
    let journal = bench.journal.clone();
    let go = Definition::stateful(Vec::new(), move |setup| {
        let (stopped, name) = (journal.clone(), setup.node().name().to_owned());
        setup.on_branch_stop(move || stopped.note(format!("zero {name}")));
        Drive(journal.clone())
    });
    bench.registry.add("Go", go);
    let mut tree = started(
        &bench,
        r#"<Parallel><Go name="a"/><Timeout msec="10"><Go name="b"/></Timeout></Parallel>"#,
        "",
    );
    let edited = r#"<Parallel><Timeout msec="10"><Go name="b"/></Timeout></Parallel>"#;
    reload(&mut tree, &bench.blueprint(edited, ""));
    assert_eq!(
        BTreeSet::from_iter(bench.journal.take()),
        ["halt a", "zero a"].map(String::from).into()
    );
    bench.clock.advance(ms(10));
    tree.tick().unwrap();
    assert_eq!(
        BTreeSet::from_iter(bench.journal.take()),
        ["halt b", "zero b"].map(String::from).into()
    );
}

#[test]
fn an_edit_that_does_not_fit_changes_nothing() {
    let bench = Bench::new();
    let mut tree = started(&bench, &steps("Sequence", "aX"), "");
    let retyping = bench.blueprint(r#"<Sleep msec="{log}"/>"#, "");
    assert!(
        matches!(offer(&mut tree, &retyping), Reload::Refused(why) if why.to_string().contains("`log`"))
    );
    let edit = tree.reloader().prepare(&bench.blueprint("<Drive/>", "")).unwrap();
    tree.blackboard_mut().set("new", 1).unwrap();
    assert!(matches!(tree.reload(edit), Ok(Reload::Outdated)));
    assert_eq!((tree.tick().unwrap(), bench.journal.take().len()), (Status::Running, 0));
}
