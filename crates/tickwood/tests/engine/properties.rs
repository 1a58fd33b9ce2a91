//! What holds for every tree and every script. The seeds are fixed.

use std::collections::BTreeSet;

use fastrand::Rng;
use tickwood::{
    Registry, ScopeId, Script, Status,
    mock::{CallKind, Mock, Mocks, Rig},
};

use crate::{ms, random_tree::random_tree};

pub(crate) fn random_rig(seed: u64) -> (Rig, String) {
    let mut rng = Rng::with_seed(seed);
    let xml = random_tree(&mut rng, 1 + seed as usize % 4, true);
    let mut mocks = Mocks::new();
    for id in ["A", "B", "C"] {
        let statuses = [Status::Running, Status::Running, Status::Success, Status::Failure];
        mocks.insert(id, Mock::returning((0..5).map(|_| rng.choice(statuses).unwrap())));
    }
    let mut registry = Registry::new();
    tickwood_nav2::register(&mut registry);
    registry.set_distro(Some("lyrical"));
    let mut rig = Rig::with(registry, &mocks, &xml);
    rig.set("n", 0.0);
    rig.set("place", 0);
    (rig, xml)
}

#[test]
fn after_a_halt_nothing_runs_and_every_started_leaf_has_ended_once() {
    let mut halts = 0;
    for seed in 0..1500 {
        let (mut rig, xml) = random_rig(seed);
        for ticks in [1 + seed % 7, 2] {
            for _ in 0..ticks {
                rig.tick();
                rig.advance(ms(10));
            }
            rig.halt();
            assert!(
                rig.tree_mut().statuses().iter().all(|&status| status == Status::Idle),
                "{xml}"
            );
            let mut running = BTreeSet::new();
            for call in rig.calls() {
                assert_eq!(
                    running.remove(&call.uid),
                    call.call != CallKind::Start,
                    "{call:?} in {xml}"
                );
                running.extend((call.status == Some(Status::Running)).then_some(call.uid));
            }
            assert!(running.is_empty(), "{running:?} in {xml}");
        }
        halts += rig.halted().len();
    }
    assert!(halts > 1000, "the trees halted only {halts} leaves");
}

#[test]
fn a_finished_tree_leaves_no_leaf_running() {
    let mut finished = 0;
    for seed in 0..1500 {
        let (mut rig, xml) = random_rig(seed);
        let is_over = (0..12).any(|_| {
            rig.advance(ms(10));
            rig.tick().is_finished()
        });
        if is_over {
            finished += 1;
            assert!(!rig.tree_mut().statuses().contains(&Status::Running), "{xml}");
        }
    }
    assert!(finished > 500, "only {finished} trees finished");
}

#[test]
fn no_text_panics_the_script_parser_or_evaluator() {
    let pieces = "n s u @g 0 1 2.5 1e308 0x7fffffffffffffff 9223372036854775808 1e 0x . .. 'a' '' ' \" é \u{0} \
        true false ( ) ? : ; := = += -= *= /= == != < <= > >= && || ! ~ & | ^ + - * / \\ { } #";
    let pieces: Vec<_> = pieces.split(' ').chain([" ", "\n"]).collect();
    let mut rig = Rig::new(r#"<Script code="n := 3; s := 'dock'"/>"#);
    rig.tick();
    let mut rng = Rng::with_seed(1);
    let mut compiled = 0;
    for _ in 0..60_000 {
        let text: String = (0..rng.usize(..9)).map(|_| *rng.choice(&pieces).unwrap()).collect();
        let mut blackboard = rig.tree_mut().blackboard().clone();
        match Script::compile(&text, &mut blackboard, ScopeId::ROOT) {
            Ok(script) => {
                compiled += 1;
                let quick = script.holds(&mut blackboard.clone());
                assert!(quick.is_err() || script.evaluate(&mut blackboard).is_ok(), "{text}");
            }
            Err(error) => assert!(text.get(error.range()).is_some(), "{text:?}: {error:?}"),
        }
    }
    assert!(compiled > 2000, "only {compiled} scripts compiled");
}
