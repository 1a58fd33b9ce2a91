//! A random v3 tree, its conversion, and the v4 tree that was generated beside it all tick alike.

use std::time::Duration;

use fastrand::Rng;
use tickwood::{ScopeId, Status, Value, VirtualClock, xml};

use crate::planned::registry;

/// The same thing in v3 and in v4.
type Both = [String; 2];

fn same(text: String) -> Both {
    [text.clone(), text]
}

fn leaf(rng: &mut Rng, callees: &[&str]) -> Both {
    let (key, n) = (rng.choice(["a", "b"]).unwrap(), rng.u8(..3));
    match (rng.u8(..9), rng.choice(callees)) {
        (0, _) => [format!("<Read v='${{{key}}}'/>"), format!("<Read v='{{{key}}}'/>")],
        (1, _) => [format!("{{{key}}}"), key.to_owned()]
            .map(|key| format!(r#"<SetBlackboard output_key="{key}" value="{n}"/>"#)),
        (2, Some(id)) => [key.to_owned(), format!("{{{key}}}")]
            .map(|key| format!(r#"<SubTree ID="{id}" a="{key}" b="{n}"/>"#)),
        (3, Some(id)) => [
            format!(r#"<SubTree ID="{id}" a="b" __shared_blackboard="true"/>"#),
            format!(r#"<SubTree ID="{id}" _autoremap="true"/>"#),
        ],
        (4, Some(id)) => [
            format!(r#"<SubTreePlus ID="{id}" __autoremap="1" a="{n}"></SubTreePlus>"#),
            format!(r#"<SubTree ID="{id}" _autoremap="true" a="{n}"/>"#),
        ],
        _ => {
            let plan: String = (0..8).map(|_| rng.choice(['S', 'S', 'F', 'R']).unwrap()).collect();
            same(format!(r#"<Action ID="Leaf" name="{plan}" plan="{plan}"/><!-- a & b -->"#))
        }
    }
}

fn node(rng: &mut Rng, depth: u32, callees: &[&str]) -> Both {
    if depth == 0 || rng.u8(..5) == 0 {
        return leaf(rng, callees);
    }
    let (tags, children) = rng
        .choice([
            (["Sequence"; 2], 3),
            (["ReactiveFallback"; 2], 2),
            (["Inverter"; 2], 1),
            (["SequenceStar", "SequenceWithMemory"], 3),
            (["RetryUntilSuccesful num_attempts='2'", "RetryUntilSuccessful num_attempts='2'"], 1),
            (["Parallel threshold='2'", "Parallel success_count='2' failure_count='-1'"], 3),
            (
                [
                    "Parallel success_threshold='1' failure_threshold='2'",
                    "Parallel success_count='1' failure_count='2'",
                ],
                3,
            ),
            (
                [
                    "BlackboardCheckInt value_A='{a}' value_B='1' return_on_mismatch='SUCCESS'",
                    "WhileDoElse",
                ],
                1,
            ),
        ])
        .unwrap();
    let children: Vec<_> = (0..children).map(|_| node(rng, depth - 1, callees)).collect();
    [0, 1].map(|version| {
        let inner: String = children.iter().map(|child| child[version].as_str()).collect();
        let inner = match tags[version] {
            "WhileDoElse" => format!("<ScriptCondition code='a == 1'/>{inner}<AlwaysSuccess/>"),
            _ => inner,
        };
        format!("<{}>\n{inner}</{}>", tags[version], tags[version].split(' ').next().unwrap())
    })
}

fn files(rng: &mut Rng) -> Both {
    let trees = [
        ("Main", node(rng, 3, &["S", "T"])),
        ("S", node(rng, 2, &["T"])),
        ("T", node(rng, 1, &[])),
    ];
    [(0, ""), (1, r#" BTCPP_format="4""#)].map(|(version, format)| {
        let tree = |(id, body): &(_, Both)| {
            format!("<BehaviorTree ID='{id}'>{}</BehaviorTree>", body[version])
        };
        let trees: String = trees.iter().map(tree).collect();
        format!("<root{format} main_tree_to_execute='Main'>{trees}</root>")
    })
}

fn trace(text: &str) -> Vec<String> {
    let ((registry, log), clock) = (registry(), VirtualClock::new());
    let mut tree = registry.load_text(text).unwrap().instantiate().with_clock(clock.clone());
    for key in ["a", "b"] {
        tree.blackboard_mut().set(key, "1".to_owned()).unwrap();
    }
    let mut trace = Vec::new();
    for _ in 0..12 {
        let status = tree.tick().map_err(|error| error.node());
        trace.extend(log.take());
        trace.push(format!("{status:?} {}", tree.blackboard().to_json(ScopeId::ROOT)));
        clock.advance(Duration::from_millis(10));
    }
    trace
}

#[test]
fn convert_keeps_a_trees_trace() {
    let mut halts = 0;
    for seed in 0..300 {
        let [v3, v4] = files(&mut Rng::with_seed(seed));
        let converted = xml::convert("v3.xml", &v3).unwrap().text;
        let expected = trace(&v4);
        assert_eq!(trace(&v3), expected, "seed {seed}: {v3}");
        assert_eq!(trace(&converted), expected, "seed {seed}: {converted}");
        assert_eq!(converted.matches("<!--").count(), v3.matches("<!--").count());
        halts += expected.iter().filter(|line| line.starts_with("halt")).count();
    }
    assert!(halts > 100, "the trees are too tame: {halts} halts");
}

#[test]
fn a_blackboard_check_compares_by_its_type() {
    let text = |text: &str| Value::Text(text.into());
    for (kind, a, b, are_equal) in [
        ("Double", text("10"), text("10.0"), true),
        ("Double", text("10.5"), text("10"), false),
        ("Double", Value::Int(10), Value::Real(10.0), true),
        ("Int", text("007"), text("7"), true),
        ("Int", Value::Int(7), text("8"), false),
        ("Bool", text("True"), text("1"), true),
        ("Bool", text("TRUE"), Value::Bool(true), true),
        ("Bool", text("True"), text("false"), false),
        ("Bool", text("False"), Value::Int(0), true),
        ("Bool", text("FALSE"), text("true"), false),
        ("String", text("10"), text("10.0"), false),
        ("String", text("it's"), text("it's"), true),
    ] {
        let v3 = format!(
            r#"<root><BehaviorTree><BlackboardCheck{kind} value_A="{{a}}" value_B="{{b}}"><AlwaysSuccess/></BlackboardCheck{kind}></BehaviorTree></root>"#
        );
        for file in [&v3, &xml::convert("v3.xml", &v3).unwrap().text] {
            let mut tree = registry().0.load_text(file).unwrap().instantiate();
            tree.handle().set("a", a.clone());
            tree.handle().set("b", b.clone());
            for _ in 0..2 {
                assert_eq!(tree.tick().unwrap() == Status::Success, are_equal, "{kind} {a} {b}");
            }
        }
    }
}
