//! What the conformance cases leave out: wake-ups, and trees on which BehaviorTree.CPP throws.

use std::collections::VecDeque;

use tickwood::{
    Registry,
    Status::{Failure, Running, Skipped, Success},
    mock::{Mocks, Rig},
};

use crate::ms;

fn nav2_rig(xml: &str) -> Rig {
    let mut registry = Registry::new();
    tickwood_nav2::register(&mut registry);
    registry.set_distro(Some("lyrical"));
    Rig::with(registry, &Mocks::new(), xml)
}

#[test]
fn all_nodes_of_the_peer_are_there_and_described() {
    let registry = Registry::new();
    let models: Vec<_> = registry.models().collect();
    // `SubTree` is the peer's forty-second. Our own additions give way to a team's.
    let of_peer = models.iter().filter(|it| !registry.get(&it.id).unwrap().is_giving_way());
    assert_eq!(of_peer.count(), 41);
    for model in models {
        assert!(!model.description.is_empty(), "{}", model.id);
        assert!(model.ports.iter().all(|port| !port.description.is_empty()), "{}", model.id);
    }
}

#[test]
fn timeout_halts_a_late_child_without_ticking_it() {
    let mut rig = Rig::new(r#"<Timeout msec="50"><Leaf plan="RS"/></Timeout>"#);
    assert_eq!(rig.tick(), Running);
    rig.advance(ms(50));
    assert_eq!(rig.tick(), Failure);
    assert_eq!(rig.halted(), ["Leaf"]);
}

#[test]
fn nodes_ask_for_the_tick_that_they_wait_for() {
    let cases = [
        (r#"<Sleep msec="30"/>"#, Some(30)),
        (r#"<Delay delay_msec="40"><Hang/></Delay>"#, Some(40)),
        (r#"<Delay delay_msec="0"><Hang/></Delay>"#, Some(0)),
        (r#"<Timeout msec="50"><Sleep msec="70"/></Timeout>"#, Some(50)),
        (r#"<Timeout msec="0"><Hang/></Timeout>"#, None),
        (r#"<Repeat num_cycles="2"><AlwaysSuccess/></Repeat>"#, Some(0)),
        ("<AsyncSequence><AlwaysSuccess/><Hang/></AsyncSequence>", Some(0)),
        ("<Sequence><AlwaysSuccess/><Hang/></Sequence>", None),
    ];
    for (xml, wakeup) in cases {
        let mut rig = Rig::new(xml);
        assert_eq!(rig.tick(), Running);
        assert_eq!(rig.tree_mut().next_wakeup(), wakeup.map(ms), "{xml}");
    }
}

#[test]
fn a_skipped_condition_skips_its_branches() {
    for id in ["IfThenElse", "WhileDoElse"] {
        let mut rig = Rig::new(&format!(r#"<{id}><Leaf plan="K"/><Hang/><Hang/></{id}>"#));
        assert_eq!(rig.tick(), Skipped);
        assert_eq!(rig.started(), ["Leaf"]);
    }
}

#[test]
fn a_count_that_no_children_can_reach_is_an_error() {
    let mut rig = Rig::new(r#"<Parallel success_count="3"><Hang/><Hang/></Parallel>"#);
    let error = rig.tree_mut().tick().unwrap_err().to_string();
    assert!(error.contains("`success_count`: 3 is more than the node's 2 children"), "{error}");
}

#[test]
fn on_halted_runs_only_for_nodes_that_were_running() {
    let mut rig =
        Rig::new(r#"<Sequence><Hang _onHalted="n += 1"/><Hang _onHalted="n += 10"/></Sequence>"#);
    rig.set("n", 0);
    rig.tick();
    rig.halt();
    assert_eq!(rig.get::<i32>("n"), 1);
}

#[test]
fn a_loop_uses_up_a_queue_and_copies_a_list() {
    let xml = r#"<LoopInt queue="{items}" value="{item}"><Script code="sum += item"/></LoopInt>"#;
    let mut rig = Rig::new(xml);
    rig.set("sum", 0);
    rig.set("items", VecDeque::from([1]));
    assert_eq!(rig.tick(), Running);
    assert!(rig.get::<VecDeque<i32>>("items").is_empty());
    rig.set("items", VecDeque::from([20]));
    assert_eq!([rig.tick(), rig.tick()], [Running, Success]);
    assert_eq!(rig.get::<i32>("sum"), 21);

    let mut rig = Rig::new(xml);
    rig.set("sum", 0);
    rig.set("items", vec![1, 20]);
    assert_eq!([rig.tick(), rig.tick(), rig.tick()], [Running, Running, Success]);
    assert_eq!((rig.get("sum"), rig.get("items")), (21, vec![1, 20]));
}

#[test]
fn a_switch_case_may_be_an_enum() {
    let mut registry = Registry::new();
    registry.add_enum("DOCKED", 2);
    let xml = r#"<Switch2 variable="{mode}" case_1="1" case_2="DOCKED"><Hang/><AlwaysSuccess/><AlwaysFailure/></Switch2>"#;
    let mut rig = Rig::with(registry, &Mocks::new(), xml);
    for (mode, status) in [("1.0", Running), ("2", Success), ("DOCKED", Success), ("3", Failure)] {
        rig.set("mode", mode.to_owned());
        assert_eq!(rig.tick(), status, "{mode}");
    }
    assert_eq!(rig.halted(), ["Hang"]);
}

#[test]
fn a_persistent_sequence_resumes_after_a_halt_and_can_be_moved() {
    let mut rig = nav2_rig(
        r#"<PersistentSequence current_child_idx="{at}">
             <Leaf name="a" plan="S"/><Leaf name="b" plan="R"/><Leaf name="c" plan="S"/>
           </PersistentSequence>"#,
    );
    assert!(rig.tree_mut().tick().unwrap_err().to_string().contains("current_child_idx"));
    rig.set("at", 0);
    rig.tick();
    rig.halt();
    rig.tick();
    rig.set("at", 2);
    assert_eq!((rig.tick(), rig.get("at")), (Success, 0));
    assert_eq!(rig.started(), ["a", "b", "b", "c"]);
    assert_eq!(rig.halted(), ["b", "b"]);
}

#[test]
fn a_persistent_sequence_that_is_moved_halts_the_child_that_it_leaves() {
    let mut rig = nav2_rig(
        r#"<PersistentSequence current_child_idx="{at}">
             <Hang name="a"/><Hang name="b"/></PersistentSequence>"#,
    );
    for (at, halted) in [(0, &[][..]), (1, &["a"]), (0, &["a", "b"])] {
        rig.set("at", at);
        assert_eq!(rig.tick(), Running);
        assert_eq!(rig.halted(), halted);
    }
}

#[test]
fn a_nonblocking_sequence_passes_over_a_skipped_child() {
    let mut rig = nav2_rig(
        r#"<NonblockingSequence><Leaf plan="K"/><Leaf plan="RSK"/></NonblockingSequence>"#,
    );
    assert_eq!([rig.tick(), rig.tick(), rig.tick()], [Running, Success, Skipped]);
}

#[test]
fn a_rate_of_zero_never_comes_round_and_a_negative_one_always_does() {
    for (hz, starts) in [("0", 1), ("nan", 1), ("-1", 3), ("inf", 3), ("1", 3)] {
        let mut rig = nav2_rig(&format!(
            r#"<PipelineSequence><RateController hz="{hz}"><Leaf plan="S"/></RateController><Sleep msec="9000"/></PipelineSequence>"#
        ));
        for _ in 0..3 {
            rig.tick();
            rig.advance(ms(1000));
        }
        assert_eq!(rig.started().len(), starts, "{hz}");
    }
}

#[test]
fn a_loop_whose_limit_is_lowered_halts_its_running_child() {
    for (id, port) in [("Repeat", "num_cycles"), ("RetryUntilSuccessful", "num_attempts")] {
        let mut rig = Rig::new(&format!(
            r#"<Sequence><ForceSuccess><{id} {port}="{{n}}"><Hang name="drive"/></{id}></ForceSuccess>
               <Hang/></Sequence>"#
        ));
        rig.set("n", 3);
        assert_eq!(rig.tick(), Running);
        rig.set("n", 0);
        assert_eq!(rig.tick(), Running);
        assert_eq!(rig.halted(), ["drive"], "{id}");
    }
}
