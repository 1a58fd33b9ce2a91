use tickwood::{Inputs, Outcome, Registry};

use crate::{check, check_with, codes, file, messages};

#[test]
fn all_findings_come_at_once_in_file_order() {
    let findings = check(&file(
        r#"<Sequence><Sleeep/><Sleep msec="soon"/><Inverter/><Script code="a :="/>
           <Sleep msec="1" mesc="2"/><SubTree ID="Elsewhere"/></Sequence>"#,
        "",
    ));
    let expected = [
        "unknown-node",
        "bad-literal",
        "child-count",
        "script-syntax",
        "unknown-port",
        "unknown-subtree",
    ];
    assert_eq!(codes(&findings), expected);
    let errors: Vec<_> = findings.iter().map(|finding| finding.is_error()).collect();
    assert_eq!(errors, [false, true, true, true, true, false]);
}

#[test]
fn unused_trees_and_cycles_are_checked_and_a_shared_subtree_only_once() {
    let rest = r#"<BehaviorTree ID="Shared"><Inverter/></BehaviorTree>
        <BehaviorTree ID="Unused"><Sequence><SubTree ID="Shared"/><Sleep msec="x"/></Sequence></BehaviorTree>
        <BehaviorTree ID="A"><SubTree ID="B"/></BehaviorTree>
        <BehaviorTree ID="B"><SubTree ID="A"/></BehaviorTree>"#;
    let findings = check(&file(r#"<SubTree ID="Shared"/>"#, rest));
    assert_eq!(codes(&findings), ["child-count", "bad-literal", "subtree-cycle"]);
}

#[test]
fn a_file_needs_no_main_tree_but_must_hold_something() {
    let tree = |id| format!(r#"<BehaviorTree ID="{id}"><AlwaysSuccess/></BehaviorTree>"#);
    assert!(check(&format!("<root>{}{}</root>", tree("A"), tree("B"))).is_empty());
    assert_eq!(codes(&check("<root/>")), ["no-main-tree"]);
    let missing = check(&format!(r#"<root main_tree_to_execute="B">{}</root>"#, tree("A")));
    assert_eq!((codes(&missing), missing.has_errors()), (vec!["unknown-tree"], false));
}

#[test]
fn many_trees_that_each_expand_too_far_are_refused_together() {
    let link =
        |n: u32| format!(r#"<BehaviorTree ID="T{n}"><SubTree ID="T{}"/></BehaviorTree>"#, n + 1);
    let user = |n| format!(r#"<BehaviorTree ID="U{n}"><SubTree ID="T0"/></BehaviorTree>"#);
    let rest: String = (0..2000).map(link).chain((0..2000).map(user)).collect();
    let messages = messages("too-large", "<AlwaysSuccess/>", &rest);
    assert!(messages.iter().any(|message| message.ends_with("were not checked")), "{messages:?}");
}

const MODELS: &str = r#"<BehaviorTree ID="S"><AlwaysSuccess/></BehaviorTree><TreeNodesModel>
    <Action ID="Dock"><input_port name="bay" type="int"/></Action>
    <SubTree ID="S"><input_port name="goal" default="home"/></SubTree>
    <Decorator ID="Timeout"><input_port name="seconds"/></Decorator></TreeNodesModel>"#;

#[test]
fn a_node_with_a_model_is_known_and_a_misspelt_one_gets_a_suggestion() {
    assert!(check(&file(r#"<Dock bay="1"/>"#, MODELS)).is_empty());
    assert_eq!(check(&file("<Dokc/>", MODELS))[0].help.as_deref(), Some("did you mean `Dock`?"));
}

#[test]
fn disagreements_with_a_model_are_warnings() {
    for (main, expected) in [
        (r#"<Dock bey="1"/>"#, "the model of `Dock` has no port `bey`"),
        (r#"<Dock bay="left"/>"#, "port `bay` of `Dock`"),
        ("<Dock><AlwaysSuccess/></Dock>", "`Dock` has 1 child, but its model is `<Action>`"),
        (
            r#"<Condition ID="Dock"/>"#,
            "`Dock` is written as `<Condition>`, but its model is `<Action>`",
        ),
        (r#"<SubTree ID="S" gaol="x"/>"#, "the model of `S` has no port `gaol`"),
        (
            r#"<Timeout msec="1"><Dock/></Timeout>"#,
            "the registered `Timeout` has no port `seconds`",
        ),
    ] {
        let findings = check(&file(main, MODELS));
        assert_eq!((codes(&findings), findings.has_errors()), (vec!["model-mismatch"], false));
        assert!(findings[0].message.starts_with(expected), "{findings}");
    }
}

#[test]
fn another_teams_namesake_is_an_unknown_node() {
    #[derive(Inputs)]
    struct Path {
        path_index: i32,
    }
    let mut registry = Registry::new();
    registry
        .add_fn("FollowPath", |Path { path_index }| Ok(Outcome::from(path_index > 0)))
        .shared_name();
    let check = |model: &str| {
        let port = format!(r#"<Action ID="FollowPath"><input_port name="{model}"/></Action>"#);
        let models = format!("<TreeNodesModel>{port}</TreeNodesModel>");
        check_with(
            &registry,
            &file(r#"<FollowPath path="a"/>"#, if model.is_empty() { "" } else { &models }),
        )
    };
    assert_eq!((codes(&check("")), check("").has_errors()), (vec!["unknown-node"], false));
    assert!(check("path").is_empty());
    assert_eq!(codes(&check("path_index")), ["unknown-node", "model-mismatch"]);
}
