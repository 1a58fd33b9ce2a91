use tickwood_xml::{Document, MAX_ATTRIBUTES, MAX_NESTING};

use crate::{assert_refused, codes, main_outline, v4_file, warning_codes};

#[test]
fn reads_both_forms_of_a_node() {
    let text = v4_file(
        r#"<Sequence><Dock bay='3'/><Action name="d" ID="Dock"></Action><SubTree ID="Go home"/></Sequence>"#,
    );
    assert_eq!(main_outline(&text), "Sequence(Dock[bay=3] Action:Dock[name=d] SubTree:Go home)");
}

#[test]
fn reads_what_people_type() {
    for (body, expected) in [
        (r#"<If code="1 < 2 && 3 > 2"/>"#, "If[code=1 < 2 && 3 > 2]"),
        (r#"<If code="&lt;&amp;lt;&#65;&#x42;&nbsp;&;&"/>"#, "If[code=<&lt;AB&nbsp;&;&]"),
        ("<Script code=\"a := 1;\r\n b := 2\"/>", "Script[code=a := 1;\n b := 2]"),
        ("<!-- a -- b ---><A/> R&D <![CDATA[<B/>]]>", "A"),
        ("<A\n\tx = \"1\"y='2' ></A >", "A[x=1 y=2]"),
        (
            r#"<A v="${goal}" w="$5" name="${n}" x="${a}${b}"/>"#,
            "A[v={goal} w=$5 name=${n} x=${a}${b}]",
        ),
    ] {
        assert_eq!(main_outline(&v4_file(body)), expected);
    }
}

#[test]
fn skips_what_precedes_the_root() {
    let prologue = "\u{FEFF}<!-- licence -->\n<?xml version=\"1.0\"?>\n<!DOCTYPE root>\n";
    assert_eq!(main_outline(&(prologue.to_owned() + &v4_file("<A/>"))), "A");
}

#[test]
fn warns_where_the_original_parser_garbles_a_script() {
    assert_eq!(warning_codes(&v4_file(r#"<A c="2 &lt; 1 && x"/>"#)), ["mixed-escapes"]);
    assert_eq!(warning_codes(&v4_file(r#"<A c="x && 2 &lt; 1"/>"#)), [""; 0]);
}

#[test]
fn malformed_xml_is_refused_with_its_place() {
    assert_refused(&v4_file("<Sequence><A/>"), &[":4:3", "`<Sequence>` of line 3"]);
    assert_refused(&v4_file("<A x=1/>"), &[":3:6", "quotes"]);
    assert_refused(&v4_file(r#"<A x="1" x="2"/>"#), &[":3:10", "`x` is given twice"]);
    assert_refused(&v4_file("< A/>"), &[":3:1", "tag name"]);
    assert_refused("<root>\n<BehaviorTree>", &[":2:2", "ends before"]);
    assert_refused("<root>\n<Behav", &[":2:1"]);
    assert_refused("<root/></root>", &["closes nothing"]);
    assert_refused("", &["<root>"]);
    assert_refused("<launch/>", &["<root>", "<launch>"]);
}

#[test]
fn structural_errors_come_all_at_once_and_sound_trees_are_kept() {
    let text = r#"<root BTCPP_format="4">
        <BehaviorTree ID="Two"><A/><Action id="B"/></BehaviorTree>
        <BehaviorTree ID="None"/>
        <BehaviorTree><A/></BehaviorTree>
        <BehaviorTree ID="Sound"><A/></BehaviorTree>
    </root>"#;
    let mut document = Document::default();
    let errors = document.add_text("t.xml", text).unwrap_err();
    assert_eq!(codes(&errors), ["missing-id", "tree-root", "tree-root", "missing-id"]);
    assert_eq!(errors[0].help.as_deref(), Some("write `ID`, not `id`"));
    assert_eq!(document.trees().map(|tree| &tree.id).collect::<Vec<_>>(), ["Sound"]);
}

#[test]
fn misspellings_in_the_root_draw_warnings() {
    let text = r#"<root btcpp_format="4" project_name="p"><BehaviourTree/><EditorData/></root>"#;
    assert_eq!(warning_codes(text), ["ignored-attribute", "ignored-element"]);
}

#[test]
fn nesting_is_limited() {
    let nested = |levels| v4_file(&("<A>".repeat(levels) + &"</A>".repeat(levels)));
    assert!(Document::from_text(&nested(MAX_NESTING)).is_ok());
    assert_refused(&nested(MAX_NESTING + 1), &["nesting", "256"]);
    assert!(Document::from_text(&nested(200_000)).unwrap_err().to_string().len() < 1000);
}

#[test]
fn attributes_are_limited() {
    let attributes: String = (0..=MAX_ATTRIBUTES).map(|n| format!(" a{n}=''")).collect();
    assert_refused(&v4_file(&format!("<A{attributes}/>")), &["1024 attributes"]);
}

#[test]
fn a_hundred_thousand_nodes_load() {
    let text = v4_file(&format!("<Sequence>{}</Sequence>", "<Aé/>".repeat(100_000)));
    let document = Document::from_text(&text).unwrap();
    let leaves = &document.main_tree(None).unwrap().root.children;
    assert!(leaves.iter().map(|leaf| leaf.span.column()).eq((12..).step_by(5).take(100_000)));
}
