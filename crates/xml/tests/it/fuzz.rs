use tickwood_xml::{Document, convert};

use crate::outline;

const SEED_FILE: &str = r#"<?xml version="1.0"?><root main_tree_to_execute="Main"><!-- é -->
<BehaviorTree ID="Main"><SequenceStar name='経路'><Parallel threshold="1"><S a="b"/></Parallel>
<SubTree ID="S" x="y" __shared_blackboard="true" z="${w}"/><SubTreePlus ID="S" __autoremap="1"/>
<BlackboardCheckString value_B='&lt;' value_A="{k}"><A/></BlackboardCheckString></SequenceStar></BehaviorTree>
<BehaviorTree ID="S"><SetBlackboard output_key="{k}" value="a && b"/></BehaviorTree>
<TreeNodesModel><SubTree ID="S"><input_port name="__autoremap"/><input_port name="a" default="${b}">c</input_port></SubTree></TreeNodesModel></root>"#;

const PIECES: &[&str] = &[
    "<",
    ">",
    "/>",
    "</",
    "\"",
    "'",
    "=",
    "&",
    ";",
    "&#",
    "&#x0;",
    "<!--",
    "-->",
    "<![CDATA[",
    "]]>",
    "<?",
    "?>",
    "<!DOCTYPE ",
    "[",
    "\r",
    "\n",
    "\t",
    " ",
    "\0",
    "é",
    "経",
    "\u{FEFF}",
    "{",
    "}",
    "$",
    " ID=\"S\"",
    " ID=''",
    "<A/>",
    "<Action/>",
    "</>",
    "<>",
    " if='1'",
    " _autoremap='0'",
    " BTCPP_format='4'",
    " threshold='2'",
];

fn mutate(rng: &mut fastrand::Rng) -> String {
    let mut text =
        SEED_FILE.replace("BlackboardCheck", if rng.bool() { "BlackboardCheck" } else { "Is" });
    for _ in 0..rng.usize(1..4) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let length = rng.choice([0, 0, 1, 1, 5, 40, 1000]).unwrap();
        let piece = if rng.u8(..4) == 0 { "" } else { rng.choice(PIECES).unwrap() };
        text.replace_range(start..text.floor_char_boundary(start + length), piece);
    }
    text
}

fn outlines(document: &Document) -> Vec<String> {
    document.trees().map(|tree| outline(&tree.root)).collect()
}

#[test]
fn no_input_panics_and_whatever_loads_converts_to_the_same_trees() {
    let (mut rng, mut loaded) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..5000 {
        let text = mutate(&mut rng);
        match (Document::from_text(&text), convert("t", &text)) {
            // Only `convert` needs a script for a check, and makes several nodes of it.
            (Ok(original), converted)
                if outlines(&original).concat().contains("BlackboardCheck") =>
            {
                if let Ok(converted) = converted {
                    Document::from_text(&converted.text).expect(&text);
                    loaded += 1;
                }
            }
            (Ok(original), converted) => {
                let converted = converted.unwrap();
                converted.warnings.to_string();
                let again = Document::from_text(&converted.text).expect(&text);
                assert_eq!(outlines(&again), outlines(&original), "{text}");
                loaded += 1;
            }
            (Err(errors), _) => assert!(errors.to_string().contains("<text>:"), "{errors}"),
        }
    }
    assert!(loaded > 500, "only {loaded} mutants loaded");
}
