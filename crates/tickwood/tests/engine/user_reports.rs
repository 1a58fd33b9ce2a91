//! Bugs that users of BehaviorTree.CPP have reported, as timelines.

use serde_json::json;
use tickwood::{
    Json, Registry,
    Status::{Failure, Running, Success},
    mock::{CallKind, Mock, Mocks, Rig},
};

use crate::{ms, xml};

const READ_MODEL: &str = r#"<TreeNodesModel><Action ID="Read"><input_port name="v" type="std::string"/></Action></TreeNodesModel>"#;

/// What the leaf `Read` finds in its port `v` on the first tick.
fn read(file: &str) -> Json {
    let mut mocks = Mocks::new();
    mocks.insert("Read", Mock::returning([Success]));
    let mut rig = Rig::with(
        Registry::new(),
        &mocks,
        &file.replace("</root>", &format!("{READ_MODEL}</root>")),
    );
    assert_eq!(rig.tick(), Success);
    rig.calls()[0].inputs["v"].clone()
}

fn as_v3(file: &str) -> String {
    file.replace(r#"BTCPP_format="4""#, "")
}

/// The request was the other order. Trees depend on this one, so `check` and `verify` point it out.
#[test]
fn a_reactive_node_starts_the_new_branch_before_it_halts_the_old() {
    let mut rig = Rig::new(
        r#"<ReactiveSequence>
             <Fallback><Leaf plan="SF"/><Leaf name="A" plan="R"/></Fallback>
             <Leaf name="B" plan="R"/>
           </ReactiveSequence>"#,
    );
    assert_eq!([rig.tick(), rig.tick()], [Running, Running]);
    let last: Vec<_> = rig.calls()[3..].iter().map(|call| (call.call, &*call.name)).collect();
    assert_eq!(last, [(CallKind::Start, "A"), (CallKind::Halt, "B")]);
}

#[test]
fn a_timeout_over_retries_fails_between_ticks() {
    let mut rig = Rig::new(
        r#"<Sequence><Timeout msec="10">
             <RetryUntilSuccessful num_attempts="1000"><Leaf plan="F"/></RetryUntilSuccessful>
           </Timeout></Sequence>"#,
    );
    for _ in 0..10 {
        assert_eq!(rig.tick(), Running);
        rig.advance(ms(1));
    }
    assert_eq!(rig.tick(), Failure);
    assert_eq!(rig.started().len(), 10);
}

#[test]
fn autoremap_reaches_through_nested_v3_subtrees() {
    let level = |id, body: &str| format!(r#"<BehaviorTree ID="{id}">{body}</BehaviorTree>"#);
    let enter = |id| format!(r#"<SubTreePlus ID="{id}" __autoremap="true"/>"#);
    let main = format!(
        r#"<Sequence><SetBlackboard output_key="k" value="deep"/>{}</Sequence>"#,
        enter("A")
    );
    let subtrees =
        level("A", &enter("B")) + &level("B", &enter("C")) + &level("C", r#"<Read v="{k}"/>"#);
    assert_eq!(read(&as_v3(&xml(&main, &subtrees))), "deep");
}

#[test]
fn a_bare_remap_is_a_key_in_v3_and_a_text_in_v4() {
    let file = xml(
        r#"<Sequence><SetBlackboard output_key="g" value="kitchen"/><SubTree ID="S" target="g"/></Sequence>"#,
        r#"<BehaviorTree ID="S"><Read v="{target}"/></BehaviorTree>"#,
    );
    assert_eq!([read(&as_v3(&file)), read(&file)], ["kitchen", "g"]);
}

#[test]
fn spaces_after_a_remap_do_not_matter() {
    let mut rig = Rig::new(&xml(
        r#"<Sequence><Script code="v := true"/><SubTree ID="S" v="{v}  "/></Sequence>"#,
        r#"<BehaviorTree ID="S"><Script code="v := false"/></BehaviorTree>"#,
    ));
    assert_eq!((rig.tick(), rig.get("v")), (Success, false));
}

#[test]
fn a_text_passed_to_a_subtree_reads_as_a_list() {
    let mut rig = Rig::new(&xml(
        r#"<SubTree ID="S" s="1;2"/>"#,
        r#"<BehaviorTree ID="S"><LoopInt queue="{s}" value="{@item}"><AlwaysSuccess/></LoopInt></BehaviorTree>"#,
    ));
    assert_eq!((rig.tick(), rig.get("item")), (Running, 1));
    assert_eq!((rig.tick(), rig.get("item")), (Running, 2));
    assert_eq!(rig.tick(), Success);
}

#[test]
fn numbers_held_as_text_subtract_but_still_compare_as_text() {
    let mut rig = Rig::new(r#"<Script code="r := a - b; less := c < d"/>"#);
    for (key, text) in [("a", "0.0"), ("b", "0.01"), ("c", "9"), ("d", "10")] {
        rig.set(key, text.to_owned());
    }
    rig.tick();
    assert_eq!((rig.get("r"), rig.get("less")), (-0.01, false));
}

#[test]
fn json_in_a_port_is_no_key() {
    assert_eq!(read(&xml(r#"<Read v='{"a": 0.8}'/>"#, "")), json!(r#"{"a": 0.8}"#));
}
