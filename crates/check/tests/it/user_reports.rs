//! Faults that users of BehaviorTree.CPP have reported, each as a small tree.

use std::sync::mpsc::channel;
use std::time::Duration;

use tickwood::Status::{Failure, Idle, Running, Success};
use tickwood::{Clock, Inputs, Outcome, Status, Tree, VirtualClock};

use crate::planned::{Log, registry};
use crate::{check_with, codes, file};

const PERIOD: Duration = Duration::from_millis(1);

fn load(text: &str) -> (Tree, Log) {
    let (registry, log) = registry();
    (registry.load_text(text).unwrap().instantiate(), log)
}

fn run_once(text: &str) -> (Status, Vec<String>) {
    let (mut tree, log) = load(text);
    (tree.tick().unwrap(), log.take())
}

fn subtree(id: &str, body: &str) -> String {
    format!(r#"<BehaviorTree ID="{id}">{body}</BehaviorTree>"#)
}

#[test]
fn a_reactive_node_starts_before_it_halts_and_check_says_so() {
    let text = file(
        r#"<ReactiveSequence>
             <Fallback><Leaf name="ok" plan="SF"/><Leaf name="A" plan="R"/></Fallback>
             <Leaf name="B" plan="R"/>
           </ReactiveSequence>"#,
        "",
    );
    let (mut tree, log) = load(&text);
    assert_eq!(tree.tick().unwrap(), Running);
    assert_eq!(log.take(), ["start ok", "start B"]);
    assert_eq!(tree.tick().unwrap(), Running);
    assert_eq!(log.take(), ["start ok", "start A", "halt B"]);
    let findings = check_with(&registry().0, &text);
    assert_eq!(codes(&findings), ["reactive-overlap"]);
    assert_eq!(
        findings[0].message,
        "`ReactiveSequence` can start `A` (line 2) before it halts `B` (line 3)"
    );
}

#[test]
fn a_halt_from_another_thread_ends_the_run() {
    let (mut registry, log) = registry();
    let (started, has_started) = channel();
    registry.add_fn("Tell", move |()| Ok(Outcome::from(started.send(()).is_ok())));
    let text = file(r#"<Sequence><Tell/><Leaf plan="R"/></Sequence>"#, "");
    let mut tree = registry.load_text(&text).unwrap().instantiate();
    let handle = tree.handle();
    let halter = std::thread::spawn(move || has_started.recv().map(|()| handle.halt()));
    assert_eq!(tree.run(PERIOD).unwrap(), Idle);
    halter.join().unwrap().unwrap();
    assert_eq!(log.take(), ["start Leaf", "halt Leaf"]);
}

#[test]
fn a_timeout_over_slow_retries_fails_and_never_halts_within_a_tick() {
    let (mut registry, log) = registry();
    let clock = VirtualClock::new();
    let time = clock.clone();
    registry.add_fn("Slow", move |()| {
        time.advance(Duration::from_millis(1));
        Ok(Outcome::Failure)
    });
    let text = file(
        r#"<Sequence><Timeout msec="10"><RetryUntilSuccessful num_attempts="1000">
             <Fallback><Leaf plan="F"/><Slow/></Fallback>
           </RetryUntilSuccessful></Timeout></Sequence>"#,
        "",
    );
    let mut tree = registry.load_text(&text).unwrap().instantiate().with_clock(clock.clone());
    assert_eq!(tree.run(PERIOD).unwrap(), Failure);
    assert_eq!(clock.now(), Duration::from_millis(10));
    assert_eq!(log.take(), ["start Leaf"; 10]);
}

#[test]
fn autoremap_reaches_through_nested_subtrees() {
    let call = |id| format!(r#"<SubTreePlus ID="{id}" __autoremap="true"/>"#);
    let main =
        format!(r#"<Sequence><SetBlackboard output_key="k" value="7"/>{}</Sequence>"#, call("A"));
    let rest =
        subtree("A", &call("B")) + &subtree("B", &call("C")) + &subtree("C", r#"<Read v="{k}"/>"#);
    let v3 = file(&main, &rest).replace(r#"BTCPP_format="4""#, "");
    assert_eq!(run_once(&v3), (Success, vec!["read 7".to_owned()]));
}

#[test]
fn a_bare_remap_is_a_key_in_v3_and_a_text_in_v4() {
    let v4 = file(
        r#"<Sequence><SetBlackboard output_key="g" value="kitchen"/><SubTree ID="S" target="g"/></Sequence>"#,
        &subtree("S", r#"<Read v="{target}"/>"#),
    );
    assert_eq!(run_once(&v4).1, ["read g"]);
    assert_eq!(run_once(&v4.replace(r#"BTCPP_format="4""#, "")).1, ["read kitchen"]);
}

#[test]
fn spaces_after_a_remap_make_no_difference() {
    let (mut tree, _) = load(&file(
        r#"<Sequence><Script code="v:=true"/><SubTree ID="S" v="{v}  "/></Sequence>"#,
        &subtree("S", r#"<Script code="v:=false"/>"#),
    ));
    assert_eq!(tree.tick().unwrap(), Success);
    assert!(!tree.blackboard().get::<bool>("v").unwrap());
}

#[test]
fn a_text_passed_to_a_subtree_is_read_as_a_list() {
    #[derive(Inputs)]
    struct Pair {
        list: Vec<i32>,
    }
    let (mut registry, _) = registry();
    registry.add_condition_fn("IsOneTwo", |Pair { list }| Ok(list == [1, 2]));
    let text = file(r#"<SubTree ID="S" s="1;2"/>"#, &subtree("S", r#"<IsOneTwo list="{s}"/>"#));
    assert_eq!(registry.load_text(&text).unwrap().instantiate().tick().unwrap(), Success);
    assert!(check_with(&registry, &text).is_empty());
}

fn with_texts(a: &str, b: &str, last: &str) -> String {
    let set = |key, value| format!(r#"<SetBlackboard output_key="{key}" value="{value}"/>"#);
    file(&format!("<Sequence>{}{}{last}</Sequence>", set("a", a), set("b", b)), "")
}

#[test]
fn numbers_stored_as_text_can_be_subtracted() {
    let (mut tree, _) = load(&with_texts("0.0", "0.01", r#"<Script code="r:=a-b"/>"#));
    assert_eq!(tree.tick().unwrap(), Success);
    assert_eq!(tree.blackboard().get::<f64>("r").unwrap(), -0.01);
}

#[test]
fn two_texts_compare_by_spelling_and_check_says_so() {
    let text = with_texts("9", "10", r#"<ScriptCondition code="a<b"/>"#);
    assert_eq!(run_once(&text).0, Failure);
    assert_eq!(codes(&check_with(&registry().0, &text)), ["text-comparison"]);
}

#[test]
fn json_in_a_port_is_a_text() {
    let text = file(r#"<Read v='{"a": 0.8}'/>"#, "");
    assert_eq!(run_once(&text), (Success, vec![r#"read {"a": 0.8}"#.to_owned()]));
}

#[test]
fn dropping_a_tree_that_never_ran_runs_no_halt_script() {
    let (mut tree, log) =
        load(&file(r#"<Sequence _onHalted="x := true"><Leaf plan="R"/></Sequence>"#, ""));
    tree.halt().unwrap();
    assert!(tree.blackboard().get::<bool>("x").is_err());
    drop(tree);
    assert!(log.take().is_empty());
}
