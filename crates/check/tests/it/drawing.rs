use tickwood_check::{Drawing, Notation};
use tickwood_xml::{Diagnostic, Document};

const PATROL: &str = r#"<root BTCPP_format="4" main_tree_to_execute="Patrol">
  <BehaviorTree ID="Patrol">
    <Sequence name="round" _collapsed="true">
      <SubTree ID="Visit" to="{a}"/><SubTree ID="Visit"/><SubTree ID="Elsewhere"/>
    </Sequence>
  </BehaviorTree>
  <BehaviorTree ID="Visit"><Inverter><Condition ID="Near" _skipIf="lost"/></Inverter></BehaviorTree>
</root>"#;

fn draw(text: &str, notation: Notation) -> Result<String, Diagnostic> {
    let document = Document::from_text(text).unwrap();
    Ok(Drawing::new(&document, document.main_tree(None)?, notation, true)?.to_string())
}

#[test]
fn text_numbers_nodes_through_subtrees() {
    let expected = r#"Patrol
1 └─ Sequence "round"
2    ├─ SubTree Visit to="{a}"
3    │  └─ Inverter
4    │     └─ Near _skipIf="lost"
5    ├─ SubTree Visit
6    │  └─ Inverter
7    │     └─ Near _skipIf="lost"
8    └─ SubTree Elsewhere
"#;
    assert_eq!(draw(PATROL, Notation::Text).unwrap(), expected);
}

#[test]
fn a_collapsed_subtree_is_one_node() {
    let document = Document::from_text(PATROL).unwrap();
    let drawing =
        Drawing::new(&document, document.tree("Patrol").unwrap(), Notation::Mermaid, false);
    let expected = r#"flowchart TD
  n1["Sequence #34;round#34;"]
  n1 --> n2[["SubTree Visit<br>to=#34;{a}#34;"]]
  n1 --> n3[["SubTree Visit"]]
  n1 --> n4[["SubTree Elsewhere"]]
"#;
    assert_eq!(drawing.unwrap().to_string(), expected);
}

#[test]
fn names_stay_text() {
    let text = "<root><BehaviorTree ID='T\\'><A name='\"]; &lt;b>`&amp;lt;\n\\N&#27;'/></BehaviorTree></root>";
    let mermaid = r#"n1("A #34;#34;#93;#59; #60;b#62;#96;#38;lt#59; #92;N#34;")"#;
    assert!(draw(text, Notation::Mermaid).unwrap().contains(mermaid));
    let dot = draw(text, Notation::Dot).unwrap();
    assert!(dot.starts_with(r#"digraph "T\\" {"#), "{dot}");
    assert!(dot.contains(r#"label="A \"\"]; <b>`&amp;lt; \\N\""];"#), "{dot}");
}

#[test]
fn endless_and_exploding_trees_are_refused() {
    let trees = |count: usize, body: fn(usize) -> String| {
        let trees: String = (0..count)
            .map(|n| format!("<BehaviorTree ID='T{n}'>{}</BehaviorTree>", body(n)))
            .collect();
        let text = format!("<root main_tree_to_execute='T0'>{trees}</root>");
        draw(&text, Notation::Text).unwrap_err().code
    };
    assert_eq!(trees(2, |n| format!("<SubTree ID='T{}'/>", 1 - n)), "subtree-cycle");
    assert_eq!(trees(5000, |n| format!("<SubTree ID='T{}'/>", n + 1)), "limit");
    assert_eq!(
        trees(40, |n| format!("<S><SubTree ID='T{0}'/><SubTree ID='T{0}'/></S>", n + 1)),
        "limit"
    );
}
