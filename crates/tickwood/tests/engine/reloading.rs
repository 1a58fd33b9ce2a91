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
    for wrapped in [r#"<Inverter><Go name="a"/></Inverter>"#, r#"<Go name="a"/>"#] {
        let edited =
            format!(r#"<Parallel>{wrapped}<Timeout msec="10"><Go name="b"/></Timeout></Parallel>"#);
        reload(&mut tree, &bench.blueprint(&edited, ""));
        tree.tick().unwrap();
        assert_eq!(bench.journal.take(), [""; 0]);
    }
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

/// The calls and the log of three ticks after the edit.
fn after_edit(before: &str, after: &str) -> (String, String) {
    let bench = Bench::new();
    let mut tree = started(&bench, before, "");
    reload(&mut tree, &bench.blueprint(after, ""));
    for _ in 0..3 {
        if tree.tick().unwrap() != Status::Running {
            break;
        }
    }
    (bench.journal.take().join(","), tree.blackboard().get("log").unwrap())
}

#[test]
fn a_branch_goes_on_when_it_gains_or_loses_wrappers() {
    let wrappers = [
        "#",
        "<Timeout msec='900'>#</Timeout>",
        "<Inverter><Timeout msec='900'>#</Timeout></Inverter>",
        "<ReactiveSequence><AlwaysSuccess/>#</ReactiveSequence>",
        "<Precondition if='true' else='FAILURE'>#</Precondition>",
        "<Sequence>#<AlwaysFailure/></Sequence>",
    ];
    let (branch, step) = (steps("Sequence", "aX"), steps("Fallback", "a"));
    for (place, inner) in [
        ("#", &branch),
        ("<Sequence><AlwaysSuccess/>#<Drive/></Sequence>", &branch),
        ("<ForceSuccess>#</ForceSuccess>", &branch),
        ("<ParallelAll>#<Drive/></ParallelAll>", &step),
    ] {
        let body = |wrapper: &str| place.replace('#', &wrapper.replace('#', inner));
        let changes = wrappers.iter().flat_map(|it| [("#", *it), (*it, "#")]);
        for (old, new) in changes.chain([(wrappers[1], wrappers[4])]) {
            let (old, new) = (body(old), body(new));
            assert_eq!(after_edit(&old, &new), (String::new(), "a".into()), "{old} to {new}");
        }
    }
}

#[test]
fn a_new_parent_that_does_not_tick_a_running_branch_halts_it() {
    let branch = steps("Sequence", "aX");
    for (wrapper, calls) in [
        ("<Precondition if='false' else='RUNNING'>#</Precondition>", "halt X"),
        ("<Precondition if='false' else='SKIPPED'>#</Precondition>", "halt X"),
        ("<Delay delay_msec='900'><Inverter>#</Inverter></Delay>", "halt X"),
        ("<Inverter _skipIf='true'>#</Inverter>", "halt X"),
        ("<Inverter _while='false'>#</Inverter>", "halt X"),
        ("<Repeat num_cycles='0'>#</Repeat>", "halt X"),
        ("<Fallback><AlwaysSuccess/>#</Fallback>", "halt X"),
        ("<ReactiveSequence><AlwaysFailure/>#</ReactiveSequence>", "halt X"),
        ("<Fallback><Drive name='Y'/>#</Fallback>", "start Y,halt X"),
    ] {
        let body = |inner: &str| format!("<ParallelAll>{inner}<Drive/></ParallelAll>");
        let now = after_edit(&body(&branch), &body(&wrapper.replace('#', &branch)));
        assert_eq!(now, (calls.into(), "a".into()), "{wrapper}");
    }
}

#[test]
fn a_new_wrapper_counts_from_the_edit_and_passes_on_a_halt_before_its_first_tick() {
    let bench = Bench::new();
    let wrapped = bench.blueprint("<Timeout msec='50'><Drive name='X'/></Timeout>", "");
    let mut tree = started(&bench, "<Drive name='X'/>", "");
    reload(&mut tree, &wrapped);
    assert_eq!(tree.run(ms(10)).unwrap(), Status::Failure);
    assert_eq!(tickwood::Clock::now(&bench.clock), ms(50));
    assert_eq!(bench.journal.take(), ["halt X"]);

    let guarded = |inner| {
        format!("<ReactiveSequence><ScriptCondition code=\"log == ''\"/>{inner}</ReactiveSequence>")
    };
    let mut tree = started(&bench, &guarded("<Drive name='X'/>"), "");
    reload(&mut tree, &bench.blueprint(&guarded("<Inverter><Drive name='X'/></Inverter>"), ""));
    tree.blackboard_mut().set("log", "stop".to_owned()).unwrap();
    assert_eq!(tree.tick().unwrap(), Status::Failure);
    assert_eq!(bench.journal.take(), ["halt X"]);
}

#[test]
fn a_running_step_is_not_skipped_when_it_is_grouped_with_a_finished_one() {
    let grouped = format!("<Sequence><Inverter>{}</Inverter></Sequence>", steps("Parallel", "aY"));
    assert_eq!(after_edit(&steps("Sequence", "aX"), &grouped).0, "halt X,start Y");
}

#[test]
fn after_wrapping_and_unwrapping_only_clean_ups_run_below_a_node_that_does_not() {
    let mut kept = 0;
    for seed in 0..300 {
        let mut run = RandomRun::new(seed);
        let (open, close) = [
            ("<Delay delay_msec='15'>", "</Delay>"),
            ("<Fallback><B/>", "</Fallback>"),
            ("<Inverter _skipIf='n == 1'>", "</Inverter>"),
        ][seed as usize % 3];
        let wrapped = ["Finally", "Parallel", "A"].iter().fold(run.xml.clone(), |xml, id| {
            xml.replace(&format!("<{id} "), &format!("{open}<{id} "))
                .replace(&format!("</{id}>"), &format!("</{id}>{close}"))
        });
        let Ok(wrapped) = run.registry.load_text(&wrapped) else { continue };
        for edited in [wrapped, run.blueprint.clone()] {
            (0..=seed % 4).for_each(|_| drop(run.tick()));
            let Reload::Done(report) = offer(&mut run.tree, &edited) else { break };
            kept += report.kept().count();
            let statuses = run.tick().1;
            let runs =
                |node: &tickwood::NodeInfo<'_>| statuses[node.uid().index()] == Status::Running;
            let mut working = edited.nodes().filter(runs).filter(|it| !it.is_in_clean_up());
            assert!(working.all(|node| node.parent().iter().all(runs)), "{open} in {}", run.xml);
        }
    }
    assert!(kept > 100, "only {kept} running leaves were kept");
}
