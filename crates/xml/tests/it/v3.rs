use tickwood_xml::convert;

use crate::{assert_refused, main_outline, v3_file, v4_file, warning_codes};

/// A v3 node, its v4 form, and how many warnings it draws.
const RULES: &[(&str, &str, usize)] = &[
    ("<SequenceStar><A/></SequenceStar>", "<SequenceWithMemory><A/></SequenceWithMemory>", 0),
    (r#"<Control ID="SequenceStar"/>"#, r#"<Control ID="SequenceWithMemory"/>"#, 0),
    (
        r#"<RetryUntilSuccesful num_attempts="2"/>"#,
        r#"<RetryUntilSuccessful num_attempts="2"/>"#,
        0,
    ),
    (
        r#"<Parallel success_threshold="1" failure_threshold='2'/>"#,
        r#"<Parallel success_count="1" failure_count='2'/>"#,
        0,
    ),
    (r#"<Parallel threshold="2"/>"#, r#"<Parallel success_count="2" failure_count="-1"/>"#, 0),
    (r#"<A success_threshold="1" v="${k}"/>"#, r#"<A success_threshold="1" v="{k}"/>"#, 0),
    (r#"<SubTree ID="S" name="n" to="goal"/>"#, r#"<SubTree ID="S" name="n" to="{goal}"/>"#, 1),
    (
        r#"<SubTree ID="S" a="{k}" b="0.5" c="1;2" d="true"/>"#,
        r#"<SubTree ID="S" a="{k}" b="0.5" c="1;2" d="true"/>"#,
        0,
    ),
    (
        r#"<SubTree ID="S" __shared_blackboard="true" a="b"/>"#,
        r#"<SubTree ID="S" _autoremap="true"/>"#,
        1,
    ),
    (r#"<SubTree ID="S" __shared_blackboard="false" a="b"/>"#, r#"<SubTree ID="S" a="{b}"/>"#, 1),
    (
        r#"<SubTreePlus ID="S" __autoremap="1" a="b"></SubTreePlus>"#,
        r#"<SubTree ID="S" _autoremap="1" a="b"></SubTree>"#,
        0,
    ),
    (
        r#"<SetBlackboard output_key="{k}" value="{v}"/>"#,
        r#"<SetBlackboard output_key="k" value="{v}"/>"#,
        1,
    ),
];

#[test]
fn loading_and_converting_follow_the_same_rules() {
    for &(old, new, warnings) in RULES {
        let (old, new) = (v3_file(old), v4_file(new));
        assert_eq!(main_outline(&old), main_outline(&new));
        assert_eq!(warning_codes(&old), vec!["v3-meaning"; warnings], "{old}");
        let converted = convert("old.xml", &old).unwrap();
        assert_eq!((&converted.text, converted.warnings.len()), (&new, warnings));
        assert_eq!(convert("new.xml", &new).unwrap().text, new);
    }
}

#[test]
fn a_v4_file_is_not_translated() {
    let text = v4_file(r#"<SubTree ID="S" to="goal" __shared_blackboard="true"/>"#);
    assert_eq!(main_outline(&text), "SubTree:S[to=goal __shared_blackboard=true]");
    assert_eq!(warning_codes(&text), ["v3-leftover"]);
}

#[test]
fn a_tag_calls_the_tree_of_its_name_unless_that_is_a_node() {
    let trees = r#"<BehaviorTree ID="Leave"><A/></BehaviorTree><BehaviorTree ID="Dock"><Dock/></BehaviorTree></root>"#;
    let text =
        v3_file(r#"<Sequence><Leave to="goal"/><Dock/></Sequence>"#).replace("</root>", trees);
    assert_eq!(main_outline(&text), "Sequence(SubTree:Leave[to={goal}] Dock)");
    assert!(
        convert("t", &text).unwrap().text.contains(r#"<SubTree ID="Leave" to="{goal}"/><Dock/>"#)
    );
}

#[test]
fn what_has_no_translation_is_refused() {
    for (check, words) in [
        (r#"Int value_A="{n}" value_B="x""#, "integer"),
        (r#"Int value_A="{a-b}" value_B="1""#, "a-b"),
        (r#"Int value_A="1""#, "value_B"),
        (r#"String value_A="{s}" value_B="it's""#, "it's"),
        (r#"Int value_A="1" value_B="1""#, "one child"),
    ] {
        let error = convert("t", &v3_file(&format!("<BlackboardCheck{check}/>"))).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    assert_refused(&v3_file(r#"<SubTree ID="S" __shared_blackboard="yes"/>"#), &["yes"]);
}

#[test]
fn converting_keeps_comments_and_layout() {
    let old = "\u{FEFF}<?xml version='1.0'?>\r\n<!-- SequenceStar -->\r\n<root BTCPP_format='3'>\r\n\t<include path='x.xml'/>\r\n\
        \t<BehaviorTree>\r\n\t\t<SequenceStar  name = 'a && b' ><!-- why --><A/></SequenceStar >\r\n\t</BehaviorTree>\r\n\
        \t<TreeNodesModel><SubTree ID='S'>\r\n\t\t<input_port name='__shared_blackboard'>x</input_port>\r\n\t</SubTree></TreeNodesModel>\r\n</root>";
    let expected = old
        .replace("'3'", "'4'")
        .replace("<SequenceStar", "<SequenceWithMemory")
        .replace("</SequenceStar", "</SequenceWithMemory")
        .replace("\r\n\t\t<input_port name='__shared_blackboard'>x</input_port>", "");
    assert_eq!(convert("t", old).unwrap().text, expected);
}

#[test]
fn a_blackboard_check_loads_as_it_is_and_converts_to_a_control_that_checks_on_every_tick() {
    let old = v3_file(
        r#"<BlackboardCheckString name="n" value_A="${g}" value_B="a&lt;b" return_on_mismatch="SUCCESS"><A/></BlackboardCheckString>"#,
    );
    assert!(main_outline(&old).starts_with("BlackboardCheckString["));
    assert_eq!(warning_codes(&old), [""; 0]);
    let new = r#"<WhileDoElse name="n"><ScriptCondition code="g == 'a&lt;b'"/><A/><AlwaysSuccess/></WhileDoElse>"#;
    assert_eq!(convert("t", &old).unwrap().text, v4_file(new));
}
