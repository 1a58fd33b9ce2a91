//! A recording replays with the same transitions, at the same times, and the same entries.

use std::time::Duration;

use tickwood::mock::Mocks;
use tickwood::{Document, Json, RealClock, Registry, Status, Value};

use crate::{Run, document, registry};

fn random_tree(random: &mut fastrand::Rng, depth: u32) -> String {
    let controls = ["Sequence", "Fallback", "ReactiveSequence", "ReactiveFallback", "ParallelAll"];
    let decorators = [
        r#"Timeout msec="25""#,
        r#"Delay delay_msec="15""#,
        "Inverter",
        r#"Repeat num_cycles="2""#,
    ];
    let leaves = [
        r#"<Act plan="?" reading="{x}" _onHalted="halts += 1"/>"#,
        r#"<Act plan="?e" target="{x}" _post="posts += 1"/>"#,
        r#"<Act plan="RRRRRE" _while="outside != 2"/>"#,
        r#"<ScriptCondition code="x > 0.4"/>"#,
        r#"<WasEntryUpdated entry="x"/>"#,
        r#"<Sleep msec="20"/>"#,
    ];
    let (tag, children) = match random.u32(..3) {
        _ if depth == 0 => return random.choice(leaves).unwrap().to_owned(),
        0 => (random.choice(decorators).unwrap(), 1),
        _ => (random.choice(controls).unwrap(), random.u32(1..4)),
    };
    let children: String = (0..children).map(|_| random_tree(random, depth - 1)).collect();
    format!("<{tag}>{children}</{}>", tag.split(' ').next().unwrap())
}

#[test]
fn random_trees_replay_identically() {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..150 {
        let body = random_tree(&mut random, 3);
        let run = Run::with(&registry(), &document(&body), |tree, clock| {
            for key in ["x", "halts", "posts", "outside"] {
                tree.blackboard_mut().set_text(key, "0").unwrap();
            }
            for _ in 0..30 {
                clock.advance(Duration::from_nanos(random.u64(..20_000_000)));
                match random.u32(..12) {
                    0 => tree.handle().set("outside", random.i32(0..3)),
                    1 => tree.blackboard_mut().set("x", random.f64()).unwrap(),
                    2 => tree.handle().halt(),
                    3 => tree.halt().unwrap(),
                    _ => {}
                }
                drop(tree.tick());
            }
            tree.blackboard_mut().set("halts", 100).unwrap();
            tree.halt().unwrap();
            drop(tree.tick());
        });
        run.assert_replays(&body);
    }
}

#[test]
fn errors_and_panics_replay_with_the_halt_that_they_cause() {
    for (plan, cause) in [("RE", "the motor burns"), ("RP", "the leaf panicked")] {
        let body =
            format!(r#"<Parallel><Act plan="R" reading="{{x}}"/><Act plan="{plan}"/></Parallel>"#);
        let run = Run::to_its_end(&body);
        run.assert_replays(plan);
        let verdict = run.replay().run().unwrap().to_string();
        assert!(
            verdict.ends_with(&format!("halted by an error ({cause}) at 0.010 s")),
            "{verdict}"
        );
    }
}

#[test]
fn a_run_on_the_real_clock_replays_with_its_own_times() {
    let body = r#"<Sequence><Timeout msec="5"><Act plan="R"/></Timeout></Sequence>"#;
    let run = Run::with(&registry(), &document(body), |tree, clock| {
        let real = RealClock::new();
        while tree.tick().unwrap() == Status::Running {
            std::thread::yield_now();
            clock.advance_to(tickwood::Clock::now(&real));
        }
    });
    run.assert_replays(body);
}

#[test]
fn every_kind_of_value_comes_back_as_it_was() {
    let run = Run::with(&registry(), &document(r#"<Script code="whole := 2.5"/>"#), |tree, _| {
        let values = [
            Value::Real(3.0),
            Value::Real(-0.0),
            Value::Real(0.1 + 0.2),
            Value::Real(f64::NAN),
            Value::Real(f64::NEG_INFINITY),
            Value::Int(i64::MIN),
            Value::Bool(true),
            Value::Text("3\n\"é".into()),
        ];
        for (key, value) in values.into_iter().enumerate() {
            tree.handle().set(format!("v{key}"), value);
        }
        tree.handle().set("json", r#"{"object": [1.5e-300, null]}"#.parse::<Json>().unwrap());
        tree.blackboard_mut().set("whole", 1).unwrap();
        assert!(tree.tick().is_err(), "the entry's type forbids a fraction");
    });
    run.assert_replays("values");
}

#[test]
fn includes_subtrees_and_mocks_need_none_of_their_files() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    };
    write(
        "parts.xml",
        r#"<root BTCPP_format="4">
             <BehaviorTree ID="Dock"><AlwaysFailure/></BehaviorTree>
             <BehaviorTree ID="Look"><Act plan="RS" target="{far}" reading="{seen}"/></BehaviorTree>
           </root>"#,
    );
    let main = write(
        "main.xml",
        r#"<root BTCPP_format="4" main_tree_to_execute="Main"><include path="parts.xml"/>
             <BehaviorTree ID="Dock"><Beep/></BehaviorTree>
             <BehaviorTree ID="Main"><Sequence>
               <SubTree ID="Look" seen="{x}" far="2"/><SubTree ID="Dock"/><SubTree ID="Dock" name="again"/>
               <AlwaysFailure name="lucky"/><AlwaysFailure/>
             </Sequence></BehaviorTree>
           </root>"#,
    );
    let mocks = r#"{"Beep": {"statuses": ["RUNNING", "SUCCESS"]}, "name:again": {"statuses": ["SUCCESS"]}, "name:lucky": {"statuses": ["SUCCESS"]}}"#;
    let (document, mut registry): (_, Registry) = (Document::from_file(main).unwrap(), registry());
    Mocks::from_file(write("mocks.json", mocks))
        .unwrap()
        .register(&mut registry, &document)
        .unwrap();
    folder.close().unwrap();
    let run = Run::with(&registry, &document, |tree, _| {
        assert_eq!(tree.run(Duration::from_millis(10)).unwrap(), Status::Failure);
    });
    run.assert_replays("mocks");
}

fn run_with(registry: &Registry, document: &Document) -> Run {
    Run::with(registry, document, |tree, _| {
        assert_eq!(tree.run(Duration::from_millis(10)).unwrap(), Status::Success);
    })
}

#[test]
fn whatever_a_rule_or_a_mock_puts_in_a_nodes_place_replays() {
    let document = Document::from_text(
        r#"<root BTCPP_format="4" main_tree_to_execute="Main">
             <BehaviorTree ID="Part"><Act plan="RS"/></BehaviorTree>
             <BehaviorTree ID="Main"><Sequence>
               <Act name="first" plan="S" reading="{x}"/>
               <Act name="odd" plan="RS" reading="{x}" target="1"/>
               <SubTree ID="Part" name="part"/>
               <Inverter name="not"><AlwaysFailure/></Inverter>
               <Unknown code="n := 1" output_key="n" value="2" msec="15"/>
               <ScriptCondition code="n > 0" _skipIf="true"/>
             </Sequence></BehaviorTree>
           </root>"#,
    )
    .unwrap();
    for key in ["Act", "first", "odd", "part", "not", "part/*"] {
        for (leaf, unknown) in
            [("AlwaysSuccess", "Script"), ("AlwaysSuccess", "SetBlackboard"), ("Test", "Sleep")]
        {
            let rules = format!(
                r#"{{"TestNodeConfigs": {{"Test": {{"return_status": "SUCCESS"}}}},
                    "SubstitutionRules": {{"{key}": "{leaf}", "Unknown": "{unknown}"}}}}"#
            );
            let mut registry = registry();
            rules.parse::<Mocks>().unwrap().register(&mut registry, &document).unwrap();
            run_with(&registry, &document).assert_replays(&rules);
        }
    }
}

#[test]
fn enums_come_from_the_recording() {
    let mut registry = registry();
    registry.add_enum("DOCKED", 2);
    let body = r#"<Repeat num_cycles="DOCKED"><Script code="state := DOCKED"/></Repeat>"#;
    run_with(&registry, &document(body)).assert_replays(body);
}

#[test]
fn a_blank_port_and_an_error_that_counts_as_failure_replay() {
    let mut registry = registry();
    let act = registry.get("Act").unwrap().clone();
    registry.add("Tolerated", act).errors_as_failure();
    let body = r#"<Fallback><Tolerated plan="RE"/><Act plan="S" target=""/></Fallback>"#;
    run_with(&registry, &document(body)).assert_replays(body);
}

#[test]
fn clean_ups_replay_after_a_halt_an_error_and_an_abort() {
    for (work, end) in [("R", 0), ("RE", 0), ("R", 1), ("R", 2), ("S", 2)] {
        let body = format!(r#"<Finally><Act plan="{work}"/><Act plan="RRRS"/></Finally>"#);
        let run = Run::with(&registry(), &document(&body), |tree, _| {
            (0..2).for_each(|_| drop(tree.tick()));
            match end {
                1 => tree.handle().halt(),
                2 => tree.handle().abort(),
                _ => {}
            }
            drop(tree.tick());
            tree.halt_in(&mut (), std::time::Duration::from_millis(10)).unwrap();
        });
        run.assert_replays(&format!("{work} {end}"));
    }
}

#[test]
fn a_resumed_run_replays_with_its_waits_for_the_disk() {
    let folder = tempfile::TempDir::new().unwrap();
    let (file, state) = (folder.path().join("run.jsonl"), folder.path().join("state.json"));
    let document = document(
        r#"<Sequence><Act plan="S" reading="{r}"/><Act plan="RRS" target="{r}"/>
             <AtMostOnce><Act plan="S"/></AtMostOnce></Sequence>"#,
    );
    let blueprint = registry().load(&document, None).unwrap();
    let mut first = blueprint.instantiate();
    first.keep_checkpoints(tickwood::Checkpoints::create(&state).unwrap()).unwrap();
    first.tick().unwrap();
    drop(first);
    let (mut tree, recorder) =
        tickwood_replay::Recorder::start(&document, &blueprint, &file).unwrap();
    let transitions = crate::Transitions::of(&mut tree);
    let (checkpoints, last) = tickwood::Checkpoints::reopen(&state).unwrap();
    recorder.resume(&mut tree, &last.unwrap()).unwrap();
    tree.keep_checkpoints(checkpoints).unwrap();
    tree.run(std::time::Duration::from_millis(1)).unwrap();
    recorder.finish().unwrap();
    let run = Run {
        _folder: folder,
        file,
        transitions: transitions.seen(),
        entries: crate::entries(&tree),
    };
    let mut replay = run.replay();
    assert!(
        matches!(replay.run().unwrap(), tickwood_replay::Verdict::Same(same) if same.ticks > 3)
    );
    assert_eq!(crate::entries(replay.tree_mut()), run.entries);
}

#[test]
fn a_recording_goes_on_across_edits() {
    let folder = tempfile::TempDir::new().unwrap();
    let file = folder.path().join("run.jsonl");
    let (kept, stow) = (r#"<Act name="kept" plan="R" reading="{r}"/>"#, r#"<Act plan="RRS"/>"#);
    let versions = [
        format!(r#"<Parallel>{kept}<Finally><Act plan="R"/>{stow}</Finally></Parallel>"#),
        format!(r#"<Parallel><Act plan="RS" reading="{{s}}"/>{kept}</Parallel>"#),
        r#"<Act plan="RRS" target="{r}"/>"#.to_owned(),
    ];
    let [first, later @ ..] = versions.map(|body| document(&body));
    let load = |document| registry().load(document, None).unwrap();
    let (tree, recorder) = tickwood_replay::Recorder::start(&first, &load(&first), &file).unwrap();
    let (mut tree, mut reloading) = (tree, recorder.reloading());
    for edited in &later {
        (0..2).for_each(|_| drop(tree.tick()));
        let mut edit = reloading.prepare(&tree.reloader(), edited, &load(edited)).unwrap();
        while let tickwood::Reload::Waiting(waiting) = reloading.reload(&mut tree, edit).unwrap() {
            edit = waiting;
            tree.tick().unwrap();
        }
    }
    tree.run(std::time::Duration::from_millis(1)).unwrap();
    recorder.finish().unwrap();
    let mut replay =
        tickwood_replay::Recording::open(&file).unwrap().replay(tickwood::Registry::new()).unwrap();
    let verdict = replay.run().unwrap();
    assert!(
        matches!(&verdict, tickwood_replay::Verdict::Same(same) if same.ticks == 10),
        "{verdict}"
    );
    assert_eq!(crate::entries(replay.tree_mut()), crate::entries(&tree));
}
